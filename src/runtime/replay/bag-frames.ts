// Reads the start of a bag to learn how the robot is put together: its base, its odometry, and what is mounted where.
import { InputError } from '../../errors.js';
import type { BagTopic } from '../../formats/bag/bag.js';
import { type Header, type TFMessage, type TransformStamped } from '../../formats/messages.js';
import { frameName, TfBuffer } from '../../nodes/tf-buffer.js';
import { isStaticTf, type NamedBag } from './bag-topics.js';

/** How long after the first scan a moving frame may first appear. */
const SURVEY_SECONDS = 10;

const isNamed = (pattern: RegExp) => (frame: string) => pattern.test(frame.slice(frame.lastIndexOf('/') + 1));
const isOdomFrame = isNamed(/odom/i);
const isBaseFrame = isNamed(/base_(link|footprint)$/);
/** A pose in such a frame is some localizer's answer, or the truth, and must not steer ours. */
export const isWorldFrame = isNamed(/^(map|world|earth|utm)$/);

export interface FirstMessage {
  readonly frame: string;
  /** Of an Odometry message. */
  readonly childFrame: string;
  readonly logSeconds: number;
}

export async function firstMessage({ bag, path }: NamedBag, topic: BagTopic): Promise<FirstMessage> {
  for await (const { message, logSeconds } of bag.messages([topic.name])) {
    const { header, child_frame_id = '' } = message as { header: Header; child_frame_id?: string };
    return { frame: frameName(header.frame_id), childFrame: frameName(child_frame_id), logSeconds };
  }
  throw new InputError(`${path}: no messages on ${topic.name}`);
}

export interface FrameSurvey {
  readonly tf: TfBuffer;
  /** Live these are latched, so a replay has them from the start. */
  readonly statics: TransformStamped[];
}

export async function surveyFrames(
  { bag }: NamedBag,
  tfTopics: readonly BagTopic[],
  lidars: readonly FirstMessage[],
  isWorld: (frame: string) => boolean = isWorldFrame,
): Promise<FrameSurvey> {
  const tf = new TfBuffer();
  const statics = new Map<string, TransformStamped>();
  const untilSeconds = Math.max(...lidars.map(({ logSeconds }) => logSeconds)) + SURVEY_SECONDS;
  let staticsToCome = tfTopics.reduce((sum, { name, count }) => sum + (isStaticTf(name) ? count : 0), 0);
  const messages = tfTopics.length > 0 ? bag.messages(tfTopics.map(({ name }) => name)) : [];
  for await (const { topic, message, logSeconds } of messages) {
    const isStatic = isStaticTf(topic);
    if (isStatic) staticsToCome--;
    tf.addMessage(message as TFMessage, isStatic, {
      ignoresParent: isWorld,
      onAccepted: (link) => {
        if (isStatic && !statics.has(link.child)) statics.set(link.child, link.message);
      },
    });
    if (logSeconds > untilSeconds && staticsToCome <= 0) break;
    if (lidars.every(({ frame }) => tf.ancestry(frame).some(isOdomFrame))) break;
  }
  return { tf, statics: [...statics.values()] };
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
