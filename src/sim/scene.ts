import { InputError } from '../errors.js';
import { transformPoints } from '../geometry/cloud.js';
import type { TriangleMesh } from '../geometry/mesh.js';
import { metresBetween, type Pose, radiansBetween, subtract, type Vec3 } from '../geometry/pose.js';
import { MAX_TREE_ITEMS } from '../kernels/rays.js';
import type { Body, World } from './world.js';

/** Nine numbers a triangle, and the index of each one's body. */
export interface Triangles {
  readonly corners: Float32Array;
  readonly bodies: Int32Array;
}

export interface PlacedMesh {
  readonly mesh: TriangleMesh;
  readonly sceneFromBody: Pose;
  readonly body: number;
}

// Copies of a mesh trace and draw faster than instances of it, and up to this many triangles they cost little memory.
const MAX_COPIED_TRIANGLES = 50_000;
const ALWAYS_COPIED_TRIANGLES = 24;

/** A world as the back ends hold it. The scene's frame is the world's, shifted so that float32 serves. */
export class Scene {
  readonly origin: Vec3;
  /** Still bodies, to be merged into one set of triangles. */
  readonly merged: PlacedMesh[] = [];
  /** Still bodies that share a large mesh. */
  readonly instanced: PlacedMesh[] = [];
  readonly movers: { readonly mesh: TriangleMesh; readonly body: number }[] = [];

  constructor(private readonly world: World) {
    const positions = world.bodies.map((body) => poseAt(body, 0).position);
    const median = (axis: number): number =>
      Float64Array.from(positions, (p) => p[axis]).sort()[positions.length >> 1] ?? 0;
    this.origin = [Math.round(median(0)), Math.round(median(1)), Math.round(median(2))];

    const uses = new Map<TriangleMesh, number>();
    for (const { mesh } of world.bodies) uses.set(mesh, (uses.get(mesh) ?? 0) + 1);
    world.bodies.forEach(({ mesh, worldFromBody }, body) => {
      const triangles = mesh.indices.length / 3;
      const copies = (uses.get(mesh) ?? 1) - 1;
      const cheap = triangles <= ALWAYS_COPIED_TRIANGLES || copies * triangles <= MAX_COPIED_TRIANGLES;
      if (typeof worldFromBody === 'function') this.movers.push({ mesh, body });
      else (cheap ? this.merged : this.instanced).push({ mesh, body, sceneFromBody: this.sceneFromBody(body, 0) });
    });
  }

  sceneFromBody(body: number, seconds: number): Pose {
    return this.poseOf(this.world.bodies[body], seconds);
  }

  /** Returns sceneFromBody, for any body. */
  poseOf(body: Body, seconds: number): Pose {
    const { position, orientation } = poseAt(body, seconds);
    return { position: subtract(position, this.origin), orientation };
  }
}

/** Whether two poses, a fraction of a sweep apart, are too different for a body to have passed between them. */
export const isJump = (from: Pose, to: Pose): boolean => metresBetween(from, to) > 2 || radiansBetween(from, to) > 0.5;

const poseAt = ({ worldFromBody }: Body, seconds: number): Pose =>
  typeof worldFromBody === 'function' ? worldFromBody(seconds) : worldFromBody;

/** Leaves out triangles with a corner that is missing or not finite: no ray could hit them. */
export function trianglesOf(meshes: readonly PlacedMesh[]): Triangles {
  const total = meshes.reduce((sum, { mesh }) => sum + Math.floor(mesh.indices.length / 3), 0);
  if (total > MAX_TREE_ITEMS) {
    throw new InputError(`the world has ${total} triangles outside shared meshes; the limit is ${MAX_TREE_ITEMS}`);
  }
  const corners = new Float32Array(total * 9);
  const bodies = new Int32Array(total);
  let count = 0;
  for (const { mesh, sceneFromBody, body } of meshes) {
    const vertices = transformPoints(sceneFromBody, mesh.vertices);
    for (let first = 0; first + 2 < mesh.indices.length; first += 3) {
      let sum = 0;
      for (let corner = 0; corner < 3; corner++) {
        const vertex = mesh.indices[first + corner] * 3;
        for (let axis = 0; axis < 3; axis++) sum += corners[count * 9 + corner * 3 + axis] = vertices[vertex + axis];
      }
      if (Number.isFinite(sum)) bodies[count++] = body;
    }
  }
  return { corners: corners.subarray(0, count * 9), bodies: bodies.subarray(0, count) };
}

/** Low x, y, z and high x, y, z. */
export function boundsOf(points: ArrayLike<number>): number[] {
  const bounds = [Infinity, Infinity, Infinity, -Infinity, -Infinity, -Infinity];
  for (let i = 0; i < points.length; i++) {
    bounds[i % 3] = Math.min(bounds[i % 3], points[i]);
    bounds[3 + (i % 3)] = Math.max(bounds[3 + (i % 3)], points[i]);
  }
  return bounds;
}

/** The eight corners, as x, y, z triples. */
export const cornersOf = (bounds: number[]): Float32Array =>
  Float32Array.from({ length: 24 }, (_, i) => bounds[(i % 3) + 3 * ((Math.floor(i / 3) >> (i % 3)) & 1)]);
