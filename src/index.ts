// The library's public surface. docs/library.md describes it.

// Localizing
export { type OpenedLocalizer, openLocalizer, type OpenLocalizerOptions } from './runtime/open-localizer.js';
export type { Localizer } from './localizer/localizer.js';
export { TRUSTED_CONFIDENCE } from './localizer/types.js';
export type {
  Estimate,
  Findings,
  GnssFix,
  ImuSample,
  LocalizerEvent,
  LocalizerSettings,
  LocalizerState,
  Motion,
  NoPoseCause,
  OdometrySample,
  Sweep,
} from './localizer/types.js';
export type { MapSource, OccupancyGrid, PointMap } from './map/map-source.js';

// Simulating
export { readLidar } from './formats/world/lidar-file.js';
export { readWorld } from './formats/world/world-file.js';
export { Lidar, type LidarOptions, type LidarSweep, sweepPoints } from './sim/lidar.js';
export type { LidarSpec } from './sim/lidar-spec.js';
export type { World } from './sim/world.js';

// Both
export { InputError } from './errors.js';
export { compose, fromPlanar, invert, type PlanarPose, type Pose, toPlanar } from './geometry/pose.js';
export type { Log } from './log.js';
export { WAREHOUSE_MAP, WAREHOUSE_WORLD } from './runtime/bundled.js';
