import type { Pose } from '../geometry/pose.js';

/** One deskewed scan, and where it was taken. */
export interface View {
  /** Tells a robot's LiDARs apart. */
  readonly lidar: number;
  /** Since the run began. */
  readonly travelMetres: number;
  readonly mapFromSensor: Pose;
  /** x, y, z triples about the sensor, along the base's axes. For a grid, z is 0. They may be read from a file. */
  readonly points: () => Float32Array;
}

/** A run's views in order of time, from the first at each call. */
export type Views = () => Iterable<View> | AsyncIterable<View>;
