// The cascade of 2D matchers behind MapMatcher: refinement alone where the prediction is good, a correlative search
// of a small window, and branch and bound over a wide one or the whole map.
import { fromPlanar, type PlanarPose, wrapAngle } from '../geometry/pose.js';
import { Arena } from '../kernels/arena.js';
import type { PreparedGrid } from '../map/grid-map.js';
import { correlate, EDGE_PENALTY } from './grid/correlative.js';
import { type Assessment, Evidence, OPEN_SUPPORT } from './grid/evidence.js';
import { FieldScan, type FieldWindow } from './grid/field-scan.js';
import { informationOf } from './grid/information.js';
import { PlaceSearch } from './grid/place-search.js';
import { Refinement } from './grid/refinement.js';
import { SearchSpace } from './grid/search-space.js';
import type { MapMatcher, Match, PoseWindow, Scan, SearchRequest, SearchResult } from './matcher.js';

/** Refinement finds the optimum if the points start within this distance of it. */
const BASIN_GRAINS = 3;
/** Below this, a search is worth its cost even from a prediction that claims to be in the basin. */
const PASSABLE_SCORE = 0.5;
/** A match this good, and held this firmly, leaves nothing for a search of its surroundings to find. */
const SETTLED = { score: 0.85, support: 3 };
/** Past this many leaves, branch and bound is faster than scoring them all. */
const MAX_CORRELATIVE_LEAVES = 40_000;
const LOCATE_BUDGET = { leaves: 20_000, refinements: 300 };
/** A track must answer before the next scan, even where nothing fits. */
const TRACK_BUDGET = { leaves: 400, refinements: 24 };

export class GridMatcher implements MapMatcher {
  readonly planar = true;
  private readonly scan: FieldScan;
  private readonly evidence: Evidence;
  private readonly space: SearchSpace;
  private readonly placeSearch: PlaceSearch;

  constructor({ memory, field, lattice }: PreparedGrid) {
    this.scan = new FieldScan(new Arena(memory), field);

    this.evidence = new Evidence(this.scan, new Refinement(this.scan));
    this.space = new SearchSpace(this.scan, lattice);
    this.placeSearch = new PlaceSearch(this.space, this.evidence);
  }

  track(scan: Scan, prediction: PoseWindow): Match {
    this.scan.load(scan);
    const window = this.toFieldWindow(prediction);
    if (prediction.metres === 0 && prediction.radians === 0) return this.toMatch(this.evidence.assess(window.centre));
    let best = this.settle(window.centre, window);
    if (!this.suffices(best, window) && this.space.cover(window)) {
      for (const start of this.searchWindow(window, best.score)) {
        if (this.scan.cellsBetween(start, best.pose) < this.space.lattice.pitchCells) continue;
        const other = this.settle(start, window);
        if (merit(other, window) > merit(best, window)) best = other;
      }
    }
    return this.toMatch(best);
  }

  locate(scan: Scan, request: SearchRequest): SearchResult {
    this.scan.load(scan);
    const { region } = request;
    const window =
      request.window ??
      (region && { mapFromBase: fromPlanar({ ...region, yaw: 0 }), metres: region.metres, radians: Math.PI });
    if (!this.space.cover(window && this.toFieldWindow(window), !request.window)) {
      return { matches: [], unlistedScore: 0, complete: true, nodesExpanded: 0 };
    }
    const { places, ...rest } = this.placeSearch.search(
      { ...request, runnerUp: true },
      { ...LOCATE_BUDGET, deadlineMs: request.deadlineMs },
    );
    return { matches: places.map((place) => this.toMatch(place)), ...rest };
  }

  /** Refines, then takes back any movement along the directions that the scan leaves open. */
  private settle(start: PlanarPose, { centre }: FieldWindow): Assessment {
    let refined = this.evidence.assessBestNear(start);
    let held = holdOpenDirections(refined, centre);
    // A direction is known to a degree or so, and a long way back along it ends beside the optimum.
    if (held && this.scan.cellsBetween(held, refined.pose) > BASIN_GRAINS * this.scan.field.grainCells) {
      refined = this.evidence.assessBestNear(held);
      held = holdOpenDirections(refined, centre);
    }
    return held ? this.evidence.assess(held) : refined;
  }

  private suffices({ score, fit }: Assessment, { cells, radians }: FieldWindow): boolean {
    const { typicalRange, field } = this.scan;
    const inBasin = Math.max(cells, radians * typicalRange) <= BASIN_GRAINS * field.grainCells;
    if (inBasin && score >= PASSABLE_SCORE) return true;
    return score >= SETTLED.score && fit.weakestSupport >= SETTLED.support;
  }

  private searchWindow(window: FieldWindow, scoreToBeat: number): PlanarPose[] {
    if (this.space.leafCount <= MAX_CORRELATIVE_LEAVES) return [correlate(this.space, window)];
    const { places } = this.placeSearch.search({ leastScore: 0.85 * scoreToBeat, runnerUp: false }, TRACK_BUDGET);
    return places
      .toSorted((a, b) => merit(b, window) - merit(a, window))
      .slice(0, 2)
      .map(({ pose }) => pose);
  }

  /** The box that holds the sensor wherever the base is in its own, which lies along the map's axes. */
  private toFieldWindow({ mapFromBase, metres, radians }: PoseWindow): FieldWindow {
    const { cellMetres, mapFromField } = this.scan.field;
    const lever = this.scan.leverAt(0);
    const swing = Math.sqrt(lever[0] ** 2 + lever[1] ** 2) * Math.min(2, radians);
    const slant = Math.abs(Math.cos(mapFromField.yaw)) + Math.abs(Math.sin(mapFromField.yaw));
    return { centre: this.scan.toField(mapFromBase), cells: (slant * metres) / cellMetres + swing, radians };
  }

  private toMatch(assessment: Assessment): Match {
    const { pose, fit, score } = assessment;
    return { mapFromBase: this.scan.toMap(pose), information: informationOf(this.scan, assessment), fit, score };
  }
}

/** Undefined if no direction is open. */
function holdOpenDirections({ pose, constraints }: Assessment, prediction: PlanarPose): PlanarPose | undefined {
  let held: PlanarPose | undefined;
  for (const { motion, reading, support } of constraints) {
    if (support >= OPEN_SUPPORT) continue;
    const { x, y, yaw } = held ?? pose;
    const moved =
      reading[0] * (x - prediction.x) + reading[1] * (y - prediction.y) + reading[2] * wrapAngle(yaw - prediction.yaw);
    held = { x: x - moved * motion[0], y: y - moved * motion[1], yaw: yaw - moved * motion[2] };
  }
  return held;
}

/** The score, weighted down with distance from the prediction. */
function merit({ pose, score }: Assessment, { centre, cells, radians }: FieldWindow): number {
  const shift = ((pose.x - centre.x) ** 2 + (pose.y - centre.y) ** 2) / Math.max(cells, 2) ** 2;
  const turn = (wrapAngle(pose.yaw - centre.yaw) / Math.max(radians, 0.02)) ** 2;
  return score - EDGE_PENALTY * (shift + turn);
}
