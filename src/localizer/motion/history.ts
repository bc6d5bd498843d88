import { countLeading } from '../../geometry/scalars.js';

/** Long enough to carry the answer of a slow search forward to the present. */
const KEPT_SECONDS = 20;
const MAX_SAMPLES = 40000;

/**
 * Fills `changes` with how much some running total grew from `from` to `to`, and then with both of those later by one
 * `stepSeconds` after another. False unless the sensor was heard throughout.
 */
export type Changes = (from: number, to: number, stepSeconds: number, changes: Float64Array) => boolean;

/** The recent samples of one sensor, in stamp order. They compare only within one stretch between jumps or dropouts. */
export class History<Sample extends { readonly stamp: number; readonly stretch: number }> {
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
    const before = this.indexBefore(stamp);
    return [samples[before], samples[before + 1]];
  }

  changesIn(totalOf: (sample: Sample) => number): Changes {
    return (from, to, stepSeconds, changes) => {
      const { samples } = this;
      const last = to + (changes.length - 1) * stepSeconds;
      const [start, end] = [this.around(from)?.[0], this.around(last)?.[1]];
      if (!start || start.stretch !== end?.stretch || end.stamp < last) return false;
      const addTotals = (first: number, sign: number): void => {
        for (let k = 0, i = this.indexBefore(first); k < changes.length; k++) {
          const stamp = first + k * stepSeconds;
          while (samples[i + 1].stamp < stamp) i++;
          const share = (stamp - samples[i].stamp) / (samples[i + 1].stamp - samples[i].stamp);
          changes[k] += sign * ((1 - share) * totalOf(samples[i]) + share * totalOf(samples[i + 1]));
        }
      };
      changes.fill(0);
      addTotals(to, 1);
      addTotals(from, -1);
      return true;
    };
  }

  private indexBefore(stamp: number): number {
    const { samples } = this;
    // Nearly all that is asked for lies in the newest two steps.
    for (let index = samples.length - 2; index >= Math.max(0, samples.length - 3); index--)
      if (samples[index].stamp <= stamp) return index;
    return countLeading(samples.length - 2, (index) => samples[index + 1].stamp <= stamp);
  }
}
