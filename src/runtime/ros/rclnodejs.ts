// The part of rclnodejs that scanlock uses. It is typed here because rclnodejs is optional, and writes its own
// declarations only when it is installed beside ROS.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { InputError } from '../../errors.js';
import { require } from '../../formats/commonjs.js';
import { causeOf } from '../../formats/files.js';
import type { Log } from '../../log.js';

const LONGEST_WAIT_MS = 1000;

export interface RclPublisher {
  readonly subscriptionCount: number;
  /** A Buffer goes out as it is, as CDR. */
  publish(message: object): void;
}

export interface RclSubscription {
  readonly handle: unknown;
  /** After remapping. */
  readonly topic: string;
}

export interface RclEndpoint {
  readonly node_name: string;
  readonly topic_type: string;
  readonly qos_profile: { readonly reliability: number; readonly durability: number };
}

export interface RclNode {
  readonly _timeSource: { detachNode(): void };
  /** Those that are waited for, as of the last `syncHandles`. */
  _subscriptions: RclSubscription[];
  readonly _services: { readonly serviceName: string }[];
  name(): string;
  getFullyQualifiedName(): string;
  getLogger(): Log;
  getPublishersInfoByTopic(topic: string): RclEndpoint[];
  createPublisher(type: string, topic: string, options?: { qos: unknown }): RclPublisher;
  createSubscription(
    type: string,
    topic: string,
    options: { qos: unknown; isRaw: true },
    receive: (cdr: Buffer) => void,
  ): RclSubscription;
  createService(type: string, name: string, answer: (request: never) => Promise<object>): unknown;
  destroyPublisher(publisher: RclPublisher): void;
  destroySubscription(subscription: RclSubscription): void;
  destroyService(service: unknown): void;
  setParameters(parameters: unknown[]): void;
  declareParameters(parameters: unknown[], descriptors: unknown[]): void;
  undeclareParameter(name: string): void;
  createGuardCondition(callback: () => void): { trigger(): void };
  syncHandles(): void;
  spin(timeoutMs: number): void;
}

export interface Rcl {
  Node: new (name: string, namespace: string, context: undefined, options: { enableRosout: boolean }) => RclNode;
  QoS: new (history: number, depth: number, reliability: number, durability: number) => unknown;
  Parameter: {
    new (name: string, type: number, value: unknown): unknown;
    fromParameterMessage(message: object): { readonly value: unknown };
  };
  ParameterDescriptor: new (name: string, type: number, description: string, readOnly: boolean) => unknown;
  init(context: undefined, argv: string[]): Promise<void>;
  removeSignalHandlers(): void;
  shutdown(): void;
}

/** Whether a sourced ROS 2 workspace has this package. */
export const hasRosPackage = (name: string): boolean =>
  (process.env.AMENT_PREFIX_PATH ?? '')
    .split(delimiter)
    .some((prefix) => prefix !== '' && existsSync(join(prefix, 'share/ament_index/resource_index/packages', name)));

const addon = (): { rclTakeRaw(handle: unknown): Buffer | undefined } =>
  require(require.resolve('rclnodejs/package.json').replace(/package\.json$/, 'build/Release/rclnodejs.node')) as never;

/** Gives a function that takes a subscription's next message, if it has one. */
export function rawTaker(): (subscription: RclSubscription) => Buffer | undefined {
  const native = addon();
  return ({ handle }) => native.rclTakeRaw(handle);
}

/**
 * rclnodejs's thread holds a lock while it waits, so by default it wakes every 10 ms to let subscriptions change. Here
 * it is woken for that instead. Returns a function that wakes it.
 */
export function spin(node: RclNode): () => void {
  const alarm = node.createGuardCondition(() => {});
  const syncHandles = node.syncHandles.bind(node);
  const wakeAndSync = (): void => {
    alarm.trigger();
    syncHandles();
  };
  Object.defineProperty(node, 'syncHandles', { value: wakeAndSync });
  node.spin(LONGEST_WAIT_MS);
  return () => alarm.trigger();
}

export function loadRclnodejs(): Rcl {
  // When its addon fails to load, rclnodejs deletes it and starts a build, so that must not be tried in vain.
  if (!hasRosPackage('rcl')) throw new InputError('ROS 2 is not sourced: run `source install/setup.bash` first');
  try {
    addon();
  } catch (error) {
    const cause = causeOf(error);
    throw new InputError(`rclnodejs is not built for this ROS 2 (${cause}): run \`colcon build\` again`);
  }
  return require('rclnodejs') as Rcl;
}
