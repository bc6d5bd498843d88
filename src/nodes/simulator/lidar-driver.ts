// Publishes a simulated LiDAR as a driver would, with any quirks: its sweeps, and its mount on tf.
import type { Header, Messages } from '../../formats/messages.js';
import { compose, fromPlanar, type Pose } from '../../geometry/pose.js';
import type { LidarSweep } from '../../sim/lidar.js';
import { levelRing } from '../../sim/lidar-spec.js';
import type { MountedLidar, Reading } from '../../sim/simulation.js';
import { type Bus, DEFAULT_QOS, type Publisher } from '../bus.js';
import { LASER_SCAN, type LidarType, POINT_CLOUD } from '../lidar-message.js';
import type { Quirks } from './quirks.js';
import {
  laserScanMessage,
  listedCloudMessage,
  livoxMessage,
  multiEchoMessage,
  pointCloudMessage,
} from './simulator-messages.js';

/** How long after the scan's stamp a turret's angle is on tf. */
export const TURRET_LAG_SECONDS = 0.15;

const turnedBy = (yaw: number): Pose => fromPlanar({ x: 0, y: 0, yaw });
const aboutItsAxis = (baseFromSensor: Pose, yaw: number): Pose => ({
  position: baseFromSensor.position,
  orientation: compose(turnedBy(yaw), baseFromSensor).orientation,
});

export type Mount = [frame: string, baseFromSensor: Pose];
/** Makes the header of a frame at a time of the run. */
export type HeaderAt = (runSeconds: number, frame: string) => Header;

export interface LidarNames {
  readonly frame: string;
  readonly scanTopic: string;
  readonly pointsTopic: string;
  /** False where the robot's description puts the frame on tf. */
  readonly tellsMount: boolean;
}

export class LidarDriver {
  readonly topics: Record<string, LidarType>;
  private readonly publishers: Partial<Record<string, Publisher<Messages[LidarType]>>> = {};

  constructor(
    bus: Bus,
    private readonly mounted: MountedLidar,
    private readonly names: LidarNames,
    private readonly quirks: Quirks,
  ) {
    const scan = quirks['multi-echo'] ? 'sensor_msgs/msg/MultiEchoLaserScan' : LASER_SCAN;
    const listed = quirks['old-cloud'] ? 'sensor_msgs/msg/PointCloud' : POINT_CLOUD;
    const points = quirks.livox ? 'livox_ros_driver2/msg/CustomMsg' : listed;
    const { scanTopic, pointsTopic } = names;
    this.topics = { [scanTopic]: scan, [pointsTopic]: points, ...(quirks['rear-lidar'] && { [this.rearTopic]: scan }) };
    // A reliable publisher reaches reliable and best-effort subscribers alike.
    for (const [topic, type] of Object.entries(this.topics))
      this.publishers[topic] = bus.publisher(topic, type, { ...DEFAULT_QOS, depth: topic === pointsTopic ? 2 : 50 });
  }

  /** How long after its end a sweep is sent. */
  get delaySeconds(): number {
    return Math.max(0, this.quirks.late ?? 0);
  }

  /** As tf has them. */
  fixedMounts(): Mount[] {
    const { quirks } = this;
    const rear: Mount[] = quirks['rear-lidar'] ? [[this.rearFrame, this.rearMount]] : [];
    return quirks['no-mount'] ? [] : quirks.turret || !this.names.tellsMount ? rear : [this.toldMountAt(0), ...rear];
  }

  movingMountsAt(runSeconds: number): Mount[] {
    return this.quirks.turret && !this.quirks['no-mount'] ? [this.toldMountAt(runSeconds)] : [];
  }

  /** Casts the sweeps that someone wants, and returns what sends them. */
  capture({ stamp, cast }: Reading & { kind: 'sweep' }, headerAt: HeaderAt): () => void {
    const { quirks, rearTopic } = this;
    const { frame, scanTopic, pointsTopic } = this.names;
    const { spec } = this.mounted.lidar;
    const { clockwise, mirrored } = quirks;
    const endSeconds = quirks['end-stamp'] ? 1 / spec.rateHz : 0;
    const headerIn = (frame_id: string): Header =>
      quirks['zero-stamps']
        ? { stamp: { sec: 0, nanosec: 0 }, frame_id }
        : headerAt(stamp + endSeconds + (quirks.late ?? 0), frame_id);
    const ring = quirks['top-ring'] ? spec.elevations.count - 1 : levelRing(spec);
    const toScan = (header: Header, sweep: LidarSweep): Messages[LidarType] => {
      const scan = laserScanMessage(header, spec, sweep, ring);
      if (mirrored) for (const values of [scan.ranges, scan.intensities]) values.reverse();
      return quirks['multi-echo'] ? multiEchoMessage(scan) : scan;
    };
    const toCloud = (header: Header, { directions, ...sweep }: LidarSweep): Messages[LidarType] => {
      const told = {
        ...sweep,
        directions: mirrored ? directions.map((part, i) => (i % 3 === 1 ? -part : part)) : directions,
      };
      return (quirks.livox ? livoxMessage : quirks['old-cloud'] ? listedCloudMessage : pointCloudMessage)(header, told);
    };

    const isWanted = (topic: string): boolean => this.publishers[topic]?.hasSubscribers() ?? false;
    const messages: [topic: string, message: Messages[LidarType]][] = [];
    if (isWanted(pointsTopic) || isWanted(scanTopic)) {
      const sweep = cast({
        clockwise,
        baseFromSensorAt: quirks.turret ? (seconds) => this.mountAt(seconds) : undefined,
      });
      if (isWanted(pointsTopic)) messages.push([pointsTopic, toCloud(headerIn(frame), sweep)]);
      if (isWanted(scanTopic)) messages.push([scanTopic, toScan(headerIn(frame), sweep)]);
    }
    if (isWanted(rearTopic))
      messages.push([
        rearTopic,
        toScan(headerIn(this.rearFrame), cast({ clockwise, baseFromSensorAt: () => this.rearMount })),
      ]);
    return () => messages.forEach(([topic, message]) => this.publishers[topic]?.publish(message));
  }

  close(): void {
    for (const publisher of Object.values(this.publishers)) publisher?.close();
  }

  private get rearTopic(): string {
    return `${this.names.scanTopic}_rear`;
  }

  private get rearFrame(): string {
    return `${this.names.frame}_rear`;
  }

  private get rearMount(): Pose {
    return compose(turnedBy(Math.PI), this.mounted.baseFromSensor);
  }

  /** A turret swings a radian each way, and passes the middle at the quirk's rate. */
  private mountAt(runSeconds: number): Pose {
    return aboutItsAxis(this.mounted.baseFromSensor, Math.sin((this.quirks.turret ?? 0) * runSeconds));
  }

  private toldMountAt(runSeconds: number): Mount {
    return [this.names.frame, aboutItsAxis(this.mountAt(runSeconds), this.quirks.turned ?? 0)];
  }
}
