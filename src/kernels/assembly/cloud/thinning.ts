// Choosing a scan's points. A point here is x, y, z and its number in the scan, as four floats. `table` is room for
// `Cells`. The loops write every point and then step past those that they keep, since a branch would cost more. The
// longest test at their end, which is the only kind that V8 lifts constants out of.
import { Cells, ROUNDER } from './cells';
import { flattestDirection, Moments, Vector } from '../vector';

/** A cell for judging isolation spans this angle, so that it holds several beams of any common sensor. */
const NEIGHBOUR_RADIANS: f32 = 0.05;
const SOLID_SHARE: f32 = 0.15;
const MIN_NEIGHBOURS: u32 = 3;
/** A cell with fewer points than this must show a line or a plane. */
const CROWDED: u32 = 8;
/** Such a cell's moments and its slot. */
const DOUBT_BYTES = 68;
const SCATTERED_SHARE: f32 = 0.1;
/** The widest gap between rings across which a surface is followed downwards. */
const RING_GAP_RADIANS: f32 = 0.05;
/** A column has a bit for each slice of its height. This many slices down is further than it is wide. */
const LEAST_SLICES_DOWN = 5;
const SLICES_PER_WIDTH: f32 = 4.5;
const MOST_WIDTHS_DOWN: f32 = 8.5;

/**
 * Thins the x, y, z triples of `scan` into `points`, and leaves out the voxels that stop few of the beams that enter
 * them, as fog and rain do. A solid voxel's returns times its squared range are the same everywhere.
 * `room` has 8 bytes a point. Returns how many are kept.
 */
export function keepSolid(
  scan: usize,
  count: u32,
  metres: f32,
  baseFromSensor: usize,
  points: usize,
  table: usize,
  room: usize,
): u32 {
  if (!count) return 0;
  const shift = Cells.clear(table, count);
  const perMetre = f32x4.splat(1 / metres);
  const rounder = f32x4.splat(ROUNDER);
  // For each voxel its first point, and its slot or later its cover.
  let end = room;
  let at: u32 = 0;
  do {
    const cell = f32x4.add(f32x4.mul(v128.load(scan + 12 * at), perMetre), rounder);
    const slot = Cells.tally(table, shift, Cells.hash(cell, i32x4.extract_lane(cell, 2)));
    store<u64>(end, ((slot as u64) << 32) | at);
    end += ((Cells.numberIn(load<u32>(slot)) === 1) as u32) << 3;
  } while (++at < count);
  const thinned = ((end - room) >>> 3) as u32;
  const sensor = v128.load(baseFromSensor, 48);
  let logarithms: u64 = 0;
  for (let i: u32 = 0; i < thinned; i++) {
    const voxel = load<u64>(room + (i << 3));
    const point = v128.load(scan + 12 * (voxel as u32));
    const returns = Cells.numberIn(load<u32>((voxel >>> 32) as u32));
    const beam = f32x4.sub(point, sensor);
    const cover = (returns as f32) * Vector.dot(beam, beam);
    v128.store(points + (i << 4), f32x4.replace_lane(point, 3, voxel as u32 as f32));
    store<f32>(room + (i << 3), cover, 4);
    logarithms += (returns as u64) * reinterpret<u32>(cover);
  }
  // Points that were thinned before have lost that evidence.
  if (4 * thinned > 3 * count) return thinned;
  // A float's bits are nearly its logarithm, so this is the geometric mean over the returns.
  const least = SOLID_SHARE * reinterpret<f32>((logarithms / count) as u32);
  let kept: u32 = 0;
  for (let i: u32 = 0; i < thinned; i++) {
    v128.store(points + (kept << 4), v128.load(points + (i << 4)));
    kept += (load<f32>(room + (i << 3), 4) >= least) as u32;
  }
  return kept;
}

/** Takes all the triples of a view that is thinned already. */
export function keepAll(scan: usize, count: u32, points: usize): void {
  for (let i: u32 = 0; i < count; i++)
    v128.store(points + (i << 4), f32x4.replace_lane(v128.load(scan + 12 * i), 3, i as f32));
}

class Neighbourhood {
  /** The inverse of its side, which is a power of two. */
  @inline static perMetre(point: v128, leastMetres: f32): f32 {
    const squared = max(leastMetres * leastMetres, NEIGHBOUR_RADIANS * NEIGHBOUR_RADIANS * Vector.dot(point, point));
    const exponent = (((reinterpret<i32>(squared) + 0x7fffff) >>> 23) - 126) >> 1;
    return reinterpret<f32>((127 - exponent) << 23);
  }
}

