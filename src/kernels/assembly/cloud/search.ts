// The search of one patch of poses. The layouts are described in map/points/search-tier.ts and
// matching/points/search-job.ts.
//
// One load tests a point at 128 poses, a bit for each. Misses are counted in bit planes by carry-save adders
// (Harley and Seal), and a word is dropped as soon as all its poses are over the limit.
import { Brick, BRICK_BYTES, Table } from './voxels';

const TILE_BYTES = 4096;
const DIRECTORY_OFFSET = 2048;
const LAYERS = 64;
const NO_LEAF: u32 = 0xffffffff;

// Places in a thread's scratch. The first 2048 bytes are the addresses of the tiles around the patch.
const BEST_LEAVES = 2048;
const COUNTER_PLANES = 2560;
const SURVIVORS = 2688;
const LOOKUPS = 2704;

class Job {
  @inline static tileTable(job: usize): usize {
    return load<u32>(job);
  }
  @inline static leafBricks(job: usize): usize {
    return load<u32>(job, 4);
  }
  @inline static nodePoints(job: usize): usize {
    return load<u32>(job, 8);
  }
  @inline static leafPoints(job: usize): usize {
    return load<u32>(job, 12);
  }
  @inline static pointCount(job: usize): u32 {
    return load<u32>(job, 16);
  }
  @inline static yawCount(job: usize): u32 {
    return load<u32>(job, 20);
  }
  @inline static yawsPerSector(job: usize): u32 {
    return load<u32>(job, 24);
  }
  @inline static missLimit(job: usize): i32 {
    return load<i32>(job, 28);
  }
  /** Bits for those of `count` boxes of `size` cells, from cell `first` on, that meet the window along `axis`. */
  @inline static inWindow(job: usize, axis: i32, first: i32, size: i32, count: i32): u32 {
    const low = max(0, (load<i32>(job + (axis << 2), 32) - first) / size);
    const beyond = min(count, (load<i32>(job + (axis << 2), 44) - first + size) / size);
    return low < beyond ? (1 << beyond) - (1 << low) : 0;
  }
  @inline static pointsInLayer(job: usize, layer: i32): i32 {
    return load<u8>(job + layer, 64);
  }
}

/** Node 20 checks the bounds of every load on Arm, so the entries of two lookups are read at once. */
class Hits {
  /** A byte per x and a bit per y. */
  @inline static ofNodes(tiles: usize, entry: u32): v128 {
    return v128.load(load<u32>(tiles + (entry & 0xffff)) + (entry >>> 16));
  }
  /** A lane per z and a byte per y, with x starting at the bit that the entry names. */
  @inline static window(tiles: usize, directory: u32, bricks: usize, entry: u32): v128 {
    const brick = load<u32>(load<u32>(tiles + (entry & 2047)) + directory + ((entry >>> 11) & 1023));
    const rows = bricks + brick + ((entry >>> 21) & 31);
    return v128.shuffle<u32>(v128.load(rows, 16), v128.load(rows), 4, 6, 0, 2);
  }
  /** Two neighbouring yaws, in the low and the high half of each byte. */
  @inline static ofLeaves(tiles: usize, directory: u32, bricks: usize, pair: u64): v128 {
    const low = i32x4.shr_u(Hits.window(tiles, directory, bricks, pair as u32), (pair as u32) >>> 26);
    const high = i32x4.shl(Hits.window(tiles, directory, bricks, (pair >>> 32) as u32), 4 - ((pair >>> 58) as i32));
    return v128.bitselect(low, high, i8x16.splat(15));
  }
  @inline static of(isLeaf: bool, tiles: usize, directory: u32, bricks: usize, points: usize, i: u32): v128 {
    if (isLeaf) return Hits.ofLeaves(tiles, directory, bricks, load<u64>(points + 8 * i));
    return Hits.ofNodes(tiles, (load<u64>(points + 4 * (i & 6)) >>> (32 * (i & 1))) as u32);
  }

