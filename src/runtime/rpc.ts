// birpc as both ends of a worker thread or child process use it.
import { type BirpcOptions, type BirpcReturn, createBirpc } from 'birpc';
import { InputError, messageOf } from '../errors.js';

export type Calls = Record<string, (...input: never[]) => Promise<unknown>>;

export interface Channel {
  post(message: object): void;
  on(receive: (message: unknown) => void): void;
}

/** `e` is the error in a birpc answer. */
interface Message<Failure> {
  readonly e?: Failure;
}

/** Cloning an error drops its class. */
interface SentError {
  readonly message: string;
  readonly isInputError: boolean;
}

const serialize = ({ e, ...rest }: Message<unknown>): Message<SentError> =>
  e ? { ...rest, e: { message: messageOf(e), isInputError: e instanceof InputError } } : rest;

const deserialize = ({ e, ...rest }: Message<SentError>): Message<Error> =>
  e ? { ...rest, e: new (e.isInputError ? InputError : Error)(e.message) } : rest;

function connect<Remote extends object>(
  local: object,
  channel: Channel,
  hooks: Pick<BirpcOptions<Remote, object, false>, 'resolver' | 'onGeneralError'> = {},
): BirpcReturn<Remote, object, false> {
  return createBirpc<Remote, object, false>(local, {
    ...hooks,
    post: (message: object) => channel.post(message),
    // birpc would await anything returned here, and a call could then slip past a close.
    on: (receive) => void channel.on(receive),
    serialize,
    deserialize,
    proxify: false,
    // Callers set deadlines of their own, since only they can stop a worker that hangs.
    timeout: -1,
  });
}

/** The end that starts the worker. The worker may send it `events`, which get no answer. */
export class RpcClient<Served extends Calls> {
  private readonly rpc: BirpcReturn<Calls, object, false>;
  private cause?: Error;

  constructor(channel: Channel, events: object) {
    this.rpc = connect<Calls>(events, channel);
  }

  /** What it was first closed with. */
  get closedBy(): Error | undefined {
    return this.cause;
  }

  call<Name extends keyof Served & string>(name: Name, ...input: Parameters<Served[Name]>): ReturnType<Served[Name]> {
    return (this.cause ? Promise.reject(this.cause) : this.rpc.$call(name, ...input)) as ReturnType<Served[Name]>;
  }

  /** Fails every call that is open or still to come. */
  close(cause: Error): void {
    this.rpc.$close((this.cause ??= cause));
  }
}

/** The worker's end. Answers the calls one at a time, and returns the way to send events. */
export function serveRpc<Events extends object>(
  channel: Channel,
  calls: Calls,
): BirpcReturn<Events, object, false>['$callEvent'] {
  let previous: Promise<unknown> = Promise.resolve();
  return connect<Events>(calls, channel, {
    resolver:
      (_, call) =>
      (...input: unknown[]) => {
        const output = previous.then(() => call(...input));
        previous = output.catch(() => {});
        return output;
      },
    // An answer that can't be cloned then fails its call, and not the worker.
    onGeneralError: () => true,
  }).$callEvent;
}
