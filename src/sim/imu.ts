import { add, conjugate, type Pose, rotate, scale, subtract, turnBetween, type Vec3 } from '../geometry/pose.js';
import type { Random } from '../geometry/random.js';
import { GRAVITY } from '../geometry/scalars.js';

const GRAVITY_REACTION: Vec3 = [0, 0, GRAVITY];

/** One triad's errors, in its own unit: rad/s or m/s². */
interface TriadNoise {
  /** White noise, per √Hz. */
  readonly density: number;
  /** The standard deviation of the bias at power-on. */
  readonly bias: number;
  /** The bias's random walk, per √s. */
  readonly biasWalk: number;
}

export interface ImuNoise {
  readonly gyroscope: TriadNoise;
  readonly accelerometer: TriadNoise;
}

/** A consumer MEMS part on a vibrating chassis. */
export const MEMS_IMU: ImuNoise = {
  gyroscope: { density: 3e-4, bias: 2e-3, biasWalk: 2e-5 },
  accelerometer: { density: 3e-3, bias: 0.03, biasWalk: 3e-4 },
};

const EXACT_TRIAD: TriadNoise = { density: 0, bias: 0, biasWalk: 0 };
export const EXACT_IMU: ImuNoise = { gyroscope: EXACT_TRIAD, accelerometer: EXACT_TRIAD };

/** In the IMU's frame, with gravity's reaction (REP 145). */
export interface ImuMeasurement {
  readonly angularVelocity: Vec3;
  readonly linearAcceleration: Vec3;
}

class Triad {
  private bias: Vec3;

  constructor(
    private readonly noise: TriadNoise,
    private readonly periodSeconds: number,
    private readonly random: Random,
  ) {
    this.bias = this.draw(noise.bias);
  }

  measure(exact: Vec3): Vec3 {
    const root = Math.sqrt(this.periodSeconds);
    this.bias = add(this.bias, this.draw(this.noise.biasWalk * root));
    return add(add(exact, this.bias), this.draw(this.noise.density / root));
  }

  private draw(sigma: number): Vec3 {
    return [this.random.gaussian(sigma), this.random.gaussian(sigma), this.random.gaussian(sigma)];
  }
}

/**
 * Each sample is a mean over the time around its stamp, as a real part's low-pass filter gives. So a jolt between
 * two samples is not lost, and the samples integrate back to the motion.
 */
export class ImuModel {
  private readonly gyroscope: Triad;
  private readonly accelerometer: Triad;

  constructor(
    noise: ImuNoise,
    private readonly periodSeconds: number,
    random: Random,
  ) {
    this.gyroscope = new Triad(noise.gyroscope, periodSeconds, random);
    this.accelerometer = new Triad(noise.accelerometer, periodSeconds, random);
  }

  /** Call once a period. */
  measure(worldFromImuAt: (seconds: number) => Pose, seconds: number): ImuMeasurement {
    const period = this.periodSeconds;
    const [before, now, after] = [seconds - period, seconds, seconds + period].map(worldFromImuAt);
    const turn = turnBetween(before.orientation, after.orientation);
    const bend = subtract(subtract(after.position, now.position), subtract(now.position, before.position));
    const forceInWorld = add(scale(bend, 1 / period ** 2), GRAVITY_REACTION);
    return {
      angularVelocity: this.gyroscope.measure(scale(turn, 0.5 / period)),
      linearAcceleration: this.accelerometer.measure(rotate(conjugate(now.orientation), forceInWorld)),
    };
  }
}
