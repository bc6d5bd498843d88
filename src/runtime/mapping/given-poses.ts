import { between, compose, interpolate, type Pose, type StampedPose } from '../../geometry/pose.js';
import type { LocalScan } from '../../localizer/motion/lidar-odometry.js';

/** Stamps in files are rounded. */
const SAME_TIME_SECONDS = 0.002;

/** Poses from a SLAM system, which may be sparse or fall between scans, brought to the scans' own times. */
export class GivenPoses {
  private readonly poses: Iterator<StampedPose>;
  private next: StampedPose | undefined;
  private last: Pick<LocalScan, 'stamp' | 'localFromBase'> | undefined;

  /** In order of time. */
  constructor(poses: Iterable<StampedPose>) {
    this.poses = poses[Symbol.iterator]();
    this.next = this.pull();
  }

  /** By the newest pose since the scan before, if there is one. */
  poseOf({ stamp, localFromBase }: LocalScan, followsLast: boolean): Pose | undefined {
    const { last } = this;
    this.last = { stamp, localFromBase };
    let given: StampedPose | undefined;
    for (; this.next && this.next.stamp <= stamp + SAME_TIME_SECONDS; this.next = this.pull()) given = this.next;
    if (!given || given.stamp >= stamp - SAME_TIME_SECONDS) return given?.pose;
    if (!last || !followsLast) return undefined;
    const then = interpolate(last.localFromBase, localFromBase, (given.stamp - last.stamp) / (stamp - last.stamp));
    return compose(given.pose, between(then, localFromBase));
  }

  private pull(): StampedPose | undefined {
    const result = this.poses.next();
    return result.done ? undefined : result.value;
  }
}
