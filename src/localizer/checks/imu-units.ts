import { norm, type Vec3 } from '../../geometry/pose.js';
import { DEGREE, GRAVITY } from '../../geometry/scalars.js';
import type { SensorSettings } from '../types.js';

/** The mean size of the acceleration is over about this many samples. */
const MEMORY_SAMPLES = 500;
/** An IMU that leaves gravity out may read 1 for a moment, but not for this long. */
const SURE_SECONDS = 1;

export const isAbout = (value: number, expected: number): boolean => Math.abs(value / expected - 1) < 0.15;

/** The factors that make an IMU's readings SI. Gravity shows the accelerometer's, and the scans the gyro's. */
export class ImuUnits {
  accelerationScale: number;
  rateScale: number;
  private meanSize = 0;
  private samples = 0;
  private inG = { since: Infinity, until: -Infinity };

  constructor(private readonly settings: Pick<SensorSettings, 'accelerationUnit' | 'rateUnit'>) {
    this.accelerationScale = settings.accelerationUnit === 'g' ? GRAVITY : 1;
    this.rateScale = settings.rateUnit === 'deg/s' ? DEGREE : 1;
  }

  hear(stamp: number, acceleration: Vec3): void {
    const size = norm(acceleration);
    if (this.settings.accelerationUnit !== 'auto' || !Number.isFinite(size) || size === 0) return;
    this.meanSize += (size - this.meanSize) / Math.min(++this.samples, MEMORY_SAMPLES);
    const isInG = isAbout(this.meanSize, 1);
    this.accelerationScale = isInG ? GRAVITY : 1;
    this.inG = { since: isInG ? Math.min(stamp, this.inG.since) : Infinity, until: stamp };
  }

  /** Returns whether that is a change. */
  takeRatesAsDegrees(): boolean {
    if (this.settings.rateUnit !== 'auto' || this.rateScale === DEGREE) return false;
    this.rateScale = DEGREE;
    return true;
  }

  corrections(): string[] {
    const { inG, settings, rateScale } = this;
    return [
      inG.until - inG.since >= SURE_SECONDS && 'The IMU gives acceleration in g, so it is converted to m/s².',
      settings.rateUnit === 'auto' &&
        rateScale !== 1 &&
        'The IMU gives rates in deg/s, so they are converted to rad/s.',
    ].filter((message) => message !== false);
  }
}
