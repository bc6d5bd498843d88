// The bus on rclnodejs. Topics carry CDR that scanlock writes and reads itself: rclnodejs's own conversion is slow, and
// ignores a typed array's offset and element type.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { InputError, messageOf } from '../../errors.js';
import { encodeMessage } from '../../formats/cdr.js';
import { causeOf } from '../../formats/files.js';
import { toSeconds, type Messages, type MessageType } from '../../formats/messages.js';
import type { Parameters } from '../../formats/parameter-file.js';
import type { ServiceHandler, ServiceType } from '../../formats/services.js';
import type { Log } from '../../log.js';
import type { Bus, Handle, ParameterDescriptor, Publisher, Qos, Subscription } from '../../nodes/bus.js';
import { Inbox } from './inbox.js';
import { mismatchOf, toRclQos } from './qos.js';
import { hasRosPackage, type Rcl, type RclNode } from './rclnodejs.js';
import { RosParameters } from './ros-parameters.js';

/** `ros2 bag play --clock` is best effort, and this hears a reliable clock too. */
const CLOCK_QOS: Qos = { reliable: false, transientLocal: false, depth: 1 };
const REPEAT_ERROR_AFTER_MS = 5000;

export class RosBus implements Bus {
  readonly nodeName: string;
  readonly log: Log;
  private readonly parameters: RosParameters;
  private readonly rcl: Rcl;
  private readonly node: RclNode;
  private readonly inbox: Inbox;
  private readonly lastErrorMs = new Map<string, number>();
  private simulatedSeconds?: number;

  constructor({ rcl, node, overrides }: { rcl: Rcl; node: RclNode; overrides: Parameters }) {
    this.rcl = rcl;
    this.node = node;
    this.nodeName = node.getFullyQualifiedName();
    this.log = node.getLogger();
    this.parameters = new RosParameters(rcl, node, overrides);
    this.inbox = new Inbox(node, (what, work) => this.guard(what, work));
    // rclnodejs would subscribe to /clock reliably, and never hear a bag.
    node._timeSource.detachNode();
    node.undeclareParameter('use_sim_time');
  }

  followSimulatedClock(): void {
    this.simulatedSeconds = 0;
    this.subscribe('/clock', 'rosgraph_msgs/msg/Clock', CLOCK_QOS, ({ clock }) => {
      this.simulatedSeconds = toSeconds(clock);
    }).defer?.(true);
  }

  now(): number {
    return this.simulatedSeconds ?? Date.now() / 1000;
  }

  get parameterOverrides(): Parameters {
    return this.parameters.overrides;
  }

  declareParameters(descriptors: readonly ParameterDescriptor[]): void {
    this.parameters.declare(descriptors);
  }

  onParameters(change: (overrides: Parameters) => Promise<void>): Handle {
    return this.parameters.onChange(change);
  }

  timer(periodSeconds: number, tick: () => void): Handle {
    const timer = setInterval(() => {
      this.inbox.deliver();
      if (isOpen) this.guard('a timer', tick);
    }, periodSeconds * 1000);
    let isOpen = true;
    return {
      close() {
        clearInterval(timer);
        isOpen = false;
      },
    };
  }

  publisher<Type extends MessageType>(topic: string, type: Type, qos: Qos): Publisher<Messages[Type]> {
    const publisher = named(topic, () => this.node.createPublisher(type, topic, { qos: toRclQos(this.rcl, qos) }));
    let open = true;
    return {
      publish(message) {
        if (!open) return;
        const cdr = encodeMessage(type, message);
        publisher.publish(Buffer.from(cdr.buffer, cdr.byteOffset, cdr.byteLength));
      },
      hasSubscribers: () => open && publisher.subscriptionCount > 0,
      close: () => {
        if (open) this.node.destroyPublisher(publisher);
        open = false;
      },
    };
  }

  subscribe<Type extends MessageType>(
    topic: string,
    type: Type,
    qos: Qos,
    receive: (message: Messages[Type]) => void,
  ): Subscription {
    const options = { topic, type, qos: toRclQos(this.rcl, qos), depth: qos.depth };
    const subscription = named(topic, () => this.inbox.open(options, receive));
    const resolved = subscription.topic;
    return {
      mismatches: () =>
        this.node.getPublishersInfoByTopic(resolved).flatMap((publisher) => {
          const mismatch = mismatchOf(publisher, type, qos);
          return mismatch ? [`${publisher.node_name} publishes ${resolved} ${mismatch}`] : [];
        }),
      publishedTypes: () => this.node.getPublishersInfoByTopic(resolved).map(({ topic_type }) => topic_type),
      skipped: () => this.inbox.skippedOf(subscription),
      defer: (isDeferred) => this.inbox.defer(subscription, isDeferred),
      close: () => this.inbox.close(subscription),
    };
  }

  service<Type extends ServiceType>(name: string, type: Type, handle: ServiceHandler<Type>): Handle {
    if (!hasRosPackage(type.split('/')[0])) return { close: () => undefined };
    try {
      const service = this.node.createService(type, name, async (request) => {
        await nextTurn();
        try {
          return (await handle(request)) ?? {};
        } catch (error) {
          this.log.error(`Could not handle a call of ${name}: ${messageOf(error)}`);
          return {};
        }
      });
      return { close: () => this.node.destroyService(service) };
    } catch {
      this.log.warn(`${name} is not offered: ${type} was installed after scanlock. Run \`colcon build\` again.`);
      return { close: () => undefined };
    }
  }

  /** One bad message must not end the node, and a stream of them must not flood the log. */
  private guard(what: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      if (performance.now() - (this.lastErrorMs.get(what) ?? -Infinity) < REPEAT_ERROR_AFTER_MS) return;
      this.lastErrorMs.set(what, performance.now());
      this.log.error(`Could not handle ${what}: ${messageOf(error)}`);
    }
  }
}

/** A topic's name may come from a parameter. */
function named<Entity>(topic: string, create: () => Entity): Entity {
  try {
    return create();
  } catch (error) {
    throw new InputError(`cannot use the topic "${topic}": ${causeOf(error)}`);
  }
}
