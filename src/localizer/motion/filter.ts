// An error-state Kalman filter (Solà, 2017) with errors along the local axes. Each step turns by the gyro, else by
// odometry, else at the estimated rate; it moves by odometry, else by the accelerometer, else at the estimated velocity.
import {
  add,
  fromRotationVector,
  multiply,
  norm,
  normalize,
  type Pose,
  type Quat,
  rotate,
  scale,
  stepBetween,
  subtract,
  toRotationMatrix,
  toRotationVector,
  type Vec3,
} from '../../geometry/pose.js';
import { clamp, GRAVITY } from '../../geometry/scalars.js';
import { Covariance, POSE_SIZE } from '../covariance.js';

/** What the motion sensors say of a short interval, in the base frame. */
export interface MotionStep {
  readonly seconds: number;
  /** Mean rad/s. */
  readonly gyro?: Vec3;
  /** Mean m/s², with gravity's reaction. */
  readonly accelerometer?: Vec3;
  /** The base at the end, seen from the base at the start. */
  readonly odometry?: Pose;
}

/** Standard deviations. A walk grows with the square root of its unit. */
export const DEFAULT_NOISE = {
  gyroPerSecond: 0.003,
  gyroBias: 0.02,
  gyroBiasPerSecond: 2e-4,
  accelerometerPerSecond: 0.05,
  accelerometerBias: 0.2,
  accelerometerBiasPerSecond: 0.005,
  /** The local frame is levelled by one reading, while the robot may be speeding up. */
  gravity: 0.5,
  odometryMetresPerMetre: 0.04,
  odometryMetresPerRadian: 0.04,
  odometryMetresPerSecond: 0.01,
  odometryRadiansPerMetre: 0.04,
  odometryRadiansPerRadian: 0.08,
  odometryRadiansPerSecond: 0.01,
  odometryScale: 0.03,
  odometryScalePerMetre: 0.003,
  velocity: 1.5,
  /** What carries a 3D LiDAR may be a car. */
  spatialVelocity: 5,
  /** With no sensor to say otherwise, velocity walks by a share of the cruising speed, within these two. */
  velocityPerSecond: 1,
  velocityPerSecondPerSpeed: 0.6,
  leastVelocityPerSecond: 0.15,
  turnRate: 1,
  turnRatePerSecond: 1,
  tipRatePerSecond: 0.3,
};
export type FilterNoise = typeof DEFAULT_NOISE;

const POSITION = 0;
const ROTATION = 3;
const VELOCITY = 6;
const TURN_RATE = 9;
const GYRO_BIAS = 12;
const ACCELEROMETER_BIAS = 15;
const GRAVITY_ERROR = 18;
const ODOMETRY_SCALE = 21;
const STATE_SIZE = 22;

const ZERO: Vec3 = [0, 0, 0];
const UNIT_MATRIX = [1, 0, 0, 0, 1, 0, 0, 0, 1];
/** How far a rate read from a sensor may be off when that sensor falls silent, in m/s and rad/s. */
const SENSED_RATE_SIGMA = { velocity: 0.2, turnRate: 0.6 };
/** Chi-squared per measured axis beyond which the motion model, not chance, is at fault. */
const SURPRISE_LIMIT = 6;
const MAX_NOISE_GAIN = 25;
const CRUISING_METRES = 3;

export interface FilterStart {
  readonly stamp: number;
  readonly localFromBase: Pose;
  readonly sigmaMetres: number;
  readonly sigmaRadians: number;
  /** Holds z, roll and pitch still. */
  readonly planar: boolean;
  readonly noise?: FilterNoise;
}

export class PoseFilter {
  stamp: number;
  localFromBase: Pose;
  velocityInLocal = ZERO;
  turnRateInLocal = ZERO;
  gyroBias = ZERO;
  accelerometerBias = ZERO;
  private gravityInLocal: Vec3 = [0, 0, -GRAVITY];
  private odometryScale = 1;
  /** The mean speed over the last few metres, which standing still leaves as it is. */
  private cruisingSpeed = DEFAULT_NOISE.velocity;
  /** Rises while matches keep surprising it, as on slipping wheels. */
  private noiseGain = 1;
  private covariance = new Covariance(STATE_SIZE);
  private readonly noise: FilterNoise;
  private readonly planar: boolean;
  private readonly moveAxes: readonly number[];
  private readonly turnAxes: readonly number[];

