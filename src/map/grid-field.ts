// The field that scans are refined and judged on: per cell, the distance to the nearest surface and its facing.
import { InputError } from '../errors.js';
import type { PlanarPose } from '../geometry/pose.js';
import type { Arena } from '../kernels/arena.js';
import type { GridBuildKernel } from '../kernels/grid.js';
import { OBSTACLE_THRESHOLD, type OccupancyGrid } from './map-source.js';

/** Finer cells only record a LiDAR's noise, and are merged. */
const FINEST_CELL_METRES = 0.0199;
/** A finer map doesn't bring scans nearer to its walls: range noise and the walls' own roughness remain. */
const FINEST_GRAIN_METRES = 0.05;
const REACH_GRAINS = 7;
/** Its square must fit in a byte. */
const MAX_REACH_CELLS = 15;
const FACING_GRAINS = 4;
const VECTOR_BYTES = 16;

export interface GridField {
  /** The grid with a margin all round. */
  readonly width: number;
  readonly height: number;
  readonly cellMetres: number;
  /** The field frame starts at the centre of cell (0, 0). */
  readonly mapFromField: PlanarPose;
  /** The scale of the error between a scan and this map, of which every tolerance is a multiple. */
  readonly grainCells: number;
  readonly reachCells: number;
  /** The address of a byte per cell: whether it is free, an obstacle or unknown, and whether it is a surface. */
  readonly classes: number;
  /** The address of a byte per cell: the squared reach less the squared distance to a surface, or 0. */
  readonly nearness: number;
  /** The address of a byte per cell: the nearest surface's facing. */
  readonly facings: number;
}

export function buildField(arena: Arena, kernel: GridBuildKernel, grid: OccupancyGrid): GridField {
  const merge = Math.ceil(FINEST_CELL_METRES / grid.cellMetres);
  const cellMetres = merge * grid.cellMetres;
  const grainCells = Math.max(1, FINEST_GRAIN_METRES / cellMetres);
  const reachCells = Math.min(MAX_REACH_CELLS, Math.round(REACH_GRAINS * grainCells));
  const margin = reachCells + 3;
  const width = VECTOR_BYTES * Math.ceil((Math.ceil(grid.width / merge) + 2 * margin) / VECTOR_BYTES);
  const height = Math.ceil(grid.height / merge) + 2 * margin;
  const [classes, nearness, facings] = [0, 1, 2].map(() => arena.allocate(width * height));

  const row = arena.array(Int8Array, grid.width);
  for (let y = 0; y < grid.height; y++) {
    row.set(grid.cells.subarray(y * grid.width, (y + 1) * grid.width));
    const start = classes + (margin + Math.floor(y / merge)) * width + margin;
    kernel.classifyRow(row.byteOffset, grid.width, start, merge, OBSTACLE_THRESHOLD);
  }
  let surfaceCount = 0;
  for (let y = margin; y < height - margin; y++) surfaceCount += kernel.findSurfaceRow(classes + y * width, width);
  if (surfaceCount === 0) throw new InputError('the map has no obstacle to localize against');

  useStamp(arena, kernel, reachCells);
  kernel.useFacing(Math.round(FACING_GRAINS * grainCells), arena.allocate(kernel.FACING_SCRATCH_BYTES.value));
  for (let at = 0; at < width * height; at += width) kernel.stampRow(classes + at, nearness + at, facings + at, width);

  const { x, y, yaw } = grid.mapFromGrid;
  const shift = (0.5 - margin) * cellMetres;
  const [cosine, sine] = [Math.cos(yaw), Math.sin(yaw)];
  const mapFromField = { x: x + shift * (cosine - sine), y: y + shift * (sine + cosine), yaw };
  return { width, height, cellMetres, mapFromField, grainCells, reachCells, classes, nearness, facings };
}

/** The nearness round a lone surface cell. */
function useStamp(arena: Arena, kernel: GridBuildKernel, reach: number): void {
  const side = 2 * reach + 1;
  const rowBytes = VECTOR_BYTES * Math.ceil(side / VECTOR_BYTES);
  const stamp = arena.array(Uint8Array, side * rowBytes);
  for (let y = 0; y < side; y++) {
    for (let x = 0; x < side; x++)
      stamp[y * rowBytes + x] = Math.max(0, reach ** 2 - (x - reach) ** 2 - (y - reach) ** 2);
  }
  kernel.useStamp(stamp.byteOffset, reach, rowBytes);
}
