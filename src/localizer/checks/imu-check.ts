import { add, norm, type Quat, rotate, scale, subtract, type Vec3 } from '../../geometry/pose.js';
import { DEGREE, GRAVITY } from '../../geometry/scalars.js';
import { isAbout } from './imu-units.js';

/** Sums fade over about this long. */
const MEMORY_SECONDS = 2;
/** The turning that it takes to judge a gyro, as the root of summed squares. */
const TELLING_RADIANS = 0.04;
/** What matches and an ordinary bias leave unexplained while the robot stands still. */
const NOISE_RADIANS = 0.05;

const SET_ASIDE = {
  degrees: 'The IMU gives rates in deg/s, so it is set aside. Check imu_rate_unit.',
  turns:
    "The IMU's rates disagree with the scans, so it is set aside. Check its mount in tf, and that the scans are not mirrored.",
  g: 'The IMU gives acceleration in g, so its accelerometer is set aside. Check imu_acceleration_unit.',
  size: "The IMU's acceleration is not that of gravity, so its accelerometer is set aside.",
  tilt: "The IMU's gravity does not point up on the map, so its accelerometer is set aside. Check its mount in tf.",
};

export const feelsLikeGravity = (accelerometer: Vec3): boolean => isAbout(norm(accelerometer), GRAVITY);

/** An IMU is used only once the scans have borne it out, so a bad one is never worse than none. */
export class ImuCheck {
  gyroProven = false;
  private gyroFault: string | undefined;
  private accelerometerFault: string | undefined;
  private seenSquared = 0;
  private errorSquared = 0;
  private errorSquaredAsDegrees = 0;
  private forceInLocal: Vec3 | undefined;

  get accelerometerProven(): boolean {
    return this.gyroProven && this.accelerometerFault === undefined;
  }

  get disagrees(): boolean {
    return this.gyroFault === SET_ASIDE.turns;
  }

  faults(): string[] {
    return [this.gyroFault, this.accelerometerFault].filter((fault) => fault !== undefined);
  }

  /** Has the gyro prove itself anew. */
  doubt(): void {
    this.gyroProven = false;
    this.seenSquared = this.errorSquared = this.errorSquaredAsDegrees = 0;
  }

  /** Whether the gyro would be borne out if its rates were in degrees. */
  get isInDegrees(): boolean {
    return this.bearsOut(this.errorSquaredAsDegrees);
  }

  /** What was found wrong was found in another unit, or at another time. */
  startAfresh(): void {
    this.doubt();
    this.gyroFault = this.accelerometerFault = this.forceInLocal = undefined;
  }

  /** Compares the turn between two matches with the gyro's over the same time. */
  compareTurn(seen: Vec3, felt: Vec3, seconds: number): void {
    const kept = Math.exp(-seconds / MEMORY_SECONDS);
    this.seenSquared = kept * this.seenSquared + norm(seen) ** 2;
    this.errorSquaredAsDegrees = kept * this.errorSquaredAsDegrees + norm(subtract(seen, scale(felt, DEGREE))) ** 2;
    this.errorSquared = kept * this.errorSquared + norm(subtract(seen, felt)) ** 2;
    if (this.errorSquared > NOISE_RADIANS ** 2 + 0.1 * this.seenSquared) {
      this.gyroProven = false;
      this.gyroFault = this.isInDegrees ? SET_ASIDE.degrees : SET_ASIDE.turns;
    } else if (this.bearsOut(this.errorSquared)) {
      this.gyroProven = true;
      this.gyroFault = undefined;
    }
  }

  /** Averaged over a while, what an accelerometer feels is gravity's reaction. */
  compareGravity(localFromBase: Quat, accelerometer: Vec3, seconds: number): void {
    const felt = rotate(localFromBase, accelerometer);
    const kept = Math.exp(-seconds / MEMORY_SECONDS);
    const force = add(scale(this.forceInLocal ?? felt, kept), scale(felt, 1 - kept));
    this.forceInLocal = force;
    if (isAbout(norm(force), 1)) this.accelerometerFault = SET_ASIDE.g;
    else if (!feelsLikeGravity(force)) this.accelerometerFault = SET_ASIDE.size;
    else this.accelerometerFault = force[2] < 0.95 * norm(force) ? SET_ASIDE.tilt : undefined;
  }

  private bearsOut(errorSquared: number): boolean {
    return this.seenSquared > TELLING_RADIANS ** 2 && errorSquared < 0.05 * this.seenSquared;
  }
}
