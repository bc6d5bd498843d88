import { fromPlanar, type PlanarPose, type Pose, transformPoint } from '../geometry/pose.js';
import { FREE_CELL, OBSTACLE_THRESHOLD, type OccupancyGrid } from '../map/map-source.js';
import {
  type Footprint,
  gapBetween,
  isRound,
  outerRadius,
  placeFootprint,
  type Point,
  roundFootprint,
} from './footprint.js';
import { DEFAULT_CELL_METRES, floorHeight, gridOfWorld } from './mapping.js';
import { placeStaticBodies } from './mapping/placed-body.js';
import { sliceAt } from './mapping/slice.js';
import type { World } from './world.js';

export const ROBOT_RADIUS_METRES = 0.2;
/** The robot rolls over anything lower than the first, and unless it is described is at least as tall as the second. */
export const BODY_METRES = [0.08, 0.4] as const;
/** A larger world gets coarser cells, so that planning stays quick. */
const MAX_CELLS = 2e6;
/** Under the clearance of a cell beside an obstacle, so that an outline may enter that cell and no further. */
const SKIN_METRES = 0.02;

/** The lengths of a straight and a diagonal step, as whole numbers in nearly the right ratio. */
const STRAIGHT = 5;
const DIAGONAL = 7;

/** Where a robot fits, and the ways between such places. Positions are in the world, in metres. */
export class DrivingArea {
  /** From each cell's centre to the nearest obstacle, in metres. */
  readonly clearances: Float32Array;
  private readonly worldFromGrid: Pose;
  private readonly cos: number;
  private readonly sin: number;

  constructor(
    readonly grid: OccupancyGrid,
    /** The floor's height. */
    readonly floorMetres = 0,
  ) {
    this.worldFromGrid = fromPlanar(grid.mapFromGrid);
    [this.cos, this.sin] = [Math.cos(grid.mapFromGrid.yaw), Math.sin(grid.mapFromGrid.yaw)];
    const obstacles: number[] = [];
    grid.cells.forEach((value, cell) => value >= OBSTACLE_THRESHOLD && obstacles.push(cell));
    const { costs } = this.flood(obstacles, () => 1);
    this.clearances = costs.map((cost) => Math.max(0, cost / STRAIGHT - 0.5) * grid.cellMetres);
  }

  /** Undefined outside the grid. */
  cellAt({ x, y }: Point): number | undefined {
    const { width, height, cellMetres, mapFromGrid: corner } = this.grid;
    const column = Math.floor((this.cos * (x - corner.x) + this.sin * (y - corner.y)) / cellMetres);
    const row = Math.floor((this.cos * (y - corner.y) - this.sin * (x - corner.x)) / cellMetres);
    return column >= 0 && column < width && row >= 0 && row < height ? row * width + column : undefined;
  }

  centreOf(cell: number): Point {
    const { width, cellMetres } = this.grid;
    const [column, row] = [cell % width, Math.floor(cell / width)];
    const [x, y] = transformPoint(this.worldFromGrid, [(column + 0.5) * cellMetres, (row + 0.5) * cellMetres, 0]);
    return { x, y };
  }

  /** Nothing stands outside the grid. */
  clearanceAt(point: Point): number {
    const cell = this.cellAt(point);
    return cell === undefined ? Infinity : this.clearances[cell];
  }

