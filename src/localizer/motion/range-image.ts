// What a LiDAR sees in each direction, to tell whether one scan follows from the last. Surfaces that a scan sees
// through have vanished, which people and loads can't bring about: they only hide things.
import { type Pose, toRotationMatrix, type Vec3 } from '../../geometry/pose.js';
import type { Scan } from '../../matching/matcher.js';
import { SURFEL_SIZE, type Surfels } from './surfels.js';

/** About 2 degrees each. A planar scan has one row. */
const [COLUMNS, ROWS] = [180, 60];
const MAX_RETURNS = 24_000;
/** How far from its range a surface may be found again. */
const MARGIN = { metres: 0.25, perRange: 0.02 };
/** Towards the end of its range, a LiDAR's returns come and go. */
const SURE_RANGE_SHARE = 0.8;

/** What became of another scan's surfels, of those that are in the field of view and not hidden. */
export interface Comparison {
  readonly confirmed: number;
  readonly vanished: number;
}

export class RangeImage {
  private readonly rows: number;
  /** In each direction, the squared ranges of the nearest and the farthest return. Fog hides no direction wholly. */
  private readonly nearest: Float32Array;
  private readonly farthest: Float32Array;
  /** The directions in which any scan has had a return. */
  private readonly inView: Uint8Array;
  private farthestSquared = 0;
  private sensor: Vec3 = [0, 0, 0];

  constructor(planar: boolean) {
    this.rows = planar ? 1 : ROWS;
    this.nearest = new Float32Array(COLUMNS * this.rows);
    this.farthest = new Float32Array(COLUMNS * this.rows);
    this.inView = new Uint8Array(COLUMNS * this.rows);
  }

  load({ points, sensorPosition }: Scan): void {
    const { nearest, farthest, inView } = this;
    const [sensorX, sensorY, sensorZ] = (this.sensor = sensorPosition);
    const depth = this.rows > 1 ? 1 : 0;
    nearest.fill(Infinity);
    farthest.fill(0);
    const stride = 3 * (Math.round(points.length / 3 / MAX_RETURNS) | 1);
    for (let at = 0; at < points.length; at += stride) {
      const x = points[at] - sensorX;
      const y = points[at + 1] - sensorY;
      const z = depth * (points[at + 2] - sensorZ);
      const squared = x * x + y * y + z * z;
      const pixel = COLUMNS * this.rowOf(z, squared) + columnOf(x, y);
      if (squared < nearest[pixel]) nearest[pixel] = squared;
      if (squared > farthest[pixel]) farthest[pixel] = squared;
      if (squared > this.farthestSquared) this.farthestSquared = squared;
      inView[pixel] = 1;
    }
  }

  /** Looks for the surfels of another scan, of those that `counts` picks. */
  compare(
    { values, length }: Surfels,
    baseFromOther: Pose,
    counts: (values: Float64Array, at: number) => boolean,
  ): Comparison {
    const { nearest, farthest, inView, rows, sensor } = this;
    const [r0, r1, r2, r3, r4, r5, r6, r7, r8] = toRotationMatrix(baseFromOther.orientation);
    const [shiftX, shiftY, shiftZ] = baseFromOther.position.map((metres, axis) => metres - sensor[axis]);
    let [confirmed, vanished] = [0, 0];
    for (let at = 0; at < length; at += SURFEL_SIZE) {
      if (!counts(values, at)) continue;
      const x = r0 * values[at] + r1 * values[at + 1] + r2 * values[at + 2] + shiftX;
      const y = r3 * values[at] + r4 * values[at + 1] + r5 * values[at + 2] + shiftY;
      const z = rows > 1 ? r6 * values[at] + r7 * values[at + 1] + r8 * values[at + 2] + shiftZ : 0;
      const squared = x * x + y * y + z * z;
      const row = this.rowOf(z, squared);
      const column = columnOf(x, y);
      if (!inView[COLUMNS * row + column]) continue;
      const range = Math.sqrt(squared);
      const margin = MARGIN.metres + MARGIN.perRange * range;
      const [before, behind] = [Math.max(0, range - margin) ** 2, (range + margin) ** 2];
      let [isPassed, isReached] = [true, false];
      for (let i = Math.max(0, row - 1); i <= Math.min(rows - 1, row + 1); i++) {
        for (let j = column - 1; j <= column + 1; j++) {
          const pixel = COLUMNS * i + ((j + COLUMNS) % COLUMNS);
          if (farthest[pixel] === 0) continue;
          if (farthest[pixel] <= behind || (nearest[pixel] >= before && nearest[pixel] <= behind)) isPassed = false;
          if (farthest[pixel] >= before) isReached = true;
        }
      }
      const isSure = squared < SURE_RANGE_SHARE ** 2 * this.farthestSquared;
      if (!isPassed) confirmed += Number(isReached);
      else vanished += Number(isSure);
    }
    return { confirmed, vanished };
  }

  private rowOf(z: number, squaredRange: number): number {
    return this.rows > 1 ? Math.min(ROWS - 1, Math.floor((ROWS / 2) * (1 + z / Math.sqrt(squaredRange)))) || 0 : 0;
  }
}

/** Rises with the bearing, unevenly but without trigonometry. */
function columnOf(x: number, y: number): number {
  const rise = y / (Math.abs(x) + Math.abs(y)) || 0;
  return Math.floor((COLUMNS / 4) * (x < 0 ? 3 - rise : 1 + rise)) % COLUMNS;
}
