import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { IDENTITY } from '../../../dist/geometry/pose.js';
import { startXvfb } from '../../../dist/runtime/devices/gl/xvfb.js';
import { openLidar } from '../../../dist/runtime/simulator/open-lidar.js';
import { LIDAR_PRESETS } from '../../../dist/sim/lidar-presets.js';
import { describeUnless, ROOT, scratchFolder } from '../../support/environment.js';
import { withGlDriver } from '../../support/gl-driver.js';
import { box, withLidar, WITHOUT_GL } from '../../support/lidar.js';
import { keptLog } from '../../support/node-rig.js';

const NOT_LINUX = process.platform !== 'linux' && 'Xvfb is for Linux';
const HEADLESS = { ...process.env, DISPLAY: '', __GLX_VENDOR_LIBRARY_NAME: 'mesa' };

/** Node's arguments for a program that opens a LiDAR, prints the log or the error, and then does `rest`. */
const program = (backend, rest = 'await close()') => [
  '--input-type=module',
  '--eval',
  `import { openLidar } from './dist/runtime/simulator/open-lidar.js';
   import { LIDAR_PRESETS } from './dist/sim/lidar-presets.js';
   try {
     const { close } = await openLidar({ world: { bodies: [] }, spec: LIDAR_PRESETS.vlp16, backend: '${backend}', log: console });
     ${rest};
   } catch (error) {
     console.log(error.name, error.message);
   }`,
];
const said = (backend, options) =>
  spawnSync(process.execPath, program(backend), { cwd: ROOT, env: HEADLESS, encoding: 'utf8', ...options }).stdout;

function readOrEmpty(path) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
const childrenOf = (pid) => readOrEmpty(`/proc/${pid}/task/${pid}/children`).split(' ').filter(Boolean);
const descendantsOf = (pid) => childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);
// A process that has ended, even if not yet reaped, has no command line.
const isRunning = (pid) => readOrEmpty(`/proc/${pid}/cmdline`) !== '';

async function openedInChild(rest) {
  const child = spawn(process.execPath, program('gl', rest), { cwd: ROOT, env: HEADLESS, detached: true });
  await once(child.stdout, 'data');
  const helpers = descendantsOf(child.pid);
  const server = helpers.find((pid) => readOrEmpty(`/proc/${pid}/comm`) === 'Xvfb\n');
  assert.ok(server, 'it started an Xvfb');
  return { child, helpers, server };
}

describe('openLidar', () => {
  it('says when the ray caster was asked for', () => {
    assert.equal(said('raycast'), 'LiDAR back end: ray caster, as asked\n');
  });

  it('works without the gl package, unless GL is asked for', () => {
    const cwd = scratchFolder();
    for (const path of ['dist', 'package.json']) cpSync(join(ROOT, path), join(cwd, path), { recursive: true });
    mkdirSync(join(cwd, 'node_modules'));
    symlinkSync(join(ROOT, 'node_modules/gl-matrix'), join(cwd, 'node_modules/gl-matrix'));
    assert.match(
      said('auto', { cwd, env: { DISPLAY: 'unused' } }),
      /^LiDAR back end: ray caster, since the optional package gl is not/,
    );
    assert.match(
      said('gl', { cwd }),
      /^InputError the GL back end cannot start: the optional package gl is not installed[^\n]*\n$/,
    );
  });
});

describeUnless(WITHOUT_GL, 'openLidar where GL passes for hardware', () => {
  const world = { bodies: [box([0, 0, 0], [8, 8, 8])] };
  const fan = { count: 3, min: -0.1, max: 0.1 };
  const spec = { ...LIDAR_PRESETS.vlp16, azimuths: fan, elevations: fan };

  /** What was logged, and the centimetres to the wall ahead. */
  const opened = (driver, options) =>
    withGlDriver(driver, async () => {
      const log = keptLog();
      const { lidar, close } = await openLidar({ world, spec, noise: false, backend: 'auto', log, ...options });
      const ahead = Math.round(100 * lidar.sweep(() => IDENTITY, 0).ranges[4]);
      await close();
      return { said: log.lines.join('\n'), ahead };
    });

  it('takes GL for auto only where it is clearly faster', async () => {
    const [fast, close] = [await opened({ glMs: 2, casterMs: 9 }), await opened({ glMs: 8, casterMs: 9 })];
    assert.match(fast.said, /^info: LiDAR back end: GL on .*, since a sweep takes 2.0 ms on GL and 9.0 ms on the ray/);
    assert.match(close.said, /^info: LiDAR back end: ray caster, since a sweep takes 8.0 ms on GL/);
    assert.deepEqual([fast.ahead, close.ahead], [400, 400]);
  });

  it('takes the ray caster for auto and a 2D sensor', async () => {
    const { said } = await opened({ glMs: 2, casterMs: 9 }, { spec: LIDAR_PRESETS['rplidar-a2'] });
    assert.equal(said, 'info: LiDAR back end: ray caster, since it is faster for a 2D sensor');
  });

  for (const fault of ['ranges 1% long', 'nothing drawn']) {
    it(`falls back on auto from a broken renderer, and says so: ${fault}`, async () => {
      const { said, ahead } = await opened({ glMs: 2, casterMs: 9, fault });
      assert.match(said, /^warn: GL on .* gives wrong scans: \d+ of 516 test rays are over 5 mm from/);
      assert.match(said, /\ninfo: LiDAR back end: ray caster, since GL failed its check$/);
      assert.equal(ahead, 400);
    });
  }

  it('keeps a broken renderer that was asked for, with a warning', async () => {
    const { said, ahead } = await opened({ fault: 'ranges 1% long' }, { backend: 'gl' });
    assert.match(said, /^warn: GL on .* gives wrong scans: .*\ninfo: LiDAR back end: GL on .*, as asked$/);
    assert.equal(ahead, 404);
  });
});

