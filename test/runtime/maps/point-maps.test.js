import assert from 'node:assert/strict';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { writeMap } from '../../../dist/formats/map-file.js';
import { preparePointMap } from '../../../dist/map/point-map.js';
import { PointMatcher } from '../../../dist/matching/point-matcher.js';
import { loadPreparedMap } from '../../../dist/runtime/maps/map-cache.js';
import { cacheFolder, throughCache } from '../../../dist/runtime/maps/point-map-cache.js';
import { openThreadedMatcher } from '../../../dist/runtime/search/search-threads.js';
import { scratchFolder } from '../../support/environment.js';
import { clutteredHall, mapOf, scannerOf } from '../../support/point-scenes.js';

const { bodies, randomPose } = clutteredHall(1, { length: 14, width: 10, boxCount: 6 });
let lines;
const log = Object.fromEntries(['info', 'warn', 'error'].map((level) => [level, (line) => lines.push(line)]));

describe('the cache of prepared point maps', () => {
  const sharedCache = process.env.XDG_CACHE_HOME;
  let map, prepared, path, preparations;
  const load = (from = path, maxBytes = undefined) =>
    throughCache(from, async () => (preparations++, prepared), log, maxBytes);
  const entries = () => readdirSync(cacheFolder()).map((name) => join(cacheFolder(), name));
  const saveWithout = async (pointCount, to) => {
    await writeMap(to, { ...map, points: map.points.subarray(3 * pointCount) });
    return to;
  };

  before(() => (prepared = preparePointMap((map = mapOf(bodies, 0.3)))));
  beforeEach(async () => {
    process.env.XDG_CACHE_HOME = scratchFolder();
    [lines, preparations] = [[], 0];
    path = await saveWithout(0, join(scratchFolder(), 'map.pcd'));
  });
  after(() => (process.env.XDG_CACHE_HOME = sharedCache));

  it('gives a map that matches exactly as a fresh one does', async () => {
    const scan = scannerOf(bodies)(randomPose());
    const fresh = new PointMatcher(await loadPreparedMap(path, { log })).locate(scan, {});
    assert.deepEqual(new PointMatcher(await load()).locate(scan, {}), fresh);
    assert.deepEqual([preparations, lines, fresh.matches.length > 0], [0, [], true]);
  });

  it('goes by content, not by name or time', async () => {
    await load();
    const { atime, mtime } = statSync(path);
    copyFileSync(path, `${path}.copy.pcd`);
    await load(`${path}.copy.pcd`);
    assert.equal(preparations, 1);
    const bytes = readFileSync(path);
    bytes[bytes.length - 4] ^= 1;
    writeFileSync(path, bytes);
    utimesSync(path, atime, mtime);
    await load();
    assert.equal(preparations, 2);
  });

  it('notices a tile added to a folder', async () => {
    const folder = join(path, '..');
    await load(folder);
    await saveWithout(1, join(folder, 'more.pcd'));
    await load(folder);
    assert.equal(preparations, 2);
  });

  const flipped = (at) => (bytes) => bytes.map((byte, i) => (i === at(bytes) ? byte ^ 1 : byte));
  const damages = {
    'cut short': (bytes) => bytes.subarray(0, bytes.length >> 1),
    empty: () => '',
    'wrong in one bit of the map': flipped((bytes) => bytes.length >> 1),
    'wrong in one digit of the header': flipped((bytes) => bytes.indexOf('"origin":[') + 10),
    'of another version': (bytes) =>
      Buffer.from(bytes.toString('latin1').replace(/"version":\d+/, '"version":0'), 'latin1'),
  };
  for (const [what, damage] of Object.entries(damages)) {
    it(`replaces an entry that is ${what}, and says so`, async () => {
      await load();
      writeFileSync(entries()[0], damage(readFileSync(entries()[0])));
      await load();
      await load();
      assert.equal(preparations, 2);
      assert.match(lines.join('\n'), /^preparing .* again.*: (it is damaged|another version wrote it)$/);
    });
  }

  it('only warns where it cannot be written', async () => {
    writeFileSync(cacheFolder(), 'a file in the way');
    assert.equal(await load(), prepared);
    assert.match(lines.join('\n'), /^the prepared map is not cached.*$/);
  });

  it('keeps nothing for a map that was saved again while it was being prepared', async () => {
    mkdirSync(cacheFolder());
    await throughCache(path, async () => (await saveWithout(1, path), prepared), log);
    assert.deepEqual(entries(), []);
  });

  it('drops the entry that was used longest ago to stay within its size, and no file of anyone else', async () => {
    const [second, third] = await Promise.all([1, 2].map((count) => saveWithout(count, `${path}.${count}.pcd`)));
    const maxBytes = 2.5 * prepared.extent.bytes;
    await load(path, maxBytes);
    await load(second, maxBytes);
    writeFileSync(join(cacheFolder(), 'notes.txt'), 'mine');
    for (const entry of entries()) utimesSync(entry, 1, 1);
    for (const from of [path, third, path]) await load(from, maxBytes);
    assert.deepEqual([preparations, entries().length], [3, 3]);
    await load(second, maxBytes);
    assert.equal(preparations, 4);
  });
});

