// Works out from a bag, and from what the user said, how to set up the localizer for it.
import { InputError } from '../../errors.js';
import type { BagTopic } from '../../formats/bag/bag.js';
import type { TransformStamped } from '../../formats/messages.js';
import { holdsRanges } from '../../nodes/lidar-message.js';
import type { LocalizerParameters } from '../../nodes/localizer/localizer-parameters.js';
import { frameName, type TfBuffer } from '../../nodes/tf-buffer.js';
import {
  firstMessage,
  isBaseFrame,
  isWorldName,
  movingRobots,
  robotAbove,
  type RobotFrames,
  unstampedFrames,
} from './bag-frames.js';
import { surveyLidars } from './bag-lidars.js';
import { type GivenMount, placeLidars } from './bag-mounts.js';
import type { NamedBag, Role } from './bag-topics.js';
import {
  candidatesFor,
  chooseCompanion,
  findTopic,
  GNSS,
  IMU,
  LIDAR,
  namedTopic,
  NAV_SAT_FIX,
  ODOMETRY,
} from './bag-topics.js';

/** What is left out is found in the bag. An empty name turns that input off. */
export interface BagChoices {
  readonly scanTopics?: readonly string[];
  readonly imuTopic?: string;
  readonly odomTopic?: string;
  readonly gnssTopic?: string;
  /** The poses that the run is scored against must not help it. */
  readonly withheldTopics?: readonly string[];
  readonly baseFrame?: string;
  readonly odomFrame?: string;
  readonly mounts?: readonly GivenMount[];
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
  /** The IMU, the odometry and GNSS, where they are read from topics. */
  readonly companions: readonly BagTopic[];
  readonly tfTopics: readonly BagTopic[];
  readonly statics: TransformStamped[];
  /** These replace any transform that the bag has for the same frames. */
  readonly mounts: TransformStamped[];
  /** Whether the poses are the LiDAR's own, since nothing says where it is on the base. */
  readonly givesLidarPose: boolean;
  /** The topics, and the frames on tf, that take their log times as stamps. */
  readonly unstamped: Record<'topics' | 'frames', readonly string[]>;
  /** What is known of the run's health before it starts. */
  readonly findings: Record<'unused' | 'corrected' | 'problems', readonly string[]>;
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
  lidars: readonly BagTopic[],
  isWorld: (frame: string) => boolean,
): Promise<BagTopic | undefined> {
  const candidates: BagTopic[] = [];
  for (const topic of candidatesFor(source, ODOMETRY))
    if (!isWorld((await firstMessage(source, topic)).frame) && !/truth/.test(topic.name)) candidates.push(topic);
  return chooseCompanion(source, ODOMETRY, lidars, candidates);
}

/** Of a bag's many poses only those named for GNSS are taken, and a fix only where the map has a datum. */
async function chooseGnss(
  source: NamedBag,
  lidars: readonly BagTopic[],
  { parameters: { map_datum, global_frame_id }, choices }: ReplaySetup,
): Promise<{ gnss?: BagTopic; unused: string[] }> {
  const [usable, unused]: [BagTopic[], string[]] = [[], []];
  const withheld = choices.withheldTopics?.map((name) => findTopic(source, GNSS, name));
  for (const topic of candidatesFor(source, GNSS)) {
    if (withheld?.includes(topic) || /truth/.test(topic.name)) continue;
    if (topic.type === NAV_SAT_FIX && !map_datum) unused.push(`${topic.name} needs --datum to place the map on Earth.`);
    else if (topic.type === NAV_SAT_FIX) usable.push(topic);
    else if (/gnss|gps/i.test(topic.name) && (await firstMessage(source, topic)).frame === global_frame_id)
      usable.push(topic);
  }
  const gnss = chooseCompanion(source, GNSS, lidars, usable);
  return { gnss, unused: gnss ? [] : unused };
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
  if (base === undefined && found.odom === undefined) {
    const fallback =
      tf.frames().find(isBaseFrame) ?? (choices.mounts?.length ? setup.parameters.base_frame_id : undefined);
    if (robots.length === 1) [found] = robots;
    else if (robots.length === 0 && fallback && !isBaseFrame(found.base)) found = robotAbove(tf, fallback);
  }
  return { base: base ?? found.base, odom: named(choices.odomFrame, '--odom-frame', 'odom_frame_id') ?? found.odom };
}

