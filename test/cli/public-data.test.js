// Other people's recordings, through the built command, with default settings.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readTum } from '../../dist/formats/tum.js';
import { fromPlanar } from '../../dist/geometry/pose.js';
import { DEGREE } from '../../dist/geometry/scalars.js';
import { assertPoseClose } from '../support/assertions.js';
import { dataPath, describeWithData, scratchFolder } from '../support/environment.js';
import { assertRefused, locate, replay } from '../support/commands.js';
import { isRight, isWrong, poseError } from '../support/figures.js';

/** After a start or a kidnapping. */
const SECONDS_TO_RECOVER = 5;
const SECONDS_TO_NOTICE = 1;
const REPORT_PEAK = `data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))`;

const inCase = (name, file) => dataPath('cases', name, file);
const isTrusted = ({ confidence }) => confidence >= 60;
const isDistrusted = (row) => !isTrusted(row);
const after = (events, seconds) => (row) => events.every((at) => row.stamp < at || row.stamp >= at + seconds);

/** One for each reference pose. */
async function errorsOf(rows, referencePath) {
  const byStamp = new Map(rows.map((row) => [Math.round(row.stamp * 1000), row]));
  return (await readTum(referencePath)).map(({ stamp, pose: truth }) => {
    const { pose, confidence } = byStamp.get(Math.round(stamp * 1000));
    return { stamp, confidence, ...poseError(pose, truth) };
  });
}

function assertShare(rows, test, percent) {
  const measured = (100 * rows.filter(test).length) / rows.length;
  assert.ok(measured >= percent, `${test.name} holds for ${measured.toFixed(1)}%, not ${percent}%`);
}

function assertMedianError(errors, metres) {
  const median = errors.map((error) => error.metres).sort((a, b) => a - b)[errors.length >> 1];
  assert.ok(median <= metres, `the median error is ${median} m`);
}

const assertNoneTrustedAndWrong = (errors) => assert.deepEqual(errors.filter(isTrusted).filter(isWrong), []);

