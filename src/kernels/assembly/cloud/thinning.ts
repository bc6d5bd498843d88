// Choosing a scan's points. `cells` is room for a hash table of two words per slot and up to four slots per point.
// Cells are told apart by a 32-bit hash alone: a rare clash only costs a point.
import { flattestDirection, Moments, Vector } from './vector';

/** A cell for judging isolation spans this angle, so that it holds several beams of any common sensor. */
const NEIGHBOUR_RADIANS: f32 = 0.05;
const SOLID_SHARE: f32 = 0.15;
const MIN_NEIGHBOURS: f32 = 3;
/** A cell with fewer points than this must show a line or a plane. */
const CROWDED: f32 = 8;
const SCATTERED_SHARE: f32 = 0.1;
/** The widest gap between rings across which a surface is followed downwards. */
const RING_GAP_RADIANS: f32 = 0.05;
const MAX_CELLS_DOWN = 8;

class Cells {
  /** Empties the table and returns its slot mask. */
  @inline static clear(cells: usize, count: u32): u32 {
    const slots: u32 = 2 << (32 - clz(count | 1));
    memory.fill(cells, 0, slots << 3);
    return slots - 1;
  }
  @inline static of(point: v128, perMetre: f32): v128 {
    return i32x4.trunc_sat_f32x4_s(f32x4.floor(Vector.scale(point, perMetre)));
  }
  @inline static key(cell: v128, salt: u32): u32 {
    const mixed = i32x4.mul(cell, i32x4(0x2c1b3c6d, 0x297a2d39, 0x61c88647, 0));
    const sum: u32 = i32x4.extract_lane(mixed, 0) + i32x4.extract_lane(mixed, 1) + i32x4.extract_lane(mixed, 2) + salt;
    return ((sum ^ (sum >>> 15)) * 0x735a2d97) | 1;
  }
  /** The slot that has the key, or the empty one where it belongs. */
  @inline static slot(cells: usize, mask: u32, key: u32): usize {
    let hash = key >>> 11;
    let slot: usize;
    do slot = cells + ((hash++ & mask) << 3);
    while (load<u32>(slot) && load<u32>(slot) !== key);
    return slot;
  }
}

function swap(points: usize, i: u32, j: u32): void {
  const first = v128.load(points + i * 12);
  Vector.store(points + i * 12, v128.load(points + j * 12));
  Vector.store(points + j * 12, first);
}

/** Moves the first point of each voxel to the front, and returns how many those are. `slots` gets their slots, or is 0. */
function thin(points: usize, count: u32, metres: f32, cells: usize, slots: usize): u32 {
  const mask = Cells.clear(cells, count);
  let kept: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const key = Cells.key(Cells.of(v128.load(points + i * 12), 1 / metres), 0);
    const slot = Cells.slot(cells, mask, key);
    const earlier = load<u32>(slot, 4);
    store<u32>(slot, earlier + 1, 4);
    if (earlier) continue;
    store<u32>(slot, key);
    if (slots) store<u32>(slots + (kept << 2), slot);
    swap(points, i, kept++);
  }
  return kept;
}

/**
 * Thins the points, and leaves out the voxels that stop few of the beams that enter them, as fog and rain do.
 * A solid voxel's returns times its squared range are the same everywhere. `room` has 4 bytes a point.
 */
export function keepSolid(
  points: usize,
  count: u32,
  metres: f32,
  baseFromSensor: usize,
  cells: usize,
  room: usize,
): u32 {
  const thinned = thin(points, count, metres, cells, room);
  // Points that were thinned before have lost that evidence.
  if (4 * thinned > 3 * count) return thinned;
  let typical: f32 = 0;
  for (let i: u32 = 0; i < thinned; i++) {
    const returns = load<u32>(load<u32>(room + (i << 2)), 4) as f32;
    const beam = f32x4.sub(v128.load(points + i * 12), v128.load(baseFromSensor, 48));
    const cover = returns * Vector.dot(beam, beam);
    store<f32>(room + (i << 2), cover);
    // A float's bits are nearly its logarithm, so this is the geometric mean over the returns.
    typical += (returns / (count as f32)) * ((reinterpret<i32>(cover) - 0x3f800000) as f32);
  }
  const least = SOLID_SHARE * reinterpret<f32>((typical as i32) + 0x3f800000);
  let kept: u32 = 0;
  for (let i: u32 = 0; i < thinned; i++) if (load<f32>(room + (i << 2)) >= least) swap(points, i, kept++);
  return kept;
}