describeUnless(NOT_LINUX || WITHOUT_GL, 'openLidar without a display', () => {
  it('takes the ray caster for auto, and says why', () => {
    assert.equal(said('auto'), 'LiDAR back end: ray caster, since without a display there is no hardware GL\n');
  });

  it('takes the ray caster for auto where a display has only software GL, and that display for gl', async () => {
    const xvfb = await startXvfb();
    try {
      const env = { DISPLAY: xvfb.display, PATH: '/nowhere' };
      assert.match(
        said('auto', { env }),
        /^LiDAR back end: ray caster, since GL (here is software \(.*llvmpipe|did not answer in time)/,
      );
      assert.match(said('gl', { env }), /^LiDAR back end: GL on .*llvmpipe.*, as asked\n$/);
    } finally {
      await xvfb.stop();
    }
  });

  it('starts an Xvfb where DISPLAY names no display', () => {
    assert.match(said('gl', { env: { ...HEADLESS, DISPLAY: 'not a display' } }), /^LiDAR back end: GL on /);
  });

  it('names Xvfb where it is missing, and does not fall back', () => {
    assert.match(
      said('gl', { env: { PATH: '/nowhere' } }),
      /^InputError the GL back end cannot start: .*Xvfb.* not found\n$/,
    );
  });

  it('keeps one LiDAR working after another has closed', async () => {
    const options = (metres) => ({
      world: { bodies: [box([0, 0, 0], [metres, metres, metres])] },
      spec: LIDAR_PRESETS['hokuyo-utm30'],
      backend: 'gl',
    });
    const ahead = (lidar) => Math.round(lidar.sweep(() => IDENTITY, 0).ranges[540]);
    await withLidar(options(4), async (outer) => {
      assert.deepEqual(await withLidar(options(6), (inner) => [ahead(inner), ahead(outer), ahead(inner)]), [3, 2, 3]);
      assert.equal(ahead(outer), 2);
    });
  });

  it('opens no TCP port, and has stopped Xvfb once closed', async () => {
    const { child, helpers, server } = await openedInChild(
      `process.stdin.once('data', () => close().then(() => console.log()))`,
    );
    const sockets = readdirSync(`/proc/${server}/fd`)
      .map((fd) => /socket:\[(\d+)/.exec(readlinkSync(`/proc/${server}/fd/${fd}`))?.[1])
      .filter(Boolean);
    const tcp = readOrEmpty('/proc/net/tcp') + readOrEmpty('/proc/net/tcp6');
    child.stdin.write('\n');
    await once(child.stdout, 'data');
    const left = helpers.filter(isRunning);
    child.stdin.end();
    assert.deepEqual([left, sockets.length > 0, sockets.filter((inode) => tcp.includes(` ${inode} `))], [[], true, []]);
  });

  for (const ending of ['SIGINT', 'SIGKILL', 'an exit without closing']) {
    it(`leaves no process behind after ${ending}`, async () => {
      const { child, helpers } = await openedInChild('process.stdin.resume()');
      // To the whole group, as a terminal sends Ctrl-C.
      if (ending.startsWith('SIG')) process.kill(-child.pid, ending);
      else child.stdin.end();
      await once(child, 'exit');
      for (let tries = 0; tries < 200 && helpers.some(isRunning); tries++) await sleep(50);
      assert.deepEqual(helpers.filter(isRunning), []);
    });
  }
});
