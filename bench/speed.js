// What a scan costs on one thread, from a fresh process: each search of the whole map, and each scan of a run.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { locate, replay } from '../test/support/commands.js';
import { dataOrSkip, mapIn, printTable, quantile } from './support.js';

const SEARCHED = ['intel', 'fr079', 'seattle', 'fr-campus', 'kaist', 'hku'].map((name) => `cases/${name}`);
const FOLLOWED = ['cases/intel', 'cases/fr079', 'cases/kaist', 'field/kitti-road'];
const ONE_THREAD = ['--threads', '1'];
const REPEATS = 3;

/** Of the repeat with the middle mean. */
function timesOf(name, run) {
  const repeats = Array.from({ length: REPEATS }, () => {
    const times = run().map(({ ms }) => ms);
    return {
      case: name,
      scans: times.length,
      'mean (ms)': times.reduce((sum, ms) => sum + ms) / times.length,
      'median (ms)': quantile(times, 0.5),
      '95th percentile (ms)': quantile(times, 0.95),
      '99th percentile (ms)': quantile(times, 0.99),
    };
  });
  return repeats.sort((a, b) => a['mean (ms)'] - b['mean (ms)'])[REPEATS >> 1];
}

const data = dataOrSkip('the times on real recordings');
if (data) {
  const table = (title, names, run) =>
    printTable(
      title,
      names.filter((name) => existsSync(join(data, name))).map((name) => timesOf(name, () => run(join(data, name)))),
    );
  table('`locate`', SEARCHED, (folder) => locate([join(folder, 'queries.mcap')], mapIn(folder), ONE_THREAD));
  table(
    '`replay` from a cold start',
    FOLLOWED,
    (folder) => replay(join(folder, 'run.mcap'), mapIn(folder), ONE_THREAD).rows,
  );
}
