// Messages between DDS and a node. rclnodejs takes one message per topic per turn of the event loop, so one slow scan
// would starve a fast IMU and leave stale scans queued. The inbox empties every queue at once instead.
import { decodeMessage } from '../../formats/cdr.js';
import type { Header, Messages, MessageType } from '../../formats/messages.js';
import { isLidarType } from '../../nodes/lidar-message.js';
import type { RclNode, RclSubscription } from './rclnodejs.js';

interface Queue {
  readonly type: MessageType;
  readonly depth: number;
  readonly receive: (message: never) => void;
  waiting: Buffer[];
  skipped: number;
}

const isSweep = ({ type }: Queue): boolean => isLidarType(type);

/** Several sensors may share a topic. */
const newestOfEachFrame = (sweeps: { header: Header }[]): unknown[] =>
  sweeps.filter(({ header }, i) => i === sweeps.findLastIndex((other) => other.header.frame_id === header.frame_id));

/** A publisher that outruns this many takes in a row must not hold the event loop. */
const MOST_ROUNDS = 1000;

export class Inbox {
  private readonly queues = new Map<RclSubscription, Queue>();
  /** Those that gave a message in this round of taking. */
  private givers: RclSubscription[] = [];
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
    const queue: Queue = { type, depth, receive, waiting: [], skipped: 0 };
    const subscription = this.node.createSubscription(type, topic, { qos, isRaw: true }, (cdr) => {
      if (queue.waiting.push(cdr) > depth && queue.waiting.shift()) queue.skipped++;
      this.givers.push(subscription);
      if (!this.deliveryDue) this.takeAll();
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

  private takeAll(): void {
    this.deliveryDue = true;
    let asked = [...this.queues.keys()];
    for (let round = 0; asked.length > 0 && round < MOST_ROUNDS; round++) {
      this.givers = [];
      this.node.execute(asked.map(({ handle }) => handle));
      asked = this.givers;
    }
    // Inside rclnodejs's callback an exception aborts the process, and promises stay unsettled.
    setImmediate(() => this.deliver());
  }

  /** Sweeps go last, so that they find the clock, transforms and motion that came with them. */
  private deliver(): void {
    this.deliveryDue = false;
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
}
