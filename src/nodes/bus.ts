import type { Messages, MessageType } from '../formats/messages.js';
import type { ServiceHandler, ServiceType } from '../formats/services.js';
import type { Log } from '../log.js';

export interface Qos {
  readonly reliable: boolean;
  readonly transientLocal: boolean;
  readonly depth: number;
}

export const DEFAULT_QOS: Qos = { reliable: true, transientLocal: false, depth: 10 };
export const SENSOR_QOS: Qos = { reliable: false, transientLocal: false, depth: 5 };
export const LATCHED_QOS: Qos = { reliable: true, transientLocal: true, depth: 1 };

export type ParameterValue = boolean | number | string | number[] | string[];

export interface ParameterDescriptor {
  readonly name: string;
  readonly type: 'bool' | 'integer' | 'double' | 'string' | 'double_array' | 'string_array';
  readonly description: string;
  readonly value: ParameterValue;
  /** Whether it may be set while the node runs. */
  readonly changeable: boolean;
}

export interface Handle {
  close(): void;
}

export interface Publisher<Message> extends Handle {
  /** The message must not be changed afterwards. */
  publish(message: Message): void;
  /** Lets a node skip building what nobody reads. */
  hasSubscribers(): boolean;
}

export interface Subscription extends Handle {
  /** Why publishers on the topic can't reach this subscription, such as their QoS or their type. */
  mismatches(): string[];
  /** What is published on its topic, in any type. */
  publishedTypes(): string[];
  /** How many of its messages arrived, but gave way to newer ones while the node was busy. */
  skipped?(): number;
  /** Deferred messages don't wake the node, which is cheaper. They come just before its next other message or tick. */
  defer?(isDeferred: boolean): void;
}

/** One node's connection to the others: ROS 2, or the same process. Names resolve as in ROS, `~/` included. */
export interface Bus {
  /** With its namespace. */
  readonly nodeName: string;
  readonly log: Log;
  /** What the user set, unchecked, by dotted name. */
  readonly parameterOverrides: Readonly<Record<string, unknown>>;
  /** Shows the values in force to tools such as `ros2 param`. */
  declareParameters(descriptors: readonly ParameterDescriptor[]): void;
  /** `change` gets all overrides as they would then be. It declares the new values, or rejects and changes nothing. */
  onParameters(change: (overrides: Readonly<Record<string, unknown>>) => Promise<void>): Handle;
  /** Seconds on the node's clock, which follows `/clock` under simulated time. */
  now(): number;
  /** Runs on wall time under ROS, and on the bus's clock in process. */
  timer(periodSeconds: number, tick: () => void): Handle;
  publisher<Type extends MessageType>(topic: string, type: Type, qos: Qos): Publisher<Messages[Type]>;
  subscribe<Type extends MessageType>(
    topic: string,
    type: Type,
    qos: Qos,
    receive: (message: Messages[Type]) => void,
  ): Subscription;
  /** Offers nothing where the type is not installed. */
  service<Type extends ServiceType>(name: string, type: Type, handle: ServiceHandler<Type>): Handle;
}

/** A node is configured once it exists, and silent until it is activated. */
export interface BusNode {
  activate(): void;
  deactivate(): void;
  close(): Promise<void>;
}
