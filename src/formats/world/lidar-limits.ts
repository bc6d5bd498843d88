// What a LiDAR's description may ask for, in YAML or SDF.
export const MAX_RAYS = 2_000_000;
export const MAX_RATE_HZ = 1000;
export const MAX_RANGE_METRES = 10_000;
export const DEFAULT_RATE_HZ = 10;
