// One tier of the search pyramid: a map's occupancy at the size of a leaf and of a node, which is 4 leaves a side.
//
// Steep surfaces and level ones are separate channels, so that the ground is no match for a wall. A tile covers
// 16 x 8 x 1 nodes of one channel, and repeats its neighbours in +x and +y so that no read crosses an edge:
//   bytes 0 to 2047     [phase 8][row 8][column 32]: bit b says whether the window of 8 x 8 x 6 cells is occupied that
//                       starts at node (column, row + b), moved by two cells along each axis whose bit `phase` has.
//   bytes 2048 to 4095  [row 16][column 32]: a 32-bit offset to the node's leaf brick.
// A leaf brick is [z 8][y 8] bytes with a bit per x: whether the 2 x 2 x 2 cells that start there are occupied.
// Tile 0 and brick 0 are empty.
import { FLAT, riseOf } from '../../kernels/cloud.js';
import type { Surfels } from './surfels.js';
import { VoxelTable, type Workspace } from './voxel-table.js';

export const Channel = { Steep: 0, Level: 1 } as const;
export const NODE_CELLS = 4;
/** The nodes of a tile, and so of a patch of poses, along x, y and z. */
export const TILE_NODES = [16, 8, 1] as const;
export const TILE_BYTES = 4096;
/** How many leaf cells from its pivot a scan's points may lie, along the ground and upwards. */
export const REACH_CELLS = 62;

const BRICK_BYTES = 64;
/** A flat surfel is in both channels while the vertical part of its normal is between these. */
const RISE = { leastLevel: 0.5, mostSteep: 0.87 };

export interface SearchTier {
  readonly cellMetres: number;
  /** A voxel table whose bricks are keyed by x, y and 2 z + channel. Its values are the tiles, in the bricks' order. */
  readonly tileTable: number;
  readonly tiles: { readonly address: number; readonly count: number };
  readonly leafBricks: { readonly address: number; readonly bytes: number };
  /** Tile x, y, z of each patch from which half a scan could meet the map. */
  readonly patches: { readonly address: number; readonly count: number };
}

/** A value for each node of the tiles that have any. `layer` is 2 z + channel. */
class NodeTiles<Values> {
  readonly tiles = new Map<number, { x: number; y: number; layer: number; values: Values }>();
  private lastKey = NaN;
  private last: Values | undefined;

  constructor(private readonly create: () => Values) {}

  find(x: number, y: number, layer: number): Values | undefined {
    return this.tiles.get(keyOf(x, y, layer))?.values;
  }

  ofNode(nodeX: number, nodeY: number, layer: number): Values {
    const key = keyOf(nodeX >> 4, nodeY >> 3, layer);
    if (key === this.lastKey && this.last) return this.last;
    let tile = this.tiles.get(key);
    if (!tile) this.tiles.set(key, (tile = { x: nodeX >> 4, y: nodeY >> 3, layer, values: this.create() }));
    this.lastKey = key;
    return (this.last = tile.values);
  }
}

const keyOf = (x: number, y: number, layer: number): number => x + 2 ** 15 * (y + 2 ** 16 * layer);
const placeOf = (nodeX: number, nodeY: number): number => 16 * (nodeY & 7) + (nodeX & 15);

/** Undefined if the tier would have more than `maxTiles` occupied tiles. */
export function buildTier(
  space: Workspace,
  surfels: Surfels,
  cellMetres: number,
  maxTiles: number,
): SearchTier | undefined {
  const cells = markCells(surfels, cellMetres, maxTiles);
  if (!cells) return undefined;
  const { nodes, bricks } = poolCells(cells);
  const leafBricks = space.arena.array(Uint8Array, bricks.length);
  leafBricks.set(bricks);
  const patchList = listPatches(nodes);
  const patches = space.arena.array(Int32Array, patchList.length);
  patches.set(patchList);
  return {
    cellMetres,
    ...packTiles(space, nodes),
    leafBricks: { address: leafBricks.byteOffset, bytes: leafBricks.length },
    patches: { address: patches.byteOffset, count: patches.length / 3 },
  };
}

