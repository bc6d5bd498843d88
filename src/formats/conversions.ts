// Core types to and from ROS messages.
import { InputError } from '../errors.js';
import { fromPlanar, IDENTITY, normalize, type Pose, type Quat, toPlanar, type Vec3 } from '../geometry/pose.js';
import type { OccupancyGrid } from '../map/map-source.js';
import { checkGridSize } from './grid/raster.js';
import type { Header, OccupancyGridMessage, PoseMessage, Quaternion, TransformStamped, Vector3 } from './messages.js';

type TransformMessage = TransformStamped['transform'];

export const fromVector3 = ({ x, y, z }: Vector3): Vec3 => [x, y, z];
export const toVector3 = ([x, y, z]: Vec3): Vector3 => ({ x, y, z });
const toQuaternion = ([x, y, z, w]: Quat): Quaternion => ({ x, y, z, w });

/** All zeros, as senders leave an unset orientation, is no rotation. */
const fromQuaternion = ({ x, y, z, w }: Quaternion): Quat =>
  x === 0 && y === 0 && z === 0 && w === 0 ? IDENTITY.orientation : normalize([x, y, z, w]);

export const fromPoseMessage = ({ position, orientation }: PoseMessage): Pose => ({
  position: fromVector3(position),
  orientation: fromQuaternion(orientation),
});

export const toPoseMessage = ({ position, orientation }: Pose): PoseMessage => ({
  position: toVector3(position),
  orientation: toQuaternion(orientation),
});

export const toTransformMessage = ({ position, orientation }: Pose): TransformMessage => ({
  translation: toVector3(position),
  rotation: toQuaternion(orientation),
});

/** The grid shares the message's cells. */
export function fromGridMessage({ info, data }: OccupancyGridMessage): OccupancyGrid {
  const { width, height, resolution } = info;
  checkGridSize(width, height, 'the map message');
  if (data.length !== width * height) {
    throw new InputError(`the map message claims ${width} x ${height} cells but holds ${data.length}`);
  }
  if (!(resolution > 0 && resolution < Infinity)) {
    throw new InputError(`the map message has a resolution of ${resolution}`);
  }
  const mapFromGrid = toPlanar(fromPoseMessage(info.origin));
  if (!Object.values(mapFromGrid).every(Number.isFinite)) {
    throw new InputError('the map message has an origin that is not finite');
  }
  // The message holds a float32: give back the 0.05 that the map's YAML said.
  return { kind: 'grid', width, height, cellMetres: Number(resolution.toPrecision(7)), mapFromGrid, cells: data };
}

export function toGridMessage(header: Header, grid: OccupancyGrid): OccupancyGridMessage {
  const { width, height, cellMetres, mapFromGrid, cells } = grid;
  const origin = toPoseMessage(fromPlanar(mapFromGrid));
  return { header, info: { map_load_time: header.stamp, resolution: cellMetres, width, height, origin }, data: cells };
}
