// Rotates and discretizes the scan once per angle, so that scoring a block only adds offsets.
import { angleBitsOf, angleCount, levelAt, SAMPLE_POINTS, tableAt } from './levels';

/** The points, as floats in nodes. The sample is the first of them. */
export let xs: usize = 0;
export let ys: usize = 0;
export let pointCount: i32 = 0;
export let sampleCount: i32 = 0;
/** For each angle and four points of the sample, their offsets from a leaf as 16-bit integers: the xs, then the ys. */
let offsets: usize = 0;
/** For each angle, its cosine and sine. */
export let turns: usize = 0;

export const ANGLE_BYTES: i32 = 4 * SAMPLE_POINTS + 8;

/** `scratch` has ANGLE_BYTES for each of the most angles there may be. */
export function usePoints(xsAt: usize, ysAt: usize, scratch: usize, angles: i32): void {
  xs = xsAt;
  ys = ysAt;
  offsets = scratch;
  turns = scratch + 4 * SAMPLE_POINTS * angles;
}

export class Turned {
  @inline static x(at: i32, cosine: v128, sine: v128): v128 {
    return Turned.round(f32x4.sub(f32x4.mul(cosine, v128.load(xs + at)), f32x4.mul(sine, v128.load(ys + at))));
  }

  @inline static y(at: i32, cosine: v128, sine: v128): v128 {
    return Turned.round(f32x4.add(f32x4.mul(sine, v128.load(xs + at)), f32x4.mul(cosine, v128.load(ys + at))));
  }

  @inline static round(nodes: v128): v128 {
    return i32x4.trunc_sat_f32x4_s(f32x4.nearest(nodes));
  }

  /** All ones for those of the four points from `first` that are among the `count`. */
  @inline static exist(first: i32, count: i32): v128 {
    return i32x4.lt_s(i32x4(0, 1, 2, 3), i32x4.splat(count - first));
  }
}

/** Turns the sample to each of the window's angles. */
export function turnSample(count: i32, cosine: f64, sine: f64, stepCosine: f64, stepSine: f64): void {
  pointCount = count;
  sampleCount = min(count, SAMPLE_POINTS);
  for (let angle = 0, at = offsets; angle < angleCount; angle++) {
    store<f32>(turns + 8 * angle, <f32>cosine);
    store<f32>(turns + 8 * angle, <f32>sine, 4);
    const c = f32x4.splat(<f32>cosine);
    const s = f32x4.splat(<f32>sine);
    for (let i = 0; i < 4 * SAMPLE_POINTS; i += 16, at += 16)
      v128.store(at, i16x8.narrow_i32x4_s(Turned.x(i, c, s), Turned.y(i, c, s)));
    const turned = cosine * stepCosine - sine * stepSine;
    sine = sine * stepCosine + cosine * stepSine;
    cosine = turned;
  }
}

export function aimProbes(index: i32): void {
  for (let angle = 0; angle << angleBitsOf(index) < angleCount; angle++) aimAngle(index, angle);
}

/**
 * A point sweeps a box as a node turns. It probes the narrowest table whose square holds that box from every leaf of
 * the node, which keeps the node's cost a lower bound on its leaves'. If none does, it probes the plane of hits.
 */
function aimAngle(index: i32, angle: i32): void {
  const level = levelAt(index);
  const rowBytes = i32x4.splat(level.rowBytes);
  const planeBytes = i32x4.splat(level.planeBytes);
  const inNode = i32x4.splat((1 << index) - 1);
  const first = offsets + 4 * SAMPLE_POINTS * (angle << angleBitsOf(index));
  const end = offsets + 4 * SAMPLE_POINTS * min((angle + 1) << angleBitsOf(index), angleCount);
  const probes = level.probes + 4 * SAMPLE_POINTS * angle;
  for (let i = 0; i < 4 * SAMPLE_POINTS; i += 16) {
    let low = v128.load(first + i);
    let high = low;
    for (let at = first + i + 4 * SAMPLE_POINTS; at < end; at += 4 * SAMPLE_POINTS) {
      low = i16x8.min_s(low, v128.load(at));
      high = i16x8.max_s(high, v128.load(at));
    }
    const x = i32x4.extend_low_i16x8_s(low);
    const y = i32x4.extend_high_i16x8_s(low);
    let plane = i32x4.splat(0);
    let waiting = Turned.exist(i >> 2, sampleCount);
    for (let choice = 0, count = level.tableCount; choice < count; choice++) {
      const table = tableAt(level, choice);
      const pitchBits = table.pitchBits;
      const corner = i16x8.shl(i16x8.shr_s(low, pitchBits), pitchBits);
      const isOver = i16x8.gt_s(i16x8.sub(high, corner), i16x8.splat(<i16>(table.span - ((<i32>1) << index))));
      const fits = v128.andnot(waiting, v128.or(i32x4.extend_low_i16x8_s(isOver), i32x4.extend_high_i16x8_s(isOver)));
      const phaseRow = i32x4.shl(i32x4.shr_s(v128.and(y, inNode), pitchBits), index - pitchBits);
      const phase = i32x4.add(phaseRow, i32x4.shr_s(v128.and(x, inNode), pitchBits));
      plane = v128.bitselect(i32x4.add(phase, i32x4.splat(table.firstPlane)), plane, fits);
      waiting = v128.xor(waiting, fits);
    }
    const inPlane = i32x4.add(i32x4.mul(i32x4.shr_s(y, index), rowBytes), i32x4.shl(i32x4.shr_s(x, index), 1));
    const probe = i32x4.add(i32x4.mul(plane, planeBytes), inPlane);
    v128.store(probes + i, v128.bitselect(planeBytes, probe, waiting));
  }
}
