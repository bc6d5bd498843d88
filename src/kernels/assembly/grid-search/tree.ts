// Branch and bound over blocks. Each quarter of a block opens into a block of the level below, at each of its angles.
import { Block, CLOSED, Lanes, scratchBlock } from './blocks';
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

/** Visits the blocks under the quarters that are within reach, and queues the other quarters. */
function open(level: i32, x: i32, y: i32, angle: i32, quarters: v128): void {
  const isDue = i32x4.le_s(quarters, i32x4.splat(reach));
  const waiting = v128.bitselect(i32x4.splat(CLOSED), quarters, isDue);
  const cost = Lanes.least(waiting);
  if (cost <= ceiling) {
    const entry = push(BLOCKS, cost & -BUCKET_WIDTH, x, y, angle);
    entry.level = <i16>level;
    entry.quarters = waiting;
  }
  const split = angleBitsOf(level) - angleBitsOf(level - 1);
  const lastAngle = min(((angle + 1) << split) - 1, (angleCount - 1) >> angleBitsOf(level - 1));
  const due = i32x4.bitmask(isDue);
  for (let child = angle << split; child <= lastAngle; child++) visit(level - 1, 2 * x, 2 * y, child, due);
}

function offerBest(block: Block, cost: i32, half: i32): void {
  if (cost > ceiling) return;
  const lane = ctz(block.lanesAt(cost) & half);
  offerLeaf(block.x + (lane & 7), block.y + (lane >> 3), block.angle, cost);
}

/** Scores some of 2 x 2 blocks, with a bit for each as for quarters, and goes on with those under the ceiling. */
function visit(index: i32, x: i32, y: i32, angle: i32, blocks: i32): void {
  const level = levelAt(index);
  const origin = level.wordAt(x, y);
  const rowBytes = level.rowBytes;
  const probes = level.probes + 4 * SAMPLE_POINTS * angle;
  const worstCost = load<i32>(level.worstCosts + 4 * angle);
  const block = scratchBlock();
  scored += popcnt(blocks);
  for (; blocks; blocks &= blocks - 1) {
    const right = 8 * (ctz(blocks) & 1);
    const up = 4 * (ctz(blocks) >> 1);
    if (block.score(origin + up * rowBytes + 2 * right, probes, sampleCount, worstCost) > ceiling) continue;
    block.place(index, x + right, y + up, angle);
    block.keep(block.openLanes());
    const quarters = block.quarters();
    if (index > 0) open(index, x + right, y + up, angle, quarters);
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
  for (let column = lowX >> (level + 3); column <= highX >> (level + 3); column++) {
    scratchBlock().place(level, 8 * column, 4 * blockRow, 0);
    if (!scratchBlock().openLanes()) continue;
    for (let angle = 0; angle << angleBitsOf(level) < angleCount; angle++)
      visit(level, 8 * column, 4 * blockRow, angle, 1);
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
    // Short of room, finish what is open without queueing more.
    reach = room < 8 * ROOM_FOR_A_BLOCK ? ceiling : min(ceiling, bucket + BUCKET_WIDTH - 1);
    const entry = pop(BLOCKS, bucket);
    open(entry.level, entry.x, entry.y, entry.angle, entry.quarters);
  }
  return scored;
}

export function isCrowded(leaves: i32): bool {
  return room < ROOM_FOR_A_BLOCK || leavesSinceTrim > leaves;
}