/**
 * Keeps the points that have neighbours on a common line or plane, and returns how many those are. Rain, dust, mixed
 * pixels and most mirror returns have none. `room` has 28 bytes a point, and 68 more.
 */
export function keepSupported(points: usize, count: u32, leastMetres: f32, table: usize, room: usize): u32 {
  if (!count) return 0;
  const shift = Cells.clear(table, count);
  const rounder = f32x4.splat(ROUNDER);
  let at: u32 = 0;
  do {
    const point = v128.load(points + (at << 4));
    const perMetre = Neighbourhood.perMetre(point, leastMetres);
    const cell = f32x4.add(Vector.scale(point, perMetre), rounder);
    const hash = Cells.hash(cell, i32x4.extract_lane(cell, 2) + (reinterpret<u32>(perMetre) >>> 8));
    store<u32>(room + (at << 2), Cells.tally(table, shift, hash));
  } while (++at < count);
  // A slot that is in doubt gives up its tag for the number of its moments, and is emptied if they show no surface.
  const moments = room + (count << 2);
  let doubted: u32 = 0;
  let supported = count;
  for (let i: u32 = 0; i < count; i++) {
    const slot = load<u32>(room + (i << 2));
    const held = load<u32>(slot);
    const isTally = held !== Cells.numberIn(held);
    if (isTally && Cells.numberIn(held) >= CROWDED) continue;
    if (isTally ? Cells.numberIn(held) < MIN_NEIGHBOURS : !held) {
      store<u32>(slot, 0);
      supported--;
      continue;
    }
    if (isTally) {
      store<u32>(slot, ++doubted);
      for (let byte = 0; byte < 64; byte += 16) v128.store(moments + doubted * DOUBT_BYTES + byte, f32x4.splat(0));
      store<u32>(moments + doubted * DOUBT_BYTES, slot, 64);
    }
    const point = f32x4.replace_lane(v128.load(points + (i << 4)), 3, 0);
    const scaled = Vector.scale(point, Neighbourhood.perMetre(point, leastMetres));
    Moments.add(moments + load<u32>(slot) * DOUBT_BYTES, f32x4.sub(scaled, f32x4.nearest(scaled)));
  }
  for (let cell = moments + doubted * DOUBT_BYTES; cell > moments; cell -= DOUBT_BYTES) {
    flattestDirection(cell, moments);
    if (load<f32>(moments) < SCATTERED_SHARE) continue;
    store<u32>(load<u32>(cell, 64), 0);
    supported -= Moments.count(cell) as u32;
  }
  // Where most points are alone, the sensor is sparse and they are all it has.
  if (supported <= count >> 1) return count;
  for (let i: u32 = 0, kept = points; i < count; i++) {
    v128.store(kept, v128.load(points + (i << 4)));
    kept += ((load<u32>(load<u32>(room + (i << 2))) !== 0) as u32) << 4;
  }
  return supported;
}

/**
 * Copies to the front of `sorted` the points with another close beneath them, and the rest to its back. Returns how many
 * the first are. They lie on walls, poles and trees, and fix the place and the heading. `levelFromBase` is a pose, and
 * `metres` a column's width. `room` has 16 bytes a point.
 */
