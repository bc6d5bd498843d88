// Chooses which of a bag's topics feed the localizer.
import { InputError } from '../../errors.js';
import type { Bag, BagTopic } from '../../formats/bag/bag.js';
import type { Log } from '../../log.js';
import { isLidarType } from '../../nodes/lidar-message.js';

/** An open bag, with the path that messages about it name. */
export interface NamedBag {
  readonly bag: Bag;
  readonly path: string;
  readonly log: Log;
}

export interface Role {
  readonly what: string;
  readonly flag: string;
  readonly takes: (type: string) => boolean;
}

export const oneOf =
  (...types: string[]) =>
  (type: string): boolean =>
    types.includes(type);

export const LIDAR: Role = { what: 'LiDAR', flag: '--scan-topic', takes: isLidarType };
export const IMU: Role = { what: 'IMU', flag: '--imu-topic', takes: oneOf('sensor_msgs/msg/Imu') };
export const ODOMETRY: Role = { what: 'odometry', flag: '--odom-topic', takes: oneOf('nav_msgs/msg/Odometry') };
export const NAV_SAT_FIX = 'sensor_msgs/msg/NavSatFix';
export const GNSS: Role = {
  what: 'GNSS',
  flag: '--gnss-topic',
  takes: oneOf(NAV_SAT_FIX, 'geometry_msgs/msg/PoseWithCovarianceStamped'),
};
const TOPICS_LISTED = 8;

const absolute = (name: string): string => (name.startsWith('/') ? name : `/${name}`);
export const partsOf = ({ name }: BagTopic): string[] => name.split('/').filter(Boolean);
const namespaceOf = ({ name }: BagTopic): string => absolute(name).replace(/[^/]*$/, '');

export function list(topics: readonly BagTopic[]): string {
  const names = topics.slice(0, TOPICS_LISTED).map(({ name }) => name);
  return names.join(', ') + (topics.length > TOPICS_LISTED ? ', ...' : '') || 'none';
}

export const candidatesFor = ({ bag }: NamedBag, { takes }: Pick<Role, 'takes'>): BagTopic[] =>
  bag.topics.filter(({ type, count }) => takes(type) && count > 0);

export const findTopic = (source: NamedBag, role: Role, name: string): BagTopic | undefined =>
  candidatesFor(source, role).find((candidate) => absolute(candidate.name) === absolute(name));

export function namedTopic(source: NamedBag, role: Role, name: string): BagTopic {
  const topic = findTopic(source, role, name);
  if (topic) return topic;
  const candidates = candidatesFor(source, role);
  throw new InputError(`${source.path}: no ${role.what} messages on ${name}; ${role.flag} can be ${list(candidates)}`);
}

export function sayChoice({ log }: NamedBag, role: Role, chosen: BagTopic, candidates: readonly BagTopic[]): BagTopic {
  const others = candidates.filter((topic) => topic !== chosen);
  if (others.length > 0)
    log.info(`Taking the ${role.what} from ${chosen.name}; ${role.flag} can choose ${list(others)}.`);
  return chosen;
}

export const topNamespaceOf = (topic: BagTopic): string | undefined => partsOf(topic).slice(0, -1).at(0);

/** Leaves out what belongs to another robot: one whose LiDAR is in another top-level namespace. */
function onRobotOf(source: NamedBag, lidars: readonly BagTopic[], topics: readonly BagTopic[]): BagTopic[] {
  const own = lidars.map(topNamespaceOf);
  const otherRobots = candidatesFor(source, LIDAR)
    .map(topNamespaceOf)
    .filter((robot) => robot !== undefined && !own.includes(robot));
  return topics.filter((topic) => !otherRobots.includes(topNamespaceOf(topic)));
}

/** An optional input. The one nearest the first LiDAR's namespace wins, and then the one with the shortest name. */
export function chooseCompanion(
  source: NamedBag,
  role: Role,
  lidars: readonly BagTopic[],
  candidates = candidatesFor(source, role),
): BagTopic | undefined {
  const beside = (topic: BagTopic): number => Number(namespaceOf(topic).startsWith(namespaceOf(lidars[0])));
  const [chosen] = onRobotOf(source, lidars, candidates).sort(
    (a, b) => beside(b) - beside(a) || a.name.length - b.name.length,
  );
  return chosen && sayChoice(source, role, chosen, candidates);
}

export const isStaticTf = (topicName: string): boolean => topicName.endsWith('tf_static');

export const allTfTopics = (source: NamedBag): BagTopic[] =>
  candidatesFor(source, { takes: oneOf('tf2_msgs/msg/TFMessage') }).filter(({ name }) =>
    /(^|\/)tf(_static)?$/.test(name),
  );

export const chooseTfTopics = (source: NamedBag, lidars: readonly BagTopic[]): BagTopic[] =>
  onRobotOf(source, lidars, allTfTopics(source));
