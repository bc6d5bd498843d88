// One LiDAR's set-up. Its scans show the robot's motion with no map, so they are held against the wheels and the IMU.
import { between, norm, radiansBetween, type StampedPose, turnBetween } from '../../geometry/pose.js';
import { clampMagnitude } from '../../geometry/scalars.js';
import { deskew, meanOffset, type StampedScan } from '../deskew.js';
import { LidarOdometry, type LocalScan } from '../motion/lidar-odometry.js';
import { MotionSensors } from '../motion/motion-sensors.js';
import type { LocalizerSettings, Sweep } from '../types.js';
import { describeMountFault, MountCheck, type MountFault } from './mount-check.js';
import { SWEEP_ORDER_TEXTS, SweepOrderCheck, sweepSeconds, timed, type Timing } from './sweep-order.js';
import { TimeOffset } from './time-offset.js';

/** Motion is compared over steps of this long: enough to stand out from the noise, and too short to bend much. */
const STEP_SECONDS = { least: 0.19, most: 2 };
/** A new time offset is taken up at this share of the passing time, so that the scans' times never run back. */
const SLEW_RATE = 0.5;
/** A fixed mount that changes by more has been given anew. */
const NEW_MOUNT_RADIANS = 0.05;
/** Wheels that were this far out of step have misled all that went before, so there is nothing to keep by slewing. */
const OUT_OF_STEP_SECONDS = 0.5;

export class LidarSetup {
  /** The last sweep, as it was sent. */
  sent: Sweep | undefined;
  private alone: LidarOdometry | undefined;
  private mount = new MountCheck();
  private readonly orderCheck: SweepOrderCheck;
  private toOdometry!: TimeOffset;
  private toImu!: TimeOffset;
  /** Whether its time offset changed all at once at that sweep. */
  hasLeapt = false;
  /** The newest stamp of any LiDAR when this one was last heard. */
  heardAt = -Infinity;
  private corrected: Sweep | undefined;
  /** What is added to its times now. */
  offsetSeconds = 0;
  /** A log that keeps each scan in one record with its odometry has one clock for both, and the stamp is the scan's. */
  private sharesOdometryStamps = false;
  /** Where the step under way began. Its stamp is on the LiDAR's own clock. */
  private stepStart: (StampedPose & { isFixed: boolean }) | undefined;

  constructor(
    private readonly sensors: MotionSensors,
    private readonly settings: LocalizerSettings,
  ) {
    this.orderCheck = new SweepOrderCheck(settings);
    this.forgetOffsets();
  }

  get timing(): Timing {
    return this.orderCheck.timing;
  }

  /** The IMU's own offset to the odometry, where this LiDAR agrees with one of them and can't with both. */
  get imuOffsetSeconds(): number {
    const { toImu, toOdometry } = this;
    const isApart = toImu.rulesOut(toOdometry.seconds) && toOdometry.rulesOut(toImu.seconds);
    return isApart ? toOdometry.seconds - toImu.seconds : 0;
  }

  /** The sweep with the true time of each return. Its stamp stays. */
  correct(sent: Sweep): Sweep {
    const last = this.sent;
    this.sent = sent;
    if (last && !sent.baseFromSensorAt && radiansBetween(last.baseFromSensor, sent.baseFromSensor) > NEW_MOUNT_RADIANS)
      this.mount = new MountCheck();
    const wanted = this.wantedOffsetSeconds - this.offsetSeconds;
    this.hasLeapt = last !== undefined && Math.abs(wanted) > OUT_OF_STEP_SECONDS;
    const mostChange = last && !this.hasLeapt ? SLEW_RATE * Math.max(0, sent.stamp - last.stamp) : Infinity;
    this.offsetSeconds += clampMagnitude(wanted, mostChange);
    if (wanted !== 0) this.sensors.retryImu();
    if (this.hasLeapt) {
      this.mount = new MountCheck();
      this.alone = this.stepStart = undefined;
    }
    this.sharesOdometryStamps = last !== undefined && this.sensors.odometry.areSuccessive(last.stamp, sent.stamp);
    return (this.corrected = timed(sent, this.timing, this.offsetSeconds));
  }

