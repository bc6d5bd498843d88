// What a URDF's <gazebo> blocks say of its sensors and its drive, for Gazebo Classic or gz-sim.
import { compose, metresBetween, type Pose, radiansBetween } from '../../geometry/pose.js';
import type { Drive } from '../../sim/drive.js';
import type { LidarSpec } from '../../sim/lidar-spec.js';
import { parsePose } from '../world/sdf-frames.js';
import { lidarBlockOf, parseLidar } from '../world/sdf-lidar.js';
import { nameOf } from '../world/sdf-model.js';
import type { Tag } from '../world/xml.js';

export interface UrdfLidar {
  readonly name: string;
  readonly spec: LidarSpec;
  /** A link, unless none is where the sensor is. */
  readonly frame: string;
  readonly rootFromSensor: Pose;
  /** Relative to the robot's namespace. */
  readonly topic?: string;
}

type Links = ReadonlyMap<string, Pose>;

export const DEFAULT_TURNING_RADIUS_METRES = 1;

const sensorsOf = (robot: Tag): { sensor: Tag; link: string }[] =>
  robot
    .all('gazebo')
    .flatMap((block) => block.all('sensor').map((sensor) => ({ sensor, link: block.attribute('reference') ?? '' })));

const firstName = (names: (string | undefined)[]): string | undefined => names.find(Boolean)?.replace(/^\/+/, '');

function topicOf(sensor: Tag): string | undefined {
  const rules = sensor.find('plugin/ros')?.all('remapping', 'argument') ?? [];
  const remapped = rules.map(({ text }) => /^~\/out:=(.*)/.exec(text)?.[1]);
  return firstName([...remapped, sensor.find('plugin/topicName')?.text, sensor.find('topic')?.text]);
}

const FRAME_PATHS = ['gz_frame_id', 'ignition_frame_id', 'frame_id', 'plugin/frame_name', 'plugin/frameName'];

export function lidarsOf(robot: Tag, links: Links): UrdfLidar[] {
  return sensorsOf(robot).flatMap(({ sensor, link }) => {
    const block = lidarBlockOf(sensor);
    if (!block) return [];
    const rootFromLink = links.get(link);
    if (!rootFromLink) throw sensor.error(`is on the link "${link}", which does not exist`);
    const rootFromSensor = compose(rootFromLink, parsePose(sensor.find('pose')));
    // Gazebo would stamp an offset sensor's scans with its link, and so misplace them.
    const serves = (frame: string): boolean => {
      const pose = links.get(frame) ?? rootFromSensor;
      return metresBetween(pose, rootFromSensor) + radiansBetween(pose, rootFromSensor) < 1e-6;
    };
    const name = nameOf(sensor);
    const declared = firstName(FRAME_PATHS.map((path) => sensor.find(path)?.text));
    const frame = [declared ?? link, link].find(serves) ?? `${link}_${name}`;
    return [{ name, spec: parseLidar(block, sensor), frame, rootFromSensor, topic: topicOf(sensor) }];
  });
}

export function imuLinkOf(robot: Tag, links: Links): string | undefined {
  const declared = sensorsOf(robot).find(({ sensor, link }) => sensor.attribute('type') === 'imu' && links.has(link));
  return declared?.link ?? [...links.keys()].find((name) => /(^|[_/])imu(_link|_frame)?$/i.test(name));
}

export function driveOf(robot: Tag): Drive | undefined {
  const plugins = robot.all('gazebo').flatMap((block) => block.all('plugin'));
  const named = (pattern: RegExp): Tag | undefined =>
    plugins.find((plugin) => pattern.test(`${plugin.attribute('filename')} ${plugin.attribute('name')}`));
  const steering = named(/ackermann/i);
  if (!steering) return named(/planar_move|mecanum|omni_?(drive|wheel)|velocity.?control/i) && { kind: 'holonomic' };
  const metres = steering.numberAt('wheel_base', NaN) / Math.tan(steering.numberAt('steering_limit', NaN));
  return { kind: 'ackermann', minTurningRadiusMetres: metres > 0 ? metres : DEFAULT_TURNING_RADIUS_METRES };
}
