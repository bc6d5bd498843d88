// How much is trusted when the robot is in another building than the map's.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { TRUSTED_CONFIDENCE } from '../dist/localizer/types.js';
import { locate, replay } from '../test/support/commands.js';
import { dataOrSkip, printTable } from './support.js';

const INDOORS = ['intel', 'fr079', 'seattle'];

const trusted = (rows) =>
  (100 * rows.filter(({ confidence }) => confidence >= TRUSTED_CONFIDENCE).length) / rows.length;

const cases = dataOrSkip('the wrong maps', 'cases');
if (cases) {
  const rows = INDOORS.flatMap((name) =>
    INDOORS.filter((other) => other !== name).map((other) => {
      const [run, map] = [join(cases, name, 'run.mcap'), join(cases, other, 'map.yaml')];
      return {
        scans: name,
        map: other,
        'single scans trusted (%)': trusted(locate([join(cases, name, 'queries.mcap')], map)),
        'run trusted (%)': existsSync(run) ? trusted(replay(run, map).rows) : undefined,
      };
    }),
  );
  printTable("On another building's map", rows);
}
