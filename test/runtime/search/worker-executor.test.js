import assert from 'node:assert/strict';
import { decodeLaserScan } from '../../../dist/formats/laser-scan.js';
import { prepareMap } from '../../../dist/matching/prepared-map.js';
import { WorkerExecutor } from '../../../dist/runtime/search/worker-executor.js';
import { assertPoseClose } from '../../support/assertions.js';
import { flatGrid, scanMessage, truePose } from '../../support/flat-robot.js';
import { keptLog } from '../../support/node-rig.js';

describe('the worker executor', () => {
  const scan = { points: decodeLaserScan(scanMessage(truePose(1), 0)).points, sensorPosition: [0, 0, 0] };
  let executor, log, prepared;
  const open = async (deadlineMs, openingMs) => {
    log = keptLog();
    prepared = await prepareMap(flatGrid());
    executor = new WorkerExecutor(prepared, { threads: 1, backend: 'cpu', deadlineMs, openingMs, log });
  };
  const search = (wanted = scan) => new Promise((resolve) => executor.search(wanted, {}, resolve));
  afterEach(() => executor.close());

  it('answers with the place', async () => {
    await open(60_000);
    const { complete, matches } = await search();
    assert.ok(complete);
    assertPoseClose(matches[0].mapFromBase, truePose(1), 0.04, 0.02);
  });

  it('says so when the deadline cuts a search short', async () => {
    await open(1e-6);
    // A scan that fits nowhere leaves much to search.
    const shrunk = { ...scan, points: scan.points.map((metres) => 0.6 * metres) };
    assert.equal((await search(shrunk)).complete, false);
  });

  it('gives more time after that, and takes it back once searches are quick', async () => {
    await open(60_000);
    const shrunk = { ...scan, points: scan.points.map((metres) => 0.6 * metres) };
    await new Promise((resolve) => executor.search(shrunk, { deadlineMs: 1e-6 }, resolve));
    assert.equal(executor.deadlineMs, 120_000);
    await search();
    assert.equal(executor.deadlineMs, 60_000);
  });

  it('gives up on a worker that has not opened in time, and starts another', async () => {
    await open(60_000, 1);
    assert.deepEqual([await search(), await search()], [undefined, undefined]);
    assert.equal(log.lines.filter((line) => /being replaced/.test(line)).length, 1);
  });

  it('takes no more memory for a replacement, which gives the same answer', async () => {
    await open(60_000);
    const first = await search();
    const pages = prepared.memory.grow(0);
    await (await executor.start()).close();
    assert.deepEqual([await search(), prepared.memory.grow(0)], [first, pages]);
  });

  it('answers with nothing, quietly, once it is closed', async () => {
    await open(60_000);
    await executor.close();
    assert.deepEqual([await search(), log.lines], [undefined, []]);
  });
});
