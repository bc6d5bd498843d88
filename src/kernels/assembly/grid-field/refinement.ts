// Levenberg-Marquardt on the field, with priors on translation and rotation.
import { SUMS, work } from './field';
import { linearize } from './linearize';
import { place } from './placing';

/** The start counts as this many points: enough to hold an open direction, too few to bias a measured one. */
export const PRIOR_POINTS: f64 = 0.05;

@unmanaged
class Pose {
  x: f64;
  y: f64;
  yaw: f64;
}

/** What `linearize` writes. */
@unmanaged
class Sums {
  cost: f32;
  slopeX: f32;
  slopeY: f32;
  slopeYaw: f32;
  xx: f32;
  xy: f32;
  yy: f32;
  xYaw: f32;
  yYaw: f32;
  yawYaw: f32;
}

/** The square of how far a change of pose moves the points. */
function squaredMove(x: f64, y: f64, yaw: f64, range: f64): f64 {
  return x * x + y * y + yaw * yaw * range * range;
}

/**
 * Moves `pose` downhill on the cost of the first `count` points, until a step is under `settled` or `steps` are
 * taken. The poses are x, y and yaw as doubles. `scale` is the loss's width, and `range` the points' typical one.
 */
export function descend(pose: Pose, prior: Pose, count: i32, scale: f32, range: f64, settled: f64, steps: i32): void {
  const turnPrior = PRIOR_POINTS * range * range;
  let here = changetype<Sums>(work + SUMS);
  let there = changetype<Sums>(work + SUMS + offsetof<Sums>());
  let cost = costAt(pose.x, pose.y, pose.yaw, prior, count, scale, range, here);
  for (let damping: f64 = 1; steps > 0; steps--) {
    // The LDLᵀ factors of the damped Hessian.
    const first = (here.xx + PRIOR_POINTS) * damping;
    const yPerX = here.xy / first;
    const yawPerX = here.xYaw / first;
    const second = (here.yy + PRIOR_POINTS) * damping - yPerX * here.xy;
    const yawPerY = (here.yYaw - yPerX * here.xYaw) / second;
    const third = (here.yawYaw + turnPrior) * damping - yawPerX * here.xYaw - yawPerY * yawPerY * second;
    if (!(first > 0 && second > 0 && third > 0)) return;

    const pullX = here.slopeX / 2 + PRIOR_POINTS * (pose.x - prior.x);
    const pullY = here.slopeY / 2 + PRIOR_POINTS * (pose.y - prior.y) - yPerX * pullX;
    const pullYaw = here.slopeYaw / 2 + turnPrior * (pose.yaw - prior.yaw) - yawPerX * pullX - yawPerY * pullY;
    const backYaw = pullYaw / third;
    const backY = pullY / second - yawPerY * backYaw;
    const backX = pullX / first - yPerX * backY - yawPerX * backYaw;

    const x = pose.x - backX;
    const y = pose.y - backY;
    const yaw = pose.yaw - backYaw;
    const isSettled = squaredMove(backX, backY, backYaw, range) < settled * settled;
    const movedCost = isSettled ? -Infinity : costAt(x, y, yaw, prior, count, scale, range, there);
    if (!(movedCost < cost)) {
      damping *= 3;
      continue;
    }
    pose.x = x;
    pose.y = y;
    pose.yaw = yaw;
    if (isSettled) return;
    const spare = here;
    here = there;
    there = spare;
    cost = movedCost;
    damping = max(1, damping / 2);
  }
}

function costAt(x: f64, y: f64, yaw: f64, prior: Pose, count: i32, scale: f32, range: f64, sums: Sums): f64 {
  place(count, <f32>x, <f32>y, <f32>Math.cos(yaw), <f32>Math.sin(yaw));
  linearize(scale * scale, changetype<usize>(sums));
  return sums.cost + PRIOR_POINTS * squaredMove(x - prior.x, y - prior.y, yaw - prior.yaw, range);
}
