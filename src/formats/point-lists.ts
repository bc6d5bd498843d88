// The messages that list their points one by one: sensor_msgs/PointCloud and Livox's CustomMsg.
import { InputError } from '../errors.js';
import { MAX_SCAN_POINTS } from './limits.js';
import { type Header, type LivoxScan, type PointCloud, toSeconds, type Vector3 } from './messages.js';
import { isReturn, type Returns, TIME_FIELDS, toOffsets } from './returns.js';

/** YDLIDAR's driver and laser_geometry call the times `stamps`. */
const TIME_CHANNELS = [...TIME_FIELDS, 'stamps'];

function returnsAmong(header: Header, listed: readonly Vector3[], timeOf?: (index: number) => number): Returns {
  if (listed.length > MAX_SCAN_POINTS)
    throw new InputError(`a cloud has ${listed.length} points, over the limit of ${MAX_SCAN_POINTS}`);
  const points = new Float32Array(3 * listed.length);
  const times = new Float64Array(listed.length);
  let kept = 0;
  listed.forEach(({ x, y, z }, index) => {
    if (!isReturn(x, y, z)) return;
    points[3 * kept] = x;
    points[3 * kept + 1] = y;
    points[3 * kept + 2] = z;
    times[kept++] = timeOf?.(index) ?? NaN;
  });
  const offsetSeconds = toOffsets(times.subarray(0, kept), toSeconds(header.stamp), true);
  return { points: points.subarray(0, 3 * kept), ...(offsetSeconds && { offsetSeconds }) };
}

export function decodePointCloud({ header, points, channels }: PointCloud): Returns {
  const times = channels.find(({ name }) => TIME_CHANNELS.includes(name.toLowerCase()))?.values;
  return returnsAmong(header, points, times && ((index) => times[index]));
}

export const decodeLivoxScan = ({ header, points }: LivoxScan): Returns =>
  returnsAmong(header, points, (index) => points[index].offset_time * 1e-9);
