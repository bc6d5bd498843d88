import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { decodeLaserScan } from '../../dist/formats/laser-scan.js';
import { writeMap } from '../../dist/formats/map-file.js';
import { readTum } from '../../dist/formats/tum.js';
import { compose, fromPlanar, IDENTITY } from '../../dist/geometry/pose.js';
import { poseFiles } from '../../dist/runtime/recording/pose-files.js';
import { record } from '../../dist/runtime/recording/recording.js';
import { assertClose, assertPoseClose } from '../support/assertions.js';
import { assertRefused, locate, replay } from '../support/commands.js';
import { ROOT, scanlock, scratchFolder } from '../support/environment.js';
import { bagOf, SCAN, START, TF } from '../support/flat-bags.js';
import * as flat from '../support/flat-robot.js';

const { odometryPose, scanMessage, tfMessage, truePose } = flat;
const ODOMETRY = 'nav_msgs/msg/Odometry';
const baseFromSensor = flat.mount(0.3, -0.1, 0.2, Math.PI, 1);

const robot = (t, stamp, prefix = '') => [
  ...(t === 0 ? [[`/${prefix}tf_static`, TF, tfMessage(0, `${prefix}body`, `${prefix}laser`, baseFromSensor)]] : []),
  [`/${prefix}scan`, SCAN, scanMessage(truePose(t), stamp, { baseFromSensor, frame: `${prefix}laser` })],
  [`/${prefix}tf`, TF, tfMessage(stamp, `${prefix}wheels`, `${prefix}body`, odometryPose(t))],
];

function assertTracked(rows, count = 20) {
  assert.equal(rows.length, count);
  for (const { stamp, state, pose, ms } of rows) {
    assert.equal(state, 'tracking');
    assertPoseClose(pose, truePose(stamp - START), 0.04, 0.02);
    assert.ok(ms > 0);
  }
}

const withoutTimes = (rows) => rows.map((row) => ({ ...row, ms: 0 }));

let map, bag;
async function makeInputs() {
  await writeMap((map = join(scratchFolder(), 'my flat.yaml')), flat.flatGrid());
  bag = await bagOf(robot);
}

