/** A gap is longer than so many usual periods and this. */
const GAP = { periods: 3, seconds: 0.2 };

/** Losses are judged over so many messages, of which this share must be a whole number of periods apart. */
const STEADY = { least: 30, most: 100, share: 0.9, slack: 0.15 };

/** How regularly one sensor's stamps have come. */
export class Cadence {
  messages = 0;
  gaps = 0;
  longestGapSeconds = 0;
  /** Those that a steady sensor must have sent, and that did not come. A gap is not counted. */
  dropped = 0;
  /** Of late. */
  droppedShare = 0;
  private recent: number[] = [];
  private periods = 0;
  private seconds = 0;

  /** Between the gaps. */
  get rateHz(): number | null {
    return this.periods > 0 ? this.periods / this.seconds : null;
  }

  /** Takes the time since the message before, if that is known. */
  add(seconds: number): void {
    this.messages++;
    if (!(seconds > 0 && seconds < Infinity)) return;
    // A few stamps that came in a burst are no measure of the usual period.
    const isGap = this.seconds > 1 && seconds > (GAP.periods * this.seconds) / this.periods + GAP.seconds;
    if (isGap) {
      this.gaps++;
      this.longestGapSeconds = Math.max(this.longestGapSeconds, seconds);
    } else {
      this.periods++;
      this.seconds += seconds;
      if (this.recent.push(seconds) === (this.periods <= STEADY.least ? STEADY.least : STEADY.most))
        this.countDropped();
    }
  }

  private countDropped(): void {
    const steps = this.recent.splice(0).sort((a, b) => a - b);
    const periods = steps.map((seconds) => seconds / steps[Math.floor(steps.length / 5)]);
    const whole = periods.filter((count) => count > 0.5 && Math.abs(count - Math.round(count)) < STEADY.slack);
    const dropped =
      whole.length < STEADY.share * steps.length ? 0 : whole.reduce((sum, count) => sum + Math.round(count) - 1, 0);
    this.dropped += dropped;
    this.droppedShare = dropped / (dropped + steps.length);
  }
}
