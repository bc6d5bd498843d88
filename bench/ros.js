// The installed nodes under real ROS 2, timed by the send stamps that DDS puts on each message.
import { readFileSync } from 'node:fs';
import { Probe } from '../test/ros/support/probe.js';
import { Robot, stampOf } from '../test/ros/support/robot.js';
import { Sandbox } from '../test/ros/support/sandbox.js';
import { rosObstacle, workspace } from '../test/ros/support/workspace.js';
import { measureBags } from './scenes/ros-bags.js';
import { dataOrSkip, printTable, quantile } from './support.js';

const WARM_UP_SCANS = 30;

/** Runs both nodes, each a process, until `count` scans have been localized. */
async function measure({ lidar, mapName, count }) {
  const { env, prefix } = workspace();
  const sandbox = await Sandbox.open(env);
  try {
    await sandbox.run(['scanlock', 'map', '--world', `${prefix}/share/scanlock/maps/warehouse.sdf`, '--out', mapName]);
    const robot = new Robot(await Probe.start(sandbox));
    const input = mapName.endsWith('.pcd') ? '-p scan_topic:=' : '';
    sandbox.start(`ros2 run scanlock localizer --ros-args -p map_file:=${mapName} -p use_sim_time:=true ${input}`);
    sandbox.start(`ros2 run scanlock simulator --ros-args -p backend:=raycast -p lidar:=${lidar}`);
    await robot.nextPoses(WARM_UP_SCANS);
    const poses = await robot.nextPoses(count, 600);
    const errors = await robot.errorsOf(poses);
    const status = readFileSync(`/proc/${sandbox.pidOf(/localizer\.js/)}/status`, 'utf8');

    // The simulator sends a sweep's scan just after its cloud, so the scans count the clouds too.
    const scans = robot.scans.filter(
      (scan) => stampOf(scan) > stampOf(poses[0]) - 1e-3 && scan.sent < poses.at(-1).sent,
    );
    const latenciesMs = poses.map((pose) => {
      const scan = scans.find((candidate) => Math.abs(stampOf(candidate) - stampOf(pose)) < 1e-3);
      return (pose.sent - scan.sent) * 1000;
    });
    return {
      LiDAR: lidar,
      Map: mapName,
      Sent: scans.length,
      'Localized (%)': (100 * poses.length) / scans.length,
      'Scan to pose, median (ms)': quantile(latenciesMs, 0.5),
      '99th percentile (ms)': quantile(latenciesMs, 0.99),
      'Median error (cm)': quantile(errors, 0.5) * 100,
      'Peak memory (MB)': Math.round(Number(/VmHWM:\s+(\d+)/.exec(status)[1]) / 1024),
    };
  } finally {
    await sandbox.close();
  }
}

const obstacle = rosObstacle();
if (obstacle) console.log(`Skipped the ROS benchmark: ${obstacle}.\n`);
else {
  const bufferLimit = readFileSync('/proc/sys/net/core/rmem_max', 'utf8').trim();
  printTable(
    `The localizer under ROS 2 ${process.env.ROS_DISTRO} and ${process.env.RMW_IMPLEMENTATION ?? 'its default middleware'}, with net.core.rmem_max at ${bufferLimit}`,
    [
      await measure({ lidar: 'rplidar-a2', mapName: 'warehouse.yaml', count: 600 }),
      await measure({ lidar: 'os1-64', mapName: 'warehouse.pcd', count: 400 }),
    ],
  );
  const data = dataOrSkip('the real bags');
  if (data) await measureBags(data);
}
