// How the node and its workers talk: numbered calls one way, and answers and log lines the other.
import { parentPort, Worker } from 'node:worker_threads';
import { InputError, messageOf } from '../errors.js';
import type { Log } from '../log.js';

type Calls = Record<string, (...input: never[]) => Promise<unknown>>;

interface Call {
  readonly id: number;
  readonly name: string;
  readonly input: never[];
}
type Answer =
  | { readonly id: number; readonly output: unknown }
  | { readonly id: number; readonly failure: string; readonly isInputError: boolean }
  | { readonly level: keyof Log; readonly message: string };

/** V8's default lets each thread's garbage grow to 48 MB. */
const YOUNG_HEAP_MEGABYTES = 6;

/** A worker, seen from the thread that starts it. If it dies, every call that is open or still to come fails. */
export class WorkerLink<Served extends Calls> {
  private readonly worker: Worker;
  private readonly open = new Map<number, { resolve(output: unknown): void; reject(error: Error): void }>();
  private nextId = 0;
  private death?: Error;

  constructor(script: URL, log: Log) {
    const resourceLimits = { maxYoungGenerationSizeMb: YOUNG_HEAP_MEGABYTES };
    this.worker = new Worker(script, { execArgv: [], resourceLimits });
    this.worker.on('message', (answer: Answer) => {
      if ('level' in answer) return log[answer.level](answer.message);
      const call = this.open.get(answer.id);
      this.open.delete(answer.id);
      if ('output' in answer) call?.resolve(answer.output);
      else call?.reject(new (answer.isInputError ? InputError : Error)(answer.failure));
    });
    this.worker.on('error', (error) => this.die(error));
    this.worker.on('exit', () => this.die(new Error('its worker was stopped')));
  }

  get alive(): boolean {
    return this.death === undefined;
  }

  call<Name extends keyof Served & string>(name: Name, ...input: Parameters<Served[Name]>): ReturnType<Served[Name]> {
    return new Promise((resolve, reject) => {
      if (this.death) return reject(this.death);
      const id = this.nextId++;
      this.open.set(id, { resolve, reject });
      this.worker.postMessage({ id, name, input });
    }) as ReturnType<Served[Name]>;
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

  private die(error: Error): void {
    this.death ??= error;
    for (const call of this.open.values()) call.reject(error);
    this.open.clear();
  }
}

const answer = (message: Answer): void => parentPort?.postMessage(message);

/** In a worker, the log of the thread that started it. */
export const parentLog: Log = {
  info: (message) => answer({ level: 'info', message }),
  warn: (message) => answer({ level: 'warn', message }),
  error: (message) => answer({ level: 'error', message }),
};

/** In a worker, answers the calls of its WorkerLink, one at a time. */
export function serve(calls: Calls): void {
  let previous = Promise.resolve();
  parentPort?.on('message', ({ id, name, input }: Call) => {
    previous = previous
      .then(() => calls[name](...input))
      .then((output) => answer({ id, output }))
      .catch((error) => answer({ id, failure: messageOf(error), isInputError: error instanceof InputError }));
  });
}
