// The simulator's controls and robots, through the real ros2 tools, xacro, robot_state_publisher and Nav2.
import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { toSeconds } from '../../dist/formats/messages.js';
import { assertClose } from '../support/assertions.js';
import { planarOf, rangeAt, roomWorld } from '../support/simulator-rig.js';
import { model, sdf, visual } from '../support/worlds.js';
import { Robot, stampOf } from './support/robot.js';
import { eventually } from './support/sandbox.js';
import { centimetres, describeWithRos, note } from './support/suite.js';

const [SCAN, MARKER] = ['sensor_msgs/msg/LaserScan', 'visualization_msgs/msg/Marker'];
const IN_THE_ROOM = { route: 'none', start: [0, 0, 0], backend: 'raycast' };
const box = (x, y, metres) => ({
  type: 1,
  pose: { position: { x, y, z: metres / 2 } },
  scale: { x: metres, y: metres, z: metres },
});

async function simulate(ros, parameters) {
  const file = ros.parameterFile('simulator.yaml', parameters);
  const clocks = ros.probe.listen('/clock', 'rosgraph_msgs/msg/Clock');
  const job = ros.sandbox.start([
    'ros2',
    'launch',
    'scanlock',
    'simulation.launch.py',
    `simulator_params_file:=${file}`,
  ]);
  await eventually('the clock', () => clocks.length > 0);
  return { job, clocks, now: () => toSeconds(clocks.at(-1).clock) };
}

const call = (ros, service, type, request = {}) =>
  ros.sandbox.run(['ros2', 'service', 'call', service, type, JSON.stringify(request)]);

describeWithRos("the simulator's plain controls", { packages: ['ros2service', 'ros2param'] }, (ros) => {
  it('pause, step, reset and pace it, and markers put obstacles in its world', async () => {
    const scans = ros.probe.listen('/scan', SCAN, { truncate: 800 });
    const mark = ros.probe.advertise('/simulator/obstacles', MARKER);
    const { clocks, now } = await simulate(ros, { ...IN_THE_ROOM, world: roomWorld(), noise: false, paused: true });
    const trigger = async (name) =>
      assert.match(await call(ros, `/simulator/${name}`, 'std_srvs/srv/Trigger'), /success=True/);
    const sees = (metres) =>
      eventually(`${metres} m ahead`, () => scans.length > 0 && Math.abs(rangeAt(scans.at(-1), 0) - metres) < 1e-3);
    await trigger('step');
    await delay(1000);
    assert.equal(now(), 1.01);
    await trigger('resume');
    await sees(5);
    mark(box(2, 0, 1));
    await sees(1.5);

    assert.match(
      await ros.sandbox.run('ros2 param set --no-daemon --spin-time 3 /simulator real_time_factor 0.25'),
      /successful/,
    );
    await delay(1000);
    const first = clocks.at(-1);
    await delay(4000);
    assertClose((now() - toSeconds(first.clock)) / (clocks.at(-1).sent - first.sent), 0.25, 0.03);

    const before = clocks.length;
    await trigger('reset');
    await sees(5);
    assert.ok(clocks.slice(before).some(({ clock }) => toSeconds(clock) === 1));
  });
});

