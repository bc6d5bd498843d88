import type { Messages, MessageType } from '../../formats/messages.js';
import type { Bus, Handle, Publisher, Qos, Subscription } from '../bus.js';
import { TfBuffer } from '../tf-buffer.js';
import type { LocalizerParameters } from './localizer-parameters.js';
import { SteadyClock } from './steady-clock.js';
import { REMEMBERED_SECONDS, Timeline } from './timeline.js';

/** What the parts of the localizer node share. It closes whatever they open through it. */
export class NodeContext {
  readonly tf = new TfBuffer();
  readonly steady: SteadyClock;
  readonly timeline: Timeline;
  private readonly handles: Handle[] = [];
  private readonly subscriptions = new Map<Subscription, { readonly topic: string; heard: boolean }>();
  private readonly faults = new Map<string, { readonly text: string; readonly seenAt: number }>();

  constructor(
    readonly bus: Bus,
    public parameters: LocalizerParameters,
  ) {
    this.steady = new SteadyClock(bus);
    this.timeline = new Timeline(this.steady);
  }

  own<Opened extends Handle>(handle: Opened): Opened {
    this.handles.push(handle);
    return handle;
  }

  publisher<Type extends MessageType>(topic: string, type: Type, qos: Qos): Publisher<Messages[Type]> {
    return this.own(this.bus.publisher(topic, type, qos));
  }

  /** An empty topic name turns the input off. */
  subscribe<Type extends MessageType>(
    topic: string,
    type: Type,
    qos: Qos,
    receive: (message: Messages[Type]) => void,
  ): Subscription | undefined {
    if (topic === '') return undefined;
    const state = { topic, heard: false };
    const subscription = this.bus.subscribe(topic, type, qos, (message) => {
      state.heard = true;
      receive(message);
    });
    this.subscriptions.set(subscription, state);
    return subscription;
  }

  unsubscribe(subscription: Subscription): void {
    if (this.subscriptions.delete(subscription)) subscription.close();
  }

  /** Names a passing fault in the diagnostics for a while. There is one per `kind`, the latest. */
  fault(kind: string, text: string): void {
    this.faults.set(kind, { text, seenAt: this.steady.now() });
  }

  mended(kind: string): void {
    this.faults.delete(kind);
  }

  problems(): string[] {
    const since = this.steady.now() - REMEMBERED_SECONDS;
    for (const [kind, { seenAt }] of this.faults) if (seenAt < since) this.faults.delete(kind);
    const silent = [...this.subscriptions].filter(([, { heard }]) => !heard);
    return [
      ...silent.flatMap(([subscription, { topic }]) =>
        subscription.mismatches().map((why) => `Nothing can arrive on ${topic}: ${why}.`),
      ),
      ...[...this.faults.values()].map(({ text }) => text),
      ...this.timeline.problems(),
    ];
  }

  close(): void {
    for (const handle of this.handles.splice(0)) handle.close();
    for (const subscription of this.subscriptions.keys()) subscription.close();
  }
}
