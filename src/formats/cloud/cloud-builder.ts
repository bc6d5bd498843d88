import type { Cloud } from '../../geometry/cloud.js';
import type { Vec3 } from '../../geometry/pose.js';
import { type Column, readColumn, viewOf } from '../columns.js';
import { FARTHEST_METRES } from '../limits.js';

/** A cloud file whose header has been checked against its size. */
export interface CloudContents {
  readonly count: number;
  readInto(builder: CloudBuilder): void | Promise<void>;
}

const BATCH = 4096;
/** Within this of the origin a float32 is good to a quarter of a millimetre. */
const LOCAL_METRES = 4096;

const reachOf = (x: number, y: number, z: number): number => Math.abs(x) + Math.abs(y) + Math.abs(z);

/** Gathers points given as doubles into float32 about an origin that it picks among the first of them. */
export class CloudBuilder {
  private readonly points: Float32Array;
  private readonly batch = [0, 1, 2].map(() => new Float64Array(BATCH));
  private batched = 0;
  private filled = 0;
  private origin: Vec3 | undefined;

  constructor(capacity: number) {
    this.points = new Float32Array(3 * capacity);
  }

  add(x: number, y: number, z: number): void {
    this.batch[0][this.batched] = x;
    this.batch[1][this.batched] = y;
    this.batch[2][this.batched] = z;
    if (++this.batched === BATCH) this.flush();
  }

  /** `columns` are those of x, y and z. */
  addPacked(bytes: Uint8Array, columns: Column[], count: number): void {
    const view = viewOf(bytes);
    for (let first = 0; first < count;) {
      const end = Math.min(BATCH, this.batched + count - first);
      for (const [axis, column] of columns.entries()) {
        readColumn(view, column, first * column.stride, this.batch[axis].subarray(this.batched, end));
      }
      first += end - this.batched;
      this.batched = end;
      if (end === BATCH) this.flush();
    }
  }

  finish(): Cloud {
    this.flush();
    return { origin: this.origin ?? [0, 0, 0], points: this.points.subarray(0, this.filled) };
  }

  private flush(): void {
    if (!this.origin) this.pickOrigin();
    const { points, batched } = this;
    const [xs, ys, zs] = this.batch;
    const [x0, y0, z0] = this.origin ?? [0, 0, 0];
    let { filled } = this;
    for (let i = 0; i < batched; i++) {
      if (!(reachOf(xs[i], ys[i], zs[i]) < FARTHEST_METRES)) continue;
      points[filled++] = xs[i] - x0;
      points[filled++] = ys[i] - y0;
      points[filled++] = zs[i] - z0;
    }
    this.filled = filled;
    this.batched = 0;
  }

  /** The median, leaving out zeros, so that stray points can't cost the others their precision. */
  private pickOrigin(): void {
    const [xs, ys, zs] = this.batch;
    const telling = (_: number, i: number): boolean => {
      const reach = reachOf(xs[i], ys[i], zs[i]);
      return reach > 0 && reach < FARTHEST_METRES;
    };
    const sorted = this.batch.map((values) => values.subarray(0, this.batched).filter(telling).sort());
    if (sorted[0].length === 0) return;
    const medians = sorted.map((values) => values[values.length >> 1]);
    const origin = medians.map((median) => (Math.abs(median) < LOCAL_METRES ? 0 : Math.round(median))) as Vec3;
    for (let i = 0; i < this.filled; i++) this.points[i] -= origin[i % 3];
    this.origin = origin;
  }
}
