import type { Vec3 } from '../geometry/pose.js';
import { RAY_FLOATS } from '../kernels/rays.js';

/** A column's pose: worldFromSensor's rotation, row-major, then its position. */
export const COLUMN_FLOATS = 12;

/** The rays of one sweep, ring-major. A column is the rays that fire together. */
export interface SweepRays {
  /** Unit x, y, z per ray, in the sensor's frame. */
  readonly directions: Float32Array;
  readonly columnPoses: Float64Array;
  readonly startSeconds: number;
  /** Per column, rising from 0. */
  readonly offsetSeconds: Float32Array;
  readonly reachMetres: number;
}

/** Per ray, the distance to the first surface and the index of its body: infinity and -1 where there is none. */
export interface Hits {
  readonly ranges: Float32Array;
  readonly bodies: Int32Array;
}

export const LIDAR_BACKENDS = ['auto', 'gl', 'raycast'] as const;
export type LidarBackend = (typeof LIDAR_BACKENDS)[number];

/** The geometry of a back end, for one world. */
export interface Tracer {
  /** The result is overwritten by the next call. */
  trace(rays: SweepRays): Hits;
}

/** Fills `rays` in the ray kernel's layout, in a frame that is the world's moved to `sceneOrigin`. */
export function writeRays(sweep: SweepRays, sceneOrigin: Vec3, rays: Float32Array): void {
  const { directions, columnPoses: poses, offsetSeconds, reachMetres } = sweep;
  const count = directions.length / 3;
  const columns = offsetSeconds.length;
  const spanSeconds = offsetSeconds[columns - 1];
  const phasePerSecond = spanSeconds > 0 ? 1 / spanSeconds : 0;
  const [originX, originY, originZ] = sceneOrigin;
  for (let ringStart = 0; ringStart < count; ringStart += columns) {
    for (let column = 0; column < columns; column++) {
      const ray = ringStart + column;
      const pose = column * COLUMN_FLOATS;
      const at = ray * RAY_FLOATS;
      const x = directions[ray * 3];
      const y = directions[ray * 3 + 1];
      const z = directions[ray * 3 + 2];
      rays[at] = poses[pose + 9] - originX;
      rays[at + 1] = poses[pose + 10] - originY;
      rays[at + 2] = poses[pose + 11] - originZ;
      rays[at + 3] = offsetSeconds[column] * phasePerSecond;
      rays[at + 4] = poses[pose] * x + poses[pose + 1] * y + poses[pose + 2] * z;
      rays[at + 5] = poses[pose + 3] * x + poses[pose + 4] * y + poses[pose + 5] * z;
      rays[at + 6] = poses[pose + 6] * x + poses[pose + 7] * y + poses[pose + 8] * z;
      rays[at + 7] = reachMetres;
    }
  }
}
