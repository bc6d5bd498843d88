// Global search at scale: 200 vlp16 scans with no prior in a generated town, and in one of a tenth the area.
// Each stage runs in a process of its own, so that its peak memory is its own.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { deserialize, serialize } from 'node:v8';
import { writeMap } from '../dist/formats/map-file.js';
import { loadPreparedMap } from '../dist/runtime/maps/map-cache.js';
import { openThreadedMatcher } from '../dist/runtime/search/search-threads.js';
import { scannerOf } from '../test/support/point-scenes.js';
import { measureSearches } from './scenes/searches.js';
import { buildTown } from './scenes/town.js';
import { peakMegabytes, printTable } from './support.js';

const SIDES_METRES = [316, 1000];
const SCANS = 200;

async function load(folder) {
  const start = performance.now();
  const map = await loadPreparedMap(join(folder, 'town.pcd'), { log: console });
  return { map, seconds: (performance.now() - start) / 1000 };
}

const STAGES = {
  async generate(folder, sideMetres) {
    const town = buildTown({ sideMetres });
    const scanAt = scannerOf(town.world.bodies);
    const queries = town.sensorPoses(SCANS).map((truth) => ({ truth, scan: scanAt(truth) }));
    writeFileSync(join(folder, 'queries'), serialize(queries));
    const map = town.pointMap();
    await writeMap(join(folder, 'town.pcd'), map);
    return { Points: map.points.length / 3 };
  },

  async prepare(folder) {
    const { map, seconds } = await load(folder);
    return { 'Prepared, MB': map.extent.bytes / 2 ** 20, 'First load, s': seconds, 'Its peak, MB': peakMegabytes() };
  },

  async search(folder, threads) {
    const { map, seconds } = await load(folder);
    const { matcher, close } = await openThreadedMatcher(map, threads, console);
    const measured = measureSearches(matcher, deserialize(readFileSync(join(folder, 'queries'))));
    await close();
    return { ...measured, seconds, peak: peakMegabytes() };
  },
};

function runStage(name, folder, number = 0) {
  const options = { env: { ...process.env, XDG_CACHE_HOME: folder }, stdio: ['ignore', 'pipe', 'inherit'] };
  return JSON.parse(execFileSync(process.execPath, [fileURLToPath(import.meta.url), name, folder, number], options));
}

function measureTowns() {
  const [maps, outcomes, works] = [[], [], []];
  for (const side of SIDES_METRES) {
    const folder = mkdtempSync(join(tmpdir(), 'scanlock-town-'));
    try {
      const town = { 'Area, km²': (side / 1000) ** 2 };
      const made = { ...runStage('generate', folder, side), ...runStage('prepare', folder) };
      const runs = [1, 2].map((threads) => ({ threads, ...runStage('search', folder, threads) }));
      maps.push({ ...town, ...made, 'Cached load, s': Math.max(...runs.map(({ seconds }) => seconds)) });
      for (const { threads, outcome, work, peak } of runs) {
        outcomes.push({ ...town, Threads: threads, ...outcome, 'Peak, MB': peak });
        works.push({ ...town, Threads: threads, 'Speed-up': runs[0].work['Mean, ms'] / work['Mean, ms'], ...work });
      }
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
  printTable('The map of the town', maps);
  printTable('Locating in the town', outcomes);
  printTable('Where the time goes in the town', works);
}

const [stage, folder, number] = process.argv.slice(2);
if (stage) console.log(JSON.stringify(await STAGES[stage](folder, Number(number))));
else measureTowns();
