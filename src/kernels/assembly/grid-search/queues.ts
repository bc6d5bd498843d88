// Two bucket queues, cheapest first: of leaves, and of blocks that still have quarters to open.

export const LEAVES: i32 = 0;
export const BLOCKS: i32 = 1;
export const ENTRY_BYTES: i32 = 64;

@unmanaged
export class Entry {
  /** Of a block, the least cost in each quarter. */
  quarters: v128;
  /** And what the sample's second round earns, as in a Round. */
  evenRows: v128;
  oddRows: v128;
  next: usize;
  x: i32;
  y: i32;
  angle: i16;
  level: i16;
}

let queues: usize = 0;
export let bucketCount: i32 = 0;
let unused: usize = 0;
let recycled: usize = 0;
/** How many more entries can be made. */
export let room: i32 = 0;

/** Empties the queues, which take 4 (buckets + 1) bytes each: each bucket's first entry, then the lowest in use. */
export function useQueues(queuesAt: usize, buckets: i32, entries: usize, entryCount: i32): void {
  queues = queuesAt;
  bucketCount = buckets;
  unused = entries;
  recycled = 0;
  room = entryCount;
  memory.fill(queues, 0, 8 * (buckets + 1));
}

function bucketAt(queue: i32, cost: i32): usize {
  return queues + 4 * (queue * (bucketCount + 1) + cost);
}

/** The entry that was last put in a bucket, or 0. */
export function firstIn(queue: i32, cost: i32): usize {
  return load<usize>(bucketAt(queue, cost));
}

/** A queue's lowest bucket in use, or the number of buckets if it is empty. */
export function lowestBucket(queue: i32): i32 {
  const lowest = bucketAt(queue, bucketCount);
  let cost = load<i32>(lowest);
  while (cost < bucketCount && !firstIn(queue, cost)) cost++;
  store<i32>(lowest, cost);
  return cost;
}

export function push(queue: i32, cost: i32, x: i32, y: i32, angle: i32): Entry {
  const entry = changetype<Entry>(recycled ? recycled : unused);
  if (recycled) recycled = entry.next;
  else unused += ENTRY_BYTES;
  room--;
  entry.next = firstIn(queue, cost);
  entry.x = x;
  entry.y = y;
  entry.angle = <i16>angle;
  store<usize>(bucketAt(queue, cost), changetype<usize>(entry));
  const lowest = bucketAt(queue, bucketCount);
  store<i32>(lowest, min(cost, load<i32>(lowest)));
  return entry;
}

/** The entry can be read until the next push. */
export function pop(queue: i32, cost: i32): Entry {
  const entry = changetype<Entry>(firstIn(queue, cost));
  store<usize>(bucketAt(queue, cost), entry.next);
  entry.next = recycled;
  recycled = changetype<usize>(entry);
  room++;
  return entry;
}
