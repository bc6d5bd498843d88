import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../errors.js';
import type { Cloud } from '../geometry/cloud.js';
import { autowarePointMap } from './cloud/autoware.js';
import { CloudBuilder, type CloudContents } from './cloud/cloud-builder.js';
import { openLas } from './cloud/las.js';
import { Lines } from './cloud/lines.js';
import { openPcd } from './cloud/pcd.js';
import { openPly } from './cloud/ply.js';
import { type InputFile, isFolder, naming, withInputFile } from './files.js';
import { MAX_CLOUD_POINTS } from './limits.js';
import { CLOUD_NAME } from './map-names.js';

/** The finite points of a PCD, PLY, LAS or LAZ file, or of a folder of them. Near the frame's origin, `origin` is zero. */
export async function readCloud(path: string): Promise<Cloud> {
  const tiles = await cloudFiles(path);
  const builder = new CloudBuilder(await checkedPointCount(path));
  for (const tile of tiles) await withInputFile(tile, (file) => openCloud(file).readInto(builder));
  return builder.finish();
}

/** By the headers alone. Throws past the limit. */
export async function checkedPointCount(path: string): Promise<number> {
  let count = 0;
  for (const tile of await cloudFiles(path)) count += await withInputFile(tile, (file) => openCloud(file).count);
  if (count > MAX_CLOUD_POINTS) {
    throw new InputError(`${path}: has ${count} points, over the limit of ${MAX_CLOUD_POINTS / 1e6} million`);
  }
  return count;
}

/** The files that `readCloud` reads for `path`, in order. */
export async function cloudFiles(path: string): Promise<string[]> {
  if (!(await isFolder(path))) return [path];
  const inner = autowarePointMap(path);
  if (inner) return cloudFiles(inner);
  const names = (await naming(path, () => readdir(path))).filter((name) => CLOUD_NAME.test(name) && name[0] !== '.');
  if (names.length === 0) throw new InputError(`${path}: is a folder with no .pcd, .ply, .las or .laz tiles in it`);
  return names.sort().map((name) => join(path, name));
}

function openCloud(file: InputFile): CloudContents {
  const start = file.read(0, 16).toString();
  if (start.startsWith('LASF')) return openLas(file);
  return (/^\s*ply\s/i.test(start) ? openPly : openPcd)(file, new Lines(file));
}
