// The open nodes of a branch and bound, in one bucket queue per level. Queue 0 holds leaves.
import { angleCount, Block, CLOSED, highCosts, highX, levelAt, lowCosts, lowX } from './blocks';

export const ENTRY_BYTES: i32 = 48;
const HEADER_BYTES: usize = 32;
/** Blocks of about the same cost share a bucket, where neighbours stay together and find their tables in the cache. */
const BUCKET_WIDTH_PER_LEVEL: i32 = 16;

/** A block, queued by its cheapest open lane, or a leaf. The 16 costs of a block come just before it. */
@unmanaged
class Entry {
  next: usize;
  x: i32;
  y: i32;
  angle: i32;
}

let queues: usize = 0;
let bucketCount: i32 = 0;
let topLevel: i32 = 0;
let unused: usize = 0;
let recycled: usize = 0;
let room: i32 = 0;
let capacity: i32 = 0;
let leavesSinceTrim: i32 = 0;

/** Empties the queues, which take 4 (buckets + 1) bytes a level: each bucket's first entry, then the lowest in use. */
export function useQueues(queuesAt: usize, buckets: i32, top: i32, entries: usize, entryCount: i32): void {
  queues = queuesAt;
  bucketCount = buckets;
  topLevel = top;
  unused = entries + HEADER_BYTES;
  recycled = 0;
  leavesSinceTrim = 0;
  room = capacity = entryCount;
  memory.fill(queues, 0, 4 * (buckets + 1) * (top + 1));
}

function bucketAt(level: i32, cost: i32): usize {
  return queues + 4 * (level * (bucketCount + 1) + cost);
}

/** A lower bound on the costs in a level's queue, exact for leaves, or the number of buckets if it is empty. */
export function bestCost(level: i32): i32 {
  const lowest = bucketAt(level, bucketCount);
  let cost = load<i32>(lowest);
  while (cost < bucketCount && !load<usize>(bucketAt(level, cost))) cost++;
  store<i32>(lowest, cost);
  return cost;
}

function push(level: i32, cost: i32, entry: Entry): void {
  if (level > 0) cost -= cost % (level * BUCKET_WIDTH_PER_LEVEL);
  else leavesSinceTrim++;
  const lowest = bucketAt(level, bucketCount);
  entry.next = load<usize>(bucketAt(level, cost));
  store<usize>(bucketAt(level, cost), changetype<usize>(entry));
  store<i32>(lowest, min(cost, load<i32>(lowest)));
}

function pop(level: i32, cost: i32): Entry {
  const entry = changetype<Entry>(load<usize>(bucketAt(level, cost)));
  store<usize>(bucketAt(level, cost), entry.next);
  return entry;
}

function create(x: i32, y: i32, angle: i32): Entry {
  const entry = changetype<Entry>(recycled ? recycled : unused);
  if (recycled) recycled = entry.next;
  else unused += ENTRY_BYTES;
  room--;
  entry.x = x;
  entry.y = y;
  entry.angle = angle;
  return entry;
}

function release(entry: Entry): void {
  entry.next = recycled;
  recycled = changetype<usize>(entry);
  room++;
}

function score(origin: usize, probes: usize, wanted: usize, angle: i32, closed: v128, ceiling: i32): bool {
  return Block.score(origin, probes, wanted, angle, closed, ceiling);
}

