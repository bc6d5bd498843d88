// The 3D search on WebGPU beside the CPU, on the same scans. Each `--side` is a town's side in metres.
// `--batches` also times single batches.
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { Arena } from '../dist/kernels/arena.js';
import { preparePointMap } from '../dist/map/point-map.js';
import { probeDevice } from '../dist/runtime/devices/probe.js';
import { loadPreparedMap } from '../dist/runtime/maps/map-cache.js';
import { locate } from '../dist/runtime/replay/locate.js';
import { GpuBatches } from '../dist/runtime/search/gpu/gpu-batches.js';
import { openSearcher } from '../dist/runtime/search/searcher.js';
import { Lidar, sweepPoints } from '../dist/sim/lidar.js';
import { LIDAR_PRESETS } from '../dist/sim/lidar-presets.js';
import { buildTown } from './scenes/town.js';
import { dataOrSkip, printTable, quantile } from './support.js';

const TOWN_SCANS = 20;
const THREADS = [...new Set([1, 4, availableParallelism()])].filter((count) => count <= availableParallelism());
const BATCH_WORDS = [0, 1000, 2000, 4000, 8000, 16_000, 32_000];
const { values } = parseArgs({
  options: { side: { type: 'string', multiple: true, default: ['316', '1000'] }, batches: { type: 'boolean' } },
});
const log = { info() {}, warn: assertNoFallback, error: console.error };

async function timeSearches(map, queries, options) {
  const startedMs = performance.now();
  const searcher = await openSearcher(map, { ...options, log });
  const startSeconds = (performance.now() - startedMs) / 1000;
  const [results, times] = [[], []];
  for (const { scan, request } of queries) {
    const askedMs = performance.now();
    // A copy, or the matcher would reuse its work on the scan.
    results.push(await searcher.locate({ ...scan }, request));
    times.push(performance.now() - askedMs);
  }
  await searcher.close();
  return { results, startSeconds, ms: [0.5, 0.95].map((q) => Number(quantile(times, q).toPrecision(3))).join(', ') };
}

/** The size and time of every batch of the searches, on so many threads or on `gpu`. */
async function timeBatches(map, queries, threads, gpu) {
  const { matcher, close } = await openSearcher(map, { threads, backend: 'cpu', log });
  const batches = [];
  for (const { scan, request } of queries) {
    const searching = matcher.search({ ...scan }, request);
    for (let step = searching.next(); !step.done;) {
      const { patches, job } = step.value;
      const startedMs = performance.now();
      const result = await (gpu ?? matcher.pool).run(step.value);
      batches.push({ words: (patches.length / 3) * job.yawCount, ms: performance.now() - startedMs });
      step = searching.next(result);
    }
  }
  await close();
  return batches;
}

/** Mean times by the batch's size, which is what `auto` goes by. */
async function compareBatches(name, map, queries) {
  const columns = {};
  for (const threads of THREADS) columns[`CPU x ${threads}`] = await timeBatches(map, queries, threads);
  const gpu = new GpuBatches(new Arena(map.memory), map.tiers);
  await gpu.open();
  columns.WebGPU = await timeBatches(map, queries, 1, gpu);
  await gpu.close();
  const rows = BATCH_WORDS.map((least, i) => {
    const fits = ({ words }) => words >= least && words < (BATCH_WORDS[i + 1] ?? Infinity);
    const count = columns.WebGPU.filter(fits).length;
    const meanMs = (batches) => batches.filter(fits).reduce((sum, { ms }) => sum + ms, 0) / count;
    const times = Object.entries(columns).map(([column, batches]) => [column, meanMs(batches)]);
    return { 'patches x yaws, from': least, batches: count, ...Object.fromEntries(times) };
  });
  printTable(
    `Batches in ${name}: mean, ms`,
    rows.filter(({ batches }) => batches > 0),
  );
}

/** `ask` puts its scans to the searcher that it is given, which also warms up. */
async function compare(name, map, ask) {
  const cpu = await openSearcher(map, { threads: 1, backend: 'cpu', log });
  const queries = [];
  async function noting(scan, request) {
    queries.push({ scan, request, result: await cpu.locate(scan, request) });
    return queries.at(-1).result;
  }
  await ask({ ...cpu, locate: noting });
  await cpu.close();
  const row = { map: name, patches: Math.max(...map.tiers.map(({ patches }) => patches.count)) };
  for (const threads of THREADS) {
    row[`CPU x ${threads}`] = (await timeSearches(map, queries, { threads, backend: 'cpu' })).ms;
  }
  const { ms, results, startSeconds } = await timeSearches(map, queries, { threads: 1, backend: 'gpu' });
  const same = queries.filter(({ result }, i) => isDeepStrictEqual(results[i], result)).length;
  if (values.batches) await compareBatches(name, map, queries);
  return { ...row, WebGPU: ms, 'its start, s': startSeconds, 'same result': `${same} of ${queries.length}` };
}

function assertNoFallback(message) {
  throw new Error(message);
}

async function compareCase(cases, name) {
  return compare(name, await loadPreparedMap(join(cases, name, 'map.pcd'), { log }), async (searcher) => {
    const queries = locate(join(cases, name, 'queries.mcap'), { searcher, log });
    while (!(await queries.next()).done);
  });
}

function compareTown(side) {
  const town = buildTown({ sideMetres: Number(side) });
  const lidar = new Lidar({ world: town.world, spec: LIDAR_PRESETS.vlp16, seed: 1 });
  return compare(`town, ${side} m a side`, preparePointMap(town.pointMap()), async (searcher) => {
    for (const pose of town.sensorPoses(TOWN_SCANS)) {
      await searcher.locate({ points: sweepPoints(lidar.sweep(() => pose, 0)).points, sensorPosition: [0, 0, 0] }, {});
    }
  });
}

const { kind, detail } = await probeDevice('WebGPU');
if (kind === 'none') {
  console.log(`Skipped the GPU search: ${detail}.\n`);
} else {
  const cases = dataOrSkip('kaist and hku', 'cases');
  const rows = [];
  for (const name of cases ? ['kaist', 'hku'] : []) rows.push(await compareCase(cases, name));
  for (const side of values.side) rows.push(await compareTown(side));
  printTable(`Global search on ${detail}: median and 95th percentile, ms`, rows);
  if (kind === 'software') console.log('This adapter runs on the CPU, so these times say nothing about a GPU.\n');
}
