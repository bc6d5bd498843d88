import { InputError } from '../errors.js';
import { newFloats } from '../geometry/cloud.js';
import { compose, type Pose, type Vec3 } from '../geometry/pose.js';
import { sharedWorkspace } from '../kernels/motion.js';
import type { Scan } from '../matching/matcher.js';
import type { LocalizerSettings, Sweep } from './types.js';

/** Motion within a sweep is taken as steady between this many poses. */
const KNOTS = 5;
const BAND_BEARINGS = 720;

export type Crop = Pick<LocalizerSettings, 'minRangeMetres' | 'maxRangeMetres' | 'bandMetres'>;

export interface ScanOptions {
  readonly planarMap: boolean;
  readonly settings: Crop;
  /** The base at a time after the sweep's stamp, seen from the base that the scan is for. At rest if absent. */
  readonly scanFromBaseAt?: (offsetSeconds: number) => Pose;
}

/** A scan in the base frame at its stamp. */
export interface StampedScan {
  readonly stamp: number;
  /** As its driver gave it. */
  readonly sweepStamp: number;
  readonly scan: Scan;
  readonly name?: string;
  /** At the scan's stamp. */
  readonly baseFromSensor: Pose;
  /** Whether it is one plane of points. */
  readonly planar: boolean;
}

/** Matching at mid-sweep keeps an error in velocity out of the pose. A late sweep is moved to `leastStamp` instead. */
export function deskew(
  sweep: Sweep,
  motion: { between(from: number, to: number): Pose },
  { planarMap, settings, leastStamp = -Infinity }: ScanOptions & { readonly leastStamp?: number },
): StampedScan {
  if (!Number.isFinite(sweep.stamp)) throw new InputError(`a sweep's stamp is ${sweep.stamp}`);
  const meanSeconds = meanOffset(sweep);
  const stamp = Math.max(leastStamp, sweep.stamp + meanSeconds);
  const isInstant = sweep.offsetSeconds === undefined && stamp === sweep.stamp;
  const scanFromBaseAt = isInstant ? undefined : (offset: number): Pose => motion.between(stamp, sweep.stamp + offset);
  const scan = toScan(sweep, { planarMap, settings, scanFromBaseAt });
  return {
    stamp,
    sweepStamp: sweep.stamp,
    scan,
    name: sweep.name,
    baseFromSensor: mountAt(sweep, meanSeconds),
    planar: planarMap || sweep.planar,
  };
}

const mountAt = (sweep: Sweep, offsetSeconds: number): Pose =>
  sweep.baseFromSensorAt?.(offsetSeconds) ?? sweep.baseFromSensor;

export function meanOffset({ offsetSeconds }: Sweep): number {
  if (!offsetSeconds) return 0;
  let sum = 0;
  for (let i = 0; i < offsetSeconds.length; i++) sum += offsetSeconds[i];
  return sum / offsetSeconds.length || 0;
}

/** The first and last offset of a sweep's points. */
type Span = [first: number, last: number];

export function sweepSpan({ offsetSeconds }: Pick<Sweep, 'offsetSeconds'>): Span {
  if (!offsetSeconds?.length) return [0, 0];
  let first = Infinity;
  let last = -Infinity;
  for (let i = 0; i < offsetSeconds.length; i++) {
    if (offsetSeconds[i] < first) first = offsetSeconds[i];
    if (offsetSeconds[i] > last) last = offsetSeconds[i];
  }
  return [first, last];
}

/** Crops a sweep by range, moves it to the base, and undoes the motion during it. */
export function toScan(sweep: Sweep, { planarMap, settings, scanFromBaseAt }: ScanOptions): Scan {
  const span: Span = scanFromBaseAt ? sweepSpan(sweep) : [0, 0];
  const knots = scanFromBaseAt ? knotsOver(span, sweep, scanFromBaseAt) : [sweep.baseFromSensor];
  const points = cropAndMove(sweep, settings, knots, span);
  const sensorPosition = knots[knots.length >> 1].position;
  const flatten = planarMap && !sweep.planar;
  return { points: flatten ? nearestInBand(points, sensorPosition, settings.bandMetres) : points, sensorPosition };
}

/** The sensor's poses, evenly over the sweep. */
function knotsOver([first, last]: Span, sweep: Sweep, scanFromBaseAt: (offsetSeconds: number) => Pose): Pose[] {
  const knots: Pose[] = [];
  for (let k = 0; k < (last > first ? KNOTS : 1); k++) {
    const offset = first + ((last - first) * k) / (KNOTS - 1);
    knots.push(compose(scanFromBaseAt(offset), mountAt(sweep, offset)));
  }
  return knots;
}

function cropAndMove(
  { points, offsetSeconds }: Sweep,
  { minRangeMetres, maxRangeMetres }: Crop,
  knots: readonly Pose[],
  span: Span,
): Float32Array {
  if (offsetSeconds && 3 * offsetSeconds.length !== points.length)
    throw new InputError(`a sweep has ${points.length / 3} points but ${offsetSeconds.length} offsets`);
  const space = sharedWorkspace();
  const count = space.kernel.cropAndMove(
    space.points.put(points),
    offsetSeconds ? space.scratch.put(offsetSeconds) : 0,
    points.length / 3,
    minRangeMetres,
    maxRangeMetres,
    space.poses.putPoses(knots),
    knots.length,
    span[0],
    (knots.length - 1) / (span[1] - span[0]),
  );
  const moved = newFloats(3 * count);
  moved.set(space.points.values.subarray(0, moved.length));
  return moved;
}

/** What a planar laser would see. Only the nearest return counts: a beam over a low obstacle has not gone through it. */
function nearestInBand(points: Float32Array, sensor: Vec3, [low, high]: readonly [number, number]): Float32Array {
  const nearest = new Int32Array(BAND_BEARINGS).fill(-1);
  const nearestSquared = new Float32Array(BAND_BEARINGS).fill(Infinity);
  for (let at = 0; at < points.length; at += 3) {
    if (points[at + 2] < low || points[at + 2] > high) continue;
    const x = points[at] - sensor[0];
    const y = points[at + 1] - sensor[1];
    const bearing = Math.round((Math.atan2(y, x) / (2 * Math.PI) + 0.5) * BAND_BEARINGS) % BAND_BEARINGS;
    if (x * x + y * y >= nearestSquared[bearing]) continue;
    nearestSquared[bearing] = x * x + y * y;
    nearest[bearing] = at;
  }
  return new Float32Array([...nearest].flatMap((at) => (at < 0 ? [] : [points[at], points[at + 1], points[at + 2]])));
}
