import { fromPoseMessage, toPoseMessage, toTransformMessage } from '../../formats/conversions.js';
import {
  type Header,
  type Messages,
  type MessageType,
  toTime,
  type TransformStamped,
  type Twist,
} from '../../formats/messages.js';
import { type Pose, scale, toPlanar } from '../../geometry/pose.js';
import { DEGREE, GRAVITY } from '../../geometry/scalars.js';
import { commandDriver, DrivenRobot } from '../../sim/driven-robot.js';
import type { Reading, Simulation } from '../../sim/simulation.js';
import {
  type Bus,
  type BusNode,
  DEFAULT_QOS,
  type Handle,
  LATCHED_QOS,
  type Publisher,
  SENSOR_QOS,
  type Subscription,
} from '../bus.js';
import { LidarDriver, type Mount, TURRET_LAG_SECONDS } from './lidar-driver.js';
import type { Quirks } from './quirks.js';
import { imuMessage, odometryMessage } from './simulator-messages.js';
import type { SimulatorParameters } from './simulator-parameters.js';

export const TICK_SECONDS = 0.01;
/** On its own clock, a simulation that can't keep up slows down. On another's, it skips sweeps this late. */
const LATE_SECONDS = 0.2;
/** Another's clock that moves by more than this in a tick has been set. */
const JUMP_SECONDS = 2;

const TOPICS = {
  imu: 'sensor_msgs/msg/Imu',
  odom: 'nav_msgs/msg/Odometry',
  ground_truth: 'geometry_msgs/msg/PoseStamped',
  tf: 'tf2_msgs/msg/TFMessage',
  tf_static: 'tf2_msgs/msg/TFMessage',
} as const satisfies Record<string, MessageType>;

type Publishers = { [Topic in keyof typeof TOPICS]: Publisher<Messages[(typeof TOPICS)[Topic]]> };

export interface SimulatorNodeOptions {
  readonly bus: Bus;
  readonly parameters: SimulatorParameters;
  readonly simulation: Simulation;
  readonly quirks: Quirks;
  /** Paces `/clock`, in seconds. The node's own clock can't, since it may be following `/clock`. */
  readonly stopwatch: () => number;
  /** What `/clock` starts at. */
  readonly firstStamp: number;
  /** Frees the LiDAR's back end. */
  readonly release: () => Promise<void>;
}

/** Publishes a simulation's readings as time passes, and takes velocity commands and teleports. */
export class SimulatorNode implements BusNode {
  private readonly publishers: Publishers;
  private readonly lidar: LidarDriver;
  private delayed: { readonly dueSeconds: number; readonly send: () => void }[] = [];
  private readonly clock?: Publisher<Messages['rosgraph_msgs/msg/Clock']>;
  private whileActive: Handle[] = [];
  private commands?: { readonly subscription: Subscription; readonly stamped: boolean; heard: boolean };
  /** The stamp of the simulation's time 0. */
  private epoch: number;
  private runSeconds = 0;
  private lastTick = 0;

  constructor(private readonly options: SimulatorNodeOptions) {
    const { bus, parameters, simulation, quirks, firstStamp } = options;
    this.epoch = firstStamp;
    this.lidar = new LidarDriver(bus, simulation, parameters.lidar_frame_id, quirks);
    const entries = Object.entries(TOPICS).map(([topic, type]) => [
      topic,
      bus.publisher(topic, type, topic === 'tf_static' ? LATCHED_QOS : { ...DEFAULT_QOS, depth: 50 }),
    ]);
    this.publishers = Object.fromEntries(entries) as Publishers;
    if (parameters.publish_clock) this.clock = bus.publisher('/clock', 'rosgraph_msgs/msg/Clock', DEFAULT_QOS);
  }

  /** The type of each topic that it publishes, but for the clock. */
  get topics(): Record<string, MessageType> {
    return { ...this.lidar.topics, ...TOPICS };
  }

  activate(): void {
    const { bus, parameters, simulation, stopwatch } = this.options;
    this.lastTick = stopwatch();
    if (!this.clock) this.epoch = bus.now() - this.runSeconds;
    this.listenForCommands(false);
    this.whileActive = [
      bus.timer(TICK_SECONDS, () => this.tick()),
      bus.timer(0.25, () => this.followCommandType()),
      bus.subscribe('teleport', 'geometry_msgs/msg/PoseStamped', DEFAULT_QOS, ({ pose }) =>
        this.teleport(fromPoseMessage(pose)),
      ),
    ];
    const mounts: Mount[] = [...this.lidar.fixedMounts(), [parameters.imu_frame_id, simulation.baseFromImu]];
    this.publishers.tf_static.publish(this.mountMessage(this.runSeconds, mounts));
  }

  deactivate(): void {
    for (const handle of this.whileActive.splice(0)) handle.close();
    this.commands?.subscription.close();
    this.commands = undefined;
  }

