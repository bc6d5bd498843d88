// Turns the leaves of a branch and bound into distinct, refined places: the best and its rivals.
import type { SearchResult } from '../matcher.js';
import { BranchAndBound } from './branch-and-bound.js';
import { type Assessment, type Evidence, THROUGH_PENALTY } from './evidence.js';
import { Places, type Wanted } from './places.js';
import type { SearchSpace } from './search-space.js';

const MAX_PLACES = 32;
const SCREEN_POINTS = 64;
/** A place's score differs by up to this much with where its refinement starts, and twice that before refinement. */
const SCORE_SPREAD = 0.02;
const FIRST_BATCH = 128;
const LARGEST_BATCH = 4096;
/** With no deadline, a search may expand the larger of these. */
const NODES = { least: 300_000, perRoot: 4 };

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
  private leavesTaken = 0;

  constructor(
    private readonly space: SearchSpace,
    private readonly evidence: Evidence,
  ) {
    this.tree = new BranchAndBound(space);
  }

  /** Searches what the space covers. */
  search(wanted: Wanted, { leaves, refinements, deadlineMs }: Budget): PlaceResult {
    const { tree } = this;
    const deadline = performance.now() + (deadlineMs ?? Infinity);
    const places = new Places(wanted, this.space.scan.field.cellMetres);
    const hasBudget = (share: number): boolean =>
      this.leavesTaken < share * leaves && places.starts.length < share * refinements;
    this.leavesTaken = 0;
    tree.start(places.floor);
    const nodeBudget = deadlineMs === undefined ? Math.max(NODES.least, NODES.perRoot * tree.rootCount) : Infinity;

    let nodesExpanded = 0;
    let bestLeafScore = 0;
    for (let expanded = 1; expanded > 0 && nodesExpanded < nodeBudget;) {
      expanded = tree.expand(places.floor, Math.min(LARGEST_BATCH, FIRST_BATCH + (nodesExpanded >> 3)));
      nodesExpanded += expanded;
      // Each good place raises the floor for all that follows.
      const leafScore = tree.leafScore();
      if (leafScore >= places.floor && hasBudget(leafScore > bestLeafScore ? 1 : 0.5)) this.tryLeaf(places);
      bestLeafScore = Math.max(bestLeafScore, leafScore);
      if (performance.now() > deadline) break;
    }
    while (tree.leafScore() >= places.floor && hasBudget(1)) {
      if (places.ranked[MAX_PLACES - 1]?.score >= places.floor && tree.leafScore() <= places.bestScore) break;
      this.tryLeaf(places);
      if (performance.now() > deadline) break;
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
    const leafScore = this.tree.leafScore();
    const leaf = this.tree.takeLeaf();
    this.leavesTaken++;
    if (places.hasTried(leaf)) return;
    // Most false leaves lie among clutter, behind walls. A few beams show that for far less than a refinement.
    const through = this.evidence.throughShare(leaf, SCREEN_POINTS, this.space.lattice.pitchCells / 2);
    if (leafScore - THROUGH_PENALTY * through >= places.floor - 2 * SCORE_SPREAD)
      places.add(leaf, this.evidence.assessBestNear(leaf));
  }
}
