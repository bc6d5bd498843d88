import { inner, symmetricEigen } from '../geometry/matrix.js';
import { type Quat, toRotationMatrix, type Vec3 } from '../geometry/pose.js';

/** Errors in position and rotation come first in every state. */
export const POSE_SIZE = 6;

/** An error within this many deviations is chance. */
export const GATE_SIGMAS = 3;

const AXES = { planar: [0, 1, 5], spatial: [0, 1, 2, 3, 4, 5] };
/** Those of a pose's six axes that can change. */
export const freeAxes = (planar: boolean): readonly number[] => (planar ? AXES.planar : AXES.spatial);

/** Growth of less than a millimetre or a milliradian is not worth taking apart. */
const NEGLIGIBLE_VARIANCE = 1e-6;

/** Standard deviations of a pose's position and rotation. */
export interface Spread {
  readonly metres: number;
  readonly radians: number;
}

/** Factors a positive semi-definite 6 x 6 matrix into rows whose outer products sum to it. */
export function informationRows(information: ArrayLike<number>): number[][] {
  const rows: number[][] = [];
  for (let i = 0; i < POSE_SIZE; i++) {
    const row = [0, 0, 0, 0, 0, 0];
    for (let j = i; j < POSE_SIZE; j++) {
      row[j] = information[i * POSE_SIZE + j];
      for (const earlier of rows) row[j] -= earlier[i] * earlier[j];
    }
    if (!(row[i] > 1e-9 * information[i * POSE_SIZE + i])) continue;
    const pivot = Math.sqrt(row[i]);
    for (let j = i; j < POSE_SIZE; j++) row[j] /= pivot;
    rows.push(row);
  }
  return rows;
}

/** As packed doubles from the start. Copying them is faster than filling a new array. */
const ZEROS: number[] = [];
while (ZEROS.length < 32 * 32) ZEROS.push(0.5);
ZEROS.fill(0);
const zeros = (length: number): number[] => ZEROS.slice(0, length);

/** The covariance of an error state. Transitions are sparse, so they are applied one entry at a time. */
export class Covariance {
  constructor(
    readonly size: number,
    readonly values: number[] = zeros(size * size),
  ) {}

  /** Of a pose that is as uncertain along each of its free axes. */
  static ofSpread({ metres, radians }: Spread, planar: boolean): Covariance {
    const covariance = new Covariance(POSE_SIZE);
    for (const axis of freeAxes(planar)) covariance.add(axis, axis, (axis < 3 ? metres : radians) ** 2);
    return covariance;
  }

  clone(): Covariance {
    return new Covariance(this.size, this.values.slice());
  }

  at(row: number, column: number): number {
    return this.values[row * this.size + column];
  }

  /** Keeps the matrix symmetric. */
  add(row: number, column: number, amount: number): void {
    this.values[row * this.size + column] += amount;
    if (row !== column) this.values[column * this.size + row] += amount;
  }

  /** The transition `error[to] += gain * error[from]`. */
  couple(to: number, from: number, gain: number): void {
    if (gain === 0) return;
    const { size, values } = this;
    for (let k = 0; k < size; k++) values[to * size + k] += gain * values[from * size + k];
    for (let k = 0; k < size; k++) values[k * size + to] += gain * values[k * size + from];
  }

  /** The same between two blocks of three, by a row-major matrix times a gain. */
  coupleBlocks(to: number, from: number, matrix: readonly number[], gain: number): void {
    for (let i = 0; i < 3; i++) for (let j = 0; j < 3; j++) this.couple(to + i, from + j, gain * matrix[3 * i + j]);
  }

  /** The transition `error[to] += error[from] × lever`, for blocks of three. */
  coupleCross(to: number, from: number, lever: Vec3): void {
    for (let i = 0; i < 3; i++) {
      this.couple(to + i, from + ((i + 1) % 3), lever[(i + 2) % 3]);
      this.couple(to + i, from + ((i + 2) % 3), -lever[(i + 1) % 3]);
    }
  }

  /** Makes one error independent of the others. */
  reset(index: number, variance: number): void {
    const { size, values } = this;
    for (let k = 0; k < size; k++) values[index * size + k] = values[k * size + index] = 0;
    values[index * size + index] = variance;
  }

