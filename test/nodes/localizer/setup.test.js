import assert from 'node:assert/strict';
import { DEGREE } from '../../../dist/geometry/scalars.js';
import { quirkyRun } from '../../support/quirky-run.js';

const SCAN_ONLY = { points_topic: '' };
const TWO = { ...SCAN_ONLY, extra_scan_topics: ['scan_rear'] };
const valuesOf = ({ diagnosis }) => Object.fromEntries(diagnosis.values.map(({ key, value }) => [key, value]));

function assertExact({ rows }, fromSeconds, metres = 0.03) {
  const settled = rows.filter(({ seconds }) => seconds > fromSeconds);
  assert.ok(settled.length > 5, `only ${settled.length} scans`);
  const isOff = (row) => row.state !== 'tracking' || row.metres > metres || row.radians > DEGREE;
  assert.deepEqual(settled.filter(isOff).slice(0, 1), []);
}

function assertSaid({ said }, ...patterns) {
  const messages = said.map(({ message }) => message);
  assert.equal(messages.length, patterns.length, messages.join('\n'));
  for (const pattern of patterns) assert.match(messages.join('\n'), pattern);
}

describe("the localizer node, on a robot with a driver's quirks,", () => {
  it('finds nothing amiss with a sound robot, and lists its sensors', async () => {
    const run = await quirkyRun(['rear-lidar'], { seconds: 14, localizer: TWO });
    assertSaid(run);
    assertExact(run, 3);
    assert.equal(run.diagnosis.message, 'tracking');
    const { 'LiDAR scan': front, 'LiDAR scan_rear': rear, 'IMU imu': imu } = valuesOf(run);
    assert.deepEqual([front, rear, imu], ['10.0 Hz, no gaps', '10.0 Hz, no gaps', '100.0 Hz, no gaps']);
  });

  it('corrects an LD19, says so once, and raises no alarm', async () => {
    const run = await quirkyRun(['clockwise', 'end-stamp'], { seconds: 16 });
    assertSaid(run, /turns against the order of its ranges/, /s late against odometry, as if .* end/);
    assertExact(run, 10);
    assert.equal(run.diagnosis.level, 0);
    assert.match(valuesOf(run)['corrected 1'], /time_offset -0.10/);
  });

  it('needs no time to learn what the parameters say', async () => {
    const localizer = { ...SCAN_ONLY, sweep_order: 'reversed', time_offset: -0.3 };
    const run = await quirkyRun(['clockwise', 'end-stamp', 'late=0.2'], { seconds: 6, localizer });
    assertSaid(run);
    assertExact(run, 2);
  });

  for (const [late, pattern] of [
    [0.24, /0.2[345] s late/],
    [-0.3, /0.(29|30|31) s early/],
  ]) {
    it(`finds stamps that are ${late} s late by the wheels alone`, async () => {
      const run = await quirkyRun([`late=${late}`], { seconds: 16, localizer: { ...SCAN_ONLY, imu_topic: '' } });
      assert.match(run.health.corrected.join(), pattern);
      assertExact(run, 11);
    });
  }

  it('finds stamps that are 1.5 s late, and trusts the poses that it then gives', async () => {
    const run = await quirkyRun(['late=1.5'], { seconds: 24 });
    assert.match(run.health.corrected.join(), /1.(49|50|51) s late/);
    assertExact(run, 19, 0.15);
  });

  it("waits for a turret's transform, and undoes its motion within a sweep", async () => {
    const run = await quirkyRun(['turret=1.5'], { seconds: 12 });
    assertSaid(run);
    assertExact({ rows: run.rows.slice(0, -2) }, 6);
  });

  for (const [quirks, localizer, pattern] of [
    [['turned=3.14'], SCAN_ONLY, /mount of scan is wrong.* likely -?[012]°, where tf has 180°/],
    [['turned=-0.4'], SCAN_ONLY, /mount of scan is wrong.* likely -?[012]°, where tf has -23°/],
    [['turned=3.14', 'rear-lidar'], TWO, /^The mount of scan is wrong[^\n]*$/],
    [['mirrored'], SCAN_ONLY, /scans of scan are mirrored.* roll 180°/],
  ]) {
    it(`withholds the pose and names the mount, given ${quirks.join(' and ')}`, async () => {
      const { rows, health, diagnosis } = await quirkyRun(quirks, { seconds: 12, localizer });
      assert.match(health.problems.join('\n'), pattern);
      assert.deepEqual([...new Set(rows.filter(({ seconds }) => seconds > 8).map(({ cause }) => cause))], ['set-up']);
      assert.equal(diagnosis.level, 2);
      assert.doesNotMatch(diagnosis.message, /map/);
    });
  }

  it("gives the LiDAR's heading without the wheels, if told not to withhold it", async () => {
    const localizer = { ...SCAN_ONLY, withhold_on_wrong_mount: false };
    const { rows, health } = await quirkyRun(['turned=1'], { seconds: 12, localizer });
    assert.match(health.problems.join(), /Odometry is set aside/);
    const { state, metres, radians } = rows.at(-1);
    assert.ok(state === 'tracking' && metres < 0.05 && Math.abs(radians - 1) < 0.02, `${state} ${metres} ${radians}`);
  });

  for (const [quirk, pattern] of [
    ['no-mount', /No transform from base_link to "lidar"/],
    ['zero-stamps', /Stamps on scan are zero/],
  ]) {
    it(`gives no pose and blames no map, given ${quirk}`, async () => {
      const { rows, diagnosis } = await quirkyRun([quirk], { seconds: 4 });
      assert.deepEqual(
        rows.filter(({ seconds, state }) => seconds > 2 && state === 'tracking'),
        [],
      );
      assert.match(diagnosis.message, pattern);
      assert.doesNotMatch(diagnosis.message, /map/);
    });
  }

  const SPATIAL = { lidar: 'mid360', mount: [0, 0, 0.3, 0, 0, 0] };
  for (const [quirk, robot, localizer] of [
    ['multi-echo', {}, SCAN_ONLY],
    ['old-cloud', {}, { scan_topic: '' }],
    ['livox', SPATIAL, { scan_topic: '' }],
  ]) {
    it(`subscribes in the type that is published, given ${quirk}`, async () => {
      assertExact(await quirkyRun([quirk], { seconds: 3, robot, localizer }), 2, 0.06);
    });
  }

  for (const [quirks, used] of [
    [[], 'scan'],
    [['top-ring'], 'points'],
  ]) {
    it(`takes a 3D LiDAR once, from ${used}, if its scan is the ${quirks.length ? 'top' : 'level'} ring`, async () => {
      const run = await quirkyRun(quirks, { seconds: 3, robot: SPATIAL, localizer: {} });
      assert.deepEqual(
        run.health.sensors.flatMap(({ kind, name }) => (kind === 'LiDAR' ? name : [])),
        [used],
      );
      assert.ok(run.rows.length <= 30);
      assertExact(run, 2, 0.06);
    });
  }
});
