// Which LiDARs a robot has, from its parameters, its URDF and the world.
import { InputError } from '../../errors.js';
import type { RobotDescription } from '../../formats/robot/urdf.js';
import { readLidar } from '../../formats/world/lidar-file.js';
import type { WorldLidar } from '../../formats/world/world-contents.js';
import { fromRollPitchYaw, type Pose } from '../../geometry/pose.js';
import type { LidarParameters, RobotParameters } from '../../nodes/simulator/fleet-parameters.js';
import { LIDAR_PARAMETERS } from '../../nodes/simulator/simulator-parameters.js';
import type { LidarSpec } from '../../sim/lidar-spec.js';

const DEFAULT_LIDAR = 'rplidar-a2';
/** What URDFs without a sensor block call a LiDAR's link. */
const LIDAR_LINK = /lidar|laser|scan|velodyne|livox|hokuyo|os_sensor/i;

export interface LidarFitting {
  /** For the log. */
  readonly title: string;
  readonly spec: LidarSpec;
  readonly frame: string;
  readonly scanTopic: string;
  readonly pointsTopic: string;
  /** Undefined where nothing says. */
  readonly baseFromSensor?: Pose;
  /** Whether the URDF's joints put its frame where it is. */
  readonly isOnLink: boolean;
  /** Of a sensor that stands in the world. */
  readonly worldFromSensor?: Pose;
}

interface Wish extends LidarParameters {
  readonly described?: RobotDescription['lidars'][number];
}

/** The link that a URDF without a sensor block has for a LiDAR: the last of a chain, past mounts and housings. */
function likelyLink({ rootFromLinks, joints }: RobotDescription): string | undefined {
  const parents = new Set(joints.filter(({ child }) => LIDAR_LINK.test(child)).map(({ parent }) => parent));
  const links = [...rootFromLinks.keys()].filter((name) => LIDAR_LINK.test(name) && !parents.has(name));
  if (links.length <= 1) return links.at(0);
  throw new InputError(
    `the URDF's links ${links.join(', ')} may each be a LiDAR: choose with lidar_frame_id or lidars`,
  );
}

function wishesOf(parameters: RobotParameters, urdf?: RobotDescription): Wish[] {
  const { lidar, mount, lidar_frame_id: frame, namedLidars } = parameters;
  const sensors = urdf?.lidars ?? [];
  const wish = (own: LidarParameters): Wish => {
    const described =
      sensors.find(({ name }) => name === own.lidar) ?? sensors.find((sensor) => sensor.frame === own.lidar_frame_id);
    return { ...own, described };
  };
  if (namedLidars.length > 0) return namedLidars.map(wish);
  const only = wish({ name: '', lidar, mount, lidar_frame_id: frame });
  const isChosen = frame !== LIDAR_PARAMETERS.lidar_frame_id.fallback && urdf?.rootFromLinks.has(frame);
  if (!urdf || isChosen || only.described?.name === lidar) return [only];
  if (sensors.length > 1 && mount.length > 0)
    throw new InputError('the URDF has several LiDARs, so mount is ambiguous');
  if (sensors.length > 0)
    return sensors.map((described) => ({ ...only, name: sensors.length > 1 ? described.name : '', described }));
  return [urdf.rootFromLinks.has(frame) ? only : { ...only, lidar_frame_id: likelyLink(urdf) ?? frame }];
}

export async function lidarFittings(
  parameters: RobotParameters,
  inWorld: readonly WorldLidar[],
  urdf?: RobotDescription,
): Promise<LidarFitting[]> {
  const fittings: LidarFitting[] = [];
  for (const { name, lidar, mount, lidar_frame_id, described } of wishesOf(parameters, urdf)) {
    const own = described && ['', described.name].includes(lidar) ? described : undefined;
    const standing = own ? undefined : inWorld.find((sensor) => sensor.name === lidar || (lidar === '' && !urdf));
    const spec = (own ?? standing)?.spec ?? (await readLidar(lidar || DEFAULT_LIDAR));
    const frame = described?.frame ?? lidar_frame_id;
    const [x, y, z, roll, pitch, yaw] = mount;
    const given: Pose | undefined =
      mount.length > 0 ? { position: [x, y, z], orientation: fromRollPitchYaw(roll, pitch, yaw) } : undefined;
    const link = urdf?.rootFromLinks.get(frame);
    const folder = name && `${name.replace(/\W+|^(?=\d)/g, '_')}/`;
    const isPlanar = spec.elevations.count === 1;
    const topic = (kind: string, isMain: boolean): string =>
      (isMain && described?.topic) || (described?.topic && folder ? `${described.topic}/${kind}` : folder + kind);
    fittings.push({
      title: (own ?? standing)?.name ?? (lidar || DEFAULT_LIDAR),
      spec,
      frame,
      scanTopic: topic('scan', isPlanar),
      pointsTopic: topic('points', !isPlanar && described?.topic !== 'scan'),
      baseFromSensor: given ?? described?.rootFromSensor ?? link,
      isOnLink: link !== undefined && !given,
      worldFromSensor: standing?.worldFromSensor,
    });
  }
  const frames = fittings.filter(({ isOnLink }) => !isOnLink).map(({ frame }) => frame);
  const twice = frames.find((frame, i) => frames.indexOf(frame) !== i);
  if (twice) throw new InputError(`two LiDARs have the frame ${twice}`);
  return fittings;
}
