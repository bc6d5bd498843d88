import { InputError } from '../errors.js';
import type { MapSource } from '../map/map-source.js';
import { isFolder } from './files.js';
import { CLOUD_NAME, GRID_NAME, IMAGE_NAME } from './map-names.js';

/** Reads a map_server YAML file, a PCD, PLY, LAS or LAZ file, or a folder of such tiles. */
export async function readMap(path: string): Promise<MapSource> {
  if ((await isFolder(path)) || CLOUD_NAME.test(path)) {
    const { readCloud } = await import('./cloud-file.js');
    return { kind: 'points', ...(await readCloud(path)) };
  }
  if (GRID_NAME.test(path)) return (await import('./grid/grid-file.js')).readGrid(path);
  if (IMAGE_NAME.test(path)) throw new InputError(`${path}: is only a map's image: give the .yaml file that names it`);
  throw new InputError(
    `${path}: is not a map: give a map_server .yaml, a .pcd, .ply, .las or .laz file, or a folder of those tiles`,
  );
}

/** Writes a grid as YAML with a PGM beside it, or points as a binary PCD. */
export async function writeMap(path: string, map: MapSource): Promise<void> {
  if (map.kind === 'grid') {
    if (!GRID_NAME.test(path)) throw new InputError(`${path}: an occupancy grid's file name must end in .yaml`);
    await (await import('./grid/grid-file.js')).writeGrid(path, map);
  } else {
    if (!/\.pcd$/i.test(path)) throw new InputError(`${path}: a point map's file name must end in .pcd`);
    (await import('./cloud/pcd.js')).writePcd(path, map);
  }
}
