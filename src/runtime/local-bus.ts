// The bus without ROS: nodes in one process, on a clock that their owner moves.
import type { Messages, MessageType } from '../formats/messages.js';
import type { Services, ServiceType } from '../formats/services.js';
import type { Log } from '../log.js';
import type { Bus, Handle, Publisher, Qos, Subscription } from '../nodes/bus.js';

export interface LocalBusOptions {
  readonly name: string;
  readonly namespace?: string;
  /** By dotted name. */
  readonly parameters?: Readonly<Record<string, unknown>>;
  readonly log: Log;
}

interface Endpoint {
  readonly owner: Bus;
  readonly type: MessageType;
  readonly qos: Qos;
}
interface Reader extends Endpoint {
  receive?: (message: never) => void;
}
interface Writer extends Endpoint {
  readers: Reader[];
  /** What a late reader is still given. */
  readonly latched: unknown[];
}
interface Topic {
  readonly writers: Set<Writer>;
  readonly readers: Set<Reader>;
}
interface Timer {
  readonly periodSeconds: number;
  readonly tick: () => void;
  startSeconds: number;
  ticks: number;
}

/** Keeps rounding from putting a tick just after the time it was meant for. */
const CLOCK_GRAIN_SECONDS = 1e-9;

const dueSeconds = (timer: Timer): number => timer.startSeconds + (timer.ticks + 1) * timer.periodSeconds;

/** The rules of DDS. */
function mismatch(writer: Writer, reader: Reader): string | undefined {
  if (writer.type !== reader.type) return `${writer.owner.nodeName} publishes ${writer.type}, not ${reader.type}`;
  if (reader.qos.reliable && !writer.qos.reliable)
    return `${writer.owner.nodeName} publishes best effort, not reliable`;
  if (reader.qos.transientLocal && !writer.qos.transientLocal)
    return `${writer.owner.nodeName} publishes volatile, not transient local`;
  return undefined;
}

const reaches = (writer: Writer, reader: Reader): boolean => writer.owner !== reader.owner && !mismatch(writer, reader);

/**
 * Messages arrive in the order sent and none is lost. One callback runs at a time: what it publishes is delivered
 * when it returns. What is published from outside any callback is delivered at once. A node does not hear itself.
 */
export class LocalNetwork {
  private readonly topics = new Map<string, Topic>();
  private readonly services = new Map<string, (request: never) => unknown>();
  private readonly parameterSetters = new Map<string, (values: Record<string, unknown>) => Promise<void>>();
  private readonly timers = new Set<Timer>();
  private readonly waiting: (() => void)[] = [];
  private running = false;

  constructor(private clockSeconds = 0) {}

  get now(): number {
    return this.clockSeconds;
  }

  createBus({ name, namespace = '', parameters = {}, log }: LocalBusOptions): Bus {
    const prefix = ['', ...namespace.split('/').filter(Boolean), ''].join('/');
    const nodeName = prefix + name;
    const resolve = (relative: string): string =>
      relative.startsWith('/')
        ? relative
        : relative.startsWith('~/')
          ? nodeName + relative.slice(1)
          : prefix + relative;
    const owner: Bus = {
      nodeName,
      log,
      parameterOverrides: parameters,
      declareParameters: () => {},
      onParameters: (change): Handle => {
        let overrides = parameters;
        this.parameterSetters.set(nodeName, async (values) => {
          await change({ ...overrides, ...values });
          overrides = { ...overrides, ...values };
        });
        return { close: () => void this.parameterSetters.delete(nodeName) };
      },
      now: () => this.clockSeconds,
      timer: (periodSeconds, tick) => {
        const timer = { periodSeconds, tick, startSeconds: this.clockSeconds, ticks: 0 };
        this.timers.add(timer);
        return { close: () => void this.timers.delete(timer) };
      },
      publisher: (topic, type, qos) => this.addWriter(resolve(topic), { owner, type, qos, readers: [], latched: [] }),
      subscribe: (topic, type, qos, receive) => this.addReader(resolve(topic), { owner, type, qos, receive }),
      service: (service, _type, handle): Handle => {
        this.services.set(resolve(service), handle);
        return { close: () => void this.services.delete(resolve(service)) };
      },
    };
    return owner;
  }

  /** Moves the clock forward through every tick on the way. An earlier time changes nothing. */
  advanceTo(seconds: number): void {
    for (;;) {
      let next: Timer | undefined;
      for (const timer of this.timers) if (!next || dueSeconds(timer) < dueSeconds(next)) next = timer;
      if (!next || dueSeconds(next) > seconds + CLOCK_GRAIN_SECONDS) break;
      this.clockSeconds = Math.max(this.clockSeconds, dueSeconds(next));
      next.ticks++;
      this.run(next.tick);
    }
    this.clockSeconds = Math.max(this.clockSeconds, seconds);
  }

  /** Sets the clock, forward or back, with no ticks in between. */
  jumpTo(seconds: number): void {
    this.clockSeconds = seconds;
    for (const timer of this.timers) Object.assign(timer, { startSeconds: seconds, ticks: 0 });
  }

  /** Calls a service by its full name, from outside any callback. The reply may be a promise. */
  call(name: string, request: Services[ServiceType]['request'] = {}): unknown {
    const handle = this.services.get(name);
    if (!handle) throw new Error(`no node offers ${name}`);
    let reply: unknown;
    this.run(() => void (reply = handle(request as never)));
    return reply;
  }

  /** Rejects if the node, given by its full name, refuses them. */
  setParameters(nodeName: string, values: Record<string, unknown>): Promise<void> {
    const set = this.parameterSetters.get(nodeName);
    return set ? set(values) : Promise.reject(new Error(`${nodeName} takes no new parameters`));
  }

  private addWriter(name: string, writer: Writer): Publisher<Messages[MessageType]> {
    const topic = this.topic(name);
    topic.writers.add(writer);
    this.connect(topic);
    return {
      publish: (message) => {
        if (writer.qos.transientLocal && writer.latched.push(message) > writer.qos.depth) writer.latched.shift();
        for (const reader of writer.readers) this.deliver(reader, message);
      },
      hasSubscribers: () => writer.readers.length > 0,
      close: () => {
        topic.writers.delete(writer);
        writer.readers = [];
      },
    };
  }

  private addReader(name: string, reader: Reader): Subscription {
    const topic = this.topic(name);
    topic.readers.add(reader);
    this.connect(topic);
    for (const writer of topic.writers) {
      if (!reader.qos.transientLocal || !reaches(writer, reader)) continue;
      for (const message of writer.latched.slice(-reader.qos.depth)) this.deliver(reader, message);
    }
    return {
      mismatches: () => [...topic.writers].flatMap((writer) => mismatch(writer, reader) ?? []),
      publishedTypes: () => [...topic.writers].map(({ type }) => type),
      close: () => {
        reader.receive = undefined;
        topic.readers.delete(reader);
        this.connect(topic);
      },
    };
  }

  private topic(name: string): Topic {
    const topic = this.topics.get(name) ?? { writers: new Set(), readers: new Set() };
    this.topics.set(name, topic);
    return topic;
  }

  private connect({ writers, readers }: Topic): void {
    for (const writer of writers) writer.readers = [...readers].filter((reader) => reaches(writer, reader));
  }

  private deliver(reader: Reader, message: unknown): void {
    this.run(() => reader.receive?.(message as never));
  }

  private run(callback: () => void): void {
    if (this.running) {
      this.waiting.push(callback);
      return;
    }
    this.running = true;
    try {
      for (let next: (() => void) | undefined = callback; next; next = this.waiting.shift()) next();
    } finally {
      this.running = false;
    }
  }
}
