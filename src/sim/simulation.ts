import { compose, IDENTITY, type Pose } from '../geometry/pose.js';
import { Random } from '../geometry/random.js';
import { type ImuMeasurement, ImuModel, type ImuNoise, MEMS_IMU } from './imu.js';
import type { Lidar, LidarSweep } from './lidar.js';
import type { Robot } from './robot.js';
import { columnOffsetSeconds } from './scan-pattern.js';
import { INDOOR_WHEELS, type OdometryMeasurement, type WheelNoise, WheelOdometry } from './wheel-odometry.js';

const IMU_HZ = 100;
const LEAST_ODOMETRY_HZ = 50;

export interface MountedLidar {
  readonly lidar: Lidar;
  readonly baseFromSensor: Pose;
}

/** The main LiDAR sets the odometry's rate, and when a teleport happens. */
export interface SimulationOptions extends MountedLidar {
  readonly robot: Robot;
  readonly otherLidars?: readonly MountedLidar[];
  readonly baseFromImu?: Pose;
  readonly imuNoise?: ImuNoise;
  readonly wheelNoise?: WheelNoise;
  /** For the IMU and the wheels. */
  readonly seed: number;
}

/** How a LiDAR departs from one that is fixed at the simulation's mount and turns anticlockwise. */
export interface LidarHead {
  readonly baseFromSensorAt?: (seconds: number) => Pose;
  readonly clockwise?: boolean;
}

/** `stamp` is in seconds after the start. A sweep's is when it began, and its `worldFromBase` is for that time. */
export type Reading = { readonly stamp: number } & (
  | ({ readonly kind: 'imu'; readonly baseFromImu: Pose } & ImuMeasurement)
  | ({ readonly kind: 'odometry' } & OdometryMeasurement)
  | { readonly kind: 'truth'; readonly worldFromBase: Pose }
  | {
      readonly kind: 'sweep';
      /** Which LiDAR's: the main one is 0. */
      readonly sensor: number;
      readonly worldFromBase: Pose;
      /** Casts the rays, which is most of the work. Call it at most once for each head, before taking the next reading. */
      readonly cast: (head?: LidarHead) => LidarSweep;
    }
);

interface Channel {
  readonly hz: number;
  /** The next reading is complete at `count / hz`. */
  count: number;
  readonly read: (seconds: number) => Reading;
}

/** A robot's sensors over time. */
export class Simulation {
  readonly robot: Robot;
  /** The main one, and its mount. */
  readonly lidar: Lidar;
  readonly baseFromSensor: Pose;
  /** Where a teleport that has not yet happened leads. */
  destination?: Pose;
  private readonly channels: Channel[];

  constructor(options: SimulationOptions) {
    const { robot, lidar, otherLidars = [], baseFromImu = IDENTITY } = options;
    this.robot = robot;
    this.lidar = lidar;
    this.baseFromSensor = options.baseFromSensor;

    // A whole multiple of the LiDAR's rate, so that every sweep has a true pose at its own stamp.
    const { rateHz } = lidar.spec;
    const ticksPerSweep = Math.ceil(LEAST_ODOMETRY_HZ / rateHz);
    const odometryHz = rateHz * ticksPerSweep;
    const random = new Random(options.seed);
    const imu = new ImuModel(options.imuNoise ?? MEMS_IMU, 1 / IMU_HZ, random.fork());
    const wheels = new WheelOdometry(options.wheelNoise ?? INDOOR_WHEELS, 1 / odometryHz, random.fork());
    const feltImuAt = (seconds: number): Pose => compose(robot.feltPoseAt(seconds), baseFromImu);

    const sweepChannel = (mounted: MountedLidar, sensor: number): Channel => {
      const hz = mounted.lidar.spec.rateHz;
      const read = (endSeconds: number): Reading => {
        const count = Math.round(endSeconds * hz) - 1;
        const stamp = hz === rateHz ? (count * ticksPerSweep) / odometryHz : count / hz;
        const cast = (head = {}): LidarSweep => this.cast(mounted, stamp, head);
        return { kind: 'sweep', sensor, stamp, worldFromBase: robot.poseAt(stamp), cast };
      };
      return { hz, count: 1, read };
    };
    const readTruth = (stamp: number): Reading => {
      if (this.destination && Math.round(stamp * odometryHz) % ticksPerSweep === 0) {
        robot.teleport(this.destination, stamp);
        this.destination = undefined;
      }
      return { kind: 'truth', stamp, worldFromBase: robot.poseAt(stamp) };
    };
    // At equal times the earlier channel goes first.
    this.channels = [
      {
        hz: IMU_HZ,
        count: 0,
        read: (stamp) => ({ kind: 'imu', stamp, baseFromImu, ...imu.measure(feltImuAt, stamp) }),
      },
      {
        hz: odometryHz,
        count: 0,
        read: (stamp) => ({ kind: 'odometry', stamp, ...wheels.measure(robot.feltPoseAt(stamp)) }),
      },
      ...[options, ...otherLidars].map(sweepChannel),
      { hz: odometryHz, count: 0, read: readTruth },
    ];
  }

  /** When the next reading is complete. */
  get nextSeconds(): number {
    return dueSeconds(this.nextChannel());
  }

  /** Readings come in the order in which they are complete: a sweep follows the IMU and odometry that it spans. */
  next(): Reading {
    const channel = this.nextChannel();
    const seconds = dueSeconds(channel);
    channel.count++;
    return channel.read(seconds);
  }

  /** The readings that are complete by then and not yet taken. */
  *until(seconds: number): Generator<Reading> {
    while (this.nextSeconds <= seconds + SAME_SECONDS) yield this.next();
  }

  /** Moves the robot when the next sweep begins. Odometry and the IMU don't notice. */
  teleport(worldFromBase: Pose): void {
    this.destination = worldFromBase;
  }

  private cast({ lidar, baseFromSensor }: MountedLidar, stamp: number, head: LidarHead): LidarSweep {
    const { baseFromSensorAt = () => baseFromSensor, clockwise } = head;
    const { robot } = this;
    const worldFromSensorAt = (seconds: number): Pose => compose(robot.poseAt(seconds), baseFromSensorAt(seconds));
    if (!clockwise) return lidar.sweep(worldFromSensorAt, stamp);
    const offsetSeconds = columnOffsetSeconds(lidar.spec).reverse();
    return {
      ...lidar.sweep((seconds) => worldFromSensorAt(2 * stamp + offsetSeconds[0] - seconds), stamp),
      offsetSeconds,
    };
  }

  private nextChannel(): Channel {
    return this.channels.reduce((first, other) =>
      dueSeconds(other) < dueSeconds(first) - SAME_SECONDS ? other : first,
    );
  }
}

/** Times this close differ only by rounding. */
const SAME_SECONDS = 1e-9;

const dueSeconds = ({ count, hz }: Channel): number => count / hz;
