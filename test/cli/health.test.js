import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeMap } from '../../dist/formats/map-file.js';
import { readTum } from '../../dist/formats/tum.js';
import { compose } from '../../dist/geometry/pose.js';
import { WAREHOUSE_MAP, WAREHOUSE_WORLD } from '../../dist/runtime/bundled.js';
import { assertPoseClose } from '../support/assertions.js';
import { assertRefused, replay } from '../support/commands.js';
import { scanlock, scratchFolder } from '../support/environment.js';
import { bagOf, LOG_START, SCAN, START, TF } from '../support/flat-bags.js';
import { flatGrid, mount, odometryPose, scanMessage, tfMessage, truePose } from '../support/flat-robot.js';

const read = (folder, name) => readFileSync(join(folder, name), 'utf8');

describe("a replay's health", () => {
  let map;
  before(() => writeMap((map = join(scratchFolder(), 'flat.yaml')), flatGrid()));

  it('tells of a simulated LD19 and Livox IMU on the terminal, in the metrics and in the report', () => {
    const bag = join(scratchFolder(), 'run.mcap');
    const quirks = ['clockwise', 'end-stamp', 'imu-in-g'].flatMap((name) => ['--quirk', name]);
    const flags = ['--world', WAREHOUSE_WORLD, '--backend', 'raycast', '--seconds', '12', '--out', bag];
    assert.equal(scanlock(['simulate', ...flags, ...quirks]).status, 0);
    const { out, stderr, health } = replay(bag, WAREHOUSE_MAP);
    assert.deepEqual(
      health.sensors.map(({ kind, rateHz, gaps }) => [kind, Math.round(rateHz), gaps]),
      [
        ['LiDAR', 10, 0],
        ['odometry', 50, 0],
        ['IMU', 100, 0],
      ],
    );
    assert.deepEqual(
      [health.frame, health.corrected.length, health.setAside, health.problems],
      ['base_link', 3, [], []],
    );
    for (const text of [stderr.slice(stderr.indexOf('Health:')), read(out, 'metrics.json'), read(out, 'report.html')])
      for (const part of [/against the order/, /sweep's end/, /in g,/, /points is from the same LiDAR/])
        assert.match(text, part);
    assertRefused(['simulate', ...flags, '--quirk', 'late=soon'], /late takes a number of seconds/);
  });

  describe('where tf does not place the LiDAR', () => {
    const baseFromSensor = mount(0.3, -0.1, 0, 0, 2);
    const frame = '=laser';
    let bag;
    before(async () => {
      const messagesAt = (t, stamp) => [
        ['/tf', TF, tfMessage(stamp, 'odom', 'base_link', odometryPose(t))],
        ['/scan', SCAN, scanMessage(truePose(t), stamp, { baseFromSensor, frame })],
      ];
      bag = await bagOf(messagesAt, 60);
    });

    it("gives the LiDAR's own pose, and names its frame in every output", async () => {
      const { out, rows, stderr, health } = replay(bag, map);
      for (const { stamp, pose } of rows.slice(-10))
        assertPoseClose(pose, compose(truePose(stamp - START), baseFromSensor), 0.04, 0.02);
      assert.equal(health.frame, frame);
      assert.match(stderr, /poses are those of =laser[^]*yaw on the base is likely 1\d\d°.*Odometry is set aside/);
      assert.match(read(out, 'poses.csv'), /^stamp,.*,ms,frame\n.*,"'=laser"\n/);
      assert.match(read(out, 'trajectory.tum'), /^# .*"=laser"\n/);
      assert.match(read(out, 'report.html'), /Poses of: =laser/);
      assert.ok((await readTum(join(out, 'trajectory.tum'))).length > 10);
    });

    it("gives the base's pose with --mount", () => {
      const { out, rows, health } = replay(bag, map, ['--mount', '0.3,-0.1,2']);
      for (const { stamp, pose } of rows) assertPoseClose(pose, truePose(stamp - START), 0.04, 0.02);
      assert.deepEqual([health.frame, health.problems], ['base_link', []]);
      assert.doesNotMatch(read(out, 'poses.csv'), /frame/);
      assertRefused(['replay', bag, '--map', map, '--out', out, '--mount', 'rear=0,0,0'], /one of =laser/);
    });
  });

  it('takes the log times for stamps that are zero, and counts a gap', async () => {
    const bag = await bagOf((t) => (t > 1.5 && t < 2.5 ? [] : [['/scan', SCAN, scanMessage(truePose(t), 0)]]), 30);
    const { rows, health } = replay(bag, map);
    for (const { stamp, pose } of rows.slice(0, 16)) assertPoseClose(pose, truePose(stamp - LOG_START), 0.04, 0.02);
    assert.match(health.corrected.join(), /zero or stuck, so the bag's log times/);
    assert.deepEqual([health.sensors[0].gaps, health.sensors[0].longestGapSeconds.toFixed(1)], [1, '1.0']);
  });

  it('blames ranges in millimetres, not the map', async () => {
    const inMillimetres = ({ ranges, ...scan }) => ({
      ...scan,
      range_max: 20_000,
      ranges: ranges.map((metres) => 1000 * metres),
    });
    const { stderr, health } = replay(
      await bagOf((t, stamp) => [['/scan', SCAN, inMillimetres(scanMessage(truePose(t), stamp))]]),
      map,
    );
    assert.deepEqual(
      health.withoutPose.longest.map(({ cause }) => cause),
      ['set-up'],
    );
    assert.match(stderr, /Problem +Most ranges on \/scan .* not metres[^]*None of the 20 scans was trusted.\n/);
  });
});