  /** From a robot's outline to the nearest obstacle, and negative where it touches. It may stop at `withinMetres`. */
  gapAt(footprint: Footprint, pose: PlanarPose, withinMetres: number): number {
    const middle = this.clearanceAt(pose);
    if (isRound(footprint)) return middle - footprint.radiusMetres;
    const { cellMetres } = this.grid;
    // Clearances count in whole cells, and overrate some directions by up to a tenth.
    const sureOf = (clearance: number): number => (clearance < Infinity ? clearance / 1.1 - 2 * cellMetres : 0);
    if (sureOf(middle) - outerRadius(footprint) - SKIN_METRES >= withinMetres) return withinMetres;
    const { corners } = placeFootprint(footprint, pose);
    let least = withinMetres + SKIN_METRES;
    corners.forEach((from, i) => {
      const to = corners[(i + 1) % corners.length];
      const { x, y } = footprint.corners[i];
      const next = footprint.corners[(i + 1) % corners.length];
      const probes = Math.ceil((2 * Math.hypot(next.x - x, next.y - y)) / cellMetres);
      for (let k = 0; k < probes; k++) {
        const share = k / probes;
        const clearance = this.clearanceAt({
          x: from.x + share * (to.x - from.x),
          y: from.y + share * (to.y - from.y),
        });
        least = Math.min(least, clearance);
        k += Math.max(0, Math.floor((2 * (sureOf(clearance) - least)) / cellMetres));
      }
    });
    return least === withinMetres + SKIN_METRES ? withinMetres : least - SKIN_METRES;
  }

  hasRoomAt(pose: PlanarPose, footprint = roundFootprint(ROBOT_RADIUS_METRES)): boolean {
    const cell = this.cellAt(pose);
    const innerRadius = -gapBetween(footprint, roundFootprint(0));
    return cell !== undefined && this.isOpen(cell, innerRadius) && this.gapAt(footprint, pose, 0) >= 0;
  }

  isOpen(cell: number, clearanceMetres: number): boolean {
    return this.grid.cells[cell] === FREE_CELL && this.clearances[cell] >= clearanceMetres;
  }

  /**
   * Dijkstra's search, with a bucket for each whole cost. `weight` is a cell's whole cost per length, or 0 if it is
   * closed. `visit` sees the cells cheapest first and ends the search by returning true.
   */
  flood(
    sources: readonly number[],
    weight: (cell: number) => number,
    visit?: (cell: number) => boolean,
  ): { costs: Float32Array; parents: Int32Array } {
    const { width, height } = this.grid;
    const costs = new Float32Array(width * height).fill(Infinity);
    const parents = new Int32Array(width * height).fill(-1);
    const buckets: (number[] | undefined)[] = [[...sources]];
    for (const cell of sources) costs[cell] = 0;
    for (let cost = 0; cost < buckets.length; cost++) {
      for (const cell of buckets[cost] ?? []) {
        if (costs[cell] < cost) continue;
        if (visit?.(cell)) return { costs, parents };
        const column = cell % width;
        const row = (cell - column) / width;
        for (let y = Math.max(0, row - 1); y <= Math.min(height - 1, row + 1); y++) {
          for (let x = Math.max(0, column - 1); x <= Math.min(width - 1, column + 1); x++) {
            const next = y * width + x;
            if (costs[next] <= cost) continue;
            const total = cost + weight(next) * (x === column || y === row ? STRAIGHT : DIAGONAL);
            if (total === cost || total >= costs[next]) continue;
            costs[next] = total;
            parents[next] = cell;
            (buckets[total] ??= []).push(next);
          }
        }
      }
      buckets[cost] = undefined;
    }
    return { costs, parents };
  }
}

/** The main floor, or the part of it around `start`. Moving obstacles are not in the way. */
export function drivingAreaOf(
  world: World,
  { topMetres = BODY_METRES[1], start }: { topMetres?: number; start?: Point } = {},
): DrivingArea {
  const floorMetres = floorHeight(world);
  const ends = sliceAt(placeStaticBodies(world), floorMetres + BODY_METRES[0]).flat();
  const [length, width] = [0, 1].map(
    (axis) =>
      ends.reduce((most, end) => Math.max(most, end[axis]), -Infinity) -
      ends.reduce((least, end) => Math.min(least, end[axis]), Infinity),
  );
  const coarseness = ends.length > 0 ? Math.ceil(Math.sqrt((length * width) / MAX_CELLS) / DEFAULT_CELL_METRES) : 1;
  const grid = gridOfWorld(world, {
    cellMetres: DEFAULT_CELL_METRES * Math.max(1, coarseness),
    heightMetres: BODY_METRES[0],
    upToMetres: topMetres,
    start: start && [start.x, start.y],
  });
  return new DrivingArea(grid, floorMetres);
}
