/** A gap is longer than so many usual periods and this. */
const GAP = { periods: 3, seconds: 0.2 };

/** How regularly one sensor's stamps have come. */
export class Cadence {
  messages = 0;
  gaps = 0;
  longestGapSeconds = 0;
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
    }
  }
}
