// A block is 8 x 4 neighbouring search nodes at one angle. One load per point scores all 32; lane = x + 8 y.
import { FULL_CREDIT } from '../grid-layout';
import { freeOnly, highX, highY, levelAt, lowX, lowY } from './levels';

export const CLOSED: i32 = 0xffff;
/** The credits of this many points fit in a byte. */
export const ROUND_POINTS: i32 = 32;

/** What a round of points earns at each node of a block. Byte 2 x + n is for row 2 n, or for row 2 n + 1. */
@unmanaged
export class Round {
  evenRows: v128;
  oddRows: v128;

  /** Looks the points up. Returns the greater of each even row's credit and the next row's. */
  @inline earn(origin: usize, probes: usize): v128 {
    const a = Credits.ofTwo(origin, probes, 0);
    // The sum of whole bytes may wrap: less that of their upper halves, it is still the sum of the lower.
    let whole = a;
    let upper = i8x16.shr_u(a, 4);
    for (let pair = 1; pair < ROUND_POINTS / 2; pair += 5) {
      const b = Credits.ofTwo(origin, probes, pair);
      const c = Credits.ofTwo(origin, probes, pair + 1);
      const d = Credits.ofTwo(origin, probes, pair + 2);
      const e = Credits.ofTwo(origin, probes, pair + 3);
      const f = Credits.ofTwo(origin, probes, pair + 4);
      whole = i8x16.add(i8x16.add(whole, b), i8x16.add(i8x16.add(c, d), i8x16.add(e, f)));
      upper = Credits.addUpper(Credits.addUpper(Credits.addUpper(upper, b), c), d);
      upper = Credits.addUpper(Credits.addUpper(upper, e), f);
    }
    const lower = i8x16.sub(whole, i8x16.shl(upper, 4));
    this.evenRows = lower;
    this.oddRows = upper;
    return i8x16.max_u(lower, upper);
  }
}

@unmanaged
export class Block {
  /** Its first node. */
  x: i32;
  y: i32;
  angle: i32;
  level: i32;
  /** Each row's costs, as 16-bit integers. */
  row0: v128;
  row1: v128;
  row2: v128;
  row3: v128;

  @inline place(level: i32, x: i32, y: i32, angle: i32): void {
    v128.store(changetype<usize>(this), i32x4(x, y, angle, level));
  }

  /** Sets the costs for `count` probes, which are followed by misses up to a whole round. */
  score(origin: usize, probes: usize, count: i32): void {
    const round = scratchRound(0);
    this.row0 = this.row1 = this.row2 = this.row3 = i16x8.splat(<i16>(FULL_CREDIT * count));
    for (const end = probes + 4 * count; probes < end; probes += 4 * ROUND_POINTS) {
      round.earn(origin, probes);
      this.row0 = i16x8.sub(this.row0, Lanes.near(round.evenRows));
      this.row1 = i16x8.sub(this.row1, Lanes.near(round.oddRows));
      this.row2 = i16x8.sub(this.row2, Lanes.far(round.evenRows));
      this.row3 = i16x8.sub(this.row3, Lanes.far(round.oddRows));
    }
  }

  /** Sets the costs from two rounds, and makes those outside `lanes` CLOSED. */
  @inline scoreFrom(first: Round, second: Round, worstCost: i32, lanes: i32): void {
    const worst = i16x8.splat(<i16>worstCost);
    const a = first.evenRows,
      b = first.oddRows,
      c = second.evenRows,
      d = second.oddRows;
    this.row0 = Lanes.keep(i16x8.sub(worst, i16x8.add(Lanes.near(a), Lanes.near(c))), lanes);
    this.row1 = Lanes.keep(i16x8.sub(worst, i16x8.add(Lanes.near(b), Lanes.near(d))), lanes >> 8);
    this.row2 = Lanes.keep(i16x8.sub(worst, i16x8.add(Lanes.far(a), Lanes.far(c))), lanes >> 16);
    this.row3 = Lanes.keep(i16x8.sub(worst, i16x8.add(Lanes.far(b), Lanes.far(d))), lanes >> 24);
  }

  /** A bit for each lane in the window. */
  @inline lanesInWindow(): i32 {
    const level = this.level;
    const columns = Lanes.between((lowX >> level) - this.x, min((highX >> level) - this.x, 7));
    const rows = Lanes.between(8 * ((lowY >> level) - this.y), 8 * min((highY >> level) - this.y, 3) + 7);
    return (columns * 0x01010101) & rows;
  }

