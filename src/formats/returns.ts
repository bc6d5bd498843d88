// What all LiDAR messages are decoded to, and what their decoders share.
import type { Sweep } from '../localizer/types.js';
import { FARTHEST_METRES, MAX_SWEEP_SECONDS } from './limits.js';

export type Returns = Pick<Sweep, 'points' | 'offsetSeconds' | 'lastRaySeconds'>;

/** Velodyne; Ouster and SICK; Hesai, Livox and RoboSense; Livox's converters; Autoware. */
export const TIME_FIELDS = ['time', 't', 'timestamp', 'offset_time', 'time_offset', 'time_stamp'];
const SECONDS_PER_UNIT = [1, 1e-3, 1e-6, 1e-9];

/** Drivers write "nothing" as NaN, as a point at the sensor itself, or as one far away. */
export function isReturn(x: number, y: number, z: number): boolean {
  const reach = Math.abs(x) + Math.abs(y) + Math.abs(z);
  return reach > 0 && reach < FARTHEST_METRES;
}

/** Drivers share field names but not units or epochs, so both are told from the values. */
export function toOffsets(times: Float64Array, stamp: number, wereFloat32: boolean): Float32Array | undefined {
  let first = Infinity;
  let last = -Infinity;
  for (let i = 0; i < times.length; i++) {
    const time = times[i];
    if (Number.isNaN(time)) return undefined;
    if (time < first) first = time;
    if (time > last) last = time;
  }
  const span = last - first;
  const unit = SECONDS_PER_UNIT.find((seconds) => span * seconds <= MAX_SWEEP_SECONDS);
  const roundedAway = wereFloat32 && Math.abs(last) * 2 ** -23 > span / 16;
  if (!(span > 0) || unit === undefined || roundedAway) return undefined;

  const [asRelative, asAbsolute] = [first * unit, first * unit - stamp];
  const nearer = Math.abs(asRelative) <= Math.abs(asAbsolute) ? asRelative : asAbsolute;
  // Times on the sensor's own clock: the stamp is then taken as the first point's.
  const firstOffset = Math.abs(nearer) <= MAX_SWEEP_SECONDS ? nearer : 0;
  const offsets = new Float32Array(times.length);
  for (let i = 0; i < times.length; i++) offsets[i] = (times[i] - first) * unit + firstOffset;
  return offsets;
}
