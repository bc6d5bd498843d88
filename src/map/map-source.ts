import type { Cloud } from '../geometry/cloud.js';
import type { PlanarPose } from '../geometry/pose.js';

export const UNKNOWN_CELL = -1;
export const FREE_CELL = 0;
export const OCCUPIED_CELL = 100;
/** Cells from this value up are obstacles: map_server's usual `occupied_thresh`. */
export const OBSTACLE_THRESHOLD = 65;

/** The most that is read or made. */
export const MAX_GRID_CELLS = 400_000_000;

export interface OccupancyGrid {
  readonly kind: 'grid';
  readonly width: number;
  readonly height: number;
  readonly cellMetres: number;
  /** The grid frame starts at the outer corner of cell (0, 0). */
  readonly mapFromGrid: PlanarPose;
  /** Percent occupied, or UNKNOWN_CELL, at `y * width + x`. */
  readonly cells: Int8Array;
}

export interface PointMap extends Cloud {
  readonly kind: 'points';
}

/** A map as the user has it, before it is prepared for matching. */
export type MapSource = OccupancyGrid | PointMap;