  /**
   * Returns those of `alive` that miss at most `limit` points. Each pose has the misses that it may still make in six
   * bit planes. A full adder is its own dual, so adding hits to them takes away misses.
   */
  @inline static survivors(
    isLeaf: bool,
    job: usize,
    scratch: usize,
    directory: u32,
    first: usize,
    limit: i32,
    alive: v128,
  ): v128 {
    const bricks = Job.leafBricks(job);
    const count = Job.pointCount(job);
    let ones = i32x4.splat(-(limit & 1));
    let twos = i32x4.splat(-((limit >> 1) & 1));
    let fours = i32x4.splat(-((limit >> 2) & 1));
    let eights = i32x4.splat(-((limit >> 3) & 1));
    let sixteens = i32x4.splat(-((limit >> 4) & 1));
    let thirtyTwos = i32x4.splat(-((limit >> 5) & 1));
    let done: u32 = 0;
    do {
      const points = first + done * (isLeaf ? 8 : 4);
      let a = Hits.of(isLeaf, scratch, directory, bricks, points, 0);
      let b = Hits.of(isLeaf, scratch, directory, bricks, points, 1);
      let differ = v128.xor(a, b);
      let firstTwo = v128.bitselect(ones, a, differ);
      ones = v128.xor(ones, differ);
      a = Hits.of(isLeaf, scratch, directory, bricks, points, 2);
      b = Hits.of(isLeaf, scratch, directory, bricks, points, 3);
      differ = v128.xor(a, b);
      let secondTwo = v128.bitselect(ones, a, differ);
      ones = v128.xor(ones, differ);
      differ = v128.xor(firstTwo, secondTwo);
      const firstFour = v128.bitselect(twos, firstTwo, differ);
      twos = v128.xor(twos, differ);

      a = Hits.of(isLeaf, scratch, directory, bricks, points, 4);
      b = Hits.of(isLeaf, scratch, directory, bricks, points, 5);
      differ = v128.xor(a, b);
      firstTwo = v128.bitselect(ones, a, differ);
      ones = v128.xor(ones, differ);
      a = Hits.of(isLeaf, scratch, directory, bricks, points, 6);
      b = Hits.of(isLeaf, scratch, directory, bricks, points, 7);
      differ = v128.xor(a, b);
      secondTwo = v128.bitselect(ones, a, differ);
      ones = v128.xor(ones, differ);
      differ = v128.xor(firstTwo, secondTwo);
      const secondFour = v128.bitselect(twos, firstTwo, differ);
      twos = v128.xor(twos, differ);

      differ = v128.xor(firstFour, secondFour);
      let borrow = v128.not(v128.bitselect(fours, firstFour, differ));
      fours = v128.xor(fours, differ);
      eights = v128.xor(eights, borrow);
      borrow = v128.and(borrow, eights);
      sixteens = v128.xor(sixteens, borrow);
      borrow = v128.and(borrow, sixteens);
      thirtyTwos = v128.xor(thirtyTwos, borrow);
      alive = v128.andnot(alive, v128.and(borrow, thirtyTwos));
      done += 8;
    } while (done < count && v128.any_true(alive));
    store<u32>(scratch, load<u32>(scratch, LOOKUPS) + (isLeaf ? 2 * done : done), LOOKUPS);
    if (isLeaf && done === count) {
      v128.store(scratch, ones, COUNTER_PLANES);
      v128.store(scratch, twos, COUNTER_PLANES + 16);
      v128.store(scratch, fours, COUNTER_PLANES + 32);
      v128.store(scratch, eights, COUNTER_PLANES + 48);
      v128.store(scratch, sixteens, COUNTER_PLANES + 64);
      v128.store(scratch, thirtyTwos, COUNTER_PLANES + 80);
    }
    return alive;
  }
}

