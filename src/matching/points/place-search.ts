// Branch and bound over translation and yaw together, after 3D-BBS (Aoki et al., 2024).
//
// It is best first by iterative deepening: a pass visits every node that misses at most so many points, and the limit
// rises only while a place beyond it could still be a rival. So there is no queue to fill or to share. The limit
// changes only between batches, which makes the result the same however a batch is worked out.
import type { Region } from '../matcher.js';
import type { Effort } from './effort.js';
import { type Batch, type BatchResult, MAX_BATCH_PATCHES } from './patch-pool.js';
import type { Place } from './evidence.js';
import type { PlaceList } from './place-list.js';
import { MAX_MISSES, missesOf, type SearchJob } from './search-job.js';
import { SEARCH_POINTS } from './search-points.js';

/** Yields batches, and is resumed with their results. */
export type Searching<Result> = Generator<Batch, Result, BatchResult>;

/** On a map that is up to date the true place is within this, and the pass that finds it is cheap. */
const FIRST_LIMIT = 7;
/** A place that needs no greater depth than this is good enough to go there in one pass. */
const SHALLOW_MISSES = 40;
const LIMIT_GROWTH = 1.7;
/** A pass that stops short of the last by less than this would only be repeated. */
const LAST_GROWTH = 1.8;
/** A batch is sized to about this much work, which is how late a spent budget or a better limit can be noticed. */
const BATCH_NODES = 100_000;
const FIRST_BATCH_PATCHES = 32;
/** Leaves beyond the best this many would never be refined. */
const MAX_LEAVES = 2000;
const MAX_REFINED = { started: 1000, scored: 60 };
/** What refining a leaf counts for in the budget. */
const NODES_PER_START = 400;
/** The best few leaves are refined even if the budget is spent, since they are the answer so far. */
const FREE_STARTS = 8;
/** A leaf this many cells and yaw steps from a known place would only lead there again. */
const KNOWN = { cells: 1, steps: 2 };

interface Leaf {
  readonly tile: Int32Array;
  readonly word: number;
  isTried: boolean;
}

/** The search at one tilt. It can be taken up again, to a greater depth. */
export class PlaceSearch {
  /** Every leaf with up to this many misses has been dealt with. */
  private settled = -1;
  /** The fewest misses of a leaf that has led to each place. */
  private readonly missesAt = new Map<Place, number>();
  /** Those that led to less than this score may have been passed over. */
  private leastScore = 0;
  private batchPatches = FIRST_BATCH_PATCHES;
  private refined = { started: 0, scored: 0 };

  constructor(
    private readonly job: SearchJob,
    private readonly list: PlaceList,
    private readonly effort: Effort,
    private readonly region?: Region,
  ) {}

  /** The score that a place it has not got to may have. A point that a leaf misses is on no surface. */
  get openScore(): number {
    return Math.min(1, Math.max(this.leastScore, 1 - (this.settled + 1 - this.excessMisses) / SEARCH_POINTS));
  }

  isDone(mostMisses: number, leastScore: number): boolean {
    return !this.hasPassedOver(leastScore) && (this.settled >= this.depth(mostMisses) || !this.canRefine);
  }

  /** The job must be aimed. Most leaves lead nowhere, and are soon given up if only `leastScore` will do. */
  *deepen(mostMisses: number, leastScore: number): Searching<void> {
    if (this.hasPassedOver(leastScore)) {
      this.settled = -1;
      this.refined = { started: 0, scored: 0 };
    }
    this.leastScore = this.settled < 0 ? leastScore : Math.max(leastScore, this.leastScore);
    while (!this.isDone(mostMisses, leastScore)) {
      const next = Math.max(FIRST_LIMIT, Math.ceil(this.settled * LIMIT_GROWTH));
      const isLast = this.isDepthKnown || this.depth(mostMisses) < LAST_GROWTH * next;
      const wanted = Math.min(this.depth(mostMisses), isLast ? MAX_MISSES : next);
      const { leaves, limit } = yield* this.pass(wanted);
      if (limit === undefined) continue;
      const reached = Math.min(limit, this.refineLeaves(leaves));
      if (reached <= this.settled) return;
      this.settled = reached;
    }
  }

  private hasPassedOver(leastScore: number): boolean {
    return this.leastScore > Math.max(leastScore, this.list.soughtScore);
  }

  private get neededLimit(): number {
    return Math.min(MAX_MISSES, Math.floor(SEARCH_POINTS * (1 - this.list.soughtScore) + this.excessMisses));
  }

