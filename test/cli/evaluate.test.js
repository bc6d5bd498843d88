import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromGridMessage, fromPoseMessage } from '../../dist/formats/conversions.js';
import { decodePointCloud2 } from '../../dist/formats/point-cloud2.js';
import { tumLine } from '../../dist/formats/tum.js';
import { compose, fromRollPitchYaw, IDENTITY } from '../../dist/geometry/pose.js';
import { assertClose, assertPoseClose } from '../support/assertions.js';
import { readBag } from '../support/bag-fixtures.js';
import { assertRefused, replay } from '../support/commands.js';
import { AMCL_OFF_METRES, comparedRun, SCANS } from '../support/compared-run.js';
import { saved, scanlock, scratchFolder } from '../support/environment.js';
import { flatGrid, truePose } from '../support/flat-robot.js';

const metricsIn = (out) => JSON.parse(readFileSync(join(out, 'metrics.json'), 'utf8'));
const evaluate = ({ bag, map }, ...flags) => metricsIn(replay(bag, map, flags).out);

function attempt({ bag, map }, ...flags) {
  const out = scratchFolder();
  return { out, ...scanlock(['replay', bag, '--map', map, '--out', out, ...flags]) };
}

describe('scanlock replay, evaluating', () => {
  let plain, full;
  before(async () => {
    plain = await comparedRun();
    full = await comparedRun(['amclTf', 'amclTopic', 'truthTopic', 'mocapTopic', 'truthTf']);
  });

  it('gives the error that poses.csv has against the truth', () => {
    const { out, rows } = replay(plain.bag, plain.map, ['--reference', plain.tum]);
    const { accuracy, other, trustedShare, latencyMs } = metricsIn(out);
    const squares = rows.map(({ pose }, i) =>
      truePose(i / 10).position.reduce((sum, metres, axis) => sum + (metres - pose.position[axis]) ** 2, 0),
    );
    assertClose(accuracy.ape.metres.rmse, Math.sqrt(squares.reduce((a, b) => a + b) / SCANS), 1e-5);
    assertClose(latencyMs.max, Math.max(...rows.map(({ ms }) => ms)), 1e-3);
    assert.deepEqual([accuracy.ape.pairs, trustedShare, other], [SCANS, 1, null]);
  });

  it('reports fit and trust with no reference, and does not load mathjs for it', () => {
    const { out, stderr } = replay(plain.bag, plain.map, [], { env: { ...process.env, NODE_DEBUG: 'module' } });
    const { reference, accuracy, medianFit, trustedScans } = metricsIn(out);
    assert.deepEqual([reference, accuracy, trustedScans], [null, null, SCANS]);
    assert.ok(medianFit > 0.9);
    assert.match(stderr, /^MODULE/m);
    assert.doesNotMatch(stderr, /mathjs/);
  });

  it("finds the truth and AMCL's transform in the bag, and scores both", () => {
    const { reference, accuracy, other } = evaluate(full);
    assert.deepEqual([reference.source, other.source], ['/ground_truth', 'tf (map to base_link)']);
    assert.ok(accuracy.ape.metres.max < 0.04);
    assertClose(other.accuracy.ape.metres.rmse, AMCL_OFF_METRES, 1e-6);
  });

  it("takes AMCL's topic where tf has no map, and none when told so", async () => {
    const run = await comparedRun(['amclTopic']);
    const { other } = evaluate(run, '--reference', run.tum);
    assert.equal(other.source, '/amcl_pose');
    assertClose(other.accuracy.ape.metres.rmse, AMCL_OFF_METRES, 1e-5);
    assert.equal(evaluate(run, '--compare', '').other, null);
  });

  it('takes a reference from any two frames, or from the odometry of a marker on the robot', () => {
    for (const [name, pairing] of [
      ['tf:world,true_base', 'nearest'],
      ['mocap', 'interpolated'],
    ]) {
      const { reference, accuracy } = evaluate(full, '--reference', name);
      assert.equal(reference.pairing, pairing);
      assert.ok(accuracy.ape.pairs >= SCANS - 1 && accuracy.ape.metres.max < 0.04, name);
    }
  });

  it('does not score AMCL against itself, and can align its offset away', () => {
    const { other, accuracy, reference } = evaluate(full, '--reference', 'tf', '--align');
    assert.equal(other, null);
    assert.ok(accuracy.ape.metres.max < 0.04);
    assertClose(reference.alignment.position[0], -AMCL_OFF_METRES, 0.05);
  });

  it("leaves a reference's height and tilt out of the error on a grid, but not a shift along it", () => {
    const tilted = { position: [0, 0, 0.3], orientation: fromRollPitchYaw(0.2, 0.1, 0) };
    const errorWith = (x) => {
      const lines = Array.from({ length: SCANS }, (_, i) => {
        const pose = compose({ ...IDENTITY, position: [x, 0, i / 100] }, compose(truePose(i / 10), tilted));
        return tumLine({ stamp: 50 + i / 10, pose });
      });
      return evaluate(plain, '--reference', saved({ 'raised.tum': lines.join('\n') })).accuracy.ape;
    };
    const { metres, degrees } = errorWith(0);
    assert.ok(metres.max < 0.04 && degrees.max < 1);
    assertClose(errorWith(0.3).metres.rmse, 0.3, 0.03);
  });

  it('exits with 2 past a limit, and keeps the results', () => {
    assert.equal(attempt(full, '--max-error', '0.05', '--min-trusted', '100').status, 0);
    const { status, stderr, out } = attempt(full, '--reference', '/amcl_pose', '--max-error', '0.1');
    assert.equal(status, 2);
    assert.match(stderr, /error: the RMSE is 0\.\d+ m, over --max-error 0\.1/);
    assert.ok(existsSync(join(out, 'report.html')));
  });

  it('fails a run with no pose', () => {
    const params = join(scratchFolder(), 'blind.yaml');
    writeFileSync(params, 'amcl: { ros__parameters: { laser_max_range: 0.2 } }');
    const { status, stderr, out } = attempt(full, '--params', params, '--max-error', '100');
    assert.equal(status, 2);
    assert.match(stderr, /no pose to hold against --max-error/);
    assert.deepEqual([metricsIn(out).firstFixSeconds, metricsIn(out).accuracy.ape], [null, null]);
  });

  it('fails, naming the cause, on a reference that it cannot use', async () => {
    const late = await comparedRun([], { stampAt: (t) => 900 + t });
    for (const [reference, message] of [
      [late.tum, /run\.tum: none of its stamps \(900\.00 to 902\.90 s\) is that of a scan \(50\.00 to 52\.90 s\)/],
      ['tf', /tf \(map to base_link\): the bag has no such poses/],
      ['/scan', /\/scan: no such file or pose topic; --reference can be tf or a TUM file/],
    ]) {
      const { status, stderr } = attempt(plain, '--reference', reference);
      assert.equal(status, 1);
      assert.match(stderr, message);
    }
    assertRefused(
      ['replay', plain.bag, '--map', plain.map, '--out', scratchFolder(), '--max-error', '1'],
      /needs a --reference/,
    );
  });

  it('writes an MCAP with the map, poses, tf and scans, and overwrites neither it nor a reference', async () => {
    const { out, rows } = replay(plain.bag, plain.map, ['--mcap']);
    const [mcap, tum] = [join(out, 'replay.mcap'), join(out, 'trajectory.tum')];
    const { messages } = await readBag(mcap, ['/map', '/tf', '/localizer/pose', '/localizer/scan']);
    const on = (name) => messages.filter(({ topic }) => topic === name).map(({ message }) => message);
    assert.deepEqual(fromGridMessage(on('/map')[0]).cells, flatGrid().cells);
    rows.forEach(({ pose }, i) => {
      const [{ header, child_frame_id, transform }] = on('/tf')[i].transforms;
      assert.deepEqual([header.frame_id, child_frame_id], ['map', 'base_link']);
      assertPoseClose(
        fromPoseMessage({ position: transform.translation, orientation: transform.rotation }),
        pose,
        1e-4,
        1e-6,
      );
      assertPoseClose(fromPoseMessage(on('/localizer/pose')[i].pose.pose), pose, 1e-4, 1e-6);
      assert.equal(decodePointCloud2(on('/localizer/scan')[i]).points.length, 3 * 180);
    });

    const before = [readFileSync(mcap), readFileSync(tum)];
    for (const args of [
      [mcap, '--mcap'],
      [plain.bag, '--reference', tum],
    ])
      assertRefused(['replay', ...args, '--map', plain.map, '--out', out], /is an input, and would be overwritten/);
    assert.deepEqual([readFileSync(mcap), readFileSync(tum)], before);
  });
});
