// The npm side of `colcon build`, run by CMakeLists.txt:
//   ros-package.js build STAGE GPU   installs the dependencies and builds in STAGE; GPU is 1 or 0
//   ros-package.js install STAGE TO  copies what the nodes need at run time
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { checkNode, digestOf } from './setup/project.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const SOURCES = ['src', 'maps', 'scripts', 'tsconfig.json'];
// npm drops an optional package that fails to build, or wants a newer Node, and still exits with 0.
const NEEDED_UNDER_ROS = ['rclnodejs', 'rimraf'];
const NEEDED_TYPES = ['lifecycle_msgs', 'rcl_interfaces', 'sensor_msgs', 'nav_msgs', 'tf2_msgs', 'std_srvs'];

const [action, stage, operand] = process.argv.slice(2);
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const remove = (path) => rmSync(path, { recursive: true, force: true });

function run(command, args) {
  const PATH = [dirname(process.execPath), process.env.PATH].join(delimiter);
  // colcon shows stderr, and npm's warnings are not ours.
  execFileSync(command, args, {
    cwd: stage,
    env: { JOBS: 'max', ...process.env, PATH },
    stdio: 'pipe',
    maxBuffer: 1 << 28,
  });
}

/** Does `work` unless it was last done in `folder` with the same inputs. */
function unlessDone(folder, name, inputs, work) {
  const stamp = join(folder, `${name}.stamp`);
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === inputs.join('\n')) return;
  mkdirSync(folder, { recursive: true });
  remove(stamp);
  work();
  writeFileSync(stamp, inputs.join('\n'));
}

function installDependencies(manifest, withGpu) {
  const staged = structuredClone({ ...manifest, scripts: {} });
  for (const name of NEEDED_UNDER_ROS) {
    staged.dependencies[name] = staged.optionalDependencies[name];
    delete staged.optionalDependencies[name];
  }
  if (!withGpu) delete staged.optionalDependencies;
  writeFileSync(join(stage, 'package.json'), JSON.stringify(staged, null, 2));
  cpSync(join(ROOT, 'package-lock.json'), join(stage, 'package-lock.json'));
  run('npm', [
    'install',
    '--include=dev',
    '--ignore-scripts=false',
    '--engine-strict=false',
    '--no-audit',
    '--no-fund',
  ]);
}

function interfacePackages() {
  return (process.env.AMENT_PREFIX_PATH ?? '')
    .split(delimiter)
    .map((prefix) => join(prefix, 'share/ament_index/resource_index/rosidl_interfaces'))
    .flatMap((index) => (existsSync(index) ? readdirSync(index) : []))
    .sort();
}

function generateMessages() {
  run(process.execPath, ['node_modules/rclnodejs/scripts/generate_messages.cjs']);
  // The generator exits with 0 whatever happened.
  const missing = NEEDED_TYPES.filter((name) => !existsSync(join(stage, 'node_modules/rclnodejs/generated', name)));
  if (missing.length > 0) throw new Error(`The sourced ROS 2 lacks ${missing.join(', ')}.`);
}

function build(withGpu) {
  const manifest = readJson(join(ROOT, 'package.json'));
  checkNode(manifest);
  const platform = [process.env.ROS_DISTRO, process.versions.modules];
  unlessDone(stage, 'platform', platform, () => remove(join(stage, 'node_modules')));
  const packages = [...platform, withGpu, digestOf(ROOT, ['package.json', 'package-lock.json'])];
  unlessDone(stage, 'packages', packages, () => installDependencies(manifest, withGpu));
  unlessDone(stage, 'messages', [...packages, ...interfacePackages()], generateMessages);
  unlessDone(stage, 'sources', [...packages, digestOf(ROOT, SOURCES)], () => {
    for (const path of SOURCES) {
      remove(join(stage, path));
      cpSync(join(ROOT, path), join(stage, path), { recursive: true });
    }
    run(process.execPath, ['scripts/build.js']);
  });
  const load = `(await import('./dist/runtime/ros/rclnodejs.js')).loadRclnodejs()`;
  run(process.execPath, ['--input-type=module', '--eval', load]);
}

function install(destination) {
  const copy = (path, filter) => {
    remove(join(destination, path));
    cpSync(join(stage, path), join(destination, path), { recursive: true, verbatimSymlinks: true, filter });
  };
  unlessDone(destination, 'packages', [digestOf(stage, ['messages.stamp'])], () => {
    const { packages } = readJson(join(stage, 'package-lock.json'));
    const tools = Object.keys(packages).filter((path) => packages[path].dev);
    const unneeded = new Set(tools.map((path) => join(stage, path)));
    copy('node_modules', (path) => !unneeded.has(path) && !/\/(\.bin|obj\.target)$/.test(path));
  });
  unlessDone(destination, 'sources', [digestOf(stage, ['sources.stamp'])], () => {
    for (const path of ['dist', 'maps', 'package.json']) copy(path);
  });
}

try {
  if (action === 'build') build(operand === '1');
  else install(operand);
} catch (error) {
  console.error(`${error.stdout ?? ''}scanlock cannot be built. ${error.message}`);
  process.exitCode = 1;
}
