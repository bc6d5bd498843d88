// A GNSS fix as a prior. Among tall buildings it is off by far more than it claims, and for minutes on end. So it says
// only that the robot is in a wide region, and never chooses between places inside that.
import type { Pose } from '../../geometry/pose.js';
import type { Region } from '../../matching/matcher.js';
import { GATE_SIGMAS } from '../covariance.js';
import type { GnssFix } from '../types.js';
import { MULTIPATH_METRES } from './parameters.js';

/** A fix is of use for this long, while its region grows as fast as a car goes. */
const KEPT = { seconds: 5, metresPerSecond: 30 };

export const isInside = ({ x, y, metres }: Region, { position }: Pose): boolean =>
  Math.hypot(position[0] - x, position[1] - y) <= metres;

export class GnssPrior {
  private fix: GnssFix | undefined;
  /** Of the first scan after the fix. A receiver's own stamps are often on another clock. */
  private stamp: number | undefined;

  add(fix: GnssFix): void {
    if (!Number.isFinite(fix.x + fix.y + fix.sigmaMetres)) return;
    this.fix = fix;
    this.stamp = undefined;
  }

  /** Call for every scan. */
  regionAt(stamp: number): Region | undefined {
    const { fix } = this;
    if (!fix) return undefined;
    const seconds = Math.abs(stamp - (this.stamp ??= stamp));
    const metres = MULTIPATH_METRES + GATE_SIGMAS * fix.sigmaMetres + KEPT.metresPerSecond * seconds;
    return seconds < KEPT.seconds ? { x: fix.x, y: fix.y, metres } : undefined;
  }
}
