import { type Pose, toRotationMatrix, type Vec3 } from './pose.js';

/** Finite points as x, y, z triples about a local origin, so that float32 serves at UTM coordinates. */
export interface Cloud {
  readonly origin: Vec3;
  readonly points: Float32Array;
}

const SLAB_FLOATS = 1 << 14;
let slab = new Float32Array(0);

/** Zeros. Short arrays share a buffer, since making one costs as much as decoding a planar scan. */
export function newFloats(length: number): Float32Array {
  if (length > SLAB_FLOATS / 4) return new Float32Array(length);
  if (slab.length < length) slab = new Float32Array(SLAB_FLOATS);
  const floats = slab.subarray(0, length);
  // Copying to a kernel's memory is fast only from a whole word.
  slab = slab.subarray(length + (length % 2));
  return floats;
}

/** In the cloud's own frame, at the precision that float32 has there. */
export const withoutOrigin = ({ origin, points }: Cloud): Float32Array =>
  points.map((coordinate, i) => coordinate + origin[i % 3]);

/** `pointsInA` may be `pointsInB`. */
export function transformPoints(
  aFromB: Pose,
  pointsInB: Float32Array,
  pointsInA: Float32Array = new Float32Array(pointsInB.length),
): Float32Array {
  const [r0, r1, r2, r3, r4, r5, r6, r7, r8] = toRotationMatrix(aFromB.orientation);
  const [tx, ty, tz] = aFromB.position;
  for (let i = 0; i < pointsInB.length; i += 3) {
    const x = pointsInB[i];
    const y = pointsInB[i + 1];
    const z = pointsInB[i + 2];
    pointsInA[i] = r0 * x + r1 * y + r2 * z + tx;
    pointsInA[i + 1] = r3 * x + r4 * y + r5 * z + ty;
    pointsInA[i + 2] = r6 * x + r7 * y + r8 * z + tz;
  }
  return pointsInA;
}
