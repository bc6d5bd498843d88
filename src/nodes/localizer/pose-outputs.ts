// The pose as others consume it. Nothing is sent while searching, so that Nav2 plans on no wrong pose.
import { toPoseMessage, toTransformMessage, toVector3 } from '../../formats/conversions.js';
import { type Messages, toTime } from '../../formats/messages.js';
import { compose, flatten, invert, type Pose } from '../../geometry/pose.js';
import type { Estimate } from '../../localizer/types.js';
import { DEFAULT_QOS, LATCHED_QOS, type Publisher } from '../bus.js';
import type { MotionInputs } from './motion-inputs.js';
import type { NodeContext } from './node-context.js';

const UNKNOWN_COVARIANCE = new Float64Array(36);

export class PoseOutputs {
  private readonly pose: Publisher<Messages['geometry_msgs/msg/PoseWithCovarianceStamped']>;
  private readonly odometry: Publisher<Messages['nav_msgs/msg/Odometry']>;
  private tf?: Publisher<Messages['tf2_msgs/msg/TFMessage']>;
  private broadcastStamp = -Infinity;

  constructor(
    private readonly context: NodeContext,
    private readonly motion: MotionInputs,
  ) {
    this.pose = context.publisher('amcl_pose', 'geometry_msgs/msg/PoseWithCovarianceStamped', LATCHED_QOS);
    this.odometry = context.publisher('~/odometry', 'nav_msgs/msg/Odometry', DEFAULT_QOS);
    this.openTf();
  }

  get wantsOdometry(): boolean {
    return this.odometry.hasSubscribers();
  }

  publishScanPose({ motion, stamp }: Estimate, headerStamp: number, planarMap: boolean): void {
    if (!motion) return;
    // The transform goes first, so that it is there for whoever reacts to the pose.
    if (this.openTf()?.hasSubscribers()) this.broadcast(stamp, motion.mapFromBase, planarMap);
    this.pose.publish({
      header: { stamp: toTime(headerStamp), frame_id: this.context.parameters.global_frame_id },
      pose: { pose: toPoseMessage(motion.mapFromBase), covariance: motion.covariance },
    });
  }

  publishOdometry({ stamp, motion }: Estimate): void {
    if (!motion) return;
    const { global_frame_id, base_frame_id } = this.context.parameters;
    const twist = { linear: toVector3(motion.velocityInBase), angular: toVector3(motion.angularVelocityInBase) };
    this.odometry.publish({
      header: { stamp: toTime(stamp - this.motion.odometryShiftSeconds), frame_id: global_frame_id },
      child_frame_id: base_frame_id,
      pose: { pose: toPoseMessage(motion.mapFromBase), covariance: motion.covariance },
      twist: { twist, covariance: UNKNOWN_COVARIANCE },
    });
  }

  rewind(): void {
    this.broadcastStamp = -Infinity;
  }

  /** Undefined while it is turned off. A node that has never broadcast does not show as a publisher. */
  private openTf(): PoseOutputs['tf'] {
    if (!this.context.parameters.tf_broadcast) return undefined;
    return (this.tf ??= this.context.publisher('tf', 'tf2_msgs/msg/TFMessage', { ...DEFAULT_QOS, depth: 100 }));
  }

  private broadcast(stamp: number, mapFromBase: Pose, planarMap: boolean): void {
    // tf2 complains of a repeated stamp, which two LiDARs can give.
    if (stamp <= this.broadcastStamp) return;
    const { global_frame_id, odom_frame_id, base_frame_id, transform_tolerance } = this.context.parameters;
    const mapFromChild = odom_frame_id === '' ? mapFromBase : this.mapFromOdom(stamp, mapFromBase, planarMap);
    if (!mapFromChild) return;
    this.broadcastStamp = stamp;
    // It is of use only on the clock of the transform that it continues.
    const validUntil = toTime(stamp - this.motion.odometryShiftSeconds + transform_tolerance);
    this.tf?.publish({
      transforms: [
        {
          header: { stamp: validUntil, frame_id: global_frame_id },
          child_frame_id: odom_frame_id || base_frame_id,
          transform: toTransformMessage(mapFromChild),
        },
      ],
    });
  }

  private mapFromOdom(stamp: number, mapFromBase: Pose, planarMap: boolean): Pose | undefined {
    const measured = this.motion.odomFromBase(stamp);
    if (!measured) return undefined;
    // A 2D map says nothing of height and tilt, so those stay the odometry's.
    const odomFromBase = planarMap ? flatten(measured) : measured;
    const estimated = planarMap ? flatten(mapFromBase) : mapFromBase;
    return compose(estimated, invert(odomFromBase));
  }
}
