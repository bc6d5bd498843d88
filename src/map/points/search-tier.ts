// One tier of the search pyramid: a map's occupancy at the size of a leaf and of a node, which is 4 leaves a side.
//
// Steep surfaces and level ones are separate channels, so that the ground is no match for a wall. A tile covers
// 16 x 8 x 1 nodes of one channel, and repeats its neighbours in +x and +y so that no read crosses an edge:
//   bytes 0 to 2047     [phase 8][row 8][column 32]: bit b says whether the window of 8 x 8 x 6 cells is occupied that
//                       starts at node (column, row + b), moved by two cells along each axis whose bit `phase` has.
//   bytes 2048 to 4095  [row 16][column 32]: a 32-bit offset to the node's leaf brick.
// A leaf brick is [z 8][y 8] bytes with a bit per x: whether the 2 x 2 x 2 cells that start there are occupied.
// Steep tiles come first. Each has a subnode tile, [phase 4][row 24][column 64]: bit b says whether the window of
// 4 x 4 x 8 cells is occupied that starts at cell (2 column, 2 (row + b)), moved by one cell along each axis whose bit `phase` has.
// Tile 0 and brick 0 are empty. Blocks are the nodes of cells that are 4 times as wide, and have the first half of
// such tiles.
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
/** A block is this many nodes along x and y, and a district this many patches. */
export const BLOCK_NODES = 4;

const DIRECTORY_BYTE = 2048;
const BRICK_BYTES = 64;
const SUBNODE = { phases: 4, rows: 24, columns: 64, tileBytes: 6144 };
/** A flat surfel is in both channels while the vertical part of its normal is between these. */
const RISE = { leastLevel: 0.5, mostSteep: 0.87 };

export interface SearchTier {
  readonly cellMetres: number;
  /** A voxel table whose bricks are keyed by x, y and 2 z + channel. Its values are the tiles, in the bricks' order. */
  readonly tileTable: number;
  readonly tiles: { readonly address: number; readonly count: number };
  readonly leafBricks: { readonly address: number; readonly bytes: number };
  /** A full one that stands for all level tiles, and then those of tile 0 and the steep ones. */
  readonly subnodeTiles: number;
  /** As `tileTable`. */
  readonly blockTable: number;
  /** Those from which half a scan could meet the map. */
  readonly patches: { readonly count: number };
  /** The x, y, z of each tile of blocks that holds any of those. */
  readonly districts: { readonly address: number; readonly count: number };
}

interface TilePlace {
  readonly x: number;
  readonly y: number;
  readonly layer: number;
}

