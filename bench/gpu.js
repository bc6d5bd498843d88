// The 3D search on WebGPU beside one CPU thread, on the same scans. `--side` is the town's side in metres.
import { join } from 'node:path';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { preparePointMap } from '../dist/map/point-map.js';
import { probeDevice } from '../dist/runtime/devices/probe.js';
import { loadPreparedMap } from '../dist/runtime/maps/map-cache.js';
import { locate } from '../dist/runtime/replay/locate.js';
import { openSearcher } from '../dist/runtime/search/searcher.js';
import { Lidar, sweepPoints } from '../dist/sim/lidar.js';
import { LIDAR_PRESETS } from '../dist/sim/lidar-presets.js';
import { buildTown } from './scenes/town.js';
import { dataOrSkip, printTable, quantile, timed } from './support.js';

const TOWN_SCANS = 20;
const { side } = parseArgs({ options: { side: { type: 'string', default: '1000' } } }).values;
const log = { info() {}, warn: console.error, error: console.error };

/** `ask` puts its scans to the searcher that it is given. */
async function compare(name, map, ask) {
  const startedMs = performance.now();
  const gpu = await openSearcher(map, { threads: 1, backend: 'gpu', log: { ...log, warn: assertNoFallback } });
  const startSeconds = (performance.now() - startedMs) / 1000;
  const runs = [];
  async function onBoth(scan, request) {
    const { result, ms: cpuMs } = timed(() => gpu.matcher.locate(scan, request));
    const askedMs = performance.now();
    // A copy, or the matcher would reuse its work on the scan.
    const onGpu = await gpu.locate({ ...scan }, request);
    runs.push({ cpuMs, gpuMs: performance.now() - askedMs, isSame: isDeepStrictEqual(onGpu, result) });
    return result;
  }
  await ask({ ...gpu, locate: onBoth });
  await gpu.close();
  const ms = (key, q) =>
    quantile(
      runs.map((run) => run[key]),
      q,
    );
  return {
    map: name,
    patches: Math.max(...map.tiers.map(({ patches }) => patches.count)),
    'same result': `${runs.filter(({ isSame }) => isSame).length} of ${runs.length}`,
    'CPU median (ms)': ms('cpuMs', 0.5),
    'WebGPU median (ms)': ms('gpuMs', 0.5),
    'CPU 95th percentile (ms)': ms('cpuMs', 0.95),
    'WebGPU 95th percentile (ms)': ms('gpuMs', 0.95),
    'WebGPU start (s)': startSeconds,
  };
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

function compareTown() {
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
  rows.push(await compareTown());
  printTable(`Global search on ${detail}, and on one CPU thread`, rows);
  if (kind === 'software') console.log('This adapter runs on the CPU, so these times say nothing about a GPU.\n');
}