/** Orders the points so that any number of them from the front covers the scene evenly. */
export function spread(points: usize, count: u32, metres: f32, cells: usize): void {
  let state: u32 = 1;
  for (let i = count; i > 1; i--) {
    state = state * 1664525 + 1013904223;
    swap(points, i - 1, (((state as u64) * i) >> 32) as u32);
  }
  // Eight points may lie about the origin, in different voxels of any size.
  for (let left = count; left > 8 && isFinite(metres);) left = thin(points, left, (metres *= 1.5), cells, 0);
}

/**
 * Moves to the front the points that have neighbours on a common line or plane, and returns how many those are.
 * Rain, dust, mixed pixels and most mirror returns have none. `moments` is room for 68 bytes a point.
 */
export function keepSupported(points: usize, count: u32, leastMetres: f32, cells: usize, moments: usize): u32 {
  const mask = Cells.clear(cells, count);
  const owners = moments + (count << 6);
  let used = moments;
  for (let i: u32 = 0; i < count; i++) {
    const point = f32x4.replace_lane(v128.load(points + i * 12), 3, 0);
    const wanted = max(leastMetres, NEIGHBOUR_RADIANS * sqrt(Vector.dot(point, point)));
    const exponent = (reinterpret<u32>(wanted) + 0x7fffff) & 0x7f800000;
    const metres = reinterpret<f32>(exponent);
    const cell = Cells.of(point, 1 / metres);
    const key = Cells.key(cell, exponent);
    const slot = Cells.slot(cells, mask, key);
    if (!load<u32>(slot)) {
      store<u32>(slot, key);
      store<u32>(slot, used, 4);
      for (let k = 0; k < 4; k++, used += 16) v128.store(used, i32x4.splat(0));
    }
    Moments.add(load<u32>(slot, 4), f32x4.sub(point, Vector.scale(f32x4.convert_i32x4_s(cell), metres)));
    store<u32>(owners + (i << 2), load<u32>(slot, 4));
  }
  for (let cell = moments; cell < used; cell += 64) {
    let isSupported = Moments.count(cell) >= MIN_NEIGHBOURS;
    if (isSupported && Moments.count(cell) < CROWDED) {
      flattestDirection(cell, cells);
      isSupported = load<f32>(cells) < SCATTERED_SHARE;
    }
    store<bool>(cell, isSupported);
  }
  let kept: u32 = 0;
  for (let i: u32 = 0; i < count; i++) if (load<bool>(load<u32>(owners + (i << 2)))) swap(points, i, kept++);
  return kept;
}

/**
 * Moves to the front the points with another close beneath them, and returns how many those are. They lie on walls,
 * poles and trees, and fix the place and the heading. `levelFromBase` is a pose, and `metres` a column's width.
 */
export function keepUpright(points: usize, count: u32, levelFromBase: usize, metres: f32, cells: usize): u32 {
  const mask = Cells.clear(cells, count);
  for (let i: u32 = 0; i < count; i++) {
    const point = Vector.rotate(levelFromBase, v128.load(points + i * 12));
    const key = Cells.key(Cells.of(point, 1 / metres), 0);
    const slot = Cells.slot(cells, mask, key);
    const height = f32x4.extract_lane(point, 2);
    store<f32>(slot, load<u32>(slot) ? min(height, load<f32>(slot, 4)) : height, 4);
    store<u32>(slot, key);
  }
  let kept: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const point = Vector.rotate(levelFromBase, v128.load(points + i * 12));
    const cell = Cells.of(point, 1 / metres);
    const depth = min<f32>(MAX_CELLS_DOWN as f32, 2 + (RING_GAP_RADIANS * sqrt(Vector.dot(point, point))) / metres);
    for (let down = 0; (down as f32) <= depth; down++) {
      const slot = Cells.slot(cells, mask, Cells.key(i32x4.sub(cell, i32x4(0, 0, down, 0)), 0));
      if (load<u32>(slot) && load<f32>(slot, 4) < f32x4.extract_lane(point, 2) - metres) {
        swap(points, i, kept++);
        break;
      }
    }
  }
  return kept;
}
