// Real bags played at their own rate under ROS 2: the first fix beside replay's, and the cost beside nav2_amcl's.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { hasRosPackage } from '../../dist/runtime/ros/rclnodejs.js';
import { Probe } from '../../test/ros/support/probe.js';
import { stampOf } from '../../test/ros/support/robot.js';
import { eventually, Sandbox } from '../../test/ros/support/sandbox.js';
import { workspace } from '../../test/ros/support/workspace.js';
import { replay } from '../../test/support/commands.js';
import { printTable } from '../support.js';

const BAGS = {
  intel: ['cases/intel/run.mcap', 'cases/intel/map.yaml'],
  fr079: ['cases/fr079/run.mcap', 'cases/fr079/map.yaml'],
  'TurtleBot 4': ['bags/turtlebot4/macfirst_floor_take_2', 'bags/turtlebot4/maps/mac_1st_floor_final.yaml'],
};
/** Where AMCL starts, and the seconds of the bag that count. In the first minute JavaScript is still being compiled. */
const COSTED = {
  'TurtleBot 4': { pose: { x: 6.86, y: -8.32, yaw: 1.79 }, from: 10, to: 40 },
  fr079: { pose: { x: 0, y: 0, yaw: 0 }, from: 90, to: 150 },
};
const POSE = 'geometry_msgs/msg/PoseWithCovarianceStamped';

async function inSandbox(work) {
  const sandbox = await Sandbox.open(workspace().env);
  try {
    return await work(sandbox, await Probe.start(sandbox));
  } catch (error) {
    console.error(sandbox.transcript());
    throw error;
  } finally {
    await sandbox.close();
  }
}

function firstFix(name, bag, map) {
  const { rows } = replay(bag, map);
  return inSandbox(async (sandbox, probe) => {
    const poses = probe.listen('/amcl_pose', POSE, { latched: true });
    sandbox.start(['ros2', 'launch', 'scanlock', 'replay.launch.py', `bag:=${bag}`, `map:=${map}`]);
    const live = stampOf(await eventually('a pose', () => poses[0], 180));
    return {
      Bag: name,
      'Replay (s)': rows.find(({ pose }) => pose).stamp - rows[0].stamp,
      'Live (s)': live - rows[0].stamp,
    };
  });
}

function cpuSeconds(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13);
  return (Number(user) + Number(system)) / 100;
}

/** Both run at once, on one map server and one player, with their own defaults. AMCL is given its start. */
function costs(bagName, bag, map) {
  const { pose, from, to } = COSTED[bagName];
  return inSandbox(async (sandbox, probe) => {
    const common = '--ros-args -p use_sim_time:=true -p base_frame_id:=base_link';
    const start = Object.entries(pose).map(([name, value]) => `-p initial_pose.${name}:=${value.toFixed(3)}`);
    const poses = { scanlock: probe.listen('/ours', POSE), nav2_amcl: probe.listen('/amcl_pose', POSE) };
    probe.listen('/tf', 'tf2_msgs/msg/TFMessage');
    sandbox.start(['ros2', 'run', 'nav2_map_server', 'map_server', '--ros-args', '-p', `yaml_filename:=${map}`]);
    sandbox.start(`ros2 run nav2_amcl amcl ${common} -p set_initial_pose:=true ${start.join(' ')}`);
    sandbox.start(`ros2 run scanlock localizer ${common} -r amcl_pose:=ours`);
    const managed = '-p autostart:=true -p node_names:=[map_server,amcl] -p bond_timeout:=0.0';
    await sandbox.start(`ros2 run nav2_lifecycle_manager lifecycle_manager --ros-args ${managed}`).says(/are active/);
    const qos = ['--qos-profile-overrides-path', join(workspace().prefix, 'share/scanlock/config/replay_qos.yaml')];
    sandbox.start(['ros2', 'bag', 'play', bag, '--clock', '--disable-keyboard-controls', '--delay', '2', ...qos]);
    await eventually('both to localize', () => poses.scanlock.length > 0 && poses.nav2_amcl.length > 0);
    const pids = { scanlock: sandbox.pidOf(/localizer\.js/), nav2_amcl: sandbox.pidOf(/lib\/nav2_amcl\/amcl/) };
    await delay(1000 * from);
    const seconds = to - from;
    const rows = Object.entries(pids).map(async ([name, pid]) => {
      const [cpuBefore, posesBefore] = [cpuSeconds(pid), poses[name].length];
      await delay(1000 * seconds);
      const status = readFileSync(`/proc/${pid}/status`, 'utf8');
      const megabytes = (field) => Math.round(Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)[1]) / 1024);
      return {
        Bag: `${bagName}, ${from} to ${to} s`,
        Node: name,
        Poses: poses[name].length - posesBefore,
        'CPU (% of a core)': (100 * (cpuSeconds(pid) - cpuBefore)) / seconds,
        'Memory (MB)': megabytes('VmRSS'),
        'Peak memory (MB)': megabytes('VmHWM'),
      };
    });
    return Promise.all(rows);
  });
}

export async function measureBags(data) {
  const paths = (name) => BAGS[name].map((path) => join(data, path));
  if (hasRosPackage('nav2_amcl')) {
    const rows = [];
    for (const name of Object.keys(COSTED)) rows.push(...(await costs(name, ...paths(name))));
    printTable('Cost beside AMCL', rows);
  } else console.log('Skipped the comparison with AMCL: the sourced ROS 2 lacks nav2_amcl.\n');
  const fixes = [];
  for (const name of Object.keys(BAGS)) fixes.push(await firstFix(name, ...paths(name)));
  printTable('First pose, after the first scan', fixes);
}
