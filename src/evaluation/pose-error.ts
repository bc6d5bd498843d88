// Absolute and relative pose error, as evo (Grupp, 2017) defines them.
import { between, metresBetween, radiansBetween } from '../geometry/pose.js';
import { DEGREE } from '../geometry/scalars.js';
import type { PosePair } from './alignment.js';
import { type Statistics, statisticsOf } from './statistics.js';

export interface PoseError {
  readonly metres: number;
  readonly degrees: number;
}

export interface ErrorStatistics {
  readonly pairs: number;
  readonly metres: Statistics;
  readonly degrees: Statistics;
}

export const errorOf = ({ estimate, reference }: PosePair): PoseError => ({
  metres: metresBetween(estimate, reference),
  degrees: radiansBetween(estimate, reference) / DEGREE,
});

function summarize(errors: readonly PoseError[]): ErrorStatistics | null {
  if (errors.length === 0) return null;
  const of = (unit: keyof PoseError): Statistics => statisticsOf(errors.map((error) => error[unit]));
  return { pairs: errors.length, metres: of('metres'), degrees: of('degrees') };
}

export const absoluteError = (pairs: readonly PosePair[]): ErrorStatistics | null => summarize(pairs.map(errorOf));

/** The error in the motion from each pair to the next. */
export const relativeError = (pairs: readonly PosePair[]): ErrorStatistics | null =>
  summarize(
    pairs.slice(1).map((to, i) =>
      errorOf({
        estimate: between(pairs[i].estimate, to.estimate),
        reference: between(pairs[i].reference, to.reference),
      }),
    ),
  );

/** The pairs at which the reference has gone another so many metres. */
export function everyMetres(pairs: readonly PosePair[], metres: number): PosePair[] {
  let travelled = 0;
  return pairs.filter(({ reference }, i) => {
    if (i > 0) travelled += metresBetween(pairs[i - 1].reference, reference);
    if (travelled < metres) return false;
    travelled = 0;
    return true;
  });
}
