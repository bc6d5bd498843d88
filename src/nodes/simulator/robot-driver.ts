// One simulated robot's topics: what its drivers would publish, and the commands that it takes.
import { fromPoseMessage, toPoseMessage, toTransformMessage } from '../../formats/conversions.js';
import {
  type Header,
  type Messages,
  type MessageType,
  toTime,
  type TransformStamped,
  type Twist,
} from '../../formats/messages.js';
import type { Joint } from '../../formats/robot/urdf.js';
import { type Pose, scale } from '../../geometry/pose.js';
import { DEGREE, GRAVITY } from '../../geometry/scalars.js';
import type { SimulatedRobot } from '../../sim/simulated-robot.js';
import type { Reading } from '../../sim/simulation.js';
import {
  type Bus,
  DEFAULT_QOS,
  type Handle,
  LATCHED_QOS,
  type Publisher,
  SENSOR_QOS,
  type Subscription,
} from '../bus.js';
import { LidarDriver, type LidarNames, type Mount, TURRET_LAG_SECONDS } from './lidar-driver.js';
import type { Quirks } from './quirks.js';
import { imuMessage, odometryMessage } from './simulator-messages.js';
import { LATE_SECONDS, type StepClock } from './step-clock.js';

const TOPICS = {
  imu: 'sensor_msgs/msg/Imu',
  odom: 'nav_msgs/msg/Odometry',
  ground_truth: 'geometry_msgs/msg/PoseStamped',
  tf: 'tf2_msgs/msg/TFMessage',
  tf_static: 'tf2_msgs/msg/TFMessage',
} as const satisfies Record<string, MessageType>;

type Publishers = { [Topic in keyof typeof TOPICS]: Publisher<Messages[(typeof TOPICS)[Topic]]> };

/** How a robot appears on the bus. */
export interface RobotInterface {
  /** Goes before each topic. It is empty, or ends in a slash. */
  readonly prefix: string;
  readonly frames: Readonly<Record<'global' | 'odom' | 'base' | 'imu', string>>;
  /** In the order of the plan's. */
  readonly lidars: readonly LidarNames[];
  /** For tf, beside the mounts that the LiDARs' drivers give. */
  readonly joints: readonly Joint[];
  /** For `robot_description`. */
  readonly urdf?: string;
  readonly quirks: Quirks;
  readonly commandTimeoutSeconds: number;
}

export class RobotDriver {
  private readonly publishers: Publishers;
  private readonly description?: Publisher<Messages['std_msgs/msg/String']>;
  private readonly lidars: LidarDriver[];
  private delayed: { readonly dueSeconds: number; readonly send: () => void }[] = [];
  private whileActive: Handle[] = [];
  private commands?: { readonly subscription: Subscription; readonly stamped: boolean; heard: boolean };

  constructor(
    private readonly bus: Bus,
    private readonly clock: StepClock,
    private readonly robot: SimulatedRobot,
    private readonly names: RobotInterface,
  ) {
    const { prefix, quirks, urdf } = names;
    this.lidars = names.lidars.map((lidar, i) => new LidarDriver(bus, robot.plan.lidars[i], lidar, quirks));
    const entries = Object.entries(TOPICS).map(([topic, type]) => [
      topic,
      bus.publisher(prefix + topic, type, topic === 'tf_static' ? LATCHED_QOS : { ...DEFAULT_QOS, depth: 50 }),
    ]);
    this.publishers = Object.fromEntries(entries) as Publishers;
    if (urdf) this.description = bus.publisher(`${prefix}robot_description`, 'std_msgs/msg/String', LATCHED_QOS);
  }

  /** The type of each topic that it publishes readings or transforms on. */
  get topics(): Record<string, MessageType> {
    const own = Object.entries(TOPICS).map(([topic, type]) => [this.names.prefix + topic, type] as const);
    return Object.fromEntries<MessageType>([...this.lidars.flatMap(({ topics }) => Object.entries(topics)), ...own]);
  }

  activate(): void {
    const { bus, clock } = this;
    const { prefix, joints, urdf = '' } = this.names;
    this.listenForCommands(false);
    this.whileActive = [
      bus.timer(0.25, () => this.followCommandType()),
      bus.subscribe(`${prefix}teleport`, 'geometry_msgs/msg/PoseStamped', DEFAULT_QOS, ({ pose }) => {
        if (this.robot.teleport(fromPoseMessage(pose), clock.seconds)) return;
        bus.log.warn(`Not teleporting to (${pose.position.x}, ${pose.position.y}): the robot has no room there.`);
      }),
    ];
    const transforms = [
      ...this.onBase(
        clock.seconds,
        this.lidars.flatMap((lidar) => lidar.fixedMounts()),
      ),
      ...joints.map(({ parent, child, parentFromChild }) =>
        transform(this.header(clock.seconds, parent), child, parentFromChild),
      ),
    ];
    this.publishers.tf_static.publish({ transforms });
    this.description?.publish({ data: urdf });
  }

