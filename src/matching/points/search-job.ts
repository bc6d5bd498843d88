// The poses of one search, and the tables from which the kernel scores them.
//
// A leaf is a yaw and a cell for the pivot. It misses a point unless the map has one of the 2 x 2 x 2 cells where that
// point may then lie. A node is 4 x 4 x 4 cells by 4 yaws, and misses no more points than any of its leaves. A patch
// is a tile of nodes, and is the unit of work. It yields, for each of its 128 places and each sector of
// yaws, the first of the leaves with the fewest misses, if those are within the limit. A leaf is one word:
//   misses << 24 | yaw << 13 | (8 node x + node y) << 6 | 16 cell z + 4 cell y + cell x
// Two more bounds only save work: a subnode is 2 x 2 x 4 cells by 2 yaws, and a block 4 x 4 x 1 nodes by 3 of their yaws.
// A tile of blocks is a district, and its search tells which patches are worth searching at which yaws.
import {
  add,
  fromRotationVector,
  multiply,
  type Pose,
  rotate,
  scale,
  subtract,
  type Vec3,
  yawOf,
} from '../../geometry/pose.js';
import { clampMagnitude } from '../../geometry/scalars.js';
import { SCRATCH_BYTES } from '../../kernels/cloud.js';
import { BLOCK_NODES, NODE_CELLS, type SearchTier, TILE_NODES } from '../../map/points/search-tier.js';
import type { Workspace } from '../../map/points/voxel-table.js';
import type { PoseWindow, Region } from '../matcher.js';
import { FLOOR_POINTS, SEARCH_POINTS, type SearchPoints } from './search-points.js';

/** The counters have six bits. */
export const MAX_MISSES = 63;
export const MAX_SECTORS = 16;
export const NODE_YAWS = 4;
export const MAX_YAWS = 160;
/** A block's outer leaves may then move a point by 3.66 cells, which is under one of its own. */
export const BLOCK_YAWS = 3;
/** A node's outer leaves are 3/8 of its width from its middle, and may move a point by one cell, less rounding. */
const YAW_STEP_CELLS = 2.66;
const UNBOUNDED_CELLS = 1 << 28;
const YAW_COUNT_WORD = 5;
const MISS_LIMIT_WORD = 7;

export const missesOf = (leaf: number): number => leaf >>> 24;

export interface Patches {
  /** The tile x, y, z of each. */
  readonly patches: Int32Array;
  /** Two words for each, with a bit for each block yaw at which it is to be searched. */
  readonly yawMasks: Int32Array;
}

export class SearchJob {
  /**
   * Words: the tile table, the leaf bricks, `nodePoints`, `leafPoints`, points, node yaws, node yaws per sector, the
   * miss limit, then the window's lowest and highest cell, the subnode tiles and `subnodePoints`. From byte 64,
   * the number of points in each layer of tiles.
   */
  readonly header: Int32Array;
  /** [node yaw][point]: byte in the tile << 16 | 4 (8 layer + 2 (tile y + 2) + tile x + 1), tiles from the patch's. */
  readonly nodePoints: Uint32Array;
  /** [pair of leaf yaws][point][2]: bit << 26 | byte in the brick << 21 | byte in the directory << 11 | the same. */
  readonly leafPoints: Uint32Array;
  /** Tells a holder of copies of those two that they are stale. */
  aimCount = 0;
  /** [pair of leaf yaws][point], as `nodePoints`. */
  private readonly subnodePoints: number;
  /** A header and its `nodePoints` for a search whose nodes are the blocks. */
  private readonly blockHeader: Int32Array;
  private readonly blockPoints: number;
  private readonly scratch: number;
  private readonly districtYaws: Int32Array;
  private readonly points: Float32Array;
  private readonly turns: Float32Array;
  private chosen!: SearchPoints;
  /** The lowest and the highest tile x, y, z of the window's patches. */
  private tileBounds: number[][] = [];
  private firstYaw = 0;
  private leafRadians = 0;

