// Branch and bound over translation and yaw together, after 3D-BBS (Aoki et al., 2024).
//
// It is best first by iterative deepening: a pass visits every node that misses at most so many points, and the limit
// rises only while a place beyond it could still be a rival. So there is no queue to fill or to share. The limit
// changes only between batches, which makes the result the same however a batch is worked out.
import type { Pose } from '../../geometry/pose.js';
import { type Batch, type BatchResult, MAX_BATCH_PATCHES } from './patch-pool.js';
import type { PlaceList } from './place-list.js';
import { MAX_MISSES, missesOf, type SearchJob } from './search-job.js';
import { SEARCH_POINTS } from './search-points.js';

/** Yields batches, and is resumed with their results. */
export type Searching<Result> = Generator<Batch, Result, BatchResult>;

const FIRST_LIMIT = 12;
const LIMIT_GROWTH = 1.7;
/** A leaf is lenient: a place loses at least this share of its misfit as misses. */
const MISSES_PER_MISFIT = 1;
const FIRST_BATCH_PATCHES = 32;
/** Leaves beyond the best this many would never be refined. */
const MAX_LEAVES = 2000;
const MAX_REFINED = { started: 300, scored: 40 };
/** A leaf this many cells and yaw steps from a known place would only lead there again. */
const KNOWN = { cells: 2, steps: 4 };

export interface SearchEffort {
  budgetNodes: number;
  nodesExpanded: number;
  lookups: number;
  /** Whether the deadline or the budget has run out. */
  isSpent(): boolean;
  /** Whether the deadline has. */
  isLate(): boolean;
}

interface Leaf {
  readonly tile: Int32Array;
  readonly word: number;
  isTried: boolean;
}

/** Searches the job's patches into `list`. Returns the score that a place it did not get to may have. */
export function* searchPlaces(
  job: SearchJob,
  patches: Int32Array,
  list: PlaceList,
  effort: SearchEffort,
): Searching<number> {
  const { cellMetres } = job.tier;
  const allowed = {
    started: list.counts.started + MAX_REFINED.started,
    scored: list.counts.scored + MAX_REFINED.scored,
  };
  const canRefine = (): boolean => list.counts.started < allowed.started && list.counts.scored < allowed.scored;
  const neededLimit = (): number =>
    Math.min(MAX_MISSES, Math.ceil(MISSES_PER_MISFIT * SEARCH_POINTS * (1 - list.rivalScore)));
  const tryLeaf = (leaf: Leaf): void => {
    leaf.isTried = true;
    const pose: Pose = job.poseOf(leaf.tile, leaf.word);
    if (!list.hasNear(pose, KNOWN.cells * cellMetres, KNOWN.steps * job.stepRadians)) list.add(pose, cellMetres);
  };

  // Every leaf with up to this many misses has been dealt with.
  let settled = -1;
  const openScore = (): number => 1 - (settled + 1) / (MISSES_PER_MISFIT * SEARCH_POINTS);
  for (let limit = FIRST_LIMIT; settled < neededLimit(); limit = Math.ceil(limit * LIMIT_GROWTH)) {
    // Once there is a place, its rivals' limit is known, and a pass short of it would be wasted.
    if (neededLimit() < LIMIT_GROWTH * limit) limit = neededLimit();
    let leaves: Leaf[] = [];
    let fewestTried = Infinity;
    let isCut = false;
    for (let start = 0, size = FIRST_BATCH_PATCHES; start < patches.length && limit > settled;) {
      if ((isCut = effort.isSpent() && effort.nodesExpanded > 0)) break;
      const batch = patches.subarray(start, (start += 3 * size));
      size = Math.min(MAX_BATCH_PATCHES, 2 * size);
      job.missLimit = limit;
      const result = yield { job, patches: batch };
      effort.nodesExpanded += result.nodesExpanded;
      effort.lookups += result.lookups;
      for (let i = 0; i < result.leaves.length; i += 2) {
        const [patch, word] = [result.leaves[i], result.leaves[i + 1]];
        if (missesOf(word) > settled) leaves.push({ tile: batch.subarray(3 * patch), word, isTried: false });
      }
      leaves.sort((a, b) => missesOf(a.word) - missesOf(b.word));
      // A better best lowers the limit for all that follows. Rivals can wait.
      if (leaves.length > 0 && missesOf(leaves[0].word) < fewestTried) {
        fewestTried = missesOf(leaves[0].word);
        tryLeaf(leaves[0]);
      }
      limit = Math.min(
        limit,
        neededLimit(),
        leaves.length > MAX_LEAVES ? missesOf(leaves[MAX_LEAVES].word) - 1 : limit,
      );
      leaves = leaves.slice(0, MAX_LEAVES + 1);
    }
    for (const leaf of leaves) {
      if (missesOf(leaf.word) > neededLimit()) break;
      if (!canRefine() || effort.isLate()) {
        if (!isCut) settled = Math.min(limit, missesOf(leaf.word) - 1);
        return openScore();
      }
      if (!leaf.isTried) tryLeaf(leaf);
    }
    if (isCut) break;
    settled = Math.max(settled, Math.min(limit, neededLimit()));
    if (leaves.length > MAX_LEAVES) break;
  }
  return openScore();
}
