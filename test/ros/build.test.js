import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readParameterFile } from '../../dist/formats/parameter-file.js';
import { LOCALIZER_PARAMETERS } from '../../dist/nodes/localizer/localizer-parameters.js';
import { SIMULATOR_PARAMETERS } from '../../dist/nodes/simulator/simulator-parameters.js';
import { HOST_PARAMETERS } from '../../dist/runtime/ros/host.js';
import { ROOT } from '../support/environment.js';
import { Robot } from './support/robot.js';
import { BUILD_TIMEOUT_MS, describeWithRos } from './support/suite.js';
import { workspace } from './support/workspace.js';

describe('the ROS package', () => {
  it('has the version of the npm package', () => {
    const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    assert.ok(readFileSync(join(ROOT, 'package.xml'), 'utf8').includes(`<version>${version}</version>`));
  });

  it('ships parameter files that hold the defaults', async () => {
    for (const [node, schema] of Object.entries({ localizer: LOCALIZER_PARAMETERS, simulator: SIMULATOR_PARAMETERS })) {
      const values = await readParameterFile(join(ROOT, 'config', `${node}.yaml`), `/any/${node}`);
      for (const [name, value] of Object.entries(values)) {
        assert.deepEqual(value, { ...schema, ...HOST_PARAMETERS }[name]?.fallback, name);
      }
    }
  });

  it('says so when ROS is not sourced', () => {
    const script = join(ROOT, 'dist/runtime/ros/localizer.js');
    const { status, stderr } = spawnSync(process.execPath, [script], { env: {}, encoding: 'utf8' });
    assert.equal(status, 1);
    assert.match(stderr, /^scanlock localizer: ROS 2 is not sourced[^\n]*\n$/);
  });
});

describeWithRos('colcon build', {}, (ros) => {
  it('installs the nodes and the command', async () => {
    const executables = await ros.sandbox.run('ros2 pkg executables scanlock');
    assert.deepEqual(
      executables.trim().split('\n'),
      ['guard', 'localizer', 'simulator', 'tf_filter'].map((name) => `scanlock ${name}`),
    );
    assert.match(await ros.sandbox.run('scanlock --help'), /replay/);
  });

  it('gives launch files that name a missing package before they start anything', async () => {
    const { status, output } = await ros.sandbox
      .start(['ros2', 'launch', 'scanlock', 'require.launch.py', 'required_packages:=rcl no_such'])
      .ended();
    assert.equal(status, 1);
    assert.match(output, /needs no_such: sudo apt install ros-\$ROS_DISTRO-no-such/);
  });

  it('gives a working demo with --symlink-install too', async function () {
    this.timeout(BUILD_TIMEOUT_MS);
    const { prefix, env } = workspace('symlink');
    assert.ok(lstatSync(join(prefix, 'lib/scanlock/localizer')).isSymbolicLink());
    const robot = new Robot(ros.probe);
    ros.sandbox.start('ros2 launch scanlock demo.launch.py rviz:=false', { env });
    await robot.assertWithin(0.05, await robot.nextPoses(10));
    assert.ok(ros.sandbox.pidOf(/ros\/symlink\/install.*localizer\.js/));
  });

  it("keeps rclnodejs's addon when ROS's libraries can't be found", async () => {
    const { prefix } = workspace();
    const job = ros.sandbox.start([join(prefix, 'lib/scanlock/localizer')], { env: { LD_LIBRARY_PATH: '' } });
    assert.match((await job.ended()).output, /^scanlock localizer: rclnodejs is not built for this ROS 2[^\n]*\n$/);
    assert.ok(
      existsSync(join(prefix, 'lib/node_modules/scanlock/node_modules/rclnodejs/build/Release/rclnodejs.node')),
    );
  });
});