export function sortUpright(
  points: usize,
  count: u32,
  levelFromBase: usize,
  metres: f32,
  sorted: usize,
  table: usize,
  room: usize,
): u32 {
  if (!count) return 0;
  const shift = Cells.clear(table, count);
  const perMetre = Vector.scale(f32x4(1, 1, SLICES_PER_WIDTH, 0), 1 / metres);
  const x = f32x4.mul(v128.load(levelFromBase), perMetre);
  const y = f32x4.mul(v128.load(levelFromBase, 16), perMetre);
  const z = f32x4.mul(v128.load(levelFromBase, 32), perMetre);
  // A word has 64 slices, and the ground is in the middle of one.
  const rounder = f32x4.splat(ROUNDER + 32);
  const words = room + (count << 3);
  memory.fill(words, 0, count << 3);
  let wordCount: u32 = 0;
  let i: u32 = 0;
  do {
    const cell = f32x4.add(Vector.combine(x, y, z, v128.load(points + (i << 4))), rounder);
    const slice = i32x4.extract_lane(cell, 2) as u32;
    const number = Cells.number(table, shift, Cells.hash(cell, slice >>> 6), wordCount);
    store<u32>(room + (i << 2), (number << 6) | (slice & 63));
    store<u64>(words + (number << 3), load<u64>(words + (number << 3)) | ((1 as u64) << slice));
    wordCount += (number === wordCount) as u32;
  } while (++i < count);
  const gapPerMetre = RING_GAP_RADIANS / metres;
  let front = sorted;
  let back = sorted + (count << 4) - 16;
  i = 0;
  do {
    const point = v128.load(points + (i << 4));
    const place = load<u32>(room + (i << 2));
    const widths = min(MOST_WIDTHS_DOWN, 2 + gapPerMetre * sqrt(Vector.dot(point, point)));
    const depth = (reinterpret<u32>(SLICES_PER_WIDTH * widths + ROUNDER) & 63) as u32;
    // The point's own slice is the highest bit.
    let beneath = load<u64>(words + ((place >>> 6) << 3)) << (63 - (place & 63));
    if ((place & 63) < depth) {
      const cell = f32x4.add(Vector.combine(x, y, z, point), rounder);
      const held = load<u32>(Cells.slot(table, shift, Cells.hash(cell, (i32x4.extract_lane(cell, 2) >>> 6) - 1)));
      if (held) beneath |= load<u64>(words + (Cells.numberIn(held) << 3)) >>> ((place & 63) + 1);
    }
    const step = (((beneath << LEAST_SLICES_DOWN) >>> (63 + LEAST_SLICES_DOWN - depth) !== 0) as u32) << 4;
    v128.store(front, point);
    v128.store(back, point);
    front += step;
    back -= 16 - step;
  } while (++i < count);
  return ((front - sorted) >>> 4) as u32;
}

/** Orders the points so that any number of them from the front covers the scene evenly. */
export function spread(points: usize, count: u32, metres: f32, table: usize): void {
  for (let i: u32 = 1, state: u32 = 1; i < count; i++) {
    state = state * 1664525 + 1013904223;
    const other = points + (((((state as u64) * (i + 1)) >> 32) as u32) << 4);
    const point = v128.load(points + (i << 4));
    v128.store(points + (i << 4), v128.load(other));
    v128.store(other, point);
  }
  // Each round thins with a wider voxel, and marks a byte for each that it meets. A clash only holds a point back.
  const shift = Cells.clear(table, count) - 1;
  const rounder = f32x4.splat(ROUNDER);
  // Eight points may lie about the origin, in different voxels of any size.
  for (let round: u32 = 1, end = points + (count << 4); end > points + 16 * 8 && round < 256; round++) {
    const perMetre = f32x4.splat(1 / (metres *= 1.5));
    let front = points;
    let at = points;
    do {
      const point = v128.load(at);
      const cell = f32x4.add(f32x4.floor(f32x4.mul(point, perMetre)), rounder);
      const mark = table + (Cells.hash(cell, i32x4.extract_lane(cell, 2)) >>> shift);
      v128.store(at, v128.load(front));
      v128.store(front, point);
      front += ((load<u8>(mark) !== round) as u32) << 4;
      store<u8>(mark, round);
    } while ((at += 16) < end);
    end = front;
  }
}

/**
 * Writes `count` of the sorted points to `points` as triples, with one in `groundEvery` lying among the first `fitCount`
 * and every other after those. `starts` gets where their beams began, from triples `stride` bytes apart in `scanStarts`.
 */
export function mix(
  sorted: usize,
  uprightCount: u32,
  sortedCount: u32,
  count: u32,
  fitCount: u32,
  groundEvery: u32,
  scanStarts: usize,
  stride: u32,
  points: usize,
  starts: usize,
): void {
  for (let i: u32 = 0, upright: u32 = 0, lying = uprightCount; i < count; i++) {
    const wantsLying = (i < fitCount ? i % groundEvery : i & 1) === 1;
    const isLying = upright === uprightCount || (wantsLying && lying < sortedCount);
    const point = v128.load(sorted + ((isLying ? lying++ : upright++) << 4));
    v128.store(points + 12 * i, point);
    v128.store(starts + 12 * i, v128.load(scanStarts + stride * (f32x4.extract_lane(point, 3) as u32)));
  }
}
