// A block is 4 x 4 neighbouring search nodes at one angle. One load per point scores all 16; lane = 4 x + y.

/** The cost of a point far from any surface. Eight of them must fit in a byte. */
export const MISS_COST: i32 = 7;
export const CLOSED: i32 = 0xffff;

/** A level's nodes are 4^level leaves wide in x, y and angle. */
@unmanaged
export class Level {
  /** The address of the word for node (0, 0) in the first phase's plane. */
  table: usize;
  rowBytes: i32;
  planeBytes: i32;
  /** The table has a sample every 2^pitchBits leaves. */
  pitchBits: i32;
  /** How many consecutive point offsets one sample answers for. */
  cover: i32;
  /** 16 bytes a block, set where a node holds free space; 0 if every node is allowed. */
  free: usize;
  blocksPerRow: i32;
  /** For each angle and point, a word: the offset into the table. */
  probes: usize;
  /** For each angle and point, a byte: the nearness from which the point costs nothing. */
  wanted: usize;
  /**
   * For each angle and four points, the boxes of their leaves as 16-bit integers: low xs, low ys, -high xs, -high ys.
   */
  boxes: usize;
  /** Like `probes` and `wanted`, but for the angles of the level above: they bound four of this level's at once. */
  sieveProbes: usize;
  sieveWanted: usize;
}

let levels: usize = 0;
export let pointCount: i32 = 0;
export let angleCount: i32 = 0;
export let lowX: i32 = 0;
export let lowY: i32 = 0;
export let highX: i32 = 0;
export let highY: i32 = 0;
let freeOnly: bool = false;
/** How many loads from the tables this instance has made. */
export let loadCount: f64 = 0;
/** What `Block.score` found, for lanes 0 to 7 and 8 to 15. */
export let lowCosts: v128 = i16x8.splat(0);
export let highCosts: v128 = i16x8.splat(0);

export function levelAt(index: i32): Level {
  return changetype<Level>(levels + 64 * index);
}

/** `records` has 64 bytes for each level. */
export function useLevel(
  records: usize,
  index: i32,
  table: usize,
  rowBytes: i32,
  planeBytes: i32,
  pitchBits: i32,
  cover: i32,
  free: usize,
  blocksPerRow: i32,
): void {
  levels = records;
  const level = levelAt(index);
  level.table = table;
  level.rowBytes = rowBytes;
  level.planeBytes = planeBytes;
  level.pitchBits = pitchBits;
  level.cover = cover;
  level.free = free;
  level.blocksPerRow = blocksPerRow;
}

export const PROBE_BYTES: i32 = 15;

/** Gives a level room for `count` probes, its angles times its points, in PROBE_BYTES each. */
export function useProbes(index: i32, scratch: usize, count: i32): void {
  const level = levelAt(index);
  level.boxes = scratch;
  level.probes = level.boxes + 8 * count;
  level.wanted = level.probes + 4 * count;
  level.sieveProbes = level.wanted + count;
  level.sieveWanted = level.sieveProbes + count;
}

/** The leaves to search, bounds included. `points` is a multiple of 16. */
export function useWindow(x0: i32, y0: i32, x1: i32, y1: i32, angles: i32, points: i32, onlyFree: bool): void {
  lowX = x0;
  lowY = y0;
  highX = x1;
  highY = y1;
  angleCount = angles;
  pointCount = points;
  freeOnly = onlyFree;
}

export class Block {
  /** All ones in the lanes that may not be searched, of the block whose first node is (x, y). */
  @inline static closedLanes(index: i32, x: i32, y: i32): v128 {
    const bits = 2 * index;
    const columns = i8x16(0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3);
    const rows = i8x16(0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3);
    const outside = v128.or(
      Block.beyond(columns, (lowX >> bits) - x, (highX >> bits) - x),
      Block.beyond(rows, (lowY >> bits) - y, (highY >> bits) - y),
    );
    const level = levelAt(index);
    if (!freeOnly || !level.free) return outside;
    return v128.or(outside, v128.not(v128.load(level.free + 16 * ((y >> 2) * level.blocksPerRow + (x >> 2)))));
  }

  @inline static beyond(lanes: v128, low: i32, high: i32): v128 {
    return v128.or(i8x16.lt_s(lanes, i8x16.splat(<i8>max(low, 0))), i8x16.gt_s(lanes, i8x16.splat(<i8>min(high, 3))));
  }

  /** Sets `lowCosts` and `highCosts`. Gives up, returning false, as soon as every lane is over the ceiling. */
  @inline static score(origin: usize, probes: usize, wanted: usize, angle: i32, closed: v128, ceiling: i32): bool {
    const limit = i16x8.splat(<i16>ceiling);
    const miss = i8x16.splat(<i8>MISS_COST);
    let low = i16x8.extend_low_i8x16_s(closed);
    let high = i16x8.extend_high_i8x16_s(closed);
    let loads = 0;
    probes += 4 * angle * pointCount;
    wanted += angle * pointCount;
    for (const end = wanted + pointCount; wanted < end; wanted += 8, probes += 32) {
      const first = i8x16.add(
        Block.costOfTwo(origin, probes, wanted, 0, miss),
        Block.costOfTwo(origin, probes, wanted, 2, miss),
      );
      const costs = i8x16.add(
        first,
        i8x16.add(Block.costOfTwo(origin, probes, wanted, 4, miss), Block.costOfTwo(origin, probes, wanted, 6, miss)),
      );
      low = i16x8.add_sat_u(low, i16x8.extend_low_i8x16_u(costs));
      high = i16x8.add_sat_u(high, i16x8.extend_high_i8x16_u(costs));
      loads += 8;
      if (!v128.any_true(i16x8.le_u(i16x8.min_u(low, high), limit))) {
        loadCount += loads;
        return false;
      }
    }
    loadCount += loads;
    lowCosts = low;
    highCosts = high;
    return true;
  }

  @inline static costOfTwo(origin: usize, probes: usize, wanted: usize, point: i32, miss: v128): v128 {
    const offsets = load<u64>(probes + 4 * point);
    const first = Block.cost(origin + <u32>offsets, v128.load8_splat(wanted + point), miss);
    return i8x16.add(first, Block.cost(origin + <u32>(offsets >> 32), v128.load8_splat(wanted + point + 1), miss));
  }

  @inline static cost(at: usize, wanted: v128, miss: v128): v128 {
    return i8x16.min_u(i8x16.sub_sat_u(wanted, v128.load(at)), miss);
  }

  @inline static least(low: v128, high: v128): i32 {
    let least = i16x8.min_u(low, high);
    least = i16x8.min_u(least, v128.shuffle<u32>(least, least, 2, 3, 0, 1));
    least = i16x8.min_u(least, v128.shuffle<u32>(least, least, 1, 0, 3, 2));
    return min<i32>(i16x8.extract_lane_u(least, 0), i16x8.extract_lane_u(least, 1));
  }

  @inline static laneOf(low: v128, high: v128, cost: i32): i32 {
    const sought = i16x8.splat(<i16>cost);
    return ctz(i8x16.bitmask(i8x16.narrow_i16x8_s(i16x8.eq(low, sought), i16x8.eq(high, sought))));
  }
}
