import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Robot, stampOf, transformsFrom } from './support/robot.js';
import { DIRECTLY, eventually } from './support/sandbox.js';
import { centimetres, describeWithRos, note } from './support/suite.js';
import { workspace } from './support/workspace.js';

const DEMO = 'ros2 launch scanlock demo.launch.py rviz:=false';

async function assertFindsItself(robot, { withinSeconds = 5 } = {}) {
  await eventually('a trusted pose', () => robot.poses.length > 0 && robot.confidences.some(({ data }) => data >= 60));
  await robot.nextPoses(30);
  const seconds = robot.poses[0].sent - robot.scans[0].sent;
  const worst = await robot.assertWithin(0.05, [...robot.poses]);
  note(`first pose ${seconds.toFixed(1)} s after the first scan, at worst ${centimetres(worst)} off`);
  assert.ok(seconds <= withinSeconds, `the first pose took ${seconds} s`);
  assert.equal(robot.states.at(-1).data, 'tracking');
}

describeWithRos('demo.launch.py', { packages: ['tf2_ros'] }, (ros) => {
  async function assertTfEchoSees(robot, namespace = '') {
    const remaps = `--ros-args -r /tf:=${namespace}/tf -r /tf_static:=${namespace}/tf_static`;
    const echo = ros.sandbox.start(`ros2 run tf2_ros tf2_echo map base_link ${namespace && remaps}`);
    const [, stamp, x, y] = await echo.says(/At time ([\d.]+)\n- Translation: \[(\S+), (\S+),/);
    await echo.ctrlC();
    const [sec, nanosec] = stamp.split('.').map(Number);
    const position = { x: Number(x), y: Number(y), z: 0 };
    // tf runs on odometry from the last scan.
    await robot.assertWithin(0.1, [{ header: { stamp: { sec, nanosec } }, pose: { pose: { position } } }]);
  }

  async function assertCtrlCEndsAll(...launches) {
    for (const launch of launches) {
      await launch.ctrlC();
      assert.equal(launch.output.match(/process has finished cleanly/g)?.length, 2, launch.output);
      assert.doesNotMatch(launch.output, /ERROR|Unknown parameter|rosout/);
    }
    await eventually('only the probe to be left', () => ros.sandbox.processes().length === 1, 5);
  }

  it('publishes a trusted pose that tf2_echo sees, and Ctrl-C leaves no process', async () => {
    const robot = new Robot(ros.probe);
    const launch = ros.sandbox.start(DEMO);
    await assertFindsItself(robot);
    await assertTfEchoSees(robot);
    await assertCtrlCEndsAll(launch);
  });

  it('does so on the GL back end', async function () {
    if (!existsSync(join(workspace().prefix, 'lib/node_modules/scanlock/node_modules/gl'))) {
      note('skipped: the optional gl package did not build here');
      this.skip();
    }
    const robot = new Robot(ros.probe);
    const launch = ros.sandbox.start(`${DEMO} backend:=gl`);
    await assertFindsItself(robot);
    await assertTfEchoSees(robot);
    await assertCtrlCEndsAll(launch);
  });

  it('does so under a namespace, with parameters from launch', async () => {
    const robot = new Robot(ros.probe, { namespace: '/fleet/one' });
    const tf = ros.probe.listen('/fleet/one/tf', 'tf2_msgs/msg/TFMessage');
    const file = ros.parameterFile('localizer.yaml', { transform_tolerance: 2, map_file: 'loses-to-the-argument' });
    const launch = ros.sandbox.start(`${DEMO} namespace:=fleet/one params_file:=${file} lidar:=vlp16`);
    await assertFindsItself(robot);
    await assertTfEchoSees(robot, '/fleet/one');
    const ahead = stampOf(transformsFrom('map', tf).at(-1)) - 2;
    await eventually('a scan 2 s before the transform', () =>
      robot.scans.some((s) => Math.abs(stampOf(s) - ahead) < 1e-3),
    );
    assert.match(await ros.sandbox.run(`ros2 param get ${DIRECTLY} /fleet/one/simulator lidar`), /vlp16/);
    const topics = (await ros.sandbox.run(`ros2 topic list ${DIRECTLY}`)).match(/^\/\S+/gm);
    const outside = topics.filter((topic) => !topic.startsWith('/fleet/one/'));
    assert.deepEqual(outside, ['/diagnostics', '/parameter_events', '/rosout']);
    await assertCtrlCEndsAll(launch);
  });

  it('does so for two robots at once', async () => {
    const starts = { a: [0, 0, 0], b: [15, 10, 2] };
    const robots = Object.keys(starts).map((name) => new Robot(ros.probe, { namespace: `/${name}` }));
    const launches = Object.entries(starts).map(([name, start]) =>
      ros.sandbox.start(`${DEMO} namespace:=${name} simulator_params_file:=${ros.parameterFile(name, { start })}`),
    );
    for (const robot of robots) await assertFindsItself(robot);
    const [a, b] = robots.map(({ poses }) => poses[0].pose.pose.position);
    assert.ok(Math.hypot(a.x - b.x, a.y - b.y) > 5);
    await assertTfEchoSees(robots[0], '/a');
    await assertTfEchoSees(robots[1], '/b');
    await assertCtrlCEndsAll(...launches);
  });

  it('does so in 3D, on a point map', async () => {
    const robot = new Robot(ros.probe);
    const launch = ros.sandbox.start(`${DEMO} dimensions:=3`);
    // The point map is prepared while the first scans arrive.
    await assertFindsItself(robot, { withinSeconds: 60 });
    assert.match(await ros.sandbox.run(`ros2 param get ${DIRECTLY} /localizer map_file`), /\.pcd/);
    await assertTfEchoSees(robot);
    await assertCtrlCEndsAll(launch);
  });

  it('ends when a node cannot start', async () => {
    const { output } = await ros.sandbox.start(`${DEMO} lidar:=no-such-lidar`).ended();
    assert.match(output, /no-such-lidar/);
  });
});
