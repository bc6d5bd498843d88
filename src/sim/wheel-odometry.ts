import { between, compose, fromPlanar, IDENTITY, type Pose, toPlanar, type Vec3 } from '../geometry/pose.js';
import type { Random } from '../geometry/random.js';

export interface WheelNoise {
  /** The standard deviation of the fixed share by which distance and turn are misjudged. */
  readonly scale: number;
  /** The same for the fixed curve from unequal wheels, in radians a metre. */
  readonly curve: number;
  /** Random error in distance, in metres per √m. */
  readonly distance: number;
  /** Random error in heading, in radians per √(m or rad). */
  readonly heading: number;
  /** How often a wheel loses grip, for up to a second or two. */
  readonly slipsPerSecond: number;
  /** The most that a slipping wheel overcounts, as a share of its travel. */
  readonly slip: number;
}

export const INDOOR_WHEELS: WheelNoise = {
  scale: 0.01,
  curve: 0.003,
  distance: 0.005,
  heading: 0.005,
  slipsPerSecond: 0.02,
  slip: 0.1,
};

export const EXACT_WHEELS: WheelNoise = { scale: 0, curve: 0, distance: 0, heading: 0, slipsPerSecond: 0, slip: 0 };

const HALF_TRACK_METRES = 0.25;
const SLIP_SECONDS = [0.3, 1.5] as const;

export interface OdometryMeasurement {
  readonly odomFromBase: Pose;
  readonly velocityInBase: Vec3;
  readonly yawRate: number;
}

/** Dead reckoning in the plane, from zero. Wheels know nothing of slopes, and add no error while they stand. */
export class WheelOdometry {
  private odomFromBase = IDENTITY;
  private previous?: Pose;
  private slipping = { left: 0, right: 0, seconds: 0 };
  private readonly distanceScale: number;
  private readonly turnScale: number;
  private readonly curve: number;

  constructor(
    private readonly noise: WheelNoise,
    private readonly periodSeconds: number,
    private readonly random: Random,
  ) {
    this.distanceScale = 1 + random.gaussian(noise.scale);
    this.turnScale = 1 + random.gaussian(noise.scale);
    this.curve = random.gaussian(noise.curve);
  }

  /** Call once a period. */
  measure(worldFromBase: Pose): OdometryMeasurement {
    const { noise, random, periodSeconds } = this;
    const step = toPlanar(between(this.previous ?? worldFromBase, worldFromBase));
    this.previous = worldFromBase;

    const grip = this.nextGrip();
    const leftExcess = grip.left * (step.x - step.yaw * HALF_TRACK_METRES);
    const rightExcess = grip.right * (step.x + step.yaw * HALF_TRACK_METRES);
    const metres = Math.hypot(step.x, step.y);
    const x =
      step.x * this.distanceScale +
      (leftExcess + rightExcess) / 2 +
      random.gaussian(noise.distance * Math.sqrt(metres));
    const y = step.y * this.distanceScale;
    const yaw =
      step.yaw * this.turnScale +
      step.x * this.curve +
      (rightExcess - leftExcess) / (2 * HALF_TRACK_METRES) +
      random.gaussian(noise.heading * Math.sqrt(metres + Math.abs(step.yaw)));

    this.odomFromBase = compose(this.odomFromBase, fromPlanar({ x, y, yaw }));
    return {
      odomFromBase: this.odomFromBase,
      velocityInBase: [x / periodSeconds, y / periodSeconds, 0],
      yawRate: yaw / periodSeconds,
    };
  }

  private nextGrip(): { left: number; right: number } {
    const { noise, random, periodSeconds } = this;
    this.slipping.seconds -= periodSeconds;
    if (this.slipping.seconds <= 0) {
      this.slipping =
        random.uniform() < noise.slipsPerSecond * periodSeconds
          ? {
              left: random.uniform(0, noise.slip),
              right: random.uniform(0, noise.slip),
              seconds: random.uniform(...SLIP_SECONDS),
            }
          : { left: 0, right: 0, seconds: 0 };
    }
    return this.slipping;
  }
}
