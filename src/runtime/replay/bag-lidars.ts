// Chooses a bag's LiDARs: every sensor of one robot that can serve the map, and each once, however many topics it has.
import { InputError } from '../../errors.js';
import type { BagTopic } from '../../formats/bag/bag.js';
import { MAX_SCAN_POINTS, oversizedScanText } from '../../formats/limits.js';
import { toSeconds } from '../../formats/messages.js';
import { IDENTITY, metresBetween, radiansBetween, rotate } from '../../geometry/pose.js';
import { DEGREE } from '../../geometry/scalars.js';
import { decodeLidar, holdsRanges, type LidarMessage, type LidarReturns, sizeOf } from '../../nodes/lidar-message.js';
import type { TfBuffer } from '../../nodes/tf-buffer.js';
import { areLevel, areTwins, type TwinFrames } from '../../nodes/twins.js';
import type { FirstMessage, FrameSurvey } from './bag-frames.js';
import { firstMessage, isBaseFrame, isOdomFrame, robotAbove, surveyFrames } from './bag-frames.js';
import type { NamedBag } from './bag-topics.js';
import {
  allTfTopics,
  candidatesFor,
  chooseTfTopics,
  LIDAR,
  list,
  namedTopic,
  partsOf,
  topNamespaceOf,
} from './bag-topics.js';

/** A LiDAR that is spinning up sends empty scans. */
const MOST_SAMPLED = 30;
/** A 2D LiDAR that is tilted by more sees the floor, not the map's walls. */
const LEVEL_COSINE = Math.cos(15 * DEGREE);
/** A topic with this many times the points holds whole sweeps, where the other has segments or has been thinned. */
const FULLER = 1.5;
/** In metres and radians. */
const SAME_MOUNT = 0.01;
/** Bumpers and sonar rings are sent as clouds too. */
const LEAST_POINTS = 30;
/** A copy of a LiDAR's sweeps shares some of its first so many stamps. */
const STAMPS_COMPARED = 10;

export interface BagLidar extends FirstMessage {
  readonly topic: BagTopic;
}

interface Candidate extends BagLidar {
  /** An early sweep. Absent if none can be read. */
  readonly sample?: LidarReturns & { readonly stamp: number };
}

export interface LidarSurvey extends FrameSurvey {
  readonly lidars: readonly BagLidar[];
  /** Why each other topic is left out. */
  readonly unused: readonly string[];
  readonly tfTopics: readonly BagTopic[];
}

export interface LidarChoices {
  /** If there are any, they are used and no others. */
  readonly names: readonly string[];
  readonly planarMap: boolean;
  readonly mayBeWorld?: (frame: string) => boolean;
  /** The frames whose mounts the user gives. */
  readonly mounted?: readonly string[];
}

/** Live, a scan over the limit can only be skipped. A bag with one is refused. */
export function refuseOversized({ path }: NamedBag, topicName: string, message: LidarMessage): void {
  const points = sizeOf(message);
  if (points > MAX_SCAN_POINTS) throw new InputError(`${path}: ${oversizedScanText(topicName, points)}`);
}

/** The survey that follows may unpack many scans. */
async function checkFirstScan(source: NamedBag, { name }: BagTopic): Promise<void> {
  for await (const { message } of source.bag.messages([name]))
    return refuseOversized(source, name, message as LidarMessage);
}

