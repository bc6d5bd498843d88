// Where the robot went, with no map. The wheels and the IMU predict `localFromBase`, and matching each scan against
// the local map of the robot's own recent scans corrects it.
import {
  between,
  compose,
  conjugate,
  IDENTITY,
  metresBetween,
  norm,
  type Pose,
  radiansBetween,
  rotate,
  type StampedPose,
  type Vec3,
} from '../../geometry/pose.js';
import type { Scan } from '../../matching/matcher.js';
import { Covariance, freeAxes, POSE_SIZE } from '../covariance.js';
import type { StampedScan } from '../deskew.js';
import { Aligner, type Guide, type Measurement, type Prediction } from './aligner.js';
import { BREAK_NATS, checkContinuity, isNoLikeness } from './continuity.js';
import { ignoreEscorts, isEnclosed } from './escorts.js';
import { PoseFilter } from './filter.js';
import { Lidar } from './lidar.js';
import { LocalMap, SCALES } from './local-map.js';
import type { MotionSensors } from './motion-sensors.js';
import { PerLidar } from './per-lidar.js';
import { Rides } from './rides.js';
import { Surfels } from './surfels.js';

/** A scan joins the local map after this much motion or time, or with less than this share of the usual inliers. */
const KEY_SCAN = { metres: 0.25, radians: 0.2, seconds: 1, inliers: 0.6 };
/** How the local map itself drifts: deviations that grow with the root of the travel and of the turning. */
const DRIFT = { metresPerMetre: 0.01, radiansPerMetre: 0.0025, radiansPerRadian: 0.004 };
/** In 3D the local map is coarse, so the step to a key scan is off by about twice what one alignment claims. */
const COARSE_STEP_VARIANCES = 4;

export const NO_DRIFT = new Covariance(POSE_SIZE);

/** In 3D, fewer surfels than this often leave a direction to two or three of them, which a likeness can mislead. */
const SPARSE_SURFELS = 100;
/** Fewer returns say nothing about the pose. */
const MIN_POINTS = 10;
/** A LiDAR that stays covered for longer is taken to be in a small space. */
const MOST_COVERED_SECONDS = 10;

/** The robot's own motion, up to one moment. */
export interface LocalMotion {
  readonly localFromBase: Pose;
  /** What has been added to the pose's uncertainty since the scan before, along the local axes. */
  readonly drift: Covariance;
  /** For how long no scan could have shown that the robot was moved. */
  readonly unwitnessedSeconds: number;
  /** Whether that time began with the view going all at once. */
  readonly isBlinded: boolean;
}

/** A scan and the motion that led to it. Its surfels last until the next scan. */
export interface LocalScan extends LocalMotion {
  readonly stamp: number;
  readonly scan: Scan;
  readonly surfels: Surfels;
  /** Whether the motion is in one plane. */
  readonly planar: boolean;
  /** Over the whole run, and since the scan before. */
  readonly travelMetres: number;
  readonly stepMetres: number;
  readonly isKeyScan: boolean;
  /** Whether the local map fixed the pose in every direction. */
  readonly isFixed: boolean;
  /** Where the scan alone put the base, if it left at most one direction open. */
  readonly measuredPose?: Pose;
  /** The evidence that the scan does not follow from the last, and whether that is enough to have started afresh. */
  readonly breakNats: number;
  readonly isBreak: boolean;
}

export class LidarOdometry {
  readonly localMap: LocalMap;
  private readonly filter: PoseFilter;
  /** A copy that runs ahead of the last scan. */
  private head: PoseFilter | undefined;
  private readonly surfels = new Surfels();
  private readonly aligner: Aligner;
  private readonly lidars: PerLidar<Lidar>;
  /** The filter's pose at the last scan, its covariance, and how the base got there from the one before. */
  private lastPose: Pose;
  private lastCovariance: Covariance;
  private lastStep = IDENTITY;
  private lastStamp = -Infinity;
  /** The last pose, if its scan fixed it well enough to judge the motion sensors by. */
  private measured: StampedPose | undefined;
  private witnessedStamp: number;
  private isBlinded = false;
  private readonly rides = new Rides();
  private travelMetres = 0;