describeWithRos("the simulator's standard services", { packages: ['ros2service', 'simulation_interfaces'] }, (ros) => {
  it('spawn, move and delete an obstacle, and a stepped run repeats exactly after a reset', async () => {
    const scans = ros.probe.listen('/scan', SCAN, { truncate: 800 });
    const odometry = ros.probe.listen('/odom', 'nav_msgs/msg/Odometry');
    await simulate(ros, { ...IN_THE_ROOM, world: roomWorld(), paused: true });
    const ask = async (service, request) => {
      const type = service.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());
      const reply = await call(ros, `/${service}`, `simulation_interfaces/srv/${type}`, request);
      assert.match(reply, service.endsWith('features') ? /features=\[0, 1, 9/ : /Result\(result=1,/);
      return reply;
    };
    const resource = { resource_string: sdf(model('crate', '', visual())) };
    const isNested = /entity_resource/.test(
      await ros.sandbox.run('ros2 interface show simulation_interfaces/srv/SpawnEntity'),
    );
    const play = async () => {
      await ask('spawn_entity', {
        ...(isNested ? { entity_resource: resource } : resource),
        initial_pose: { pose: { position: { x: 2 } } },
      });
      await ask('step_simulation', { steps: 20 });
      const state = { pose: { position: { x: 3 } }, twist: { linear: { x: 1 } } };
      await ask('set_entity_state', { entity: 'crate', state, ...(isNested && { set_pose: true, set_twist: true }) });
      await ask('step_simulation', { steps: 20 });
      await eventually('all readings', () => scans.length === 4 && odometry.length === 21);
      return [...scans.splice(0), ...odometry.splice(0)].map((message) => ({ ...message, sent: 0 }));
    };
    await ask('get_simulator_features');
    const first = await play();
    assertClose(
      first.slice(0, 4).map((scan) => rangeAt(scan, 0)),
      [1.5, 1.5, 2.55, 2.65],
      0.04,
    );
    assert.match(await ask('get_entity_state', { entity: 'crate' }), /Point\(x=3\.2/);
    await ask('reset_simulation');
    assert.deepEqual(await play(), first);
    await ask('delete_entity', { entity: 'crate' });
    assert.match(await ask('get_entities'), /entities=\['robot'\]/);
    await ask('set_simulation_state', { state: { state: 1 } });
    assert.match(await ask('get_simulation_state'), /state=1/);
  });
});

const XACRO = `<robot name="cart" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="height" default="0.1"/>
  <xacro:macro name="part" params="name parent rpy">
    <link name="\${name}"/>
    <joint name="to_\${name}" type="fixed">
      <parent link="\${parent}"/><child link="\${name}"/><origin xyz="0.1 -0.05 $(arg height)" rpy="\${rpy}"/>
    </joint>
  </xacro:macro>
  <link name="base_link"/>
  <xacro:part name="mast" parent="base_link" rpy="0.1 -0.2 \${pi / 3}"/>
  <xacro:part name="laser" parent="mast" rpy="3 0.2 -1"/>
</robot>`;

describeWithRos('a robot from a xacro file', { packages: ['xacro', 'robot_state_publisher'] }, (ros) => {
  it('has the transforms that robot_state_publisher gives it', async () => {
    const urdf = join(ros.sandbox.folder, 'my cart.urdf.xacro');
    writeFileSync(urdf, XACRO);
    const [ours, theirs] = ['', '/peer'].map((prefix) =>
      ros.probe.listen(`${prefix}/tf_static`, 'tf2_msgs/msg/TFMessage', { latched: true }),
    );
    await simulate(ros, { urdf, xacro_args: ['height:=0.25'], route: 'none' });
    const file = ros.parameterFile('peer.yaml', {
      robot_description: await ros.sandbox.run(['xacro', urdf, 'height:=0.25']),
    });
    ros.sandbox.start(
      `ros2 run robot_state_publisher robot_state_publisher --ros-args -r /tf_static:=/peer/tf_static --params-file ${file}`,
    );
    await eventually('both trees', () => ours.length > 0 && theirs.length > 0);
    assert.equal(theirs[0].transforms.length, 2);
    for (const expected of theirs[0].transforms) {
      const { header, transform } = ours[0].transforms.find(
        ({ child_frame_id }) => child_frame_id === expected.child_frame_id,
      );
      const numbers = ({ translation, rotation }) => [
        ...Object.values(translation),
        ...Object.values(rotation).map((part) => part * Math.sign(rotation.w)),
      ];
      assert.equal(header.frame_id, expected.header.frame_id);
      assertClose(numbers(transform), numbers(expected.transform), 1e-9);
    }
  });
});

// Humble's nav2_bringup holds TurtleBot 3's URDF, and its LiDAR in the Gazebo model.
const WAFFLE = 'urdf/turtlebot3_waffle.urdf';
const bringup = (process.env.AMENT_PREFIX_PATH ?? '')
  .split(delimiter)
  .map((prefix) => join(prefix, 'share/nav2_bringup'))
  .find((folder) => existsSync(join(folder, WAFFLE)));
const nav2 = {
  packages: ['nav2_bringup', 'nav2_bt_navigator', 'nav2_controller', 'ros2action'],
  unless: !bringup && 'nav2_bringup has no TurtleBot 3 URDF',
};

describeWithRos("TurtleBot 3 under Nav2's stock parameters", nav2, (ros) => {
  const turtlebot = () => ({
    urdf: join(bringup, WAFFLE),
    lidar: join(bringup, 'worlds/waffle.model'),
    route: 'none',
    backend: 'raycast',
  });
  const [WEST, EAST, LANE] = [-2.5, 1.5, -0.5];
  const MAX_ATTEMPTS = 5;

  /** Starts Nav2 for a robot, and returns what drives it to a place on the lane. */
  async function navigator(name, parameters) {
    const include = '<include file="$(find-pkg-share scanlock)/launch/nav2.launch.py"/>';
    const file = join(ros.sandbox.folder, `nav2${name}.launch.xml`);
    writeFileSync(
      file,
      `<launch><group>${name && `<push-ros-namespace namespace="${name}"/>`}${include}</group></launch>`,
    );
    const map = join(ros.maps, 'warehouse.yaml');
    const settings = `simulator:=false rviz:=false use_sim_time:=true map:=${map} params_file:=${join(bringup, 'params', parameters)}`;
    const stack = ros.sandbox.start(`ros2 launch ${file} ${settings} ${name && `namespace:=${name}`}`);
    const [outcome] = await stack.says(
      /lifecycle_manager_navigation.*(Managed nodes are active|Aborting bringup)/,
      240,
    );
    assert.match(outcome, /active/);

    return async (x, yaw) => {
      const orientation = { z: Math.sin(yaw / 2), w: Math.cos(yaw / 2) };
      const goal = { pose: { header: { frame_id: 'map' }, pose: { position: { x, y: LANE }, orientation } } };
      const send = `ros2 action send_goal ${name && `/${name}`}/navigate_to_pose nav2_msgs/action/NavigateToPose`;
      for (let attempt = 1; ; attempt++) {
        const logged = stack.output.length;
        const { output } = await ros.sandbox.start(`${send} ${JSON.stringify(goal)}`).ended(400);
        // Stock Nav2 gives up a goal when its own servers take 20 ms of real time to answer, as on a busy machine.
        const wasStarved = /ABORTED/.test(output) && /[Tt]imed out while/.test(stack.output.slice(logged));
        if (!wasStarved || attempt === MAX_ATTEMPTS) return assert.match(output, /status: SUCCEEDED/);
        note(`Nav2's servers timed out, so ${name || 'the robot'} is sent its goal again`);
      }
    };
  }

  const missOf = ({ truths }, x) => Math.hypot(planarOf(truths.at(-1)).x - x, planarOf(truths.at(-1)).y - LANE);

  it('drives round a box that is spawned in its way', async () => {
    const robot = new Robot(ros.probe, { node: 'amcl' });
    const mark = ros.probe.advertise('/simulator/obstacles', MARKER);
    await simulate(ros, { ...turtlebot(), start: [WEST, LANE, 0] });
    const driveTo = await navigator('', 'nav2_params.yaml');
    const arrived = driveTo(EAST, 0);
    await Promise.race([arrived, eventually('it to set off', () => planarOf(robot.truths.at(-1)).x > WEST + 0.3, 200)]);
    assertClose(planarOf(robot.truths.at(-1)).y, LANE, 0.15);
    mark(box(-0.3, LANE, 0.6));
    await arrived;
    const fromBox = ({ x, y }) =>
      Math.hypot(Math.max(0, Math.abs(x + 0.3) - 0.3), Math.max(0, Math.abs(y - LANE) - 0.3));
    const least = Math.min(...robot.truths.map(planarOf).map(fromBox));
    note(
      `its base came within ${centimetres(least)} of the box, and ended ${centimetres(missOf(robot, EAST))} from the goal`,
    );
    assert.equal(robot.scans[0].header.frame_id, 'base_scan');
    assert.ok(least > 0.2 && missOf(robot, EAST) < 0.35);
  });

  it('passes another that comes the other way', async () => {
    const [one, two] = ['/robot1', '/robot2'].map((namespace) => new Robot(ros.probe, { namespace, node: 'amcl' }));
    const starts = { robot1: { start: [WEST, LANE, 0] }, robot2: { start: [EAST, LANE, Math.PI] } };
    // At full pace, two whole stacks are too much for two cores.
    await simulate(ros, { ...turtlebot(), robots: ['robot1', 'robot2'], ...starts, real_time_factor: 0.25 });
    const driveOneTo = await navigator('robot1', 'nav2_multirobot_params_1.yaml');
    const driveTwoTo = await navigator('robot2', 'nav2_multirobot_params_2.yaml');
    await Promise.all([driveOneTo(EAST + 1, 0), driveTwoTo(WEST - 1, Math.PI)]);
    const others = new Map(two.truths.map((truth) => [stampOf(truth), planarOf(truth)]));
    const distances = one.truths
      .filter((truth) => others.has(stampOf(truth)))
      .map((truth) => {
        const [a, b] = [planarOf(truth), others.get(stampOf(truth))];
        return Math.hypot(a.x - b.x, a.y - b.y);
      });
    const misses = [missOf(one, EAST + 1), missOf(two, WEST - 1)];
    note(
      `their bases came within ${centimetres(Math.min(...distances))}, and ended ${misses.map(centimetres).join(' and ')} from the goals`,
    );
    assert.ok(Math.min(...distances) > 0.3 && Math.max(...misses) < 0.35);
  });
});
