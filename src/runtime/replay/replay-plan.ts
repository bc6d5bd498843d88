// Works out from a bag, and from what the user said, how to set up the localizer for it.
import { InputError } from '../../errors.js';
import type { BagTopic } from '../../formats/bag/bag.js';
import { toTransformMessage } from '../../formats/conversions.js';
import { toTime, type TransformStamped } from '../../formats/messages.js';
import { IDENTITY } from '../../geometry/pose.js';
import { LASER_SCAN, POINT_CLOUD } from '../../nodes/lidar-message.js';
import type { LocalizerParameters } from '../../nodes/localizer/localizer-parameters.js';
import { frameName, type TfBuffer } from '../../nodes/tf-buffer.js';
import type { FirstMessage, RobotFrames } from './bag-frames.js';
import { firstMessage, isWorldFrame, movingRobots, robotAbove, surveyFrames } from './bag-frames.js';
import type { NamedBag, Role } from './bag-topics.js';
import {
  candidatesFor,
  chooseCompanion,
  chooseLidars,
  chooseTfTopics,
  findTopic,
  IMU,
  LIDAR,
  namedTopic,
  ODOMETRY,
} from './bag-topics.js';

/** What is left out is found in the bag. An empty name turns that input off. */
export interface BagChoices {
  readonly scanTopics?: readonly string[];
  readonly imuTopic?: string;
  readonly odomTopic?: string;
  readonly baseFrame?: string;
  readonly odomFrame?: string;
}

/** The choices beat the parameter file, and both beat what is found in the bag. */
export interface ReplaySetup {
  readonly choices: BagChoices;
  readonly parameters: LocalizerParameters;
  /** The parameters that the user set. */
  readonly namesInFile: readonly string[];
}

export interface ReplayPlan {
  /** One line for the user. */
  readonly summary: string;
  readonly parameters: LocalizerParameters;
  readonly lidars: readonly BagTopic[];
  /** The IMU and the odometry, where they are read from topics. */
  readonly companions: readonly BagTopic[];
  readonly tfTopics: readonly BagTopic[];
  readonly statics: TransformStamped[];
  readonly isWorld: (frame: string) => boolean;
  /** The log time of the first scan. */
  readonly startSeconds: number;
}

/** A robot's parameter file may name what was not recorded, so only the names that the bag has are taken. */
function namedInFile(
  { path, log }: NamedBag,
  { parameters, namesInFile }: ReplaySetup,
  isInBag: (value: string) => boolean,
  ...names: (keyof LocalizerParameters)[]
): string[] {
  return names
    .filter((name) => namesInFile.includes(name))
    .flatMap((name) =>
      [parameters[name]]
        .flat()
        .map(String)
        .filter((value) => {
          if (value === '' || isInBag(value)) return true;
          log.warn(`Parameter ${name} names ${value}, which is not in ${path}.`);
          return false;
        }),
    );
}

async function chooseOdometry(
  source: NamedBag,
  lidar: BagTopic,
  isWorld: (frame: string) => boolean,
): Promise<BagTopic | undefined> {
  const candidates: BagTopic[] = [];
  for (const topic of candidatesFor(source, ODOMETRY))
    if (!isWorld((await firstMessage(source, topic)).frame) && !/truth/.test(topic.name)) candidates.push(topic);
  return chooseCompanion(source, ODOMETRY, lidar, candidates);
}

function findRobot(source: NamedBag, setup: ReplaySetup, tf: TfBuffer, lidarFrame: string): RobotFrames {
  const { choices } = setup;
  const known = [...new Set([...tf.frames(), lidarFrame])];
  const named = (frame: string | undefined, flag: string, parameter: keyof LocalizerParameters): string | undefined => {
    if (frame === undefined) return namedInFile(source, setup, (name) => known.includes(name), parameter).at(0);
    if (frame === '' || known.includes(frameName(frame))) return frameName(frame);
    throw new InputError(`${source.path}: no frame ${frame}; ${flag} can be ${known.join(', ')}`);
  };
  const base = named(choices.baseFrame, '--base-frame', 'base_frame_id') || undefined;
  let found = robotAbove(tf, base ?? lidarFrame);
  const robots = movingRobots(tf);
  if (base === undefined && found.odom === undefined && robots.length === 1) [found] = robots;
  return { base: base ?? found.base, odom: named(choices.odomFrame, '--odom-frame', 'odom_frame_id') ?? found.odom };
}