/** Finds the tiles that the scan can reach from the patch. False if too many points are sure to miss. */
function gatherTiles(job: usize, x: i32, y: i32, z: i32, scratch: usize): bool {
  const table = Job.tileTable(job);
  let misses = 0;
  for (let layer = 0; layer < LAYERS; layer++) {
    if (!Job.pointsInLayer(job, layer)) continue;
    let isEmpty = true;
    for (let side = 0; side < 8; side++) {
      const brick = Table.find(table, Brick.key(x + (side & 1) - 1, y + (side >> 1) - 2, 2 * (z - 16) + layer));
      // Tile 0 is empty.
      const tile = brick ? (brick - Table.brick(table, 0)) / BRICK_BYTES + 1 : 0;
      store<u32>(scratch + ((8 * layer + side) << 2), Table.values(table) + tile * TILE_BYTES);
      if (brick) isEmpty = false;
    }
    if (isEmpty) misses += Job.pointsInLayer(job, layer);
  }
  return misses <= Job.missLimit(job);
}

/** Spreads sixteen bits over the bytes, and gives those bytes the value `byte`. */
function bytesWhere(bits: u32, byte: u32): v128 {
  const halves = i8x16.swizzle(i16x8.splat(bits as i16), i32x4(0, 0, 0x01010101, 0x01010101));
  const chosen = i8x16.ne(v128.and(halves, i32x4(0x08040201, 0x80402010, 0x08040201, 0x80402010)), i32x4.splat(0));
  return v128.and(chosen, i8x16.splat(byte as i8));
}

/** Scores a node's 256 leaves, and keeps the best if it beats what the node's cell has in this sector. */
function expand(job: usize, scratch: usize, x: i32, y: i32, z: i32, cell: u32, yaw: u32): void {
  const alongY = Job.inWindow(job, 1, 4 * y, 1, 4);
  const alongZ = Job.inWindow(job, 2, 4 * z, 1, 4);
  const rows = alongY * ((alongZ & 1) | ((alongZ & 2) << 3) | ((alongZ & 4) << 6) | ((alongZ & 8) << 9));
  const inWindow = bytesWhere(rows, 17 * Job.inWindow(job, 0, 4 * x, 1, 4));
  const directory = DIRECTORY_OFFSET + (((cell & 7) * 32 + (cell >> 3)) << 2);
  const best = scratch + BEST_LEAVES + (cell << 2);
  for (let pair = 2 * yaw; pair < 2 * yaw + 2; pair++) {
    const limit = min(Job.missLimit(job), ((load<u32>(best) >>> 24) as i32) - 1);
    if (limit < 0) return;
    const points = Job.leafPoints(job) + 8 * pair * Job.pointCount(job);
    let alive = Hits.survivors(true, job, scratch, directory, points, limit, inWindow);
    if (!v128.any_true(alive)) continue;
    let misses = limit;
    for (let plane = 5; plane >= 0; plane--) {
      const better = v128.and(alive, v128.load(scratch + (plane << 4), COUNTER_PLANES));
      if (!v128.any_true(better)) continue;
      alive = better;
      misses -= 1 << plane;
    }
    const low = i64x2.extract_lane(alive, 0);
    const bit = (low ? ctz(low) : 64 + ctz(i64x2.extract_lane(alive, 1))) as u32;
    const child = (bit & 3) | ((bit >> 3) << 2);
    store<u32>(best, (misses << 24) | ((2 * pair + ((bit >> 2) & 1)) << 13) | (cell << 6) | child);
  }
}

