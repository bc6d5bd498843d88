import { Arena } from '../kernels/arena.js';
import { loadGridBuildKernel } from '../kernels/grid.js';
import { buildField, type GridField } from './grid-field.js';
import { buildLattice, type GridLattice } from './grid-lattice.js';
import type { OccupancyGrid } from './map-source.js';

/** An occupancy grid made ready for matching. It can be posted to a worker, which then shares its memory. */
export interface PreparedGrid {
  readonly kind: 'grid';
  readonly memory: WebAssembly.Memory;
  readonly field: GridField;
  readonly lattice: GridLattice;
}

/** Throws an InputError if the grid has no obstacle. */
export function prepareGrid(grid: OccupancyGrid): PreparedGrid {
  const arena = new Arena();
  const kernel = loadGridBuildKernel(arena);
  const field = buildField(arena, kernel, grid);
  return { kind: 'grid', memory: arena.memory, field, lattice: buildLattice(arena, kernel, field) };
}
