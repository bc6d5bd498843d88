// Is the localizer ever confidently wrong? Seeded runs through scenes that are made to mislead it.
import { Command } from 'commander';
import { Random } from '../dist/geometry/random.js';
import { TRUSTED_CONFIDENCE } from '../dist/localizer/types.js';
import { SCENES } from './scenes/hazards.js';
import { stressRun } from './scenes/stress-run.js';
import { printTable, quantile } from './support.js';

const WRONG_METRES = 0.5;
/** How long after a kidnapping the old pose may still be trusted. */
const NOTICE_SECONDS = 1;
const CONFIDENCE_BANDS = [0, 20, 40, TRUSTED_CONFIDENCE, 70, 80, 90, 101];

/** Every scene is run in each of these ways, each time on a site from another seed. */
const RUNS = [
  { lidar: 'rplidar-a2', seconds: 160, imu: true, odometry: true },
  { lidar: 'rplidar-a2', seconds: 160, imu: false, odometry: true },
  { lidar: 'rplidar-a2', seconds: 110, imu: false, odometry: false },
  { lidar: 'hokuyo-utm30', seconds: 35, imu: true, odometry: true },
  { lidar: 'vlp16', seconds: 40, imu: true, odometry: true },
];

const program = new Command('node bench/stress.js')
  .argument('[scene...]', `of ${Object.keys(SCENES).join(', ')}`)
  .option('--quick', 'only the first run of each scene, for 60 s')
  .option('--runs <list>', 'only these runs, such as 1,2,3,4 for 2D or 5 for 3D')
  .option('--seed <n>', 'other sites and other noise', Number, 1)
  .option('--verbose', 'print events, each stretch of trusted but wrong poses, and a row for each run')
  .parse();
const options = program.opts();
const unknown = program.args.find((name) => !Object.hasOwn(SCENES, name));
if (unknown) program.error(`There is no scene "${unknown}". Choose from: ${Object.keys(SCENES).join(', ')}.`);

const isTrusted = (row) => row.confidence >= TRUSTED_CONFIDENCE;
const isWrong = (row) => row.metresOff > WRONG_METRES;
const isExcused = (row) => row.kidnaps > 0 && row.sincePutDown < NOTICE_SECONDS;
const isFault = (row) => isTrusted(row) && isWrong(row) && !isExcused(row);
const percent = (part, whole) => (whole.length > 0 ? `${((100 * part.length) / whole.length).toFixed(1)}%` : '');

/** For the cold start and each kidnapping, the seconds to a pose that is trusted and right, if one came. */
function secondsToFix(rows) {
  const waits = Array(rows.at(-1).kidnaps + 1).fill(Infinity);
  for (const row of rows) {
    if (isTrusted(row) && !isWrong(row)) waits[row.kidnaps] = Math.min(waits[row.kidnaps], row.sincePutDown);
  }
  return waits;
}

function describeWaits(waits) {
  const ended = waits.filter(Number.isFinite);
  const never = ended.length < waits.length ? [`${waits.length - ended.length} of ${waits.length} never`] : [];
  const seconds = ended.length > 0 ? [[0.5, 1].map((q) => quantile(ended, q).toFixed(1)).join(' / ')] : [];
  return [...seconds, ...never].join('; ');
}

function summary(scene, results) {
  const rows = results.flatMap((result) => result.rows);
  const scans = rows.filter((row) => !row.silent);
  const trusted = scans.filter(isTrusted);
  const errors = trusted.map((row) => 100 * row.metresOff);
  const waits = results.map((result) => secondsToFix(result.rows));
  const searchMs = (planar) =>
    quantile(
      results.filter((result) => result.planar === planar).flatMap((result) => result.searchMs),
      0.95,
    );
  return {
    Scene: scene,
    Scans: scans.length,
    Trusted: percent(trusted, scans),
    [`Trusted and over ${WRONG_METRES} m off`]: rows.filter(isFault).length,
    'Median error when trusted, cm': quantile(errors, 0.5),
    'First fix, s (median / longest)': describeWaits(waits.map(([first]) => first)),
    'Recovery, s (median / longest)': describeWaits(waits.flatMap(([, ...later]) => later)),
    '2D search p95, ms': searchMs(true),
    '3D search p95, ms': searchMs(false),
  };
}

function calibration(results) {
  const posed = results.flatMap(({ rows }) => rows).filter((row) => row.metresOff !== undefined && !isExcused(row));
  return CONFIDENCE_BANDS.slice(1).map((end, i) => {
    const band = posed.filter(({ confidence }) => confidence >= CONFIDENCE_BANDS[i] && confidence < end);
    const centimetres = band.map((row) => 100 * row.metresOff);
    return {
      Confidence: `${CONFIDENCE_BANDS[i]} to ${end - 1}`,
      Poses: band.length,
      'Median error, cm': quantile(centimetres, 0.5),
      '99th percentile, cm': quantile(centimetres, 0.99),
      'Worst, cm': quantile(centimetres, 1),
      [`Over ${WRONG_METRES} m off`]: percent(band.filter(isWrong), band),
    };
  });
}

const describeRun = ({ lidar, imu, odometry }) =>
  [lidar, imu && 'IMU', odometry && 'odometry'].filter(Boolean).join(', ');

function traceFaults(rows) {
  rows.forEach((row, i) => {
    if (!isFault(row) || (i > 0 && isFault(rows[i - 1]))) return;
    console.error(
      `  ${row.stamp.toFixed(2)} s: WRONG by ${row.metresOff.toFixed(2)} m at confidence ${row.confidence}`,
    );
  });
}

const trace = ({ stamp, kind, message }) => console.error(`  ${stamp.toFixed(2)} s: ${kind}: ${message}`);
const chosen = options.runs?.split(',').map(Number) ?? (options.quick ? [1] : RUNS.map((_, i) => i + 1));
if (!chosen.every((run) => RUNS[run - 1])) program.error(`The runs are numbered from 1 to ${RUNS.length}.`);
const [table, all] = [[], []];
for (const [sceneIndex, [name, { build, parkedSeconds = 0 }]] of Object.entries(SCENES).entries()) {
  if (program.args.length > 0 && !program.args.includes(name)) continue;
  const results = [];
  for (const [i, run] of RUNS.entries()) {
    if (!chosen.includes(i + 1)) continue;
    const seed = 1000 * options.seed + 10 * sceneIndex + i;
    const parked = i === 0 && !options.quick ? parkedSeconds : 0;
    const seconds = (options.quick ? Math.min(60, run.seconds) : run.seconds) + parked;
    const label = `${name} ${i + 1} (${describeRun(run)})`;
    console.error(label);
    const result = await stressRun(
      build(new Random(seed), parked),
      { ...run, seed, seconds },
      options.verbose && trace,
    );
    results.push(result);
    if (!options.verbose) continue;
    traceFaults(result.rows);
    table.push(summary(label, [result]));
  }
  table.push(summary(name, results));
  all.push(...results);
}
printTable('Stress scenes', [...table, summary('all', all)]);
printTable('Confidence against observed error', calibration(all));
