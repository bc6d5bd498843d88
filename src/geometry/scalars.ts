/** In radians. */
export const DEGREE = Math.PI / 180;

/** Standard gravity, in m/s². */
export const GRAVITY = 9.80665;

export const clamp = (value: number, low: number, high: number): number => Math.max(low, Math.min(high, value));

export const clampMagnitude = (value: number, limit: number): number => clamp(value, -limit, limit);

/** How many of the indices below `length` pass a test that, once failed, fails for all later ones. */
export function countLeading(length: number, passes: (index: number) => boolean): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The chance that a standard normal value exceeds `z`, to 0.3%: Börjesson and Sundberg's approximation (1979). */
export function normalTail(z: number): number {
  if (z < 0) return 1 - normalTail(-z);
  return Math.exp((-z * z) / 2) / (Math.sqrt(2 * Math.PI) * (0.661 * z + 0.339 * Math.sqrt(z * z + 5.51)));
}
