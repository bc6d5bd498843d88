// Reads the start of a bag to learn how the robot is put together: its base, its odometry, and what is mounted where.
import { InputError } from '../../errors.js';
import type { BagTopic } from '../../formats/bag/bag.js';
import { type Header, type TFMessage, toSeconds, type TransformStamped } from '../../formats/messages.js';
import { frameName, TfBuffer, type TfLink } from '../../nodes/tf-buffer.js';
import { isStaticTf, type NamedBag } from './bag-topics.js';

/** How long after the first scan a moving frame may first appear. */
const SURVEY_SECONDS = 10;
/** A stamp may repeat, as for each of a scan's echoes. One that stays the same for this long was never set. */
const UNSTAMPED_SECONDS = 0.5;

const isNamed = (pattern: RegExp) => (frame: string) => pattern.test(frame.slice(frame.lastIndexOf('/') + 1));
export const isOdomFrame = isNamed(/odom/i);
export const isBaseFrame = isNamed(/base_(link|footprint)$/);
/** A pose in such a frame is some localizer's answer, or the truth, and must not steer ours. */
export const isWorldName = isNamed(/^(map|world|earth|utm)$/);

export interface FirstMessage {
  readonly frame: string;
  /** Of an Odometry message. */
  readonly childFrame: string;
  readonly logSeconds: number;
  /** Whether the messages after it have the same stamp. */
  readonly isUnstamped: boolean;
}

export async function firstMessage({ bag, path }: NamedBag, topic: BagTopic): Promise<FirstMessage> {
  let first: (FirstMessage & { stamp: number }) | undefined;
  for await (const { message, logSeconds } of bag.messages([topic.name])) {
    const { header, child_frame_id = '' } = message as { header: Header; child_frame_id?: string };
    const [frame, childFrame, stamp] = [frameName(header.frame_id), frameName(child_frame_id), toSeconds(header.stamp)];
    first ??= { frame, childFrame, logSeconds, stamp, isUnstamped: false };
    if (stamp !== first.stamp) break;
    if (logSeconds - first.logSeconds > UNSTAMPED_SECONDS) return { ...first, isUnstamped: true };
  }
  if (first) return first;
  throw new InputError(`${path}: no messages on ${topic.name}`);
}

/** The frames that move on tf, though their stamps stay the same. */
export async function unstampedFrames({ bag }: NamedBag, tfTopics: readonly BagTopic[]): Promise<string[]> {
  const firsts = new Map<string, { stamp: number; logSeconds: number; isStuck?: boolean }>();
  let untilSeconds: number | undefined;
  const names = tfTopics.flatMap(({ name }) => (isStaticTf(name) ? [] : name));
  for await (const { message, logSeconds } of names.length > 0 ? bag.messages(names) : []) {
    if (logSeconds > (untilSeconds ??= logSeconds + 4 * UNSTAMPED_SECONDS)) break;
    for (const { header, child_frame_id } of (message as TFMessage).transforms) {
      const [frame, stamp] = [frameName(child_frame_id), toSeconds(header.stamp)];
      const first = firsts.get(frame) ?? { stamp, logSeconds };
      firsts.set(frame, first);
      if (stamp !== first.stamp) first.isStuck = false;
      else if (logSeconds - first.logSeconds > UNSTAMPED_SECONDS) first.isStuck ??= true;
    }
  }
  return [...firsts].flatMap(([frame, { isStuck }]) => (isStuck ? frame : []));
}

export interface FrameSurvey {
  readonly tf: TfBuffer;
  /** Live these are latched, so a replay has them from the start. */
  readonly statics: TransformStamped[];
  readonly isWorld: (frame: string) => boolean;
}

export async function surveyFrames(
  { bag }: NamedBag,
  tfTopics: readonly BagTopic[],
  lidars: readonly FirstMessage[],
  mayBeWorld: (frame: string) => boolean = isWorldName,
): Promise<FrameSurvey> {
  const tf = new TfBuffer();
  const statics = new Map<string, TransformStamped>();
  /** By child: the transforms from what has so far been a world frame. */
  const held = new Map<string, { link: TfLink; isStatic: boolean }>();
  const aboveRobot = new Set<string>();
  // A frame that hangs under the robot is none, whatever its name. SICK's LiDARs call theirs `world`.
  const isWorld = (frame: string): boolean =>
    mayBeWorld(frame) && (aboveRobot.has(frame) || tf.ancestry(frame).length === 1);
  const add = (message: TFMessage, isStatic: boolean): void =>
    tf.addMessage(message, isStatic, {
      ignoresParent(parent, link) {
        if (isOdomFrame(link.child) || isBaseFrame(link.child)) aboveRobot.add(parent);
        if (isWorld(parent)) held.set(link.child, { link, isStatic });
        return isWorld(parent);
      },
      onAccepted(link) {
        if (isStatic && !statics.has(link.child)) statics.set(link.child, link.message);
      },
    });
  const untilSeconds = Math.max(...lidars.map(({ logSeconds }) => logSeconds)) + SURVEY_SECONDS;
  let staticsToCome = tfTopics.reduce((sum, { name, count }) => sum + (isStaticTf(name) ? count : 0), 0);
  const messages = tfTopics.length > 0 ? bag.messages(tfTopics.map(({ name }) => name)) : [];
  for await (const { topic, message, logSeconds } of messages) {
    if (isStaticTf(topic)) staticsToCome--;
    add(message as TFMessage, isStaticTf(topic));
    for (const [child, { link, isStatic }] of held)
      if (!isWorld(link.parent) && held.delete(child)) add({ transforms: [link.message] }, isStatic);
    if (logSeconds > untilSeconds && staticsToCome <= 0) break;
    if (lidars.every(({ frame }) => tf.ancestry(frame).some(isOdomFrame))) break;
  }
  return { tf, statics: [...statics.values()], isWorld };
}

export interface RobotFrames {
  readonly base: string;
  /** Absent if tf has no odometry. */
  readonly odom?: string;
}

/** The base is the frame that odometry moves: known by its name, or else by being the highest that moves. */
export function robotAbove(tf: TfBuffer, frame: string): RobotFrames {
  const frames = tf.ancestry(frame);
  const underOdom = frames.findIndex((name, i) => i > 0 && isOdomFrame(name)) - 1;
  const guesses = [underOdom, frames.findLastIndex(isBaseFrame), frames.findLastIndex((name) => tf.moves(name))];
  const index = guesses.find((guess) => guess >= 0) ?? frames.length - 1;
  return { base: frames[index], odom: frames.at(index + 1) };
}

/** The robots that have odometry on tf. */
export function movingRobots(tf: TfBuffer): RobotFrames[] {
  return tf.frames().flatMap((base) => {
    const odom = tf.ancestry(base).at(1);
    return odom !== undefined && isOdomFrame(odom) && tf.moves(base) ? { base, odom } : [];
  });
}
