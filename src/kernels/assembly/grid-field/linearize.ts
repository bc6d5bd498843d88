import { Bicubic, cellAt, reachSquared, tensors, facings } from './field';

/**
 * The Geman-McClure cost, the sum of s q / (s + q) over squared distances q with s = `scaleSquared`. Writes 12 floats:
 * the cost and its gradient over x, y, yaw; half the Gauss-Newton Hessian's xx, xy, yy and nothing; its x-yaw, y-yaw, yaw-yaw.
 */
export function linearize(
  pairs: usize,
  count: i32,
  x: f32,
  y: f32,
  cosine: f32,
  sine: f32,
  scaleSquared: f32,
  out: usize,
): void {
  const far = <f32>reachSquared;
  let cost: f32 = 0;
  let slopes = f32x4.splat(0);
  let slopeYaw: f32 = 0;
  let shifts = f32x4.splat(0);
  let xYaw: f32 = 0;
  let yYaw: f32 = 0;
  let yawYaw: f32 = 0;
  for (let at = pairs; at < pairs + 8 * count; at += 8) {
    const armX = cosine * load<f32>(at) - sine * load<f32>(at, 4);
    const armY = sine * load<f32>(at) + cosine * load<f32>(at, 4);
    if (!Bicubic.covers(x + armX, y + armY)) {
      cost += (scaleSquared * far) / (scaleSquared + far);
      continue;
    }
    const sample = Bicubic.sample(x + armX, y + armY);
    const squared = f32x4.extract_lane(sample, 0);
    const damping = scaleSquared / (scaleSquared + squared);
    const weight = f32x4.splat(damping * damping);
    const slope = f32x4.mul(sample, weight);
    cost += squared * damping;
    slopes = f32x4.add(slopes, slope);
    slopeYaw += f32x4.extract_lane(slope, 2) * armX - f32x4.extract_lane(slope, 1) * armY;
    if (squared > far - 1) continue;
    // The slope of a squared distance vanishes on the surface, so the normal comes from the map.
    const facing = load<u8>(facings + cellAt(x + armX, y + armY));
    const tensor = f32x4.mul(v128.load(tensors + 16 * facing), weight);
    const turnX = f32x4.extract_lane(tensor, 1) * armX - f32x4.extract_lane(tensor, 0) * armY;
    const turnY = f32x4.extract_lane(tensor, 2) * armX - f32x4.extract_lane(tensor, 1) * armY;
    shifts = f32x4.add(shifts, tensor);
    xYaw += turnX;
    yYaw += turnY;
    yawYaw += turnY * armX - turnX * armY;
  }
  v128.store(out, f32x4.replace_lane(f32x4.replace_lane(slopes, 0, cost), 3, slopeYaw));
  v128.store(out, shifts, 16);
  v128.store(out, f32x4(xYaw, yYaw, yawYaw, 0), 32);
}
