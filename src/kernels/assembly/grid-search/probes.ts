// Rotates and discretizes the scan once per angle, so that scoring a block only adds offsets.
import { DIAGONAL, STRAIGHT } from '../grid-layout';
import { angleCount, levelAt, pointCount } from './blocks';

/** Narrows four nearnesses to bytes, from 0 up. */
function storeWanted(at: usize, wanted: v128): void {
  const halves = i16x8.narrow_i32x4_s(wanted, wanted);
  v128.store32_lane(at, i8x16.narrow_i16x8_u(halves, halves), 0);
}

/** The leaves' probes. `xs`, `ys` (floats, in nodes) and `wanted` (integers) have an entry per point. */
export function aimProbes(
  xs: usize,
  ys: usize,
  wanted: usize,
  cosine: f64,
  sine: f64,
  stepCosine: f64,
  stepSine: f64,
): void {
  const level = levelAt(0);
  const rowBytes = i32x4.splat(level.rowBytes);
  const boxes = level.boxes;
  const probes = level.probes;
  for (let i = 0; i < pointCount; i += 4) storeWanted(level.wanted + i, v128.load(wanted + 4 * i));
  for (let angle = 0, at = 0; angle < angleCount; angle++) {
    const c = f32x4.splat(<f32>cosine);
    const s = f32x4.splat(<f32>sine);
    for (let i = 0; i < pointCount; i += 16) v128.store(level.wanted + at + i, v128.load(level.wanted + i));
    for (let i = 0; i < 4 * pointCount; i += 16, at += 4) {
      const px = v128.load(xs + i);
      const py = v128.load(ys + i);
      const x = i32x4.trunc_sat_f32x4_s(f32x4.nearest(f32x4.sub(f32x4.mul(c, px), f32x4.mul(s, py))));
      const y = i32x4.trunc_sat_f32x4_s(f32x4.nearest(f32x4.add(f32x4.mul(s, px), f32x4.mul(c, py))));
      v128.store(probes + 4 * at, i32x4.add(i32x4.mul(y, rowBytes), i32x4.shl(x, 2)));
      const low = i16x8.narrow_i32x4_s(x, y);
      v128.store(boxes + 8 * at, low);
      v128.store(boxes + 8 * at, i16x8.neg(low), 16);
    }
    const turned = cosine * stepCosine - sine * stepSine;
    sine = sine * stepCosine + cosine * stepSine;
    cosine = turned;
  }
}

/** The probes of a level above the leaves, and the sieve of the level below it. */
export function mergeProbes(index: i32, wanted: usize): void {
  const level = levelAt(index);
  const below = levelAt(index - 1);
  const children = below.boxes;
  const lastChild = (angleCount - 1) >> (2 * index - 2);
  let at = 0;
  for (let angle = 0; 4 * angle <= lastChild; angle++) {
    for (let i = 0; i < pointCount; i += 4, at += 4) {
      let low = i16x8.splat(0x7fff);
      let negatedHigh = low;
      for (let child = 4 * angle; child <= min(4 * angle + 3, lastChild); child++) {
        low = i16x8.min_s(low, v128.load(children + 8 * (child * pointCount + i)));
        negatedHigh = i16x8.min_s(negatedHigh, v128.load(children + 8 * (child * pointCount + i), 16));
      }
      v128.store(level.boxes + 8 * at, low);
      v128.store(level.boxes + 8 * at, negatedHigh, 16);
    }
  }
  aimAtBoxes(index, level.boxes, at, wanted, level.probes, level.wanted);
  aimAtBoxes(index - 1, level.boxes, at, wanted, below.sieveProbes, below.sieveWanted);
}

/**
 * A point sweeps a box as the angle runs through a node. Its probe into a level's table aims at the middle and forgives
 * the distance to the corners, which keeps the node's cost a lower bound on its leaves'.
 */
function aimAtBoxes(index: i32, boxes: usize, count: i32, leafWanted: usize, probes: usize, wanted: usize): void {
  const level = levelAt(index);
  const pitchBits = level.pitchBits;
  const phaseBits = 2 * index - pitchBits;
  const phaseMask = i32x4.splat((1 << phaseBits) - 1);
  const spare = i16x8.splat(<i16>(level.cover - 1));
  const rounding = i16x8.splat(<i16>(((<i32>1) << pitchBits) - level.cover + 1));
  for (let at = 0; at < count;) {
    for (let i = 0; i < pointCount; i += 4, at += 4) {
      const low = v128.load(boxes + 8 * at);
      const high = i16x8.neg(v128.load(boxes + 8 * at, 16));
      const sample = i16x8.shr_s(i16x8.add(i16x8.add(low, high), rounding), pitchBits + 1);
      const first = i16x8.shl(sample, pitchBits);
      const overhang = i16x8.max_s(i16x8.sub(first, low), i16x8.sub(high, i16x8.add(first, spare)));
      const excess = i16x8.max_s(overhang, i16x8.splat(0));
      const excessX = i32x4.extend_low_i16x8_s(excess);
      const excessY = i32x4.extend_high_i16x8_s(excess);
      const forgiven = i32x4.add(
        i32x4.mul(i32x4.max_s(excessX, excessY), i32x4.splat(STRAIGHT)),
        i32x4.mul(i32x4.min_s(excessX, excessY), i32x4.splat(DIAGONAL - STRAIGHT)),
      );
      storeWanted(wanted + at, i32x4.sub(v128.load(leafWanted + 4 * i), forgiven));
      const x = i32x4.extend_low_i16x8_s(sample);
      const y = i32x4.extend_high_i16x8_s(sample);
      const plane = i32x4.add(i32x4.shl(v128.and(y, phaseMask), phaseBits), v128.and(x, phaseMask));
      const row = i32x4.mul(i32x4.shr_s(y, phaseBits), i32x4.splat(level.rowBytes));
      const inPlane = i32x4.add(row, i32x4.shl(i32x4.shr_s(x, phaseBits), 2));
      v128.store(probes + 4 * at, i32x4.add(i32x4.mul(plane, i32x4.splat(level.planeBytes)), inPlane));
    }
  }
}
