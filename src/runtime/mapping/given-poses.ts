import { between, compose, flatten, interpolate, type Pose, type StampedPose } from '../../geometry/pose.js';
import { countLeading } from '../../geometry/scalars.js';
import type { LocalScan } from '../../localizer/motion/lidar-odometry.js';
import type { ScanRecord } from '../../nodes/localizer/localizer-ports.js';

/** Stamps in files are rounded. */
const SAME_TIME_SECONDS = 0.002;

/** In order of time. */
export interface PoseList {
  /** The file or the topic, for the user. */
  readonly source: string;
  readonly length: number;
  at(index: number): StampedPose;
}

/** Poses from a SLAM system, which may be sparse or fall between scans, brought to the scans' own times. */
export class GivenPoses {
  private last: (Pick<LocalScan, 'stamp' | 'localFromBase'> & { readonly headerStamp: number }) | undefined;
  private usedIndex = -1;

  constructor(private readonly poses: PoseList) {}

  /** By the newest pose since the scan before, if there is one. */
  poseOf(record: ScanRecord, { stamp, localFromBase, planar }: LocalScan, followsLast: boolean): Pose | undefined {
    const { last } = this;
    const given = this.ownPose(record) ?? this.newestPose(stamp);
    this.last = { stamp, localFromBase, headerStamp: record.stamp };
    if (!given) return undefined;
    // A 3D SLAM's heights and tilts would share out the evidence for one cell of a grid among many voxels.
    const pose = planar ? flatten(given.pose) : given.pose;
    if (Math.abs(given.stamp - stamp) <= SAME_TIME_SECONDS) return pose;
    if (!last || !followsLast || given.stamp < last.stamp - SAME_TIME_SECONDS || stamp <= last.stamp) return undefined;
    const then = interpolate(last.localFromBase, localFromBase, (given.stamp - last.stamp) / (stamp - last.stamp));
    return compose(pose, between(then, localFromBase));
  }

  /** A lone pose with a scan's stamp was matched from that scan, so it takes any correction of the scan's time. */
  private ownPose({ stamp, sweep }: ScanRecord): StampedPose | undefined {
    const index = this.newestIndex(stamp);
    const given = index < 0 ? undefined : this.poses.at(index);
    if (!given || !sweep || given.stamp < stamp - SAME_TIME_SECONDS) return undefined;
    if (index - this.newestIndex(this.last?.headerStamp ?? -Infinity) > 1) return undefined;
    this.usedIndex = index;
    return { stamp: sweep.stamp, pose: given.pose };
  }

  private newestPose(stamp: number): StampedPose | undefined {
    const index = this.newestIndex(stamp);
    return index < 0 || index === this.usedIndex ? undefined : this.poses.at((this.usedIndex = index));
  }

  private newestIndex(stamp: number): number {
    return countLeading(this.poses.length, (index) => this.poses.at(index).stamp <= stamp + SAME_TIME_SECONDS) - 1;
  }
}
