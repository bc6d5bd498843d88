// The GPU is held by a process of its own, since a driver that crashes or hangs takes its whole process along.
import { type ChildProcess, fork } from 'node:child_process';
import { messageOf } from '../../../errors.js';
import { type Channel, RpcClient } from '../../rpc.js';
import type { DeviceCalls, DeviceEvents } from './device-main.js';

/** Takes one call at a time. Any failure ends the process, and fails every later call with the same cause. */
export class DeviceProcess {
  private readonly child: ChildProcess;
  private readonly rpc: RpcClient<DeviceCalls>;
  private readonly ended: Promise<unknown>;

  /** A call that takes longer than `patienceMs` has hung. */
  constructor(public patienceMs: number) {
    this.child = fork(new URL('device-main.js', import.meta.url), {
      execArgv: [],
      serialization: 'advanced',
      // Dawn prints warnings about every adapter.
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    const channel: Channel = {
      // A send fails only if the process is gone, and its exit says why.
      post: (message) => this.child.send(message, () => {}),
      on: (receive) => this.child.on('message', receive),
    };
    const events: DeviceEvents = { lost: (why) => this.die(`the device was lost: ${why}`) };
    this.rpc = new RpcClient(channel, events);
    this.ended = new Promise((resolve) => this.child.once('exit', resolve).once('error', resolve));
    this.child.on('error', ({ message }) => this.die(message));
    this.child.on('exit', (code, signal) => this.die(`its process ended (${signal ?? `exit ${code}`})`));
    // Only the timer of an open call keeps the caller's process alive.
    this.child.unref();
    this.child.channel?.unref();
  }

  async call<Name extends keyof DeviceCalls>(
    name: Name,
    ...input: Parameters<DeviceCalls[Name]>
  ): Promise<Awaited<ReturnType<DeviceCalls[Name]>>> {
    // If it is this thread that was held up, the answer is waiting, and is read before the immediate.
    let isOpen = true;
    const giveUp = (): void => void setImmediate(() => isOpen && this.die('it did not answer in time'));
    const timer = setTimeout(giveUp, this.patienceMs);
    const answer: Promise<unknown> = this.rpc.call(name, ...input);
    const output = await answer.catch((error) => this.die(messageOf(error)));
    isOpen = false;
    clearTimeout(timer);
    // This also drops an answer that came along with the news of a lost device.
    if (this.rpc.closedBy) throw this.rpc.closedBy;
    return output as Awaited<ReturnType<DeviceCalls[Name]>>;
  }

  async close(): Promise<void> {
    this.child.ref();
    this.die('it was closed');
    await this.ended;
  }

  private die(cause: string): void {
    this.rpc.close(new Error(cause.split('\n')[0]));
    this.child.kill('SIGKILL');
  }
}
