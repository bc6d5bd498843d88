// The height of the ground under each part of a level point map. It is grown from the widest smooth stretch of lowest
// points, so it follows ramps and hills, and passes under roofs and over the reflections that lie below a shiny floor.
import type { Vec3 } from '../../geometry/pose.js';
import { Voxels } from '../voxels.js';

/** A robot's ground rises no more than this from one column to the next, or over a gap in the map. */
const STEP = { metres: 0.06, slope: 0.15, mostMetres: 1 };
const LEAST_COLUMN_METRES = 0.5;
/** Ground is sought across gaps this many columns wide. */
const GAP_COLUMNS = 4;
/** A part of the map that lies further off has ground of its own, if it has this much. */
const LEAST_ISLAND_SQUARE_METRES = 20;
/** The thickness of a noisy floor. */
const FLOOR_METRES = 0.1;

export class Ground {
  /** A place in each column of the widest smooth stretch. */
  readonly widest: Vec3[];
  private readonly columns: Voxels;
  /** Of each column's points, lowest first. */
  private readonly heights: number[][] = [];
  /** NaN where no ground is near. */
  private readonly ground: Float32Array;

  constructor(points: Float32Array, spacingMetres: number) {
    this.columns = new Voxels(Math.max(LEAST_COLUMN_METRES, 2 * spacingMetres));
    for (let at = 0; at < points.length; at += 3)
      (this.heights[this.columns.add(points[at], points[at + 1], 0)] ??= []).push(points[at + 2]);
    for (const column of this.heights) column.sort((a, b) => a - b);
    this.ground = new Float32Array(this.columns.count).fill(NaN);
    const stretches = this.smoothStretches();
    for (const [i, stretch] of stretches.entries()) {
      const isWide = i === 0 || stretch.length * this.columns.metres ** 2 >= LEAST_ISLAND_SQUARE_METRES;
      if (isWide && Number.isNaN(this.ground[stretch[0]])) this.grow(stretch);
    }
    const { centroids } = this.columns;
    this.widest = stretches[0].map((column) => [centroids[3 * column], centroids[3 * column + 1], this.ground[column]]);
  }

  /** At the place of one of the points. */
  heightAt(x: number, y: number): number {
    return this.ground[this.columns.find(x, y, 0)];
  }

  private stepOver(columns: number): number {
    return Math.min(STEP.mostMetres, STEP.metres + STEP.slope * columns * this.columns.metres);
  }

  /** The widest first. */
  private smoothStretches(): number[][] {
    const { columns, heights } = this;
    const isTaken = new Uint8Array(columns.count);
    const stretches: number[][] = [];
    for (let seed = 0; seed < columns.count; seed++) {
      const stretch = isTaken[seed] ? [] : [seed];
      isTaken[seed] = 1;
      for (const column of stretch) {
        for (const next of columns.around(column, 1, 0)) {
          if (isTaken[next] || Math.abs(heights[next][0] - heights[column][0]) > this.stepOver(1)) continue;
          isTaken[next] = 1;
          stretch.push(next);
        }
      }
      if (stretch.length > 0) stretches.push(stretch);
    }
    return stretches.sort((a, b) => b.length - a.length);
  }

  /** Breadth first. A column with no point near the ground beside it, as under a crate, takes that ground's height. */
  private grow(seeds: number[]): void {
    const { columns, heights, ground } = this;
    for (const seed of seeds) ground[seed] = floorAbove(heights[seed], heights[seed][0]);
    const queue = [...seeds];
    for (const reach of [1, GAP_COLUMNS]) {
      for (const column of queue) {
        for (const next of columns.around(column, reach, 0)) {
          if (!Number.isNaN(ground[next])) continue;
          const apart = Math.hypot(...[0, 1].map((axis) => columns.place(next, axis) - columns.place(column, axis)));
          const lowest = heights[next].find((z) => Math.abs(z - ground[column]) < this.stepOver(apart));
          ground[next] = lowest === undefined ? ground[column] : floorAbove(heights[next], lowest);
          queue.push(next);
        }
      }
    }
  }
}

/** The median of the layer that begins at `lowest`. */
function floorAbove(heights: number[], lowest: number): number {
  const layer = heights.filter((z) => z >= lowest && z < lowest + FLOOR_METRES);
  return layer[(layer.length - 1) >> 1];
}
