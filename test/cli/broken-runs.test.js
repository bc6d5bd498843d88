import assert from 'node:assert/strict';
import { copyFileSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createBag } from '../../dist/formats/bag/mcap-writer.js';
import { MAX_SCAN_POINTS } from '../../dist/formats/limits.js';
import { IDENTITY } from '../../dist/geometry/pose.js';
import { replay } from '../support/commands.js';
import { comparedRun } from '../support/compared-run.js';
import { saved, scanlock, scratchFolder } from '../support/environment.js';
import { bagOf, SCAN, TF } from '../support/flat-bags.js';
import { scanMessage, tfMessage, truePose } from '../support/flat-robot.js';

describe('scanlock replay, on broken bags and used folders', () => {
  let run;
  before(async () => (run = await comparedRun()));
  const attempt = (bag, flags = [], out = join(scratchFolder(), 'out')) => ({
    out,
    ...scanlock(['replay', bag, '--map', run.map, '--out', out, ...flags]),
  });
  const bagOfScans = (change, steps) =>
    bagOf(
      (t, stamp) => [
        ['/tf_static', TF, tfMessage(0, 'base_link', 'laser', IDENTITY)],
        ['/scan', SCAN, { ...scanMessage(truePose(t), stamp), ...change(t) }],
      ],
      steps,
    );

  it('passes no limit on a bag that is cut off or lacks a file, and says so in the results', () => {
    const whole = readFileSync(run.bag);
    const cut = saved({ 'cut.mcap': whole.subarray(0, -100) });
    const metadata = 'rosbag2_bagfile_information: { relative_file_paths: [a_0.mcap, a_1.mcap] }';
    for (const [bag, flags, cause] of [
      [cut, ['--reference', run.tum, '--max-error', '0.1'], /is cut off/],
      [dirname(saved({ 'a_0.mcap': whole, 'metadata.yaml': metadata })), ['--min-trusted', '50'], /missing: a_1.mcap/],
      [dirname(saved({ 'a_0.mcap': whole, 'a_2.mcap': whole })), ['--min-trusted', '0'], /after a_0.mcap is missing/],
    ]) {
      const { status, stderr, out } = attempt(bag, flags);
      assert.equal(status, 2, stderr);
      assert.match(/^error: .*/m.exec(stderr)[0], cause);
      assert.match(JSON.parse(readFileSync(join(out, 'metrics.json'), 'utf8')).health.problems[0].message, cause);
    }
    assert.equal(attempt(cut).status, 0);
    assert.equal(attempt(dirname(saved({ 'a_0.mcap': whole })), ['--min-trusted', '50']).status, 0);
  });

  it('refuses a scan over the limit, first or later, and writes nothing', async () => {
    const ranges = new Float32Array(MAX_SCAN_POINTS + 1);
    for (const when of [0, 0.3]) {
      const { status, stderr, out } = attempt(await bagOfScans((t) => t === when && { ranges, intensities: [] }, 5));
      assert.deepEqual([status, existsSync(out)], [1, false]);
      assert.match(stderr, /a scan on \/scan has 4000001 points, over the limit of 4 million\n$/);
    }
  });

  it('fails, with the cause, where no scan can be used', async () => {
    const { status, stderr } = attempt(await bagOfScans(() => ({ angle_min: NaN })));
    assert.equal(status, 1);
    assert.match(stderr, /none of its 20 scans could be used.*can't be read/);
  });

  it("removes an earlier run's replay.mcap, but only once the new run has succeeded", () => {
    const { out } = replay(run.bag, run.map, ['--mcap']);
    const mcap = join(out, 'replay.mcap');
    assert.deepEqual(
      [attempt(run.bag, ['--reference', join(out, 'trajectory.tum')], out).status, existsSync(mcap)],
      [1, true],
    );
    attempt(mcap, [], out);
    assert.ok(existsSync(mcap), 'it was the input');
    assert.deepEqual([attempt(run.bag, [], out).status, existsSync(mcap)], [0, false]);
  });

  it("keeps a replay.mcap that is no run's result", async () => {
    const result = join(scratchFolder(), 'result.mcap');
    const bag = await createBag(result);
    await bag.write('/localizer/state', 'std_msgs/msg/String', 1, { data: 'tracking' });
    await bag.finish();
    const recorded = readFileSync(result);
    recorded.write('libmcap ', recorded.indexOf('scanlock'));
    for (const make of [
      (path) => copyFileSync(run.bag, path),
      (path) => writeFileSync(path, recorded),
      (path) => writeFileSync(path, 'notes'),
      (path) => symlinkSync(result, path),
    ]) {
      const out = scratchFolder();
      make(join(out, 'replay.mcap'));
      assert.deepEqual([attempt(run.bag, [], out).status, existsSync(join(out, 'replay.mcap'))], [0, true]);
    }
  });
});