describeWithData('on public recordings, scanlock', () => {
  for (const name of ['intel', 'fr079', 'seattle']) {
    it(`locates the single scans of ${name}`, async () => {
      const rows = locate([inCase(name, 'queries.mcap')], inCase(name, 'map.yaml'));
      const errors = await errorsOf(rows, inCase(name, 'queries.tum'));
      assertShare(errors, isRight, 98);
      assertMedianError(errors, 0.035);
      assertNoneTrustedAndWrong(errors);
      assertShare(errors, isTrusted, 85);
    });
  }

  for (const [name, run, fixSeconds] of [
    // It stands for half a minute in a corridor that is much like another.
    ['intel', 'run', 40],
    ['fr079', 'run', 2],
    ['fr079', 'upside-down', 2],
  ]) {
    it(`follows the ${run} bag of ${name} from a cold start, in under 250 MB`, async () => {
      const env = { ...process.env, NODE_OPTIONS: `--import=${REPORT_PEAK}` };
      const { rows, stderr, health } = replay(inCase(name, `${run}.mcap`), inCase(name, 'map.yaml'), [], { env });
      assert.deepEqual([health.corrected, health.setAside], [[], []]);
      assert.doesNotMatch(stderr, /mount|mirror/);
      const errors = await errorsOf(rows, inCase(name, `${run}.tum`));
      const settled = errors.filter(after([rows[0].stamp], SECONDS_TO_RECOVER));
      assertShare(settled, isRight, 99);
      assertMedianError(settled, 0.035);
      assertNoneTrustedAndWrong(errors);
      assert.ok(rows.find(isTrusted).stamp - rows[0].stamp <= fixSeconds, 'the first fix is late');
      assert.ok(Number(/peak (\d+)/.exec(stderr)[1]) < 250 * 1024, stderr);
    });
  }

  for (const name of ['intel', 'fr079']) {
    it(`recovers from each kidnapping in ${name}`, async () => {
      const { rows } = replay(inCase(name, 'kidnap.mcap'), inCase(name, 'map.yaml'));
      const jumps = readFileSync(inCase(name, 'kidnap.jumps'), 'utf8').trim().split('\n').map(Number);
      const errors = await errorsOf(rows, inCase(name, 'kidnap.tum'));
      const settled = errors.filter(after([rows[0].stamp, ...jumps], SECONDS_TO_RECOVER));
      assertShare(settled, isRight, 97);
      assertShare(settled, isTrusted, 90);
      assertNoneTrustedAndWrong(errors.filter(after(jumps, SECONDS_TO_NOTICE)));
    });
  }

  for (const [name, other] of [
    ['intel', 'fr079'],
    ['fr079', 'seattle'],
    ['seattle', 'intel'],
  ]) {
    it(`does not trust the single scans of ${name} on the map of ${other}`, () => {
      assertShare(locate([inCase(name, 'queries.mcap')], inCase(other, 'map.yaml')), isDistrusted, 98);
    });
  }

  it("does not trust a run on another building's map", () => {
    const { rows, health } = replay(inCase('fr079', 'upside-down.mcap'), inCase('seattle', 'map.yaml'));
    assertShare(rows, isDistrusted, 99);
    assert.equal(health.withoutPose.longest[0].cause, 'other-map');
  });

  for (const name of ['kaist', 'hku']) {
    it(`locates the single 3D scans of ${name}`, async () => {
      const rows = locate([inCase(name, 'queries.mcap')], inCase(name, 'map.pcd'));
      const errors = await errorsOf(rows, inCase(name, 'queries.tum'));
      assertShare(errors, isRight, 97);
      assertMedianError(errors, 0.03);
      assertNoneTrustedAndWrong(errors);
    });
  }

  it('follows the street run of kaist in 3D, with no IMU or odometry', async () => {
    const { rows } = replay(inCase('kaist', 'run.mcap'), inCase('kaist', 'map.pcd'));
    const errors = await errorsOf(rows, inCase('kaist', 'run.tum'));
    assertShare(errors.slice(1), isRight, 100);
    assertNoneTrustedAndWrong(errors);
  });

  const starts = {
    mac_1st_floor_9_23: { x: 6.44, y: -8.87, yaw: 1.72 },
    mac_1st_floor_final: { x: 6.86, y: -8.32, yaw: 1.79 },
  };
  for (const [map, start] of Object.entries(starts)) {
    it(`replays a TurtleBot 4's bag on ${map}`, () => {
      const folder = dataPath('bags', 'turtlebot4');
      const { rows, health } = replay(join(folder, 'macfirst_floor_take_2'), join(folder, 'maps', `${map}.yaml`));
      assert.match(health.corrected.join(), /sweep_order reversed\)/);
      assert.equal(rows.length, 357);
      assertPoseClose(rows.find(isTrusted).pose, fromPlanar(start), 0.5, 15 * DEGREE);
      assertShare(rows, isTrusted, 90);
    });
  }

  it('replays a Jazzy bag that has two scan topics, simulated time and no static transform', () => {
    const map = dataPath('worlds', 'turtlebot3', 'maps', 'turtlebot3_world.yaml');
    const { rows, stderr } = replay(dataPath('bags', 'jazzy-turtlebot3'), map);
    assert.match(stderr, /poses are those of base_scan[^]*\/filtered_scan is from the same LiDAR as \/scan/);
    assert.equal(rows.length, 91);
    assertShare(rows, isTrusted, 90);
    for (const { pose } of rows.filter(isTrusted))
      assertPoseClose(pose, fromPlanar({ x: -1.98, y: -0.47, yaw: 0 }), 0.15);
  });

  it('says which topics a bag has when none is a LiDAR', () => {
    const flags = ['--map', inCase('intel', 'map.yaml'), '--out', join(scratchFolder(), 'out')];
    for (const bag of ['husky-imu/test1.bag', 'containers/rosbag2-talker-db3', 'containers/mcap_zstd'])
      assertRefused(
        ['replay', dataPath('bags', bag), ...flags],
        /no LaserScan, point cloud or Livox messages; its topics are \S/,
      );
  });

  it('replays what is whole of a bag that a crash cut off, and says so', () => {
    const cut = join(scratchFolder(), 'cut.mcap');
    const whole = readFileSync(inCase('fr079', 'upside-down.mcap'));
    writeFileSync(cut, whole.subarray(0, Math.floor(0.9 * whole.length)));
    const { rows, stderr } = replay(cut, inCase('fr079', 'map.yaml'));
    assert.match(stderr, /cut.mcap: .*that are whole/);
    assertShare(rows, isTrusted, 90);
  });
});
