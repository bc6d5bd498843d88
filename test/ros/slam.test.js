import assert from 'node:assert/strict';
import { join } from 'node:path';
import { fromPoseMessage } from '../../dist/formats/conversions.js';
import { compose, invert } from '../../dist/geometry/pose.js';
import { Robot, stampOf, transformsFrom } from './support/robot.js';
import { DIRECTLY, eventually } from './support/sandbox.js';
import { centimetres, describeWithRos, note } from './support/suite.js';

const MAPPING_SECONDS = 60;
/** The map's own error, which is slam_toolbox's, counts too. */
const TOLERANCE_METRES = 0.2;

describeWithRos('slam.launch.py', { packages: ['slam_toolbox', 'nav2_map_server'] }, (ros) => {
  it('maps the warehouse while the localizer follows, which then cold-starts on the saved map', async () => {
    const robot = new Robot(ros.probe);
    const tf = ros.probe.listen('/tf', 'tf2_msgs/msg/TFMessage');
    const maps = ros.probe.listen('/map', 'nav_msgs/msg/OccupancyGrid', { latched: true });
    const odometry = ros.probe.listen('/odom', 'nav_msgs/msg/Odometry');
    const launch = ros.sandbox.start('ros2 launch scanlock slam.launch.py');
    await eventually(
      'the mapping run',
      () => robot.scans.length > 0 && stampOf(robot.scans.at(-1)) > MAPPING_SECONDS,
      400,
    );

    // slam_toolbox's map frame is the odometry's at its first scan.
    const start = robot.truths.find((truth) => odometry.some((sample) => stampOf(sample) === stampOf(truth)));
    const odomFromBase = fromPoseMessage(odometry.find((sample) => stampOf(sample) === stampOf(start)).pose.pose);
    const worldFromMap = compose(fromPoseMessage(start.pose), invert(odomFromBase));
    const toWorld = (position) => compose(worldFromMap, { position, orientation: [0, 0, 0, 1] }).position;

    const sinceFix = robot.states.filter(({ sent }) => sent > robot.poses[0].sent);
    const trusted = sinceFix.filter(({ data }) => data === 'tracking').length / sinceFix.length;
    const worstLive = await robot.assertWithin(TOLERANCE_METRES, [...robot.poses], toWorld);
    note(
      `${maps.length} maps followed, tracking ${Math.round(100 * trusted)}% of the time, at worst ${centimetres(worstLive)} off`,
    );
    assert.ok(maps.length > 5 && trusted > 0.9);
    assert.ok(transformsFrom('map', tf).length > 0);
    const { output } = await ros.sandbox.start(`ros2 node info ${DIRECTLY} /localizer`).ended();
    assert.match(output, /Publishers:[^]*\/amcl_pose/);
    assert.doesNotMatch(output, /Publishers:[^]*\/tf:/);
    assert.doesNotMatch(launch.output, /LaserRangeScan contains|TF_REPEATED_DATA|Unknown parameter/);

    const saved = join(ros.sandbox.folder, 'saved');
    await ros.sandbox.run(`ros2 run nav2_map_server map_saver_cli -f ${saved} --ros-args -p save_map_timeout:=20.0`);
    await launch.ctrlC();

    const { position } = robot.truths[Math.floor(robot.truths.length / 2)].pose;
    const simulator = ros.parameterFile('simulator.yaml', { start: [position.x, position.y, 1], seed: 2 });
    const localizer = ros.parameterFile('localizer.yaml', { save_pose_rate: 0 });
    const cold = new Robot(ros.probe, { namespace: '/cold' });
    const files = `map:=${saved}.yaml simulator_params_file:=${simulator} params_file:=${localizer}`;
    ros.sandbox.start(`ros2 launch scanlock demo.launch.py rviz:=false namespace:=cold ${files}`);
    const poses = await cold.nextPoses(30);
    const worst = await cold.assertWithin(TOLERANCE_METRES, poses, toWorld);
    note(`cold start after ${(poses[0].sent - cold.scans[0].sent).toFixed(1)} s, at worst ${centimetres(worst)} off`);
  });
});
