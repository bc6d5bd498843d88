// Chooses which of a bag's topics feed the localizer.
import { InputError } from '../../errors.js';
import type { Bag, BagTopic } from '../../formats/bag/bag.js';
import type { Log } from '../../log.js';
import { LASER_SCAN, POINT_CLOUD } from '../../nodes/lidar-message.js';

/** An open bag, with the path that messages about it name. */
export interface NamedBag {
  readonly bag: Bag;
  readonly path: string;
  readonly log: Log;
}

export interface Role {
  readonly what: string;
  readonly flag: string;
  readonly types: readonly string[];
}

export const LIDAR: Role = { what: 'LiDAR', flag: '--scan-topic', types: [LASER_SCAN, POINT_CLOUD] };
export const IMU: Role = { what: 'IMU', flag: '--imu-topic', types: ['sensor_msgs/msg/Imu'] };
export const ODOMETRY: Role = { what: 'odometry', flag: '--odom-topic', types: ['nav_msgs/msg/Odometry'] };
const TF_TYPES = ['tf2_msgs/msg/TFMessage'];
const TOPICS_LISTED = 8;

const absolute = (name: string): string => (name.startsWith('/') ? name : `/${name}`);
const partsOf = ({ name }: BagTopic): string[] => name.split('/').filter(Boolean);
const namespaceOf = ({ name }: BagTopic): string => absolute(name).replace(/[^/]*$/, '');

function list(topics: readonly BagTopic[]): string {
  const names = topics.slice(0, TOPICS_LISTED).map(({ name }) => name);
  return names.join(', ') + (topics.length > TOPICS_LISTED ? ', ...' : '') || 'none';
}

export const candidatesFor = ({ bag }: NamedBag, { types }: Pick<Role, 'types'>): BagTopic[] =>
  bag.topics.filter(({ type, count }) => types.includes(type) && count > 0);

export const findTopic = (source: NamedBag, role: Role, name: string): BagTopic | undefined =>
  candidatesFor(source, role).find((candidate) => absolute(candidate.name) === absolute(name));

export function namedTopic(source: NamedBag, role: Role, name: string): BagTopic {
  const topic = findTopic(source, role, name);
  if (topic) return topic;
  const candidates = candidatesFor(source, role);
  throw new InputError(`${source.path}: no ${role.what} messages on ${name}; ${role.flag} can be ${list(candidates)}`);
}

function sayChoice({ log }: NamedBag, role: Role, chosen: BagTopic, candidates: readonly BagTopic[]): BagTopic {
  const others = candidates.filter((topic) => topic !== chosen);
  if (others.length > 0)
    log.info(`Taking the ${role.what} from ${chosen.name}; ${role.flag} can choose ${list(others)}.`);
  return chosen;
}

/** The named ones; or the only one; or the only one that suits the map, or has the usual name. */
export function chooseLidars(source: NamedBag, names: readonly string[], planarMap: boolean): BagTopic[] {
  if (names.length > 0) return [...new Set(names.map((name) => namedTopic(source, LIDAR, name)))];
  const candidates = candidatesFor(source, LIDAR);
  if (candidates.length === 0)
    throw new InputError(
      `${source.path}: no LaserScan or PointCloud2 messages; its topics are ${list(source.bag.topics)}`,
    );
  const suited = candidates.filter(({ type }) => type === (planarMap ? LASER_SCAN : POINT_CLOUD));
  const pool = suited.length > 0 ? suited : candidates;
  const usual = pool.filter((topic) => /^(scan|points)$/.test(partsOf(topic).at(-1) ?? ''));
  const best = [pool, usual, usual.filter((topic) => partsOf(topic).length === 1)].find(({ length }) => length === 1);
  if (best) return [sayChoice(source, LIDAR, best[0], candidates)];
  throw new InputError(`${source.path}: several LiDAR topics (${list(candidates)}); choose with ${LIDAR.flag}`);
}

/** Leaves out what belongs to another robot: one whose LiDAR is in another top-level namespace. */
function onRobotOf(source: NamedBag, lidar: BagTopic, topics: readonly BagTopic[]): BagTopic[] {
  const robotOf = (topic: BagTopic): string | undefined => partsOf(topic).slice(0, -1).at(0);
  const otherRobots = candidatesFor(source, LIDAR)
    .map(robotOf)
    .filter((robot) => robot !== undefined && robot !== robotOf(lidar));
  return topics.filter((topic) => !otherRobots.includes(robotOf(topic)));
}

/** An optional input. The one nearest the LiDAR's namespace wins, and then the one with the shortest name. */
export function chooseCompanion(
  source: NamedBag,
  role: Role,
  lidar: BagTopic,
  candidates = candidatesFor(source, role),
): BagTopic | undefined {
  const beside = (topic: BagTopic): number => Number(namespaceOf(topic).startsWith(namespaceOf(lidar)));
  const [chosen] = onRobotOf(source, lidar, candidates).sort(
    (a, b) => beside(b) - beside(a) || a.name.length - b.name.length,
  );
  return chosen && sayChoice(source, role, chosen, candidates);
}

export const isStaticTf = (topicName: string): boolean => topicName.endsWith('tf_static');

export function chooseTfTopics(source: NamedBag, lidar: BagTopic): BagTopic[] {
  const named = candidatesFor(source, { types: TF_TYPES }).filter(({ name }) => /(^|\/)tf(_static)?$/.test(name));
  return onRobotOf(source, lidar, named);
}
