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

/** The geometry of a back end, for one world. */
export interface Tracer {
  /** The result is overwritten by the next call. */
  trace(rays: SweepRays): Hits;
}
