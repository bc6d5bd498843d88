// Branch and bound over blocks. Each quarter of a block opens into a block of the level below, at each of its angles.
import { FULL_CREDIT } from '../grid-layout';
import { Block, CLOSED, Lanes, ROUND_POINTS, scratchBlock, scratchRound } from './blocks';
import { leavesSinceTrim, offerLeaf } from './leaves';
import { angleBitsOf, angleCount, highX, levelAt, lowX, SAMPLE_POINTS } from './levels';
import { sampleCount } from './probes';
import { BLOCKS, lowestBucket, pop, push, room } from './queues';

/**
 * Blocks of about the same cost share a bucket, and what they open into is followed depth first while it costs no more.
 * So neighbours stay together, and find their tables in the cache.
 */
const BUCKET_WIDTH: i32 = 64;
/** More than the leaves and blocks under any one block. */
const ROOM_FOR_A_BLOCK: i32 = 8192;

/** What costs more than the ceiling is dropped, what costs up to the reach is opened at once, and the rest waits. */
let ceiling: i32 = 0;
let reach: i32 = 0;
let scored: i32 = 0;
/** Short of room, nothing is queued, and only the least cost of what would have been is kept. */
let isShort = false;
let leastUnqueued: i32 = 0;

function queue(level: i32, x: i32, y: i32, angle: i32, quarters: v128, evenRows: v128, oddRows: v128): void {
  const entry = push(BLOCKS, Lanes.least(quarters) & -BUCKET_WIDTH, x, y, angle);
  entry.level = <i16>level;
  entry.quarters = quarters;
  entry.evenRows = evenRows;
  entry.oddRows = oddRows;
}

/** Visits the blocks under the quarters that are within reach, and queues the other quarters. */
function open(level: i32, x: i32, y: i32, angle: i32, quarters: v128, evenRows: v128, oddRows: v128): void {
  const isDue = i32x4.le_s(quarters, i32x4.splat(reach));
  const waiting = v128.bitselect(i32x4.splat(CLOSED), quarters, isDue);
  const cost = Lanes.least(waiting);
  if (isShort) leastUnqueued = min(leastUnqueued, cost);
  else if (cost <= ceiling) queue(level, x, y, angle, waiting, evenRows, oddRows);
  const due = i32x4.bitmask(isDue);
  if (!due) return;
  const split = angleBitsOf(level) - angleBitsOf(level - 1);
  const lastAngle = min(((angle + 1) << split) - 1, (angleCount - 1) >> angleBitsOf(level - 1));
  for (let child = angle << split; child <= lastAngle; child++)
    visit(level - 1, 2 * x, 2 * y, child, due, evenRows, oddRows);
}

function offerBest(block: Block, cost: i32, half: i32): void {
  if (cost > ceiling) return;
  const lane = ctz(block.lanesAt(cost) & half);
  offerLeaf(block.x + (lane & 7), block.y + (lane >> 3), block.angle, cost);
}

class Rounds {
  /** Whether their credits may add up to twice `half` in any byte. */
  @inline static reach(first: v128, second: v128, half: v128): bool {
    return v128.any_true(i8x16.ge_u(i8x16.avgr_u(first, second), half));
  }

  /** A parent's round, for the nodes of the block under one of its quarters. */
  @inline static under(evenRows: v128, oddRows: v128, quarter: i32): v128 {
    const first = i8x16.splat(<i8>(8 * (quarter & 1) + (quarter >> 1)));
    const even = i8x16.add(first, i8x16(0, 16, 0, 16, 2, 16, 2, 16, 4, 16, 4, 16, 6, 16, 6, 16));
    const odd = i8x16.add(first, i8x16(16, 0, 16, 0, 16, 2, 16, 2, 16, 4, 16, 4, 16, 6, 16, 6));
    return v128.or(i8x16.swizzle(evenRows, even), i8x16.swizzle(oddRows, odd));
  }
}

