// Turns the leaves of a branch and bound into distinct, refined places: the best and its rivals.
import type { SearchResult } from '../matcher.js';
import { BranchAndBound } from './branch-and-bound.js';
import { type Assessment, type Evidence, THROUGH_PENALTY } from './evidence.js';
import { Places, type Wanted } from './places.js';
import type { SearchSpace } from './search-space.js';

const MAX_PLACES = 32;
/** A place's score differs by up to this much with where its refinement starts. */
const SCORE_SPREAD = 0.02;
const FIRST_BATCH = 256;
const LARGEST_BATCH = 8192;
/** With no deadline, a search may score the larger of these numbers of blocks. */
const BLOCKS = { least: 1_000_000, perLeaf: 1 / 256 };

/** How many leaves a search may look at, and how many of those it may refine. */
export interface Budget {
  readonly leaves: number;
  readonly refinements: number;
  readonly deadlineMs?: number;
}

export interface PlaceResult extends Omit<SearchResult, 'matches'> {
  readonly places: readonly Assessment[];
}

export class PlaceSearch {
  private readonly tree: BranchAndBound;

  constructor(
    private readonly space: SearchSpace,
    private readonly evidence: Evidence,
  ) {
    this.tree = new BranchAndBound(space);
  }

  /** Searches what the space covers. */
  search(wanted: Wanted, { leaves, refinements, deadlineMs }: Budget): PlaceResult {
    const { tree, space } = this;
    const startMs = deadlineMs === undefined ? 0 : performance.now();
    const places = new Places(wanted, this.space.scan.field.cellMetres);
    const mostBlocks = deadlineMs === undefined ? Math.max(BLOCKS.least, BLOCKS.perLeaf * space.leafCount) : Infinity;
    tree.start(places.floor);

    let nodesExpanded = 0;
    let canExpand = true;
    let bestLeafScore = 0;
    for (let leavesTaken = 0; leavesTaken < leaves && places.starts.length < refinements;) {
      const leafScore = tree.leafScore();
      // Leaves go best first. But the best so far doesn't wait, since a good place raises the floor for all that follows.
      if (leafScore >= places.floor && (!canExpand || leafScore > bestLeafScore || leafScore >= tree.openScore())) {
        if (places.ranked[MAX_PLACES - 1]?.score >= places.floor && tree.bound() <= places.bestScore) break;
        bestLeafScore = Math.max(bestLeafScore, leafScore);
        leavesTaken++;
        this.tryLeaf(places);
      } else if (canExpand) {
        const scored = tree.expand(places.floor, Math.min(LARGEST_BATCH, FIRST_BATCH + (nodesExpanded >> 3)));
        nodesExpanded += scored;
        canExpand = scored > 0 && nodesExpanded < mostBlocks;
      } else break;
      if (deadlineMs !== undefined && performance.now() > startMs + deadlineMs) break;
    }

    const { floor, ranked, bestScore } = places;
    const listed = ranked.filter(({ score }) => score >= floor - SCORE_SPREAD);
    const bound = tree.bound();
    return {
      places: listed.slice(0, MAX_PLACES),
      unlistedScore: Math.max(floor, bound, (listed[MAX_PLACES]?.score ?? 0) + SCORE_SPREAD),
      complete: bound <= Math.max(floor, bestScore),
      nodesExpanded,
    };
  }

  private tryLeaf(places: Places): void {
    const { tree, space, evidence } = this;
    const leaf = tree.takeLeaf();
    if (places.hasTried(leaf)) return;
    const spareScore = space.stepToBest() + SCORE_SPREAD - places.floor;
    if (spareScore < 0) return;
    // Most false leaves lie among clutter, behind walls. A few beams show that for far less than a refinement.
    if (evidence.crossesMore(space.leafPose(), spareScore / THROUGH_PENALTY, space.lattice.pitchCells / 2)) return;
    places.add(leaf, evidence.assessBestNear(leaf));
  }
}
