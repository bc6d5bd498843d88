// Matching on a point map: refinement alone where the prediction is good, and else a search, in a window or everywhere.
import { IDENTITY, metresBetween, type Quat } from '../geometry/pose.js';
import { Arena } from '../kernels/arena.js';
import type { PreparedPointMap } from '../map/point-map.js';
import { workspaceOn } from '../map/points/voxel-table.js';
import type { MapMatcher, Match, PoseWindow, Scan, SearchRequest, SearchResult } from './matcher.js';
import { Effort } from './points/effort.js';
import { Evidence, type Place } from './points/evidence.js';
import { LevelFrame } from './points/level-frame.js';
import { PatchPool } from './points/patch-pool.js';
import { PlaceList } from './points/place-list.js';
import type { Searching } from './points/place-search.js';
import { Refinement } from './points/refinement.js';
import { ScanSample } from './points/scan-sample.js';
import { SearchJob } from './points/search-job.js';
import { TiltSearch, type TiltSearchParts } from './points/tilt-search.js';
import { upOf } from './points/tilts.js';
import { searchView } from './points/view-search.js';

/** In a window, what a place at the edge must gain over one in the middle. */
const EDGE_PENALTY = 0.02;
const BUDGET_NODES = { least: 2_000_000, perPatch: 1500, tracking: 100_000 };

export class PointMatcher implements MapMatcher {
  readonly planar = false;
  readonly mapFromLevel?: Quat;
  /** Other threads may join it. */
  readonly pool: PatchPool;
  private readonly frame: LevelFrame;
  private readonly sample: ScanSample;
  private readonly refinement: Refinement;
  private readonly evidence: Evidence;
  private readonly job: SearchJob;

  constructor(private readonly map: PreparedPointMap) {
    const space = workspaceOn(new Arena(map.memory));
    this.mapFromLevel = map.mapFromLevel;
    this.frame = new LevelFrame(map);
    this.pool = new PatchPool(space);
    this.sample = new ScanSample(space);
    this.refinement = new Refinement(space, map.fields, this.sample);
    this.evidence = new Evidence(space, map.fields, this.sample, this.refinement);
    this.job = new SearchJob(space);
  }

  track(scan: Scan, prediction: PoseWindow): Match {
    const { sample, refinement, evidence } = this;
    const window = this.frame.toLevel(prediction);
    const predicted = window.mapFromBase;
    sample.load(scan, predicted.orientation);
    if (window.metres === 0 && window.radians === 0) {
      return { ...this.frame.toMap(evidence.match(predicted, predicted)), mapFromBase: prediction.mapFromBase };
    }
    const offMetres = window.metres + window.radians * sample.medianRangeMetres;
    let pose = refinement.refine(predicted, offMetres);
    if (offMetres > refinement.reachMetres) {
      const near = evidence.score(pose);
      const list = new PlaceList(refinement, evidence, { window, leastScore: near.score - EDGE_PENALTY });
      list.places.push(near);
      const search = new TiltSearch(this.partsFor(scan, list, new Effort(BUDGET_NODES.tracking), window));
      this.finish(search.near(upOf(predicted.orientation)));
      const merit = (place: Place): number =>
        place.score - EDGE_PENALTY * (metresBetween(place.pose, predicted) / Math.max(1, window.metres)) ** 2;
      const best = list.places.reduce((a, b) => (merit(b) > merit(a) ? b : a), near);
      if (best !== near) pose = refinement.polish(best);
    }
    return this.frame.toMap(evidence.match(pose, predicted));
  }

  locate(scan: Scan, request: SearchRequest): SearchResult {
    return this.finish(this.search(scan, request));
  }

  /** `locate`, for a caller that works out the batches itself. Nothing else may use the matcher meanwhile. */
  *search(scan: Scan, request: SearchRequest): Searching<SearchResult> {
    const patches = Math.max(...this.map.tiers.map((tier) => tier.patches.count));
    const effort = new Effort(Math.max(BUDGET_NODES.least, BUDGET_NODES.perPatch * patches), request.deadlineMs);
    const window = request.window && this.frame.toLevel(request.window);
    const list = new PlaceList(this.refinement, this.evidence, { ...request, window });
    const expected = upOf(request.levelFromBase ?? window?.mapFromBase.orientation ?? IDENTITY.orientation);
    const region = request.region && this.frame.regionToLevel(request.region);
    const openScore = yield* searchView({ ...this.partsFor(scan, list, effort, window), region }, expected, request);

    const { rivals } = list;
    if (rivals.length > 0) this.sample.load(scan, rivals[0].pose.orientation);
    const matches = rivals
      .map((place, i) => this.evidence.match(i === 0 ? this.refinement.polish(place) : place.pose))
      .sort((a, b) => b.score - a.score);
    const ridgeScores = openScore < 1 ? matches.map((match) => this.evidence.scoreAlongRidges(match)) : [];
    return {
      matches: matches.map((match) => this.frame.toMap(match)),
      unlistedScore: Math.max(openScore, list.unlistedScore, ...ridgeScores),
      complete: openScore <= Math.max(list.bestScore, list.soughtScore),
      nodesExpanded: effort.nodesExpanded,
    };
  }

  private partsFor(scan: Scan, list: PlaceList, effort: Effort, window?: PoseWindow): TiltSearchParts {
    return { tiers: this.map.tiers, job: this.job, sample: this.sample, scan, list, effort, window };
  }

  private finish<Result>(searching: Searching<Result>): Result {
    let step = searching.next();
    while (!step.done) step = searching.next(this.pool.run(step.value));
    return step.value;
  }
}
