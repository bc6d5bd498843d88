// A map's points as surfels, one per voxel, and the truncated distance field about them.
import { transformPoints } from '../../geometry/cloud.js';
import type { Quat } from '../../geometry/pose.js';
import { SCRATCH_BYTES } from '../../kernels/cloud.js';
import { VoxelTable, type Workspace } from './voxel-table.js';

const CHUNK_POINTS = 16384;
const CHUNK_BRICKS = 512;

export interface Surfels {
  readonly table: VoxelTable;
  /** The centroid's x, y, z and then the bits of a packed plane, for each voxel. */
  readonly values: Float32Array;
}

/** Calls `visit` on the points a chunk at a time, so that they are never in the arena all at once. */
function inChunks(
  { arena }: Workspace,
  points: Float32Array,
  stride: number,
  turn: Quat | undefined,
  visit: (address: number, count: number, strideBytes: number) => void,
): void {
  const chunk = arena.array(Float32Array, CHUNK_POINTS * stride + 1);
  for (let start = 0; start < points.length; start += CHUNK_POINTS * stride) {
    const part = points.subarray(start, start + CHUNK_POINTS * stride);
    if (turn) transformPoints({ position: [0, 0, 0], orientation: turn }, part, chunk);
    else chunk.set(part);
    visit(chunk.byteOffset, part.length / stride, 4 * stride);
  }
}

/** The voxels that hold a point, and how many they are. `stride` is the floats from one point to the next. */
export function occupiedVoxels(
  space: Workspace,
  points: Float32Array,
  stride: number,
  voxelMetres: number,
  turn?: Quat,
): { table: VoxelTable; count: number } {
  const table = new VoxelTable(space, voxelMetres);
  inChunks(space, points, stride, turn, (address, count, strideBytes) => {
    table.reserve(count);
    space.kernel.markVoxels(table.address, address, count, strideBytes);
  });
  return { table, count: space.kernel.rankVoxels(table.address) };
}

/** They have no planes until they are fitted. Points with a stride of 3 may be given a `turn` first. */
export function surfelsOf(
  space: Workspace,
  points: Float32Array,
  stride: number,
  voxelMetres: number,
  turn?: Quat,
): Surfels {
  const { table, count } = occupiedVoxels(space, points, stride, voxelMetres, turn);
  const { byteOffset } = table.allocateValues(16 * count);
  inChunks(space, points, stride, turn, (...chunk) => space.kernel.sumPoints(table.address, ...chunk));
  space.kernel.finishCentroids(table.address);
  return { table, values: space.arena.view(Float32Array, byteOffset, 4 * count) };
}

export function fitPlanes({ arena, kernel }: Workspace, { table }: Surfels, coarser?: BuiltField): void {
  kernel.fitPlanes(table.address, coarser?.table.address ?? 0, arena.allocate(SCRATCH_BYTES));
}

export interface BuiltField {
  readonly table: VoxelTable;
  readonly valueBytes: number;
}

/** The surfels must have their planes. */
export function buildField(space: Workspace, { table: surfels }: Surfels): BuiltField {
  const { arena, kernel } = space;
  const scratch = arena.allocate(SCRATCH_BYTES);
  const table = new VoxelTable(space, surfels.voxelMetres);
  for (let first = 0; first < surfels.brickCount; first += CHUNK_BRICKS) {
    table.reserve(27 * CHUNK_BRICKS);
    kernel.reachBricks(table.address, surfels.address, first, Math.min(surfels.brickCount, first + CHUNK_BRICKS));
  }
  // Room for full bricks costs addresses only, since pages that are never written take no memory.
  table.allocateValues(256 * table.brickCount);
  return { table, valueBytes: 4 * kernel.fillField(table.address, surfels.address, scratch) };
}
