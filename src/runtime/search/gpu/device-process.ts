// The GPU is held by a process of its own, since a driver that crashes or hangs takes its whole process along.
import { type ChildProcess, fork } from 'node:child_process';
import type { DeviceAnswer, DeviceCalls } from './device-main.js';

/** Takes one call at a time. Any failure ends the process, and fails every later call with the same cause. */
export class DeviceProcess {
  private readonly child: ChildProcess;
  private readonly ended: Promise<unknown>;
  private open?: { resolve(output: unknown): void; reject(error: Error): void };
  private death?: Error;

  /** A call that takes longer than `patienceMs` has hung. */
  constructor(public patienceMs: number) {
    this.child = fork(new URL('device-main.js', import.meta.url), {
      execArgv: [],
      serialization: 'advanced',
      // Dawn prints warnings about every adapter.
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.child.on('message', (answer: DeviceAnswer) => {
      if ('failure' in answer) this.die(answer.failure);
      else this.open?.resolve(answer.output);
    });
    this.ended = new Promise((resolve) => this.child.once('exit', resolve).once('error', resolve));
    this.child.on('error', ({ message }) => this.die(message));
    this.child.on('exit', (code, signal) => this.die(`its process ended (${signal ?? `exit ${code}`})`));
    // Only the timer of an open call keeps the caller's process alive.
    this.child.unref();
    this.child.channel?.unref();
  }

  call<Name extends keyof DeviceCalls>(
    name: Name,
    ...input: Parameters<DeviceCalls[Name]>
  ): ReturnType<DeviceCalls[Name]> {
    // If it is this thread that was held up, the answer is waiting, and is read before the immediate.
    let isOpen = true;
    const giveUp = (): void => void setImmediate(() => isOpen && this.die('it did not answer in time'));
    const timer = setTimeout(giveUp, this.patienceMs);
    const output = new Promise((resolve, reject) => {
      if (this.death) return reject(this.death);
      this.open = { resolve, reject };
      // A send fails only if the process is gone, and its exit says why.
      this.child.send({ name, input }, () => {});
    });
    return output.finally(() => {
      isOpen = false;
      clearTimeout(timer);
    }) as ReturnType<DeviceCalls[Name]>;
  }

  async close(): Promise<void> {
    this.child.ref();
    this.die('it was closed');
    await this.ended;
  }

  private die(cause: string): void {
    this.death ??= new Error(cause);
    this.open?.reject(this.death);
    this.child.kill('SIGKILL');
  }
}