  async close(): Promise<void> {
    this.deactivate();
    for (const publisher of [...Object.values(this.publishers), this.lidar, this.clock]) publisher?.close();
    await this.options.release();
  }

  private tick(): void {
    const { bus, simulation, stopwatch } = this.options;
    if (this.clock) {
      const now = stopwatch();
      this.runSeconds += Math.min(now - this.lastTick, LATE_SECONDS);
      this.lastTick = now;
      this.clock.publish({ clock: toTime(this.epoch + this.runSeconds) });
    } else {
      const passed = bus.now() - this.epoch - this.runSeconds;
      if (passed < 0 || passed > JUMP_SECONDS) this.epoch += passed;
      else this.runSeconds += passed;
    }
    for (const reading of simulation.until(this.runSeconds)) this.publish(reading);
    const due = this.delayed.filter(({ dueSeconds }) => dueSeconds <= this.runSeconds);
    if (due.length > 0) this.delayed = this.delayed.filter((entry) => !due.includes(entry));
    for (const { send } of due) send();
  }

  private sendAfter(seconds: number, send: () => void): void {
    if (seconds > 0) this.delayed.push({ dueSeconds: this.runSeconds + seconds, send });
    else send();
  }

  private mountMessage(runSeconds: number, mounts: readonly Mount[]): Messages['tf2_msgs/msg/TFMessage'] {
    const header = this.header(runSeconds, this.options.parameters.base_frame_id);
    return {
      transforms: mounts.flatMap(([frame, pose]) => (frame === header.frame_id ? [] : transform(header, frame, pose))),
    };
  }

  private publish(reading: Reading): void {
    const { parameters, simulation, quirks } = this.options;
    const { imu, odom, tf, ground_truth } = this.publishers;
    const headerIn = (frame: string): Header => this.header(reading.stamp, frame);
    switch (reading.kind) {
      case 'imu':
        return offer(imu, () =>
          imuMessage(headerIn(parameters.imu_frame_id), {
            angularVelocity: scale(reading.angularVelocity, quirks['imu-in-degrees'] ? 1 / DEGREE : 1),
            linearAcceleration: scale(reading.linearAcceleration, quirks['imu-in-g'] ? 1 / GRAVITY : 1),
          }),
        );
      case 'odometry': {
        const header = headerIn(parameters.odom_frame_id);
        offer(tf, () => ({ transforms: [transform(header, parameters.base_frame_id, reading.odomFromBase)] }));
        const mounts = this.lidar.movingMountsAt(reading.stamp);
        if (mounts.length > 0)
          this.sendAfter(TURRET_LAG_SECONDS, () => tf.publish(this.mountMessage(reading.stamp, mounts)));
        return offer(odom, () => odometryMessage(header, parameters.base_frame_id, reading));
      }
      case 'truth':
        return offer(ground_truth, () => ({
          header: headerIn(parameters.global_frame_id),
          pose: toPoseMessage(reading.worldFromBase),
        }));
      case 'sweep': {
        const { spec } = simulation.lidar;
        const late = !this.clock && this.runSeconds - reading.stamp > 1 / spec.rateHz + LATE_SECONDS;
        if (late) return;
        const send = this.lidar.capture(reading, (seconds, frame) => this.header(seconds, frame));
        return this.sendAfter(this.lidar.delaySeconds, send);
      }
    }
  }

  private header(runSeconds: number, frame: string): Header {
    return { stamp: toTime(this.epoch + runSeconds), frame_id: frame };
  }

  private listenForCommands(stamped: boolean): void {
    const { bus } = this.options;
    this.commands?.subscription.close();
    const subscription = stamped
      ? bus.subscribe('cmd_vel', 'geometry_msgs/msg/TwistStamped', SENSOR_QOS, ({ twist }) => this.command(twist))
      : bus.subscribe('cmd_vel', 'geometry_msgs/msg/Twist', SENSOR_QOS, (twist) => this.command(twist));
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
    const { robot } = this.options.simulation;
    if (this.commands) this.commands.heard = true;
    if (!(robot instanceof DrivenRobot) || !Number.isFinite(linear.x + angular.z)) return;
    const untilSeconds = this.runSeconds + this.options.parameters.cmd_vel_timeout;
    robot.driver = commandDriver({ linear: linear.x, angular: angular.z }, untilSeconds);
  }

  private teleport(worldFromBase: Pose): void {
    const { bus, simulation } = this.options;
    const { robot } = simulation;
    const place = toPlanar(worldFromBase);
    const finite = [...worldFromBase.position, ...worldFromBase.orientation].every(Number.isFinite);
    if (finite && (!(robot instanceof DrivenRobot) || robot.area.hasRoomAt(place))) simulation.teleport(worldFromBase);
    else bus.log.warn(`Not teleporting to (${place.x}, ${place.y}): the robot has no room there.`);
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
