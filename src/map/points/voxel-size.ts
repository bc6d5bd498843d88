import { occupiedVoxels } from './surfels.js';
import type { Workspace } from './voxel-table.js';

/** They double every third step, and a metre is among them. */
const SIZES = Array.from({ length: 25 }, (_, i) => [0.1, 0.125, 0.16][i % 3] * 2 ** Math.floor(i / 3));
/** Past this many voxels, preparing a map would take over a gigabyte. */
const MAX_VOXELS = 9_000_000;
/** Voxels are as wide as the gaps between the points once doubling them leaves less than this share. */
const FILLED_SHARE = 0.45;
/** On a regular lattice that holds a step too early: points must also have begun to share voxels. */
const MERGED_SHARE = 0.95;
/** A map that no size up to this fills is lines and scatter, such as a single scan. */
const SPARSEST_METRES = 1;
const SCATTER_METRES = 0.2;
const SAMPLE_POINTS = 500_000;
const SAMPLE_COLUMN_METRES = 16;

/** The smallest voxel that the map's points fill surfaces with, and that keeps it within memory. */
export function chooseVoxelMetres(space: Workspace, points: Float32Array, sample = sampleColumns(points)): number {
  const counts: number[] = [];
  const countAt = (step: number): number => (counts[step] ??= occupiedVoxels(space, sample, 3, SIZES[step]).count);
  const isFilled = (step: number): boolean =>
    countAt(step + 3) < FILLED_SHARE * countAt(step) &&
    (step === 0 || countAt(step) < MERGED_SHARE * countAt(step - 1));
  const filled = SIZES.find((metres, step) => metres <= SPARSEST_METRES && isFilled(step));
  const wanted = filled ?? SCATTER_METRES;
  const fits = (step: number): boolean => countAt(step) * points.length <= MAX_VOXELS * sample.length;
  return SIZES.find((metres, step) => metres >= wanted && fits(step)) ?? SIZES[SIZES.length - 1];
}

/** Whole columns of the map, picked by a hash, so that the sample is as dense as the map. */
export function sampleColumns(points: Float32Array): Float32Array {
  const share = (3 * SAMPLE_POINTS) / points.length;
  if (share > 0.5) return points;
  const sample = new Float32Array(Math.min(points.length, 12 * SAMPLE_POINTS));
  const columnOf = (metres: number): number => Math.floor(metres / SAMPLE_COLUMN_METRES);
  let filled = 0;
  for (let i = 0; i < points.length && filled < sample.length; i += 3) {
    const column = Math.imul(columnOf(points[i]), 0x2c1b3c6d) + Math.imul(columnOf(points[i + 1]), 0x297a2d39);
    if (Math.imul(column ^ (column >>> 15), 0x735a2d97) >>> 0 > share * 2 ** 32) continue;
    for (let axis = 0; axis < 3; axis++) sample[filled++] = points[i + axis];
  }
  // A small, dense map has too few columns to sample.
  return filled < SAMPLE_POINTS ? points : sample.subarray(0, filled);
}