  constructor(private readonly space: Workspace) {
    const { arena } = space;
    this.header = arena.array(Int32Array, 32);
    this.nodePoints = arena.array(Uint32Array, MAX_YAWS * SEARCH_POINTS);
    this.leafPoints = arena.array(Uint32Array, NODE_YAWS * MAX_YAWS * SEARCH_POINTS);
    this.subnodePoints = arena.allocate(4 * (NODE_YAWS / 2) * MAX_YAWS * SEARCH_POINTS);
    this.blockHeader = arena.array(Int32Array, 32);
    this.blockPoints = arena.allocate(4 * Math.ceil(MAX_YAWS / BLOCK_YAWS) * SEARCH_POINTS);
    this.scratch = arena.allocate(SCRATCH_BYTES);
    this.districtYaws = arena.array(Int32Array, 2 * BLOCK_NODES ** 2);
    this.points = arena.array(Float32Array, 4 * SEARCH_POINTS);
    this.turns = arena.array(Float32Array, 2 * (NODE_YAWS + 1) * MAX_YAWS);
  }

  get tier(): SearchTier {
    return this.chosen.tier;
  }

  /** The turn from one leaf to the next. */
  get stepRadians(): number {
    return this.leafRadians;
  }

  get yawCount(): number {
    return this.header[YAW_COUNT_WORD];
  }

  set missLimit(misses: number) {
    this.header[MISS_LIMIT_WORD] = misses;
  }

  /** Sets up the search. The window is in the level frame, and reaches `riseMetres` up and down. */
  aim(chosen: SearchPoints, window?: PoseWindow, riseMetres = window?.metres): void {
    const { tier, radiusCells } = (this.chosen = chosen);
    const span = 2 * Math.min(Math.PI, window?.radians ?? Math.PI);
    const yawCount = Math.max(1, Math.ceil((span * Math.max(radiusCells, 8)) / YAW_STEP_CELLS));
    const middleYaw = window ? yawOf(window.mapFromBase.orientation) - yawOf(chosen.levelFromBase) : 0;
    this.leafRadians = span / (NODE_YAWS * yawCount);
    this.firstYaw = middleYaw - span / 2 + this.leafRadians / 2;
    const bounds = this.cellsOf(window, riseMetres ?? 0, middleYaw, span / 2);
    this.tileBounds = bounds.map((cells) =>
      cells.map((cell, axis) => Math.floor(cell / (NODE_CELLS * TILE_NODES[axis]))),
    );
    const yawsPerSector = Math.ceil((yawCount * 2 * Math.PI) / (MAX_SECTORS * Math.max(span, 1e-3)));
    const tables = [tier.tileTable, tier.leafBricks.address, this.nodePoints.byteOffset, this.leafPoints.byteOffset];
    const counts = [SEARCH_POINTS, yawCount, yawsPerSector, 0];
    this.header.set([...tables, ...counts, ...bounds.flat(), tier.subnodeTiles, this.subnodePoints]);
    const blockBounds = bounds.flat().map((cell, i) => (i % 3 < 2 ? Math.floor(cell / BLOCK_NODES) : cell));
    const blockCounts = [SEARCH_POINTS, Math.ceil(yawCount / BLOCK_YAWS), 0, 0];
    this.blockHeader.set([tier.blockTable, 0, this.blockPoints, 0, ...blockCounts, ...blockBounds]);
    this.aimCount++;
    this.points.set(chosen.points);
    this.aimPoints(this.header, 1, NODE_YAWS);
    this.aimPoints(this.blockHeader, 1 / BLOCK_NODES, BLOCK_YAWS * NODE_YAWS);
  }

