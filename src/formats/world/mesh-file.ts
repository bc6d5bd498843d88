import { extname } from 'node:path';
import { InputError } from '../../errors.js';
import { causeOf } from '../files.js';
import type { MeshFile } from './mesh-parts.js';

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
