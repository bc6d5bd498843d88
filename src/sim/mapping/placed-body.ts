import { cross, subtract, toRotationMatrix, type Vec3 } from '../../geometry/pose.js';
import type { World } from '../world.js';

export interface Bounds {
  readonly min: Vec3;
  readonly max: Vec3;
}

/** A body that stands still, with its vertices in the world frame. */
export interface PlacedBody extends Bounds {
  readonly vertices: Float64Array;
  readonly indices: Uint32Array;
}

export const emptyBounds = (): Bounds => ({
  min: [Infinity, Infinity, Infinity],
  max: [-Infinity, -Infinity, -Infinity],
});

export function growBounds({ min, max }: Bounds, point: Vec3): void {
  for (let axis = 0; axis < 3; axis++) {
    min[axis] = Math.min(min[axis], point[axis]);
    max[axis] = Math.max(max[axis], point[axis]);
  }
}

/** Moving obstacles are no part of a map. Doubles, since a world may stand at UTM coordinates. */
export function placeStaticBodies(world: World): PlacedBody[] {
  return world.bodies.flatMap(({ mesh, worldFromBody }) => {
    if (typeof worldFromBody === 'function' || mesh.indices.length === 0) return [];
    const rotation = toRotationMatrix(worldFromBody.orientation);
    const vertices = new Float64Array(mesh.vertices.length);
    const bounds = emptyBounds();
    const point: Vec3 = [0, 0, 0];
    for (let i = 0; i < vertices.length; i += 3) {
      for (let axis = 0; axis < 3; axis++) {
        point[axis] = worldFromBody.position[axis];
        for (let k = 0; k < 3; k++) point[axis] += rotation[3 * axis + k] * mesh.vertices[i + k];
        vertices[i + axis] = point[axis];
      }
      growBounds(bounds, point);
    }
    return [{ vertices, indices: mesh.indices, ...bounds }];
  });
}

export type Triangle = readonly [Vec3, Vec3, Vec3];

export function* trianglesOf({ vertices, indices }: PlacedBody): Generator<Triangle> {
  const corner = (i: number): Vec3 => {
    const at = 3 * indices[i];
    return [vertices[at], vertices[at + 1], vertices[at + 2]];
  };
  for (let i = 0; i < indices.length; i += 3) yield [corner(i), corner(i + 1), corner(i + 2)];
}

/** The outward normal, as long as twice the triangle's area. */
export function areaNormal([a, b, c]: Triangle): Vec3 {
  return cross(subtract(b, a), subtract(c, a));
}
