import { extname } from 'node:path';
import { mat4 } from 'gl-matrix';
import { InputError } from '../../errors.js';
import type { TriangleMesh } from '../../geometry/mesh.js';
import type { Pose } from '../../geometry/pose.js';
import { causeOf } from '../files.js';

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

const readGltf = async (path: string): Promise<MeshFile> => (await import('./mesh-gltf.js')).readGltf(path);
const READERS = new Map<string, (path: string) => Promise<MeshFile>>([
  ['.dae', async (path) => (await import('./mesh-three.js')).readCollada(path)],
  ['.stl', async (path) => (await import('./mesh-three.js')).readStl(path)],
  ['.obj', async (path) => (await import('./mesh-three.js')).readObj(path)],
  ['.gltf', readGltf],
  ['.glb', readGltf],
]);

export const MESH_EXTENSIONS = [...READERS.keys()];

/** Triangles only: materials and textures are never opened. */
export async function readMeshFile(path: string): Promise<MeshFile> {
  const extension = extname(path).toLowerCase();
  const read = READERS.get(extension);
  if (!read) throw new InputError(`${path}: not a mesh; its name must end in one of ${MESH_EXTENSIONS.join(', ')}`);
  const file = await read(path).catch((error: unknown) => {
    if (error instanceof InputError) throw error;
    throw new InputError(`${path}: not a valid ${extension} mesh: ${causeOf(error)}`);
  });
  const parts = file.parts.filter(({ mesh }) => mesh.indices.length > 0);
  if (parts.length === 0) throw new InputError(`${path}: holds no triangles`);
  for (const { vertices, indices } of parts.map((part) => part.mesh)) {
    if (
      indices.length % 3 !== 0 ||
      indices.some((index) => 3 * index >= vertices.length) ||
      !vertices.every(Number.isFinite)
    ) {
      throw new InputError(`${path}: has a triangle whose corner is missing or not a number`);
    }
  }
  return { ...file, parts };
}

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
