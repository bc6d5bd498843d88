import { setImmediate } from 'node:timers/promises';
import { InputError } from '../../errors.js';
import { readCloud } from '../../formats/cloud-file.js';
import { readDatum } from '../../formats/cloud/autoware.js';
import { naming } from '../../formats/files.js';
import { refuseOverwriting } from '../../formats/writing.js';
import type { Cloud } from '../../geometry/cloud.js';
import { IDENTITY, type Pose, radiansBetween } from '../../geometry/pose.js';
import { DEGREE } from '../../geometry/scalars.js';
import { FREE_CELL, type MapSource, type OccupancyGrid } from '../../map/map-source.js';
import { findExactLevel, spacingOf } from '../../map/point-map.js';
import { cutGrid } from '../../mapping/convert/cut-grid.js';
import { level } from '../../mapping/convert/level.js';
import { Voxels } from '../../mapping/voxels.js';
import { DEFAULT_CELL_METRES, DEFAULT_LASER_HEIGHT_METRES } from '../../sim/mapping.js';
import { stderrLog as log, withProgress } from '../terminal.js';
import {
  checkWritable,
  filesOfCloud,
  filesWrittenTo,
  type MapKind,
  type MapOptions,
  refuseJoiningTiles,
  saveMap,
  sayDatum,
} from './output.js';

/** Past this, a grid in the cloud's own x and y is a percent too short, and its ground too steep to follow. */
const MOST_TILT_DEGREES = 8;
const BLOCK_VALUES = 3e6;

const degreesOf = (orientation: Pose['orientation']): number =>
  radiansBetween(IDENTITY, { ...IDENTITY, orientation }) / DEGREE;

const thinned = ({ origin, points }: Cloud, metres: number): Promise<Cloud> =>
  withProgress('million points', Math.ceil(points.length / BLOCK_VALUES), async (progress) => {
    const voxels = new Voxels(metres);
    for (let at = 0; at < points.length; at += BLOCK_VALUES) {
      voxels.addAll(points.subarray(at, at + BLOCK_VALUES));
      progress.advance();
      await setImmediate();
    }
    return { origin, points: voxels.centroids };
  });

function levelled(given: Cloud): Cloud {
  const { cloud, levelFromFile } = level(given, spacingOf(given.points));
  const { position, orientation } = levelFromFile;
  log.info(`Turned by ${degreesOf(orientation).toFixed(2)} degrees. The old frame in the new, as x y z qx qy qz qw:`);
  console.log(
    [...position.map((metres) => metres.toFixed(6)), ...orientation.map((part) => part.toFixed(12))].join(' '),
  );
  return cloud;
}

async function gridOf(whole: Cloud, { resolution, height, level: isLevel }: MapOptions): Promise<OccupancyGrid> {
  const cellMetres = resolution ?? DEFAULT_CELL_METRES;
  const cloud = await thinned(whole, cellMetres);
  const degrees = isLevel ? 0 : degreesOf(findExactLevel(cloud.points));
  if (degrees > MOST_TILT_DEGREES)
    throw new InputError(`is tilted by ${degrees.toFixed(0)} degrees, so no grid lies in its frame: add --level`);
  const grid = cutGrid(cloud, {
    cellMetres,
    heightMetres: height ?? DEFAULT_LASER_HEIGHT_METRES,
    spacingMetres: spacingOf(cloud.points),
  });
  const countOf = (passes: (cell: number) => boolean): number =>
    grid.cells.reduce((count, cell) => count + Number(passes(cell)), 0);
  if (countOf((cell) => cell === FREE_CELL) < countOf((cell) => cell > FREE_CELL))
    log.warn('The cloud has little or no ground, so the grid has hardly any free space for a planner.');
  return grid;
}

export async function fromCloud(path: string, kind: MapKind, options: MapOptions): Promise<void> {
  const { out, resolution } = options;
  refuseOverwriting(filesWrittenTo(out), await filesOfCloud(path));
  checkWritable(filesWrittenTo(out));
  await refuseJoiningTiles(out, path);
  const datum = await readDatum(path);
  const given = await readCloud(path);
  if (given.points.length === 0) throw new InputError(`${path}: has no points`);
  log.info(`Read ${given.points.length / 3} points.`);
  if (datum && options.level)
    log.warn('Levelling moves the frame, so the projector file does not hold for the new map.');
  else sayDatum(datum);
  const map = await naming(path, async (): Promise<MapSource> => {
    const cloud = options.level ? levelled(given) : given;
    if (kind === 'grid') return gridOf(cloud, options);
    return { kind, ...(resolution ? await thinned(cloud, resolution) : cloud) };
  });
  await saveMap(out, map);
}