describe('search threads', () => {
  let prepared, scans, expected;
  before(() => {
    prepared = preparePointMap(mapOf(bodies, 0.2));
    const other = clutteredHall(2, { length: 12, width: 9, boxCount: 5 });
    scans = [
      ...Array.from({ length: 3 }, randomPose).map(scannerOf(bodies)),
      scannerOf(other.bodies)(other.randomPose()),
    ];
    expected = scans.map((scan) => new PointMatcher(prepared).locate(scan, {}));
  });
  beforeEach(() => (lines = []));

  it('give the same result however many there are', async () => {
    for (const threads of [2, 4]) {
      const { matcher, close } = await openThreadedMatcher(prepared, threads, log);
      assert.deepEqual(
        scans.map((scan) => matcher.locate(scan, {})),
        expected,
      );
      await close();
    }
    assert.deepEqual(lines, []);
  });

  it('give it on eight threads too, again and again', async () => {
    const { matcher, close } = await openThreadedMatcher(prepared, 8, log);
    try {
      for (let round = 0; round < 30; round++)
        assert.deepEqual(matcher.locate(scans[round % 3], {}), expected[round % 3]);
    } finally {
      await close();
    }
  });

  it('do again a patch that a thread claimed and died with, though it woke the caller', async () => {
    const matcher = new PointMatcher(prepared);
    const modules = ['kernels/arena.js', 'matching/points/patch-pool.js'].map((path) =>
      import.meta.resolve(`../../../dist/${path}`),
    );
    const doomed = `
      const { parentPort, workerData: { modules, memory, slot } } = require('node:worker_threads');
      Promise.all(modules.map((url) => import(url))).then(([{ Arena }, { servePatches }]) => {
        parentPort.postMessage('ready');
        const queue = new Int32Array(memory.buffer, slot.queue, 544);
        const searchPatch = () => {
          for (const until = Date.now() + 500; Date.now() < until; ) queue.forEach((_, word) => Atomics.notify(queue, word));
          process.exit(7);
        };
        servePatches({ arena: new Arena(memory), kernel: { searchPatch } }, slot);
      });`;
    const workerData = { modules, memory: prepared.memory, slot: matcher.pool.addSlot() };
    const worker = new Worker(doomed, { eval: true, workerData });
    const ended = once(worker, 'exit');
    await once(worker, 'message');
    assert.deepEqual(
      scans.map((scan) => matcher.locate(scan, {})),
      expected,
    );
    assert.deepEqual(await ended, [7]);
  });

  it('give the same result when one is killed during a search, and replace it', async () => {
    const { matcher, workers, close } = await openThreadedMatcher(prepared, 3, log);
    for (const [i, scan] of scans.entries()) {
      const [victim] = workers;
      victim.ref();
      const ended = once(victim, 'exit');
      const search = matcher.search(scan, {});
      let step = search.next(matcher.pool.run(search.next().value));
      void victim.terminate();
      while (!step.done) step = search.next(matcher.pool.run(step.value));
      assert.deepEqual(step.value, expected[i]);
      await ended;
      await setImmediate();
      assert.equal(workers.size, 2);
      await once([...workers][1], 'message');
    }
    await close();
    assert.match(lines[0], /a search thread ended .* starting another/);
  });
});