/** A value for each node of the tiles that have any. `layer` is 2 z + channel. */
class NodeTiles<Values> {
  readonly tiles = new Map<number, TilePlace & { values: Values }>();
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
  const { table, tiles, places } = packTiles(space, nodes, TILE_BYTES);
  const patches = listPatches(nodes);
  const districtList = listDistricts(patches);
  const districts = space.arena.array(Int32Array, districtList.length);
  districts.set(districtList);
  return {
    cellMetres,
    tileTable: table,
    tiles,
    leafBricks: { address: leafBricks.byteOffset, bytes: leafBricks.length },
    subnodeTiles: packSubnodes(
      space,
      nodes,
      bricks,
      places.filter(({ layer }) => (layer & 1) === Channel.Steep),
    ),
    blockTable: packTiles(space, poolCells(widened(cells)).nodes, DIRECTORY_BYTE).table,
    patches: { count: patches.length / 3 },
    districts: { address: districts.byteOffset, count: districts.length / 3 },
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

/** The cells of blocks: each is a plane of a node. */
function widened(cells: NodeTiles<Uint16Array>): NodeTiles<Uint16Array> {
  const wide = new NodeTiles(() => new Uint16Array(4 * 128));
  for (const { x, y, layer, values } of cells.tiles.values()) {
    for (let i = 0; i < values.length; i++) {
      if (values[i] === 0) continue;
      const [nodeX, nodeY] = [16 * x + ((i >> 2) & 15), 8 * y + (i >> 6)];
      const planes = wide.ofNode(nodeX >> 2, nodeY >> 2, layer);
      planes[4 * placeOf(nodeX >> 2, nodeY >> 2) + (i & 3)] |= 1 << (4 * (nodeY & 3) + (nodeX & 3));
    }
  }
  return wide;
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

function packTiles(
  space: Workspace,
  nodes: NodeTiles<Uint32Array>,
  tileBytes: number,
): { table: number; tiles: SearchTier['tiles']; places: TilePlace[] } {
  const wanted = new NodeTiles(() => true);
  for (const { x, y, layer } of nodes.tiles.values()) {
    for (let side = 0; side < 4; side++) wanted.ofNode(16 * (x - (side & 1)), 8 * (y - (side >> 1)), layer);
  }
  const places = [...wanted.tiles.values()].sort((a, b) => (a.layer & 1) - (b.layer & 1));
  const table = new VoxelTable(space, 0);
  table.reserve(wanted.tiles.size);
  const bytes = table.allocateValues((wanted.tiles.size + 1) * tileBytes);
  const words = new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  const columns = new Uint16Array(8 * 32);
  for (const { x, y, layer } of places) {
    space.kernel.insertBrick(table.address, x, y, layer);
    const start = table.brickCount * tileBytes;
    columns.fill(0);
    for (let side = 0; side < 4; side++) {
      const values = nodes.find(x + (side & 1), y + (side >> 1), layer);
      for (let place = 0; values && place < 128; place++) {
        if (values[place] === 0) continue;
        const column = 16 * (side & 1) + (place & 15);
        const row = 8 * (side >> 1) + (place >> 4);
        if (tileBytes > DIRECTORY_BYTE)
          words[(start + DIRECTORY_BYTE) / 4 + 32 * row + column] = (values[place] >>> 8) * BRICK_BYTES;
        for (let phase = 0; phase < 8; phase++) columns[32 * phase + column] |= ((values[place] >> phase) & 1) << row;
      }
    }
    for (let i = 0; i < DIRECTORY_BYTE; i++) bytes[start + i] = columns[32 * (i >> 8) + (i & 31)] >> ((i >> 5) & 7);
  }
  const tiles = { address: bytes.byteOffset, count: wanted.tiles.size + 1 };
  return { table: table.address, tiles, places };
}

/** Returns the address of the tiles, for `places` after a full one and an empty one. */
function packSubnodes(
  { arena }: Workspace,
  nodes: NodeTiles<Uint32Array>,
  bricks: Uint8Array,
  places: TilePlace[],
): number {
  const windows = subnodeWindows(bricks);
  const bytes = arena.array(Uint8Array, (places.length + 2) * SUBNODE.tileBytes).fill(255, 0, SUBNODE.tileBytes);
  const columns = new Int32Array(SUBNODE.phases * SUBNODE.columns);
  places.forEach(({ x, y, layer }, number) => {
    columns.fill(0);
    for (let side = 0; side < 4; side++) {
      const values = nodes.find(x + (side & 1), y + (side >> 1), layer);
      for (let place = 0; values && place < 128; place++) {
        for (let starts = windows[values[place] >>> 8]; starts; starts &= starts - 1) {
          const start = 31 - Math.clz32(starts & -starts);
          const cellX = 64 * (side & 1) + 4 * (place & 15) + (start & 3);
          const cellY = 32 * (side >> 1) + 4 * (place >> 4) + (start >> 2);
          columns[SUBNODE.columns * ((cellX & 1) + 2 * (cellY & 1)) + (cellX >> 1)] |= 1 << (cellY >> 1);
        }
      }
    }
    for (let i = 0; i < columns.length; i++) {
      const first = (number + 2) * SUBNODE.tileBytes + SUBNODE.rows * SUBNODE.columns * (i >> 6) + (i & 63);
      for (let row = 0; row < SUBNODE.rows && columns[i] >>> row; row++)
        bytes[first + SUBNODE.columns * row] = columns[i] >>> row;
    }
  });
  return bytes.byteOffset;
}

/** For each leaf brick, 4 x 4 bits: whether the window of a subnode that starts at that cell is occupied. */
function subnodeWindows(bricks: Uint8Array): Uint16Array {
  const windows = new Uint16Array(bricks.length / BRICK_BYTES);
  for (let brick = 1; brick < windows.length; brick++) {
    for (let y = 0; y < 4; y++) {
      let row = 0;
      for (let at = BRICK_BYTES * brick + y, z = 0; z < 7; z++, at += 8) row |= bricks[at] | bricks[at + 2];
      windows[brick] |= ((row | (row >> 2)) & 15) << (4 * y);
    }
  }
  return windows;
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

function listDistricts(patches: number[]): number[] {
  const districts = new Map<number, number[]>();
  for (let i = 0; i < patches.length; i += 3) {
    const [x, y, z] = [patches[i] >> 2, patches[i + 1] >> 2, patches[i + 2]];
    districts.set(keyOf(x, y, z), [x, y, z]);
  }
  return [...districts.values()].flat();
}
