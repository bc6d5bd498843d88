/** In radians. */
export const DEGREE = Math.PI / 180;

/** Standard gravity, in m/s². */
export const GRAVITY = 9.80665;

export const clamp = (value: number, low: number, high: number): number => Math.max(low, Math.min(high, value));

export const clampMagnitude = (value: number, limit: number): number => clamp(value, -limit, limit);
