// `scanlock map` as a user runs it, judged by cold starts on what it writes.
//   node bench/maps.js [real] [refresh] [build] [spatial] [cut] [long] [--seed N] [--sites N]
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { readMap, writeMap } from '../dist/formats/map-file.js';
import { readWorld } from '../dist/formats/world/world-file.js';
import { Random } from '../dist/geometry/random.js';
import { WAREHOUSE_WORLD } from '../dist/runtime/bundled.js';
import { LIDAR_PRESETS } from '../dist/sim/lidar-presets.js';
import { gridOfWorld, pointMapOfWorld } from '../dist/sim/mapping.js';
import { apartFrom, recordTour, surfacesOf } from './scenes/map-runs.js';
import { depot, offices, warehouse } from './scenes/sites.js';
import { dataOrSkip, printTable } from './support.js';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const SAY_USAGE = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;
const PEOPLE = 20;
/** What is further from every true surface was left by someone, or put there by an error in the pose. */
const TRACE_METRES = 0.15;

const { values, positionals } = parseArgs({
  options: { seed: { type: 'string', default: String(Date.now() % 1e6) }, sites: { type: 'string', default: '3' } },
  allowPositionals: true,
});
const seeds = Array.from({ length: Number(values.sites) }, (_, i) => Number(values.seed) + 2 * i);
const folder = mkdtempSync(join(tmpdir(), 'scanlock-maps-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
process.env.XDG_CACHE_HOME = folder;
const scratch = (name) => join(folder, name);

function scanlock(...args) {
  const { status, stderr } = spawnSync(process.execPath, ['--import', SAY_USAGE, MAIN, ...args], { encoding: 'utf8' });
  if (status !== 0) throw new Error(stderr);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr.trim().split('\n').at(-1));
  return { stderr, cost: { 'CPU (s)': (userCPUTime + systemCPUTime) / 1e6, 'peak (MB)': Math.round(maxRSS / 1024) } };
}

const mapOf = (bag, out, ...flags) => scanlock('map', '--bag', bag, '--out', out, '--threads', '1', ...flags);

function coldStart({ bag, truth }, map, ...flags) {
  scanlock('replay', bag, '--map', map, '--reference', truth, '--out', scratch('run'), '--threads', '1', ...flags);
  const { scans, trustedScans, accuracy } = JSON.parse(readFileSync(scratch('run/metrics.json'), 'utf8'));
  return {
    'right (%)': (100 * accuracy.right) / scans,
    'trusted (%)': (100 * trustedScans) / scans,
    'trusted but wrong': accuracy.trustedButWrong,
    'RMSE (cm)': accuracy.ape ? 100 * accuracy.ape.metres.rmse : undefined,
  };
}

function everyTenth({ truth }) {
  const lines = readFileSync(truth, 'utf8').split('\n');
  writeFileSync(scratch('tenth.tum'), lines.filter((_, i) => i % 10 === 0).join('\n'));
  return scratch('tenth.tum');
}

async function real() {
  const field = dataOrSkip('the real runs', 'field');
  if (!field) return;
  const { readCases, prepare, runCase } = await import(pathToFileURL(join(field, '..', '..', 'tools', 'field.mjs')));
  const jobs = {
    'restock-aisle-start': 'refresh',
    'stale-start': 'refresh',
    'doors-start': 'build',
    '3d-road': 'build',
  };
  const rows = Object.entries(jobs).map(([name, job]) => {
    const entry = { ...readCases(join(field, 'cases.json')).find((each) => each.name === name), wear: undefined };
    const [{ start }, out] = [prepare(entry, scratch(name)), scratch(`new${extname(entry.map)}`)];
    const flags = job === 'build' ? ['--poses', entry.reference] : ['--update', entry.map, `--initial-pose=${start}`];
    const { cost } = mapOf(entry.bag, out, ...flags);
    const [before, after] = [entry.map, out].map((map) => runCase({ ...entry, map, start: false }));
    const judged = {
      'right (%)': after.right,
      'trusted (%)': after.trusted,
      'trusted but wrong': after.trustedButWrong,
    };
    return {
      run: entry.bag.slice(field.length + 1),
      job,
      'right on the old map (%)': before.right,
      ...judged,
      ...cost,
    };
  });
  printTable('A cold start on a map from the same run', rows);
}

/** A warehouse's old map, and two tours of it after every pallet has changed: the first among a crowd. */
async function restocked(seed, mapOfWorld, name, tour = {}) {
  const { fixed, stock } = warehouse(new Random(seed));
  const [old, bodies] = [mapOfWorld({ bodies: [...fixed, ...stock()] }), [...fixed, ...stock()]];
  await writeMap(scratch(`old-${name}`), old);
  const first = await recordTour(scratch('first'), { ...tour, bodies, seed, people: PEOPLE });
  const second = await recordTour(scratch('second'), { ...tour, bodies, seed: seed + 1, seconds: tour.spec && 30 });
  const { x, y, yaw } = first.start;
  const { cost } = mapOf(first.bag, scratch(name), '--update', scratch(`old-${name}`), `--initial-pose=${[x, y, yaw]}`);
  const [before, now, truly] = [old, await readMap(scratch(name)), mapOfWorld({ bodies })].map(surfacesOf);
  const added = Float32Array.from(apartFrom(now, before, 0.01).flat());
  const row = {
    seed,
    'right on the old map (%)': coldStart(second, scratch(`old-${name}`))['right (%)'],
    ...coldStart(second, scratch(name)),
    added: added.length / 3,
    strays: apartFrom(added, truly, TRACE_METRES).length,
    ...cost,
  };
  return { row, first, second };
}

async function refresh() {
  const rows = [];
  for (const seed of seeds) rows.push((await restocked(seed, gridOfWorld, 'new.yaml')).row);
  printTable(`Another tour, after a refresh among ${PEOPLE} people`, rows);
}

function builds(first, second, out) {
  return [true, false].map((hasPoses) => {
    const { stderr, cost } = mapOf(first.bag, out, ...(hasPoses ? ['--poses', everyTenth(first)] : []));
    const warnings = stderr.match(/disagrees with itself there by \S+ m|\d+% of the run is left out/g)?.join('; ');
    const judged = coldStart(second, out, ...(hasPoses ? [] : ['--align']));
    return { poses: hasPoses ? 'every tenth' : 'none', ...judged, ...cost, warnings };
  });
}

async function build() {
  const rows = [];
  for (const [name, site] of Object.entries({ depot, offices, warehouse })) {
    for (const seed of seeds) {
      const { fixed, furniture, stock } = site(new Random(seed));
      const bodies = [...fixed, ...(furniture ?? stock())];
      const first = await recordTour(scratch('first'), { bodies, seed });
      const second = await recordTour(scratch('second'), { bodies, seed: seed + 1, seconds: 120 });
      rows.push(...builds(first, second, scratch('new.yaml')).map((row) => ({ site: name, seed, ...row })));
    }
  }
  printTable('Another tour, on a map built from a lap', rows);
}

async function spatial() {
  const { row, first, second } = await restocked(seeds[0], pointMapOfWorld, 'new.pcd', { spec: LIDAR_PRESETS.vlp16 });
  printTable(`A VLP-16: another tour, after a refresh among ${PEOPLE} people`, [row]);
  printTable('The same tours, with the map built afresh', builds(first, second, scratch('new.pcd')));
}

async function cut() {
  scanlock('map', '--world', WAREHOUSE_WORLD, '--out', scratch('cloud.pcd'));
  const { cost } = scanlock('map', '--cloud', scratch('cloud.pcd'), '--out', scratch('cut.yaml'));
  const { bodies } = (await readWorld(WAREHOUSE_WORLD, { log: console })).world;
  const tour = await recordTour(scratch('first'), { bodies, seed: seeds[0] });
  printTable("A 2D tour, on a grid cut from the warehouse's points", [
    { ...coldStart(tour, scratch('cut.yaml')), ...cost },
  ]);
}

async function long() {
  const intel = dataOrSkip('the 45-minute run', 'cases', 'intel');
  const refreshed = (run, bag, map) => ({ run, ...mapOf(bag, scratch('new.yaml'), '--update', map).cost });
  const rows = intel ? [refreshed('intel, 45 minutes', join(intel, 'run.mcap'), join(intel, 'map.yaml'))] : [];
  const { fixed, furniture } = depot(new Random(seeds[0]));
  const bodies = [...fixed, ...furniture];
  await writeMap(scratch('depot.yaml'), gridOfWorld({ bodies }));
  for (const minutes of [10, 40]) {
    const { bag } = await recordTour(scratch('first'), { bodies, seed: seeds[0], seconds: 60 * minutes });
    rows.push(refreshed(`depot, ${minutes} minutes`, bag, scratch('depot.yaml')));
  }
  printTable('Refreshing from long runs', rows);
}

const PARTS = { real, refresh, build, spatial, cut, long };
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  if (!PARTS[name]) throw new Error(`There is no part "${name}". Choose from: ${Object.keys(PARTS).join(', ')}.`);
  await PARTS[name]();
}
