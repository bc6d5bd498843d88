import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeMap } from '../../../dist/formats/map-file.js';
import { readTum } from '../../../dist/formats/tum.js';
import { preparePointMap } from '../../../dist/map/point-map.js';
import { PointMatcher } from '../../../dist/matching/point-matcher.js';
import { WAREHOUSE_MAP } from '../../../dist/runtime/bundled.js';
import { createLocalizerNode } from '../../../dist/runtime/live-localizer.js';
import { loadPreparedMap } from '../../../dist/runtime/maps/map-cache.js';
import { locate } from '../../../dist/runtime/replay/locate.js';
import { AUTO_LEAST_PATCHES, openSearcher } from '../../../dist/runtime/search/searcher.js';
import { WorkerExecutor } from '../../../dist/runtime/search/worker-executor.js';
import { assertPoseClose } from '../../support/assertions.js';
import { assertRefused } from '../../support/commands.js';
import { dataPath, describeWithData, scanlock, scratchFolder } from '../../support/environment.js';
import { describeWithGpu, withFaults } from '../../support/gpu.js';
import { keptLog, NodeRig } from '../../support/node-rig.js';
import { clutteredHall, mapOf, scannerOf } from '../../support/point-scenes.js';

describe('the choice of back end', () => {
  let map, largeMap, poses, scans, cpu, files, log, opened, children;
  const noteChild = ({ process }) => children.push(process);
  // A matcher keeps its work on the last scan, so each search is given a copy.
  const onCpu = (scan, request = {}) => cpu.locate({ ...scan }, request);
  const said = () => log.lines.join('\n');

  before(async () => {
    const { bodies, randomPose } = clutteredHall(3);
    const source = mapOf(bodies);
    map = preparePointMap(source);
    // A tier that no scan takes, since an earlier one is as coarse, and whose count makes the map pass for large.
    const patches = { count: AUTO_LEAST_PATCHES };
    largeMap = { ...map, tiers: [...map.tiers, { ...map.tiers.at(-1), patches }] };
    poses = Array.from({ length: 3 }, randomPose);
    scans = poses.map(scannerOf(bodies));
    cpu = new PointMatcher(map);
    files = ['scan.pcd', 'map.pcd'].map((name) => join(scratchFolder(), name));
    await writeMap(files[0], { ...source, origin: [0, 0, 0], points: scans[0].points });
    await writeMap(files[1], source);
  });
  beforeEach(() => {
    [log, opened, children] = [keptLog(), [], []];
    subscribe('child_process', noteChild);
  });
  afterEach(async () => {
    for (const one of opened) await one.close();
    unsubscribe('child_process', noteChild);
    for (const child of children) assert.ok(child.exitCode !== null || child.signalCode, 'a process is left');
  });

  async function open(prepared, backend, faults = []) {
    opened.push(await withFaults(faults, () => openSearcher(prepared, { threads: 1, backend, log })));
    return opened.at(-1);
  }
  async function assertAsOnCpu(searcher) {
    const results = await Promise.all(scans.map((scan) => searcher.locate({ ...scan }, {})));
    results.forEach((result, i) => {
      assert.deepEqual(result, onCpu(scans[i]));
      assertPoseClose(result.matches[0].mapFromBase, poses[i], 0.05, 0.02);
    });
  }
  async function untilSaid(pattern) {
    for (let waits = 0; !pattern.test(said()); waits++) {
      assert.ok(waits < 2000, said());
      await sleep(50);
    }
  }

  it('starts no process and says nothing for a small map on auto', async () => {
    await assertAsOnCpu(await open(map, 'auto'));
    assert.deepEqual([children, log.lines], [[], []]);
  });

  it('refuses gpu for a 2D map, in locate and in the live node', async () => {
    assertRefused(['locate', files[0], '--map', WAREHOUSE_MAP, '--backend', 'gpu'], /GPU search is for point maps/);
    const parameters = { search_backend: 'gpu' };
    await assert.rejects(NodeRig.start({ parameters, open: createLocalizerNode }), /search_backend is gpu.*point maps/);
  });

  it('refuses gpu without the package, and goes on without it on auto', async () => {
    const message = /the GPU search is not available: the optional npm package webgpu is not installed/;
    await assert.rejects(open(map, 'gpu', ['no-package']), { name: 'InputError', message });
    await assertAsOnCpu(await open(largeMap, 'auto', ['no-package']));
    await untilSaid(/Searching on the CPU: .*webgpu is not installed/);
  });

  it('closes quietly while the GPU is still starting', async () => {
    await (await open(largeMap, 'auto')).close();
    assert.deepEqual([children.length, log.lines], [1, []]);
  });

  describeWithGpu('with an adapter', () => {
    it("gives the CPU's whole result on gpu, for searches asked at once, in a window and at a wrong tilt", async () => {
      const searcher = await open(map, 'gpu');
      await assertAsOnCpu(searcher);
      const window = { mapFromBase: poses[0], metres: 3, radians: 0.7 };
      for (const request of [{ window }, { levelFromBase: [Math.sin(0.2), 0, 0, Math.cos(0.2)] }]) {
        assert.deepEqual(await searcher.locate({ ...scans[0] }, request), onCpu(scans[0], request));
      }
      assert.match(said(), /^.*Searching on the GPU: .*$/);
    });

    it('makes locate fail in one line where there is no adapter', () =>
      withFaults(['no-adapter'], () =>
        assertRefused(
          ['locate', files[0], '--map', files[1], '--backend', 'gpu', '--json'],
          /not available: no Vulkan/,
        ),
      ));

    it('lets locate exit cleanly, having named the adapter and no more', () => {
      const { status, stdout, stderr } = scanlock([
        'locate',
        files[0],
        '--map',
        files[1],
        '--backend',
        'gpu',
        '--json',
      ]);
      assert.equal(status, 0, stderr);
      assert.match(stderr, /^Searching on the GPU: .*\n$/);
      assertPoseClose(JSON.parse(stdout), poses[0], 0.05, 0.02);
    });

    it('lets a program end that never closes its searcher', () => {
      const from = (name) => `await import('${new URL(`../../../dist/runtime/${name}.js`, import.meta.url)}')`;
      const program = `const map = await (${from('maps/map-cache')}).loadPreparedMap(process.argv[1], { log: console });
        await (${from('search/searcher')}).openSearcher(map, { threads: 1, backend: 'gpu', log: console });`;
      const args = ['--input-type=module', '-e', program, files[1]];
      const { status, stdout } = spawnSync(process.execPath, args, { encoding: 'utf8', timeout: 100_000 });
      assert.deepEqual([status, /Searching on the GPU/.test(stdout)], [0, true]);
    });

    it("refuses gpu for a map past the device's buffers, which auto searches on the CPU", async () => {
      const message = /the map needs a buffer of \d+ MiB, and .* allows/;
      await assert.rejects(open(map, 'gpu', ['small']), { name: 'InputError', message });
      await assertAsOnCpu(await open(largeMap, 'auto', ['hardware', 'small']));
      await untilSaid(message);
    });

    it('passes over a software adapter on auto', async () => {
      const searcher = await open(largeMap, 'auto', ['software']);
      await untilSaid(/Searching on the CPU: the only adapter is .*software/);
      await assertAsOnCpu(searcher);
    });

    it('gives hardware only the large batches on auto', async () => {
      // The first batch that reaches the device shows in the log.
      const searcher = await open(largeMap, 'auto', ['hardware', 'lost']);
      await untilSaid(/Searching on the GPU/);
      await searcher.locate(scans[0], { window: { mapFromBase: poses[0], metres: 2, radians: 0.3 } });
      assert.doesNotMatch(said(), /GPU failed/);
      // A scan that fits nowhere leaves few patches out.
      const other = clutteredHall(4, { length: 9, width: 30 });
      const foreign = scannerOf(other.bodies)(other.randomPose());
      assert.deepEqual(await searcher.locate({ ...foreign }, {}), onCpu(foreign));
      assert.match(said(), /GPU failed/);
      await assertAsOnCpu(searcher);
    });

    const failures = {
      lost: /device was lost/,
      refused: /debug group|DebugGroup/i,
      crash: /process ended \(SIGKILL\)/,
      hang: /did not answer in time/,
    };
    for (const [fault, cause] of Object.entries(failures)) {
      it(`finishes the search on the CPU, with one log line, after a fault in its middle: ${fault}`, async () => {
        // Only hardware is given up within seconds.
        const faults = fault === 'hang' ? [fault, 'hardware'] : [fault, 'round=2'];
        await assertAsOnCpu(await open(map, 'gpu', faults));
        assert.equal(log.lines.length, 2, said());
        assert.match(log.lines[1], /The GPU failed \(.*\), so searches go on on the CPU/);
        assert.match(log.lines[1], cause);
      });
    }

    it("serves the live node's worker, whose replacement takes the CPU", async () => {
      const executor = new WorkerExecutor(map, { threads: 1, backend: 'gpu', deadlineMs: 100_000, log });
      opened.push(executor);
      const search = () => new Promise((resolve) => executor.search(scans[0], {}, resolve));
      const [[worker], first] = await Promise.all([once(process, 'worker'), search()]);
      assert.deepEqual(first, onCpu(scans[0]));
      assert.match(said(), /^.*Searching on the GPU: .*$/);
      await worker.terminate();
      assert.deepEqual(await search(), first);
      assert.match(said(), /replaced by one that searches on the CPU/);
    });

    describeWithData('on the public cases', () => {
      for (const name of ['kaist', 'hku']) {
        it(`gives the CPU's whole result for every query of ${name}`, async () => {
          const gpu = await open(await loadPreparedMap(dataPath('cases', name, 'map.pcd'), { log }), 'gpu');
          const both = async (scan, request) => {
            const result = await gpu.locate(scan, request);
            assert.deepEqual(result, gpu.matcher.locate({ ...scan }, request));
            return result;
          };
          const searcher = { ...gpu, locate: both };
          let found = 0;
          for await (const { places } of locate(dataPath('cases', name, 'queries.mcap'), { searcher, log })) {
            found += Math.min(1, places.length);
          }
          assert.equal(found, (await readTum(dataPath('cases', name, 'queries.tum'))).length);
          assert.doesNotMatch(said(), /GPU failed/);
        }).timeout(600_000);
      }
    });
  });
});
