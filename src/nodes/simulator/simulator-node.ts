import { fromPoseMessage, toPoseMessage, toTransformMessage } from '../../formats/conversions.js';
import {
  type Header,
  type Messages,
  type MessageType,
  toTime,
  type TransformStamped,
  type Twist,
} from '../../formats/messages.js';
import { type Pose, toPlanar } from '../../geometry/pose.js';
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
import { imuMessage, laserScanMessage, odometryMessage, pointCloudMessage } from './simulator-messages.js';
import type { SimulatorParameters } from './simulator-parameters.js';

export const TICK_SECONDS = 0.01;
/** On its own clock, a simulation that can't keep up slows down. On another's, it skips sweeps this late. */
const LATE_SECONDS = 0.2;
/** Another's clock that moves by more than this in a tick has been set. */
const JUMP_SECONDS = 2;

export const SIMULATOR_TOPICS = {
  scan: 'sensor_msgs/msg/LaserScan',
  points: 'sensor_msgs/msg/PointCloud2',
  imu: 'sensor_msgs/msg/Imu',
  odom: 'nav_msgs/msg/Odometry',
  ground_truth: 'geometry_msgs/msg/PoseStamped',
  tf: 'tf2_msgs/msg/TFMessage',
  tf_static: 'tf2_msgs/msg/TFMessage',
} as const satisfies Record<string, MessageType>;

type Publishers = { [Topic in keyof typeof SIMULATOR_TOPICS]: Publisher<Messages[(typeof SIMULATOR_TOPICS)[Topic]]> };

export interface SimulatorNodeOptions {
  readonly bus: Bus;
  readonly parameters: SimulatorParameters;
  readonly simulation: Simulation;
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
  private readonly clock?: Publisher<Messages['rosgraph_msgs/msg/Clock']>;
  private whileActive: Handle[] = [];
  private commands?: { readonly subscription: Subscription; readonly stamped: boolean; heard: boolean };
  /** The stamp of the simulation's time 0. */
  private epoch: number;
  private runSeconds = 0;
  private lastTick = 0;

  constructor(private readonly options: SimulatorNodeOptions) {
    const { bus, parameters, firstStamp } = options;
    this.epoch = firstStamp;
    // A reliable publisher reaches reliable and best-effort subscribers alike.
    const entries = Object.entries(SIMULATOR_TOPICS).map(([topic, type]) => [
      topic,
      bus.publisher(
        topic,
        type,
        topic === 'tf_static' ? LATCHED_QOS : { ...DEFAULT_QOS, depth: topic === 'points' ? 2 : 50 },
      ),
    ]);
    this.publishers = Object.fromEntries(entries) as Publishers;
    if (parameters.publish_clock) this.clock = bus.publisher('/clock', 'rosgraph_msgs/msg/Clock', DEFAULT_QOS);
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
    const header = this.header(this.runSeconds, parameters.base_frame_id);
    const mounts = [
      transform(header, parameters.lidar_frame_id, simulation.baseFromSensor),
      transform(header, parameters.imu_frame_id, simulation.baseFromImu),
    ];
    this.publishers.tf_static.publish({
      transforms: mounts.filter((mount) => mount.child_frame_id !== header.frame_id),
    });
  }

  deactivate(): void {
    for (const handle of this.whileActive.splice(0)) handle.close();
    this.commands?.subscription.close();
    this.commands = undefined;
  }

  async close(): Promise<void> {
    this.deactivate();
    for (const publisher of [...Object.values(this.publishers), this.clock]) publisher?.close();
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
  }

  private publish(reading: Reading): void {
    const { parameters, simulation } = this.options;
    const { scan, points, imu, odom, tf, ground_truth } = this.publishers;
    const headerIn = (frame: string): Header => this.header(reading.stamp, frame);
    switch (reading.kind) {
      case 'imu':
        return offer(imu, () => imuMessage(headerIn(parameters.imu_frame_id), reading));
      case 'odometry': {
        const header = headerIn(parameters.odom_frame_id);
        offer(tf, () => ({ transforms: [transform(header, parameters.base_frame_id, reading.odomFromBase)] }));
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
        if (late || !(scan.hasSubscribers() || points.hasSubscribers())) return;
        const [header, sweep] = [headerIn(parameters.lidar_frame_id), reading.cast()];
        offer(points, () => pointCloudMessage(header, sweep));
        return offer(scan, () => laserScanMessage(header, spec, sweep));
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
