// A map_server map: a YAML file and the image that it names.
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, extname, isAbsolute, join, win32 } from 'node:path';
import { distance } from 'fastest-levenshtein';
import { InputError } from '../../errors.js';
import type { PlanarPose } from '../../geometry/pose.js';
import { FREE_CELL, OCCUPIED_CELL, type OccupancyGrid, UNKNOWN_CELL } from '../../map/map-source.js';
import { naming, quote, readBytes, readYaml } from '../files.js';
import { parseDecimal } from '../numbers.js';
import { writeFiles } from '../writing.js';
import { decodeNetpbm, pgmHeader } from './netpbm.js';
import { cellsOf, MODES, type Shading, UNKNOWN_GREY } from './occupancy.js';
import type { Raster } from './raster.js';

interface Description {
  readonly imagePath: string;
  readonly cellMetres: number;
  readonly mapFromGrid: PlanarPose;
  readonly shading: Shading;
}

const USUAL_THRESHOLDS = { occupied_thresh: 0.65, free_thresh: 0.196 };
/** Map savers write it as the yaw of a grid whose quaternion was left unset. */
const NOT_A_NUMBER = /^[+-]?(\.?nan(\(\w*\))?|1\.#(IND|QNAN)0*)$/i;
const SAVED_GREYS = new Map([
  [FREE_CELL, 254],
  [OCCUPIED_CELL, 0],
  [UNKNOWN_CELL, UNKNOWN_GREY],
]);

export async function readGrid(path: string): Promise<OccupancyGrid> {
  const yaml = await readYaml(path);
  return naming(path, async () => {
    const { imagePath, cellMetres, mapFromGrid, shading } = describe(yaml, dirname(path));
    const bytes = await readBytes(imagePath);
    const raster = await naming(imagePath, () => decodeImage(bytes));
    const { width, height } = raster;
    return { kind: 'grid', width, height, cellMetres, mapFromGrid, cells: cellsOf(raster, shading) };
  });
}

/** The image that an existing map names. */
export async function imageReadBy(path: string): Promise<string> {
  const yaml = await readYaml(path);
  return naming(path, () => describe(yaml, dirname(path)).imagePath);
}

export const imageWrittenWith = (path: string): string => join(dirname(path), `${basename(path, extname(path))}.pgm`);

function describe(yaml: unknown, folder: string): Description {
  const keys = (yaml ?? {}) as Record<string, unknown>;
  const missing = ['image', 'resolution', 'origin'].filter((key) => !keys[key]);
  if (missing.length > 0) throw new InputError(`is not a map_server map: it has no ${missing.join(', ')}`);
  const wrong = (key: string, expected: string): InputError =>
    new InputError(`${key} is ${quote(textOf(keys[key]))}, but must be ${expected}`);
  const word = (key: string, usual: string): string =>
    textOf(keys[key] ?? usual)
      .trim()
      .toLowerCase();
  const threshold = (key: keyof typeof USUAL_THRESHOLDS): number => {
    const value = key in keys ? parseDecimal(keys[key]) : USUAL_THRESHOLDS[key];
    if (value === undefined || value < 0 || value > 1) throw wrong(key, 'a number from 0 to 1');
    return value;
  };
  checkSpelling(Object.keys(keys));

  const { image } = keys;
  if (typeof image !== 'string' || /\p{Cc}/u.test(image)) throw wrong('image', 'a file name');
  const cellMetres = parseDecimal(keys.resolution);
  if (cellMetres === undefined || cellMetres <= 0) throw wrong('resolution', 'a positive number of metres, like 0.05');
  const origin = Array.isArray(keys.origin) ? (keys.origin as unknown[]) : [];
  const [x, y] = origin.map(parseDecimal);
  const yaw = NOT_A_NUMBER.test(textOf(origin[2] ?? '')) ? 0 : parseDecimal(origin[2]);
  if (origin.length !== 3 || x === undefined || y === undefined || yaw === undefined) {
    throw wrong('origin', 'three numbers, [x, y, yaw]');
  }
  const mode = MODES.find((name) => name === word('mode', 'trinary'));
  if (!mode) throw wrong('mode', `one of ${MODES.join(', ')}`);
  const negate = /^(1(\.0*)?|true|yes|on)$/.test(word('negate', '0'));
  if (!negate && !/^(0(\.0*)?|false|no|off)$/.test(word('negate', '0'))) throw wrong('negate', '0 or 1');
  const [occupiedThreshold, freeThreshold] = [threshold('occupied_thresh'), threshold('free_thresh')];
  if (mode !== 'raw' && freeThreshold > occupiedThreshold) {
    throw new InputError(`free_thresh (${freeThreshold}) must be below occupied_thresh (${occupiedThreshold})`);
  }
  return {
    imagePath: findImage(image, folder),
    cellMetres,
    mapFromGrid: { x, y, yaw },
    shading: { mode, negate, occupiedThreshold, freeThreshold },
  };
}

/** A map that was copied from the robot or from Windows still names its image as it was there. */
function findImage(image: string, folder: string): string {
  const named = isAbsolute(image) ? image : join(folder, image);
  const found = [named, join(folder, image.replaceAll('\\', '/'))].find(existsSync);
  if (found) return found;
  const [name, beside] = [win32.basename(image), readdirSync(folder)];
  const alike = beside.includes(name) ? [name] : beside.filter((each) => each.toLowerCase() === name.toLowerCase());
  return alike.length === 1 ? join(folder, alike[0]) : named;
}

/** A misspelt optional key would silently give another map. Other unknown keys are their owner's business. */
function checkSpelling(keys: string[]): void {
  for (const name of ['mode', 'negate', ...Object.keys(USUAL_THRESHOLDS)].filter((name) => !keys.includes(name))) {
    const near = keys.find((key) => distance(key.toLowerCase().replace('threshold', 'thresh'), name) < name.length / 4);
    if (near) throw new InputError(`${quote(near)} must be spelt ${name}`);
  }
}

const textOf = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

/** By content, as map_server does: an editor may have saved a PNG under the old name. */
export async function decodeImage(bytes: Buffer): Promise<Raster> {
  const start = bytes.toString('latin1', 0, 8);
  const netpbm = /^(\xef\xbb\xbf)?P[2356]/.exec(start);
  if (netpbm) return decodeNetpbm(bytes.subarray(netpbm[0].length - 2));
  if (start.startsWith('\x89PNG')) return (await import('./png.js')).decodePng(bytes);
  if (start.startsWith('BM')) return (await import('./bmp.js')).decodeBmp(bytes);
  if (start.startsWith('\xff\xd8\xff')) return (await import('./jpeg.js')).decodeJpeg(bytes);
  throw new InputError(bytes.length === 0 ? 'is empty' : 'is not a PGM, PNG, BMP or JPEG image');
}

/** Writes a PGM beside the YAML: trinary, or raw where the grid has cells between free and occupied. */
export async function writeGrid(path: string, grid: OccupancyGrid): Promise<void> {
  const { width, height, cellMetres, mapFromGrid, cells } = grid;
  const trinary = cells.every((cell) => cell === FREE_CELL || cell === OCCUPIED_CELL || cell === UNKNOWN_CELL);
  const greyByByte = Uint8Array.from({ length: 256 }, (_, byte) => byte);
  if (trinary) for (const [cell, grey] of SAVED_GREYS) greyByByte[cell & 0xff] = grey;
  const pixels = new Uint8Array(cells.length);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) pixels[(height - 1 - y) * width + x] = greyByByte[cells[y * width + x] & 0xff];
  }

  const imagePath = imageWrittenWith(path);
  const { Document } = await import('yaml');
  const yaml = new Document({ image: basename(imagePath), mode: trinary ? 'trinary' : 'raw', resolution: cellMetres });
  yaml.set('origin', yaml.createNode([mapFromGrid.x, mapFromGrid.y, mapFromGrid.yaw], { flow: true }));
  for (const [key, value] of Object.entries({ negate: 0, ...USUAL_THRESHOLDS })) yaml.set(key, value);
  writeFiles({
    [imagePath]: [pgmHeader(width, height), pixels],
    [path]: yaml.toString({ flowCollectionPadding: false, lineWidth: 0 }),
  });
}
