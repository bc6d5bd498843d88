import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Robot, stampOf } from './support/robot.js';
import { DIRECTLY, eventually } from './support/sandbox.js';
import { describeWithRos } from './support/suite.js';

const LOCALIZER = 'ros2 run scanlock localizer --ros-args';
const SIMULATOR = 'ros2 run scanlock simulator --ros-args';

describeWithRos('the nodes under ROS', { packages: ['ros2param', 'ros2lifecycle', 'ros2service'] }, (ros) => {
  const mapFile = () => `-p map_file:=${ros.maps}/warehouse.yaml`;

  function diagnostics() {
    const heard = ros.probe.listen('/diagnostics', 'diagnostic_msgs/msg/DiagnosticArray', { truncate: 2000 });
    return (pattern) => eventually(pattern, () => pattern.test(heard.at(-1)?.status[0].message));
  }

  it('take parameters as users write them, the last one winning', async () => {
    const file = join(ros.sandbox.folder, 'robot.yaml');
    const values = 'speed: 2, seed: 5, start: [1, 0, 0], route: none, noise: False, speeed: 1';
    writeFileSync(file, `r1:\n  sim:\n    ros__parameters: {${values}}\nother: {ros__parameters: {list: [1, 2]}}\n`);
    const truths = ros.probe.listen('/r1/truth', 'geometry_msgs/msg/PoseStamped');
    const logged = ros.probe.listen('/rosout', 'rcl_interfaces/msg/Log', { latched: true });
    const remaps = '-r __ns:=/r1 -r __node:=sim -r ground_truth:=truth';
    const node = ros.sandbox.start(`${SIMULATOR} ${remaps} --params-file ${file} -p seed:=7`);
    await node.says(/Unknown parameter speeed.* speed/);
    await eventually('the warning on /rosout', () =>
      logged.some(({ name, msg }) => name === 'r1.sim' && /speeed/.test(msg)),
    );
    assert.equal((await eventually('a pose', () => truths[0])).pose.position.x, 1);

    const dump = await ros.sandbox.run(`ros2 param dump ${DIRECTLY} /r1/sim`);
    for (const line of [/speed: 2\.0\n/, /seed: 7\n/, /noise: false/, /start:\s+- 1\.0/, /use_sim_time: false/]) {
      assert.match(dump, line);
    }
    assert.match(
      await ros.sandbox.run(`ros2 param describe ${DIRECTLY} /r1/sim speed`),
      /top speed[^]*Read only: true/,
    );
    const { output } = await ros.sandbox.start(`ros2 param set ${DIRECTLY} /r1/sim speed 3.0`).ended();
    assert.match(output, /failed.*readonly/);
  });

  it("let the localizer's parameters be set while it runs, and keep the old value of a bad one", async () => {
    const robot = new Robot(ros.probe);
    ros.sandbox.start(`${SIMULATOR} -p publish_clock:=false`);
    ros.sandbox.start(`${LOCALIZER} ${mapFile()}`);
    await robot.becomes('tracking');
    const set = async (words) =>
      (await ros.sandbox.start(`ros2 param set ${DIRECTLY} /localizer ${words}`).ended()).output;
    assert.match(await set('transform_tolerance 2'), /successful/);
    assert.match(await set('transform_tolerance -1.0'), /failed.*at least 0/);
    assert.match(await set('map_file absent.pcd'), /failed.*absent.pcd: no such file/);
    assert.match(await set('scan_topic 1scan'), /failed.*cannot use the topic/);
    assert.match(await set('search_threads 2'), /failed.*readonly/);
    const dump = await ros.sandbox.run(`ros2 param dump ${DIRECTLY} /localizer`);
    for (const line of [/transform_tolerance: 2\.0\n/, /scan_topic: scan\n/, /map_file: .*warehouse.yaml/])
      assert.match(dump, line);
    await robot.assertWithin(0.05, await robot.nextPoses(10));
  });

  it("take a turret's late transform and an old PointCloud, and name a backwards mount", async () => {
    const [robot, says] = [new Robot(ros.probe), diagnostics()];
    const simulator = ros.sandbox.start(`${SIMULATOR} -p publish_clock:=false -p quirks:=[turret=1,old-cloud]`);
    ros.sandbox.start(`${LOCALIZER} ${mapFile()} -p scan_topic:=`);
    await robot.becomes('tracking');
    await robot.assertWithin(0.05, await robot.nextPoses(30));
    await simulator.ctrlC();
    ros.sandbox.start(`${SIMULATOR} -p publish_clock:=false -p quirks:=[turned=3.14]`);
    await says(/^searching: The mount of points is wrong.* where tf has 180°/);
  });

  it('end with one line on a bad parameter, file, name or argument', async () => {
    for (const [argument, cause] of [
      ['-p transform_tolerance:=soon', /transform_tolerance must be a number/],
      ['-p map_file:=absent.yaml', /absent\.yaml: no such file/],
      ['--params-file absent.yaml', /absent\.yaml: no such file/],
      ['-p scan_topic:=1scan', /cannot use the topic "1scan"/],
      ['-p use_sim_time:=maybe', /use_sim_time must be true or false/],
      ['--no-such-flag', /--no-such-flag/],
    ]) {
      const { status, output } = await ros.sandbox.start(`${LOCALIZER} ${argument}`).ended();
      assert.equal(status, 1, output);
      assert.match(output, cause);
      assert.doesNotMatch(output, /\n\s+at /);
    }
  });

  it('wait for a manager, refuse an impossible transition, and go round the lifecycle twice', async () => {
    const robot = new Robot(ros.probe);
    const events = ros.probe.listen('/localizer/transition_event', 'lifecycle_msgs/msg/TransitionEvent');
    ros.sandbox.start(`${SIMULATOR} -p publish_clock:=false`);
    ros.sandbox.start(`${LOCALIZER} ${mapFile()} -p autostart:=false`);
    const change = (id) => [
      'ros2',
      'service',
      'call',
      '/localizer/change_state',
      'lifecycle_msgs/srv/ChangeState',
      `transition: {id: ${id}}`,
    ];
    const set = async (label) =>
      assert.match(await ros.sandbox.run(`ros2 lifecycle set ${DIRECTLY} /localizer ${label}`), /successful/);

    assert.match(await ros.sandbox.run(change(3)), /success=False/);
    assert.match(await ros.sandbox.run(`ros2 lifecycle get ${DIRECTLY} /localizer`), /unconfigured \[1\]/);
    for (let round = 0; round < 2; round++) {
      const before = robot.poses.length;
      await set('configure');
      await eventually(
        'more scans',
        (
          (count) => () =>
            robot.scans.length > count + 10
        )(robot.scans.length),
      );
      assert.equal(robot.poses.length, before);
      await set('activate');
      await robot.assertWithin(0.05, await robot.nextPoses(5));
      await set('deactivate');
      await set('cleanup');
    }
    await set('shutdown');
    const round = [
      'configuring',
      'inactive',
      'activating',
      'active',
      'deactivating',
      'inactive',
      'cleaningup',
      'unconfigured',
    ];
    await eventually('the last event', () => events.at(-1).goal_state.label === 'finalized');
    assert.deepEqual(
      events.map(({ goal_state }) => goal_state.label),
      [...round, ...round, 'shuttingdown', 'finalized'],
    );
  });

  it('name a missing map, missing scans, and a publisher of the wrong QoS or type', async () => {
    const shows = diagnostics();
    ros.sandbox.start(LOCALIZER);
    await shows(/No map yet on map.*No scans yet/);
    ros.probe.advertise('/map', 'nav_msgs/msg/OccupancyGrid');
    await shows(/probe publishes \/map with volatile QoS/);
    ros.probe.advertise('/imu', 'std_msgs/msg/String');
    await shows(/probe publishes \/imu as std_msgs\/msg\/String/);
  });

  it('name a missing transform and the wrong clock', async () => {
    const shows = diagnostics();
    ros.sandbox.start(SIMULATOR);
    const wrongBase = ros.sandbox.start(`${LOCALIZER} ${mapFile()} -p use_sim_time:=true -p base_frame_id:=chassis`);
    await shows(/No transform from chassis to "lidar"/);
    await wrongBase.ctrlC();
    ros.sandbox.start(`${LOCALIZER} ${mapFile()}`);
    await shows(/Check use_sim_time/);
  });

  it('outlive malformed messages', async () => {
    const robot = new Robot(ros.probe);
    ros.sandbox.start(`${SIMULATOR} -p publish_clock:=false`);
    ros.sandbox.start(`${LOCALIZER} ${mapFile()}`);
    const sendCloud = ros.probe.advertise('/points', 'sensor_msgs/msg/PointCloud2');
    const sendHint = ros.probe.advertise('/initialpose', 'geometry_msgs/msg/PoseWithCovarianceStamped');
    await robot.nextPoses(10);
    sendCloud({ header: robot.scans.at(-1).header, width: 1000, height: 1, point_step: 16, data: [1, 2, 3] });
    sendHint({ pose: { pose: { orientation: { w: 0 } } } });
    await robot.assertWithin(0.05, await robot.nextPoses(20));
  });

  it('drive by Twist and by TwistStamped', async () => {
    for (const [name, stamped] of [
      ['plain', false],
      ['stamped', true],
    ]) {
      const truths = ros.probe.listen(`/${name}/ground_truth`, 'geometry_msgs/msg/PoseStamped');
      const send = ros.probe.advertise(`/${name}/cmd_vel`, `geometry_msgs/msg/Twist${stamped ? 'Stamped' : ''}`);
      ros.sandbox.start(`${SIMULATOR} -r __ns:=/${name} -p route:=none -p start:=[0,0,0] -p publish_clock:=false`);
      const twist = { linear: { x: 0.5 } };
      await eventually(
        'the robot to move',
        () => (send(stamped ? { twist } : twist), truths.at(-1)?.pose.position.x > 0.5),
      );
    }
  });

  it('skip to the newest scan after a stall', async () => {
    const robot = new Robot(ros.probe);
    ros.sandbox.start(`${SIMULATOR} -p publish_clock:=false`);
    ros.sandbox.start(`${LOCALIZER} ${mapFile()}`);
    await robot.nextPoses(10);
    const pid = ros.sandbox.pidOf(/localizer\.js/);
    process.kill(pid, 'SIGSTOP');
    const first = robot.scans.length;
    await eventually('scans to pile up', () => robot.scans.length >= first + 20);
    process.kill(pid, 'SIGCONT');
    const missed = robot.scans.slice(first + 1, first + 20).map(stampOf);
    const poses = await robot.nextPoses(20);
    const stale = poses.filter((pose) => missed.includes(stampOf(pose)));
    assert.ok(stale.length <= 5, `${stale.length} old scans were worked through`);
    await robot.assertWithin(0.05, poses.slice(10));
  });
});

describeWithRos("with Livox's driver installed, the localizer", { packages: ['livox_ros_driver2'] }, (ros) => {
  it('follows its CustomMsg, which ROS reads as scanlock writes it', async () => {
    const robot = new Robot(ros.probe);
    ros.sandbox.start(
      `${SIMULATOR} -p publish_clock:=false -p backend:=raycast -p lidar:=mid360 -p quirks:=[livox,imu-in-g]`,
    );
    const localizer = ros.sandbox.start(`${LOCALIZER} -p map_file:=${ros.maps}/warehouse.yaml -p scan_topic:=`);
    await localizer.says(/acceleration in g/);
    await robot.assertWithin(0.1, await robot.nextPoses(20));
    assert.match(
      await ros.sandbox.run(
        'ros2 topic echo --no-daemon --once --field point_num /points livox_ros_driver2/msg/CustomMsg',
      ),
      /^\d{5}$/m,
    );
  });
});
