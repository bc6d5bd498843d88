import { REWIND_SECONDS } from '../pose-history.js';
import type { SensorClock, Timeline } from './timeline.js';

const MAX_WAITING_SAMPLES = 200;

/** Passes one sensor's samples on in order and on the timeline. They wait while their clock is in doubt. */
export class SampleStream<Sample extends { readonly stamp: number }> {
  readonly clock: SensorClock;
  /** On the timeline. */
  deliveredStamp = -Infinity;
  private readonly waiting: Sample[] = [];

  constructor(
    name: string,
    private readonly timeline: Timeline,
    private readonly deliver: (sample: Sample) => void,
  ) {
    this.clock = timeline.add(name);
  }

  add(sample: Sample): void {
    const jumped = Math.abs(sample.stamp - this.clock.newestStamp) > REWIND_SECONDS;
    if (this.timeline.hear(this.clock, sample.stamp) === 'repeat') return;
    if (jumped) this.waiting.length = 0;
    if (this.waiting.push(sample) > MAX_WAITING_SAMPLES) this.waiting.shift();
    this.flush();
  }

  flush(): void {
    if (!this.clock.onTimeline) return;
    const { shiftSeconds } = this.clock;
    for (let sample = this.waiting.shift(); sample; sample = this.waiting.shift()) {
      const stamp = sample.stamp + shiftSeconds;
      if (stamp <= this.deliveredStamp) continue;
      this.deliveredStamp = stamp;
      this.deliver(shiftSeconds === 0 ? sample : { ...sample, stamp });
    }
  }

  rewind(): void {
    this.deliveredStamp = -Infinity;
  }
}
