// A sparse set of voxels: a hash table of 4 x 4 x 4 bricks. A brick has a bit per voxel, and the values of its set
// voxels lie together in bit order, so an empty voxel costs nothing.

export const BRICK_BYTES: u32 = 20;
/** Maps are far smaller than the range of keys, so a voxel held to this is a miss and never wraps. */
export const MOST_VOXELS = 4_000_000;
/** A clash is with a whole square, so the next try is in another line. */
const PROBE_STEP = 17;
const GOLDEN_RATIO: i64 = ((0x61c88646 as i64) << 32) | 0x80b583eb;
const KEY_BIAS: i64 = (1 << 20) + ((1 as i64) << 41) + ((1 as i64) << 62);

/** The words of a table's header, as kernels/cloud.ts writes them. */
export class Table {
  @inline static slots(table: usize): usize {
    return load<u32>(table);
  }
  @inline static slotMask(table: usize): u32 {
    return load<u32>(table, 4);
  }
  @inline static brick(table: usize, index: u32): usize {
    return load<u32>(table, 8) + index * BRICK_BYTES;
  }
  @inline static count(table: usize): u32 {
    return load<u32>(table, 12);
  }
  @inline static values(table: usize): usize {
    return load<u32>(table, 16);
  }
  @inline static metres(table: usize): f32 {
    return load<f32>(table, 20);
  }
  @inline static perMetre(table: usize): f32 {
    return load<f32>(table, 24);
  }

  /** A square of 4 x 4 bricks shares a cache line of slots. */
  @inline static hash(key: i64): u32 {
    const square = (((key & ~0x600003) * GOLDEN_RATIO) >>> 36) as u32;
    return (square << 4) + (((key as u32) & 3) | (((key as u32) >>> 19) & 12));
  }

  /** The slot that holds the key's brick number, counted from 1, or the empty one where it belongs. */
  @inline static slotOf(table: usize, key: i64): usize {
    let hash = Table.hash(key);
    let slot: usize;
    let number: u32;
    do {
      slot = Table.slots(table) + ((hash & Table.slotMask(table)) << 2);
      hash += PROBE_STEP;
      number = load<u32>(slot);
    } while (number && load<i64>(Table.brick(table, number - 1)) !== key);
    return slot;
  }

  /** The brick's number, or 0, given the header. It branches only on a clash, so that lookups overlap. */
  @inline static numberIn(slots: usize, slotMask: u32, bricks: usize, key: i64): u32 {
    let hash = Table.hash(key);
    let number = load<u32>(slots + ((hash & slotMask) << 2));
    while (number * ((load<i64>(bricks + (number - 1) * BRICK_BYTES) !== key) as u32))
      number = load<u32>(slots + (((hash += PROBE_STEP) & slotMask) << 2));
    return number;
  }
  @inline static number(table: usize, key: i64): u32 {
    return Table.numberIn(Table.slots(table), Table.slotMask(table), Table.brick(table, 0), key);
  }
  /** The brick's address, or 0. */
  @inline static find(table: usize, key: i64): usize {
    const number = Table.number(table, key);
    return number ? Table.brick(table, number - 1) : 0;
  }

  /** The caller has made room. */
  @inline static insert(table: usize, key: i64): usize {
    const slot = Table.slotOf(table, key);
    if (!load<u32>(slot)) {
      store<i64>(Table.brick(table, Table.count(table)), key);
      store<u32>(table, Table.count(table) + 1, 12);
      store<u32>(slot, Table.count(table));
    }
    return Table.brick(table, load<u32>(slot) - 1);
  }
}

