// How much is trusted, and what it costs, when the robot is at another site than the map's.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { TRUSTED_CONFIDENCE } from '../dist/localizer/types.js';
import { locate, replay } from '../test/support/commands.js';
import { dataOrSkip, mapIn, printTable } from './support.js';

const INDOORS = ['intel', 'fr079', 'seattle'];
/** The folder of the scans, and the case whose map they are held against. */
const PAIRS = [
  ...INDOORS.flatMap((name) => INDOORS.filter((other) => other !== name).map((other) => [`cases/${name}`, other])),
  ['field/intel', 'fr079'],
  ['field/intel', 'seattle'],
  ['field/intel', 'fr-campus'],
  ['field/fr079', 'intel'],
  ['field/kitti-road', 'kaist'],
  ['field/kitti-road', 'hku'],
  ['field/handheld', 'kaist'],
  ['field/handheld', 'hku'],
];

const trusted = (rows) =>
  (100 * rows.filter(({ confidence }) => confidence >= TRUSTED_CONFIDENCE).length) / rows.length;
const loadPercent = (rows) => rows.reduce((sum, { ms }) => sum + ms, 0) / 10 / (rows.at(-1).stamp - rows[0].stamp);

const data = dataOrSkip('the wrong maps');
if (data) {
  const rows = PAIRS.map(([scans, other]) => {
    const [queries, bag] = ['queries.mcap', 'run.mcap'].map((file) => join(data, scans, file));
    const map = mapIn(join(data, 'cases', other));
    const run = existsSync(bag) ? replay(bag, map, ['--threads', '1']).rows : undefined;
    return {
      scans,
      map: other,
      'single scans trusted (%)': existsSync(queries) ? trusted(locate([queries], map)) : undefined,
      'run trusted (%)': run && trusted(run),
      'load (% of a core)': run && loadPercent(run),
    };
  });
  printTable("On another site's map", rows);
}