describe('scanlock replay', () => {
  before(makeInputs);

  it('finds the topics and frames, writes a row for each scan, and stores no pose', async () => {
    const ROS_HOME = scratchFolder();
    const { out, rows, stdout, stderr } = replay(bag, map, [], { env: { ...process.env, ROS_HOME } });
    assertTracked(rows);
    assert.match(stderr, /Base: body. Odometry: tf \(wheels\)/);
    assert.doesNotMatch(stderr, /warning/);
    assert.deepEqual([stdout, readdirSync(ROS_HOME)], ['', []]);
    const trajectory = await readTum(join(out, 'trajectory.tum'));
    assert.equal(trajectory.length, rows.length);
    trajectory.forEach(({ pose }, i) => assertPoseClose(pose, rows[i].pose, 1e-4));
  });

  it("gives the same poses without what comes later, and with another localizer's output in the bag", async () => {
    const wrong = (t) => fromPlanar({ x: 8 + t, y: 2, yaw: 1 });
    const longer = await bagOf(
      (t, stamp) => [
        ...robot(t, stamp),
        ['/tf', TF, tfMessage(stamp, 'map', 'wheels', wrong(t))],
        ['/tf', TF, tfMessage(stamp, 'world', 'body', wrong(t))],
        ['/initialpose', 'geometry_msgs/msg/PoseWithCovarianceStamped', flat.poseMessage(stamp, 'map', wrong(t))],
        ['/odom', ODOMETRY, flat.odometryMessage(stamp, wrong(t), 'map')],
        ['/map', 'nav_msgs/msg/OccupancyGrid', flat.mapMessage({ ...flat.flatGrid(), cellMetres: 0.1 })],
      ],
      30,
    );
    assert.deepEqual(withoutTimes(replay(longer, map).rows.slice(0, 20)), withoutTimes(replay(bag, map).rows));
  });

  it('keeps a row for scans that it cannot use', async () => {
    const faulty = await bagOf((t, stamp) => {
      const scan = scanMessage(truePose(t), t === 1.5 ? 0 : stamp, { frame: 'base_link' });
      const repeats = t === 0.5 ? [scan, scan] : [t === 1 ? { ...scan, ranges: new Float32Array(0) } : scan];
      const odometry = [flat.odometryMessage(stamp, odometryPose(t))];
      return [
        ...odometry.map((message) => ['/wheel/odom', ODOMETRY, message]),
        ...repeats.map((s) => ['/scan', SCAN, s]),
      ];
    });
    const { rows, stderr } = replay(faulty, map);
    assert.deepEqual(
      rows.splice(16, 1).map(({ stamp, pose }) => [stamp, pose]),
      [[0, undefined]],
    );
    assertTracked(rows);
    assert.match(stderr, /Odometry: \/wheel\/odom[^]*repeat or are out of order/);
  });

  it('stops trusting its pose when the stamps get stuck', async () => {
    const stuck = await bagOf((t) => [['/scan', SCAN, scanMessage(truePose(t), START + Math.min(t, 0.1))]], 40);
    const { rows, stderr } = replay(stuck, map);
    assert.deepEqual([rows.length, rows.slice(10).filter(({ confidence }) => confidence >= 60)], [40, []]);
    assert.match(stderr, /stamps on \/scan repeat/);
  });

  it('names the flag where two robots share a bag, and then keeps them apart', async () => {
    const fleet = await bagOf((t, stamp) => [...robot(t, stamp, 'a/'), ...robot(t === 0 ? 0 : -t, stamp, 'b/')]);
    const args = ['replay', fleet, '--map', map, '--out', join(scratchFolder(), 'out')];
    assertRefused(args, /several LiDAR topics .*one robot \(\/a\/scan, \/b\/scan\); choose with --scan-topic/);
    assertRefused([...args, '--scan-topic', 'c'], /no LiDAR messages on c; --scan-topic can be \/a\/scan/);
    assertTracked(replay(fleet, map, ['--scan-topic', 'a/scan']).rows);
  });

  it("reads AMCL's parameter file, takes from it what the bag has, and lets flags win", () => {
    const params = join(scratchFolder(), 'nav2.yaml');
    const values = ['alpha1: 0.2', 'base_frame_id: "base_footprint"', 'scan_topic: scan', 'laser_max_rnage: 9'];
    writeFileSync(params, `\ufeffamcl:\r\n  ros__parameters:\r\n${values.map((line) => `    ${line}\r\n`).join('')}`);
    const { rows, stderr } = replay(bag, map, ['--params', params, '--initial-pose', '5.5, 3.2, 1.6']);
    assertTracked(rows);
    assert.match(stderr, /nearest known one is laser_max_range[^]*base_frame_id names base_footprint[^]*pose fits/);
    assert.doesNotMatch(replay(bag, map, ['--params', params, '--base-frame', 'body']).stderr, /base_footprint/);
  });

  it('takes an initial pose of six values, over that of the parameter file', () => {
    const params = join(scratchFolder(), 'params.yaml');
    writeFileSync(params, '/**:\n  ros__parameters:\n    set_initial_pose: false\n    initial_pose: [9, 3, 0]\n');
    const { rows, stderr } = replay(bag, map, ['--params', params, '--initial-pose', '5.5,3.2,0,0,0,1.6']);
    assertTracked(rows);
    assert.match(stderr, /pose fits/);
  });

  it('refuses bad input in one line, and leaves no output', () => {
    const folder = scratchFolder();
    const [out, text] = [join(folder, 'new', 'out'), join(folder, 'notes.yaml')];
    writeFileSync(text, '/**:\n  ros__parameters:\n    laser_max_range: far\n');
    const args = (input, ...flags) => ['replay', input, '--map', map, '--out', out, ...flags];
    assertRefused(args('nowhere.mcap'), /^scanlock: nowhere.mcap: no such file/);
    assertRefused(args(text), /notes.yaml: /);
    assertRefused(args(bag, '--map', text), /notes.yaml: /);
    assertRefused(args(bag, '--params', text), /notes.yaml: parameter laser_max_range must be a number, not "far"/);
    assertRefused(args(bag, '--base-frame', 'hull'), /no frame hull; --base-frame can be/);
    assertRefused(args(bag, '--initial-pose', '1,2'), /x,y,yaw/);
    assertRefused(args(bag, '--out', text), /notes.yaml: is a file/);
    assert.deepEqual(readdirSync(folder), ['notes.yaml']);
  });

  it('never overwrites its input', () => {
    const out = scratchFolder();
    const input = join(out, 'poses.csv');
    copyFileSync(bag, input);
    const { status, stderr } = scanlock(['replay', input, '--map', map, '--out', out]);
    assert.match(stderr, /poses.csv: it is an input/);
    assert.deepEqual([status, readdirSync(out), readFileSync(input)], [1, ['poses.csv'], readFileSync(bag)]);
  });

  it('keeps an earlier result when a run fails', async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'poses.csv'), 'earlier');
    const run = async (observer) => {
      for (let i = 0; i < 1000; i++)
        observer.scan({ stamp: i, estimate: { state: 'searching', confidence: 0 }, ms: 1 });
      throw new Error('the disk is gone');
    };
    await assert.rejects(record({ folder, recorders: [poseFiles()] }, run), /the disk is gone/);
    assert.deepEqual(
      [readdirSync(folder), readFileSync(join(folder, 'poses.csv'), 'utf8')],
      [['poses.csv'], 'earlier'],
    );
  });

  it('leaves nothing behind on Ctrl-C', async () => {
    const scan = scanMessage(truePose(0), 0);
    const lost = (t, stamp) => ({
      ...scan,
      header: flat.header(stamp, 'laser'),
      ranges: scan.ranges.map((r) => r * 0.7),
    });
    const long = await bagOf((t, stamp) => [['/scan', SCAN, lost(t, stamp)]], 10000);
    const out = join(scratchFolder(), 'out');
    const child = spawn(process.execPath, [join(ROOT, 'dist/cli/main.js'), 'replay', long, '--map', map, '--out', out]);
    const exit = once(child, 'exit');
    while (!existsSync(out) && child.exitCode === null) await sleep(5);
    child.kill('SIGINT');
    assert.deepEqual([(await exit)[0], existsSync(out)], [130, false]);
  });

  it('shows an example in its help', () =>
    assert.match(scanlock(['replay', '--help']).stdout, /scanlock replay \S+ --map/));
});

