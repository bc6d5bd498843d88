// Lays the scan on the field and interpolates it by Catmull-Rom splines, which are exact for the squared distance to
// a straight wall.
import {
  ARM_X,
  ARM_Y,
  CELL,
  height,
  Lanes,
  nearness,
  reachSquared,
  SLOPE_X,
  SLOPE_Y,
  SQUARED,
  width,
  work,
  xs,
  ys,
} from './field';

export let sensorX: f32 = 0;
export let sensorY: f32 = 0;
export let sensorCosine: f32 = 1;
export let sensorSine: f32 = 0;
export let placed: i32 = 0;

class Spline {
  /** The value at t, from 0 at b to 1 at c. */
  @inline static value(a: v128, b: v128, c: v128, d: v128, t: v128): v128 {
    const rest = f32x4.sub(f32x4.splat(1), t);
    const bend = f32x4.mul(f32x4.mul(t, rest), f32x4.splat(-0.5));
    const before = f32x4.mul(bend, rest);
    const after = f32x4.mul(bend, t);
    return f32x4.add(
      Spline.mix(a, b, c, d, before, f32x4.sub(f32x4.add(t, before), f32x4.add(after, after)), after),
      b,
    );
  }

  @inline static slope(a: v128, b: v128, c: v128, d: v128, t: v128): v128 {
    const after = f32x4.mul(f32x4.sub(f32x4.mul(t, f32x4.splat(1.5)), f32x4.splat(1)), t);
    const before = f32x4.sub(f32x4.sub(t, after), f32x4.splat(0.5));
    return Spline.mix(a, b, c, d, before, f32x4.sub(f32x4.add(f32x4.splat(1), before), f32x4.add(after, after)), after);
  }

  /** The weights depend on t alone, so the compiler finds them once for all rows. */
  @inline static mix(a: v128, b: v128, c: v128, d: v128, forA: v128, forC: v128, forD: v128): v128 {
    return f32x4.add(Lanes.dot(f32x4.sub(a, b), forA, f32x4.sub(c, b), forC), f32x4.mul(f32x4.sub(d, b), forD));
  }

  /** Four cells in a row from each of four corners, a corner to a lane. */
  @inline static gather(row: usize, corners: v128): v128 {
    let cells = v128.load32_zero(row + i32x4.extract_lane(corners, 0));
    cells = v128.load32_lane(row + i32x4.extract_lane(corners, 1), cells, 1);
    cells = v128.load32_lane(row + i32x4.extract_lane(corners, 2), cells, 2);
    return v128.load32_lane(row + i32x4.extract_lane(corners, 3), cells, 3);
  }

  @inline static byte(cells: v128, index: i32): v128 {
    return f32x4.convert_i32x4_s(i32x4.shr_u(i32x4.shl(cells, 24 - 8 * index), 24));
  }

  @inline static rowValue(cells: v128, t: v128): v128 {
    return Spline.value(Spline.byte(cells, 0), Spline.byte(cells, 1), Spline.byte(cells, 2), Spline.byte(cells, 3), t);
  }

  @inline static rowSlope(cells: v128, t: v128): v128 {
    return Spline.slope(Spline.byte(cells, 0), Spline.byte(cells, 1), Spline.byte(cells, 2), Spline.byte(cells, 3), t);
  }
}

/** Sets the sensor's pose, and how many of the points are in use. */
export function placeSensor(count: i32, x: f32, y: f32, cosine: f32, sine: f32): void {
  sensorX = x;
  sensorY = y;
  sensorCosine = cosine;
  sensorSine = sine;
  placed = count;
}

/**
 * Places the first `count` points, for the functions that follow. A point outside reads the margin, which is all
 * misses.
 */
export function place(count: i32, x: f32, y: f32, cosine: f32, sine: f32): void {
  placeSensor(count, x, y, cosine, sine);
  const c = f32x4.splat(cosine);
  const s = f32x4.splat(sine);
  const one = f32x4.splat(1);
  const columns = i32x4.splat(width);
  for (let i = 0; i < 4 * count; i += 16) {
    const armX = Lanes.cross(c, v128.load(xs + i), s, v128.load(ys + i));
    const armY = Lanes.dot(s, v128.load(xs + i), c, v128.load(ys + i));
    const atX = f32x4.pmin(f32x4.splat(<f32>(width - 3)), f32x4.pmax(one, f32x4.add(armX, f32x4.splat(x))));
    const atY = f32x4.pmin(f32x4.splat(<f32>(height - 3)), f32x4.pmax(one, f32x4.add(armY, f32x4.splat(y))));
    const u = f32x4.sub(atX, f32x4.floor(atX));
    const v = f32x4.sub(atY, f32x4.floor(atY));
    const corners = i32x4.add(i32x4.mul(i32x4.trunc_sat_f32x4_s(atY), columns), i32x4.trunc_sat_f32x4_s(atX));
    const cellRows = i32x4.mul(i32x4.trunc_sat_f32x4_s(f32x4.nearest(atY)), columns);
    const at = work + i;
    v128.store(at, armX, ARM_X);
    v128.store(at, armY, ARM_Y);
    v128.store(at, i32x4.add(cellRows, i32x4.trunc_sat_f32x4_s(f32x4.nearest(atX))), CELL);
    const row0 = Spline.gather(nearness - width - 1, corners);
    const row1 = Spline.gather(nearness - 1, corners);
    const row2 = Spline.gather(nearness + width - 1, corners);
    const row3 = Spline.gather(nearness + 2 * width - 1, corners);
    const value0 = Spline.rowValue(row0, u);
    const slope0 = Spline.rowSlope(row0, u);
    const value1 = Spline.rowValue(row1, u);
    const slope1 = Spline.rowSlope(row1, u);
    const value2 = Spline.rowValue(row2, u);
    const slope2 = Spline.rowSlope(row2, u);
    const value3 = Spline.rowValue(row3, u);
    const slope3 = Spline.rowSlope(row3, u);
    v128.store(at, f32x4.sub(f32x4.splat(<f32>reachSquared), Spline.value(value0, value1, value2, value3, v)), SQUARED);
    v128.store(at, f32x4.neg(Spline.value(slope0, slope1, slope2, slope3, v)), SLOPE_X);
    v128.store(at, f32x4.neg(Spline.slope(value0, value1, value2, value3, v)), SLOPE_Y);
  }
}
