import {
  conjugate,
  fromRollPitchYaw,
  fromRotationVector,
  multiply,
  type Pose,
  type Quat,
  rotate,
  scale,
  type StampedPose,
  subtract,
  turnBetween,
  type Vec3,
} from '../../geometry/pose.js';
import type { PoseFilter } from './filter.js';
import { feelsLikeGravity, ImuCheck } from '../checks/imu-check.js';
import { ImuUnits } from '../checks/imu-units.js';
import type { SensorSettings } from '../types.js';
import { ImuHistory } from './imu-history.js';
import { OdometryCheck } from '../checks/odometry-check.js';
import { OdometryHistory } from './odometry-history.js';

const STRAPDOWN_STEP_SECONDS = 0.01;
const GYRO_STEP_SECONDS = 0.05;
const PLAIN_STEP_SECONDS = 0.3;
/** Bounds the work of crossing a long silence. */
const MAX_STEPS = 500;
const LEVELLING_SECONDS = [0.5, 0.1, 0.02];
const IMU_SILENT_SECONDS = 1;
const CARRIED_SECONDS = 0.1;
/** Over longer, a mean rate no longer gives the turn. */
const MAX_CHECKED_SECONDS = 1;

/** The IMU and the odometry, either of which may be absent, late or wrong. All hypotheses move by them. */
export class MotionSensors {
  readonly imuUnits: ImuUnits;
  readonly imu: ImuHistory;
  readonly odometry = new OdometryHistory();
  private readonly imuCheck = new ImuCheck();
  private readonly odometryCheck = new OdometryCheck();
  /** Set while the wheels are known to move in another frame than the base's. */
  ignoresOdometry = false;

  constructor(settings: SensorSettings) {
    this.imuUnits = new ImuUnits(settings);
    this.imu = new ImuHistory(this.imuUnits);
  }

  /** Whether the scans turn otherwise than the only sensor that could vouch for them. */
  get contradictScans(): boolean {
    return this.odometry.newestStamp === undefined && this.imuCheck.disagrees;
  }

  hasOdometry(from: number, to: number): boolean {
    return !this.ignoresOdometry && this.odometry.between(from, to) !== undefined;
  }

  /** The latest time to which the sensors can carry a pose from `stamp`. */
  knownUntil(stamp: number): number {
    const newest = Math.max(this.odometry.newestStamp ?? -Infinity, this.imu.newestStamp ?? -Infinity);
    return Math.max(stamp, newest + CARRIED_SECONDS);
  }

  /** Predicts a filter forward to `stamp`. */
  advance(filter: PoseFilter, stamp: number): void {
    const start = filter.stamp;
    if (stamp <= start) return;
    const count = Math.min(MAX_STEPS, Math.ceil((stamp - start) / this.stepSeconds(start, stamp)));
    for (let i = 1; i <= count; i++) {
      const from = filter.stamp;
      const to = i === count ? stamp : start + ((stamp - start) * i) / count;
      const reading = this.imuCheck.gyroProven ? this.imu.mean(from, to) : undefined;
      filter.predict({
        seconds: to - from,
        gyro: reading?.gyro,
        accelerometer: this.imuCheck.accelerometerProven ? reading?.accelerometer : undefined,
        odometry: this.odometryOver(from, to),
      });
      filter.stamp = to;
    }
  }

  /** The base at `to` seen from the base at `from`, a moment before or after. A filter's rates stand in for sensors. */
  between(from: number, to: number, filter?: PoseFilter): Pose {
    const seconds = to - from;
    const odometry = this.odometryOver(from, to);
    const gyro = this.imuCheck.gyroProven ? this.imu.mean(from, to)?.gyro : undefined;
    const coasted = (rateInLocal?: Vec3): Vec3 =>
      filter && rateInLocal
        ? scale(rotate(conjugate(filter.localFromBase.orientation), rateInLocal), seconds)
        : [0, 0, 0];
    const position = odometry?.position ?? coasted(filter?.velocityInLocal);
    if (gyro)
      return {
        position,
        orientation: fromRotationVector(scale(subtract(gyro, filter?.gyroBias ?? [0, 0, 0]), seconds)),
      };
    if (!odometry) return { position, orientation: fromRotationVector(coasted(filter?.turnRateInLocal)) };
    return {
      position,
      orientation: multiply(fromRotationVector(coasted(filter?.tipRateInLocal)), odometry.orientation),
    };
  }

  /** Holds both sensors to two successive matches. */
  check(earlier: StampedPose, later: StampedPose, planar: boolean): void {
    const seconds = later.stamp - earlier.stamp;
    const step = seconds > 0 ? this.odometry.between(earlier.stamp, later.stamp) : undefined;
    if (step) this.odometryCheck.compare(subtract(later.pose.position, earlier.pose.position), step);
    const reading = seconds < MAX_CHECKED_SECONDS ? this.imu.mean(earlier.stamp, later.stamp) : undefined;
    if (!reading) return;
    const seen = turnBetween(earlier.pose.orientation, later.pose.orientation);
    this.imuCheck.compareTurn(seen, scale(planar ? [0, 0, reading.gyro[2]] : reading.gyro, seconds), seconds);
    this.imuCheck.compareGravity(later.pose.orientation, reading.accelerometer, seconds);
    if (this.imuCheck.isInDegrees && this.imuUnits.takeRatesAsDegrees()) this.imuCheck.startAfresh();
  }

  /** The gyro may be what lost the track, so it has to prove itself again. */
  doubtImu(): void {
    if (this.imuCheck.gyroProven) this.imuCheck.doubt();
  }

  /** A gyro that was set aside may only have been held against the wrong times. */
  retryImu(): void {
    if (!this.imuCheck.gyroProven) this.imuCheck.startAfresh();
  }

  /** The base's roll and pitch by gravity. */
  levelFromBase(stamp: number): Quat | undefined {
    const up = LEVELLING_SECONDS.map((seconds) => this.imu.mean(stamp - seconds, stamp)).find(Boolean)?.accelerometer;
    if (!up || !feelsLikeGravity(up) || this.imuCheck.faults().length > 0) return undefined;
    return fromRollPitchYaw(Math.atan2(up[1], up[2]), Math.atan2(-up[0], Math.hypot(up[1], up[2])), 0);
  }

  problems(stamp: number): string[] {
    const heard = this.imu.newestStamp;
    const silent = heard !== undefined && stamp - heard > IMU_SILENT_SECONDS;
    const imuFaults = silent ? ['The IMU has dropped out, or its clock is behind the scans.'] : this.imuCheck.faults();
    return [...imuFaults, ...this.odometryCheck.faults()];
  }

  private odometryOver(from: number, to: number): Pose | undefined {
    const step = this.ignoresOdometry ? undefined : this.odometry.between(from, to);
    return step && this.odometryCheck.believes(step) ? step : undefined;
  }

  private stepSeconds(from: number, to: number): number {
    if (!this.imuCheck.gyroProven) return PLAIN_STEP_SECONDS;
    return this.odometryOver(from, to) ? GYRO_STEP_SECONDS : STRAPDOWN_STEP_SECONDS;
  }
}
