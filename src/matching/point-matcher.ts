// Matching on a point map: refinement alone where the prediction is good, and else a search, in a window or everywhere.
import { add, dot, IDENTITY, metresBetween, type Pose, subtract, type Vec3 } from '../geometry/pose.js';
import { Arena } from '../kernels/arena.js';
import type { PreparedPointMap } from '../map/point-map.js';
import { workspaceOn } from '../map/points/voxel-table.js';
import type { MapMatcher, Match, PoseWindow, Scan, SearchRequest, SearchResult } from './matcher.js';
import { Evidence, type Place } from './points/evidence.js';
import { PatchPool } from './points/patch-pool.js';
import { PlaceList } from './points/place-list.js';
import { type SearchEffort, type Searching, searchPlaces } from './points/place-search.js';
import { Refinement } from './points/refinement.js';
import { ScanSample } from './points/scan-sample.js';
import { SearchJob } from './points/search-job.js';
import { chooseSearchPoints } from './points/search-points.js';
import { levelling, TILT_REACH_RADIANS, upOf, upsAround, upsOfPlanes } from './points/tilts.js';

const MAX_MATCHES = 16;
/** Below this score nothing fits, and other tilts are tried. */
const FITTING_SCORE = 0.6;
/** In a window, what a place at the edge must gain over one in the middle. */
const EDGE_PENALTY = 0.02;
const BUDGET_NODES = { least: 4_000_000, perPatch: 2000, tracking: 100_000 };
/** What thinning the scan for another tilt and refining its leaves count for. */
const NODES_PER_TILT = 100_000;

export class PointMatcher implements MapMatcher {
  readonly planar = false;
  /** Other threads may join it. */
  readonly pool: PatchPool;
  private readonly sample: ScanSample;
  private readonly refinement: Refinement;
  private readonly evidence: Evidence;
  private readonly job: SearchJob;

  constructor(private readonly map: PreparedPointMap) {
    const space = workspaceOn(new Arena(map.memory));
    this.pool = new PatchPool(space);
    this.sample = new ScanSample(space);
    this.refinement = new Refinement(space, map.fields, this.sample);
    this.evidence = new Evidence(space, map.fields, this.sample, this.refinement);
    this.job = new SearchJob(space);
  }

  track(scan: Scan, prediction: PoseWindow): Match {
    const { sample, refinement, evidence } = this;
    const window = this.toLocal(prediction);
    const predicted = window.mapFromBase;
    sample.load(scan, predicted.orientation);
    const offMetres = window.metres + window.radians * sample.medianRangeMetres;
    let pose = predicted;
    for (const stage of refinement.stagesFrom(offMetres)) ({ pose } = refinement.refine(pose, stage));
    if (offMetres > refinement.reachMetres) {
      const near = evidence.score(pose);
      const list = new PlaceList(refinement, evidence, 0, window);
      list.places.push(near);
      this.finish(this.searchTilt(upOf(predicted.orientation), list, effortOf(BUDGET_NODES.tracking), window));
      const merit = (place: Place): number =>
        place.score - EDGE_PENALTY * (metresBetween(place.pose, predicted) / Math.max(1, window.metres)) ** 2;
      ({ pose } = list.places.reduce((best, place) => (merit(place) > merit(best) ? place : best), near));
    }
    return this.toMap(evidence.match(pose, predicted));
  }

  locate(scan: Scan, request: SearchRequest): SearchResult {
    return this.finish(this.search(scan, request));
  }

