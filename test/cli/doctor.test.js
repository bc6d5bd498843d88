import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { probe } from '../../dist/runtime/devices/probe.js';
import { ROOT, scanlock, scratchFolder } from '../support/environment.js';

/** An environment in which each probe's process first runs the code, as a broken driver would. */
function probesThat(code) {
  const path = join(scratchFolder(), 'driver.cjs');
  writeFileSync(path, `if (process.argv[1].endsWith('probe-main.js')) { ${code} }`);
  return { NODE_OPTIONS: `--require ${JSON.stringify(path)}` };
}

const doctor = (env) => scanlock(['doctor'], { env: { ...process.env, AMENT_PREFIX_PATH: '', ...env } });

describe('scanlock doctor', () => {
  it('gives a verdict on each part, and does not load rclnodejs without ROS', () => {
    const loaded = "Object.keys(require.cache).some((path) => path.includes('node_modules/rclnodejs'))";
    const { status, stdout } = doctor(probesThat(`process.on('exit', () => ${loaded} && console.log('loaded'));`));
    assert.equal(status, 0);
    assert.match(stdout, /^SIMD +works.*\nROS 2 +missing +ROS 2 is not sourced.*\n.*\n.*colcon build/);
    assert.match(stdout, /^GL +(works|software|missing) +\S[^]*^WebGPU +(works|software|missing) +\S/m);
  });

  it('outlives drivers that crash', () => {
    const { status, stdout } = doctor(probesThat("process.kill(process.pid, 'SIGKILL');"));
    assert.equal(status, 0);
    assert.match(stdout, /ROS 2 crashed[^]*GL crashed[^]*WebGPU crashed/);
  });

  it('gives up on a probe that takes too long', async () => {
    assert.deepEqual(await probe('WebGPU', 1), { works: false, detail: 'WebGPU did not answer in time' });
  });
});

describe('scanlock --help', () => {
  it('lists the commands, each of which shows an example', () => {
    const names = [
      ...scanlock(['--help'])
        .stdout.split('Commands:')[1]
        .matchAll(/^ {2}(\w+)/gm),
    ].map(([, name]) => name);
    assert.deepEqual(names, ['demo', 'replay', 'locate', 'simulate', 'map', 'doctor', 'help']);
    for (const name of names.slice(0, -1))
      assert.match(scanlock([name, '--help']).stdout, new RegExp(`Examples?:\n  scanlock ${name}`));
  });

  it("has --version, which is the package's", () => {
    assert.equal(scanlock(['--version']).stdout.trim(), JSON.parse(readFileSync(join(ROOT, 'package.json'))).version);
  });
});
