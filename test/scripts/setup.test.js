import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describeUnless, ROOT, scratchFolder } from '../support/environment.js';

const TOOLS = ['env', 'mkdir', 'cat', 'script', 'sh'];
const find = (tool) => spawnSync('/bin/sh', ['-c', `command -v ${tool}`], { encoding: 'utf8' }).stdout?.trim();

/** A small project with the real set-up script, on a PATH where npm and apt only pretend and write down their calls. */
function freshClone({ debian = true, compiles = true } = {}) {
  const root = join(scratchFolder(), 'my clone');
  const write = (path, text) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode: 0o755 });
  };
  const tool = (name, body) => write(`bin/${name}`, `#!/bin/sh\n${body}\n`);
  cpSync(join(ROOT, 'scripts'), join(root, 'scripts'), { recursive: true });
  write('package.json', '{ "type": "module", "engines": { "node": ">=20.19" } }');
  const packages = {
    '': {},
    'node_modules/a': { version: '1.0.0' },
    'node_modules/ros': { version: '1.0.0', optional: true },
  };
  write('package-lock.json', JSON.stringify({ packages }));
  write('src/main.ts', 'first');
  write(
    'scripts/build.js',
    `import fs from 'node:fs'; fs.mkdirSync('dist', { recursive: true }); fs.appendFileSync('calls', 'build\\n');`,
  );
  write('dpkg', 'libgl1 installed \nxvfb config-files \npkgconf installed pkg-config (= 1.8)\n');
  tool(
    'npm',
    `echo "npm $1" >> calls
    if [ $1 = install ]; then mkdir -p node_modules/a node_modules/gl; echo '{ "version": "1.0.0" }' > node_modules/a/package.json
    else ${compiles ? 'echo > node_modules/gl/index.js' : 'exit 1'}; fi`,
  );
  tool('sudo', '[ $1 = -n ] && shift; [ $1 = true ] || exec "$@"');
  if (debian) tool('dpkg-query', 'cat dpkg');
  tool('apt-get', 'echo "apt-get $2" >> calls; for name; do echo "$name installed" >> dpkg; done');
  for (const name of TOOLS) symlinkSync(find(name), join(root, 'bin', name));
  symlinkSync(process.execPath, join(root, 'bin/node'));

  const setUp = ({ args = '--try-gl', env = {}, typed } = {}) => {
    write('calls', '');
    const line = `node scripts/setup.js ${args}`;
    const [command, ...rest] = typed === undefined ? ['sh', '-c', line] : ['script', '-qec', line, '/dev/null'];
    const { status, stdout, stderr } = spawnSync(command, rest, {
      cwd: root,
      env: { PATH: join(root, 'bin'), ...env },
      input: typed,
      encoding: 'utf8',
    });
    return {
      status,
      said: stdout + stderr,
      calls: readFileSync(join(root, 'calls'), 'utf8').split('\n').filter(Boolean),
    };
  };
  return { root, write, setUp };
}

const GL_CALLS = ['apt-get update', 'apt-get install', 'npm rebuild'];

describeUnless(
  !(process.platform === 'linux' && TOOLS.every(find)) && "it needs Linux and util-linux's script",
  'the set-up script',
  () => {
    it('installs, builds and sets up GL on a fresh clone, says what it installs, and then does nothing', () => {
      const { setUp } = freshClone();
      const { status, said, calls } = setUp();
      assert.deepEqual([status, calls], [0, ['npm install', 'build', ...GL_CALLS]]);
      assert.match(said, /system packages: xvfb libgl1-mesa-dri .* build-essential libxi-dev .* python-is-python3\n/);
      assert.deepEqual(setUp(), { status: 0, said: '', calls: [] });
    });

    it('compiles nothing and installs no system package for npm start, even in CI, and leaves GL to npm test', () => {
      const { scripts } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
      const argsOf = (name) => /^node scripts\/setup\.js(.*?)&&/.exec(scripts[name])[1];
      for (const env of [{}, { CI: 'true' }]) {
        const { setUp } = freshClone();
        const { status, said, calls } = setUp({ args: argsOf('start'), env });
        assert.deepEqual([status, calls], [0, ['npm install', 'build']]);
        assert.doesNotMatch(said, /GL/);
        assert.deepEqual(setUp({ args: argsOf('test'), env }).calls, GL_CALLS);
      }
    });

    it('redoes only what has gone stale', () => {
      const { root, write, setUp } = freshClone();
      setUp();
      write('src/main.ts', 'second');
      assert.deepEqual(setUp().calls, ['build']);
      rmSync(join(root, 'dist'), { recursive: true });
      assert.deepEqual(setUp().calls, ['build']);
      write('node_modules/a/package.json', '{ "version": "0.9.0" }');
      assert.deepEqual(setUp().calls, ['npm install']);
      rmSync(join(root, 'node_modules/gl'), { recursive: true });
      assert.deepEqual(setUp().calls, ['npm install', 'npm rebuild']);
    });

    it('asks first at a terminal, and remembers a no until told to try again', () => {
      const { setUp } = freshClone();
      const declined = setUp({ typed: 'n\n' });
      assert.deepEqual([declined.status, declined.calls], [0, ['npm install', 'build']]);
      assert.match(declined.said, /xvfb[^]*\[Y\/n\][^]*ray caster/);
      assert.deepEqual(setUp(), { status: 0, said: '', calls: [] });
      assert.deepEqual(setUp({ args: '--gl', typed: 'y\n' }).calls, GL_CALLS);
    });

    it('goes on without GL where it cannot be built, and does not compile it at every start', () => {
      const { setUp } = freshClone({ debian: false, compiles: false });
      const { status, said, calls } = setUp();
      assert.deepEqual([status, calls], [0, ['npm install', 'build', 'npm rebuild']]);
      assert.match(said, /GL is not set up: `npm rebuild gl.* ray caster/);
      assert.deepEqual(setUp().calls, []);
    });

    it('fails in CI rather than go on without GL', () => {
      const { setUp } = freshClone({ compiles: false });
      setUp();
      const { status, calls } = setUp({ env: { CI: 'true' } });
      assert.deepEqual([status, calls], [1, ['npm rebuild']]);
    });

    it('fails, and builds again next time, when the build fails', () => {
      const { root, write, setUp } = freshClone();
      write('scripts/build.js', 'process.exit(2)');
      assert.deepEqual([setUp().status, setUp().status, existsSync(join(root, 'dist'))], [1, 1, false]);
    });
  },
);
