import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { openBag } from '../../dist/formats/bag/bag.js';
import { writeMap } from '../../dist/formats/map-file.js';
import { dataPath } from '../support/environment.js';
import { bagOf, SCAN, TF } from '../support/flat-bags.js';
import * as flat from '../support/flat-robot.js';
import { rosPython } from './support/probe.js';
import { Robot, stampOf, transformsFrom } from './support/robot.js';
import { eventually } from './support/sandbox.js';
import { centimetres, describeWithRos, note } from './support/suite.js';

/** The rows of `scanlock replay` that have a pose, shaped like amcl_pose. */
async function replay(sandbox, bag, map) {
  await sandbox.run(['scanlock', 'replay', bag, '--map', map, '--out', 'replayed']);
  const [, ...lines] = readFileSync(join(sandbox.folder, 'replayed/poses.csv'), 'utf8').trim().split('\n');
  const rows = lines.map((line) => line.split(',')).filter(([, , , x]) => x !== '');
  return rows.map(([stamp, , , x, y, z]) => ({
    header: { stamp: { sec: Number(stamp), nanosec: 0 } },
    pose: { pose: { position: { x: Number(x), y: Number(y), z: Number(z) } } },
  }));
}

const TURTLEBOT = dataPath('bags/turtlebot4');
const withoutData = !existsSync(TURTLEBOT) && 'SCANLOCK_DATA does not name the public data folder';

describeWithRos('replay.launch.py', { packages: ['ros2bag'], unless: withoutData }, (ros) => {
  const bag = join(TURTLEBOT, 'macfirst_floor_take_2');
  const map = join(TURTLEBOT, 'maps/mac_1st_floor_final.yaml');
  const launch = (more = []) =>
    ros.sandbox.start(['ros2', 'launch', 'scanlock', 'replay.launch.py', `bag:=${bag}`, `map:=${map}`, ...more]);

  it("gives a real TurtleBot 4 bag the poses of `scanlock replay`, on the bag's clock", async () => {
    const offline = await replay(ros.sandbox, bag, map);
    const robot = new Robot(ros.probe);
    const { output } = await launch().ended(200);
    const gaps = robot.poses.flatMap((live) => {
      const twin = offline.find((pose) => Math.abs(stampOf(pose) - stampOf(live)) < 1e-3);
      const [a, b] = [live.pose.pose.position, twin?.pose.pose.position];
      return twin ? Math.hypot(a.x - b.x, a.y - b.y) : [];
    });
    note(`${gaps.length} of replay's ${offline.length} poses, at worst ${centimetres(Math.max(...gaps))} apart`);
    assert.ok(gaps.length > 0.9 * offline.length);
    assert.ok(Math.max(...gaps) <= 0.05);
    assert.doesNotMatch(output, /use_sim_time|incompatible QoS/);
  });

  it('localizes again when a looping bag starts over', async () => {
    const { poses } = new Robot(ros.probe);
    const player = launch(['loop:=true', 'rate:=3']);
    await player.says(/Time jumped back/);
    const turn = await eventually(
      'an earlier pose',
      () => poses.findIndex((pose, i) => i > 0 && stampOf(pose) < stampOf(poses[i - 1])) + 1,
    );
    const again = await eventually('the second lap', () => poses[turn + 60]);
    const before = poses.slice(0, turn - 1).find((pose) => stampOf(pose) >= stampOf(again));
    const [a, b] = [before, again].map(({ pose }) => pose.pose.position);
    assert.ok(Math.hypot(a.x - b.x, a.y - b.y) < 0.15);
  });
});