/** `result` gets the number of leaves, the nodes expanded and the lookups made, and then the leaves. */
export function searchPatch(job: usize, x: i32, y: i32, z: i32, scratch: usize, result: usize): void {
  let leaves: u32 = 0;
  let expanded: u32 = 0;
  store<u32>(scratch, 0, LOOKUPS);
  if (gatherTiles(job, x, y, z, scratch)) {
    const inWindow = bytesWhere(Job.inWindow(job, 0, 64 * x, 4, 16), Job.inWindow(job, 1, 32 * y, 4, 8));
    let isSectorOpen = false;
    for (let yaw: u32 = 0; yaw < Job.yawCount(job); yaw++) {
      const points = Job.nodePoints(job) + 4 * yaw * Job.pointCount(job);
      const alive = Hits.survivors(false, job, scratch, 0, points, Job.missLimit(job), inWindow);
      expanded++;
      if (v128.any_true(alive)) {
        if (!isSectorOpen) for (let i = 0; i < 512; i += 16) v128.store(scratch + i, i32x4.splat(-1), BEST_LEAVES);
        isSectorOpen = true;
        v128.store(scratch, alive, SURVIVORS);
        for (let half: u32 = 0; half < 2; half++) {
          for (let bits = load<u64>(scratch + 8 * half, SURVIVORS); bits; bits &= bits - 1, expanded++) {
            const cell = 64 * half + (ctz(bits) as u32);
            expand(job, scratch, 16 * x + (cell >> 3), 8 * y + (cell & 7), z, cell, yaw);
          }
        }
      }
      if (!isSectorOpen || ((yaw + 1) % Job.yawsPerSector(job) && yaw + 1 < Job.yawCount(job))) continue;
      isSectorOpen = false;
      for (let i = 0; i < 512; i += 4) {
        const leaf = load<u32>(scratch + i, BEST_LEAVES);
        if (leaf !== NO_LEAF) store<u32>(result + (leaves++ << 2), leaf, 12);
      }
    }
  }
  store<u32>(result, leaves);
  store<u32>(result, expanded, 4);
  store<u32>(result, load<u32>(scratch, LOOKUPS), 8);
}

/**
 * Works out where each point looks at each yaw. `points` has x, y, z in leaf cells about the pivot, and the channel.
 * `turns` has a cosine and a sine for each node's yaw and then for each of its four leaves.
 * Leaves test the points from `firstForLeaves` on, and those before it last.
 */
export function aimPoints(job: usize, points: usize, turns: usize, firstForLeaves: u32): void {
  const count = Job.pointCount(job);
  memory.fill(job + 64, 0, LAYERS);
  for (let i: u32 = 0; i < count; i++) {
    const x = load<f32>(points + 16 * i);
    const y = load<f32>(points + 16 * i, 4);
    const z = floor(load<f32>(points + 16 * i, 8)) as i32;
    const layer = 2 * ((z >> 2) + 16) + (load<f32>(points + 16 * i, 12) as i32);
    store<u8>(job + layer, Job.pointsInLayer(job, layer) + 1, 64);
    const leafOrder = (i + count - firstForLeaves) % count;
    for (let turn: u32 = 0; turn < 5 * Job.yawCount(job); turn++) {
      const cosine = load<f32>(turns + 8 * turn);
      const sine = load<f32>(turns + 8 * turn, 4);
      const yaw = turn / 5;
      const leaf = turn - 5 * yaw - 1;
      const isNode = leaf === NO_LEAF;
      // A node's window starts a cell early, since its leaves' yaws move a point by up to that.
      const cellX = (floor(cosine * x - sine * y) as i32) - (isNode as i32);
      const cellY = (floor(sine * x + cosine * y) as i32) - (isNode as i32);
      const tile = (8 * layer + 2 * ((cellY >> 5) + 2) + (cellX >> 6) + 1) << 2;
      const column = (cellX >> 2) & 15;
      const row = (cellY >> 2) & 7;
      if (isNode) {
        const phase = ((cellX >> 1) & 1) | (cellY & 2) | ((z & 2) << 1);
        store<u32>(Job.nodePoints(job) + 4 * (yaw * count + i), tile | ((256 * phase + 32 * row + column) << 16));
      } else {
        const inBrick = (8 * (z & 3) + (cellY & 3)) | ((cellX & 3) << 5);
        const entry = Job.leafPoints(job) + 8 * ((2 * yaw + (leaf >> 1)) * count + leafOrder) + 4 * (leaf & 1);
        store<u32>(entry, tile | ((32 * row + column) << 13) | (inBrick << 21));
      }
    }
  }
}