  /**
   * The patches that may have a leaf within the limit, and the words of blocks that it took to tell. With a region, only
   * those that may hold the pivot while the base is in it.
   */
  screen(missLimit: number, region?: Region): Patches & { nodesExpanded: number } {
    const { arena, kernel } = this.space;
    const { blockHeader, districtYaws } = this;
    const { address, count } = this.tier.districts;
    const districts = arena.view(Int32Array, address, 3 * count);
    const [patches, yawMasks]: number[][] = [[], []];
    let nodesExpanded = 0;
    blockHeader[MISS_LIMIT_WORD] = missLimit;
    for (let i = 0; i < districts.length; i += 3) {
      const x = districts[i];
      const y = districts[i + 1];
      const z = districts[i + 2];
      if (!this.isWanted(BLOCK_NODES * x, BLOCK_NODES * y, z, BLOCK_NODES, region)) continue;
      const found = kernel.searchDistrict(blockHeader.byteOffset, x, y, z, this.scratch, districtYaws.byteOffset);
      nodesExpanded += blockHeader[YAW_COUNT_WORD];
      for (let patch = 0; found >> patch; patch++) {
        const patchX = BLOCK_NODES * x + (patch & 3);
        const patchY = BLOCK_NODES * y + (patch >> 2);
        if (!((found >> patch) & 1) || !this.isWanted(patchX, patchY, z, 1, region)) continue;
        patches.push(patchX, patchY, z);
        yawMasks.push(districtYaws[2 * patch], districtYaws[2 * patch + 1]);
      }
    }
    return { patches: new Int32Array(patches), yawMasks: new Int32Array(yawMasks), nodesExpanded };
  }

  /** The base's pose in the middle of a leaf of the patch at `tile`. */
  poseOf(tile: ArrayLike<number>, leaf: number): Pose {
    const { tier, pivot, levelFromBase } = this.chosen;
    const node = [(leaf >> 9) & 15, (leaf >> 6) & 7, 0];
    const cell = node.map(
      (within, axis) => NODE_CELLS * (TILE_NODES[axis] * tile[axis] + within) + ((leaf >> (2 * axis)) & 3) + 0.5,
    );
    const turn = fromRotationVector([0, 0, this.firstYaw + ((leaf >> 13) & 2047) * this.leafRadians]);
    return {
      position: subtract(scale(cell as Vec3, tier.cellMetres), rotate(turn, pivot)),
      orientation: multiply(turn, levelFromBase),
    };
  }

  /** For a search whose nodes are `leafYaws` wide. */
  private aimPoints(header: Int32Array, scale: number, leafYaws: number): void {
    const { turns, firstYaw, leafRadians } = this;
    for (let yaw = 0, at = 0; yaw < header[YAW_COUNT_WORD]; yaw++) {
      for (let place = 0; place <= NODE_YAWS; place++) {
        const radians = firstYaw + (leafYaws * yaw + (place === 0 ? (leafYaws - 1) / 2 : place - 1)) * leafRadians;
        turns[at++] = Math.cos(radians);
        turns[at++] = Math.sin(radians);
      }
    }
    // The floor drops nodes at a wrong height, and has little left to say about their leaves.
    this.space.kernel.aimPoints(header.byteOffset, this.points.byteOffset, scale, turns.byteOffset, FLOOR_POINTS);
  }

  /** Whether a square of `side` patches, from this one on, meets the window and the region. */
  private isWanted(x: number, y: number, z: number, side: number, region?: Region): boolean {
    const low = this.tileBounds[0];
    const high = this.tileBounds[1];
    if (x + side <= low[0] || x > high[0] || y + side <= low[1] || y > high[1] || z < low[2] || z > high[2])
      return false;
    if (!region) return true;
    const { tier, pivot } = this.chosen;
    const [width, depth] = TILE_NODES.map((nodes) => nodes * NODE_CELLS * tier.cellMetres);
    const reach = region.metres + Math.hypot(pivot[0], pivot[1]) + (side * Math.hypot(width, depth)) / 2;
    return Math.hypot((x + side / 2) * width - region.x, (y + side / 2) * depth - region.y) <= reach;
  }

  /** The box that holds the pivot wherever the base is in the window. */
  private cellsOf(window: PoseWindow | undefined, riseMetres: number, yaw: number, radians: number): number[][] {
    const { tier, pivot } = this.chosen;
    const middle = add(window?.mapFromBase.position ?? [0, 0, 0], rotate(fromRotationVector([0, 0, yaw]), pivot));
    const swing = Math.hypot(pivot[0], pivot[1]) * 2 * Math.sin(radians / 2);
    return [-1, 1].map((sign) =>
      middle.map((metres, axis) => {
        const edge = metres + sign * (window ? (axis < 2 ? window.metres + swing : riseMetres) : Infinity);
        return clampMagnitude(Math.floor(edge / tier.cellMetres), UNBOUNDED_CELLS);
      }),
    );
  }
}
