import { Command } from 'commander';
import { InputError } from '../errors.js';
import { naming } from '../formats/files.js';
import { imageReadBy, imageWrittenWith } from '../formats/grid/grid-file.js';
import { writeMap } from '../formats/map-file.js';
import { GRID_NAME } from '../formats/map-names.js';
import { readWorld } from '../formats/world/world-file.js';
import { refuseOverwriting } from '../formats/writing.js';
import {
  DEFAULT_CELL_METRES,
  DEFAULT_LASER_HEIGHT_METRES,
  DEFAULT_SPACING_METRES,
  gridOfWorld,
  pointMapOfWorld,
} from '../sim/mapping.js';
import { examples, filePath, numberFrom, numbersLike, worldOption } from './options.js';
import { stderrLog } from './terminal.js';

interface MapOptions {
  readonly world: string;
  readonly out: string;
  readonly resolution?: number;
  readonly height?: number;
  readonly start?: [number, number];
}

const metres = numberFrom(0.001, Infinity, 'in metres, and at least 0.001');

async function makeMap({ world: path, out, resolution, height, start }: MapOptions): Promise<void> {
  const wantsPoints = /\.pcd$/i.test(out);
  if (!wantsPoints && !GRID_NAME.test(out)) throw new InputError(`${out}: --out must end in .yaml or .pcd`);
  if (wantsPoints && (height ?? start)) throw new InputError('--height and --start apply to a .yaml map only');
  if (!wantsPoints && GRID_NAME.test(path))
    refuseOverwriting([out, imageWrittenWith(out)], [path, await imageReadBy(path)]);

  const { world } = await readWorld(path, { log: stderrLog });
  const map = await naming(path, () =>
    wantsPoints
      ? pointMapOfWorld(world, { spacingMetres: resolution })
      : gridOfWorld(world, { cellMetres: resolution, heightMetres: height, start }),
  );
  await writeMap(out, map);
  const size =
    map.kind === 'grid'
      ? `${map.width} x ${map.height} cells of ${map.cellMetres} m`
      : `${map.points.length / 3} points`;
  stderrLog.info(`Wrote ${out}: ${size}`);
}

export const command = new Command('map')
  .summary('make the map of a world')
  .description('Makes the map that a simulated robot localizes on.')
  .addOption(worldOption())
  .requiredOption(
    '--out <file>',
    'a .yaml for an occupancy grid, with a PGM beside it, or a .pcd for a point map',
    filePath,
  )
  .option(
    '--resolution <metres>',
    `cell size (default: ${DEFAULT_CELL_METRES}) or point spacing (default: ${DEFAULT_SPACING_METRES})`,
    metres,
  )
  .option('--height <metres>', `the laser's height above the floor (default: ${DEFAULT_LASER_HEIGHT_METRES})`, metres)
  .option(
    '--start <x,y>',
    'a place on the floor to map (default: the room at the origin, or the main floor)',
    numbersLike('x,y'),
  )
  .addHelpText(
    'after',
    examples(
      'map --world maps/warehouse.sdf --out out/warehouse.yaml',
      'map --world maps/warehouse.sdf --out out/warehouse.pcd',
    ),
  )
  .action(makeMap);
