import { Command, Option } from 'commander';
import { InputError } from '../errors.js';
import { GRID_NAME } from '../formats/map-names.js';
import { DEFAULT_CELL_METRES, DEFAULT_LASER_HEIGHT_METRES, DEFAULT_SPACING_METRES } from '../sim/mapping.js';
import { bagOptions } from './bag-options.js';
import type { MapOptions } from './map/output.js';
import { examples, filePath, numberFrom, numbersLike, worldOption } from './options.js';

const metres = numberFrom(0.001, Infinity, 'in metres, and at least 0.001');

async function makeMap(options: MapOptions): Promise<void> {
  const { world, bag, cloud, out, height, start } = options;
  const kind = /\.pcd$/i.test(out) ? 'points' : 'grid';
  if (kind === 'grid' && !GRID_NAME.test(out)) throw new InputError(`${out}: --out must end in .yaml or .pcd`);
  if (kind === 'points' && (height ?? start)) throw new InputError('--height and --start apply to a .yaml map only');
  if (world) return (await import('./map/from-world.js')).fromWorld(world, kind, options);
  if (bag) return (await import('./map/from-bag.js')).fromBag(bag, kind, options);
  if (cloud) return (await import('./map/from-cloud.js')).fromCloud(cloud, kind, options);
  throw new InputError('say what to make the map of: --bag, --cloud or --world');
}

const pathOption = (flags: string, description: string): Option => new Option(flags, description).argParser(filePath);
const forBags = (option: Option): Option => option.conflicts(['world', 'cloud']).helpGroup('With --bag:');

export const command = new Command('map')
  .summary('refresh, build or convert a map')
  .description('Refreshes or builds a map from a run, converts a point map, or makes the map of a simulated world.')
  .addOption(
    pathOption('--bag <bag>', 'a rosbag2 folder, or an MCAP, db3 or ROS 1 bag file').conflicts(['world', 'cloud']),
  )
  .addOption(pathOption('--cloud <file>', 'a PCD, PLY, LAS or LAZ file, or a folder of tiles').conflicts('world'))
  .addOption(worldOption().makeOptionMandatory(false))
  .requiredOption(
    '--out <file>',
    'a .yaml for an occupancy grid, with a PGM beside it, or a .pcd for a point map',
    filePath,
  )
  .addOption(
    new Option(
      '--resolution <metres>',
      `cell size (default: ${DEFAULT_CELL_METRES}) or point spacing (default: ${DEFAULT_SPACING_METRES}, or a cloud's own)`,
    )
      .argParser(metres)
      .conflicts('update'),
  )
  .addOption(
    new Option(
      '--height <metres>',
      `the laser's height above the floor of a world or a cloud (default: ${DEFAULT_LASER_HEIGHT_METRES})`,
    )
      .argParser(metres)
      .conflicts('bag'),
  )
  .addOption(
    new Option(
      '--start <x,y>',
      "a place on a world's floor to map (default: the room at the origin, or the main floor)",
    )
      .argParser(numbersLike('x,y'))
      .conflicts(['bag', 'cloud']),
  )
  .addOption(new Option('--level', 'turn a cloud so that z is up, and print the transform').conflicts(['bag', 'world']))
  .addOption(forBags(pathOption('--update <map>', 'the map to refresh and extend; it is left as it is')))
  .addOption(
    forBags(
      pathOption(
        '--poses <poses>',
        "the base's poses for a new map: a TUM file, a pose topic, or tf[:parent[,child]] (default: by local motion)",
      ).conflicts('update'),
    ),
  )
  .addHelpText(
    'after',
    examples(
      'map --bag run.mcap --update office.yaml --out office-new.yaml',
      'map --bag run.mcap --poses slam.tum --out site.pcd',
      'map --cloud survey.laz --level --out site.yaml',
      'map --world maps/warehouse.sdf --out out/warehouse.yaml',
    ),
  )
  .action(makeMap);
for (const option of bagOptions()) command.addOption(forBags(option));
