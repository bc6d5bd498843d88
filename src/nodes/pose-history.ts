import { interpolate, type Pose, type StampedPose } from '../geometry/pose.js';

/** A stamp further back than this is a clock that was set back, not a message out of order. */
export const REWIND_SECONDS = 1;

const KEPT_SECONDS = 10;
const MAX_POSES = 2048;
const DROPPED_AT_ONCE = 32;

/** The recent past of one moving frame. It is never empty. */
export class PoseHistory {
  private readonly poses: StampedPose[];

  constructor(first: StampedPose) {
    this.poses = [first];
  }

  get newestStamp(): number {
    return this.poses[this.poses.length - 1].stamp;
  }

  add(entry: StampedPose): void {
    const { poses } = this;
    if (entry.stamp > this.newestStamp) poses.push(entry);
    else if (entry.stamp < this.newestStamp - REWIND_SECONDS) poses.splice(0, poses.length, entry);
    else {
      const index = this.firstFrom(entry.stamp);
      if (poses[index].stamp > entry.stamp) poses.splice(index, 0, entry);
    }
    if (poses.length <= DROPPED_AT_ONCE) return;
    if (poses.length > MAX_POSES || poses[DROPPED_AT_ONCE].stamp < entry.stamp - KEPT_SECONDS)
      poses.splice(0, DROPPED_AT_ONCE);
  }

  /** Interpolated. Past its ends the frame stands still, unless the stamp is at most `aheadSeconds` after the last. */
  at(stamp: number, aheadSeconds = 0): Pose {
    const index = this.firstFrom(stamp);
    const after = this.poses[index];
    if (index === 0 || stamp === after.stamp || stamp > after.stamp + aheadSeconds) return after.pose;
    const before = this.poses[index - 1];
    // Extrapolating further than the last step would magnify its noise.
    return interpolate(before.pose, after.pose, Math.min(2, (stamp - before.stamp) / (after.stamp - before.stamp)));
  }

  /** The first pose at or after the stamp, or else the last. Lookups are nearly always of the newest few. */
  private firstFrom(stamp: number): number {
    let index = this.poses.length - 1;
    while (index > 0 && this.poses[index - 1].stamp >= stamp) index--;
    return index;
  }
}