describeWithRos('bags between ROS and scanlock', { packages: ['ros2bag', 'rosbag2_storage_mcap'] }, (ros) => {
  for (const storage of ['sqlite3', 'mcap']) {
    it(`one that \`ros2 bag record\` wrote as ${storage} replays`, async () => {
      const robot = new Robot(ros.probe);
      const recorder = ros.sandbox.start(`ros2 bag record -s ${storage} -o recorded /scan /imu /odom /tf /tf_static`);
      ros.sandbox.start('ros2 run scanlock simulator');
      await recorder.says(/(Subscribed to topic[^]*){5}/);
      const from = robot.scans.length;
      await eventually('a run to record', () => robot.scans.length > from + 60);
      await recorder.ctrlC();
      const poses = await replay(ros.sandbox, 'recorded', join(ros.maps, 'warehouse.yaml'));
      const worst = await robot.assertWithin(0.05, poses);
      note(`${poses.length} poses, at worst ${centimetres(worst)} off`);
      assert.ok(poses.length > 40);
    });
  }

  it('every message that `scanlock simulate` writes decodes in ROS to what scanlock reads', async () => {
    const inFolder = (name) => join(ros.sandbox.folder, name);
    writeFileSync(inFolder('route.tum'), '0 0 0 0 0 0 0 1\n2 1 0 0 0 0 0 1\n');
    const world = join(ros.maps, 'warehouse.sdf');
    await ros.sandbox.run([
      'scanlock',
      'simulate',
      '--world',
      world,
      ...'--lidar vlp16 --route route.tum --out run.mcap'.split(' '),
    ]);
    const script = fileURLToPath(new URL('support/decode_bag.py', import.meta.url));
    await ros.sandbox.run([...rosPython(), script, 'run.mcap', 'decoded.json']);
    const byRos = JSON.parse(readFileSync(inFolder('decoded.json'), 'utf8'));

    const bag = await openBag(inFolder('run.mcap'), { log: console });
    const ours = {};
    for await (const { topic, message } of bag.messages(bag.topics.map(({ name }) => name))) {
      ours[topic] = { count: (ours[topic]?.count ?? 0) + 1, last: message };
    }
    await bag.close();
    const plain = (value) =>
      JSON.parse(JSON.stringify(value, (_, part) => (ArrayBuffer.isView(part) ? [...part] : part)));
    note(
      Object.entries(byRos)
        .map(([topic, { count }]) => `${count} on ${topic}`)
        .join(', '),
    );
    assert.ok(['/points', '/imu', '/odom', '/tf', '/tf_static'].every((topic) => byRos[topic]?.count > 0));
    assert.deepEqual(plain(byRos), plain(ours));
  });
});

describeWithRos(
  "replay.launch.py, on another localizer's bag,",
  { packages: ['ros2bag', 'rosbag2_storage_mcap'] },
  (ros) => {
    it('hears a volatile tf_static, and keeps the recorded map to odom off tf', async () => {
      const map = join(ros.sandbox.folder, 'flat.yaml');
      await writeMap(map, flat.flatGrid());
      const baseFromSensor = flat.mount(0.3, 0, 0.2, 0, 1);
      const messagesAt = (t, stamp) => [
        ...(t === 0 ? [['/tf_static', TF, flat.tfMessage(0, 'base_link', 'laser', baseFromSensor)]] : []),
        ['/tf', TF, flat.tfMessage(stamp, 'map', 'odom', flat.mount(77, 0, 0, 0, 0))],
        ['/tf', TF, flat.tfMessage(stamp, 'odom', 'base_link', flat.odometryPose(t))],
        ['/scan', SCAN, flat.scanMessage(flat.truePose(t), stamp, { baseFromSensor })],
      ];
      const tf = ros.probe.listen('/tf', 'tf2_msgs/msg/TFMessage');
      const words = [
        'ros2',
        'launch',
        'scanlock',
        'replay.launch.py',
        `bag:=${await bagOf(messagesAt, 80)}`,
        `map:=${map}`,
      ];
      await ros.sandbox.start(words).ended();
      const xs = transformsFrom('map', tf).map(({ transform }) => transform.translation.x);
      assert.ok(xs.length > 20 && transformsFrom('odom', tf).length > 20, `${xs.length} transforms`);
      assert.deepEqual(
        xs.filter((x) => Math.abs(x - flat.TRUE_MAP_FROM_ODOM.position[0]) > 0.2),
        [],
      );
    });
  },
);
