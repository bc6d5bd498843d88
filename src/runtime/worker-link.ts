// A worker thread that answers calls, and writes to the log of the thread that started it.
import { type MessagePort, parentPort, Worker } from 'node:worker_threads';
import type { Log } from '../log.js';
import { type Calls, type Channel, RpcClient, serveRpc } from './rpc.js';

interface WorkerEvents {
  log(level: keyof Log, message: string): void;
}

/** V8's default lets each thread's garbage grow to 48 MB. */
const YOUNG_HEAP_MEGABYTES = 6;

const channelOf = (port: Worker | MessagePort | null): Channel => ({
  post: (message) => port?.postMessage(message),
  on: (receive) => port?.on('message', receive),
});

/** A worker, seen from the thread that starts it. If it dies, every call that is open or still to come fails. */
export class WorkerLink<Served extends Calls> {
  private readonly worker: Worker;
  private readonly rpc: RpcClient<Served>;

  constructor(script: URL, log: Log) {
    const resourceLimits = { maxYoungGenerationSizeMb: YOUNG_HEAP_MEGABYTES };
    this.worker = new Worker(script, { execArgv: [], resourceLimits });
    const events: WorkerEvents = { log: (level, message) => log[level](message) };
    this.rpc = new RpcClient(channelOf(this.worker), events);
    this.worker.on('error', (error) => this.rpc.close(error));
    this.worker.on('exit', () => this.rpc.close(new Error('its worker was stopped')));
  }

  get alive(): boolean {
    return !this.rpc.closedBy;
  }

  call<Name extends keyof Served & string>(name: Name, ...input: Parameters<Served[Name]>): ReturnType<Served[Name]> {
    return this.rpc.call(name, ...input);
  }

  /** A call after which the worker ends. */
  lastCall<Name extends keyof Served & string>(
    name: Name,
    ...input: Parameters<Served[Name]>
  ): ReturnType<Served[Name]> {
    const output: Promise<unknown> = this.call(name, ...input);
    return output.finally(() => this.close()) as ReturnType<Served[Name]>;
  }

  async close(): Promise<void> {
    await this.worker.terminate();
  }
}

/** In a worker, answers the calls of its WorkerLink. Returns the log of the thread that started it. */
export function serve(calls: Calls): Log {
  const send = serveRpc<WorkerEvents>(channelOf(parentPort), calls);
  return {
    info: (message) => void send('log', 'info', message),
    warn: (message) => void send('log', 'warn', message),
    error: (message) => void send('log', 'error', message),
  };
}
