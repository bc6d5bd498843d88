// The source of the search's compute shaders, and the sizes of the structures that it declares.
import { readFileSync } from 'node:fs';
import { TILE_BYTES, TILE_NODES } from '../../../map/points/search-tier.js';
import { MAX_BATCH_PATCHES } from '../../../matching/points/patch-pool.js';
import { BLOCK_YAWS, MAX_SECTORS, MAX_YAWS, NODE_YAWS } from '../../../matching/points/search-job.js';
import { SEARCH_POINTS } from '../../../matching/points/search-points.js';

export const GROUP_SIZE = 64;
/** A patch reaches this many layers of tiles, and so many tiles in each. */
const [LAYERS, SIDES] = [64, 8];
const PATCH_NODES = TILE_NODES[0] * TILE_NODES[1] * TILE_NODES[2];
export const SLOTS_PER_PATCH = MAX_SECTORS * PATCH_NODES;
const SLOTS = MAX_BATCH_PATCHES * SLOTS_PER_PATCH;

/** The words of `Report`. */
export const Report = { LeafGroups: 0, Offered: 1, WordsScored: 2, Lookups: 3, LeafCount: 4, Leaves: 6 } as const;
/** Where `Batch.yawMasks` starts. */
export const YAW_MASKS_BYTE = 64 + LAYERS + 4 + 12 * MAX_BATCH_PATCHES;
/** Where `Points.ofLeaves` starts. */
export const LEAF_POINTS_BYTE = 4 * MAX_YAWS * SEARCH_POINTS;

/** In the order of their bindings. */
export const bufferBytes = (frontierNodes: number): Record<'batch' | 'points' | 'work' | 'report', number> => ({
  batch: YAW_MASKS_BYTE + 8 * MAX_BATCH_PATCHES,
  points: (1 + NODE_YAWS) * LEAF_POINTS_BYTE,
  work: 4 * (MAX_BATCH_PATCHES * (4 * MAX_YAWS + LAYERS * SIDES + 1) + SLOTS + 4 * Math.ceil(frontierNodes / 4)),
  report: 4 * Report.Leaves + 8 * SLOTS,
});

export function shaderSource(frontierNodes: number): string {
  const shared = { MAX_BATCH_PATCHES, MAX_SECTORS, MAX_YAWS, NODE_YAWS, SEARCH_POINTS, TILE_BYTES, PATCH_NODES };
  const constants = { ...shared, BLOCK_YAWS, GROUP_SIZE, LAYERS, SIDES, SLOTS, FRONTIER_NODES: frontierNodes };
  const declarations = Object.entries(constants).map(([name, value]) => `const ${name} = ${value}u;`);
  return declarations.join(' ') + readFileSync(new URL('../../../kernels/cloud-search.wgsl', import.meta.url), 'utf8');
}
