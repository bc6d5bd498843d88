// tf, odometry and the IMU, from messages to samples on the timeline.
import { fromVector3 } from '../../formats/conversions.js';
import { type Imu, type Odometry, type TFMessage, toSeconds } from '../../formats/messages.js';
import { compose, type Pose } from '../../geometry/pose.js';
import type { ImuSample, OdometrySample } from '../../localizer/types.js';
import { DEFAULT_QOS, LATCHED_QOS, SENSOR_QOS, type Subscription } from '../bus.js';
import { checkedPose } from '../checked-pose.js';
import { PoseHistory } from '../pose-history.js';
import { frameName } from '../tf-buffer.js';
import type { NodeContext } from './node-context.js';
import { SampleStream } from './sample-stream.js';
import { type SensorClock, SILENT_SECONDS } from './timeline.js';

/** How long a scan may wait for its transforms. */
export const HOLD_SECONDS = 0.5;
/** Odometry this close to a scan is carried forward to it: waiting would cost more than it gains. */
export const CARRY_SECONDS = 0.025;
/** Deep enough to lose nothing between two ticks, or while one slow scan is matched. */
const QUEUE_DEPTH = 400;
const HURRIED_SECONDS = 5;

export interface MotionSink {
  imu(sample: ImuSample): void;
  odometry(sample: OdometrySample): void;
  /** A scan that was waiting may be ready now. */
  transformsChanged(): void;
}

export class MotionInputs {
  private readonly imu: SampleStream<ImuSample>;
  private odometry: SampleStream<OdometrySample>;
  /** Once tf has odometry the topic is ignored, since the broadcast transform must continue tf's. */
  private odometryOnTf = false;
  private readonly inputs: Partial<Record<'tf' | 'imu' | 'odom', Subscription>> = {};
  private hurriedAt = -Infinity;
  private newestTfStamp = NaN;
  private topicOdometry?: { readonly frame: string; readonly odomFromBase: PoseHistory };

  constructor(
    private readonly context: NodeContext,
    private readonly sink: MotionSink,
  ) {
    const { imu_topic, odom_topic } = context.parameters;
    this.imu = new SampleStream(imu_topic, context.timeline, (sample) => sink.imu(sample));
    this.odometry = this.odometryStream(odom_topic);
  }

  listen(): void {
    const { context, inputs } = this;
    const sensorQos = { ...SENSOR_QOS, depth: QUEUE_DEPTH };
    context.subscribe('tf_static', 'tf2_msgs/msg/TFMessage', { ...LATCHED_QOS, depth: QUEUE_DEPTH }, (message) =>
      this.onTransforms(message, true),
    );
    inputs.tf = context.subscribe('tf', 'tf2_msgs/msg/TFMessage', { ...DEFAULT_QOS, depth: QUEUE_DEPTH }, (message) =>
      this.onTransforms(message, false),
    );
    const { imu_topic, odom_topic } = context.parameters;
    inputs.imu = context.subscribe(imu_topic, 'sensor_msgs/msg/Imu', sensorQos, (message) => this.onImu(message));
    if (this.odometryOnTf) return;
    inputs.odom = context.subscribe(odom_topic, 'nav_msgs/msg/Odometry', sensorQos, (message) =>
      this.onOdometry(message),
    );
  }

  /** Has transforms and odometry come at once for a while, since a scan that waits for them is seldom the last to. */
  hurry(): void {
    this.hurriedAt = this.context.steady.now();
    for (const input of [this.inputs.tf, this.inputs.odom]) input?.defer?.(false);
  }

  /** Has what nothing waits for be read in batches. */
  relax(wantsImuAtOnce: boolean): void {
    const { tf, odom, imu } = this.inputs;
    for (const input of [tf, odom]) input?.defer?.(this.context.steady.now() - this.hurriedAt > HURRIED_SECONDS);
    imu?.defer?.(!wantsImuAtOnce);
  }

  /** What puts the odometry's stamps on the timeline. */
  get odometryShiftSeconds(): number {
    return this.odometry.clock.shiftSeconds;
  }

  get clocks(): Record<'odometry' | 'imu', SensorClock> {
    return { odometry: this.odometry.clock, imu: this.imu.clock };
  }

  hasImuAt(stamp: number): boolean {
    return this.imu.deliveredStamp > stamp - HOLD_SECONDS;
  }

  /** Whether odometry for this time is missing but likely to come. */
  awaitsOdometry(stamp: number): boolean {
    const behindSeconds = stamp - this.odometry.deliveredStamp;
    return behindSeconds > CARRY_SECONDS && behindSeconds < HOLD_SECONDS;
  }

  /** Undefined unless something relates the base to `odom_frame_id`. */
  odomFromBase(stamp: number): Pose | undefined {
    const { odom_frame_id, base_frame_id } = this.context.parameters;
    const source =
      this.context.tf.chain(odom_frame_id, base_frame_id) ??
      (this.topicOdometry?.frame === odom_frame_id ? this.topicOdometry.odomFromBase : undefined);
    return source?.at(stamp - this.odometryShiftSeconds, CARRY_SECONDS);
  }