  /** What the best place misses beyond its misfit, as when the tilt is a little off. Its rivals will miss that too. */
  private get excessMisses(): number {
    const { places, bestScore } = this.list;
    return Math.max(0, (this.missesAt.get(places[0]) ?? 0) - SEARCH_POINTS * (1 - bestScore));
  }

  /** A search that has found a good place goes on to its rivals, however little was asked of it. */
  private depth(mostMisses: number): number {
    return this.isDepthKnown ? this.neededLimit : Math.min(mostMisses, this.neededLimit);
  }

  private get isDepthKnown(): boolean {
    return this.neededLimit <= SHALLOW_MISSES;
  }

  private get canRefine(): boolean {
    return this.refined.started < MAX_REFINED.started && this.refined.scored < MAX_REFINED.scored;
  }

  /**
   * Returns the new leaves, best first, and the number of misses up to which they are all there. That is absent if the
   * pass gave way to a deeper one.
   */
  private *pass(limit: number): Searching<{ leaves: Leaf[]; limit?: number }> {
    const wasDepthKnown = this.isDepthKnown;
    const { job, effort } = this;
    let leaves: Leaf[] = [];
    let fewestTried = Infinity;
    const isLate = (): boolean => effort.isLate;
    if (effort.isSpent && effort.nodesExpanded > 0) return { leaves, limit: this.settled };
    const { patches, yawMasks, nodesExpanded } = job.screen(limit, this.region);
    effort.nodesExpanded += nodesExpanded;
    for (let start = 0; 3 * start < patches.length && limit > this.settled;) {
      if (effort.isSpent) return { leaves, limit: this.settled };
      const end = start + this.batchPatches;
      const batch = patches.subarray(3 * start, 3 * end);
      job.missLimit = limit;
      const result = yield { job, patches: batch, yawMasks: yawMasks.subarray(2 * start, 2 * end), isLate };
      start = end;
      effort.nodesExpanded += result.nodesExpanded;
      const fitting = Math.ceil(((batch.length / 3) * BATCH_NODES) / (result.nodesExpanded + 1));
      this.batchPatches = Math.max(FIRST_BATCH_PATCHES, Math.min(MAX_BATCH_PATCHES, 2 * this.batchPatches, fitting));

      const most = leaves.length > MAX_LEAVES ? missesOf(leaves[MAX_LEAVES].word) - 1 : limit;
      for (let i = 0; i < result.leaves.length; i += 2) {
        const word = result.leaves[i + 1];
        if (missesOf(word) <= this.settled || missesOf(word) > most) continue;
        leaves.push({ tile: batch.subarray(3 * result.leaves[i]), word, isTried: false });
      }
      leaves = leaves.sort((a, b) => missesOf(a.word) - missesOf(b.word)).slice(0, MAX_LEAVES + 1);
      // A better best lowers the limit for all that follows. Rivals can wait.
      if (leaves.length > 0 && missesOf(leaves[0].word) < fewestTried) {
        fewestTried = missesOf(leaves[0].word);
        this.refine(leaves[0]);
        if (!wasDepthKnown && this.isDepthKnown && limit < this.neededLimit) return { leaves };
      }
      if (result.isCut) return { leaves, limit: this.settled };
      if (leaves.length > MAX_LEAVES) limit = Math.min(limit, missesOf(leaves[MAX_LEAVES].word));
      limit = Math.min(limit, this.neededLimit);
    }
    const isFull = leaves.length > MAX_LEAVES;
    return { leaves, limit: isFull ? Math.min(limit, missesOf(leaves[MAX_LEAVES].word) - 1) : limit };
  }

  /** Returns the number of misses up to which none was left out. */
  private refineLeaves(leaves: Leaf[]): number {
    for (const [i, leaf] of leaves.entries()) {
      const mustStop = i < FREE_STARTS ? this.effort.isLate : this.effort.isSpent;
      const misses = missesOf(leaf.word);
      if (misses > this.neededLimit || !this.canRefine || mustStop) return misses - 1;
      if (!leaf.isTried) this.refine(leaf);
    }
    return MAX_MISSES;
  }

  private refine(leaf: Leaf): void {
    const { job, list } = this;
    const { cellMetres } = job.tier;
    const pose = job.poseOf(leaf.tile, leaf.word);
    leaf.isTried = true;
    let place = list.near(pose, KNOWN.cells * cellMetres, KNOWN.steps * job.stepRadians);
    if (!place) {
      const known = list.places.length;
      place = list.add(pose, cellMetres, this.leastScore);
      this.refined.started++;
      this.refined.scored += list.places.length - known;
      this.effort.budgetNodes -= NODES_PER_START;
    }
    if (place) this.missesAt.set(place, Math.min(missesOf(leaf.word), this.missesAt.get(place) ?? Infinity));
  }
}