  /** For two covariances of a pose: what this one has gained, in position and in rotation, leaving out what it lost. */
  growthSince(earlier: Covariance): Covariance {
    const growth = new Covariance(POSE_SIZE);
    for (let block = 0; block < POSE_SIZE; block += 3) {
      const change = zeros(9);
      for (let k = 0; k < 9; k++) {
        const at = (block + ((k / 3) | 0)) * POSE_SIZE + block + (k % 3);
        change[k] = this.values[at] - earlier.values[at];
      }
      if (Math.max(change[0], change[4], change[8]) < NEGLIGIBLE_VARIANCE) continue;
      const { values, vectors } = symmetricEigen(change);
      for (let k = 0; k < 3; k++) if (values[k] > 0) growth.addOuter(vectors[k], values[k], block);
    }
    return growth;
  }

  /** Of a pose: at least the deviations along the worst directions, and at most 1.32 times those. */
  spread(): Spread {
    return { metres: this.sizeOf(0), radians: this.sizeOf(3) };
  }

  private sizeOf(block: number): number {
    const { size, values } = this;
    let squares = 0;
    for (let i = block; i < block + 3; i++)
      for (let j = block; j < block + 3; j++) squares += values[i * size + j] ** 2;
    return Math.sqrt(Math.sqrt(squares));
  }

  /** Adds a pose's covariance whose position and rotation are independent, after turning its axes. */
  addTurned(other: Covariance, turn: Quat): void {
    const r = toRotationMatrix(turn);
    for (let block = 0; block < POSE_SIZE; block += 3) {
      for (let k = 0; k < 3; k++) {
        for (let l = 0; l < 3; l++) {
          const value = other.values[(block + k) * other.size + block + l];
          if (value === 0) continue;
          for (let i = 0; i < 3; i++) {
            for (let j = 0; j < 3; j++)
              this.values[(block + i) * this.size + block + j] += r[3 * i + k] * value * r[3 * j + l];
          }
        }
      }
    }
  }

  /** Adds `gain` times v vᵀ, from some error on. */
  addOuter(v: readonly number[], gain: number, first = 0): void {
    for (let i = 0; i < v.length; i++)
      for (let j = 0; j < v.length; j++) this.values[(first + i) * this.size + first + j] += gain * v[i] * v[j];
  }

  /** The pose's covariance times a row. */
  times(row: readonly number[]): number[] {
    const { size, values } = this;
    const product = zeros(POSE_SIZE);
    for (let j = 0; j < POSE_SIZE; j++)
      for (let i = 0; i < POSE_SIZE && row[j] !== 0; i++) product[i] += values[j * size + i] * row[j];
    return product;
  }

  /** Of the error that a row reads from the pose. */
  varianceOf(row: readonly number[]): number {
    return inner(row, this.times(row));
  }

  poseBlock(): Covariance {
    const { size, values } = this;
    const block = zeros(POSE_SIZE * POSE_SIZE);
    for (let i = 0; i < POSE_SIZE; i++)
      for (let j = 0; j < POSE_SIZE; j++) block[i * POSE_SIZE + j] = values[i * size + j];
    return new Covariance(POSE_SIZE, block);
  }

  /**
   * The Kalman update for a measured pose error, taken one information row at a time.
   * `surprise` is the normalized innovation squared.
   */
  absorb(rows: readonly number[][], poseError: readonly number[]): { correction: number[]; surprise: number } {
    const { size, values } = this;
    const correction = zeros(size);
    const spread = zeros(size);
    let surprise = 0;
    for (const row of rows) {
      for (let i = 0; i < size; i++) spread[i] = 0;
      for (let k = 0; k < POSE_SIZE; k++)
        for (let i = 0; i < size && row[k] !== 0; i++) spread[i] += values[k * size + i] * row[k];
      let variance = 1;
      let innovation = 0;
      for (let k = 0; k < POSE_SIZE; k++) {
        variance += row[k] * spread[k];
        innovation += row[k] * (poseError[k] - correction[k]);
      }
      surprise += (innovation * innovation) / variance;
      for (let i = 0; i < size; i++) {
        if (spread[i] === 0) continue;
        const gain = spread[i] / variance;
        correction[i] += gain * innovation;
        for (let j = i; j < size; j++) values[j * size + i] = values[i * size + j] -= gain * spread[j];
      }
    }
    return { correction, surprise };
  }
}
