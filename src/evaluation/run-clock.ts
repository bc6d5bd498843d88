import type { ScanRecord } from '../nodes/localizer/localizer-ports.js';
import { REWIND_SECONDS } from '../nodes/pose-history.js';

/** A longer gap is a clock being set, as when a robot first reaches a time server. */
const LONGEST_GAP_SECONDS = 3600;

/** Seconds since the first scan. They never go back, even where a bag's stamps do. */
export class RunClock {
  private newestStamp = NaN;
  /** By name, since each may be on a clock of its own. */
  private readonly lidars = new Map<string | undefined, { readonly stamp: number; readonly seconds: number }>();
  seconds = 0;

  advance({ stamp, sweep }: ScanRecord): number {
    if (!sweep) return this.seconds;
    const last = this.lidars.get(sweep.name) ?? { stamp: NaN, seconds: this.secondsAt(stamp, REWIND_SECONDS) };
    const step = stamp - last.stamp;
    if (step <= 0 && step >= -REWIND_SECONDS) return this.seconds;
    const seconds = last.seconds + (step > 0 && step <= LONGEST_GAP_SECONDS ? step : 0);
    this.lidars.set(sweep.name, { stamp, seconds });
    if (seconds >= this.seconds) [this.seconds, this.newestStamp] = [seconds, stamp];
    return this.seconds;
  }

  /** For a stamp near the newest scan's. */
  secondsAt(stamp: number, mostSeconds = LONGEST_GAP_SECONDS): number {
    const step = stamp - this.newestStamp;
    return this.seconds + (step > 0 && step <= mostSeconds ? step : 0);
  }
}
