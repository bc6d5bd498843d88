// The leaves that a search has found. Those in one cube of 4 x 4 nodes and 4 angles are one place, and its best stands
// for them all.
import { bucketCount, Entry, firstIn, LEAVES, lowestBucket, pop, push } from './queues';

const SLOT_BITS: i32 = 13;
/** A slot holds a cube's key above its least cost so far. A cube that loses its slot only gives more leaves. */
export const CUBE_BYTES: i32 = 8 << SLOT_BITS;
const GOLDEN_RATIO: u64 = ((<u64>0x9e3779b9) << 32) | 0x7f4a7c15;

let cubes: usize = 0;
export let leavesSinceTrim: i32 = 0;

export function useCubes(cubesAt: usize): void {
  cubes = cubesAt;
  leavesSinceTrim = 0;
  memory.fill(cubes, 0xff, CUBE_BYTES);
}

function keyOf(x: i32, y: i32, angle: i32): u64 {
  return ((<u64>(x >> 2)) << 44) | ((<u64>(y >> 2)) << 26) | ((<u64>(angle >> 2)) << 16);
}

function slotOf(key: u64): usize {
  return cubes + 8 * <usize>(((key >> 16) * GOLDEN_RATIO) >> (64 - SLOT_BITS));
}

/** Whether the cube is known to have a leaf that costs less than this. */
function hasCheaper(key: u64, cost: i32): bool {
  return load<u64>(slotOf(key)) - key < <u64>cost;
}

export function offerLeaf(x: i32, y: i32, angle: i32, cost: i32): void {
  const key = keyOf(x, y, angle);
  if (hasCheaper(key, cost + 1)) return;
  store<u64>(slotOf(key), key + <u64>cost);
  push(LEAVES, cost, x, y, angle);
  leavesSinceTrim++;
}

/** The cost of the best leaf not yet taken, or the number of buckets if there is none. */
export function leafCost(): i32 {
  let cost = lowestBucket(LEAVES);
  for (; cost < bucketCount; cost = lowestBucket(LEAVES)) {
    const leaf = changetype<Entry>(firstIn(LEAVES, cost));
    if (!hasCheaper(keyOf(leaf.x, leaf.y, leaf.angle), cost)) break;
    pop(LEAVES, cost);
  }
  return cost;
}

/** Takes the best leaf, which must exist, and writes its x, y and angle to `out`. */
export function popLeaf(out: usize): void {
  const leaf = pop(LEAVES, leafCost());
  v128.store(out, i32x4(leaf.x, leaf.y, leaf.angle, 0));
}

/** Lowers the ceiling to keep about the best `leaves` leaves, frees those over it, and returns it. */
export function trim(ceiling: i32, leaves: i32): i32 {
  leavesSinceTrim = 0;
  for (let cost = 0; cost <= ceiling; cost++) {
    for (let at = firstIn(LEAVES, cost); at; at = changetype<Entry>(at).next) leaves--;
    if (leaves < 0) ceiling = max(cost - 1, leafCost());
  }
  for (let cost = ceiling + 1; cost < bucketCount; cost++) while (firstIn(LEAVES, cost)) pop(LEAVES, cost);
  return ceiling;
}
