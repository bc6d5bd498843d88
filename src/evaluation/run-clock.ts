import type { ScanRecord } from '../nodes/localizer/localizer-ports.js';
import { REWIND_SECONDS } from '../nodes/pose-history.js';

/** A longer gap is a clock being set, as when a robot first reaches a time server. */
const LONGEST_GAP_SECONDS = 3600;

/** Seconds since the first scan. They never go back, even where a bag's stamps do. */
export class RunClock {
  private newestStamp = NaN;
  seconds = 0;

  advance({ stamp, sweep }: ScanRecord): number {
    const step = stamp - this.newestStamp;
    if (!sweep || (step <= 0 && step >= -REWIND_SECONDS)) return this.seconds;
    if (step > 0 && step <= LONGEST_GAP_SECONDS) this.seconds += step;
    this.newestStamp = stamp;
    return this.seconds;
  }

  /** For a stamp near the newest scan's. */
  secondsAt(stamp: number): number {
    const step = stamp - this.newestStamp;
    return this.seconds + (step > 0 && step <= LONGEST_GAP_SECONDS ? step : 0);
  }
}
