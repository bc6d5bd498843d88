import { decodeLaserScan } from '../formats/laser-scan.js';
import type { LaserScan, PointCloud2 } from '../formats/messages.js';
import { decodePointCloud2 } from '../formats/point-cloud2.js';
import type { Sweep } from '../localizer/types.js';

export const LASER_SCAN = 'sensor_msgs/msg/LaserScan';
export const POINT_CLOUD = 'sensor_msgs/msg/PointCloud2';

export type LidarMessage = LaserScan | PointCloud2;
export type LidarReturns = Pick<Sweep, 'points' | 'offsetSeconds' | 'planar'>;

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

export function decodeLidar(message: LidarMessage): LidarReturns {
  if ('ranges' in message) {
    const { points, offsetSeconds } = decodeLaserScan(message);
    return { points, offsetSeconds, planar: true };
  }
  const { points, offsetSeconds } = decodePointCloud2(message);
  return returnsOf(points, offsetSeconds);
}
