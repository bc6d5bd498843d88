// What the reader of each world format gives.
import type { Pose } from '../../geometry/pose.js';
import type { LidarSpec } from '../../sim/lidar-spec.js';
import type { World } from '../../sim/world.js';

export interface WorldLidar {
  /** Scoped as in SDF: `model::link::sensor`. */
  readonly name: string;
  readonly spec: LidarSpec;
  readonly worldFromSensor: Pose;
}

export interface WorldFile {
  readonly world: World;
  readonly lidars: readonly WorldLidar[];
}
