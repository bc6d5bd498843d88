// What the forms of `scanlock map` share.
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { InputError } from '../../errors.js';
import { cloudFiles } from '../../formats/cloud-file.js';
import { autowarePointMap, projectorFileOf } from '../../formats/cloud/autoware.js';
import { isFolder } from '../../formats/files.js';
import { imageReadBy, imageWrittenWith } from '../../formats/grid/grid-file.js';
import { writeMap } from '../../formats/map-file.js';
import { GRID_NAME } from '../../formats/map-names.js';
import { isSameFile, writingTo } from '../../formats/writing.js';
import type { MapSource } from '../../map/map-source.js';
import type { BagOptions } from '../bag-options.js';
import { stderrLog } from '../terminal.js';

export type MapKind = MapSource['kind'];

export interface MapOptions extends BagOptions {
  readonly world?: string;
  readonly bag?: string;
  readonly cloud?: string;
  readonly out: string;
  readonly resolution?: number;
  readonly height?: number;
  readonly start?: [number, number];
  readonly level?: boolean;
  readonly update?: string;
  readonly poses?: string;
}

export const filesWrittenTo = (out: string): string[] => (GRID_NAME.test(out) ? [out, imageWrittenWith(out)] : [out]);

export const filesOfMap = async (path: string): Promise<string[]> =>
  GRID_NAME.test(path) ? [path, await imageReadBy(path)] : filesOfCloud(path);

export const filesOfCloud = async (path: string): Promise<string[]> => [
  ...(await cloudFiles(path)),
  projectorFileOf(path),
];

/** Before the long work, and so that no file is written where another of them can't be. */
export function checkWritable(paths: readonly string[]): void {
  for (const path of paths) {
    writingTo(path, () => {
      if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) throw new InputError('is not a regular file');
      let folder = dirname(resolve(path));
      while (!existsSync(folder)) folder = dirname(folder);
      if (!statSync(folder).isDirectory()) throw new InputError(`${folder} is not a folder`);
      accessSync(folder, constants.W_OK);
    });
  }
}

/** A point map among a folder's tiles would be read as one more of them. */
export async function refuseJoiningTiles(out: string, mapPath: string): Promise<void> {
  if (GRID_NAME.test(out) || !(await isFolder(mapPath))) return;
  if (isSameFile(dirname(out), autowarePointMap(mapPath) ?? mapPath))
    throw new InputError(`${out}: it would become a tile of ${mapPath}; choose another --out`);
}

/** No map that is written holds its datum. */
export function sayDatum(datum: string | undefined): void {
  if (datum) stderrLog.info(`For GNSS fixes on the new map, set map_datum to "${datum}".`);
}

export async function saveMap(out: string, map: MapSource): Promise<void> {
  await writeMap(out, map);
  const size =
    map.kind === 'grid'
      ? `${map.width} x ${map.height} cells of ${map.cellMetres} m`
      : `${map.points.length / 3} points`;
  stderrLog.info(`Wrote ${out}: ${size}`);
}
