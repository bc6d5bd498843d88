import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { IN_CI, quietly, run, say } from './commands.js';
import { installPackages } from './project.js';

const TO_RUN = ['xvfb', 'libgl1', 'libgl1-mesa-dri', 'libglx-mesa0', 'libxi6', 'libxext6'];
const TO_COMPILE = ['build-essential', 'pkg-config', 'libxi-dev', 'libxext-dev', 'libglu1-mesa-dev', 'libglew-dev'];
// Its presence is the record. The text in it is for people.
const SKIP_FILE = '.skip-gl';
const WITHOUT_GL = 'The simulator uses the ray caster; `node scripts/setup.js --gl` tries GL again.';

function glLoads() {
  try {
    createRequire(resolve('package.json'))('gl');
    return true;
  } catch {
    return false;
  }
}

/** None where the system is not Debian's kind. */
function missingSystemPackages(compiling) {
  const wanted = [...TO_RUN];
  if (compiling) wanted.push(...TO_COMPILE);
  // ANGLE's build calls Python by this name.
  if (compiling && quietly('python', ['--version']).status !== 0) wanted.push('python-is-python3');
  const { error, stdout } = quietly('dpkg-query', ['-W', '-f', '${Package} ${db:Status-Status} ${Provides}\\n']);
  if (error || process.platform !== 'linux') return [];
  const installed = new Set(
    stdout
      .split('\n')
      .filter((line) => line.split(' ')[1] === 'installed')
      .flatMap((line) => line.split(/[ ,]+/)),
  );
  return wanted.filter((name) => !installed.has(name));
}

/** Only a typed yes or Enter agrees. Ctrl-C ends the set-up, and nothing is remembered. */
async function agrees(question) {
  process.stderr.write(`${question} [Y/n] `);
  for await (const line of createInterface({ input: process.stdin })) return /^(y|yes|)$/i.test(line.trim());
  return false;
}

function installSystemPackages(names, atTerminal) {
  const asRoot = process.getuid() === 0 ? [] : atTerminal ? ['sudo'] : ['sudo', '-n'];
  const [command, ...aptGet] = [...asRoot, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-q'];
  try {
    run(command, [...aptGet, 'update']);
  } catch (error) {
    // One broken third-party source fails the update, and Debian's own may be fine.
    say(error.message);
  }
  run(command, [...aptGet, 'install', '-y', '--no-install-recommends', '--no-remove', ...names]);
}

function compileGl() {
  // npm removes an optional package whose build has failed.
  if (!existsSync('node_modules/gl')) installPackages();
  say('building the npm package gl, which takes a few minutes where it has to be compiled');
  run('npm', ['rebuild', 'gl', '--ignore-scripts=false'], { JOBS: process.env.JOBS ?? 'max' });
  if (quietly(process.execPath, ['-e', 'require("gl")']).status !== 0)
    throw new Error('the npm package gl does not load');
}

/** GL is optional, so not getting it is an error only in CI or when insisted on. */
export async function setUpGl({ insist }) {
  const required = insist || IN_CI;
  if (required) rmSync(SKIP_FILE, { force: true });
  if (existsSync(SKIP_FILE)) return;
  const giveUp = (reason, { remember }) => {
    if (required) throw new Error(`GL is not set up: ${reason}`);
    if (remember) writeFileSync(SKIP_FILE, `GL is not set up: ${reason}. ${WITHOUT_GL}\n`);
    say(`GL is not set up: ${reason}. ${WITHOUT_GL}`);
  };

  const compiling = !glLoads();
  const missing = missingSystemPackages(compiling);
  const atTerminal = Boolean(process.stdin.isTTY) && !IN_CI;
  if (missing.length > 0) {
    say(`the simulator's optional GL back end needs these system packages: ${missing.join(' ')}`);
    if (atTerminal && !(await agrees('Install them with apt-get?'))) return giveUp('declined', { remember: true });
    if (!atTerminal && process.getuid() !== 0 && quietly('sudo', ['-n', 'true']).status !== 0) {
      return giveUp('installing them needs root', { remember: false });
    }
  }
  try {
    if (missing.length > 0) installSystemPackages(missing, atTerminal);
    if (compiling) compileGl();
  } catch (error) {
    giveUp(error.message, { remember: true });
  }
}
