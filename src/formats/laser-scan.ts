import { InputError } from '../errors.js';
import { newFloats } from '../geometry/cloud.js';
import { MAX_SCAN_POINTS, MAX_SWEEP_SECONDS } from './limits.js';
import type { LaserScan, MultiEchoLaserScan } from './messages.js';
import type { Returns } from './returns.js';

interface Fan {
  readonly firstRadians: number;
  readonly stepRadians: number;
  /** Cosine and sine of each ray. */
  readonly directions: Float64Array;
}

/** Some drivers overlap a full turn by a few rays. None goes round twice. */
const MOST_FAN_RADIANS = 4 * Math.PI;
const FANS_KEPT = 8;
const recentFans: Fan[] = [];

/** The rays that hit something, in the sensor's frame. Drivers write "nothing" as 0, NaN, infinity or range_max. */
export function decodeLaserScan(scan: LaserScan): Returns {
  const { ranges } = scan;
  const rays = ranges.length;
  if (rays > MAX_SCAN_POINTS) {
    throw new InputError(`a LaserScan has ${rays} rays, over the limit of ${MAX_SCAN_POINTS}`);
  }
  // Limits are float32 on the wire, like the ranges. Some drivers leave them unset.
  const nearest = scan.range_min > 0 ? Math.fround(scan.range_min) : Number.MIN_VALUE;
  const farthest = scan.range_max > nearest ? Math.fround(scan.range_max) : Infinity;
  let hits = 0;
  for (let ray = 0; ray < rays; ray++) if (ranges[ray] >= nearest && ranges[ray] < farthest) hits++;
  if (hits === 0) return { points: new Float32Array(0) };

  const directions = directionsOf(scan);
  const raySeconds = secondsPerRay(scan);
  const points = newFloats(3 * hits);
  const offsetSeconds = raySeconds === 0 ? undefined : newFloats(hits);
  for (let ray = 0, hit = 0; ray < rays; ray++) {
    const range = ranges[ray];
    if (!(range >= nearest && range < farthest)) continue;
    points[3 * hit] = range * directions[2 * ray];
    points[3 * hit + 1] = range * directions[2 * ray + 1];
    if (offsetSeconds) offsetSeconds[hit] = ray * raySeconds;
    hit++;
  }
  return offsetSeconds ? { points, offsetSeconds, lastRaySeconds: (rays - 1) * raySeconds } : { points };
}

/** Of each ray's echoes, the first that is in range, which is what the sensor sends when asked for one. */
export function decodeMultiEchoScan(scan: MultiEchoLaserScan): Returns {
  const isEcho = (range: number): boolean => range > 0 && !(range < scan.range_min);
  const ranges = Float32Array.from(scan.ranges, ({ echoes }) => echoes.find(isEcho) ?? NaN);
  return decodeLaserScan({ ...scan, ranges, intensities: new Float32Array() });
}

/** As in laser_geometry, the increment rules: angle_max is often a ray off. */
function directionsOf({ angle_min, angle_max, angle_increment, ranges }: LaserScan): Float64Array {
  const rays = ranges.length;
  const stepRadians = angle_increment || (angle_max - angle_min) / Math.max(1, rays - 1);
  for (const fan of recentFans) {
    if (fan.firstRadians === angle_min && fan.stepRadians === stepRadians && fan.directions.length >= 2 * rays) {
      return fan.directions;
    }
  }
  if (!Number.isFinite(angle_min + stepRadians) || (stepRadians === 0 && rays > 1)) {
    throw new InputError(
      `a LaserScan has no usable angles: angle_min ${angle_min}, angle_increment ${angle_increment}`,
    );
  }
  const fanRadians = Math.abs(stepRadians) * (rays - 1);
  if (fanRadians > MOST_FAN_RADIANS)
    throw new InputError(`a LaserScan's angles span ${fanRadians.toFixed(0)}, so they are in degrees and not radians`);
  const directions = new Float64Array(2 * rays);
  for (let ray = 0; ray < rays; ray++) {
    directions[2 * ray] = Math.cos(angle_min + ray * stepRadians);
    directions[2 * ray + 1] = Math.sin(angle_min + ray * stepRadians);
  }
  if (recentFans.unshift({ firstRadians: angle_min, stepRadians, directions }) > FANS_KEPT) recentFans.pop();
  return directions;
}

/** 0 where the sweep would outlast the time between scans, with room for jitter. */
function secondsPerRay({ time_increment, scan_time, ranges }: LaserScan): number {
  const longestSeconds = scan_time > 0 ? Math.min(1.5 * scan_time, MAX_SWEEP_SECONDS) : MAX_SWEEP_SECONDS;
  return Math.abs(time_increment) * (ranges.length - 1) <= longestSeconds ? time_increment : 0;
}
