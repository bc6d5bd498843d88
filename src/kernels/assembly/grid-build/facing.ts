// Which way a surface cell faces, by the principal axis of those round it, which sees past a slanted wall's steps.
import { FACINGS, SURFACE } from '../grid-layout';

/** Cells form a wall if their variance across it is under this share of that along it. */
const WALL_THINNESS: f32 = 0.4;
const TOO_SHORT: i32 = -1;
/** The scratch holds two sets of cells, each as a word of bits for each of up to 31 rows. */
const JOINED: usize = 136;
export const FACING_SCRATCH_BYTES: usize = 2 * JOINED;

let radius: i32 = 0;
let rows: usize = 0;

/** `scratch` must be zeroed, and the radius at most 15. */
export function useFacing(radiusCells: i32, scratch: usize): void {
  radius = radiusCells;
  rows = scratch + 4 * (1 + radius);
}

/** A bit for each surface cell among the 16 from `at`. */
export function surfaceBits(at: usize): i32 {
  return i8x16.bitmask(i8x16.shl(v128.load(at), 7 - ctz(SURFACE)));
}

export function facingAt(at: usize, width: i32): i32 {
  for (let y = -radius; y <= radius; y++) {
    const half = <i32>sqrt<f32>(<f32>(radius * (radius + 1) - y * y));
    const left = at + y * width - half;
    const bits = (surfaceBits(left) | (surfaceBits(left + 16) << 16)) & ((2 << (2 * half)) - 1);
    store<i32>(rows + 4 * y, bits << (radius - half));
    store<i32>(rows + 4 * y, y ? 0 : 1 << radius, JOINED);
  }
  // Only the cells joined to this one, lest the other face of a thick wall count; but all, if the wall is dashed.
  for (let grown = true; grown;) {
    grown = false;
    for (let y = -radius; y <= radius; y++) grown = join(rows + 4 * y) || grown;
    for (let y = radius; y >= -radius; y--) grown = join(rows + 4 * y) || grown;
  }
  const facing = facingOf(rows + JOINED);
  return facing === TOO_SHORT ? max(0, facingOf(rows)) : facing;
}

/** Adds the cells of a row that touch those joined so far, and returns whether there were any. */
function join(row: usize): bool {
  const before = load<i32>(row, JOINED);
  let joined = before;
  let touched = before | load<i32>(row - 4, JOINED) | load<i32>(row + 4, JOINED);
  for (let last = -1; joined !== last; touched = joined) {
    last = joined;
    joined |= (touched | (touched << 1) | (touched >> 1)) & load<i32>(row);
  }
  store<i32>(row, joined, JOINED);
  return joined !== before;
}

function facingOf(set: usize): i32 {
  let n = 0;
  let sumX = 0;
  let sumY = 0;
  let sumXX = 0;
  let sumXY = 0;
  let sumYY = 0;
  for (let y = -radius; y <= radius; y++) {
    for (let bits = load<i32>(set + 4 * y); bits; bits &= bits - 1) {
      const x = ctz(bits) - radius;
      n++;
      sumX += x;
      sumY += y;
      sumXX += x * x;
      sumXY += x * y;
      sumYY += y * y;
    }
  }
  // Each is n² times a variance or covariance.
  const xx = <f32>(n * sumXX - sumX * sumX);
  const xy = <f32>(n * sumXY - sumX * sumY);
  const yy = <f32>(n * sumYY - sumY * sumY);
  const gap = sqrt<f32>((xx - yy) * (xx - yy) + 4 * xy * xy);
  const along = (xx + yy + gap) / 2;
  if (along < <f32>(n * n * radius * radius) / 10) return TOO_SHORT;
  if (along - gap > WALL_THINNESS * along) return 0;
  const halfTurns = Mathf.atan2(2 * xy, xx - yy) / (2 * Mathf.PI) + 0.5;
  return 1 + (<i32>nearest<f32>(halfTurns * <f32>FACINGS) % FACINGS);
}