  constructor({ stamp, localFromBase, sigmaMetres, sigmaRadians, planar, noise = DEFAULT_NOISE }: FilterStart) {
    this.stamp = stamp;
    this.localFromBase = localFromBase;
    this.noise = noise;
    this.planar = planar;
    this.moveAxes = planar ? [0, 1] : [0, 1, 2];
    this.turnAxes = planar ? [2] : [0, 1, 2];
    this.spread(POSITION, this.moveAxes, sigmaMetres ** 2);
    this.spread(ROTATION, this.turnAxes, sigmaRadians ** 2);
    this.spread(VELOCITY, this.moveAxes, (planar ? noise.velocity : noise.spatialVelocity) ** 2);
    this.spread(TURN_RATE, this.turnAxes, noise.turnRate ** 2);
    this.spread(GYRO_BIAS, this.turnAxes, noise.gyroBias ** 2);
    this.spread(ACCELEROMETER_BIAS, this.moveAxes, noise.accelerometerBias ** 2);
    this.spread(GRAVITY_ERROR, [0, 1], noise.gravity ** 2);
    this.spread(ODOMETRY_SCALE, [0], noise.odometryScale ** 2);
  }

  clone(): PoseFilter {
    const copy = Object.assign(Object.create(PoseFilter.prototype) as PoseFilter, this);
    copy.covariance = this.covariance.clone();
    return copy;
  }

  /** Over x, y, z and rotation about the local axes. */
  poseCovariance(): Covariance {
    return this.covariance.poseBlock();
  }

  /** Makes the present pose the one that later errors are measured from. */
  anchor(): void {
    for (let axis = 0; axis < POSE_SIZE; axis++) this.covariance.reset(axis, 0);
  }

  predict(step: MotionStep): void {
    const { position, orientation } = this.localFromBase;
    const turnInLocal = this.turnOver(step);
    const halfTurn = fromRotationVector(scale(turnInLocal, 0.5));
    const midway = multiply(halfTurn, orientation);
    let shiftInLocal: Vec3;
    if (step.odometry) shiftInLocal = this.moveByOdometry(step.seconds, step.odometry, midway);
    else if (step.accelerometer) shiftInLocal = this.moveByAccelerometer(step.seconds, step.accelerometer, midway);
    else shiftInLocal = this.coast(step.seconds, halfTurn);
    this.spreadRotation(step, turnInLocal, midway);
    this.localFromBase = { position: add(position, shiftInLocal), orientation: normalize(multiply(halfTurn, midway)) };
    this.stamp += step.seconds;
    const share = Math.min(1, norm(shiftInLocal) / CRUISING_METRES);
    this.cruisingSpeed += share * (norm(this.velocityInLocal) - this.cruisingSpeed);
  }

  /** Allows for a stamp that is off by about this much, where only the clock says how far the base has come. */
  allowJitter(seconds: number): void {
    const { covariance } = this;
    for (const [block, rate, axes, rates] of [
      [POSITION, VELOCITY, this.moveAxes, this.velocityInLocal],
      [ROTATION, TURN_RATE, this.turnAxes, this.turnRateInLocal],
    ] as const) {
      for (const i of axes) {
        for (const j of axes) {
          if (j <= i)
            covariance.add(
              block + i,
              block + j,
              seconds ** 2 * (rates[i] * rates[j] + covariance.at(rate + i, rate + j)),
            );
        }
      }
    }
  }