  /** The same with free space in mind, for a block whose x and y are multiples of its size. */
  @inline openLanes(): i32 {
    const level = levelAt(this.level);
    const free = freeOnly ? load<i32>(level.free + 4 * ((this.y >> 2) * level.blocksPerRow + (this.x >> 3))) : -1;
    return this.lanesInWindow() & free;
  }

  /** Makes the costs of the other lanes CLOSED. */
  @inline keep(lanes: i32): void {
    this.row0 = Lanes.keep(this.row0, lanes);
    this.row1 = Lanes.keep(this.row1, lanes >> 8);
    this.row2 = Lanes.keep(this.row2, lanes >> 16);
    this.row3 = Lanes.keep(this.row3, lanes >> 24);
  }

  /** The least cost in each quarter, as 32-bit integers: quarter = (x >> 2) + 2 (y >> 1). */
  @inline quarters(): v128 {
    const near = i16x8.min_u(this.row0, this.row1);
    const far = i16x8.min_u(this.row2, this.row3);
    const pairs = i16x8.min_u(v128.shuffle<u32>(near, far, 0, 2, 4, 6), v128.shuffle<u32>(near, far, 1, 3, 5, 7));
    return i16x8.min_u(pairs, i32x4.shr_u(pairs, 16));
  }

  /** A bit for each lane that has this cost. */
  lanesAt(cost: i32): i32 {
    const sought = i16x8.splat(<i16>cost);
    const near = i8x16.narrow_i16x8_s(i16x8.eq(this.row0, sought), i16x8.eq(this.row1, sought));
    const far = i8x16.narrow_i16x8_s(i16x8.eq(this.row2, sought), i16x8.eq(this.row3, sought));
    return i8x16.bitmask(near) | (i8x16.bitmask(far) << 16);
  }

  /** Writes the x, y and angle of the first lane that has this cost. */
  writeLeaf(cost: i32, out: usize): void {
    const lane = ctz(this.lanesAt(cost));
    v128.store(out, i32x4(this.x + (lane & 7), this.y + (lane >> 3), this.angle, 0));
  }
}

class Credits {
  @inline static ofTwo(origin: usize, probes: usize, pair: i32): v128 {
    const offsets = load<u64>(probes + 8 * pair);
    return i8x16.add(v128.load(origin + <u32>offsets), v128.load(origin + <u32>(offsets >> 32)));
  }

  @inline static addUpper(sum: v128, credits: v128): v128 {
    return i8x16.add(sum, i8x16.shr_u(credits, 4));
  }
}

export class Lanes {
  /** Of a round's even or odd rows, the first as 16-bit integers. */
  @inline static near(rows: v128): v128 {
    return v128.and(rows, i16x8.splat(0xff));
  }

  /** The second. */
  @inline static far(rows: v128): v128 {
    return i16x8.shr_u(rows, 8);
  }

  /** Bounds included. `high` is under 32. */
  @inline static between(low: i32, high: i32): i32 {
    return low > high || high < 0 ? 0 : ((2 << high) - 1) & (-1 << max(low, 0));
  }

  @inline static keep(row: v128, lanes: i32): v128 {
    const kept = v128.and(i16x8.splat(<i16>lanes), i16x8(1, 2, 4, 8, 16, 32, 64, 128));
    return v128.or(row, i16x8.eq(kept, i16x8.splat(0)));
  }

  @inline static least(quarters: v128): i32 {
    const halves = i32x4.min_u(quarters, v128.shuffle<u32>(quarters, quarters, 2, 3, 0, 1));
    return min(i32x4.extract_lane(halves, 0), i32x4.extract_lane(halves, 1));
  }
}

let scratch: usize = 0;

export const SCRATCH_BYTES: usize = offsetof<Block>() + 2 * offsetof<Round>() + 1024;

export function useScratch(scratchAt: usize): void {
  scratch = scratchAt;
}

/** The one block that is being scored. */
export function scratchBlock(): Block {
  return changetype<Block>(scratch);
}

export function scratchRound(index: i32): Round {
  return changetype<Round>(scratch + offsetof<Block>() + index * offsetof<Round>());
}

/** A word for each of a scan's points. */
export function scratchProbes(): usize {
  return changetype<usize>(scratchRound(2));
}
