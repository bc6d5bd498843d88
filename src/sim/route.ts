// A smooth 6-DoF route through stamped poses: cubic Hermite pieces, with the rotation in the cumulative form of
// Kim, Kim and Shin (1995). Velocity is continuous, and steady motion is reproduced exactly.
import { InputError } from '../errors.js';
import {
  add,
  dot,
  fromRotationVector,
  interpolate,
  metresBetween,
  multiply,
  norm,
  type Pose,
  radiansBetween,
  scale,
  type StampedPose,
  subtract,
  toRotationVector,
  turnBetween,
  type Vec3,
} from '../geometry/pose.js';
import { countLeading } from '../geometry/scalars.js';

export interface Route {
  readonly durationSeconds: number;
  /** worldFromBase, at seconds after the start. Beyond either end the velocity there carries on. */
  readonly poseAt: (seconds: number) => Pose;
}

/** `stamped` holds at least one pose, in order of time. A pose that is given twice counts once. */
export function routeThrough(stamped: readonly StampedPose[]): Route {
  const poses = stamped.filter(({ stamp, pose }, i) => {
    if (i === 0 || stamp > stamped[i - 1].stamp) return true;
    if (metresBetween(pose, stamped[i - 1].pose) + radiansBetween(pose, stamped[i - 1].pose) < 1e-6) return false;
    throw new InputError(`two different poses have the stamp ${stamp}`);
  });
  if (poses.length === 1) return { durationSeconds: 0, poseAt: () => poses[0].pose };
  const times = poses.map(({ stamp }) => stamp - poses[0].stamp);
  const spans = times.slice(1).map((time, i) => time - times[i]);
  const moves = spans.map((_, i) => subtract(poses[i + 1].pose.position, poses[i].pose.position));
  const turns = spans.map((_, i) => turnBetween(poses[i].pose.orientation, poses[i + 1].pose.orientation));
  const velocities = ratesAtKnots(moves, spans);
  const turnRates = ratesAtKnots(turns, spans);

  const poseAt = (seconds: number): Pose => {
    const i = pieceAt(times, seconds);
    const u = (seconds - times[i]) / spans[i];
    const [from, to] = [poses[i].pose, poses[i + 1].pose];
    if (u < 0 || u > 1) return interpolate(from, to, u);
    const weights = [1 - (1 - u) ** 3, u * u * (3 - 2 * u), u ** 3];
    const weigh = (part: Vec3, k: number): Vec3 => scale(part, weights[k]);
    const [leave, arrive] = [i, i + 1].map((knot) => scale(velocities[knot], spans[i] / 3));
    const [turnOut, turnIn] = [i, i + 1].map((knot) => scale(turnRates[knot], spans[i] / 3));
    const midTurn = [scale(turnOut, -1), turns[i], scale(turnIn, -1)].map(fromRotationVector).reduce(multiply);
    return {
      position: [leave, subtract(moves[i], add(leave, arrive)), arrive].map(weigh).reduce(add, from.position),
      orientation: [turnOut, toRotationVector(midTurn), turnIn]
        .map(weigh)
        .map(fromRotationVector)
        .reduce(multiply, from.orientation),
    };
  };
  return { durationSeconds: times[times.length - 1], poseAt };
}

/**
 * The slope of the parabola through each knot and its neighbours. It fades to zero at a halt or a right-angled
 * corner, so that a route of a few waypoints neither creeps while it waits nor swings wide into a wall.
 */
function ratesAtKnots(steps: Vec3[], spans: number[]): Vec3[] {
  const means = steps.map((step, i) => scale(step, 1 / spans[i]));
  const inner = means.slice(1).map((after, i): Vec3 => {
    const before = means[i];
    const share = spans[i] / (spans[i] + spans[i + 1]);
    const rate = add(scale(before, 1 - share), scale(after, share));
    const agreement = dot(before, after);
    if (agreement <= 0) return [0, 0, 0];
    const cosine = agreement / (norm(before) * norm(after));
    return scale(rate, Math.min(1, 2 * cosine, (3 * Math.min(norm(before), norm(after))) / norm(rate)));
  });
  return [means[0], ...inner, means[means.length - 1]];
}

function pieceAt(times: number[], seconds: number): number {
  return countLeading(times.length - 2, (index) => times[index + 1] <= seconds);
}