  constructor(
    readonly planar: boolean,
    private readonly sensors: MotionSensors,
    stamp: number,
  ) {
    this.localMap = new LocalMap(planar ? SCALES.planar : SCALES.spatial);
    this.aligner = new Aligner(this.localMap, this.surfels);
    this.lidars = new PerLidar(() => new Lidar(planar));
    const orientation = (planar ? undefined : sensors.levelFromBase(stamp)) ?? IDENTITY.orientation;
    const localFromBase = { ...IDENTITY, orientation };
    this.filter = new PoseFilter({ stamp, localFromBase, sigmaMetres: 0, sigmaRadians: 0, planar });
    this.lastPose = localFromBase;
    this.lastCovariance = this.filter.poseCovariance();
    this.witnessedStamp = stamp;
  }

  /** The base at `to` seen from the base at `from`, a moment before or after. */
  between(from: number, to: number): Pose {
    return this.sensors.between(from, to, this.filter);
  }

  /** Dead-reckons from the last scan. A driver's latency, like any other, is no time in which the robot goes unwatched. */
  at(stamp: number, lateSeconds = 0): LocalMotion & { velocityInBase: Vec3; angularVelocityInBase: Vec3 } {
    let { filter } = this;
    if (stamp > filter.stamp) {
      if (!this.head || stamp < this.head.stamp) this.head = filter.clone();
      this.sensors.advance((filter = this.head), stamp);
    }
    const { localFromBase } = filter;
    const baseFromLocal = conjugate(localFromBase.orientation);
    return {
      localFromBase: stamp < filter.stamp ? compose(localFromBase, this.between(filter.stamp, stamp)) : localFromBase,
      drift: filter.stamp > this.lastStamp ? filter.poseCovariance().growthSince(this.lastCovariance) : NO_DRIFT,
      unwitnessedSeconds: this.unwitnessedAt(stamp - lateSeconds),
      isBlinded: this.isBlinded,
      velocityInBase: rotate(baseFromLocal, filter.velocityInLocal),
      angularVelocityInBase: rotate(baseFromLocal, filter.turnRateInLocal),
    };
  }

  /** Undefined for a scan that shows nothing, or only what has come to cover the LiDAR. */
  follow({ stamp, sweepStamp, scan, name, baseFromSensor }: StampedScan, guide?: Guide): LocalScan | undefined {
    const { filter, surfels, planar } = this;
    const lidar = this.lidars.of({ name, baseFromSensor });
    lidar.time(sweepStamp);
    surfels.find(scan, planar);
    ignoreEscorts(surfels, lidar.lastScan.surfels);

    const prediction = this.predict(stamp, lidar);
    const guided = !planar && surfels.count < SPARSE_SURFELS ? guide?.(scan, this.at(stamp)) : undefined;
    const measurement = guided
      ? this.aligner.adopt(guided, prediction)
      : this.aligner.align(prediction, lidar.usualInliers);
    const continuity = checkContinuity(lidar, scan, surfels, measurement, this.isKey(lidar, measurement));
    const { isWitnessed } = continuity;
    const isCovered = continuity.isCovered && stamp - this.witnessedStamp < MOST_COVERED_SECONDS;
    this.isBlinded ||= isCovered;
    if (isCovered || scan.points.length < 3 * MIN_POINTS) return undefined;
    const isBlinded = this.isBlinded && !isWitnessed;
    const isSure = isWitnessed && isNoLikeness(prediction, measurement, lidar);
    const unwitnessedSeconds = isSure ? 0 : this.unwitnessedAt(stamp);
    if (isWitnessed) this.witnessedStamp = stamp;
    this.isBlinded = false;
    const breakNats = Math.max(continuity.breakNats, this.rides.natsAt(stamp, isEnclosed(surfels)));
    const isBreak = breakNats >= BREAK_NATS;
    if (isBreak) this.startAfresh();
    else this.correct(measurement);

    const { localFromBase } = filter;
    const isKeyScan = this.isKey(lidar, measurement);
    const isFixed = measurement.rows.length === freeAxes(planar).length;
    const drift = this.takeDrift(isKeyScan && isFixed && !planar);
    lidar.lastScan.set(localFromBase, scan, surfels);
    if (isKeyScan) {
      lidar.keyScan = { stamp, localFromBase };
      this.localMap.add(surfels, localFromBase, this.travelMetres);
    }
    const { travelMetres } = this;
    return {
      stamp,
      scan,
      surfels,
      planar,
      localFromBase,
      drift,
      travelMetres,
      stepMetres: norm(this.lastStep.position),
      isKeyScan,
      isFixed,
      measuredPose: this.measured && measurement.localFromBase,
      breakNats,
      isBreak,
      unwitnessedSeconds,
      isBlinded,
    };
  }