export class Brick {
  /** Keys add as their coordinates do. */
  @inline static step(x: i32, y: i32, z: i32): i64 {
    return (x as i64) + ((y as i64) << 21) + ((z as i64) << 42);
  }
  @inline static key(x: i32, y: i32, z: i32): i64 {
    return Brick.step(x, y, z) + KEY_BIAS;
  }
  @inline static mask(brick: usize): u64 {
    return load<u64>(brick, 8);
  }
  /** The place of a set voxel among all the table's values. */
  @inline static rank(brick: usize, bit: u64): u32 {
    return load<u32>(brick, 16) + (popcnt(Brick.mask(brick) & (bit - 1)) as u32);
  }
  /** 1 if the brick with this number has voxel `index`, and else 0. */
  @inline static has(bricks: usize, number: u32, index: u32): u32 {
    return ((Brick.mask(bricks + (number - 1) * BRICK_BYTES) >>> index) as u32) & ((number !== 0) as u32);
  }
  /** That voxel's word among `values`, or 0. */
  @inline static valueIn(bricks: usize, number: u32, index: u32, values: usize): u32 {
    const all = -Brick.has(bricks, number, index);
    return (
      load<u32>(values + ((Brick.rank(bricks + (number - 1) * BRICK_BYTES, (1 as u64) << index) & all) << 2)) & all
    );
  }
  /** The voxel coordinates of voxel `index`. */
  @inline static voxel(brick: usize, index: i32): v128 {
    const key = load<i64>(brick);
    const biased = i32x4((key & 0x1fffff) as i32, ((key >>> 21) & 0x1fffff) as i32, (key >>> 42) as i32, 1 << 20);
    const corner = i32x4.shl(i32x4.sub(biased, i32x4.splat(1 << 20)), 2);
    return f32x4.convert_i32x4_s(i32x4.add(corner, i32x4(index & 3, (index >> 2) & 3, index >> 4, 0)));
  }
}

/** A voxel's coordinates, as whole floats. */
export class Voxel {
  @inline static cells(voxel: v128): v128 {
    const most = i32x4.splat(MOST_VOXELS);
    return i32x4.max_s(i32x4.min_s(i32x4.trunc_sat_f32x4_s(voxel), most), i32x4.neg(most));
  }
  @inline static key(cells: v128): i64 {
    return Voxel.keyAt(i32x4.extract_lane(cells, 0), i32x4.extract_lane(cells, 1), i32x4.extract_lane(cells, 2));
  }
  @inline static index(cells: v128): u32 {
    return Voxel.indexAt(i32x4.extract_lane(cells, 0), i32x4.extract_lane(cells, 1), i32x4.extract_lane(cells, 2));
  }
  @inline static bit(cells: v128): u64 {
    return (1 as u64) << Voxel.index(cells);
  }
  @inline static keyAt(x: i32, y: i32, z: i32): i64 {
    return Brick.key(x >> 2, y >> 2, z >> 2);
  }
  @inline static indexAt(x: i32, y: i32, z: i32): u32 {
    return (x & 3) | ((y & 3) << 2) | ((z & 3) << 4);
  }
}

/** Fills zeroed slots from the bricks. */
export function rehash(table: usize): void {
  for (let i: u32 = 0; i < Table.count(table); i++) {
    store<u32>(Table.slotOf(table, load<i64>(Table.brick(table, i))), i + 1);
  }
}

export function insertBrick(table: usize, x: i32, y: i32, z: i32): void {
  Table.insert(table, Brick.key(x, y, z));
}

export function markVoxels(table: usize, points: usize, count: u32, stride: u32): void {
  const perMetre = f32x4.splat(Table.perMetre(table));
  for (let i: u32 = 0; i < count; i++) {
    const cells = Voxel.cells(f32x4.floor(f32x4.mul(v128.load(points + i * stride), perMetre)));
    const brick = Table.insert(table, Voxel.key(cells));
    store<u64>(brick, Brick.mask(brick) | Voxel.bit(cells), 8);
  }
}

/** Gives each brick its place among the values, and returns how many those are. */
export function rankVoxels(table: usize): u32 {
  let total: u32 = 0;
  for (let i: u32 = 0; i < Table.count(table); i++) {
    store<u32>(Table.brick(table, i), total, 16);
    total += popcnt(Brick.mask(Table.brick(table, i))) as u32;
  }
  return total;
}
