// Whether a scan looked through a place. The beams on every side of it must end well beyond it, so that neither a
// beam that grazes a wall nor an error in the pose counts against the wall.
import { DEGREE } from '../../geometry/scalars.js';

const BIN_RADIANS = 0.5 * DEGREE;
/** The beams round a place are sought this far, which spans the gap between any LiDAR's rings. */
const WIDEST_BINS = 8;
/** So many make a bin of a field of view, which is coarse enough to have a beam in each. */
const FIELD_BINS = 6;

/** Ranges by direction. In a plane it has one row. */
class Bins {
  readonly columns: number;
  readonly rows: number;
  readonly ranges: Float32Array;

  constructor(
    readonly planar: boolean,
    private readonly radians: number,
  ) {
    this.columns = Math.round((2 * Math.PI) / radians);
    this.rows = planar ? 1 : this.columns / 2 + 1;
    this.ranges = new Float32Array(this.columns * this.rows);
  }

  protected columnOf(x: number, y: number): number {
    return Math.round((Math.atan2(y, x) + Math.PI) / this.radians) % this.columns;
  }

  protected rowOf(z: number, range: number): number {
    return this.planar ? 0 : Math.round(Math.acos(z / range) / this.radians);
  }

  /** Keeps in each bin what `choose` makes of its range and a point's. Returns the longest range. */
  protected merge(points: Float32Array, choose: (held: number, range: number) => number): number {
    let longest = 0;
    for (let at = 0; at < points.length; at += 3) {
      const range = Math.sqrt(points[at] ** 2 + points[at + 1] ** 2 + points[at + 2] ** 2);
      const bin = this.rowOf(points[at + 2], range) * this.columns + this.columnOf(points[at], points[at + 1]);
      this.ranges[bin] = choose(this.ranges[bin], range);
      longest = Math.max(longest, range);
    }
    return longest;
  }
}

/** How far a LiDAR has ever seen in each direction, which leaves out its blind sectors and the robot's own body. */
export class FieldOfView extends Bins {
  reachMetres = 0;

  constructor(planar: boolean) {
    super(planar, FIELD_BINS * BIN_RADIANS);
  }

  widen(points: Float32Array): void {
    this.reachMetres = Math.max(this.reachMetres, this.merge(points, Math.max));
  }

  /** Along a bin of a range image. */
  reachAlong(column: number, row = 0): number {
    const { columns, ranges } = this;
    return ranges[Math.round(row / FIELD_BINS) * columns + (Math.round(column / FIELD_BINS) % columns)];
  }

  /** Whether a thing at the point, and `marginMetres` further, would be in view. */
  holds(x: number, y: number, z: number, range: number, marginMetres: number): boolean {
    const { columns, ranges } = this;
    const row = this.rowOf(z, range);
    const column = this.columnOf(x, y);
    for (let step = -1; step <= 1; step++) {
      if (!(ranges[row * columns + ((column + step + columns) % columns)] > range + marginMetres)) return false;
      if (!this.planar && !(ranges[(row + step) * columns + column] > range + marginMetres)) return false;
    }
    return true;
  }
}

/** What `RangeImage.look` gives where no beams passed on every side. */
export const Sight = {
  /** A return lies before the place or near it, or it is out of view. */
  Blocked: -1,
  /** The same, but the beam aimed at it went on. */
  Grazed: -2,
  /** Nothing stopped a beam, but too few came back to show that they passed. */
  NoReturn: -3,
} as const;

/** One scan's nearest return in each direction. */
export class RangeImage extends Bins {
  constructor(
    planar: boolean,
    private readonly voxelMetres: number,
  ) {
    super(planar, BIN_RADIANS);
  }

  set(points: Float32Array): void {
    this.ranges.fill(Infinity);
    this.merge(points, Math.min);
  }

  /** A short cut in a plane: whether all of a disc is behind returns or out of view, and so need not be looked at. */
  hidesDisc(x: number, y: number, radius: number, field: FieldOfView): boolean {
    const { columns, ranges } = this;
    const distance = Math.sqrt(x * x + y * y);
    if (!this.planar || distance <= radius) return false;
    const [middle, half] = [this.columnOf(x, y), Math.ceil(Math.asin(radius / distance) / BIN_RADIANS) + 1];
    for (let j = -half, empty = 0; j <= half; j++) {
      const column = (middle + j + columns) % columns;
      // One empty bin may only lie between two beams.
      empty = ranges[column] === Infinity ? empty + 1 : 0;
      if (empty === 0 ? ranges[column] > distance - radius : empty > 1 && field.reachAlong(column) > distance - radius)
        return false;
    }
    return true;
  }

  /** By how many metres the nearest beam missed the point, if all within `marginMetres` of it passed. Or a Sight. */
  look(x: number, y: number, z: number, range: number, marginMetres: number, field: FieldOfView): number {
    const { columns, rows, ranges, planar } = this;
    const row = this.rowOf(z, range);
    const column = this.columnOf(x, y);
    const aimed = ranges[row * columns + column];
    if (aimed < range + this.voxelMetres || field.reachAlong(column, row) < range) return Sight.Blocked;
    let across = Math.ceil(marginMetres / Math.max(range, marginMetres) / BIN_RADIANS);
    let along = planar ? 0 : across;
    for (;;) {
      let left = false;
      let right = false;
      let up = planar;
      let down = planar;
      let nearest = Infinity;
      // From the middle row outwards, since most places are hidden or seen.
      for (let i = 0; i <= along; i = i > 0 ? -i : 1 - i) {
        if (row + i < 0 || row + i >= rows) continue;
        const start = (row + i) * columns;
        for (let j = -across, at = (column + j + columns) % columns; j <= across; j++) {
          const found = ranges[start + at];
          if (++at === columns) at = 0;
          if (found === Infinity) continue;
          if (found < range + marginMetres) return aimed < Infinity ? Sight.Grazed : Sight.Blocked;
          left ||= j > 0;
          right ||= j < 0;
          up ||= i < 0;
          down ||= i > 0;
          nearest = Math.min(nearest, i * i + j * j);
        }
      }
      // A beam in the middle bin still passes about a quarter of a bin off.
      if (left && right && up && down) return Math.sqrt(nearest + 1 / 16) * range * BIN_RADIANS;
      if (!(up && down) && along < WIDEST_BINS) along = Math.min(WIDEST_BINS, 2 * along);
      else if (!(left && right) && across < WIDEST_BINS) across = Math.min(WIDEST_BINS, 2 * across);
      else return Sight.NoReturn;
    }
  }
}