  /** The scans so far were deskewed wrongly, so later ones must not be held against them. */
  forgetScans(): void {
    this.localMap.clear();
    for (const lidar of this.lidars.all) lidar.forgetScans();
    this.measured = undefined;
  }

  private predict(stamp: number, lidar: Lidar): Prediction {
    const { filter, sensors } = this;
    const { stamp: from, localFromBase: stopped } = filter;
    this.head = undefined;
    sensors.advance(filter, stamp);
    if (!sensors.hasOdometry(from, stamp)) filter.allowJitter(lidar.jitterSeconds);
    const carriedOn = compose(stopped, this.lastStep);
    return {
      localFromBase: filter.localFromBase,
      covariance: filter.poseCovariance(),
      carriedOn,
      stopped,
      seconds: stamp - from,
    };
  }

  private correct({ localFromBase, rows }: Measurement): void {
    const { filter, planar } = this;
    filter.update(localFromBase, rows);
    const isTelling = rows.length >= freeAxes(planar).length - 1;
    const measured = isTelling ? { stamp: filter.stamp, pose: filter.localFromBase } : undefined;
    if (this.measured && measured) this.sensors.check(this.measured, measured, planar);
    this.measured = measured;
  }

  /** The local frame carries on, but nothing seen before says where the robot is in it. */
  private startAfresh(): void {
    this.forgetScans();
    this.filter.anchor();
    this.sensors.doubtImu();
  }

  /** Where the scans measure nothing, the filter's covariance grows. The local map's own drift comes on top. */
  private takeDrift(isCoarse: boolean): Covariance {
    const before = this.lastPose;
    const { localFromBase } = this.filter;
    const metres = metresBetween(before, localFromBase);
    const radians = radiansBetween(before, localFromBase);
    const covariance = this.filter.poseCovariance();
    const drift = covariance.growthSince(this.lastCovariance);
    for (let k = 0; isCoarse && k < drift.values.length; k++)
      drift.values[k] += COARSE_STEP_VARIANCES * covariance.values[k];
    const shiftVariance = DRIFT.metresPerMetre ** 2 * metres;
    const turnVariance = DRIFT.radiansPerMetre ** 2 * metres + DRIFT.radiansPerRadian ** 2 * radians;
    for (const axis of freeAxes(this.planar)) drift.add(axis, axis, axis < 3 ? shiftVariance : turnVariance);
    this.lastStamp = this.filter.stamp;
    this.lastPose = localFromBase;
    this.lastCovariance = covariance;
    this.lastStep = between(before, localFromBase);
    this.travelMetres += metres;
    return drift;
  }

  private isKey({ keyScan, usualInliers = 0 }: Lidar, { inlierShare }: Measurement): boolean {
    const { stamp, localFromBase } = this.filter;
    return (
      stamp - keyScan.stamp > KEY_SCAN.seconds ||
      inlierShare <= KEY_SCAN.inliers * usualInliers ||
      metresBetween(keyScan.localFromBase, localFromBase) > KEY_SCAN.metres ||
      radiansBetween(keyScan.localFromBase, localFromBase) > KEY_SCAN.radians
    );
  }

  private unwitnessedAt(stamp: number): number {
    const { periodSeconds = 0, jitterSeconds = 0 } = this.lidars.latest ?? {};
    return Math.max(0, stamp - this.witnessedStamp - periodSeconds - 2 * jitterSeconds);
  }
}
