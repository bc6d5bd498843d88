// What the reader of each mesh format gives.
import { mat4 } from 'gl-matrix';
import type { TriangleMesh } from '../../geometry/mesh.js';
import type { Pose } from '../../geometry/pose.js';

export interface MeshPart {
  /** The names of its node and of those above it, by which <submesh> may choose it. */
  readonly names: readonly string[];
  readonly mesh: TriangleMesh;
}

/** In metres, along the file's own axes. */
export interface MeshFile {
  readonly parts: readonly MeshPart[];
  /** Given where the file says that an axis other than z is up. */
  readonly zUpFromFile?: Pose;
}

export const Z_UP_FROM_Y_UP: Pose = { position: [0, 0, 0], orientation: [Math.SQRT1_2, 0, 0, Math.SQRT1_2] };

/** Applies a column-major 4 x 4 matrix. Without `indices`, each three vertices are a triangle. */
export function placedMesh(
  positions: ArrayLike<number>,
  matrix: readonly number[],
  indices?: ArrayLike<number>,
): TriangleMesh {
  const vertices = new Float32Array(positions.length);
  for (let i = 0; i < vertices.length; i += 3) {
    for (let row = 0; row < 3; row++) {
      vertices[i + row] =
        matrix[row] * positions[i] +
        matrix[4 + row] * positions[i + 1] +
        matrix[8 + row] * positions[i + 2] +
        matrix[12 + row];
    }
  }
  const corners = indices ? Uint32Array.from(indices) : new Uint32Array(positions.length / 3).map((_, i) => i);
  return { vertices, indices: mat4.determinant(matrix) < 0 ? corners.reverse() : corners };
}