/** For each node, four planes of 4 x 4 bits. */
function markCells({ values }: Surfels, cellMetres: number, maxTiles: number): NodeTiles<Uint16Array> | undefined {
  const cells = new NodeTiles(() => new Uint16Array(4 * 128));
  const planes = new Int32Array(values.buffer, values.byteOffset, values.length);
  for (const channel of [Channel.Steep, Channel.Level]) {
    for (let i = 0; i < values.length; i += 4) {
      const plane = planes[i + 3];
      const isOther = channel === Channel.Steep ? riseOf(plane) > RISE.mostSteep : riseOf(plane) < RISE.leastLevel;
      if (plane === 0 || (plane & FLAT && isOther)) continue;
      const x = Math.floor(values[i] / cellMetres);
      const y = Math.floor(values[i + 1] / cellMetres);
      const z = Math.floor(values[i + 2] / cellMetres);
      const tile = cells.ofNode(x >> 2, y >> 2, 2 * (z >> 2) + channel);
      tile[4 * placeOf(x >> 2, y >> 2) + (z & 3)] |= 1 << (4 * (y & 3) + (x & 3));
      if (cells.tiles.size > maxTiles) return undefined;
    }
  }
  return cells;
}

/** Each node gets its leaf brick's number above a byte of phases. */
function poolCells(cells: NodeTiles<Uint16Array>): { nodes: NodeTiles<Uint32Array>; bricks: Uint8Array } {
  const nodes = new NodeTiles(() => new Uint32Array(128));
  let bricks = new Uint8Array(1 << 16);
  let brickCount = 1;
  for (const { x, y, layer, values } of cells.tiles.values()) {
    for (let place = 0; place < 128; place++) {
      const planes = values.subarray(4 * place, 4 * place + 4);
      const octants = octantsOf(planes);
      if (octants === 0) continue;
      // The windows of the nodes up to two before this one reach it.
      for (let side = 0; side < 18; side++) {
        const backX = side % 3;
        const backY = Math.floor(side / 3) % 3;
        const backZ = Math.floor(side / 9);
        const nodeX = 16 * x + (place & 15) - backX;
        const nodeY = 8 * y + (place >> 4) - backY;
        const tile = nodes.ofNode(nodeX, nodeY, layer - 2 * backZ);
        const at = placeOf(nodeX, nodeY);
        tile[at] |= PHASES_REACHING[256 * side + octants];
        if (backX === 2 || backY === 2) continue;
        if (tile[at] < 256) tile[at] |= brickCount++ << 8;
        if (brickCount * BRICK_BYTES > bricks.length) {
          const grown = new Uint8Array(2 * bricks.length);
          grown.set(bricks);
          bricks = grown;
        }
        const corner = (tile[at] >>> 8) * BRICK_BYTES + 32 * backZ + 4 * backY;
        for (let row = 0; row < 16; row++) {
          const bits = (planes[row >> 2] >> (4 * (row & 3))) & 15;
          bricks[corner + 8 * (row >> 2) + (row & 3)] |= bits << (4 * backX);
        }
      }
    }
  }
  bricks = bricks.subarray(0, brickCount * BRICK_BYTES);
  // The last row and plane of a brick are never read, so what they take from the next does no harm.
  for (let i = 0; i < bricks.length - 9; i++) {
    if ((i & 63) >= 55) continue;
    const row = bricks[i] | bricks[i + 1] | bricks[i + 8] | bricks[i + 9];
    bricks[i] = row | (row >> 1);
  }
  return { nodes, bricks };
}