/** Queues the block at each of the angles. Of a block of leaves only the best is kept: the rest are the same place. */
function open(index: i32, x: i32, y: i32, firstAngle: i32, angles: i32, ceiling: i32): void {
  let closed = Block.closedLanes(index, x, y);
  if (i8x16.all_true(closed)) return;
  const level = levelAt(index);
  const origin = level.table + y * level.rowBytes + 4 * x;
  // Position is the less certain, so it is split first: most blocks fail before their angles are told apart.
  if (index < topLevel) {
    if (!score(origin, level.sieveProbes, level.sieveWanted, firstAngle >> 2, closed, ceiling)) return;
    const limit = i16x8.splat(<i16>ceiling);
    closed = i8x16.narrow_i16x8_s(i16x8.gt_u(lowCosts, limit), i16x8.gt_u(highCosts, limit));
  }
  const endAngle = min(firstAngle + angles, ((angleCount - 1) >> (2 * index)) + 1);
  let leafAngle = -1;
  let leafLane = 0;
  for (let angle = firstAngle; angle < endAngle && ceiling >= 0; angle++) {
    if (!score(origin, level.probes, level.wanted, angle, closed, ceiling)) continue;
    const cost = Block.least(lowCosts, highCosts);
    if (index === 0) {
      leafAngle = angle;
      leafLane = Block.laneOf(lowCosts, highCosts, cost);
      ceiling = cost - 1;
    } else {
      const entry = create(x, y, angle);
      v128.store(changetype<usize>(entry) - HEADER_BYTES, lowCosts);
      v128.store(changetype<usize>(entry) - HEADER_BYTES, highCosts, 16);
      push(index, cost, entry);
    }
  }
  if (leafAngle >= 0) push(0, ceiling + 1, create(x + (leafLane >> 2), y + (leafLane & 3), leafAngle));
}

/** Opens a row of the top level's blocks at every angle. */
export function seedRow(blockRow: i32, ceiling: i32): void {
  const bits = 2 * topLevel + 2;
  for (let column = lowX >> bits; column <= highX >> bits; column++) {
    open(topLevel, 4 * column, 4 * blockRow, 0, angleCount, ceiling);
  }
}

function expandBest(index: i32, ceiling: i32): bool {
  const bucket = bestCost(index);
  if (bucket > ceiling) return false;
  const entry = pop(index, bucket);
  const costs = changetype<usize>(entry) - HEADER_BYTES;
  const lane = Block.laneOf(
    v128.load(costs),
    v128.load(costs, 16),
    Block.least(v128.load(costs), v128.load(costs, 16)),
  );
  open(index - 1, 4 * (entry.x + (lane >> 2)), 4 * (entry.y + (lane & 3)), 4 * entry.angle, 4, ceiling);
  store<u16>(costs + 2 * lane, CLOSED);
  const next = Block.least(v128.load(costs), v128.load(costs, 16));
  if (next <= ceiling) push(index, next, entry);
  else release(entry);
  return true;
}

/**
 * Expands about `limit` nodes, the best of each level in turn, so that good leaves turn up early and lower the
 * ceiling. Returns how many: 0 once none is under the ceiling, or if there is no room for children.
 */
export function expand(ceiling: i32, limit: i32): i32 {
  let expanded = 0;
  for (let before = -1; expanded > before && expanded < limit && room >= 4 * topLevel;) {
    before = expanded;
    for (let index = 1; index <= topLevel; index++) {
      if (!expandBest(index, ceiling)) continue;
      expanded++;
      // Short of room, finish what is open before opening more.
      if (room < capacity >> 2) break;
    }
  }
  return expanded;
}

export function isCrowded(leaves: i32): bool {
  return room < 4 * topLevel || leavesSinceTrim > leaves;
}

/** Lowers the ceiling to keep about the best `leaves` leaves, frees all that is over it, and returns it. */
export function trim(ceiling: i32, leaves: i32): i32 {
  leavesSinceTrim = 0;
  for (let cost = 0; cost <= ceiling; cost++) {
    for (let at = load<usize>(bucketAt(0, cost)); at; at = changetype<Entry>(at).next) leaves--;
    if (leaves < 0) ceiling = max(cost - 1, bestCost(0));
  }
  for (let level = 0; level <= topLevel; level++) {
    for (let cost = ceiling + 1; cost < bucketCount; cost++) {
      while (load<usize>(bucketAt(level, cost))) release(pop(level, cost));
    }
  }
  return ceiling;
}

/** Takes the best leaf, which must exist, and writes its x, y and angle to `out`. */
export function popLeaf(out: usize): void {
  const leaf = pop(0, bestCost(0));
  v128.store(out, i32x4(leaf.x, leaf.y, leaf.angle, 0));
  release(leaf);
}
