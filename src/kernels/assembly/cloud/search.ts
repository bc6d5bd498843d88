// The search of one patch of poses. The layouts are described in map/points/search-tier.ts and
// matching/points/search-job.ts.
//
// One load tests a point at 128 poses, a bit for each. Misses are counted in bit planes by carry-save adders
// (Harley and Seal), and a word is dropped as soon as all its poses are over the limit.
import { Job, LAYERS } from './job';
import { Brick, Table } from './voxels';

const TILE_BYTES = 4096;
const DIRECTORY_OFFSET = 2048;
const SUBNODE_TILE_BYTES = 6144;
/** The node yaws of a block. */
const BLOCK_YAWS = 3;
const NO_LEAF: u32 = 0xffffffff;

// Places in a thread's scratch. It starts with the addresses of the tiles around the patch.
const SUBNODE_TILES = 2048;
const BEST_LEAVES = 4096;
const COUNTER_PLANES = 4608;
const LOOKUPS = 4704;

/** Node 20 checks the bounds of every load on Arm, so the entries of two lookups are read at once. */
class Hits {
  /** A byte per x and a bit per y. */
  @inline static ofNodes(tiles: usize, entry: u32, offset: u32): v128 {
    return v128.load(load<u32>(tiles + (entry & 0xffff)) + (entry >>> 16) + offset);
  }
  /** A lane per z and a byte per y, with x starting at the bit that the entry names. */
  @inline static window(tiles: usize, offset: u32, bricks: usize, entry: u32): v128 {
    const brick = load<u32>(load<u32>(tiles + (entry & 2047)) + offset + ((entry >>> 11) & 1023));
    const rows = bricks + brick + ((entry >>> 21) & 31);
    return v128.shuffle<u32>(v128.load(rows, 16), v128.load(rows), 4, 6, 0, 2);
  }
  /** Two neighbouring yaws, in the low and the high half of each byte. */
  @inline static ofLeaves(tiles: usize, offset: u32, bricks: usize, pair: u64): v128 {
    const low = i32x4.shr_u(Hits.window(tiles, offset, bricks, pair as u32), (pair as u32) >>> 26);
    const high = i32x4.shl(Hits.window(tiles, offset, bricks, (pair >>> 32) as u32), 4 - ((pair >>> 58) as i32));
    return v128.bitselect(low, high, i8x16.splat(15));
  }
  @inline static of(isLeaf: bool, tiles: usize, offset: u32, bricks: usize, points: usize, i: u32): v128 {
    if (isLeaf) return Hits.ofLeaves(tiles, offset, bricks, load<u64>(points + 8 * i));
    return Hits.ofNodes(tiles, (load<u64>(points + 4 * (i & 6)) >>> (32 * (i & 1))) as u32, offset);
  }

