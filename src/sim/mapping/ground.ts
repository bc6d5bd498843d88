// Tells the ground, which may reach to the horizon, from what stands on it.
import { norm, subtract, type Vec3 } from '../../geometry/pose.js';
import { areaNormal, type Bounds, emptyBounds, growBounds, type PlacedBody, trianglesOf } from './placed-body.js';

const MAX_SLAB_METRES = 1;

export const isLevel = (normal: Vec3): boolean => Math.abs(normal[2]) >= 0.9999 * norm(normal);

/** A plane or a box that is wide and thin, as ground is drawn. */
export function isSlab({ indices, min, max }: PlacedBody): boolean {
  const [x, y, z] = subtract(max, min);
  return indices.length <= 36 && z <= Math.min(MAX_SLAB_METRES, 0.02 * Math.min(x, y));
}

/** Around everything but level ground. */
export function builtBounds(bodies: readonly PlacedBody[]): Bounds {
  const built = emptyBounds();
  for (const body of bodies.filter((candidate) => !isSlab(candidate))) {
    for (const triangle of trianglesOf(body)) {
      if (!isLevel(areaNormal(triangle))) for (const corner of triangle) growBounds(built, corner);
    }
  }
  return built;
}

/** The z of the lowest wide, level surface, or of another laid just over it. With none, of the lowest thing. */
export function floorOf(bodies: readonly PlacedBody[]): number {
  const { min, max } = builtBounds(bodies);
  const squareMetresAt = new Map<number, number>();
  for (const body of bodies) {
    for (const triangle of trianglesOf(body)) {
      const normal = areaNormal(triangle);
      const z = Math.round(1000 * triangle[0][2]) / 1000 + 0;
      if (isLevel(normal)) squareMetresAt.set(z, (squareMetresAt.get(z) ?? 0) + norm(normal) / 2);
    }
  }
  const isEmpty = min[2] === Infinity;
  const wide = [...squareMetresAt]
    .filter(
      ([z, area]) => isEmpty || (area >= 0.5 * (max[0] - min[0]) * (max[1] - min[1]) && z < (min[2] + max[2]) / 2),
    )
    .map(([z]) => z)
    .sort((a, b) => a - b);
  return wide.findLast((z) => z <= wide[0] + MAX_SLAB_METRES) ?? (isEmpty || (min[2] <= 0 && max[2] > 0) ? 0 : min[2]);
}