  /** Corrects by a measured pose. Each row reads one independent error from it, in deviations. */
  update(measured: Pose, rows: readonly number[][]): void {
    const { position, orientation } = this.localFromBase;
    const error = stepBetween(this.localFromBase, measured);
    if (rows.length === 0) return;

    const trial = this.covariance.poseBlock().absorb(rows, error);
    const surprise = trial.surprise / rows.length;
    this.noiseGain = clamp(this.noiseGain * (0.85 + 0.1 * Math.min(surprise, 10)), 1, MAX_NOISE_GAIN);
    if (surprise > SURPRISE_LIMIT) {
      // The base slipped. Allowing for it at once keeps the slip out of the biases, and the pose from lagging.
      for (let i = 0; i < POSE_SIZE; i++) this.covariance.add(i, i, trial.correction[i] ** 2 + error[i] ** 2);
    }

    const { correction } = this.covariance.absorb(rows, error);
    const block = (at: number): Vec3 => [correction[at], correction[at + 1], correction[at + 2]];
    this.localFromBase = {
      position: add(position, block(POSITION)),
      orientation: normalize(multiply(fromRotationVector(block(ROTATION)), orientation)),
    };
    this.velocityInLocal = add(this.velocityInLocal, block(VELOCITY));
    this.turnRateInLocal = add(this.turnRateInLocal, block(TURN_RATE));
    this.gyroBias = add(this.gyroBias, block(GYRO_BIAS));
    this.accelerometerBias = add(this.accelerometerBias, block(ACCELEROMETER_BIAS));
    this.gravityInLocal = add(this.gravityInLocal, block(GRAVITY_ERROR));
    this.odometryScale += correction[ODOMETRY_SCALE];
  }

  /** Wheels know nothing of slopes, so beside odometry the base goes on tipping at the estimated rate. */
  get tipRateInLocal(): Vec3 {
    return [this.turnRateInLocal[0], this.turnRateInLocal[1], 0];
  }

  private turnOver({ seconds, gyro, odometry }: MotionStep): Vec3 {
    const inLocal = (turnInBase: Vec3): Vec3 =>
      this.planar ? [0, 0, turnInBase[2]] : rotate(this.localFromBase.orientation, turnInBase);
    if (gyro) return inLocal(scale(subtract(gyro, this.gyroBias), seconds));
    if (odometry) return add(inLocal(toRotationVector(odometry.orientation)), scale(this.tipRateInLocal, seconds));
    return scale(this.turnRateInLocal, seconds);
  }

  private moveByOdometry(seconds: number, odometry: Pose, midway: Quat): Vec3 {
    const { noise, covariance } = this;
    const turn = toRotationVector(odometry.orientation);
    // The chord of an arc points along the heading halfway, whichever sensor gave the turn.
    const chord = this.inPlane(rotate(midway, rotate(fromRotationVector(scale(turn, -0.5)), odometry.position)));
    const shiftInLocal = scale(chord, this.odometryScale);
    const metres = norm(chord);
    covariance.coupleCross(POSITION, ROTATION, shiftInLocal);
    for (const axis of this.moveAxes) {
      covariance.couple(POSITION + axis, ODOMETRY_SCALE, chord[axis]);
      covariance.reset(VELOCITY + axis, SENSED_RATE_SIGMA.velocity ** 2);
    }
    const variance =
      noise.odometryMetresPerMetre ** 2 * metres +
      noise.odometryMetresPerRadian ** 2 * norm(turn) +
      noise.odometryMetresPerSecond ** 2 * seconds;
    this.spread(POSITION, this.moveAxes, this.noiseGain * variance);
    this.spread(ODOMETRY_SCALE, [0], noise.odometryScalePerMetre ** 2 * metres);
    this.velocityInLocal = scale(shiftInLocal, 1 / seconds);
    return shiftInLocal;
  }