  /**
   * Takes what became of the last sweep. LiDARs share a local map, in which a wrong one spoils what the others measure.
   * So beside others, each is followed alone until the wheels have borne it out.
   */
  check(scan: StampedScan, shared: LocalScan, hasOthers: boolean): void {
    const { corrected, settings } = this;
    if (!corrected) return;
    const ownStamp = corrected.stamp + meanOffset(corrected);
    const isAlone = hasOthers && !this.mount.isBorneOut && this.sensors.odometry.newestStamp !== undefined;
    if (isAlone !== (this.alone !== undefined)) {
      this.alone = isAlone ? new LidarOdometry(scan.planar, new MotionSensors(settings), ownStamp) : undefined;
      this.stepStart = undefined;
    }
    const local = this.alone
      ? this.alone.follow(deskew(corrected, this.alone, { planarMap: scan.planar, settings }))
      : shared;
    // A scan that was moved up to a newer one's time was moved by the very sensors that it is to judge.
    if (local && local.stamp - ownStamp < STEP_SECONDS.least / 4) this.compare(local);
  }

  private compare({ stamp: scanStamp, localFromBase, measuredPose, isFixed }: LocalScan): void {
    const stamp = scanStamp - this.offsetSeconds;
    if (this.sent) this.orderCheck.add(this.sent, { stamp, pose: localFromBase });
    const start = this.stepStart;
    if (start) start.isFixed &&= isFixed;
    if (start && measuredPose && stamp - start.stamp < STEP_SECONDS.least) return;
    this.stepStart = measuredPose && { stamp, pose: measuredPose, isFixed };
    if (!start || !measuredPose || stamp - start.stamp > STEP_SECONDS.most) return;

    const seen = between(start.pose, measuredPose);
    const sensed = this.sensors.odometry.between(start.stamp + this.offsetSeconds, scanStamp);
    const wasWrong = this.mountFault !== undefined;
    if (sensed) this.mount.compare(seen, sensed, start.isFixed);
    // Scans that were deskewed through a wrong mount seem to lag.
    if (this.mountFault && !wasWrong) this.forgetOffsets();
    if (this.settings.timeOffsetSeconds !== 'auto') return;
    const turnRadians = turnBetween(start.pose.orientation, measuredPose.orientation)[2];
    const step = {
      from: start.stamp,
      to: stamp,
      turnRadians,
      travelMetres: start.isFixed ? norm(seen.position) : undefined,
    };
    if (!this.sharesOdometryStamps) this.toOdometry.add(step);
    this.toImu.add(step);
  }

  /** The shared local frame has broken, so no step leads across. */
  interrupt(): void {
    if (!this.alone) this.stepStart = undefined;
  }

  get mountFault(): MountFault | undefined {
    return this.mount.fault;
  }

  describeMountFault(): string | undefined {
    const { fault } = this.mount;
    return (
      fault &&
      this.sent &&
      describeMountFault(
        fault,
        this.name,
        this.settings.mountIsGuessed ? undefined : this.sent.baseFromSensor.orientation,
      )
    );
  }

  /** What has been estimated, and is not as the driver says. */
  corrections(): string[] {
    const { name, settings } = this;
    const { order } = this.timing;
    const messages: string[] = [];
    if (order !== 'forward' && settings.sweepOrder === 'auto')
      messages.push(
        `The beam of ${name} ${SWEEP_ORDER_TEXTS[order]}, so it is deskewed that way (sweep_order ${order}).`,
      );
    const seconds = settings.timeOffsetSeconds === 'auto' ? this.wantedOffsetSeconds : 0;
    if (seconds === 0 || !this.sent) return messages;
    const isEnd = Math.abs(seconds / sweepSeconds(this.sent) + 1) < 0.25;
    const against = this.sensors.odometry.newestStamp === undefined ? 'the IMU' : 'odometry';
    const how = `${Math.abs(seconds).toFixed(2)} s ${seconds < 0 ? 'late' : 'early'} against ${against}`;
    const why = isEnd ? ", as if they marked the sweep's end" : '';
    return [
      ...messages,
      `Stamps of ${name} are ${how}${why}, so they are shifted (time_offset ${seconds.toFixed(2)}).`,
    ];
  }

  private forgetOffsets(): void {
    this.toOdometry = new TimeOffset(this.sensors.odometry);
    this.toImu = new TimeOffset(this.sensors.imu);
  }

  private get name(): string {
    return this.sent?.name ?? 'the LiDAR';
  }

  private get wantedOffsetSeconds(): number {
    const { settings, sensors, toImu, toOdometry } = this;
    if (settings.timeOffsetSeconds !== 'auto') return settings.timeOffsetSeconds;
    // The gyro is the sharper witness, and wheels that don't contradict it are taken to be on its clock.
    const byImu = sensors.odometry.newestStamp === undefined || !toOdometry.rulesOut(toImu.seconds);
    return byImu && toOdometry.seconds === 0 ? toImu.seconds : toOdometry.seconds;
  }
}
