// Small dense matrices, row-major.

export function inner(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

export function diagonalMatrix(diagonal: readonly number[]): Float64Array {
  const n = diagonal.length;
  const matrix = new Float64Array(n * n);
  for (let i = 0; i < n; i++) matrix[i * n + i] = diagonal[i];
  return matrix;
}

/**
 * Solves `matrix * x = rightSides` by Cholesky, for an n x n symmetric matrix and an n x k right side.
 * Undefined unless the matrix is positive definite.
 */
export function solveSymmetric(matrix: ArrayLike<number>, rightSides: ArrayLike<number>): number[] | undefined {
  const n = Math.sqrt(matrix.length) | 0;
  const columns = (rightSides.length / n) | 0;
  const lower: number[] = [];
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) {
      let sum = j > i ? 0 : matrix[i * n + j];
      for (let k = 0; k < j && j <= i; k++) sum -= lower[i * n + k] * lower[j * n + k];
      if (i === j && !(sum > 0)) return undefined;
      lower.push(j < i ? sum / lower[j * n + j] : Math.sqrt(sum));
    }
  }
  const x: number[] = [];
  for (let i = 0; i < rightSides.length; i++) x.push(rightSides[i]);
  for (let c = 0; c < columns; c++) {
    for (let i = 0; i < n; i++) {
      let sum = x[i * columns + c];
      for (let k = 0; k < i; k++) sum -= lower[i * n + k] * x[k * columns + c];
      x[i * columns + c] = sum / lower[i * n + i];
    }
    for (let i = n - 1; i >= 0; i--) {
      let sum = x[i * columns + c];
      for (let k = i + 1; k < n; k++) sum -= lower[k * n + i] * x[k * columns + c];
      x[i * columns + c] = sum / lower[i * n + i];
    }
  }
  return x;
}

export interface Eigen {
  /** Ascending. */
  readonly values: number[];
  /** Unit length, in the order of the values. */
  readonly vectors: number[][];
}

/** Turns two runs of `count` values, each a `stride` apart, into each other. */
function turn(
  values: number[],
  first: number,
  second: number,
  stride: number,
  count: number,
  cosine: number,
  sine: number,
): void {
  for (let k = 0; k < count * stride; k += stride) {
    const old = values[first + k];
    values[first + k] = cosine * old - sine * values[second + k];
    values[second + k] = sine * old + cosine * values[second + k];
  }
}

/** Cyclic Jacobi rotations. */
export function symmetricEigen(matrix: ArrayLike<number>): Eigen {
  const n = Math.sqrt(matrix.length) | 0;
  // The matrix, and after it the vectors as rows.
  const a: number[] = [];
  for (let i = 0; i < n * n; i++) a.push(matrix[i]);
  for (let i = 0; i < n * n; i++) a.push(i % (n + 1) ? 0 : 1);
  for (let sweep = 0, turned = true; turned && sweep < 50; sweep++) {
    turned = false;
    for (let p = 0; p < n; p++) {
      for (let q = p + 1; q < n; q++) {
        const off = a[p * n + q];
        if (!(Math.abs(off) > 1e-15 * (Math.abs(a[p * n + p]) + Math.abs(a[q * n + q])))) continue;
        turned = true;
        const theta = (a[q * n + q] - a[p * n + p]) / (2 * off);
        const tangent = (theta < 0 ? -1 : 1) / (Math.abs(theta) + Math.sqrt(theta * theta + 1));
        const cosine = 1 / Math.sqrt(tangent * tangent + 1);
        const sine = tangent * cosine;
        turn(a, p, q, n, n, cosine, sine);
        turn(a, p * n, q * n, 1, n, cosine, sine);
        turn(a, (n + p) * n, (n + q) * n, 1, n, cosine, sine);
      }
    }
  }
  const values: number[] = [];
  const vectors: number[][] = [];
  for (let i = 0; i < n; i++) {
    let at = i;
    for (; at > 0 && values[at - 1] > a[i * n + i]; at--) {
      values[at] = values[at - 1];
      vectors[at] = vectors[at - 1];
    }
    values[at] = a[i * n + i];
    vectors[at] = a.slice((n + i) * n, (n + i + 1) * n);
  }
  return { values, vectors };
}
