import { quat, vec3 } from 'gl-matrix';
import { clamp } from './scalars.js';

// Plain arrays hold doubles; gl-matrix's own float32 cannot hold UTM coordinates.
export type Vec3 = [x: number, y: number, z: number];
export type Quat = [x: number, y: number, z: number, w: number];

/** A rigid transform, in metres. One named `aFromB` takes points in frame b to frame a. */
export interface Pose {
  readonly position: Vec3;
  readonly orientation: Quat;
}

/** A pose in the plane, in metres and radians. */
export interface PlanarPose {
  readonly x: number;
  readonly y: number;
  readonly yaw: number;
}

/** A pose at a time, in seconds. */
export interface StampedPose {
  readonly stamp: number;
  readonly pose: Pose;
}

export const IDENTITY: Pose = { position: [0, 0, 0], orientation: [0, 0, 0, 1] };

export const add = (a: Vec3, b: Vec3): Vec3 => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
export const subtract = (a: Vec3, b: Vec3): Vec3 => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
export const scale = (v: Vec3, factor: number): Vec3 => [v[0] * factor, v[1] * factor, v[2] * factor];
export const dot = (a: Vec3, b: Vec3): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const norm = (v: Vec3): number => Math.sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
export const unit = (v: Vec3): Vec3 => scale(v, 1 / norm(v));
export const cross = (a: Vec3, b: Vec3): Vec3 => vec3.cross([0, 0, 0], a, b) as Vec3;

export const rotate = (q: Quat, v: Vec3): Vec3 => vec3.transformQuat([0, 0, 0], v, q) as Vec3;
export const conjugate = (q: Quat): Quat => [-q[0], -q[1], -q[2], q[3]];
export const normalize = (q: Quat): Quat => quat.normalize([0, 0, 0, 1], q) as Quat;
export const multiply = (a: Quat, b: Quat): Quat => quat.multiply([0, 0, 0, 1], a, b) as Quat;

export const transformPoint = (aFromB: Pose, pointInB: Vec3): Vec3 =>
  add(rotate(aFromB.orientation, pointInB), aFromB.position);

export function compose(aFromB: Pose, bFromC: Pose): Pose {
  return {
    position: transformPoint(aFromB, bFromC.position),
    orientation: normalize(multiply(aFromB.orientation, bFromC.orientation)),
  };
}

export function invert(aFromB: Pose): Pose {
  const orientation = conjugate(aFromB.orientation);
  return { position: scale(rotate(orientation, aFromB.position), -1), orientation };
}

/** Returns bFromC. */
export function between(aFromB: Pose, aFromC: Pose): Pose {
  const bFromA = conjugate(aFromB.orientation);
  return {
    position: rotate(bFromA, subtract(aFromC.position, aFromB.position)),
    orientation: normalize(multiply(bFromA, aFromC.orientation)),
  };
}

/** The rotation about `v` by its length in radians. */
export function fromRotationVector(v: Vec3): Quat {
  const angle = norm(v);
  const factor = angle < 1e-9 ? 0.5 : Math.sin(angle / 2) / angle;
  return [v[0] * factor, v[1] * factor, v[2] * factor, Math.cos(angle / 2)];
}

/** Shifts a pose by the first three values and turns it by the rest, all along the axes of its outer frame. */
export function movedBy({ position, orientation }: Pose, step: ArrayLike<number>): Pose {
  return {
    position: add(position, [step[0], step[1], step[2]]),
    orientation: normalize(multiply(fromRotationVector([step[3], step[4], step[5]]), orientation)),
  };
}

/** The shorter way round. */
export function toRotationVector(q: Quat): Vec3 {
  const axis: Vec3 = [q[0], q[1], q[2]];
  const sine = norm(axis);
  const factor = sine < 1e-9 ? 2 : (2 * Math.atan2(sine, Math.abs(q[3]))) / sine;
  return scale(axis, q[3] < 0 ? -factor : factor);
}

/** The step that `movedBy` takes from one pose to another. */
export function stepBetween(from: Pose, to: Pose): number[] {
  const shift = subtract(to.position, from.position);
  const turn = toRotationVector(multiply(to.orientation, conjugate(from.orientation)));
  return [shift[0], shift[1], shift[2], turn[0], turn[1], turn[2]];
}

/** The rotation vector from one orientation to another, along the axes of the first. */
export const turnBetween = (from: Quat, to: Quat): Vec3 => toRotationVector(multiply(conjugate(from), to));

/** Straight in position and steady in rotation. A fraction outside 0..1 extrapolates. */
export function interpolate(from: Pose, to: Pose, fraction: number): Pose {
  const turn = turnBetween(from.orientation, to.orientation);
  return {
    position: add(from.position, scale(subtract(to.position, from.position), fraction)),
    orientation: multiply(from.orientation, fromRotationVector(scale(turn, fraction))),
  };
}

/** Fixed axes x, y, z in that order, as in ROS and SDF. */
export function fromRollPitchYaw(roll: number, pitch: number, yaw: number): Quat {
  return multiply(
    fromRotationVector([0, 0, yaw]),
    multiply(fromRotationVector([0, pitch, 0]), fromRotationVector([roll, 0, 0])),
  );
}

export const yawOf = ({ 0: x, 1: y, 2: z, 3: w }: Quat): number =>
  Math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z));

export function toRollPitchYaw(q: Quat): Vec3 {
  const [x, y, z, w] = q;
  const pitchSine = clamp(2 * (w * y - z * x), -1, 1);
  return [Math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)), Math.asin(pitchSine), yawOf(q)];
}

export type Matrix3 = [number, number, number, number, number, number, number, number, number];

/** Row-major. */
export function toRotationMatrix({ 0: x, 1: y, 2: z, 3: w }: Quat): Matrix3 {
  // prettier-ignore
  return [
    1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y),
    2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x),
    2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y),
  ];
}

export const wrapAngle = (radians: number): number => radians - 2 * Math.PI * Math.round(radians / (2 * Math.PI));

export const fromPlanar = ({ x, y, yaw }: PlanarPose): Pose => ({
  position: [x, y, 0],
  orientation: fromRotationVector([0, 0, yaw]),
});

export const toPlanar = ({ position, orientation }: Pose): PlanarPose => ({
  x: position[0],
  y: position[1],
  yaw: yawOf(orientation),
});

/** Without its height, roll and pitch. */
export const flatten = (pose: Pose): Pose => fromPlanar(toPlanar(pose));

export function metresBetween({ position: a }: Pose, { position: b }: Pose): number {
  return Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2);
}

export function radiansBetween(a: Pose, b: Pose): number {
  const turn = multiply(conjugate(a.orientation), b.orientation);
  return 2 * Math.atan2(Math.sqrt(turn[0] ** 2 + turn[1] ** 2 + turn[2] ** 2), Math.abs(turn[3]));
}
