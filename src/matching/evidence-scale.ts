// How scores of one scan compare. The best of the wrong places on a map has another just behind it, while the true
// place stands out by a ratio, however much of the view is hidden. Between near-perfect fits a small difference tells.

const GOOD_SCORE = 0.8;
const GOOD_SLOPE = 1.5;
const LEAST_SCORE = 0.05;

/** The lead in evidence over every other place that it takes to be trusted. */
export const CLEAR_LEAD = 0.28;

/** The part of the evidence that comes from fitting nearly perfectly. */
export const excellenceOf = (score: number): number => GOOD_SLOPE * Math.max(0, score - GOOD_SCORE);

export const evidenceOf = (score: number): number => Math.log(Math.max(LEAST_SCORE, score)) + excellenceOf(score);

/** A search that lists no rival should go on until it finds one, or has shown that none scores above this. */
export function clearScore(bestScore: number): number {
  const target = evidenceOf(bestScore) - 1.2 * CLEAR_LEAD;
  let [low, high] = [0, bestScore];
  while (high - low > 1e-3) {
    const middle = (low + high) / 2;
    if (evidenceOf(middle) > target) high = middle;
    else low = middle;
  }
  return low;
}