  /** Delivers the samples whose clocks a scan has just vouched for. */
  flush(): void {
    this.odometry.flush();
    this.imu.flush();
  }

  rewind(): void {
    this.odometry.rewind();
    this.imu.rewind();
  }

  problems(): string[] {
    const { parameters, steady } = this.context;
    const { odom_frame_id, base_frame_id } = parameters;
    const problems = [this.odometry.clock, this.imu.clock].flatMap(({ name, heardAt }) => {
      const seconds = steady.now() - heardAt;
      return seconds > SILENT_SECONDS && seconds < Infinity ? `Nothing on ${name} for ${seconds.toFixed(0)} s.` : [];
    });
    if (parameters.tf_broadcast && odom_frame_id !== '' && !this.odomFromBase(0)) {
      problems.push(
        `No transform from ${odom_frame_id} to ${base_frame_id}, so none from ${parameters.global_frame_id} is ` +
          'broadcast. Check odom_frame_id, or set it empty on a robot without odometry.',
      );
    }
    return problems;
  }

  private odometryStream(name: string): SampleStream<OdometrySample> {
    return new SampleStream(name, this.context.timeline, (sample) => this.sink.odometry(sample));
  }

  private onTransforms(message: TFMessage, isStatic: boolean): void {
    const { tf, parameters } = this.context;
    tf.addMessage(message, isStatic, {
      // That is a localizer's answer, ours or another's, and no evidence.
      ignoresParent: (parent) => parent === parameters.global_frame_id,
      onInvalid: ({ parent, child }) =>
        this.context.fault('tf', `The transform from ${parent} to ${child} is not a valid pose, and is ignored.`),
    });
    this.takeOdometryFromTf();
    this.sink.transformsChanged();
  }

  private takeOdometryFromTf(): void {
    const { tf, parameters, timeline } = this.context;
    const chain = tf.chain(parameters.odom_frame_id, parameters.base_frame_id);
    const stamp = chain?.newestStamp ?? Infinity;
    if (!chain || stamp === Infinity || stamp === this.newestTfStamp) return;
    this.newestTfStamp = stamp;
    if (!this.odometryOnTf) {
      this.odometryOnTf = true;
      if (this.inputs.odom) this.context.unsubscribe(this.inputs.odom);
      const { clock, deliveredStamp } = this.odometry;
      timeline.remove(clock);
      this.odometry = this.odometryStream(`tf (${parameters.odom_frame_id} to ${parameters.base_frame_id})`);
      this.odometry.deliveredStamp = deliveredStamp;
    }
    this.odometry.add({ stamp, odomFromBase: chain.at(stamp) });
  }

  private onOdometry({ header, child_frame_id, pose: { pose } }: Odometry): void {
    const { tf, parameters } = this.context;
    const frame = frameName(header.frame_id);
    if (this.odometryOnTf || frame === parameters.global_frame_id) return;
    const odomFromChild = checkedPose(pose.position, pose.orientation);
    if (!odomFromChild) {
      this.context.fault('odom', `Some messages on ${parameters.odom_topic} hold no valid pose, and are ignored.`);
      return;
    }
    const stamp = toSeconds(header.stamp);
    const childFromBase = tf.chain(frameName(child_frame_id), parameters.base_frame_id)?.at(stamp);
    const odomFromBase = childFromBase ? compose(odomFromChild, childFromBase) : odomFromChild;
    const entry = { stamp, pose: odomFromBase };
    if (this.topicOdometry?.frame === frame) this.topicOdometry.odomFromBase.add(entry);
    else this.topicOdometry = { frame, odomFromBase: new PoseHistory(entry) };
    this.odometry.add({ stamp, odomFromBase });
    this.sink.transformsChanged();
  }

  private onImu({ header, angular_velocity: rate, linear_acceleration: force }: Imu): void {
    const { base_frame_id, imu_topic } = this.context.parameters;
    const frame = frameName(header.frame_id);
    const mount = this.context.tf.chain(base_frame_id, frame);
    if (!mount) {
      const text = `No transform from ${base_frame_id} to the IMU's frame "${frame}", so it is not used.`;
      return this.context.fault('imu mount', text);
    }
    this.context.mended('imu mount');
    if (!Number.isFinite(rate.x + rate.y + rate.z + force.x + force.y + force.z))
      return this.context.fault('imu', `Some messages on ${imu_topic} hold NaN or infinity, and are ignored.`);
    const stamp = toSeconds(header.stamp);
    this.imu.add({
      stamp,
      angularVelocity: fromVector3(rate),
      linearAcceleration: fromVector3(force),
      baseFromImu: mount.at(stamp + this.imu.clock.shiftSeconds - this.odometryShiftSeconds),
    });
  }
}
