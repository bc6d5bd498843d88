// Primitive meshes, centred on the origin with their axis along z. Triangles wind anticlockwise seen from outside.
import type { TriangleMesh } from '../geometry/mesh.js';
import type { Vec3 } from '../geometry/pose.js';
import { clamp } from '../geometry/scalars.js';

/** How far a facet may lie inside the curve that it stands for. */
const FACET_ERROR_METRES = 0.001;
const MIN_SEGMENTS = 12;
const MAX_SEGMENTS = 128;

/** A multiple of four, so that the shape has its full size along x and y. */
function segmentsFor(radius: number): number {
  const needed = Math.PI * Math.sqrt(radius / (2 * FACET_ERROR_METRES));
  return clamp(4 * Math.ceil(needed / 4), MIN_SEGMENTS, MAX_SEGMENTS);
}

// prettier-ignore
const BOX_INDICES = [
  0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6,
  0, 1, 5, 0, 5, 4, 2, 6, 7, 2, 7, 3,
  0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5,
];

export function boxMesh(size: Vec3): TriangleMesh {
  const vertices = new Float32Array(24);
  for (let corner = 0; corner < 8; corner++) {
    for (let axis = 0; axis < 3; axis++) vertices[3 * corner + axis] = (((corner >> axis) & 1) - 0.5) * size[axis];
  }
  return { vertices, indices: Uint32Array.from(BOX_INDICES) };
}

/** A rectangle that faces +z. */
export function planeMesh(sizeX: number, sizeY: number): TriangleMesh {
  const [x, y] = [sizeX / 2, sizeY / 2];
  return {
    vertices: Float32Array.of(-x, -y, 0, x, -y, 0, x, y, 0, -x, y, 0),
    indices: Uint32Array.of(0, 1, 2, 0, 2, 3),
  };
}

type Ring = readonly [radius: number, z: number];

/** A solid of revolution: a pole at `bottomZ`, the rings from the bottom up, and a pole at `topZ`. */
function revolve(bottomZ: number, rings: readonly Ring[], topZ: number, segments: number): TriangleMesh {
  const vertices = [0, 0, bottomZ, 0, 0, topZ];
  for (const [radius, z] of rings) {
    for (let i = 0; i < segments; i++) {
      const angle = (2 * Math.PI * i) / segments;
      vertices.push(radius * Math.cos(angle), radius * Math.sin(angle), z);
    }
  }
  const at = (ring: number, i: number): number => 2 + ring * segments + (i % segments);
  const last = rings.length - 1;
  const indices: number[] = [];
  for (let i = 0; i < segments; i++) {
    indices.push(0, at(0, i + 1), at(0, i), 1, at(last, i), at(last, i + 1));
    for (let ring = 0; ring < last; ring++) {
      indices.push(at(ring, i), at(ring, i + 1), at(ring + 1, i + 1));
      indices.push(at(ring, i), at(ring + 1, i + 1), at(ring + 1, i));
    }
  }
  return { vertices: Float32Array.from(vertices), indices: Uint32Array.from(indices) };
}

export function cylinderMesh(radius: number, length: number, segments = segmentsFor(radius)): TriangleMesh {
  const rings = [-length / 2, length / 2].map((z): Ring => [radius, z]);
  return revolve(-length / 2, rings, length / 2, segments);
}

/** The tip points up. */
export function coneMesh(radius: number, length: number, segments = segmentsFor(radius)): TriangleMesh {
  return revolve(-length / 2, [[radius, -length / 2]], length / 2, segments);
}

/** `length` is that of the straight part between the two half spheres. */
export function capsuleMesh(radius: number, length: number, segments = segmentsFor(radius)): TriangleMesh {
  const steps = Math.ceil(segments / 4);
  const upper = Array.from({ length: steps }, (_, step): Ring => {
    const latitude = ((Math.PI / 2) * step) / steps;
    return [radius * Math.cos(latitude), length / 2 + radius * Math.sin(latitude)];
  });
  const lower = upper.slice(length > 0 ? 0 : 1).map(([ringRadius, z]): Ring => [ringRadius, -z]);
  return revolve(-length / 2 - radius, [...lower.reverse(), ...upper], length / 2 + radius, segments);
}

export function sphereMesh(radius: number, segments = segmentsFor(radius)): TriangleMesh {
  return capsuleMesh(radius, 0, segments);
}

export function ellipsoidMesh(radii: Vec3, segments = segmentsFor(Math.max(...radii))): TriangleMesh {
  return scaleMesh(sphereMesh(1, segments), radii);
}

/** A negative factor mirrors the mesh; its outside stays its outside. */
export function scaleMesh({ vertices, indices }: TriangleMesh, factors: Vec3): TriangleMesh {
  return {
    vertices: vertices.map((value, i) => value * factors[i % 3]),
    indices: factors[0] * factors[1] * factors[2] < 0 ? indices.toReversed() : indices,
  };
}

export function mergeMeshes(meshes: readonly TriangleMesh[]): TriangleMesh {
  const vertices = new Float32Array(meshes.reduce((sum, mesh) => sum + mesh.vertices.length, 0));
  const indices = new Uint32Array(meshes.reduce((sum, mesh) => sum + mesh.indices.length, 0));
  let vertexCount = 0;
  let indexCount = 0;
  for (const mesh of meshes) {
    vertices.set(mesh.vertices, 3 * vertexCount);
    for (const index of mesh.indices) indices[indexCount++] = vertexCount + index;
    vertexCount += mesh.vertices.length / 3;
  }
  return { vertices, indices };
}
