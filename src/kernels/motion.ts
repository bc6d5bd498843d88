import { type Pose, toRotationMatrix, type Vec3 } from '../geometry/pose.js';
import { Arena } from './arena.js';

/** Points, surfels and the rest are addresses. Each function is described where it is written, in assembly/motion. */
export interface MotionKernel {
  cropAndMove(
    points: number,
    offsets: number,
    count: number,
    minMetres: number,
    maxMetres: number,
    knots: number,
    knotCount: number,
    firstSeconds: number,
    knotsPerSecond: number,
  ): number;

  findLines(points: number, count: number, x: number, y: number, scratch: number, surfels: number): number;
  findPlanes(
    points: number,
    count: number,
    stride: number,
    x: number,
    y: number,
    z: number,
    scratch: number,
    surfels: number,
  ): number;

  ignoreEscorts(
    surfels: number,
    count: number,
    earlier: number,
    earlierCount: number,
    nearMetres: number,
    packed: number,
  ): void;

  drawRanges(
    points: number,
    count: number,
    stride: number,
    x: number,
    y: number,
    z: number,
    rows: number,
    image: number,
    view: number,
  ): void;
  compareSurfels(
    surfels: number,
    count: number,
    pose: number,
    nearMetres: number,
    rows: number,
    image: number,
    view: number,
    counts: number,
  ): void;

  addSurfels(map: number, surfels: number, count: number, pose: number, spacingMetres: number, travel: number): number;
  moveEntries(
    map: number,
    from: number,
    to: number,
    leastTravel: number,
    x: number,
    y: number,
    z: number,
    travel: number,
  ): number;

  weighSurfels(surfels: number, count: number, nearMetres: number, rarities: number, state: number): void;
  pairSurfels(
    map: number,
    surfels: number,
    rarities: number,
    count: number,
    stride: number,
    pose: number,
    spacingMetres: number,
    reachMetres: number,
    pairs: number,
    state: number,
  ): void;
  descend(pairs: number, scaleMetres: number, finalMetres: number, state: number): number;
  resistMotion(pairs: number, motion: number, finalMetres: number, sine: number, state: number): void;
}

const POSE_FLOATS = 16;
/** A vector is loaded whole, even for the last three floats. */
const SPARE_FLOATS = 4;
const ZERO: Vec3 = [0, 0, 0];

/** Floats in an arena, which are given more room as they need it. */
export class Floats {
  values: Float32Array = new Float32Array(0);
  address = 0;

  constructor(private readonly arena: Arena) {}

  /** Returns the address. What it held may be lost. */
  reserve(length: number): number {
    if (this.values.length < length + SPARE_FLOATS) {
      this.values = this.arena.array(Float32Array, Math.ceil(1.5 * length) + SPARE_FLOATS);
      this.address = this.values.byteOffset;
    }
    return this.address;
  }

  put(values: Float32Array): number {
    this.reserve(values.length);
    this.values.set(values);
    return this.address;
  }

  /** Each as the columns of its rotation and then its position from `origin`, four floats apiece. */
  putPoses(poses: readonly Pose[], origin = ZERO): number {
    this.reserve(POSE_FLOATS * poses.length);
    const { values } = this;
    for (let i = 0, at = 0; i < poses.length; i++, at += POSE_FLOATS) {
      const rotation = toRotationMatrix(poses[i].orientation);
      for (let row = 0; row < 3; row++) {
        values[at + row] = rotation[3 * row];
        values[at + 4 + row] = rotation[3 * row + 1];
        values[at + 8 + row] = rotation[3 * row + 2];
        values[at + 12 + row] = poses[i].position[row] - origin[row];
      }
    }
    return this.address;
  }
}

/** The kernel, and room for what is passed to it. */
export class Workspace {
  readonly kernel: MotionKernel;
  readonly points: Floats;
  readonly surfels: Floats;
  readonly poses: Floats;
  readonly scratch: Floats;

  constructor(readonly arena = new Arena()) {
    this.kernel = arena.instantiate<MotionKernel>('motion');
    this.points = new Floats(arena);
    this.surfels = new Floats(arena);
    this.poses = new Floats(arena);
    this.scratch = new Floats(arena);
  }
}

let shared: Workspace | undefined;

/** This thread's, for work that keeps nothing from one call to the next. */
export const sharedWorkspace = (): Workspace => (shared ??= new Workspace());
