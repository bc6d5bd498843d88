import { Vector } from '../vector';

const POSE_BYTES = 64;

/**
 * Keeps the finite points within the ranges, in place, and returns how many. Each is moved by the pose at its time, which lies
 * between those of `knots`. They are `1 / knotsPerSecond` apart from `firstSeconds` on. One knot needs no `offsets`.
 */
export function cropAndMove(
  points: usize,
  offsets: usize,
  count: u32,
  minMetres: f32,
  maxMetres: f32,
  knots: usize,
  knotCount: u32,
  firstSeconds: f32,
  knotsPerSecond: f32,
): u32 {
  let x = v128.load(knots);
  let y = v128.load(knots, 16);
  let z = v128.load(knots, 32);
  let shift = v128.load(knots, 48);
  let posedSeconds: f32 = NaN;
  let end = points;
  for (let i: u32 = 0; i < count; i++) {
    const point = v128.load(points + 12 * i);
    const squared = Vector.dot(point, point);
    if (!(squared >= minMetres * minMetres && squared <= maxMetres * maxMetres)) continue;
    if (knotCount > 1 && load<f32>(offsets + 4 * i) !== posedSeconds) {
      posedSeconds = load<f32>(offsets + 4 * i);
      const along = (posedSeconds - firstSeconds) * knotsPerSecond;
      const index = min(along as u32, knotCount - 2);
      const share = f32x4.splat(along - (index as f32));
      const knot = knots + index * POSE_BYTES;
      x = blend(knot, share);
      y = blend(knot + 16, share);
      z = blend(knot + 32, share);
      shift = blend(knot + 48, share);
    }
    const moved = f32x4.add(Vector.combine(x, y, z, point), shift);
    if (!isFinite(Vector.dot(moved, moved))) continue;
    v128.store64_lane(end, moved, 0);
    v128.store32_lane(end, moved, 2, 8);
    end += 12;
  }
  return ((end - points) as u32) / 12;
}

function blend(column: usize, share: v128): v128 {
  return Vector.plusProduct(v128.load(column), share, f32x4.sub(v128.load(column, POSE_BYTES), v128.load(column)));
}
