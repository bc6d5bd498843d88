// Messages between DDS and a node. rclnodejs takes one message per topic per turn of the event loop, so one slow scan
// would starve a fast IMU and leave stale scans queued. The inbox empties every queue at once instead.
import { decodeMessage } from '../../formats/cdr.js';
import type { Header, Messages, MessageType } from '../../formats/messages.js';
import { isLidarType } from '../../nodes/lidar-message.js';
import { rawTaker, type RclNode, type RclSubscription } from './rclnodejs.js';

interface Queue {
  readonly type: MessageType;
  readonly depth: number;
  readonly receive: (message: never) => void;
  waiting: Buffer[];
  skipped: number;
  isDeferred: boolean;
}

function enqueue(queue: Queue, cdr: Buffer): void {
  if (queue.waiting.push(cdr) > queue.depth && queue.waiting.shift()) queue.skipped++;
}

const isSweep = ({ type }: Queue): boolean => isLidarType(type);

/** Several sensors may share a topic. */
const newestOfEachFrame = (sweeps: { header: Header }[]): unknown[] =>
  sweeps.filter(({ header }, i) => i === sweeps.findLastIndex((other) => other.header.frame_id === header.frame_id));

/** A publisher that outruns this many takes in a row must not hold the event loop. */
const MOST_TAKES = 1000;

export class Inbox {
  private readonly queues = new Map<RclSubscription, Queue>();
  private readonly take = rawTaker();
  private deliveryDue = false;

  constructor(
    private readonly node: RclNode,
    /** Runs a node's callback so that it can't throw. */
    private readonly guard: (what: string, work: () => void) => void,
  ) {}

  open<Type extends MessageType>(
    { topic, type, qos, depth }: { topic: string; type: Type; qos: unknown; depth: number },
    receive: (message: Messages[Type]) => void,
  ): RclSubscription {
    const queue: Queue = { type, depth, receive, waiting: [], skipped: 0, isDeferred: false };
    const subscription = this.node.createSubscription(type, topic, { qos, isRaw: true }, (cdr) => {
      enqueue(queue, cdr);
      if (this.deliveryDue) return;
      this.deliveryDue = true;
      this.takeAll(false);
      // Inside rclnodejs's callback an exception aborts the process, and promises stay unsettled.
      setImmediate(() => this.deliver());
    });
    this.queues.set(subscription, queue);
    return subscription;
  }

  skippedOf(subscription: RclSubscription): number {
    return this.queues.get(subscription)?.skipped ?? 0;
  }

  close(subscription: RclSubscription): void {
    if (this.queues.delete(subscription)) this.node.destroySubscription(subscription);
  }

  defer(subscription: RclSubscription, isDeferred: boolean): void {
    const { node } = this;
    const queue = this.queues.get(subscription);
    if (!queue || queue.isDeferred === isDeferred) return;
    queue.isDeferred = isDeferred;
    const others = node._subscriptions.filter((other) => other !== subscription);
    node._subscriptions = isDeferred ? others : [...others, subscription];
    node.syncHandles();
  }

  /** Sweeps go last, so that they find the clock, transforms and motion that came with them. */
  deliver(): void {
    this.deliveryDue = false;
    this.takeAll(true);
    const due = [...this.queues].filter(([, { waiting }]) => waiting.length > 0);
    for (const [subscription, queue] of due.sort(([, a], [, b]) => Number(isSweep(a)) - Number(isSweep(b)))) {
      const what = `a ${queue.type}`;
      const decoded: unknown[] = [];
      for (const cdr of queue.waiting.splice(0)) this.guard(what, () => decoded.push(decodeMessage(queue.type, cdr)));
      const kept = isSweep(queue) ? newestOfEachFrame(decoded as { header: Header }[]) : decoded;
      queue.skipped += decoded.length - kept.length;
      for (const message of kept) {
        if (this.queues.has(subscription)) this.guard(what, () => queue.receive(message as never));
      }
    }
  }

  private takeAll(deferred: boolean): void {
    for (const [subscription, queue] of this.queues) {
      if (queue.isDeferred !== deferred) continue;
      for (let count = 0, cdr; count < MOST_TAKES && (cdr = this.take(subscription)); count++) enqueue(queue, cdr);
    }
  }
}
