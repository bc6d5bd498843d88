// The ROS tests run what `colcon build` installs. The workspaces stay in out/ros, so only the first build is slow.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { hasRosPackage } from '../../../dist/runtime/ros/rclnodejs.js';
import { ROOT } from '../../support/environment.js';
import { canIsolate } from './sandbox.js';

const BUILD_FLAGS = {
  copy: [],
  symlink: ['--symlink-install', '--cmake-args', '-DSCANLOCK_GPU=OFF'],
};
const built = {};

/** Why a test that needs these ROS packages can't run here, if it can't. */
export function rosObstacle(packages = []) {
  if (!hasRosPackage('rcl')) return 'ROS 2 is not sourced';
  const missing = ['rclpy', 'ros2launch', ...packages].filter((name) => !hasRosPackage(name));
  if (missing.length > 0) return `the sourced ROS 2 lacks ${missing.join(', ')}`;
  if (spawnSync('colcon', ['--help']).status !== 0) return 'colcon is not installed';
  if (!canIsolate())
    return 'no network namespace can be made, which takes unshare, nsenter, ip and the right to use them';
  return undefined;
}

/** Builds the checkout, once. Returns its install prefix, and the environment of a shell that has sourced it. */
export function workspace(kind = 'copy') {
  if (built[kind]) return built[kind];
  const cwd = join(ROOT, 'out/ros', kind);
  mkdirSync(cwd, { recursive: true });
  execFileSync('colcon', ['build', '--paths', ROOT, ...BUILD_FLAGS[kind]], { cwd, stdio: 'pipe' });
  const printEnv = ['-c', 'source install/setup.bash && "$0" -p "JSON.stringify(process.env)"', process.execPath];
  const env = JSON.parse(execFileSync('bash', printEnv, { cwd, encoding: 'utf8' }));
  return (built[kind] = { prefix: join(cwd, 'install/scanlock'), env });
}
