import { clamp } from '../../geometry/scalars.js';

/** A LiDAR has stopped after the least, or so many of its usual periods, or this much more than a pause that has recurred. */
const SILENCE = { leastSeconds: 0.3, periods: 2.5, pauses: 1.5 };
/** A longer pause was an outage, which is not to be waited out next time. */
const LONGEST_PAUSE_SECONDS = 2;
const MEMORY_SECONDS = 120;
/** The usual period is the median of so many. */
const PERIODS = 5;

/** How long the last scan's state stands. It is short for a steady LiDAR, and learns the pauses of an irregular one. */
export class Patience {
  private readonly periodsSeconds = Array<number>(PERIODS).fill(0);
  /** The two longest of late. One pause alone must not put off a stop. */
  private longestSeconds = 0;
  private secondLongestSeconds = 0;

  get seconds(): number {
    const periodSeconds = this.periodsSeconds.toSorted((a, b) => a - b)[PERIODS >> 1];
    return Math.max(SILENCE.leastSeconds, SILENCE.periods * periodSeconds, SILENCE.pauses * this.secondLongestSeconds);
  }

  /** Takes the time from one scan to the next. */
  add(seconds: number): void {
    if (!(seconds > 0 && seconds <= LONGEST_PAUSE_SECONDS)) return;
    this.periodsSeconds.shift();
    this.periodsSeconds.push(seconds);
    const kept = Math.exp(-seconds / MEMORY_SECONDS);
    this.secondLongestSeconds = clamp(seconds, kept * this.secondLongestSeconds, kept * this.longestSeconds);
    this.longestSeconds = Math.max(seconds, kept * this.longestSeconds);
  }
}
