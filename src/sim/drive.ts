// The motions that each kind of base can make, and how its motors get there.
import type { PlanarPose } from '../geometry/pose.js';
import { clampMagnitude } from '../geometry/scalars.js';

/** In the base's frame: forward and leftward in m/s, and anticlockwise in rad/s. */
export interface Velocity {
  readonly linear: number;
  readonly lateral?: number;
  readonly angular: number;
}

export type Rates = Required<Velocity>;

export const AT_REST: Rates = { linear: 0, lateral: 0, angular: 0 };

export const DRIVES = ['differential', 'holonomic', 'ackermann'] as const;

/** An Ackermann base's frame is at the middle of its rear axle. */
export type Drive =
  | { readonly kind: 'differential' | 'holonomic' }
  | { readonly kind: 'ackermann'; readonly minTurningRadiusMetres: number };

/** The motors' lag. */
const RESPONSE_SECONDS = 0.1;
const MAX_ACCELERATION: Rates = { linear: 1.5, lateral: 1.5, angular: 4 };
/** On each axis, in m/s or rad/s. */
const MAX_RATE = 10;

export const perAxis = (valueOf: (axis: keyof Rates) => number): Rates => ({
  linear: valueOf('linear'),
  lateral: valueOf('lateral'),
  angular: valueOf('angular'),
});

/** The nearest velocity that the base can have. */
export function feasible(drive: Drive, velocity: Velocity): Rates {
  const linear = clampMagnitude(velocity.linear, MAX_RATE);
  const mostTurn = drive.kind === 'ackermann' ? Math.abs(linear) / drive.minTurningRadiusMetres : MAX_RATE;
  return {
    linear,
    lateral: drive.kind === 'holonomic' ? clampMagnitude(velocity.lateral ?? 0, MAX_RATE) : 0,
    angular: clampMagnitude(velocity.angular, Math.min(mostTurn, MAX_RATE)),
  };
}

/** With `inStep`, all axes wait for the slowest, so that the base keeps to one arc as it speeds up. */
export function accelerationTowards(from: Rates, to: Rates, inStep: boolean): Rates {
  const asked = perAxis((axis) => (to[axis] - from[axis]) / RESPONSE_SECONDS);
  if (!inStep) return perAxis((axis) => clampMagnitude(asked[axis], MAX_ACCELERATION[axis]));
  const { linear, lateral, angular } = perAxis((axis) => Math.abs(asked[axis]) / MAX_ACCELERATION[axis]);
  const excess = Math.max(1, linear, lateral, angular);
  return perAxis((axis) => asked[axis] / excess);
}

/** How far it goes on each axis before it can stand, in metres and radians. */
export const brakingDistances = (velocity: Rates): Rates =>
  perAxis((axis) => velocity[axis] * (Math.abs(velocity[axis]) / (2 * MAX_ACCELERATION[axis]) + RESPONSE_SECONDS));

/** Motion with a steady acceleration in the base's frame. */
export interface Motion {
  readonly pose: PlanarPose;
  readonly velocity: Rates;
  readonly acceleration: Rates;
}

export const velocityAfter = ({ velocity, acceleration }: Motion, seconds: number): Rates =>
  perAxis((axis) => velocity[axis] + acceleration[axis] * seconds);

/** Simpson's rule, which over hundredths of a second is exact to nanometres. */
export function poseAfter({ pose, velocity, acceleration }: Motion, seconds: number): PlanarPose {
  let { x, y, yaw } = pose;
  for (let i = 0; i <= 2; i++) {
    const time = (i * seconds) / 2;
    const weight = i === 1 ? 4 : 1;
    const forward = ((velocity.linear + acceleration.linear * time) * seconds * weight) / 6;
    const leftward = ((velocity.lateral + acceleration.lateral * time) * seconds * weight) / 6;
    yaw = pose.yaw + (velocity.angular + (acceleration.angular * time) / 2) * time;
    const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
    x += forward * cos - leftward * sin;
    y += forward * sin + leftward * cos;
  }
  return { x, y, yaw };
}
