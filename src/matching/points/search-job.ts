// The poses of one search, and the tables from which the kernel scores them.
//
// A leaf is a yaw and a cell for the pivot. It misses a point unless the map has one of the 2 x 2 x 2 cells where that
// point may then lie. A node is 4 x 4 x 4 cells by 4 yaws, and misses no more points than any of its leaves. A patch
// is a tile of nodes at every yaw, and is the unit of work. It yields, for each of its 128 places and each sector of
// yaws, the first of the leaves with the fewest misses, if those are within the limit. A leaf is one word:
//   misses << 24 | yaw << 13 | (8 node x + node y) << 6 | 16 cell z + 4 cell y + cell x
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
import { NODE_CELLS, type SearchTier, TILE_NODES } from '../../map/points/search-tier.js';
import type { Workspace } from '../../map/points/voxel-table.js';
import type { PoseWindow, Region } from '../matcher.js';
import { FLOOR_POINTS, SEARCH_POINTS, type SearchPoints } from './search-points.js';

/** The counters have six bits. */
export const MAX_MISSES = 63;
export const MAX_SECTORS = 16;
export const NODE_YAWS = 4;
export const MAX_YAWS = 160;
/** A node's outer leaves are 3/8 of its width from its middle, and may move a point by one cell, less rounding. */
const YAW_STEP_CELLS = 2.66;
const UNBOUNDED_CELLS = 1 << 28;
const YAW_COUNT_WORD = 5;
const MISS_LIMIT_WORD = 7;

export const missesOf = (leaf: number): number => leaf >>> 24;

export class SearchJob {
  /**
   * Words: the tile table, the leaf bricks, `nodePoints`, `leafPoints`, points, node yaws, node yaws per sector, the
   * miss limit, then the window's lowest and highest cell. From byte 64, the number of points in each layer of tiles.
   */
  readonly header: Int32Array;
  /** [node yaw][point]: byte in the tile << 16 | 4 (8 layer + 2 (tile y + 2) + tile x + 1), tiles from the patch's. */
  readonly nodePoints: Uint32Array;
  /** [pair of leaf yaws][point][2]: bit << 26 | byte in the brick << 21 | byte in the directory << 11 | the same. */
  readonly leafPoints: Uint32Array;
  /** Tells a holder of copies of those two that they are stale. */
  aimCount = 0;
  private readonly points: Float32Array;
  private readonly turns: Float32Array;
  private chosen!: SearchPoints;
  private firstYaw = 0;
  private leafRadians = 0;

  constructor(private readonly space: Workspace) {
    const { arena } = space;
    this.header = arena.array(Int32Array, 32);
    this.nodePoints = arena.array(Uint32Array, MAX_YAWS * SEARCH_POINTS);
    this.leafPoints = arena.array(Uint32Array, NODE_YAWS * MAX_YAWS * SEARCH_POINTS);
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

  /**
   * Sets up the search, and returns the tile x, y, z of its patches. The window is in the level frame,
   * and reaches `riseMetres` up and down.
   */
  aim(chosen: SearchPoints, window?: PoseWindow, riseMetres = window?.metres): Int32Array {
    const { tier, radiusCells } = (this.chosen = chosen);
    const span = 2 * Math.min(Math.PI, window?.radians ?? Math.PI);
    const yawCount = Math.max(1, Math.ceil((span * Math.max(radiusCells, 8)) / YAW_STEP_CELLS));
    const middleYaw = window ? yawOf(window.mapFromBase.orientation) - yawOf(chosen.levelFromBase) : 0;
    this.leafRadians = span / (NODE_YAWS * yawCount);
    this.firstYaw = middleYaw - span / 2 + this.leafRadians / 2;
    for (let turn = 0; turn < (NODE_YAWS + 1) * yawCount; turn++) {
      const place = turn % (NODE_YAWS + 1);
      const leaf = NODE_YAWS * Math.floor(turn / (NODE_YAWS + 1)) + (place === 0 ? (NODE_YAWS - 1) / 2 : place - 1);
      this.turns[2 * turn] = Math.cos(this.firstYaw + leaf * this.leafRadians);
      this.turns[2 * turn + 1] = Math.sin(this.firstYaw + leaf * this.leafRadians);
    }
    const [low, high] = this.cellsOf(window, riseMetres ?? 0, middleYaw, span / 2);
    const yawsPerSector = Math.ceil((yawCount * 2 * Math.PI) / (MAX_SECTORS * Math.max(span, 1e-3)));
    const tables = [tier.tileTable, tier.leafBricks.address, this.nodePoints.byteOffset, this.leafPoints.byteOffset];
    this.header.set([...tables, SEARCH_POINTS, yawCount, yawsPerSector, 0, ...low, ...high]);
    this.aimCount++;
    this.points.set(chosen.points);
    // The floor drops nodes at a wrong height, and has little left to say about their leaves.
    this.space.kernel.aimPoints(this.header.byteOffset, this.points.byteOffset, this.turns.byteOffset, FLOOR_POINTS);

    const patches = this.space.arena.view(Int32Array, tier.patches.address, 3 * tier.patches.count);
    if (!window) return patches;
    const tileOf = (cell: number, axis: number): number => Math.floor(cell / (NODE_CELLS * TILE_NODES[axis]));
    const [[x0, y0, z0], [x1, y1, z1]] = [low.map(tileOf), high.map(tileOf)];
    const inside: number[] = [];
    for (let i = 0; i < patches.length; i += 3) {
      if (patches[i + 1] < y0 || patches[i + 1] > y1 || patches[i] < x0 || patches[i] > x1) continue;
      if (patches[i + 2] >= z0 && patches[i + 2] <= z1) inside.push(patches[i], patches[i + 1], patches[i + 2]);
    }
    return Int32Array.from(inside);
  }

  /** Those of the patches that may hold the pivot while the base is in the region. */
  within({ x, y, metres }: Region, patches: Int32Array): Int32Array {
    const { tier, pivot } = this.chosen;
    const [width, depth] = TILE_NODES.map((nodes) => nodes * NODE_CELLS * tier.cellMetres);
    const reach = metres + Math.hypot(pivot[0], pivot[1]) + Math.hypot(width, depth) / 2;
    const inside: number[] = [];
    for (let i = 0; i < patches.length; i += 3)
      if (Math.hypot((patches[i] + 0.5) * width - x, (patches[i + 1] + 0.5) * depth - y) <= reach)
        inside.push(patches[i], patches[i + 1], patches[i + 2]);
    return Int32Array.from(inside);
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
