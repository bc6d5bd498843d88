// A network namespace with nothing but loopback, so that a test's discovery and velocity commands reach no real robot.
// It has its own /dev/shm too, through which Fast DDS would reach past the namespace.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { scratchFolder } from '../../support/environment.js';

const IS_ROOT = process.getuid?.() === 0;
const UNSHARE = [...(IS_ROOT ? [] : ['--map-root-user']), '--net', '--mount', 'sh', '-c'];
const NSENTER = [...(IS_ROOT ? [] : ['--user', '--preserve-credentials']), '--net', '--mount'];
const LOOPBACK_UP = 'ip link set lo up multicast on && mount -t tmpfs tmpfs /dev/shm';
const PATIENCE_SECONDS = 90;

/** Flags for the `ros2` tools. Fast DDS announces a node every 3 s, and the first announcements can be missed. */
export const DIRECTLY = '--no-daemon --spin-time 4';

export const canIsolate = () => spawnSync('unshare', [...UNSHARE, `${LOOPBACK_UP} && command -v nsenter`]).status === 0;

/** Waits for `look` to return something truthy, and returns that. */
export async function eventually(what, look, seconds = PATIENCE_SECONDS) {
  for (const deadline = performance.now() + seconds * 1000; performance.now() < deadline; await delay(50)) {
    const found = look();
    if (found) return found;
  }
  throw new Error(`waited ${seconds} s in vain for ${what}`);
}

function networkOf(pid) {
  try {
    return readlinkSync(`/proc/${pid}/ns/net`);
  } catch {
    return undefined;
  }
}

/** A command in a process group of its own, as a shell would start it. */
class Job {
  /** Both stdout and stderr. */
  output = '';

  constructor(title, child, { keepStdout = true }) {
    Object.assign(this, { title, child });
    for (const stream of keepStdout ? [child.stdout, child.stderr] : [child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => (this.output += text));
    }
    child.on('close', (code, signal) => (this.status = code ?? signal));
  }

  says = (pattern, seconds) => eventually(`${pattern} from ${this.title}`, () => pattern.exec(this.output), seconds);

  async ended(seconds) {
    await eventually(`the end of ${this.title}`, () => this.status !== undefined, seconds);
    return this;
  }

  ctrlC() {
    process.kill(-this.child.pid, 'SIGINT');
    return this.ended();
  }
}

export class Sandbox {
  jobs = [];
  folder = scratchFolder();

  static async open(env) {
    const holder = spawn('unshare', [...UNSHARE, `${LOOPBACK_UP} && echo && exec cat`]);
    await once(holder.stdout, 'readable');
    return new Sandbox(holder, env);
  }

  constructor(holder, env) {
    this.holder = holder;
    this.network = networkOf(holder.pid);
    if (!this.network || this.network === networkOf(process.pid)) throw new Error('no network namespace was made');
    this.env = env;
    this.isolation = {
      ROS_LOCALHOST_ONLY: '1',
      ROS_HOME: join(this.folder, 'ros-home'),
      XDG_CACHE_HOME: join(this.folder, 'cache'),
      PYTHONUNBUFFERED: '1',
    };
    // Jobs don't hear the Ctrl-C that ends the tests.
    process.on('exit', this.killAll).on('SIGINT', this.killAll);
  }

  /** `command` is a list of words, or a string of words with no spaces in them. */
  start(command, options = {}) {
    const words = typeof command === 'string' ? command.trim().split(/\s+/) : command;
    const child = spawn('nsenter', [...NSENTER, `--wd=${this.folder}`, '--target', String(this.holder.pid), ...words], {
      cwd: this.folder,
      env: { ...this.env, ...options.env, ...this.isolation },
      detached: true,
    });
    this.jobs.push(new Job(words.join(' '), child, options));
    return this.jobs.at(-1);
  }

  /** The output of a command that must succeed. */
  async run(command, seconds) {
    const { title, status, output } = await this.start(command).ended(seconds);
    if (status !== 0) throw new Error(`${title} ended with ${status}:\n${output}`);
    return output;
  }

  /** The pids of all that lives in the namespace, whoever started it. */
  processes() {
    const pids = readdirSync('/proc').map(Number);
    return pids.filter((pid) => pid && pid !== this.holder.pid && networkOf(pid) === this.network);
  }

  pidOf(pattern) {
    return this.processes().find((pid) => pattern.test(readFileSync(`/proc/${pid}/cmdline`, 'utf8')));
  }

  killAll = () => {
    const pids = this.processes().map(String);
    if (pids.length > 0) spawnSync('sh', ['-c', 'kill -9 "$@"', 'sh', ...pids]);
  };

  transcript() {
    return this.jobs.map(({ title, output }) => `$ ${title}\n${output.slice(-4000)}`).join('\n');
  }

  async close() {
    await eventually('every process to end', () => (this.killAll(), this.processes().length === 0));
    process.off('exit', this.killAll).off('SIGINT', this.killAll);
    this.holder.kill();
  }
}
