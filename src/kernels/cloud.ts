import type { Vec3 } from '../geometry/pose.js';
import type { Arena } from './arena.js';

/** Tables, points and the rest are addresses. Each function is described where it is written, in assembly/cloud. */
export interface CloudKernel {
  rehash(table: number): void;
  insertBrick(table: number, x: number, y: number, z: number): void;
  markVoxels(table: number, points: number, count: number, strideBytes: number): void;
  rankVoxels(table: number): number;

  sumPoints(table: number, points: number, count: number, strideBytes: number): void;
  finishCentroids(table: number): void;
  fitPlanes(surfels: number, coarserField: number, scratch: number): void;
  reachBricks(field: number, surfels: number, first: number, end: number): void;
  fillField(field: number, surfels: number, scratch: number): number;

  keepSolid(
    scan: number,
    count: number,
    metres: number,
    baseFromSensor: number,
    points: number,
    table: number,
    room: number,
  ): number;
  keepAll(scan: number, count: number, points: number): void;
  keepSupported(points: number, count: number, leastMetres: number, table: number, room: number): number;
  sortUpright(
    points: number,
    count: number,
    levelFromBase: number,
    metres: number,
    sorted: number,
    table: number,
    room: number,
  ): number;
  spread(points: number, count: number, metres: number, table: number): void;
  mix(
    sorted: number,
    uprightCount: number,
    sortedCount: number,
    count: number,
    fitCount: number,
    groundEvery: number,
    scanStarts: number,
    stride: number,
    points: number,
    starts: number,
  ): void;

  clearPairs(pairs: number, count: number): void;
  pairPoints(
    field: number,
    coarserField: number,
    points: number,
    starts: number,
    count: number,
    pose: number,
    prefersNearFace: boolean,
    pairs: number,
  ): void;
  accumulate(field: number, pairs: number, count: number, metres: number, maxRise: number, sums: number): void;
  descend(
    field: number,
    coarserField: number,
    points: number,
    starts: number,
    count: number,
    pose: number,
    prefersNearFace: boolean,
    pairs: number,
    metres: number,
    maxRise: number,
    sums: number,
    leverMetres: number,
    exact: number,
  ): void;
  faceMotion(
    field: number,
    pairs: number,
    count: number,
    stride: number,
    motion: number,
    metres: number,
    maxRise: number,
  ): number;
  takeLostShares(
    field: number,
    coarserField: number,
    points: number,
    count: number,
    stride: number,
    pose: number,
    metres: number,
    pairs: number,
  ): number;
  floorBelow(field: number, pose: number): number;
  judge(
    fields: number,
    points: number,
    starts: number,
    count: number,
    pose: number,
    metres: number,
    patchMetres: number,
    patches: number,
    counts: number,
  ): void;

  aimPoints(job: number, points: number, scale: number, turns: number, firstForLeaves: number): void;
  searchDistrict(job: number, x: number, y: number, z: number, scratch: number, yaws: number): number;
  searchPatch(
    job: number,
    x: number,
    y: number,
    z: number,
    yawsLow: number,
    yawsHigh: number,
    scratch: number,
    result: number,
  ): void;
}

/** Enough for any function that takes `scratch`. */
export const SCRATCH_BYTES = 8192;
export const PAIR_BYTES = 72;
/** The flag of a packed plane whose neighbourhood is flat. */
export const FLAT = 1 << 30;

/** The size of the vertical part of a packed plane's normal. */
export const riseOf = (plane: number): number => Math.abs((plane << 11) >> 25) / 63;

/** A packed plane's normal, of about unit length. */
export const normalOf = (plane: number): Vec3 => [25, 18, 11].map((shift) => ((plane << shift) >> 25) / 63) as Vec3;

export const loadCloudKernel = (arena: Arena): CloudKernel => arena.instantiate<CloudKernel>('cloud');
