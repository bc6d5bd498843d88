// Autoware's map folder: the point map, whole or in tiles, and a projector file that says where its frame is on Earth.
import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { InputError } from '../../errors.js';
import { quote, readYaml } from '../files.js';
import { parseDecimal } from '../numbers.js';

const POINT_MAP_NAMES = ['pointcloud_map.pcd', 'pointcloud_map'];
const PROJECTOR_NAME = 'map_projector_info.yaml';
const TYPES = ['Local', 'MGRS', 'LocalCartesian', 'LocalCartesianUTM', 'TransverseMercator'];

/** The file or the folder of tiles, if `folder` is Autoware's. */
export const autowarePointMap = (folder: string): string | undefined =>
  POINT_MAP_NAMES.map((name) => join(folder, name)).find((path) => existsSync(path));

/** Where it would be, for Autoware's folder or for the point map in it. */
export const projectorFileOf = (mapPath: string): string =>
  join(mapPath, POINT_MAP_NAMES.includes(basename(resolve(mapPath))) ? '..' : '.', PROJECTOR_NAME);

/** As datum.ts reads it. Undefined unless the map has a projector file that places it. */
export async function readDatum(mapPath: string): Promise<string | undefined> {
  const path = projectorFileOf(mapPath);
  if (!existsSync(path)) return undefined;
  const keys = ((await readYaml(path)) ?? {}) as Record<string, unknown>;
  const word = (key: string): string => (typeof keys[key] === 'string' ? keys[key].trim() : '');
  const type = TYPES.find((name) => name.toLowerCase() === word('projector_type').toLowerCase());
  if (!type)
    throw new InputError(`${path}: projector_type is ${quote(word('projector_type'))}, not one of ${TYPES.join(', ')}`);
  if (type === 'Local') return undefined;
  if (type === 'MGRS') {
    const square = word('mgrs_grid').replaceAll(' ', '').toUpperCase();
    if (/^\d\d?[A-Z]{3}$/.test(square)) return square;
    throw new InputError(`${path}: mgrs_grid is ${quote(square)}, but must be a square such as 54SUE`);
  }
  const origin = (keys.map_origin ?? {}) as Record<string, unknown>;
  const [latitude = NaN, longitude = NaN] = [origin.latitude, origin.longitude].map(parseDecimal);
  if (Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180)
    return `${type.endsWith('UTM') ? 'UTM ' : ''}${latitude},${longitude}`;
  throw new InputError(`${path}: map_origin must have a latitude and a longitude, in degrees`);
}