  /**
   * Returns those of `alive` that miss at most `limit` points. Each pose has the misses that it may still make in six
   * bit planes. A full adder is its own dual, so adding hits to them takes away misses. `offset` is added to
   * each place in a tile.
   */
  @inline static survivors(
    isLeaf: bool,
    job: usize,
    scratch: usize,
    tiles: usize,
    offset: u32,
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
      let a = Hits.of(isLeaf, tiles, offset, bricks, points, 0);
      let b = Hits.of(isLeaf, tiles, offset, bricks, points, 1);
      let differ = v128.xor(a, b);
      let firstTwo = v128.bitselect(ones, a, differ);
      ones = v128.xor(ones, differ);
      a = Hits.of(isLeaf, tiles, offset, bricks, points, 2);
      b = Hits.of(isLeaf, tiles, offset, bricks, points, 3);
      differ = v128.xor(a, b);
      let secondTwo = v128.bitselect(ones, a, differ);
      ones = v128.xor(ones, differ);
      differ = v128.xor(firstTwo, secondTwo);
      const firstFour = v128.bitselect(twos, firstTwo, differ);
      twos = v128.xor(twos, differ);

      a = Hits.of(isLeaf, tiles, offset, bricks, points, 4);
      b = Hits.of(isLeaf, tiles, offset, bricks, points, 5);
      differ = v128.xor(a, b);
      firstTwo = v128.bitselect(ones, a, differ);
      ones = v128.xor(ones, differ);
      a = Hits.of(isLeaf, tiles, offset, bricks, points, 6);
      b = Hits.of(isLeaf, tiles, offset, bricks, points, 7);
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
function gatherTiles(job: usize, x: i32, y: i32, z: i32, ofBlocks: bool, scratch: usize): bool {
  const table = Job.tileTable(job);
  const tileBytes = ofBlocks ? DIRECTORY_OFFSET : TILE_BYTES;
  // In blocks, a scan does not reach the outer two rows of tiles.
  const firstSide = ofBlocks ? 2 : 0;
  let misses = 0;
  for (let layer = 0; layer < LAYERS; layer++) {
    if (!Job.pointsInLayer(job, layer)) continue;
    let tiles: u32 = 0;
    for (let side = firstSide; side < 8 - firstSide; side++) {
      // Tile 0 is empty.
      const tile = Table.number(table, Brick.key(x + (side & 1) - 1, y + (side >> 1) - 2, 2 * (z - 16) + layer));
      store<u32>(scratch + ((8 * layer + side) << 2), Table.values(table) + tile * tileBytes);
      // Subnode tile 0 is full, and stands for every level one.
      const subnodes = layer & 1 ? 0 : tile + 1;
      store<u32>(
        scratch + ((8 * layer + side) << 2),
        Job.subnodeTiles(job) + subnodes * SUBNODE_TILE_BYTES,
        SUBNODE_TILES,
      );
      tiles |= tile;
    }
    if (!tiles) misses += Job.pointsInLayer(job, layer);
  }
  return misses <= Job.missLimit(job);
}

/** Spreads sixteen bits over the bytes, and gives those bytes the value `byte`. */
function bytesWhere(bits: u32, byte: u32): v128 {
  const halves = i8x16.swizzle(i16x8.splat(bits as i16), i32x4(0, 0, 0x01010101, 0x01010101));
  const chosen = i8x16.ne(v128.and(halves, i32x4(0x08040201, 0x80402010, 0x08040201, 0x80402010)), i32x4.splat(0));
  return v128.and(chosen, i8x16.splat(byte as i8));
}

function nodesWithin(job: usize, scratch: usize, yaw: u32, alive: v128): v128 {
  const points = Job.nodePoints(job) + 4 * yaw * Job.pointCount(job);
  return Hits.survivors(false, job, scratch, scratch, 0, points, Job.missLimit(job), alive);
}

/** Those of `nodes` that have a subnode within the limit at this pair of leaf yaws. */
function withSubnodes(job: usize, scratch: usize, pair: u32, nodes: v128): v128 {
  const points = Job.subnodePoints(job) + 4 * pair * Job.pointCount(job);
  let kept = i32x4.splat(0);
  // A word of subnodes is a quarter of the patch, with two bytes for each of its nodes' x and two bits for each y.
  for (let quarter = 0; quarter < 4; quarter++) {
    const half = quarter & 1 ? i64x2.extract_lane(nodes, 1) : i64x2.extract_lane(nodes, 0);
    const rows = (half >>> ((quarter & 2) << 1)) & (((0x0f0f0f0f as i64) << 32) | 0x0f0f0f0f);
    if (!rows) continue;
    const doubled = i8x16.swizzle(i32x4(0x0f0c0300, 0x3f3c3330, 0xcfccc3c0, 0xfffcf3f0), i64x2.splat(rows));
    const asked = i8x16.shuffle(doubled, doubled, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const offset = 16 * (quarter & 1) + 256 * (quarter & 2);
    let alive = Hits.survivors(false, job, scratch, scratch + SUBNODE_TILES, offset, points, Job.missLimit(job), asked);
    if (!v128.any_true(alive)) continue;
    alive = v128.or(alive, i16x8.shr_u(alive, 8));
    alive = v128.and(v128.or(alive, i16x8.shr_u(alive, 1)), i16x8.splat(0x55));
    alive = v128.and(v128.or(alive, i16x8.shr_u(alive, 1)), i16x8.splat(0x33));
    alive = i16x8.shl(v128.and(v128.or(alive, i16x8.shr_u(alive, 2)), i16x8.splat(0x0f)), (quarter & 2) << 1);
    const none = i32x4.splat(0);
    kept = v128.or(kept, quarter & 1 ? i8x16.narrow_i16x8_u(none, alive) : i8x16.narrow_i16x8_u(alive, none));
  }
  return kept;
}

/** Scores a node's leaves at a pair of yaws, and keeps the best if it beats what the node's cell has in this sector. */
function scoreLeaves(job: usize, scratch: usize, x: i32, y: i32, z: i32, cell: u32, pair: u32): void {
  const best = scratch + BEST_LEAVES + (cell << 2);
  const limit = min(Job.missLimit(job), ((load<u32>(best) >>> 24) as i32) - 1);
  if (limit < 0) return;
  const alongY = Job.inWindow(job, 1, 4 * y, 1, 4);
  const alongZ = Job.inWindow(job, 2, 4 * z, 1, 4);
  const rows = alongY * ((alongZ & 1) | ((alongZ & 2) << 3) | ((alongZ & 4) << 6) | ((alongZ & 8) << 9));
  const inWindow = bytesWhere(rows, 17 * Job.inWindow(job, 0, 4 * x, 1, 4));
  const directory = DIRECTORY_OFFSET + (((cell & 7) * 32 + (cell >> 3)) << 2);
  const points = Job.leafPoints(job) + 8 * pair * Job.pointCount(job);
  let alive = Hits.survivors(true, job, scratch, scratch, directory, points, limit, inWindow);
  if (!v128.any_true(alive)) return;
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

/** Keeps the best leaves of the nodes that have survived at one yaw. */
function expand(job: usize, scratch: usize, x: i32, y: i32, z: i32, yaw: u32, nodes: v128): void {
  for (let pair = 2 * yaw; pair < 2 * yaw + 2; pair++) {
    const alive = withSubnodes(job, scratch, pair, nodes);
    for (let half: u32 = 0; half < 2; half++) {
      for (let bits = half ? i64x2.extract_lane(alive, 1) : i64x2.extract_lane(alive, 0); bits; bits &= bits - 1) {
        const cell = 64 * half + (ctz(bits) as u32);
        scoreLeaves(job, scratch, 16 * x + (cell >> 3), 8 * y + (cell & 7), z, cell, pair);
      }
    }
  }
}

/**
 * `yawsLow` and `yawsHigh` have a bit for each block yaw that is to be searched. `result` gets the number of leaves,
 * the nodes expanded and the lookups made, and then the leaves.
 */
export function searchPatch(
  job: usize,
  x: i32,
  y: i32,
  z: i32,
  yawsLow: u32,
  yawsHigh: u32,
  scratch: usize,
  result: usize,
): void {
  let leaves: u32 = 0;
  let expanded: u32 = 0;
  store<u32>(scratch, 0, LOOKUPS);
  if (gatherTiles(job, x, y, z, false, scratch)) {
    const inWindow = bytesWhere(Job.inWindow(job, 0, 64 * x, 4, 16), Job.inWindow(job, 1, 32 * y, 4, 8));
    let openSector = -1;
    for (let blocks = ((yawsHigh as u64) << 32) | yawsLow; blocks; blocks &= blocks - 1) {
      const first = BLOCK_YAWS * (ctz(blocks) as i32);
      for (let yaw = first as u32; yaw < min<u32>(first + BLOCK_YAWS, Job.yawCount(job)); yaw++) {
        const alive = nodesWithin(job, scratch, yaw, inWindow);
        expanded++;
        if (!v128.any_true(alive)) continue;
        const sector = (yaw / Job.yawsPerSector(job)) as i32;
        if (sector !== openSector) {
          if (openSector >= 0) leaves = listBest(scratch, result, leaves);
          for (let i = 0; i < 512; i += 16) v128.store(scratch + i, i32x4.splat(NO_LEAF), BEST_LEAVES);
          openSector = sector;
        }
        expanded += (popcnt(i64x2.extract_lane(alive, 0)) + popcnt(i64x2.extract_lane(alive, 1))) as u32;
        expand(job, scratch, x, y, z, yaw, alive);
      }
    }
    if (openSector >= 0) leaves = listBest(scratch, result, leaves);
  }
  store<u32>(result, leaves);
  store<u32>(result, expanded, 4);
  store<u32>(result, load<u32>(scratch, LOOKUPS), 8);
}

/** Adds a sector's leaves to those of the result, and returns how many that then has. */
function listBest(scratch: usize, result: usize, leaves: u32): u32 {
  for (let i = 0; i < 512; i += 16) {
    const found = i32x4.bitmask(i32x4.ne(v128.load(scratch + i, BEST_LEAVES), i32x4.splat(NO_LEAF)));
    for (let lanes = found; lanes; lanes &= lanes - 1)
      store<u32>(result + (leaves++ << 2), load<u32>(scratch + i + 4 * ctz(lanes), BEST_LEAVES), 12);
  }
  return leaves;
}

/**
 * Searches a district's blocks, which are the nodes of `job`. Each of its 4 x 4 patches gets two words in `yaws`, with a
 * bit for each yaw at which one of its blocks survives. Returns a bit for each patch that has any.
 */
export function searchDistrict(job: usize, x: i32, y: i32, z: i32, scratch: usize, yaws: usize): u32 {
  if (!gatherTiles(job, x, y, z, true, scratch)) return 0;
  for (let i = 0; i < 128; i += 16) v128.store(yaws + i, i32x4.splat(0));
  const inWindow = bytesWhere(Job.inWindow(job, 0, 64 * x, 4, 16), Job.inWindow(job, 1, 32 * y, 4, 8));
  let patches: u32 = 0;
  for (let yaw: u32 = 0; yaw < Job.yawCount(job); yaw++) {
    const alive = nodesWithin(job, scratch, yaw, inWindow);
    if (!v128.any_true(alive)) continue;
    let found = 0;
    for (let row = 0; row < 4; row++)
      found |=
        i32x4.bitmask(i32x4.ne(v128.and(alive, i32x4.splat(0x03030303 << (2 * row))), i32x4.splat(0))) << (4 * row);
    patches |= found;
    for (; found; found &= found - 1)
      store<u64>(yaws + 8 * ctz(found), load<u64>(yaws + 8 * ctz(found)) | ((1 as u64) << yaw));
  }
  return patches;
}