/**
 * Scores the blocks under some quarters of a parent, and goes on with those under the ceiling. The parent's second
 * round bounds their leaves as well as their own does, so about half of them fail on their first round alone.
 */
function visit(index: i32, x: i32, y: i32, angle: i32, due: i32, evenRows: v128, oddRows: v128): void {
  const level = levelAt(index);
  const corner = level.wordAt(x, y);
  const rowBytes = level.rowBytes;
  const probes = level.probes + 4 * SAMPLE_POINTS * angle;
  const worstCost = FULL_CREDIT * sampleCount;
  const half = i8x16.splat(<i8>((max(0, worstCost - ceiling) + 1) >> 1));
  const first = scratchRound(0);
  const second = scratchRound(1);
  const block = scratchBlock();
  scored += popcnt(due);
  for (; due; due &= due - 1) {
    const right = 8 * (ctz(due) & 1);
    const up = 4 * (ctz(due) >> 1);
    const origin = corner + up * rowBytes + 2 * right;
    const earned = first.earn(origin, probes);
    if (!Rounds.reach(earned, Rounds.under(evenRows, oddRows, ctz(due)), half)) continue;
    if (!Rounds.reach(earned, second.earn(origin, probes + 4 * ROUND_POINTS), half)) continue;
    block.place(index, x + right, y + up, angle);
    block.scoreFrom(first, second, worstCost, block.openLanes());
    const quarters = block.quarters();
    if (index > 0) open(index, x + right, y + up, angle, quarters, second.evenRows, second.oddRows);
    else {
      offerBest(block, min(i32x4.extract_lane(quarters, 0), i32x4.extract_lane(quarters, 2)), 0x0f0f0f0f);
      offerBest(block, min(i32x4.extract_lane(quarters, 1), i32x4.extract_lane(quarters, 3)), 0xf0f0f0f0);
    }
  }
}

/** Queues a row of a level's blocks at every angle. */
export function seedRow(level: i32, blockRow: i32, mostCost: i32): void {
  ceiling = mostCost;
  reach = -1;
  isShort = false;
  const unknown = i8x16.splat(-1);
  for (let column = lowX >> (level + 3); column <= highX >> (level + 3); column++) {
    scratchBlock().place(level, 8 * column, 4 * blockRow, 0);
    if (!scratchBlock().openLanes()) continue;
    for (let angle = 0; angle << angleBitsOf(level) < angleCount; angle++)
      visit(level, 8 * column, 4 * blockRow, angle, 1, unknown, unknown);
  }
}

/** A lower bound on the costs of the blocks that wait, or the number of buckets if none does. */
export function blockCost(): i32 {
  return lowestBucket(BLOCKS);
}

/**
 * Opens the best blocks until about `limit` are scored. Returns how many: 0 once none is under the ceiling, or if the
 * leaves have taken all the room.
 */
export function expand(mostCost: i32, limit: i32): i32 {
  ceiling = mostCost;
  scored = 0;
  while (scored < limit && room >= ROOM_FOR_A_BLOCK && blockCost() <= ceiling) {
    const bucket = blockCost();
    reach = min(ceiling, bucket + BUCKET_WIDTH - 1);
    isShort = room < 8 * ROOM_FOR_A_BLOCK;
    leastUnqueued = CLOSED;
    const entry = pop(BLOCKS, bucket);
    const level = entry.level,
      x = entry.x,
      y = entry.y,
      angle = entry.angle;
    const quarters = entry.quarters,
      evenRows = entry.evenRows,
      oddRows = entry.oddRows;
    open(level, x, y, angle, quarters, evenRows, oddRows);
    // The block then waits in place of all that is under it, and is opened afresh in its turn.
    if (leastUnqueued <= ceiling)
      queue(level, x, y, angle, i32x4.max_s(quarters, i32x4.splat(leastUnqueued)), evenRows, oddRows);
  }
  return scored;
}

export function isCrowded(leaves: i32): bool {
  return room < ROOM_FOR_A_BLOCK || leavesSinceTrim > leaves;
}
