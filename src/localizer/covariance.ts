import type { Vec3 } from '../geometry/pose.js';

/** Errors in position and rotation come first in every state. */
export const POSE_SIZE = 6;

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

/** The covariance of an error state. Transitions are sparse, so they are applied one entry at a time. */
export class Covariance {
  constructor(
    readonly size: number,
    readonly values: number[] = new Array<number>(size * size).fill(0.5).fill(0),
  ) {}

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
  coupleCross(to: number, from: number, [x, y, z]: Vec3): void {
    this.coupleBlocks(to, from, [0, z, -y, -z, 0, x, y, -x, 0], 1);
  }

  /** Makes one error independent of the others. */
  reset(index: number, variance: number): void {
    const { size, values } = this;
    for (let k = 0; k < size; k++) values[index * size + k] = values[k * size + index] = 0;
    values[index * size + index] = variance;
  }

  poseBlock(): Covariance {
    const values: number[] = [];
    for (let i = 0; i < POSE_SIZE; i++) for (let j = 0; j < POSE_SIZE; j++) values.push(this.at(i, j));
    return new Covariance(POSE_SIZE, values);
  }

  /**
   * The Kalman update for a measured pose error, taken one information row at a time.
   * `surprise` is the normalized innovation squared.
   */
  absorb(rows: readonly number[][], poseError: readonly number[]): { correction: number[]; surprise: number } {
    const { size, values } = this;
    const correction = new Array<number>(size).fill(0);
    const spread = new Array<number>(size).fill(0);
    let surprise = 0;
    for (const row of rows) {
      for (let i = 0; i < size; i++) {
        let sum = 0;
        for (let k = 0; k < POSE_SIZE; k++) sum += values[i * size + k] * row[k];
        spread[i] = sum;
      }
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