describe('scanlock locate', () => {
  before(makeInputs);

  it("gives the sensor's pose for each scan, with a flipped mount taken from the bag", () => {
    const rows = locate([bag], map);
    assert.equal(rows.length, 20);
    for (const [i, { stamp, pose, confidence, ms, alternatives }] of rows.entries()) {
      assertClose(stamp, START + i / 10, 1e-6);
      assertPoseClose(pose, compose(truePose(i / 10), baseFromSensor), 0.04, 0.02);
      assert.ok(confidence >= 60 && ms > 0 && alternatives.every((other) => other.confidence < 60));
    }
  });

  it('takes cloud files, and writes for people too', async () => {
    const paths = [1, 5].map((t) => join(scratchFolder(), `at ${t}.pcd`));
    for (const [i, t] of [1, 5].entries()) {
      const { points } = decodeLaserScan(scanMessage(truePose(t), 0, { baseFromSensor: IDENTITY }));
      await writeMap(paths[i], { kind: 'points', origin: [0, 0, 0], points });
    }
    locate(paths, map).forEach(({ pose }, i) => assertPoseClose(pose, truePose([1, 5][i]), 0.04, 0.02));
    const { stdout } = scanlock(['locate', paths[0], '--map', map]);
    assert.match(stdout, /at 1.pcd {2}x 5.3\d\d {2}y 3.7\d\d .* confidence \d+ \(trusted/);
  });

  it('gives a null pose for a scan with no returns', async () => {
    const empty = await bagOf(
      (t, stamp) => [['/scan', SCAN, { ...scanMessage(IDENTITY, stamp), ranges: new Float32Array(9) }]],
      1,
    );
    const [{ position, orientation, confidence, alternatives }] = locate([empty], map);
    assert.deepEqual([position, orientation, confidence, alternatives], [null, null, 0, []]);
  });

  it('refuses bad input in one line', async () => {
    const blank = join(scratchFolder(), 'blank.yaml');
    await writeMap(blank, { ...flat.flatGrid(), cells: flat.flatGrid().cells.fill(0) });
    assertRefused(['locate', bag, '--map', blank], /blank.yaml: .*obstacle/);
    assertRefused(['locate', 'nowhere.pcd', '--map', map], /nowhere.pcd: no such file/);
    assertRefused(['locate', bag, '--map', map, '--threads', '0'], /whole number from 1/);
  });

  it('shows an example in its help', () =>
    assert.match(scanlock(['locate', '--help']).stdout, /scanlock locate \S+ --map/));
});
