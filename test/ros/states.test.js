import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { Robot, stampOf, transformsFrom } from './support/robot.js';
import { eventually } from './support/sandbox.js';
import { describeWithRos, note } from './support/suite.js';

describeWithRos("the localizer's states", { packages: ['ros2service', 'nav2_msgs'] }, (ros) => {
  let robot, tf;
  const sentBetween = (messages, from, to = { sent: Infinity }) =>
    messages.filter(({ sent }) => sent > from.sent && sent < to.sent);
  const mapTransforms = () => transformsFrom('map', tf);
  const passScans = (fields) => ros.probe.relay('/scan', '/relayed', fields);
  const stopScans = () => ros.probe.relay('/scan');

  function start(parameters = '') {
    robot = new Robot(ros.probe);
    tf = ros.probe.listen('/tf', 'tf2_msgs/msg/TFMessage');
    ros.probe.advertise('/relayed', 'sensor_msgs/msg/LaserScan');
    ros.sandbox.start('ros2 run scanlock simulator');
    const own = `-p map_file:=${ros.maps}/warehouse.yaml -p use_sim_time:=true -p scan_topic:=relayed -p points_topic:=`;
    return ros.sandbox.start(`ros2 run scanlock localizer --ros-args ${own} ${parameters}`);
  }

  async function track(parameters) {
    const localizer = start(parameters);
    passScans();
    await robot.becomes('tracking');
    await robot.nextPoses(20);
    return localizer;
  }

  it('searching publishes no transform and no pose; tracking publishes both on every scan', async () => {
    const odometry = ros.probe.listen('/localizer/odometry', 'nav_msgs/msg/Odometry');
    start('-p transform_tolerance:=0.5');
    await eventually('scans', () => robot.scans.length > 0);
    passScans({ ranges: Array(robot.scans[0].ranges.length).fill(1e9) });
    await robot.becomes('searching');
    await delay(2000);
    assert.deepEqual([robot.poses, mapTransforms(), odometry], [[], [], []]);
    assert.ok(robot.confidences.every(({ data }) => data === 0));

    passScans();
    await robot.becomes('tracking');
    const poses = await robot.nextPoses(30);
    await robot.assertWithin(0.05, poses);
    for (const pose of poses) {
      const isAhead = (transform) => Math.abs(stampOf(transform) - stampOf(pose) - 0.5) < 0.11;
      await eventually(
        'the scan and the transform of a pose',
        () =>
          robot.scans.some((scan) => Math.abs(stampOf(scan) - stampOf(pose)) < 1e-6) && mapTransforms().some(isAhead),
        5,
      );
    }
    assert.equal(sentBetween(mapTransforms(), poses[0], poses.at(-1)).length, poses.length - 1);
    assert.ok(mapTransforms().every(({ child_frame_id }) => child_frame_id === 'odom'));
    assert.ok(robot.confidences.at(-1).data >= 60);
    assert.ok(sentBetween(odometry, poses[0], poses.at(-1)).length > 3 * poses.length, 'odometry at the IMU rate');
  });

  it('a LiDAR that is blinded ends in searching, and tracking resumes when it sees again', async () => {
    await track();
    passScans({ ranges: Array(robot.scans[0].ranges.length).fill(1e9) });
    const searching = await robot.becomes('searching');
    await delay(1000);
    assert.ok(sentBetween(robot.confidences, searching).every(({ data }) => data < 60));
    assert.deepEqual([sentBetween(robot.poses, searching), sentBetween(mapTransforms(), searching)], [[], []]);
    passScans();
    await robot.becomes('tracking');
  });

  it('a kidnapping ends in the right place, and is announced', async () => {
    const teleport = ros.probe.advertise('/teleport', 'geometry_msgs/msg/PoseStamped');
    const localizer = await track();
    const logged = localizer.output.length;
    const from = robot.states.length;
    teleport({ pose: { position: { x: 15, y: 10 } } });
    await eventually('the loss of trust', () => robot.states.slice(from).some(({ data }) => data !== 'tracking'));
    await robot.becomes('tracking');
    await robot.assertWithin(0.05, await robot.nextPoses(10));
    assert.match(localizer.output.slice(logged), /WARN/);
  });

  it('confidence falls when the scans stop, and the transform goes stale', async () => {
    await track();
    stopScans();
    const from = robot.confidences.length;
    const fallen = (limit) => robot.confidences.slice(from).find(({ data }) => data < limit);
    const untrusted = await eventually('confidence under 60', () => fallen(60));
    await delay(1000);
    const after = ({ sent }) => `${(sent - robot.poses.at(-1).sent).toFixed(1)} s`;
    note(`under 60 after ${after(untrusted)}`);
    assert.deepEqual(sentBetween(mapTransforms(), untrusted), []);
    passScans();
    await robot.becomes('tracking');
  });

  it("AMCL's services answer, and reinitializing finds the robot again", async () => {
    const localizer = await track();
    const call = (name, type, request = '{}') => ros.sandbox.run(['ros2', 'service', 'call', name, type, request]);
    await call('/request_nomotion_update', 'std_srvs/srv/Empty');
    await call('/set_initial_pose', 'nav2_msgs/srv/SetInitialPose', 'pose: {header: {frame_id: moon}}');
    await localizer.says(/initial pose was ignored: it is in frame moon/);
    const from = robot.states.length;
    await call('/reinitialize_global_localization', 'std_srvs/srv/Empty');
    await eventually('a search', () => robot.states.slice(from).some(({ data }) => data === 'searching'));
    await robot.becomes('tracking');
    await robot.assertWithin(0.05, await robot.nextPoses(10));
  });
});
