import assert from 'node:assert/strict';
import { toSeconds } from '../../../dist/formats/messages.js';
import { assertClose, refused } from '../../support/assertions.js';
import { roomRange } from '../../support/room.js';
import { planarOf, poseMessage, rangeAt, startSimulator, twist } from '../../support/simulator-rig.js';

const TWIST = 'geometry_msgs/msg/Twist';
const PAIR = { robots: ['a', 'b'], 'a.start': [-2, 0, 0], 'b.start': [2, 0, Math.PI], cmd_vel_timeout: 100 };
const linksOf = ([{ transforms }]) => transforms.map((link) => `${link.header.frame_id}>${link.child_frame_id}`);

describe('several robots in one simulator', () => {
  it('see each other, and not themselves', async () => {
    const footprint = '[[0.5, 0.2], [0.5, -0.2], [-0.1, -0.2], [-0.1, 0.2]]';
    const { run, heard } = await startSimulator(['a/scan', 'b/scan'], { ...PAIR, 'b.footprint': footprint });
    run(0.1);
    const [a, b] = [heard['a/scan'][0], heard['b/scan'][0]];
    assertClose([rangeAt(a, 0), rangeAt(b, 0), rangeAt(a, Math.PI / 2)], [3.5, 3.8, 4], 2e-3);
  });

  it('see one that moves where it is at the time of each ray', async () => {
    const { run, send, heard } = await startSimulator(['a/scan', 'b/ground_truth'], PAIR);
    send('b/cmd_vel', TWIST, twist(1));
    run(2);
    const scan = heard['a/scan'].at(-1);
    const then = heard['b/ground_truth'].find(
      ({ header }) => toSeconds(header.stamp) > toSeconds(scan.header.stamp) - 1e-6,
    );
    assertClose(rangeAt(scan, 0), planarOf(then).x - 0.05 + 2 - 0.2, 2e-3);
  });

  it('stop each other head-on at any speed, and can back away', async () => {
    for (const speed of [0.2, 1, 5]) {
      const { run, send, heard } = await startSimulator(['a/ground_truth', 'b/ground_truth'], PAIR);
      const gaps = () =>
        heard['a/ground_truth'].map((a, i) => planarOf(heard['b/ground_truth'][i]).x - planarOf(a).x - 0.4);
      for (const name of ['a', 'b']) send(`${name}/cmd_vel`, TWIST, twist(speed));
      run(12);
      assert.ok(Math.min(...gaps()) >= 0 && gaps().at(-1) < 0.03, `${gaps().at(-1)} m apart`);
      send('a/cmd_vel', TWIST, twist(-0.5));
      send('b/cmd_vel', TWIST, twist(0));
      run(3);
      assert.ok(gaps().at(-1) > 1);
    }
  });

  it('find starts of their own, and tour without touching or jamming', async () => {
    const robots = ['a', 'b', 'c', 'd', 'e'];
    const topics = robots.map((name) => `${name}/ground_truth`);
    const { run, heard } = await startSimulator(topics, { robots, start: [], route: 'tour' });
    run(60);
    const paths = topics.map((topic) => heard[topic].map(planarOf));
    const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
    paths.forEach((path, i) => {
      for (const other of paths.slice(0, i)) assert.ok(path.every((pose, k) => apart(pose, other[k]) > 0.399));
      assert.ok(
        path.slice(-750).some((pose) => apart(pose, path.at(-1)) > 1),
        `${robots[i]} is stuck`,
      );
    });
  });

  it('are not teleported on to each other', async () => {
    const { run, send, heard, warnings } = await startSimulator(['a/ground_truth'], PAIR);
    send('a/teleport', 'geometry_msgs/msg/PoseStamped', { pose: poseMessage(2.3, 0) });
    run(0.3);
    assertClose(planarOf(heard['a/ground_truth'].at(-1)).x, -2, 1e-9);
    assert.match(warnings.join(), /no room/);
  });

  it('refuse one start for two, and names that are no namespaces', async () => {
    await refused(startSimulator([], { robots: ['a', 'b'] }), /b would start on another robot at \(0, 0\)/);
    await refused(startSimulator([], { robots: ['a', 'a'] }), /distinct names/);
    await refused(startSimulator([], { robots: ['a b'] }), /distinct names/);
    await refused(startSimulator([], { ...PAIR, 'b.speed': 'x' }), /parameter b\.speed must be/);
    assert.match(
      (await startSimulator([], { ...PAIR, 'b.strat': [] })).warnings.join(),
      /nearest known one is b\.start/,
    );
  });
});

describe('a robot described by parameters', () => {
  it('has several LiDARs, each at its own mount and rate', async () => {
    const { run, heard } = await startSimulator(['front/scan', 'back/scan', 'tf_static'], {
      lidars: ['front', 'back'],
      'front.mount': [0.1, 0, 0.2, 0, 0, 0],
      'back.lidar': 'hokuyo-utm30',
      'back.mount': [-0.15, 0.1, 0.2, 0, 0, 3],
    });
    run(1);
    assert.deepEqual([heard['front/scan'].length, heard['back/scan'].length], [10, 40]);
    assert.deepEqual(linksOf(heard.tf_static), ['base_link>front', 'base_link>back', 'base_link>imu']);
    const { header, ranges, angle_min, angle_increment } = heard['back/scan'][39];
    assert.equal(header.frame_id, 'back');
    assertClose(toSeconds(header.stamp), 1.975, 1e-9);
    assertClose(
      ranges,
      Array.from(ranges, (_, i) => roomRange([-0.15, 0.1, 0.2], 3 + angle_min + i * angle_increment, 0)),
      1e-4,
    );
  });

  it('has a base_link under its base_footprint', async () => {
    const { heard } = await startSimulator(['tf_static'], { base_frame_id: 'base_footprint' });
    assert.ok(linksOf(heard.tf_static).includes('base_footprint>base_link'));
  });

  it('drives sideways if holonomic, and its odometry says so', async () => {
    const { run, send, heard, truth } = await startSimulator(['ground_truth', 'odom'], {
      base: 'holonomic',
      cmd_vel_timeout: 100,
    });
    send('cmd_vel', TWIST, twist(0, 0, 0.5));
    run(3);
    assertClose(heard.odom.at(-1).twist.twist.linear.y, 0.5, 1e-6);
    assertClose(planarOf(heard.odom.at(-1).pose).y, truth().position[1], 1e-9);
    run(10);
    assertClose(truth().position, [0, 3.8, 0], 0.06);
  });

  it('says that an Ackermann base takes no tour, and refuses an outline of no area', async () => {
    assert.match((await startSimulator([], { base: 'ackermann', route: 'tour' })).warnings.join(), /waits for cmd_vel/);
    for (const footprint of ['[[0, 0], [1, 0], [2, 0]]', '[1, 2, 3]', 'round'])
      await refused(startSimulator([], { footprint }), /footprint must be/);
    await refused(
      startSimulator([], {
        footprint: [
          [300, 200],
          [300, -200],
          [-300, 0],
        ],
      }),
      /millimetres/,
    );
  });
});
