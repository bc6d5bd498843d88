// Plays a bag to the localizer node on the in-process bus, as fast as it goes.
import { setImmediate } from 'node:timers/promises';
import {
  type Header,
  type Messages,
  type MessageType,
  type TFMessage,
  toTime,
  type TransformStamped,
} from '../../formats/messages.js';
import type { BlankMap } from '../../matching/blank-map.js';
import type { PreparedMap } from '../../matching/prepared-map.js';
import { type Bus, DEFAULT_QOS, LATCHED_QOS } from '../../nodes/bus.js';
import type { LidarMessage } from '../../nodes/lidar-message.js';
import type { LocalizerObserver } from '../../nodes/localizer/localizer-ports.js';
import { frameName } from '../../nodes/tf-buffer.js';
import { openInlineLocalizer } from '../inline-localizer.js';
import { LocalNetwork } from '../local-bus.js';
import { refuseOversized } from './bag-lidars.js';
import { isStaticTf, type NamedBag } from './bag-topics.js';
import type { ReplayPlan } from './replay-plan.js';

/** Timers have nothing new to say further into a gap than this, and a gap can be decades. */
const LONGEST_TICKED_GAP_SECONDS = 30;
/** How often signals and the progress bar get a turn. */
const YIELD_MS = 100;

export interface ReplayOptions {
  readonly source: NamedBag;
  readonly plan: ReplayPlan;
  readonly map: PreparedMap | BlankMap;
  readonly threads: number;
  readonly observer: LocalizerObserver;
}

/** By the bag's topic names. Its maps, initial poses and poses in the world have none, so they never reach the node. */
function openPlayers(bus: Bus, plan: ReplayPlan): Map<string, (message: never) => void> {
  const players = new Map<string, (message: never) => void>();
  for (const { name, type } of [...plan.lidars, ...plan.companions]) {
    const publisher = bus.publisher(name, type as MessageType, DEFAULT_QOS);
    const isUnstamped = plan.unstamped.topics.includes(name);
    players.set(name, (message: Messages[MessageType] & { header: Header }) => {
      if (isUnstamped) message.header.stamp = toTime(bus.now());
      publisher.publish(message);
    });
  }
  const moving = bus.publisher('tf', 'tf2_msgs/msg/TFMessage', DEFAULT_QOS);
  const fixed = bus.publisher('tf_static', 'tf2_msgs/msg/TFMessage', LATCHED_QOS);
  fixed.publish({ transforms: [...plan.statics, ...plan.mounts] });
  const replaced = plan.mounts.map(({ child_frame_id }) => child_frame_id);
  const isPlayed = ({ header, child_frame_id }: TransformStamped): boolean =>
    !plan.isWorld(frameName(header.frame_id)) && !replaced.includes(frameName(child_frame_id));
  for (const { name } of plan.tfTopics) {
    const publisher = isStaticTf(name) ? fixed : moving;
    players.set(name, ({ transforms }: TFMessage) => {
      for (const { header, child_frame_id } of transforms)
        if (plan.unstamped.frames.includes(frameName(child_frame_id))) header.stamp = toTime(bus.now());
      publisher.publish({ transforms: transforms.filter(isPlayed) });
    });
  }
  return players;
}

export async function replay({ source, plan, map, threads, observer }: ReplayOptions): Promise<void> {
  const { bag, log } = source;
  log.info(plan.summary);
  for (const problem of plan.findings.problems) log.warn(problem);
  const network = new LocalNetwork(plan.startSeconds);
  const players = openPlayers(network.createBus({ name: 'player', log }), plan);
  const bus = network.createBus({ name: 'localizer', log });
  const node = await openInlineLocalizer({
    bus,
    map,
    threads,
    observer,
    parameters: plan.parameters,
    mountIsGuessed: plan.givesLidarPose,
  });
  try {
    node.activate();
    let yieldedMs = performance.now();
    for await (const { topic, logSeconds, message } of bag.messages([...players.keys()])) {
      network.advanceTo(Math.min(logSeconds, network.now + LONGEST_TICKED_GAP_SECONDS));
      if (network.now < logSeconds) network.jumpTo(logSeconds);
      if (plan.lidars.some(({ name }) => name === topic)) refuseOversized(source, topic, message as LidarMessage);
      players.get(topic)?.(message as never);
      if (performance.now() - yieldedMs < YIELD_MS) continue;
      await setImmediate();
      yieldedMs = performance.now();
    }
  } finally {
    await node.close();
  }
}
