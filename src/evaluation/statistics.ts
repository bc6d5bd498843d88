import type * as MathJs from 'mathjs';
import { require } from '../formats/commonjs.js';

/** Loads on first use. Its one-file build takes a quarter of the time of the module tree, and half the memory. */
export const mathjs = (): typeof MathJs => require('mathjs/lib/browser/math.js') as typeof MathJs;

/** Between two values it interpolates, as NumPy does. */
export function quantile(sorted: ArrayLike<number>, share: number): number {
  const rank = share * (sorted.length - 1);
  const [below, above] = [sorted[Math.floor(rank)], sorted[Math.ceil(rank)]];
  return below + (rank % 1) * (above - below);
}

/** evo's statistics, by its names. */
export type Statistics = Readonly<Record<'rmse' | 'mean' | 'median' | 'std' | 'min' | 'max' | 'sse', number>>;

export function statisticsOf(values: number[]): Statistics {
  const { mean, std, sum } = mathjs();
  const sorted = Float64Array.from(values).sort();
  const sse = sum(values.map((value) => value * value));
  return {
    rmse: Math.sqrt(sse / values.length),
    mean: mean(values),
    median: quantile(sorted, 0.5),
    std: Number(std(values, 'uncorrected')),
    min: quantile(sorted, 0),
    max: quantile(sorted, 1),
    sse,
  };
}