/** A bit for each occupied block of 2 x 2 x 2 cells. */
function octantsOf(planes: Uint16Array): number {
  let octants = 0;
  for (let octant = 0; octant < 8; octant++) {
    const both = planes[(octant >> 1) & 2] | planes[((octant >> 1) & 2) + 1];
    if (both & (0x33 << (2 * (octant & 1) + 4 * (octant & 2)))) octants |= 1 << octant;
  }
  return octants;
}

/** By side and set of octants, the phases of the node on that side whose window holds one of them. */
const PHASES_REACHING = Uint8Array.from({ length: 18 * 256 }, (_, index) => {
  const side = index >> 8;
  const back = [side % 3, Math.floor(side / 3) % 3, Math.floor(side / 9)];
  const windowOctants = [4, 4, 3];
  let phases = 0;
  for (let octant = 0; octant < 8; octant++) {
    for (let phase = 0; phase < 8 && index & (1 << octant); phase++) {
      let reaches = true;
      for (let axis = 0; axis < 3; axis++) {
        const into = 2 * back[axis] + ((octant >> axis) & 1) - ((phase >> axis) & 1);
        reaches &&= into >= 0 && into < windowOctants[axis];
      }
      if (reaches) phases |= 1 << phase;
    }
  }
  return phases;
});

function packTiles(space: Workspace, nodes: NodeTiles<Uint32Array>): Pick<SearchTier, 'tileTable' | 'tiles'> {
  const wanted = new NodeTiles(() => true);
  for (const { x, y, layer } of nodes.tiles.values()) {
    for (let side = 0; side < 4; side++) wanted.ofNode(16 * (x - (side & 1)), 8 * (y - (side >> 1)), layer);
  }
  const table = new VoxelTable(space, 0);
  table.reserve(wanted.tiles.size);
  const bytes = table.allocateValues((wanted.tiles.size + 1) * TILE_BYTES);
  const words = new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  const columns = new Uint16Array(8 * 32);
  for (const { x, y, layer } of wanted.tiles.values()) {
    space.kernel.insertBrick(table.address, x, y, layer);
    const start = table.brickCount * TILE_BYTES;
    columns.fill(0);
    for (let side = 0; side < 4; side++) {
      const values = nodes.find(x + (side & 1), y + (side >> 1), layer);
      for (let place = 0; values && place < 128; place++) {
        if (values[place] === 0) continue;
        const column = 16 * (side & 1) + (place & 15);
        const row = 8 * (side >> 1) + (place >> 4);
        words[(start + TILE_BYTES / 2) / 4 + 32 * row + column] = (values[place] >>> 8) * BRICK_BYTES;
        for (let phase = 0; phase < 8; phase++) columns[32 * phase + column] |= ((values[place] >> phase) & 1) << row;
      }
    }
    for (let i = 0; i < TILE_BYTES / 2; i++) bytes[start + i] = columns[32 * (i >> 8) + (i & 31)] >> ((i >> 5) & 7);
  }
  return { tileTable: table.address, tiles: { address: bytes.byteOffset, count: wanted.tiles.size + 1 } };
}

/** A pivot is at its scan's median height, so it has map within reach both at or above it and at or below it. */
function listPatches(nodes: NodeTiles<Uint32Array>): number[] {
  const columns = new NodeTiles(() => new Set<number>());
  for (const { x, y, layer } of nodes.tiles.values()) {
    for (let dy = -2; dy <= 2; dy++) {
      for (let dx = -1; dx <= 1; dx++) columns.ofNode(16 * (x + dx), 8 * (y + dy), 0).add(layer >> 1);
    }
  }
  const patches: number[] = [];
  for (const { x, y, values } of [...columns.tiles.values()].sort((a, b) => a.y - b.y || a.x - b.x)) {
    const heights = [...values].sort((a, b) => a - b);
    heights.forEach((z, i) => {
      const isBridged = heights[i + 1] - z <= (2 * REACH_CELLS) / NODE_CELLS + 1;
      for (let at = z; at < (isBridged ? heights[i + 1] : z + 1); at++) patches.push(x, y, at);
    });
  }
  return patches;
}
