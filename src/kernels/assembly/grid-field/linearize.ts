import { Vector } from '../vector';
import { ARM_X, ARM_Y, CELL, facings, Lanes, reachSquared, SLOPE_X, SLOPE_Y, SQUARED, tensors, work } from './field';
import { placed } from './placing';

/** The slope of a squared distance vanishes on the surface, so the normal comes from the map. */
function tensorAt(point: usize): usize {
  return tensors + 16 * <i32>load<u8>(facings + load<i32>(point, CELL));
}

/**
 * The Geman-McClure cost of the placed points: the sum of s q / (s + q) over squared distances q, with s =
 * `scaleSquared`. Writes 10 floats: the cost, its gradient over x, y and yaw, and half its approximate Hessian as xx,
 * xy, yy, x-yaw, y-yaw, yaw-yaw.
 */
export function linearize(scaleSquared: f32, out: usize): void {
  const scale = f32x4.splat(scaleSquared);
  const far = f32x4.splat(<f32>(reachSquared - 1));
  let cost = f32x4.splat(0);
  let slopeX = cost;
  let slopeY = cost;
  let slopeYaw = cost;
  let xx = cost;
  let xy = cost;
  let yy = cost;
  let xYaw = cost;
  let yYaw = cost;
  let yawYaw = cost;
  for (let at = work, end = work + 4 * placed; at < end; at += 16) {
    const armX = v128.load(at, ARM_X);
    const armY = v128.load(at, ARM_Y);
    const squared = v128.load(at, SQUARED);
    const damping = f32x4.div(scale, f32x4.add(scale, squared));
    const weight = f32x4.mul(damping, damping);
    const pullX = f32x4.mul(v128.load(at, SLOPE_X), weight);
    const pullY = f32x4.mul(v128.load(at, SLOPE_Y), weight);
    cost = f32x4.add(cost, f32x4.mul(squared, damping));
    slopeX = f32x4.add(slopeX, pullX);
    slopeY = f32x4.add(slopeY, pullY);
    slopeYaw = f32x4.add(slopeYaw, Lanes.cross(pullY, armX, pullX, armY));

    const a = v128.load(tensorAt(at));
    const b = v128.load(tensorAt(at + 4));
    const c = v128.load(tensorAt(at + 8));
    const d = v128.load(tensorAt(at + 12));
    const ab = v128.shuffle<f32>(a, b, 0, 4, 1, 5);
    const cd = v128.shuffle<f32>(c, d, 0, 4, 1, 5);
    // The loss flattens faster than its weight falls; allowing for that saves iterations.
    const stiffness = v128.and(f32x4.mul(weight, damping), f32x4.lt(squared, far));
    const nxx = f32x4.mul(v128.shuffle<u64>(ab, cd, 0, 2), stiffness);
    const nxy = f32x4.mul(v128.shuffle<u64>(ab, cd, 1, 3), stiffness);
    const nyy = f32x4.sub(stiffness, nxx);
    const turnX = Lanes.cross(nxy, armX, nxx, armY);
    const turnY = Lanes.cross(nyy, armX, nxy, armY);
    xx = f32x4.add(xx, nxx);
    xy = f32x4.add(xy, nxy);
    yy = f32x4.add(yy, nyy);
    xYaw = f32x4.add(xYaw, turnX);
    yYaw = f32x4.add(yYaw, turnY);
    yawYaw = f32x4.add(yawYaw, Lanes.cross(turnY, armX, turnX, armY));
  }
  v128.store(out, f32x4(Vector.sum(cost), Vector.sum(slopeX), Vector.sum(slopeY), Vector.sum(slopeYaw)));
  v128.store(out, f32x4(Vector.sum(xx), Vector.sum(xy), Vector.sum(yy), Vector.sum(xYaw)), 16);
  store<f32>(out, Vector.sum(yYaw), 32);
  store<f32>(out, Vector.sum(yawYaw), 36);
}
