// Turns the leaves of a branch and bound into distinct, refined places: the best and its rivals.
import { type PlanarPose, wrapAngle } from '../../geometry/pose.js';
import type { SearchRequest, SearchResult } from '../matcher.js';
import { BranchAndBound } from './branch-and-bound.js';
import { type Assessment, type Evidence, THROUGH_PENALTY } from './evidence.js';
import type { SearchSpace } from './search-space.js';

/** A place that scores this share of the best is a rival. */
const RIVAL_SHARE = 0.85;
/** Clutter scores this much almost anywhere. */
const LEAST_SCORE = 0.2;
const MAX_PLACES = 32;
/** Poses nearer than this, in both position and heading, are one place. */
const SAME_PLACE = { metres: 0.4, radians: 0.15 };
const SCREEN_POINTS = 24;
const FIRST_BATCH = 128;
const LARGEST_BATCH = 4096;
const BUDGET = { nodes: 300_000, nodesPerRoot: 4, leaves: 20_000, refinements: 400 };

export interface Places extends Omit<SearchResult, 'matches'> {
  readonly places: readonly Assessment[];
}

export class PlaceSearch {
  private readonly tree: BranchAndBound;
  private places: Assessment[] = [];
  private tried: PlanarPose[] = [];
  private leavesTaken = 0;
  private scoreToRival = 0;

  constructor(
    private readonly space: SearchSpace,
    private readonly evidence: Evidence,
  ) {
    this.tree = new BranchAndBound(space);
  }

  /** Searches what the space covers. */
  search({ scoreToRival = 0, deadlineMs }: Pick<SearchRequest, 'scoreToRival' | 'deadlineMs'>): Places {
    const { tree } = this;
    const deadline = performance.now() + (deadlineMs ?? Infinity);
    this.places = [];
    this.tried = [];
    this.leavesTaken = 0;
    this.scoreToRival = scoreToRival;
    tree.start(this.floor());
    const nodeBudget =
      deadlineMs === undefined ? Math.max(BUDGET.nodes, BUDGET.nodesPerRoot * tree.rootCount) : Infinity;

    let nodesExpanded = 0;
    for (let expanded = 1; expanded > 0 && nodesExpanded < nodeBudget;) {
      expanded = tree.expand(this.floor(), Math.min(LARGEST_BATCH, FIRST_BATCH + (nodesExpanded >> 3)));
      nodesExpanded += expanded;
      // A better best raises the floor for all that follows; rivals can wait.
      if (tree.leafScore() > Math.max(this.floor(), this.bestScore()) && this.hasBudget(0.5)) this.tryLeaf();
      if (performance.now() > deadline) break;
    }
    while (tree.leafScore() >= this.floor() && this.hasBudget(1) && !this.isListFull()) {
      this.tryLeaf();
      if (performance.now() > deadline) break;
    }

    const floor = this.floor();
    const rivals = this.places.filter(({ score }) => score >= floor);
    const bound = tree.bound();
    return {
      places: rivals.slice(0, MAX_PLACES),
      unlistedScore: Math.max(floor, bound, rivals[MAX_PLACES]?.score ?? 0),
      complete: bound <= Math.max(floor, this.bestScore()),
      nodesExpanded,
    };
  }

  private bestScore(): number {
    return this.places[0]?.score ?? 0;
  }

  private floor(): number {
    return Math.max(LEAST_SCORE, RIVAL_SHARE * Math.min(1, Math.max(this.scoreToRival, this.bestScore())));
  }

  private hasBudget(share: number): boolean {
    return this.leavesTaken < share * BUDGET.leaves && this.tried.length < share * BUDGET.refinements;
  }

  private isListFull(): boolean {
    return (
      this.places.length >= MAX_PLACES &&
      this.places[MAX_PLACES - 1].score >= this.floor() &&
      this.tree.leafScore() <= this.bestScore()
    );
  }

  private tryLeaf(): void {
    const leafScore = this.tree.leafScore();
    const leaf = this.tree.takeLeaf();
    this.leavesTaken++;
    if (this.tried.some((pose) => this.isNear(pose, leaf, 0.8))) return;
    // Most false leaves lie among clutter, behind walls. A few beams show that for far less than a refinement.
    const through = this.evidence.throughShare(leaf, SCREEN_POINTS, this.space.lattice.pitchCells / 2);
    if (leafScore - 2 * THROUGH_PENALTY * through < this.floor()) return;
    this.tried.push(leaf);
    const place = this.evidence.assessBestNear(leaf);
    const isSame = ({ pose }: Assessment): boolean => this.isNear(pose, place.pose, 1);
    if (this.places.some((other) => other.score >= place.score && isSame(other))) return;
    this.places = [...this.places.filter((other) => !isSame(other)), place].sort((a, b) => b.score - a.score);
  }

  private isNear(a: PlanarPose, b: PlanarPose, share: number): boolean {
    const cells = (share * SAME_PLACE.metres) / this.space.scan.field.cellMetres;
    return (
      (a.x - b.x) ** 2 + (a.y - b.y) ** 2 < cells * cells &&
      Math.abs(wrapAngle(a.yaw - b.yaw)) < share * SAME_PLACE.radians
    );
  }
}
