// The rigid motion that best lays one trajectory on another: Umeyama's without scale, found by Horn's method (1987).
import { add, normalize, type Pose, type Quat, rotate, scale, subtract, type Vec3 } from '../geometry/pose.js';
import { mathjs } from './statistics.js';

export interface PosePair {
  readonly estimate: Pose;
  readonly reference: Pose;
}

/** Positions that stray less than this from a line or a point leave a rotation to their noise. */
const LEAST_SPREAD_METRES = 0.1;
const AXES: Vec3[] = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

const centreOf = (poses: readonly Pose[]): Vec3 =>
  scale(poses.map(({ position }) => position).reduce(add), 1 / poses.length);

/** Adds `from` times `to` transposed. */
function accumulate(sums: number[], from: Vec3, to: Vec3): void {
  for (let cell = 0; cell < 9; cell++) sums[cell] += from[Math.floor(cell / 3)] * to[cell % 3];
}

function bestRotation(sums: number[], count: number): { orientation: Quat; spreadMetres: number } {
  const [xx, xy, xz, yx, yy, yz, zx, zy, zz] = sums.map((sum) => sum / count);
  const { eigenvectors } = mathjs().eigs([
    [xx - yy - zz, xy + yx, zx + xz, yz - zy],
    [xy + yx, yy - xx - zz, yz + zy, zx - xz],
    [zx + xz, yz + zy, zz - xx - yy, xy - yx],
    [yz - zy, zx - xz, xy - yx, xx + yy + zz],
  ]);
  const [best, second] = eigenvectors.sort((a, b) => Number(b.value) - Number(a.value));
  const spreadMetres = Math.sqrt((Number(best.value) - Number(second.value)) / 2);
  return { orientation: normalize(best.vector as Quat), spreadMetres };
}

/** Returns the estimates' frame from the reference's. Where the path is straight or still, orientations decide too. */
export function align(pairs: readonly PosePair[]): Pose {
  const from = centreOf(pairs.map(({ reference }) => reference));
  const to = centreOf(pairs.map(({ estimate }) => estimate));
  const sums = Array<number>(9).fill(0);
  for (const { reference, estimate } of pairs)
    accumulate(sums, subtract(reference.position, from), subtract(estimate.position, to));
  if (bestRotation(sums, pairs.length).spreadMetres < LEAST_SPREAD_METRES) {
    for (const { reference, estimate } of pairs)
      for (const axis of AXES)
        accumulate(sums, rotate(reference.orientation, axis), rotate(estimate.orientation, axis));
  }
  const { orientation } = bestRotation(sums, pairs.length);
  return { position: subtract(to, rotate(orientation, from)), orientation };
}