  deactivate(): void {
    for (const handle of this.whileActive.splice(0)) handle.close();
    this.commands?.subscription.close();
    this.commands = undefined;
  }

  close(): void {
    for (const handle of [...Object.values(this.publishers), ...this.lidars, this.description]) handle?.close();
  }

  restart(): void {
    this.delayed = [];
    this.robot.restart();
  }

  /** Publishes what is complete by the clock's time. */
  catchUp(): void {
    const { seconds } = this.clock;
    for (const reading of this.robot.simulation.until(seconds)) this.publish(reading);
    while (this.delayed.length > 0 && this.delayed[0].dueSeconds <= seconds) this.delayed.shift()?.send();
  }

  private sendAfter(seconds: number, send: () => void): void {
    if (seconds <= 0) return send();
    this.delayed.push({ dueSeconds: this.clock.seconds + seconds, send });
    this.delayed.sort((a, b) => a.dueSeconds - b.dueSeconds);
  }

  private onBase(runSeconds: number, mounts: readonly Mount[]): TransformStamped[] {
    const header = this.header(runSeconds, this.names.frames.base);
    return mounts.flatMap(([frame, pose]) => (frame === header.frame_id ? [] : transform(header, frame, pose)));
  }

  private publish(reading: Reading): void {
    const { frames, quirks } = this.names;
    const { imu, odom, tf, ground_truth } = this.publishers;
    const headerIn = (frame: string): Header => this.header(reading.stamp, frame);
    switch (reading.kind) {
      case 'imu':
        return offer(imu, () =>
          imuMessage(headerIn(frames.imu), {
            angularVelocity: scale(reading.angularVelocity, quirks['imu-in-degrees'] ? 1 / DEGREE : 1),
            linearAcceleration: scale(reading.linearAcceleration, quirks['imu-in-g'] ? 1 / GRAVITY : 1),
          }),
        );
      case 'odometry': {
        const header = headerIn(frames.odom);
        offer(tf, () => ({ transforms: [transform(header, frames.base, reading.odomFromBase)] }));
        const mounts = this.lidars.flatMap((lidar) => lidar.movingMountsAt(reading.stamp));
        if (mounts.length > 0)
          this.sendAfter(TURRET_LAG_SECONDS, () => tf.publish({ transforms: this.onBase(reading.stamp, mounts) }));
        return offer(odom, () => odometryMessage(header, frames.base, reading));
      }
      case 'truth':
        return offer(ground_truth, () => ({
          header: headerIn(frames.global),
          pose: toPoseMessage(reading.worldFromBase),
        }));
      case 'sweep': {
        if (this.clock.lagSeconds > LATE_SECONDS) return;
        const lidar = this.lidars[reading.sensor];
        const send = lidar.capture(reading, (seconds, frame) => this.header(seconds, frame));
        return this.sendAfter(lidar.delaySeconds, send);
      }
    }
  }

  private header(runSeconds: number, frame: string): Header {
    return { stamp: toTime(this.clock.stampOf(runSeconds)), frame_id: frame };
  }

  private listenForCommands(stamped: boolean): void {
    const { bus } = this;
    const topic = `${this.names.prefix}cmd_vel`;
    this.commands?.subscription.close();
    const subscription = stamped
      ? bus.subscribe(topic, 'geometry_msgs/msg/TwistStamped', SENSOR_QOS, ({ twist }) => this.command(twist))
      : bus.subscribe(topic, 'geometry_msgs/msg/Twist', SENSOR_QOS, (twist) => this.command(twist));
    this.commands = { subscription, stamped, heard: false };
  }

  /** A node can't subscribe to one topic with two types, so it changes to the one that is being published. */
  private followCommandType(): void {
    if (!this.commands) return;
    const { subscription, stamped, heard } = this.commands;
    this.commands.heard = false;
    if (!heard && subscription.mismatches().length > 0) this.listenForCommands(!stamped);
  }

  private command({ linear, angular }: Twist): void {
    if (this.commands) this.commands.heard = true;
    if (!Number.isFinite(linear.x + linear.y + angular.z)) return;
    const untilSeconds = this.clock.seconds + this.names.commandTimeoutSeconds;
    this.robot.command({ linear: linear.x, lateral: linear.y, angular: angular.z }, untilSeconds);
  }
}

function offer<Message>(publisher: Publisher<Message>, build: () => Message): void {
  if (publisher.hasSubscribers()) publisher.publish(build());
}

const transform = (header: Header, childFrame: string, parentFromChild: Pose): TransformStamped => ({
  header,
  child_frame_id: childFrame,
  transform: toTransformMessage(parentFromChild),
});