  private moveByAccelerometer(seconds: number, reading: Vec3, midway: Quat): Vec3 {
    const { noise, covariance } = this;
    const forceInLocal = this.inPlane(rotate(midway, subtract(reading, this.accelerometerBias)));
    const gained = scale(this.inPlane(add(forceInLocal, this.gravityInLocal)), seconds);
    const shiftInLocal = scale(add(this.velocityInLocal, scale(gained, 0.5)), seconds);
    this.integrate(POSITION, VELOCITY, this.moveAxes, noise.accelerometerPerSecond, seconds);
    covariance.coupleCross(VELOCITY, ROTATION, scale(forceInLocal, seconds));
    covariance.coupleBlocks(VELOCITY, ACCELEROMETER_BIAS, toRotationMatrix(midway), -seconds);
    covariance.coupleBlocks(VELOCITY, GRAVITY_ERROR, UNIT_MATRIX, seconds);
    this.spread(ACCELEROMETER_BIAS, this.moveAxes, this.noiseGain * noise.accelerometerBiasPerSecond ** 2 * seconds);
    this.velocityInLocal = add(this.velocityInLocal, gained);
    return shiftInLocal;
  }

  /** A robot that has always gone slowly can't stop or start by much. */
  private get velocityWalk(): number {
    const { velocityPerSecond, velocityPerSecondPerSpeed, leastVelocityPerSecond } = this.noise;
    return clamp(velocityPerSecondPerSpeed * this.cruisingSpeed, leastVelocityPerSecond, velocityPerSecond);
  }

  /** A vehicle's velocity turns with it. */
  private coast(seconds: number, halfTurn: Quat): Vec3 {
    const midwayVelocity = rotate(halfTurn, this.velocityInLocal);
    this.integrate(POSITION, VELOCITY, this.moveAxes, this.velocityWalk, seconds);
    this.velocityInLocal = rotate(halfTurn, midwayVelocity);
    return scale(midwayVelocity, seconds);
  }

  private spreadRotation({ seconds, gyro, odometry }: MotionStep, turnInLocal: Vec3, midway: Quat): void {
    const { noise, covariance } = this;
    if (gyro) {
      covariance.coupleBlocks(ROTATION, GYRO_BIAS, toRotationMatrix(midway), -seconds);
      this.spread(ROTATION, this.turnAxes, this.noiseGain * noise.gyroPerSecond ** 2 * seconds);
      this.spread(GYRO_BIAS, this.turnAxes, noise.gyroBiasPerSecond ** 2 * seconds);
      this.turnRateInLocal = scale(turnInLocal, 1 / seconds);
      for (const axis of this.turnAxes) covariance.reset(TURN_RATE + axis, SENSED_RATE_SIGMA.turnRate ** 2);
    } else if (odometry) {
      const variance =
        noise.odometryRadiansPerMetre ** 2 * norm(odometry.position) +
        noise.odometryRadiansPerRadian ** 2 * norm(turnInLocal) +
        noise.odometryRadiansPerSecond ** 2 * seconds;
      this.spread(ROTATION, this.turnAxes, this.noiseGain * variance);
      if (!this.planar) this.integrate(ROTATION, TURN_RATE, [0, 1], noise.tipRatePerSecond, seconds);
      this.turnRateInLocal = add(this.tipRateInLocal, [0, 0, turnInLocal[2] / seconds]);
      covariance.reset(TURN_RATE + 2, SENSED_RATE_SIGMA.turnRate ** 2);
    } else {
      this.integrate(ROTATION, TURN_RATE, this.turnAxes, noise.turnRatePerSecond, seconds);
    }
  }

  /** Carries a block forward by its rate, which walks at random. */
  private integrate(block: number, rate: number, axes: readonly number[], walk: number, seconds: number): void {
    const variance = this.noiseGain * walk ** 2 * seconds;
    for (const axis of axes) {
      this.covariance.couple(block + axis, rate + axis, seconds);
      this.covariance.add(block + axis, block + axis, (variance * seconds ** 2) / 3);
      this.covariance.add(block + axis, rate + axis, (variance * seconds) / 2);
      this.covariance.add(rate + axis, rate + axis, variance);
    }
  }

  private spread(block: number, axes: readonly number[], variance: number): void {
    for (const axis of axes) this.covariance.add(block + axis, block + axis, variance);
  }

  private inPlane(v: Vec3): Vec3 {
    return this.planar ? [v[0], v[1], 0] : v;
  }
}