/** A lone LiDAR that tf does not place is taken to be the base, which is true of the poses that result. */
function assumeMount(
  source: NamedBag,
  tf: TfBuffer,
  base: string,
  lidars: readonly FirstMessage[],
): TransformStamped[] {
  const loose = lidars.filter(({ frame }) => !tf.chain(base, frame));
  if (loose.length === 0) return [];
  const { frame } = loose[0];
  if (lidars.some((lidar) => lidar.frame !== frame))
    throw new InputError(`${source.path}: no transform from ${base} to ${frame}; name one LiDAR with --scan-topic`);
  source.log.warn(`No transform from ${base} to ${frame} in the bag, so the LiDAR is taken to be at the base.`);
  const root = tf.ancestry(frame).at(-1) ?? frame;
  const transform = toTransformMessage(tf.chain(frame, root)?.at(0) ?? IDENTITY);
  return [{ header: { stamp: toTime(0), frame_id: base }, child_frame_id: root, transform }];
}

export async function planReplay(source: NamedBag, setup: ReplaySetup, planarMap: boolean): Promise<ReplayPlan> {
  const { parameters: given, choices } = setup;
  const topicsInFile = (role: Role, ...names: (keyof LocalizerParameters)[]): string[] =>
    namedInFile(source, setup, (name) => findTopic(source, role, name) !== undefined, ...names);
  const isWorld = (frame: string): boolean =>
    frame === given.global_frame_id || (isWorldFrame(frame) && frame !== choices.odomFrame);
  const scanTopics =
    choices.scanTopics ?? topicsInFile(LIDAR, 'scan_topic', 'points_topic', 'extra_scan_topics', 'extra_points_topics');
  const lidars = chooseLidars(source, scanTopics.filter(Boolean), planarMap);
  const firstScans: FirstMessage[] = [];
  for (const lidar of lidars) firstScans.push(await firstMessage(source, lidar));
  const tfTopics = chooseTfTopics(source, lidars[0]);
  const { tf, statics } = await surveyFrames(source, tfTopics, firstScans, isWorld);
  let { base, odom } = findRobot(source, setup, tf, firstScans[0].frame);

  const imuTopic = choices.imuTopic ?? topicsInFile(IMU, 'imu_topic').at(0);
  const odomTopic = choices.odomTopic ?? (odom ? undefined : topicsInFile(ODOMETRY, 'odom_topic').at(0));
  let imu = imuTopic ? namedTopic(source, IMU, imuTopic) : undefined;
  if (imuTopic === undefined) imu = chooseCompanion(source, IMU, lidars[0]);
  let odometry = odomTopic ? namedTopic(source, ODOMETRY, odomTopic) : undefined;
  if (odomTopic === undefined && !odom) odometry = await chooseOdometry(source, lidars[0], isWorld);
  if (odometry) {
    const { childFrame } = await firstMessage(source, odometry);
    if (!choices.baseFrame && childFrame && !tf.chain(base, childFrame)) base = childFrame;
  }
  if (odomTopic !== undefined || odometry) odom = '';
  const odometryFrom = odometry?.name ?? (odom ? `tf (${odom})` : 'none');
  const scanNames = lidars.map(({ name }) => name).join(' and ');

  const namesOf = (type: string): string[] => lidars.filter((lidar) => lidar.type === type).map(({ name }) => name);
  return {
    parameters: {
      ...given,
      base_frame_id: base,
      odom_frame_id: odom ?? given.odom_frame_id,
      tf_broadcast: false,
      scan_topic: '',
      points_topic: '',
      extra_scan_topics: namesOf(LASER_SCAN),
      extra_points_topics: namesOf(POINT_CLOUD),
      imu_topic: imu?.name ?? '',
      odom_topic: odometry?.name ?? '',
    },
    summary: `Scans: ${scanNames}. Base: ${base}. Odometry: ${odometryFrom}. IMU: ${imu?.name ?? 'none'}.`,
    lidars,
    companions: [imu, odometry].flatMap((topic) => topic ?? []),
    tfTopics,
    statics: [...statics, ...assumeMount(source, tf, base, firstScans)],
    isWorld,
    startSeconds: Math.min(...firstScans.map(({ logSeconds }) => logSeconds)),
  };
}
