import { decodeLaserScan, decodeMultiEchoScan } from '../formats/laser-scan.js';
import type { LaserScan, LivoxScan, MultiEchoLaserScan, PointCloud, PointCloud2 } from '../formats/messages.js';
import { decodePointCloud2 } from '../formats/point-cloud2.js';
import { decodeLivoxScan, decodePointCloud } from '../formats/point-lists.js';
import type { Returns } from '../formats/returns.js';

export const LASER_SCAN = 'sensor_msgs/msg/LaserScan';
export const POINT_CLOUD = 'sensor_msgs/msg/PointCloud2';

export type LidarType =
  | typeof LASER_SCAN
  | typeof POINT_CLOUD
  | 'sensor_msgs/msg/MultiEchoLaserScan'
  | 'sensor_msgs/msg/PointCloud'
  | `livox${string}/msg/CustomMsg`;

export const isLidarType = (type: string): type is LidarType =>
  /^(sensor_msgs\/msg\/((MultiEcho)?LaserScan|PointCloud2?)|livox\w*\/msg\/CustomMsg)$/.test(type);
/** As against a cloud of points. */
export const holdsRanges = (type: string): boolean => type.endsWith('LaserScan');

export type LidarMessage = LaserScan | MultiEchoLaserScan | PointCloud2 | PointCloud | LivoxScan;
export type LidarReturns = Returns & { readonly planar: boolean };

/** A cloud with no more height than this came from a 2D LiDAR. */
const FLAT_METRES = 1e-3;

function isFlat(points: Float32Array): boolean {
  for (let i = 2; i < points.length; i += 3) if (Math.abs(points[i] - points[2]) > FLAT_METRES) return false;
  return true;
}

export const returnsOf = (points: Float32Array, offsetSeconds?: Float32Array): LidarReturns => ({
  points,
  offsetSeconds,
  planar: isFlat(points),
});

const isMultiEcho = (scan: LaserScan | MultiEchoLaserScan): scan is MultiEchoLaserScan =>
  typeof scan.ranges[0] === 'object';

/** How many rays or points a message really holds, whatever its header claims. */
export function sizeOf(message: LidarMessage): number {
  if ('ranges' in message) return message.ranges.length;
  if ('points' in message) return message.points.length;
  return Math.min(message.width * message.height, message.data.length / message.point_step);
}

export function decodeLidar(message: LidarMessage): LidarReturns {
  if ('ranges' in message) {
    const { points, offsetSeconds, lastRaySeconds } = isMultiEcho(message)
      ? decodeMultiEchoScan(message)
      : decodeLaserScan(message);
    return { points, offsetSeconds, lastRaySeconds, planar: true };
  }
  const { points, offsetSeconds } =
    'fields' in message
      ? decodePointCloud2(message)
      : 'channels' in message
        ? decodePointCloud(message)
        : decodeLivoxScan(message);
  return returnsOf(points, offsetSeconds);
}