  /** `locate`, for a caller that works out the batches elsewhere. Nothing else may use the matcher meanwhile. */
  *search(scan: Scan, request: SearchRequest): Searching<SearchResult> {
    const { sample } = this;
    const patches = Math.max(...this.map.tiers.map((tier) => tier.patches.count));
    const effort = effortOf(Math.max(BUDGET_NODES.least, BUDGET_NODES.perPatch * patches), request.deadlineMs);
    const window = request.window && this.toLocal(request.window);
    const list = new PlaceList(this.refinement, this.evidence, request.scoreToRival ?? 0, window);
    const expected = upOf(request.levelFromBase ?? window?.mapFromBase.orientation ?? IDENTITY.orientation);
    const tried: Vec3[] = [];
    let openScore = 0;
    for (const up of this.upsToTry(expected, list, !window && request.scoreToRival === undefined)) {
      if (tried.some((other) => dot(other, up) > Math.cos(TILT_REACH_RADIANS / 2))) continue;
      if (tried.push(up) > 1 && effort.isSpent()) {
        if (list.bestScore < FITTING_SCORE) openScore = 1;
        break;
      }
      sample.load(scan, levelling(up));
      const best = list.places.at(0);
      const open = yield* this.searchTilt(up, list, effort, window);
      // A rival is tilted as the best is, so the search that found the best is the one that counts.
      if (
        tried.length === 1 ||
        list.places.at(0) !== best ||
        (list.bestScore >= FITTING_SCORE && best && dot(upOf(best.pose.orientation), up) > Math.cos(TILT_REACH_RADIANS))
      )
        openScore = open;
      effort.budgetNodes -= NODES_PER_TILT;
    }
    if (list.places.length > 0) sample.load(scan, list.places[0].pose.orientation);

    const rivals = list.places.filter(({ score }) => score >= list.rivalScore);
    const unlistedScore = Math.max(openScore, list.rivalScore, rivals.at(MAX_MATCHES)?.score ?? 0);
    return {
      matches: rivals.slice(0, MAX_MATCHES).map(({ pose }) => this.toMap(this.evidence.match(pose))),
      unlistedScore,
      complete: openScore <= Math.max(list.bestScore, list.rivalScore),
      nodesExpanded: effort.nodesExpanded,
    };
  }

  /** Goes on for as long as `list` has nothing that fits. */
  private *upsToTry(expected: Vec3, list: PlaceList, mayWiden: boolean): Generator<Vec3> {
    yield expected;
    if (this.sample.isSinglePlane) return;
    // All of these are tried, since a hall upside down can fit fairly well.
    if (mayWiden && list.bestScore < FITTING_SCORE) yield* upsOfPlanes(this.sample, expected);
    for (const up of mayWiden ? upsAround(expected) : []) {
      if (list.bestScore >= FITTING_SCORE) break;
      yield up;
    }
    // Refinement may have tilted the best out of the reach of the search that found it, and its rivals with it.
    if (list.places.length > 0) yield upOf(list.places[0].pose.orientation);
  }

  private *searchTilt(up: Vec3, list: PlaceList, effort: SearchEffort, window?: PoseWindow): Searching<number> {
    const chosen = chooseSearchPoints(this.sample, levelling(up), this.map.tiers, !window);
    return chosen ? yield* searchPlaces(this.job, this.job.aim(chosen, window), list, effort) : 0;
  }

  private finish<Result>(searching: Searching<Result>): Result {
    let step = searching.next();
    while (!step.done) step = searching.next(this.pool.run(step.value));
    return step.value;
  }

  private toLocal(window: PoseWindow): PoseWindow {
    const { position, orientation } = window.mapFromBase;
    return { ...window, mapFromBase: { position: subtract(position, this.map.origin), orientation } };
  }

  private toMap(match: Match): Match {
    const { position, orientation }: Pose = match.mapFromBase;
    return { ...match, mapFromBase: { position: add(position, this.map.origin), orientation } };
  }
}

function effortOf(budgetNodes: number, deadlineMs?: number): SearchEffort {
  const deadline = performance.now() + (deadlineMs ?? Infinity);
  return {
    budgetNodes,
    nodesExpanded: 0,
    lookups: 0,
    isLate: () => performance.now() > deadline,
    isSpent() {
      return deadlineMs === undefined ? this.nodesExpanded >= this.budgetNodes : this.isLate();
    },
  };
}
