// Closed-loop Nav2 on scanlock. It runs on the middleware that RMW_IMPLEMENTATION names.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fromPoseMessage } from '../../dist/formats/conversions.js';
import { writeMap } from '../../dist/formats/map-file.js';
import { readWorld } from '../../dist/formats/world/world-file.js';
import { compose, fromPlanar } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { gridOfWorld } from '../../dist/sim/mapping.js';
import { assertPoseClose } from '../support/assertions.js';
import { Robot } from './support/robot.js';
import { DIRECTLY, eventually } from './support/sandbox.js';
import { centimetres, describeWithRos, note } from './support/suite.js';

const packages = ['nav2_bringup', 'nav2_bt_navigator', 'nav2_controller', 'nav2_behaviors', 'ros2action'];
const GOALS = [
  [3.4, -0.2],
  [3, -5.5],
  [7.2, -1.3],
  [3.4, -0.2],
  [-0.5, 3.2],
];
const STOP_SECONDS = 0.5;

/** The warehouse as it was: each load and pallet stood elsewhere, or was not there. */
async function writeOldMap(worldPath, path) {
  const random = new Random(5);
  const { world } = await readWorld(worldPath, { log: console });
  const bodies = world.bodies.flatMap((body) => {
    if (!/load|pallet|drum_/.test(body.name)) return body;
    const shift = fromPlanar({ x: random.uniform(-0.4, 0.4), y: random.uniform(-0.3, 0.3), yaw: 0 });
    return random.uniform() < 0.3 ? [] : { ...body, worldFromBody: compose(shift, body.worldFromBody) };
  });
  await writeMap(path, gridOfWorld({ bodies }));
}

/** Stock Nav2 gives a goal up when its own servers take 20 ms to answer, and its controller fills a small core. */
const forSmallMachine = (parameters) =>
  parameters.replace(/(default_server_timeout:) \d+/, '$1 2000').replace(/(v(x|theta)_samples:) \d+/g, '$1 9');

const isStop = ({ linear, angular }) => linear.x === 0 && angular.z === 0;

