// Installs the package outside the checkout, as a user does, with the Node that runs the tests.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { IN_CI } from '../../scripts/setup/commands.js';
import { describeUnless, ROOT, scratchFolder } from '../support/environment.js';

const INSTALL_MILLISECONDS = 20 * 60_000;
/** Without the optional packages. */
const DEMO_SECONDS = 20;
const NO_COMPILER = { CC: 'false', CXX: 'false', MAKE: 'false' };
const ONLY_IN_CI = !IN_CI && 'it takes minutes, and runs with CI=true';

// What `npm test` says of this checkout must not reach the other project, and with ROS sourced rclnodejs compiles too.
const ENVIRONMENT = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(?!config)|npm_config_(local_)?prefix|AMENT_|ROS_)/.test(name),
    ),
  ),
  PATH: [
    dirname(process.execPath),
    ...process.env.PATH.split(delimiter).filter((path) => !/node_modules|^\/opt\/ros/.test(path)),
  ].join(delimiter),
  JOBS: 'max',
};

function run(cwd, [command, ...args], env = {}) {
  const { status, stdout, stderr, error } = spawnSync(command, args, {
    cwd,
    env: { ...ENVIRONMENT, ...env },
    encoding: 'utf8',
    timeout: INSTALL_MILLISECONDS,
    maxBuffer: 1 << 28,
  });
  assert.equal(status, 0, `${command} ${args.join(' ')}: ${error ?? (stdout + stderr).slice(-4000)}`);
  return stdout;
}

/** With the dist/ that is under test. An install from git runs the build that this leaves out. */
function tarball() {
  const folder = scratchFolder();
  return join(
    folder,
    run(ROOT, ['npm', 'pack', '--ignore-scripts', '--pack-destination', folder]).trim().split('\n').at(-1),
  );
}

/** A repository of the working tree, uncommitted changes included. */
function gitUrl() {
  const folder = scratchFolder();
  for (const path of run(ROOT, ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard']).split('\0'))
    if (path && existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(folder, path));
  const git = ['git', '-c', 'user.name=test', '-c', 'user.email=test@localhost', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Snapshot']]) run(folder, [...git, ...args]);
  return `git+${pathToFileURL(folder)}`;
}

function install(from, flags, env) {
  const project = scratchFolder();
  writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }');
  run(project, ['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...flags, from], env);
  return project;
}

const scanlockIn = (project, ...args) => run(project, [join(project, 'node_modules/.bin/scanlock'), ...args]);
const has = (project, name) => existsSync(join(project, 'node_modules', name));

function assertDemoRuns(project, limitSeconds = Infinity) {
  const startedMs = performance.now();
  scanlockIn(project, 'demo', '--out', 'results');
  const seconds = (performance.now() - startedMs) / 1000;
  assert.ok(seconds < limitSeconds, `the demo took ${seconds} s`);
  const { trustedShare, accuracy } = JSON.parse(readFileSync(join(project, 'results/metrics.json'), 'utf8'));
  assert.ok(trustedShare > 0.9 && accuracy.ape.metres.median < 0.05);
  assert.match(readFileSync(join(project, 'results/report.html'), 'utf8'), /Warehouse demo/);
}

const noRegistry = () =>
  !IN_CI &&
  spawnSync('npm', ['view', 'commander', 'name', '--prefer-offline', '--fetch-retries=0'], { timeout: 30_000 })
    .status !== 0;

describeUnless(
  noRegistry() && 'the npm registry cannot be reached',
  'installed from npm pack, without the optional packages',
  function () {
    this.timeout(INSTALL_MILLISECONDS);
    let project;
    before(() => (project = install(tarball(), ['--omit=optional'], NO_COMPILER)));

    it('runs the demo with no compiler', () => {
      assert.deepEqual(
        ['gl', 'rclnodejs', 'webgpu'].filter((name) => has(project, name)),
        [],
      );
      assertDemoRuns(project, DEMO_SECONDS);
    });

    it('has a doctor that says what is missing', () => {
      assert.match(
        scanlockIn(project, 'doctor'),
        /^SIMD +works[^]*^ROS 2 +missing[^]*^GL +missing[^]*^WebGPU +missing.*not installed/m,
      );
    });

    it('runs an example as a program of the user', () => {
      cpSync(join(project, 'node_modules/scanlock/examples/localize.js'), join(project, 'mine.js'));
      assert.match(run(project, [process.execPath, 'mine.js']), /tracking at 0\.90/);
    });

    it('has types that check with no other type package', () => {
      const program = `import { openLocalizer, type Estimate } from 'scanlock';
      export const estimate: Estimate = (await openLocalizer({ map: 'map.yaml' })).localizer.estimateAt(0);
      // @ts-expect-error
      await openLocalizer({ map: 1 });`;
      writeFileSync(join(project, 'typed.ts'), program);
      const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
      assert.equal(
        run(project, [process.execPath, tsc, '--noEmit', '--strict', '--module', 'nodenext', 'typed.ts']),
        '',
      );
    });
  },
);

describeUnless(ONLY_IN_CI, 'installed in the other ways', function () {
  this.timeout(INSTALL_MILLISECONDS);

  it('runs the demo from git, without the optional packages or a compiler', () => {
    const project = install(gitUrl(), ['--omit=optional'], NO_COMPILER);
    assert.ok(!has(project, 'webgpu'));
    assertDemoRuns(project, DEMO_SECONDS);
  });

  // Compiling gl once is enough, and a build of it that fails is what many users will meet.
  it('runs the demo from git, with those optional packages that need no compiler', () => {
    const project = install(gitUrl(), [], NO_COMPILER);
    assert.ok(has(project, 'webgpu'));
    assertDemoRuns(project);
  });

  it('runs the demo from npm pack, with the optional packages, and GL works', () => {
    const project = install(tarball(), []);
    assert.ok(has(project, 'webgpu'));
    assertDemoRuns(project);
    assert.match(scanlockIn(project, 'doctor'), /^GL +(works|software)/m);
  });
});
