import type { Bus } from '../bus.js';

/** Seconds since the node began. Unlike the node's clock, it never runs back and goes on when `/clock` stops. */
export class SteadyClock {
  private seconds = 0;
  private lastReading: number;
  private readingAtTick = NaN;
  /** What ticks have added while the node's clock stood still. */
  private assumedSeconds = 0;

  constructor(private readonly bus: Pick<Bus, 'now'>) {
    this.lastReading = bus.now();
  }

  now(): number {
    const reading = this.bus.now();
    if (reading === this.lastReading) return this.seconds;
    // Simulated time reads zero until it is first heard.
    if (this.lastReading !== 0 || reading < 1e3)
      this.seconds += Math.max(0, reading - this.lastReading - this.assumedSeconds);
    this.lastReading = reading;
    this.assumedSeconds = 0;
    return this.seconds;
  }

  tick(periodSeconds: number): void {
    this.now();
    if (this.lastReading === this.readingAtTick) {
      this.seconds += periodSeconds;
      this.assumedSeconds += periodSeconds;
    }
    this.readingAtTick = this.lastReading;
  }
}
