// Does memory stay flat? Both nodes run through a simulated shift, with a kidnapping every ten minutes.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Command } from 'commander';
import { stderrLog } from '../dist/cli/terminal.js';
import { openDemo } from '../dist/runtime/simulator/demo.js';
import { printTable } from './support.js';

const ROWS = 8;

const { hours } = new Command('node bench/endurance.js')
  .option('--hours <n>', 'simulated time', Number, 8)
  .parse()
  .opts();

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');
const megabytes = (bytes) => (bytes / 2 ** 20).toFixed(1);

const rows = [];
const seconds = 3600 * hours;
let stretch = { scans: 0, trusted: 0, ms: 0 };
let [firstStamp, kidnappings] = [undefined, 0];

function scan({ stamp, estimate, ms }) {
  firstStamp ??= stamp;
  stretch.scans++;
  stretch.trusted += Number(estimate.state === 'tracking');
  stretch.ms += ms;
  // The last scan begins a little before the end.
  if (stamp - firstStamp < (seconds * (rows.length + 1)) / ROWS - 0.25 || rows.length === ROWS) return;
  collectGarbage();
  const { heapUsed, external, rss } = process.memoryUsage();
  rows.push({
    Hours: (hours * (rows.length + 1)) / ROWS,
    Scans: stretch.scans,
    Trusted: `${((100 * stretch.trusted) / stretch.scans).toFixed(1)}%`,
    'ms a scan': stretch.ms / stretch.scans,
    'Live heap, MB': megabytes(heapUsed),
    'Buffers, MB': megabytes(external),
    'Resident, MB': megabytes(rss),
  });
  stretch = { scans: 0, trusted: 0, ms: 0 };
}

const demo = await openDemo({ spatial: false, threads: 1, log: stderrLog });
try {
  const observer = { scan, event() {} };
  await demo.run({ observer, seconds, kidnapEverySeconds: 600, onTruth() {}, onKidnap: () => kidnappings++ });
} finally {
  await demo.close();
}
printTable(`Simulator and localizer in one process, through ${kidnappings} kidnappings`, rows);
