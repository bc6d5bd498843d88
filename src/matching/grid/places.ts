import { type PlanarPose, wrapAngle } from '../../geometry/pose.js';
import { type Lead, scoreToClear } from '../divergence.js';
import { SAME_PLACE } from '../matcher.js';
import type { Assessment } from './evidence.js';

/** A place that scores this share of the best is a rival. */
const RIVAL_SHARE = 0.85;
/** Clutter scores this much almost anywhere. */
const CLUTTER_SCORE = 0.3;
/** Leaves within this share of SAME_PLACE would be refined to the same pose. */
const SAME_START = 0.8;

export interface Wanted {
  readonly lead?: Lead;
  readonly leastScore?: number;
  /** Whether a best place with no rival needs its runner-up, to show how far it leads. */
  readonly runnerUp: boolean;
}

/** The distinct places that one search has found, and what another must score to matter. */
export class Places {
  /** Best first. */
  ranked: Assessment[] = [];
  /** It only rises. */
  floor = CLUTTER_SCORE;
  readonly starts: PlanarPose[] = [];
  private readonly sameCells: number;

  constructor(
    private readonly wanted: Wanted,
    cellMetres: number,
  ) {
    this.sameCells = SAME_PLACE.metres / cellMetres;
    this.raiseFloor();
  }

  get bestScore(): number {
    return this.ranked[0]?.score ?? 0;
  }

  hasTried(start: PlanarPose): boolean {
    for (const other of this.starts) if (this.isNear(other, start, SAME_START)) return true;
    return false;
  }

  add(start: PlanarPose, place: Assessment): void {
    this.starts.push(start);
    const isSame = ({ pose }: Assessment): boolean => this.isNear(pose, place.pose, 1);
    if (this.ranked.some((other) => other.score >= place.score && isSame(other))) return;
    this.ranked = [...this.ranked.filter((other) => !isSame(other)), place].sort((a, b) => b.score - a.score);
    this.raiseFloor();
  }

  private raiseFloor(): void {
    const { leastScore = 0, lead, runnerUp } = this.wanted;
    const [best, unmapped] = [this.bestScore, this.ranked[0]?.fit.unmapped ?? 0];
    const lowest = runnerUp ? scoreToClear(best, unmapped, this.ranked[1]?.score ?? 0, lead) : best;
    this.floor = Math.max(this.floor, leastScore, Math.min(RIVAL_SHARE * best, lowest));
  }

  private isNear(a: PlanarPose, b: PlanarPose, share: number): boolean {
    const dx = a.x - b.x;
    const dy = a.y - b.y;
    const cells = share * this.sameCells;
    return dx * dx + dy * dy < cells * cells && Math.abs(wrapAngle(a.yaw - b.yaw)) < share * SAME_PLACE.radians;
  }
}