/** The first sweep with returns, from `fromStamp` on. */
async function sampleOf({ bag }: NamedBag, topic: BagTopic, fromStamp = -Infinity): Promise<Candidate['sample']> {
  let sample: Candidate['sample'];
  let count = 0;
  for await (const entry of bag.messages([topic.name])) {
    const message = entry.message as LidarMessage;
    try {
      sample = { ...decodeLidar(message), stamp: toSeconds(message.header.stamp) };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
    if ((sample && sample.points.length > 0 && sample.stamp >= fromStamp) || ++count >= MOST_SAMPLED) break;
  }
  return sample;
}

const hasUsualName = (topic: BagTopic): boolean => /^(scan|points)$/.test(partsOf(topic).at(-1) ?? '');

/** Where the topics may be of several robots: the only one that suits the map, or has the usual name. */
function likeliest({ path }: NamedBag, topics: readonly BagTopic[], planarMap: boolean): BagTopic {
  const suited = topics.filter(({ type }) => holdsRanges(type) === planarMap);
  const pool = suited.length > 0 ? suited : topics;
  const usual = pool.filter(hasUsualName);
  const best = [pool, usual, usual.filter((topic) => partsOf(topic).length === 1)].find(({ length }) => length === 1);
  if (best) return best[0];
  throw new InputError(
    `${path}: several LiDAR topics that tf does not put on one robot (${list(topics)}); choose with ${LIDAR.flag}`,
  );
}

/** Of two topics of one kind from one sensor. */
function isBetterCopy(a: Candidate, b: Candidate): boolean {
  const [sizeA, sizeB] = [a, b].map(({ sample }) => sample?.points.length ?? 0);
  const isCutShort = (one: Candidate, other: Candidate): boolean =>
    FULLER * one.topic.count * (one.sample?.points.length ?? 0) <
      other.topic.count * (other.sample?.points.length ?? 0) && FULLER * one.topic.count < other.topic.count;
  const isLaterEcho = ({ topic }: Candidate): boolean => /(last|most_intense|2)$/.test(topic.name);
  const leads = [
    Number(isCutShort(b, a)) - Number(isCutShort(a, b)),
    Number(hasUsualName(a.topic)) - Number(hasUsualName(b.topic)),
    Number(sizeA > FULLER * sizeB) - Number(sizeB > FULLER * sizeA),
    Number(a.sample?.offsetSeconds !== undefined) - Number(b.sample?.offsetSeconds !== undefined),
    Number(isLaterEcho(b)) - Number(isLaterEcho(a)),
    b.topic.name.length - a.topic.name.length,
  ];
  return (leads.find((lead) => lead !== 0) ?? 0) > 0;
}

/** The candidates that are left, and why the others have gone. */
class Shortlist {
  readonly unused: string[] = [];

  constructor(public left: readonly Candidate[]) {}

  /** Leaves out those that have a reason, unless all have. */
  drop(reasonOf: (candidate: Candidate) => string | false | undefined): void {
    const reasons = this.left.map(reasonOf);
    if (reasons.every(Boolean)) return;
    this.unused.push(...this.left.flatMap(({ topic }, i) => (reasons[i] ? `${topic.name} ${reasons[i]}.` : [])));
    this.left = this.left.filter((_, i) => !reasons[i]);
  }
}

function dropUnsuited(
  shortlist: Shortlist,
  { tf, isWorld }: FrameSurvey,
  { planarMap, mounted = [] }: LidarChoices,
): void {
  shortlist.drop(({ sample }) => !sample && "can't be read as points");
  shortlist.drop(
    ({ topic, sample }) =>
      ((!holdsRanges(topic.type) && (sample?.points.length ?? 0) < 3 * LEAST_POINTS) ||
        /radar|sonar/i.test(topic.name)) &&
      'is no LiDAR',
  );
  shortlist.drop(
    ({ frame }) => (isWorld(frame) || isOdomFrame(frame)) && `is in the frame ${frame}, so it is no sensor's`,
  );
  shortlist.drop(({ frame, topic }) => /optical|camera|depth/i.test(frame + topic.name) && 'is from a camera');
  shortlist.drop(({ sample }) => !planarMap && sample?.planar && 'is one plane, and a point map needs a 3D LiDAR');
  shortlist.drop(({ frame }) => {
    const { base, odom } = robotAbove(tf, frame);
    const isPlaced = odom !== undefined || isBaseFrame(base) || mounted.includes(frame);
    return !isPlaced && `has no transform from the base to its frame ${frame}; --mount can give one`;
  });
  shortlist.drop(({ frame, sample }) => {
    const mount = tf.chain(robotAbove(tf, frame).base, frame)?.at(Infinity);
    const isTilted = mount && Math.abs(rotate(mount.orientation, [0, 0, 1])[2]) < LEVEL_COSINE;
    return sample?.planar && isTilted && !mounted.includes(frame) && "is one plane, and tilted from the map's";
  });
}

async function firstStamps({ bag }: NamedBag, { topic }: Candidate): Promise<number[]> {
  const stamps: number[] = [];
  for await (const { message } of bag.messages([topic.name]))
    if (stamps.push(toSeconds((message as LidarMessage).header.stamp)) >= STAMPS_COMPARED) break;
  return stamps;
}

async function dropCopies(source: NamedBag, shortlist: Shortlist, tf: TfBuffer, planarMap: boolean): Promise<void> {
  const kindOf = ({ topic }: Candidate): boolean => holdsRanges(topic.type);
  const stamps = new Map<Candidate, number[]>();
  for (const one of shortlist.left) stamps.set(one, await firstStamps(source, one));
  const shareStamps = (a: Candidate, b: Candidate): boolean =>
    stamps.get(a)?.some((stamp) => stamps.get(b)?.includes(stamp)) ?? false;
  const shareMount = (a: Candidate, b: Candidate): boolean => {
    const aFromB = tf.chain(a.frame, b.frame)?.at(Infinity);
    return aFromB !== undefined && metresBetween(aFromB, IDENTITY) + radiansBetween(aFromB, IDENTITY) < SAME_MOUNT;
  };
  shortlist.drop((one) => {
    const isPart = (other: Candidate): boolean =>
      !isBaseFrame(other.frame) && (kindOf(other) === kindOf(one) || (!kindOf(one) && one.sample?.planar === true));
    const part = isBaseFrame(one.frame) && shortlist.left.find(isPart);
    return part && `is in the base's frame, so it was made from topics such as ${part.topic.name}`;
  });
  shortlist.drop((one) => {
    // Livox's driver gives several LiDARs' clouds in one frame.
    const isCopy = (other: Candidate): boolean =>
      kindOf(other) === kindOf(one) && shareMount(one, other) && (kindOf(one) || shareStamps(one, other));
    const best = shortlist.left.filter(isCopy).reduce((a, b) => (isBetterCopy(b, a) ? b : a));
    return best !== one && `is from the same LiDAR as ${best.topic.name}`;
  });
  for (const cloud of shortlist.left.filter((one) => !kindOf(one))) {
    const framesOf = ({ frame }: Candidate): TwinFrames => {
      return { tf, base: robotAbove(tf, cloud.frame).base, ofRanges: frame, ofCloud: cloud.frame };
    };
    const ranges = shortlist.left.find(
      (one) => kindOf(one) && (tf.chain(one.frame, cloud.frame) ? areTwins(framesOf(one)) : shareStamps(one, cloud)),
    );
    if (!ranges) continue;
    const stamp = Math.max(ranges.sample?.stamp ?? 0, cloud.sample?.stamp ?? 0);
    const [slice, whole] = [await sampleOf(source, ranges.topic, stamp), await sampleOf(source, cloud.topic, stamp)];
    const isLevel = planarMap && slice && whole && areLevel(slice, whole, framesOf(ranges));
    const [kept, dropped] = isLevel ? [ranges, cloud] : [cloud, ranges];
    shortlist.drop(
      (one) => one === dropped && `is from the same LiDAR as ${kept.topic.name}, which suits the map better`,
    );
  }
}

function candidateTopics(source: NamedBag, planarMap: boolean): BagTopic[] {
  const { bag, path } = source;
  const topics = candidatesFor(source, LIDAR);
  if (topics.length === 0) {
    const packets = bag.topics.find(({ type }) =>
      /\/(VelodyneScan|PacketMsg|UdpFrame|\w*Packet|rslidarScan)$/.test(type),
    );
    const hint = packets
      ? `; ${packets.name} holds raw packets, so play it through its driver and record the points`
      : '';
    throw new InputError(
      `${path}: no LaserScan, point cloud or Livox messages; its topics are ${list(bag.topics)}${hint}`,
    );
  }
  // A namespace with a tf tree of its own is a robot of its own.
  const trees = allTfTopics(source).map(topNamespaceOf);
  const treeOf = (topic: BagTopic): string | undefined => trees.find((tree) => tree === topNamespaceOf(topic));
  if (new Set(trees).size <= 1 || new Set(topics.map(treeOf)).size === 1) return topics;
  const tree = treeOf(likeliest(source, topics, planarMap));
  return topics.filter((topic) => treeOf(topic) === tree);
}

export async function surveyLidars(source: NamedBag, choices: LidarChoices): Promise<LidarSurvey> {
  const { names, planarMap, mounted = [] } = choices;
  const named = [...new Set(names.map((name) => namedTopic(source, LIDAR, name)))];
  const topics = named.length > 0 ? named : candidateTopics(source, planarMap);
  const isChoice = named.length === 0 && topics.length > 1;
  const candidates: Candidate[] = [];
  for (const topic of topics) {
    if (!isChoice) await checkFirstScan(source, topic);
    const sample = isChoice ? await sampleOf(source, topic) : undefined;
    candidates.push({ ...(await firstMessage(source, topic)), topic, sample });
  }
  const tfTopics = chooseTfTopics(source, topics);
  const survey = await surveyFrames(source, tfTopics, candidates, choices.mayBeWorld);
  const shortlist = new Shortlist(candidates);
  if (isChoice) {
    dropUnsuited(shortlist, survey, choices);
    await dropCopies(source, shortlist, survey.tf, planarMap);
    const placed = shortlist.left.filter(({ frame }) => !mounted.includes(frame));
    const baseOf = ({ frame }: Candidate): string => robotAbove(survey.tf, frame).base;
    if (new Set(placed.map(baseOf)).size > 1) {
      const best = likeliest(
        source,
        placed.map(({ topic }) => topic),
        planarMap,
      );
      const [base] = placed.filter(({ topic }) => topic === best).map(baseOf);
      shortlist.drop(
        (one) => placed.includes(one) && baseOf(one) !== base && `has no transform to ${best.name}'s robot`,
      );
    }
  }
  return { ...survey, lidars: shortlist.left, unused: shortlist.unused, tfTopics };
}
