import { countLeading } from '../../geometry/scalars.js';

/** Long enough to carry the answer of a slow search forward to the present. */
const KEPT_SECONDS = 20;
const MAX_SAMPLES = 40000;

/** The recent samples of one sensor, in stamp order. */
export class History<Sample extends { readonly stamp: number }> {
  private samples: Sample[] = [];

  get newest(): Sample | undefined {
    return this.samples.at(-1);
  }

  /** The sample must be newer than `newest`. */
  push(sample: Sample): void {
    this.samples.push(sample);
    const half = this.samples.length >> 1;
    if (this.samples.length > MAX_SAMPLES || this.samples[half].stamp < sample.stamp - KEPT_SECONDS) {
      this.samples = this.samples.slice(half);
    }
  }

  /** The samples on either side of a stamp, or the last two for a later one. */
  around(stamp: number): [Sample, Sample] | undefined {
    const { samples } = this;
    if (samples.length < 2 || stamp < samples[0].stamp) return undefined;
    const before = countLeading(samples.length - 2, (index) => samples[index + 1].stamp <= stamp);
    return [samples[before], samples[before + 1]];
  }
}