export async function planReplay(source: NamedBag, setup: ReplaySetup, planarMap: boolean): Promise<ReplayPlan> {
  const { parameters: given, choices } = setup;
  const topicsInFile = (role: Role, ...names: (keyof LocalizerParameters)[]): string[] =>
    namedInFile(source, setup, (name) => findTopic(source, role, name) !== undefined, ...names);
  const mayBeWorld = (frame: string): boolean =>
    frame === given.global_frame_id || (isWorldName(frame) && frame !== choices.odomFrame);
  const scanTopics =
    choices.scanTopics ?? topicsInFile(LIDAR, 'scan_topic', 'points_topic', 'extra_scan_topics', 'extra_points_topics');
  const mounted = choices.mounts?.flatMap(({ frame }) => frame ?? []);
  const survey = await surveyLidars(source, { names: scanTopics.filter(Boolean), planarMap, mayBeWorld, mounted });
  const { tf, isWorld } = survey;
  const lidars = survey.lidars.map(({ topic }) => topic);
  const frames = survey.lidars.map(({ frame }) => frame);
  let { base, odom } = findRobot(source, setup, tf, frames.find((frame) => !mounted?.includes(frame)) ?? frames[0]);

  const imuTopic = choices.imuTopic ?? topicsInFile(IMU, 'imu_topic').at(0);
  const odomTopic = choices.odomTopic ?? (odom ? undefined : topicsInFile(ODOMETRY, 'odom_topic').at(0));
  let imu = imuTopic ? namedTopic(source, IMU, imuTopic) : undefined;
  if (imuTopic === undefined) imu = chooseCompanion(source, IMU, lidars);
  let odometry = odomTopic ? namedTopic(source, ODOMETRY, odomTopic) : undefined;
  if (odomTopic === undefined && !odom) odometry = await chooseOdometry(source, lidars, isWorld);
  if (odometry) {
    const { childFrame } = await firstMessage(source, odometry);
    if (!choices.baseFrame && childFrame && !tf.chain(base, childFrame)) base = childFrame;
  }
  if (odomTopic !== undefined || odometry) odom = '';
  const gnssTopic = choices.gnssTopic ?? topicsInFile(GNSS, 'gnss_pose_topic', 'gnss_fix_topic').sort().at(-1);
  const { gnss, unused } =
    gnssTopic === undefined
      ? await chooseGnss(source, lidars, setup)
      : { gnss: gnssTopic ? namedTopic(source, GNSS, gnssTopic) : undefined, unused: [] };
  const odometryFrom = odometry?.name ?? (odom ? `tf (${odom})` : 'none');
  const scanNames = lidars.map(({ name }) => name).join(' and ');
  const { transforms: mounts, looseFrame } = placeLidars(source.path, tf, base, frames, choices.mounts ?? []);
  const companions = [imu, odometry].flatMap((topic) => topic ?? []);
  const unstamped = survey.lidars.filter(({ isUnstamped }) => isUnstamped).map(({ topic }) => topic.name);
  for (const topic of companions) if ((await firstMessage(source, topic)).isUnstamped) unstamped.push(topic.name);
  const usedFrames = frames.flatMap((frame) => tf.ancestry(frame));
  const stuckFrames = (await unstampedFrames(source, survey.tfTopics)).filter((frame) => usedFrames.includes(frame));
  const looseText =
    `No transform from ${base} to ${looseFrame} in the bag, so the poses are those of ${looseFrame}, the LiDAR's ` +
    `frame, and not of ${base}. --mount can give it.`;

  const namesOf = (ranges: boolean): string[] =>
    lidars.flatMap(({ name, type }) => (holdsRanges(type) === ranges ? name : []));
  const framePart =
    looseFrame === undefined ? `Base: ${base}` : `Poses of: ${looseFrame || '""'}, the LiDAR's own frame`;
  return {
    parameters: {
      ...given,
      base_frame_id: looseFrame ?? base,
      odom_frame_id: odom ?? given.odom_frame_id,
      tf_broadcast: false,
      scan_topic: '',
      points_topic: '',
      extra_scan_topics: namesOf(true),
      extra_points_topics: namesOf(false),
      imu_topic: imu?.name ?? '',
      odom_topic: odometry?.name ?? '',
      gnss_pose_topic: gnss && gnss.type !== NAV_SAT_FIX ? gnss.name : '',
      gnss_fix_topic: gnss?.type === NAV_SAT_FIX ? gnss.name : '',
    },
    summary: `Scans: ${scanNames}. ${framePart}. Odometry: ${odometryFrom}. IMU: ${imu?.name ?? 'none'}.${gnss ? ` GNSS: ${gnss.name}.` : ''}`,
    lidars,
    companions: gnss ? [...companions, gnss] : companions,
    tfTopics: survey.tfTopics,
    statics: survey.statics,
    mounts,
    givesLidarPose: looseFrame !== undefined,
    unstamped: { topics: unstamped, frames: stuckFrames },
    findings: {
      unused: [...survey.unused, ...unused],
      corrected: [...unstamped, ...stuckFrames.map((frame) => `tf for ${frame}`)].map(
        (name) => `Stamps on ${name} are zero or stuck, so the bag's log times are used instead.`,
      ),
      problems: looseFrame === undefined ? [] : [looseText],
    },
    isWorld,
    startSeconds: Math.min(...survey.lidars.map(({ logSeconds }) => logSeconds)),
  };
}
