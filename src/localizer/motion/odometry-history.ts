import {
  between,
  IDENTITY,
  interpolate,
  metresBetween,
  norm,
  normalize,
  type Pose,
  radiansBetween,
  type StampedPose,
  turnBetween,
} from '../../geometry/pose.js';
import { History } from './history.js';
import type { OdometrySample } from '../types.js';

const MAX_EXTRAPOLATED_SECONDS = 0.25;
/** Samples that arrive in a burst give no usable velocity. */
const MIN_VELOCITY_SECONDS = 0.04;

interface Sample extends StampedPose {
  readonly stretch: number;
}

interface Totals {
  readonly turnRadians: number;
  readonly travelMetres: number;
}

/** Faster than any robot, or straight back to the origin. */
function isJump(from: Pose, to: Pose, seconds: number): boolean {
  const metres = metresBetween(from, to);
  const radians = radiansBetween(from, to);
  if (metres > 0.5 + 50 * seconds || radians > 0.8 + 10 * seconds) return true;
  const atOrigin = metresBetween(to, IDENTITY) < 0.1 && radiansBetween(to, IDENTITY) < 0.1;
  return atOrigin && (metres > 0.1 + 3 * seconds || radians > 0.1 + 4 * seconds);
}

/** Recent odometry. A reset is a hole in it, not a motion. */
export class OdometryHistory {
  private readonly history = new History<Sample & Totals>();
  readonly turns = this.history.changesIn(({ turnRadians }) => turnRadians);
  readonly travels = this.history.changesIn(({ travelMetres }) => travelMetres);

  get newestStamp(): number | undefined {
    return this.history.newest?.stamp;
  }

  /** Returns whether the odometry jumped. */
  add({ stamp, odomFromBase }: OdometrySample): boolean {
    const last = this.history.newest;
    const { position, orientation } = odomFromBase;
    const length = Math.hypot(...orientation);
    const usable = Number.isFinite(stamp + norm(position) + length) && length > 0;
    if (!usable || (last && stamp <= last.stamp)) return false;
    const pose = { position, orientation: normalize(orientation) };
    const jumped = last !== undefined && isJump(last.pose, pose, stamp - last.stamp);
    this.history.push({
      stamp,
      pose,
      stretch: (last?.stretch ?? 0) + Number(jumped),
      turnRadians: last ? last.turnRadians + turnBetween(last.pose.orientation, pose.orientation)[2] : 0,
      travelMetres: last ? last.travelMetres + metresBetween(last.pose, pose) : 0,
    });
    return jumped;
  }

  /** Whether one sample has the first stamp, and the next the second, to a millisecond. */
  areSuccessive(first: number, second: number): boolean {
    const pair = this.history.around((first + second) / 2);
    return pair !== undefined && Math.abs(pair[0].stamp - first) + Math.abs(pair[1].stamp - second) < 0.002;
  }

  /** The base at `to`, seen from the base at `from`. */
  between(from: number, to: number): Pose | undefined {
    const start = this.at(from);
    const end = this.at(to);
    return start && start.stretch === end?.stretch ? between(start.pose, end.pose) : undefined;
  }

  private at(stamp: number): Sample | undefined {
    const pair = this.history.around(stamp);
    if (!pair) return undefined;
    const after = pair[1];
    let before: Sample | undefined = pair[0];
    if (stamp === before.stamp) return before;
    if (stamp === after.stamp) return after;
    if (stamp > after.stamp) before = this.history.around(after.stamp - MIN_VELOCITY_SECONDS)?.[0];
    if (before?.stretch !== after.stretch || stamp > after.stamp + MAX_EXTRAPOLATED_SECONDS) return undefined;
    const pose = interpolate(before.pose, after.pose, (stamp - before.stamp) / (after.stamp - before.stamp));
    return { stamp, pose, stretch: after.stretch };
  }
}
