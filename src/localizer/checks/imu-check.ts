import { norm, type Quat, rotate, subtract, type Vec3 } from '../../geometry/pose.js';
import { DEGREE, GRAVITY } from '../../geometry/scalars.js';

/** Sums fade over about this long. */
const MEMORY_SECONDS = 2;
/** The turning that it takes to judge a gyro, as the root of summed squares. */
const TELLING_RADIANS = 0.04;
/** What matches and an ordinary bias leave unexplained while the robot stands still. */
const NOISE_RADIANS = 0.05;

const SET_ASIDE = {
  degrees: 'The IMU gives rates in degrees per second, not rad/s, so it is set aside.',
  turns: "The IMU's rates disagree with the scans, so it is set aside. Check its mount in tf, and its clock.",
  g: 'The IMU gives acceleration in g, not m/s², so its accelerometer is set aside.',
  size: "The IMU's acceleration is not that of gravity, so its accelerometer is set aside.",
  tilt: "The IMU's gravity does not point up on the map, so its accelerometer is set aside. Check its mount in tf.",
};

export const feelsLikeGravity = (accelerometer: Vec3): boolean => Math.abs(norm(accelerometer) / GRAVITY - 1) < 0.15;

/** An IMU is used only once the scans have borne it out, so a bad one is never worse than none. */
export class ImuCheck {
  gyroProven = false;
  private gyroFault: string | undefined;
  private accelerometerFault: string | undefined;
  private seenSquared = 0;
  private feltSquared = 0;
  private errorSquared = 0;
  private forceInLocal: Vec3 | undefined;

  get accelerometerProven(): boolean {
    return this.gyroProven && this.accelerometerFault === undefined;
  }

  faults(): string[] {
    return [this.gyroFault, this.accelerometerFault].filter((fault) => fault !== undefined);
  }

  /** Has the gyro prove itself anew. */
  doubt(): void {
    this.gyroProven = false;
    this.seenSquared = this.feltSquared = this.errorSquared = 0;
  }

  /** Compares the turn between two matches with the gyro's over the same time. */
  compareTurn(seen: Vec3, felt: Vec3, seconds: number): void {
    const kept = Math.exp(-seconds / MEMORY_SECONDS);
    this.seenSquared = kept * this.seenSquared + norm(seen) ** 2;
    this.feltSquared = kept * this.feltSquared + norm(felt) ** 2;
    this.errorSquared = kept * this.errorSquared + norm(subtract(seen, felt)) ** 2;
    if (this.errorSquared > NOISE_RADIANS ** 2 + 0.1 * this.seenSquared) {
      this.gyroProven = false;
      const ratio = Math.sqrt(this.feltSquared / this.seenSquared) * DEGREE;
      this.gyroFault = ratio > 0.5 && ratio < 2 ? SET_ASIDE.degrees : SET_ASIDE.turns;
    } else if (this.seenSquared > TELLING_RADIANS ** 2 && this.errorSquared < 0.05 * this.seenSquared) {
      this.gyroProven = true;
      this.gyroFault = undefined;
    }
  }

  /** Averaged over a while, what an accelerometer feels is gravity's reaction. */
  compareGravity(localFromBase: Quat, accelerometer: Vec3, seconds: number): void {
    const felt = rotate(localFromBase, accelerometer);
    const kept = Math.exp(-seconds / MEMORY_SECONDS);
    const force = (this.forceInLocal ?? felt).map((old, axis) => kept * old + (1 - kept) * felt[axis]) as Vec3;
    this.forceInLocal = force;
    if (Math.abs(norm(force) - 1) < 0.2) this.accelerometerFault = SET_ASIDE.g;
    else if (!feelsLikeGravity(force)) this.accelerometerFault = SET_ASIDE.size;
    else this.accelerometerFault = force[2] < 0.95 * norm(force) ? SET_ASIDE.tilt : undefined;
  }
}
