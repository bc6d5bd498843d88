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