describeWithRos('nav2.launch.py', { packages }, (ros) => {
  let robot, commands;

  async function start(more = '', edit = (parameters) => parameters) {
    robot = new Robot(ros.probe, { node: 'amcl' });
    const type = process.env.ROS_DISTRO > 'jazzy' ? 'TwistStamped' : 'Twist';
    const heard = ros.probe.listen('/cmd_vel', `geometry_msgs/msg/${type}`);
    commands = () => heard.map((command) => ({ ...command, ...command.twist }));
    const share = (await ros.sandbox.run('ros2 pkg prefix --share nav2_bringup')).trim();
    const stock = readFileSync(join(share, 'params/nav2_params.yaml'), 'utf8');
    writeFileSync(join(ros.sandbox.folder, 'nav2.yaml'), edit(forSmallMachine(stock)));
    const launch = 'ros2 launch scanlock nav2.launch.py rviz:=false backend:=raycast params_file:=nav2.yaml';
    const nav2 = ros.sandbox.start(`${launch} ${more}`);
    await nav2.says(/lifecycle_manager_navigation.*Managed nodes are active/, 180);
    return nav2;
  }

  function sendGoal([x, y]) {
    const goal = { pose: { header: { frame_id: 'map' }, pose: { position: { x, y } } } };
    return ros.sandbox.start([
      'ros2',
      'action',
      'send_goal',
      '/navigate_to_pose',
      'nav2_msgs/action/NavigateToPose',
      JSON.stringify(goal),
    ]);
  }

  /** The transform is dated a second ahead, and from Jazzy on Nav2 aborts a goal that comes before it is in force. */
  async function untilLocalized() {
    await robot.becomes('tracking');
    await robot.nextPoses(15);
  }

  async function untilDriving() {
    const from = commands().length;
    await eventually(
      'the robot to drive',
      () =>
        commands()
          .slice(from)
          .filter(({ linear }) => linear.x > 0.1).length > 10,
    );
  }

  /** That the first stop comes in time after `from`, and that only stops follow while Nav2 tries its recoveries. */
  async function assertStops(from, seconds) {
    await delay(1000 * seconds);
    const after = commands().filter(({ sent }) => sent > from);
    const stop = after.findIndex(isStop);
    note(`told to stop after ${(after[stop].sent - from).toFixed(2)} s`);
    assert.ok(after[stop].sent - from <= STOP_SECONDS);
    assert.deepEqual(
      after.slice(stop).filter((command) => !isStop(command)),
      [],
    );
    const [then, now] = [robot.truths.find(({ sent }) => sent > from + 1.5), robot.truths.at(-1)];
    assertPoseClose(fromPoseMessage(now.pose), fromPoseMessage(then.pose), 0.001, 0.001);
  }

  it("lets only the guard command the base, whatever the collision monitor's output is named", async () => {
    await start('', (parameters) => parameters.replace(/(cmd_vel_out_topic:).*/, '$1 "base/cmd_vel"'));
    const publishersOf = async (topic) => {
      const info = await ros.sandbox.run(`ros2 topic info ${DIRECTLY} --verbose ${topic}`);
      return [...info.matchAll(/Node name: (\S+)\n(?:.+\n)*?Endpoint type: PUBLISHER/g)].map(([, name]) => name);
    };
    const hasMonitor = process.env.ROS_DISTRO >= 'jazzy';
    assert.deepEqual(await publishersOf('/cmd_vel'), hasMonitor ? [] : ['guard']);
    if (hasMonitor) assert.deepEqual(await publishersOf('/base/cmd_vel'), ['guard']);
  });

  it('reaches five goals in a restocked warehouse, with a kidnapping on the way', async () => {
    const map = join(ros.sandbox.folder, 'old.yaml');
    await writeOldMap(join(ros.maps, 'warehouse.sdf'), map);
    const teleport = ros.probe.advertise('/teleport', 'geometry_msgs/msg/PoseStamped');
    await start(`map:=${map}`);
    const misses = [];
    for (const [i, goal] of GOALS.entries()) {
      let job = sendGoal(goal);
      if (i === 2) {
        await untilDriving();
        // Between restocked racks one view is not enough, and the guard would hold the robot until someone drives it.
        teleport({ pose: { position: { x: -5.3, y: -5.4 }, orientation: { z: 0.6, w: 0.8 } } });
        await eventually('the kidnapping', () => robot.truths.at(-1).pose.position.x < -4);
        // From Jazzy on, Nav2 gives the goal up when the transform is stale (102) or the old path out of reach (103).
        if (/error_code: 10[23]\n/.test((await job.ended(200)).output)) {
          await untilLocalized();
          job = sendGoal(goal);
        }
      }
      assert.match((await job.ended(200)).output, /status: SUCCEEDED/, `goal ${i + 1}`);
      const { x, y } = robot.truths.at(-1).pose.position;
      misses.push(Math.hypot(x - goal[0], y - goal[1]));
    }
    note(`at worst ${centimetres(Math.max(...misses))} from a goal, with Nav2's tolerance of 25 cm`);
    assert.ok(Math.max(...misses) < 0.35);
  });

  it('stops the robot when its LiDAR is covered or silent, and when the localizer is killed', async () => {
    const relayed = ros.probe.listen('/relayed', 'sensor_msgs/msg/LaserScan');
    ros.probe.advertise('/relayed', 'sensor_msgs/msg/LaserScan');
    await start();
    const passScans = async () => {
      ros.probe.relay('/scan', '/relayed');
      await untilLocalized();
      sendGoal([17.7, -4.7]);
      await untilDriving();
    };
    // The same LiDAR's cloud would stand in for its scans.
    for (const setting of ['scan_topic relayed', 'points_topic unplugged'])
      assert.match(await ros.sandbox.run(`ros2 param set ${DIRECTLY} /amcl ${setting}`), /successful/);

    await passScans();
    ros.probe.relay('/scan', '/relayed', { ranges: Array(800).fill(0) });
    await assertStops((await eventually('a blind scan', () => relayed.find(({ ranges }) => ranges[0] === 0))).sent, 20);

    await passScans();
    ros.probe.relay('/scan');
    await delay(1000);
    await assertStops(relayed.at(-1).sent, 5);

    await passScans();
    const pid = ros.sandbox.pidOf(/localizer\.js/);
    const killedAt = Date.now() / 1000;
    process.kill(pid, 'SIGKILL');
    await assertStops(killedAt, 20);
  });
});
