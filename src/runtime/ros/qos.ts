import type { Qos } from '../../nodes/bus.js';
import type { Rcl, RclEndpoint } from './rclnodejs.js';

// The enumerations of rmw.
const KEEP_LAST = 1;
const [RELIABLE, BEST_EFFORT] = [1, 2];
const [TRANSIENT_LOCAL, VOLATILE] = [1, 2];

export const toRclQos = (rcl: Rcl, { depth, reliable, transientLocal }: Qos): unknown =>
  new rcl.QoS(KEEP_LAST, depth, reliable ? RELIABLE : BEST_EFFORT, transientLocal ? TRANSIENT_LOCAL : VOLATILE);

/** Why DDS won't connect this publisher to a subscription, if it won't. */
export function mismatchOf(publisher: RclEndpoint, type: string, qos: Qos): string | undefined {
  const { reliability, durability } = publisher.qos_profile;
  if (publisher.topic_type !== type) return `as ${publisher.topic_type}, not ${type}`;
  if (qos.reliable && reliability === BEST_EFFORT) return 'with best effort QoS, not reliable';
  if (qos.transientLocal && durability === VOLATILE) return 'with volatile QoS, not transient local';
  return undefined;
}
