import type { PosePair } from '../alignment.js';
import { hasEstimate, type Moment } from '../comparison.js';
import { errorOf, type PoseError } from '../pose-error.js';

/** Errors nearer in time than this are one peak. */
const APART_SECONDS = 5;

/** The highest peaks of the error, worst first. */
export function worstMoments(moments: readonly Moment[], unit: keyof PoseError, count: number): (Moment & PosePair)[] {
  let left = moments.filter(hasEstimate).map((moment) => ({ moment, error: errorOf(moment)[unit] }));
  const peaks: (Moment & PosePair)[] = [];
  while (left.length > 0 && peaks.length < count) {
    const peak = left.reduce((worst, each) => (each.error > worst.error ? each : worst)).moment;
    peaks.push(peak);
    left = left.filter(({ moment }) => Math.abs(moment.seconds - peak.seconds) > APART_SECONDS);
  }
  return peaks;
}
