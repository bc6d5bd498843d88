import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { WAREHOUSE_WORLD } from '../../dist/runtime/bundled.js';
import { ROOT, scanlock, scratchFolder } from '../support/environment.js';

const MAIN = join(ROOT, 'dist/cli/main.js');

describe('scanlock', () => {
  it('lists its commands in its help', () => {
    const { status, stdout } = scanlock(['--help']);
    assert.equal(status, 0);
    for (const name of ['demo', 'replay', 'locate', 'simulate', 'map', 'doctor'])
      assert.match(stdout, RegExp(`^  ${name} `, 'm'));
  });

  it('refuses an empty path, as an unset shell variable gives', () => {
    const replay = ['replay', 'run.mcap', '--map', 'map.yaml', '--out', 'results'];
    for (const args of [
      ['demo', '--out', ''],
      replay.with(1, ''),
      replay.with(3, ''),
      replay.with(5, ''),
      [...replay, '--params', ''],
      ['locate', 'a.pcd', '', '--map', 'map.yaml'],
      ['simulate', '--world', 'world.sdf', '--out', 'run.mcap', '--route', ''],
      ['map', '--world', '', '--out', 'map.yaml'],
    ]) {
      const { status, stderr } = scanlock(args);
      assert.equal(status, 1);
      assert.match(stderr, /^error: .* It must be a path\.\n$/, args.join(' '));
    }
  });

  it('refuses an angle in degrees, but takes any distance and a full turn', () => {
    assert.match(scanlock(['replay', '--initial-pose', '1,2,90']).stderr, /The yaw .* must be in radians/);
    assert.match(scanlock(['simulate', '--mount', '0,0,1,-180,0,0']).stderr, /The roll .* must be in radians/);
    assert.match(scanlock(['replay', '--initial-pose', '1,2,90,0,10,0']).stderr, /The pitch .* must be in radians/);
    assert.match(scanlock(['replay', '--initial-pose', '1,2,3,0']).stderr, /x,y,yaw or x,y,z,roll,pitch,yaw/);
    assert.match(scanlock(['replay', '--initial-pose', '-500,90,-6.283']).stderr, /required option '--map/);
  });

  it('finishes its work when nobody reads its messages', async () => {
    const out = join(scratchFolder(), 'run.mcap');
    const args = ['simulate', '--world', WAREHOUSE_WORLD, '--route', 'none', '--seconds', '0.5', '--out', out];
    const child = spawn(process.execPath, [MAIN, ...args]);
    child.stderr.destroy();
    assert.deepEqual(await once(child, 'exit'), [0, null]);
    assert.ok(existsSync(out));
  });

  it('says in one line that its output cannot be written', () => {
    const readOnly = openSync(MAIN, 'r');
    const { status, stderr } = spawnSync(process.execPath, [MAIN, 'doctor'], { stdio: ['ignore', readOnly, 'pipe'] });
    closeSync(readOnly);
    assert.equal(status, 1);
    assert.match(String(stderr), /^scanlock: the standard output cannot be written: [^\n]+\n$/);
  });

  it('suggests the command that a typo meant', () => {
    const { status, stderr } = scanlock(['replya']);
    assert.equal(status, 1);
    assert.match(stderr, /Did you mean replay/);
  });
});
