// Puts every sensor's stamps on one clock, the leading LiDAR's, and notices when that clock is set back.
import { REWIND_SECONDS } from '../pose-history.js';
import { Cadence } from './cadence.js';
import type { SteadyClock } from './steady-clock.js';

/** Transport delays explain less than this. Stamps further apart come from different clocks. */
const OTHER_CLOCK_SECONDS = 3;
/** A lead or lag that is worth a diagnostic, and the jitter allowed in a clock's offset. */
const SKEW_SECONDS = 0.5;
const SCANS_TO_CONFIRM_OFFSET = 5;
/** Scans that arrive closer together were held up on the way, and say nothing new about a clock. */
const BURST_SECONDS = 0.09;
export const SILENT_SECONDS = 2;
/** How long a passing fault stays in the diagnostics. */
export const REMEMBERED_SECONDS = 5;

/**
 * `repeat`: no later than the one before. `stray`: not on the timeline, or not yet known to be.
 * `rewound`: usable, and the timeline has begun again with it.
 */
export type StampVerdict = 'usable' | 'repeat' | 'stray' | 'rewound';

/** What is known of the clock behind one stream of messages. Times named `...At` are on the steady clock. */
export class SensorClock {
  readonly cadence = new Cadence();
  newestStamp = -Infinity;
  heardAt = -Infinity;
  /** Added to its stamps, it puts them on the timeline. */
  shiftSeconds = 0;
  /** How long after its stamp a message is complete. */
  spanSeconds = 0;
  onTimeline = false;
  /** The shift that the arrival times suggest, and for how many scans they have. */
  skew = { seconds: 0, scans: 0, countedAt: -Infinity };
  disorderedAt = -Infinity;

  constructor(readonly name: string) {}

  /** Its reading when the steady clock read zero. */
  get epoch(): number {
    return this.newestStamp + this.spanSeconds - this.heardAt;
  }
}

export class Timeline {
  private readonly clocks = new Set<SensorClock>();
  private leader?: SensorClock;
  /** One odd stamp on the leader is a glitch. A second that follows on from it is a jump. */
  private oddStamp = NaN;
  private newest = { stamp: -Infinity, heardAt: 0 };

  constructor(private readonly steady: SteadyClock) {}

  add(name: string): SensorClock {
    const clock = new SensorClock(name);
    this.clocks.add(clock);
    return clock;
  }

  remove(clock: SensorClock): void {
    this.clocks.delete(clock);
  }

  /** The time now, as far as the sensors tell. */
  present(): number {
    return this.newest.stamp + this.steady.now() - this.newest.heardAt;
  }

  hearScan(clock: SensorClock, stamp: number): StampVerdict {
    const now = this.steady.now();
    if (!this.leader || now - this.leader.heardAt > SILENT_SECONDS) this.leader = clock;
    if (clock !== this.leader) return this.hear(clock, stamp);

    const step = stamp - clock.newestStamp;
    const leapt = Number.isFinite(step) && step > now - clock.heardAt + OTHER_CLOCK_SECONDS;
    if (step <= 0 || leapt) {
      const odd = leapt || step < -REWIND_SECONDS;
      const followsOn = stamp > this.oddStamp && stamp - this.oddStamp < now - clock.disorderedAt + OTHER_CLOCK_SECONDS;
      if (!(odd && followsOn)) {
        clock.disorderedAt = now;
        if (odd) this.oddStamp = stamp;
        return odd ? 'stray' : 'repeat';
      }
    }
    const rewound = step < 0 || (!clock.onTimeline && stamp < this.newest.stamp - OTHER_CLOCK_SECONDS);
    if (rewound) this.newest.stamp = -Infinity;
    this.oddStamp = NaN;
    clock.cadence.add(step);
    clock.newestStamp = stamp;
    clock.heardAt = now;
    clock.onTimeline = true;
    this.advance(clock);
    for (const other of this.clocks) if (other !== clock) this.compare(other, true);
    return rewound ? 'rewound' : 'usable';
  }

  /** For anything but the leading LiDAR. */
  hear(clock: SensorClock, stamp: number): Exclude<StampVerdict, 'rewound'> {
    const step = stamp - clock.newestStamp;
    if (step <= 0 && step >= -REWIND_SECONDS) {
      clock.disorderedAt = this.steady.now();
      return 'repeat';
    }
    if (step < 0 || step > OTHER_CLOCK_SECONDS) clock.onTimeline = false;
    clock.cadence.add(step);
    clock.newestStamp = stamp;
    clock.heardAt = this.steady.now();
    if (!clock.onTimeline) this.compare(clock, false);
    if (!clock.onTimeline) return 'stray';
    this.advance(clock);
    return 'usable';
  }

  problems(): string[] {
    const now = this.steady.now();
    const problems: string[] = [];
    for (const clock of this.clocks) {
      const { name, skew, shiftSeconds } = clock;
      if (now - clock.disorderedAt < REMEMBERED_SECONDS)
        problems.push(`Some stamps on ${name} repeat or are out of order; those messages are skipped.`);
      if (!this.leader || clock === this.leader || now - clock.heardAt > SILENT_SECONDS) continue;
      if (Math.abs(skew.seconds) < SKEW_SECONDS || (clock.onTimeline && skew.scans < SCANS_TO_CONFIRM_OFFSET)) continue;
      const gap = `${Math.abs(skew.seconds).toFixed(1)} s ${skew.seconds > 0 ? 'behind' : 'ahead of'}`;
      const cause =
        shiftSeconds === 0
          ? 'one of them is delayed, or their clocks differ'
          : 'they are on different clocks, and are lined up by arrival time, which is less exact';
      problems.push(`Stamps on ${name} are ${gap} those on ${this.leader.name}: ${cause}.`);
    }
    return problems;
  }

  private advance(clock: SensorClock): void {
    const stamp = clock.newestStamp + clock.shiftSeconds;
    if (stamp <= this.newest.stamp) return;
    this.newest.stamp = stamp;
    this.newest.heardAt = clock.heardAt;
  }

  private compare(clock: SensorClock, atScan: boolean): void {
    const { leader } = this;
    if (!leader || !(Math.abs(leader.heardAt - clock.heardAt) <= SILENT_SECONDS)) return;
    const seconds = leader.epoch + leader.shiftSeconds - clock.epoch;
    const { skew } = clock;
    if (atScan && leader.heardAt - skew.countedAt >= BURST_SECONDS) {
      skew.countedAt = leader.heardAt;
      skew.scans = Math.abs(seconds - skew.seconds) < SKEW_SECONDS ? skew.scans + 1 : 1;
      skew.seconds += (seconds - skew.seconds) / Math.min(skew.scans, SCANS_TO_CONFIRM_OFFSET);
    }
    if (Math.abs(seconds) < OTHER_CLOCK_SECONDS && Math.abs(seconds - clock.shiftSeconds) > Math.abs(seconds))
      clock.shiftSeconds = 0;
    clock.onTimeline = Math.abs(seconds - clock.shiftSeconds) < OTHER_CLOCK_SECONDS;
    const confirmed = skew.scans >= SCANS_TO_CONFIRM_OFFSET && Math.abs(seconds - skew.seconds) < SKEW_SECONDS;
    if (clock.onTimeline || !confirmed) return;
    clock.shiftSeconds = skew.seconds;
    clock.onTimeline = true;
  }
}
