// How soon each quirk is named, how exact the poses are after that, and whether a sound robot is ever accused.
import { randomInt } from 'node:crypto';
import { Random } from '../dist/geometry/random.js';
import { DEGREE } from '../dist/geometry/scalars.js';
import { readWorld } from '../dist/formats/world/world-file.js';
import { TRUSTED_CONFIDENCE } from '../dist/localizer/types.js';
import { WAREHOUSE_WORLD } from '../dist/runtime/bundled.js';
import { drivingAreaOf } from '../dist/sim/driving-area.js';
import { openPlaces } from '../dist/sim/tour.js';
import { quirkyRun } from '../test/support/quirky-run.js';
import { printTable, quantile } from './support.js';

const RUNS = Number(process.env.RUNS ?? 10);
const SECONDS = 40;
const SETTLED_SECONDS = 3;
const TWO = { extra_scan_topics: ['scan_rear'] };
/** The quirks, all that must be said of them, and the localizer's parameters. */
const CASES = [
  [[], []],
  [[], [], { imu_topic: '' }],
  [['rear-lidar'], [], TWO],
  [['turret=1'], []],
  [['clockwise'], [/against the order/]],
  [
    ['clockwise', 'end-stamp'],
    [/against the order/, /are 0.(09|10|11) s late/],
  ],
  [['late=0.2'], [/are 0.(19|20|21) s late/], { imu_topic: '' }],
  [['late=-0.3'], [/are 0.(29|30|31) s early/]],
  [
    ['imu-in-g', 'imu-in-degrees'],
    [/in g,/, /in deg/],
  ],
  [['turned=0.35'], [/mount of scan is wrong.*likely -?[0-3]°/]],
  [['turned=1.57'], [/mount of scan is wrong.*likely -?[0-3]°/]],
  [['turned=3.14'], [/mount of scan is wrong.*likely -?[0-3]°/]],
  [['turned=3.14', 'rear-lidar'], [/mount of scan is wrong/], TWO],
  [['mirrored'], [/mirrored: /]],
];

const seed = Number(process.env.SEED ?? randomInt(2 ** 31));
const places = openPlaces(drivingAreaOf((await readWorld(WAREHOUSE_WORLD, { log: console })).world));
const table = [];
for (const [quirks, wanted, parameters] of CASES) {
  const random = new Random(seed);
  const [namedSeconds, after] = [[], []];
  let others = 0;
  for (let i = 0; i < RUNS; i++) {
    const { x, y } = places[Math.floor(random.uniform() * places.length)];
    const robot = { seed: seed + i, speed: 0.3 + 1.2 * random.uniform(), start: [x, y, 6 * random.uniform() - 3] };
    const localizer = { points_topic: '', ...parameters };
    const { rows, said, health } = await quirkyRun(quirks, { seconds: SECONDS, robot, localizer });
    const standing = [...health.corrected, ...health.problems, ...health.setAside];
    const isWanted = (message) => wanted.some((pattern) => pattern.test(message));
    const unwanted = standing.filter((message) => !isWanted(message));
    if (wanted.length === 0 ? said.length > 0 : unwanted.length > 0) others++;
    if (process.env.VERBOSE && (unwanted.length > 0 || said.length !== wanted.length))
      console.log(JSON.stringify({ quirks, robot, said, standing }));
    if (!wanted.every((pattern) => standing.some((message) => pattern.test(message)))) continue;
    namedSeconds.push(said[wanted.length - 1]?.seconds ?? 0);
    after.push(...rows.filter(({ seconds }) => seconds > namedSeconds.at(-1) + SETTLED_SECONDS));
  }
  const trusted = after.filter(({ confidence }) => confidence >= TRUSTED_CONFIDENCE);
  const p99 = (key, factor) =>
    trusted.length > 0
      ? factor *
        quantile(
          trusted.map((row) => row[key]),
          0.99,
        )
      : undefined;
  table.push({
    quirks: (quirks.join(', ') || 'none') + (parameters?.imu_topic === '' ? '; no IMU' : ''),
    'named rightly': wanted.length > 0 ? `${namedSeconds.length} of ${RUNS}` : undefined,
    'median s to name it': wanted.length > 0 ? quantile(namedSeconds, 0.5) : undefined,
    'runs with another finding': others,
    'then trusted (%)': (100 * trusted.length) / after.length,
    'p99 error (cm)': p99('metres', 100),
    'p99 error (°)': p99('radians', 1 / DEGREE),
  });
}
printTable(`Quirks and wrong set-ups: ${RUNS} tours of ${SECONDS} s each, seed ${seed}`, table);
