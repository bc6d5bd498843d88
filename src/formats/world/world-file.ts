import { extname } from 'node:path';
import { InputError } from '../../errors.js';
import { IDENTITY } from '../../geometry/pose.js';
import type { Log } from '../../log.js';
import { extrudeGrid } from '../../sim/extrude.js';
import { mergeMeshes } from '../../sim/shapes.js';
import { MESH_EXTENSIONS, readMeshFile } from './mesh-file.js';
import type { WorldFile } from './world-contents.js';

export const SDF_EXTENSIONS = ['.sdf', '.world', '.xml', '.model', '.xacro'];
export const YAML_EXTENSIONS = ['.yaml', '.yml'];

/** Reads an SDF world or model, a bare mesh, or a map_server map, which becomes walls on a floor. */
export async function readWorld(path: string, { log }: { log: Log }): Promise<WorldFile> {
  const extension = extname(path).toLowerCase();
  if (SDF_EXTENSIONS.includes(extension)) {
    const [{ readSdfWorld }, { Tag }] = await Promise.all([import('./sdf-world.js'), import('./xml.js')]);
    const file = await readSdfWorld(await Tag.read(path), log);
    if (file.world.bodies.length === 0) throw new InputError(`${path}: has no <visual> for a LiDAR to see`);
    return file;
  }
  if (MESH_EXTENSIONS.includes(extension)) {
    const { parts, zUpFromFile = IDENTITY } = await readMeshFile(path);
    const mesh = mergeMeshes(parts.map((part) => part.mesh));
    return { world: { bodies: [{ name: 'mesh', mesh, worldFromBody: zUpFromFile, retro: 0 }] }, lidars: [] };
  }
  if (YAML_EXTENSIONS.includes(extension)) {
    const { readMap } = await import('../map-file.js');
    const map = await readMap(path);
    if (map.kind === 'grid') return { world: extrudeGrid(map), lidars: [] };
  }
  const known = [...SDF_EXTENSIONS, ...MESH_EXTENSIONS, ...YAML_EXTENSIONS].join(', ');
  throw new InputError(`${path}: not a world; its name must end in one of ${known}`);
}
