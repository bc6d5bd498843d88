// What a LiDAR sees in each direction. A pixel has the squared ranges of its nearest and farthest return, since fog hides
// no direction wholly. A field of view has the squared range of the farthest return ever, and a byte for each pixel
// that has had one.
import { Vector } from '../vector';
import { Lanes } from './lanes';
import { Surfel, SURFEL_BYTES } from './surfel';

/** About 2 degrees each. A planar scan has one row. */
const COLUMNS: u32 = 180;
/** How far from its range a surface may be found again. */
const MARGIN_METRES: f32 = 0.25;
const MARGIN_PER_RANGE: f32 = 0.02;
/** Towards the end of its range, a LiDAR's returns come and go. */
const SURE_RANGE_SHARE: f32 = 0.8;

class Pixel {
  /** Rises with the bearing, unevenly but without trigonometry. */
  @inline static columns(x: v128, y: v128): v128 {
    const rise = f32x4.div(y, f32x4.add(f32x4.abs(x), f32x4.abs(y)));
    const behind = f32x4.lt(x, f32x4.splat(0));
    const quarters = v128.bitselect(f32x4.sub(f32x4.splat(3), rise), f32x4.add(f32x4.splat(1), rise), behind);
    const columns = i32x4.trunc_sat_f32x4_u(Vector.scale(quarters, (COLUMNS / 4) as f32));
    return i32x4.min_u(columns, i32x4.splat(COLUMNS - 1));
  }
  @inline static rows(z: v128, squaredRanges: v128, count: u32): v128 {
    const height = f32x4.add(f32x4.splat(1), f32x4.div(z, f32x4.sqrt(squaredRanges)));
    return i32x4.min_u(i32x4.trunc_sat_f32x4_u(Vector.scale(height, (count / 2) as f32)), i32x4.splat(count - 1));
  }
  /** As integers, squared ranges keep their order. */
  @inline static draw(image: usize, view: usize, index: u32, squaredRange: u32): void {
    const pixel = image + 8 * index;
    store<u32>(pixel, min(load<u32>(pixel), squaredRange));
    store<u32>(pixel, max(load<u32>(pixel, 4), squaredRange), 4);
    store<u8>(view + index, 1, 4);
  }
}

/** Of every `stride`th point, from the sensor at x, y, z. */
export function drawRanges(
  points: usize,
  count: u32,
  stride: u32,
  x: f32,
  y: f32,
  z: f32,
  rows: u32,
  image: usize,
  view: usize,
): void {
  for (let pixel = image, end = image + 8 * COLUMNS * rows; pixel < end; pixel += 16)
    v128.store(pixel, f32x4(Infinity, 0, Infinity, 0));
  let farthest = v128.load32_splat(view);
  const last = points + 12 * (count - 1);
  for (let at = points; count && at <= last; at += 48 * stride) {
    // Where fewer than four are left, they are the scan's last four, or all the same.
    const step: usize = at + 36 * stride <= last ? 12 * stride : count < 4 ? 0 : 12;
    const first = min(at, last - 3 * step);
    const xs = f32x4.sub(Lanes.gather(first, step), f32x4.splat(x));
    const ys = f32x4.sub(Lanes.gather(first + 4, step), f32x4.splat(y));
    const zs = rows > 1 ? f32x4.sub(Lanes.gather(first + 8, step), f32x4.splat(z)) : f32x4.splat(0);
    const squared = Lanes.squared(xs, ys, zs);
    let index = Pixel.columns(xs, ys);
    if (rows > 1) index = i32x4.add(index, i32x4.mul(Pixel.rows(zs, squared, rows), i32x4.splat(COLUMNS)));
    Pixel.draw(image, view, i32x4.extract_lane(index, 0), i32x4.extract_lane(squared, 0));
    Pixel.draw(image, view, i32x4.extract_lane(index, 1), i32x4.extract_lane(squared, 1));
    Pixel.draw(image, view, i32x4.extract_lane(index, 2), i32x4.extract_lane(squared, 2));
    Pixel.draw(image, view, i32x4.extract_lane(index, 3), i32x4.extract_lane(squared, 3));
    farthest = f32x4.pmax(farthest, squared);
  }
  farthest = f32x4.max(farthest, v128.shuffle<f32>(farthest, farthest, 2, 3, 0, 1));
  store<f32>(view, max(f32x4.extract_lane(farthest, 0), f32x4.extract_lane(farthest, 1)));
}

/**
 * Looks for another scan's surfels, which `pose` takes to the sensor, in the directions that are in view. `counts` gets
 * four integers: those confirmed and those vanished, but for escorts; the escorts vanished; and the far walls vanished.
 */
export function compareSurfels(
  surfels: usize,
  count: u32,
  pose: usize,
  nearMetres: f32,
  rows: u32,
  image: usize,
  view: usize,
  counts: usize,
): void {
  const kept = i32x4(-1, -1, rows > 1 ? -1 : 0, 0);
  let sums = i32x4.splat(0);
  for (let surfel = surfels, end = surfels + count * SURFEL_BYTES; surfel < end; surfel += SURFEL_BYTES) {
    const point = v128.and(Surfel.placed(surfel, pose), kept);
    const squared = Vector.dot(point, point);
    const row = i32x4.extract_lane(Pixel.rows(Vector.z(point), f32x4.splat(squared), rows), 0);
    const column: u32 = i32x4.extract_lane(Pixel.columns(point, Vector.y(point)), 0);
    if (!load<u8>(view + COLUMNS * row + column, 4)) continue;
    const range = sqrt(squared);
    const margin = MARGIN_METRES + MARGIN_PER_RANGE * range;
    const before = f32x4.splat(max<f32>(0, range - margin) * max<f32>(0, range - margin));
    const behind = f32x4.splat((range + margin) * (range + margin));
    const leftColumn: u32 = (column + COLUMNS - 1) % COLUMNS;
    const rightColumn: u32 = (column + 1) % COLUMNS;
    let stopped = i32x4.splat(0);
    let reached = stopped;
    for (let i = max(0, row - 1), last = min((rows as i32) - 1, row + 1); i <= last; i++) {
      const line = image + 8 * COLUMNS * i;
      const left = v128.load64_zero(line + 8 * leftColumn);
      const sides = i64x2.replace_lane(left, 1, load<i64>(line + 8 * rightColumn));
      const own = v128.load64_splat(line + 8 * column);
      const nearest = v128.shuffle<f32>(sides, own, 0, 2, 4, 6);
      const farthest = v128.shuffle<f32>(sides, own, 1, 3, 5, 7);
      const hasReturn = f32x4.gt(farthest, f32x4.splat(0));
      const isOn = v128.and(f32x4.ge(nearest, before), f32x4.le(nearest, behind));
      stopped = v128.or(stopped, v128.and(hasReturn, v128.or(f32x4.le(farthest, behind), isOn)));
      reached = v128.or(reached, v128.and(hasReturn, f32x4.ge(farthest, before)));
    }
    const isStopped = v128.any_true(stopped);
    const isNear = Surfel.squaredReach(surfel) < nearMetres * nearMetres;
    const isEscort = isNear && Surfel.weight(surfel) === 0;
    if (isStopped) sums = i32x4.add(sums, i32x4(i32(v128.any_true(reached) && !isEscort), 0, 0, 0));
    else if (squared < SURE_RANGE_SHARE * SURE_RANGE_SHARE * load<f32>(view))
      sums = i32x4.add(sums, i32x4(0, i32(!isEscort), i32(isEscort), i32(!isNear && !Surfel.isMovable(surfel))));
  }
  v128.store(counts, sums);
}
