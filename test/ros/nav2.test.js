import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readMap, writeMap } from '../../dist/formats/map-file.js';
import { FREE_CELL, OCCUPIED_CELL } from '../../dist/map/map-source.js';
import { Robot } from './support/robot.js';
import { rosPython } from './support/probe.js';
import { eventually } from './support/sandbox.js';
import { centimetres, describeWithRos, note } from './support/suite.js';

const packages = ['nav2_bringup', 'nav2_map_server', 'nav2_lifecycle_manager', 'nav2_simple_commander'];

// Only the localization half of Nav2 runs, so the map server takes the navigator's place in the handshake.
const HANDSHAKE = `
import rclpy, time
from nav2_simple_commander.robot_navigator import BasicNavigator
rclpy.init()
commander = BasicNavigator()
commander.initial_pose.header.frame_id = 'map'
commander.waitUntilNav2Active(navigator='map_server')
for _ in range(10):
    commander.setInitialPose(commander.initial_pose)
    time.sleep(0.2)
`;

/** The warehouse in a corner of a hall of 600 x 200 m with scattered walls. */
function hugeMap(warehouse) {
  const [width, height] = [12_000, 4000];
  const cells = new Int8Array(width * height).fill(FREE_CELL);
  for (let wall = 0; wall < 6000; wall++) {
    const start = (wall * 2654435761) % cells.length;
    for (let i = 0; i < 40 + (wall % 160); i++) cells[start + i * (wall % 2 ? 1 : width)] = OCCUPIED_CELL;
  }
  for (let y = 0; y < warehouse.height; y++) {
    cells.set(warehouse.cells.subarray(y * warehouse.width, (y + 1) * warehouse.width), y * width);
  }
  return { ...warehouse, width, height, cells };
}

describeWithRos('nav2_localization.launch.py with the stock parameter file', { packages }, (ros) => {
  const launch = (map) =>
    ros.sandbox.start(`ros2 launch scanlock nav2_localization.launch.py use_sim_time:=true map:=${map}`);
  const simulate = (more = '') =>
    ros.sandbox.start(
      `ros2 run scanlock simulator --ros-args -p base_frame_id:=base_footprint -p start:=[15,10,2] ${more}`,
    );

  it("activates in AMCL's place, and the commander's (0, 0) displaces no fix", async () => {
    const robot = new Robot(ros.probe, { node: 'amcl' });
    const hints = ros.probe.listen('/initialpose', 'geometry_msgs/msg/PoseWithCovarianceStamped');
    const nav2 = launch(join(ros.maps, 'warehouse.yaml'));
    await nav2.says(/Server amcl connected with bond[^]*Managed nodes are active/);
    const commander = ros.sandbox.start([...rosPython(), '-c', HANDSHAKE]);
    await eventually('the first hints', () => hints.length > 1);
    simulate();
    await commander.ended();
    assert.match(commander.output, /Nav2 is ready for use/);
    await robot.nextPoses(20);

    const [first] = robot.poses;
    const late = hints.filter(({ sent }) => sent > first.sent).length;
    const worst = await robot.assertWithin(0.05, [...robot.poses]);
    note(`${hints.length - late} hints before the fix and ${late} after it; at worst ${centimetres(worst)} off`);
    assert.ok(late >= 10);
    assert.ok(robot.states.every(({ sent, data }) => sent < first.sent || data === 'tracking'));
    assert.equal(nav2.output.match(/no particle filter/g).length, 1);
    assert.doesNotMatch(nav2.output, /Unknown parameter|ERROR/);
  });

  it("obeys the manager's reset and start-up, and is missed when it dies", async () => {
    const robot = new Robot(ros.probe, { node: 'amcl' });
    simulate();
    const nav2 = launch(join(ros.maps, 'warehouse.yaml'));
    await robot.becomes('tracking');
    const manage = ['/lifecycle_manager_localization/manage_nodes', 'nav2_msgs/srv/ManageLifecycleNodes'];
    for (const command of ['command: 3', 'command: 0']) {
      assert.match(await ros.sandbox.run(['ros2', 'service', 'call', ...manage, command]), /success=True/);
    }
    await robot.assertWithin(0.05, await robot.nextPoses(10));
    assert.doesNotMatch(nav2.output, /IS DOWN/);
    process.kill(ros.sandbox.pidOf(/localizer\.js/), 'SIGKILL');
    await nav2.says(/SERVER amcl IS DOWN/);
  });

  it('works in a namespace that the including file pushes', async () => {
    const robot = new Robot(ros.probe, { namespace: '/one', node: 'amcl' });
    const include = '<include file="$(find-pkg-share scanlock)/launch/nav2_localization.launch.py"/>';
    const group = `<group><push-ros-namespace namespace="one"/>${include}</group>`;
    writeFileSync(join(ros.sandbox.folder, 'fleet.launch.xml'), `<launch>${group}</launch>`);
    simulate('-r __ns:=/one');
    const map = join(ros.maps, 'warehouse.yaml');
    const nav2 = ros.sandbox.start(`ros2 launch fleet.launch.xml namespace:=one use_sim_time:=true map:=${map}`);
    await nav2.says(/Server amcl connected with bond/);
    await robot.assertWithin(0.05, await robot.nextPoses(10));
  });

  it('holds the bond while a 200 x 600 m map at 5 cm loads, and localizes on it', async () => {
    const path = join(ros.sandbox.folder, 'huge.yaml');
    await writeMap(path, hugeMap(await readMap(join(ros.maps, 'warehouse.yaml'))));
    const robot = new Robot(ros.probe, { node: 'amcl' });
    const beats = ros.probe.listen('/bond', 'bond/msg/Status');
    const nav2 = launch(path);
    await nav2.says(/Managed nodes are active/, 300);
    simulate();
    const poses = await robot.nextPoses(10, 240);
    await robot.assertWithin(0.05, poses);

    // The manager beats under the same id, so both halves of the bond are checked.
    const ofAmcl = beats.filter(({ id }) => id === 'amcl');
    const halves = [...new Set(ofAmcl.map(({ instance_id }) => instance_id))];
    assert.equal(halves.length, 2);
    const gaps = halves.flatMap((half) => {
      const times = ofAmcl.filter(({ instance_id }) => instance_id === half).map(({ sent }) => sent);
      return times.slice(1).map((time, i) => time - times[i]);
    });
    const longest = Math.max(...gaps);
    note(
      `longest silence ${longest.toFixed(2)} s; first pose ${(poses[0].sent - ofAmcl[0].sent).toFixed(0)} s after activation`,
    );
    assert.ok(longest < 2);
    assert.doesNotMatch(nav2.output, /IS DOWN|ERROR/);
  });
});
