// The search of a batch of patches, with the very results of assembly/cloud/search.ts. The layouts of the map and the
// job are described in map/points/search-tier.ts and matching/points/search-job.ts. The constants are put in front by
// runtime/search/gpu/shader.ts.
//
// An invocation tests each point at 128 poses at once, a bit for each. It needs no subnodes, which only spare the CPU work.

/** The job's header, whose addresses mean nothing here, and then the batch. */
struct Batch {
  addresses: array<u32, 4>,
  pointCount: u32,
  yawCount: u32,
  yawsPerSector: u32,
  missLimit: i32,
  lowCell: array<i32, 3>,
  highCell: array<i32, 3>,
  spare: array<u32, 2>,
  pointsInLayer: array<u32, LAYERS / 4>,
  patchCount: u32,
  patches: array<array<i32, 3>, MAX_BATCH_PATCHES>,
  yawMasks: array<array<u32, 2>, MAX_BATCH_PATCHES>,
}

struct Points {
  ofNodes: array<u32, MAX_YAWS * SEARCH_POINTS>,
  ofLeaves: array<vec2u, NODE_YAWS / 2 * MAX_YAWS * SEARCH_POINTS>,
}

struct Work {
  /** [patch][yaw]: the surviving nodes that the frontier has had no room for. */
  spilled: array<vec4u, MAX_BATCH_PATCHES * MAX_YAWS>,
  /** [patch][layer][side]: the first byte of each tile that the scan can reach. */
  around: array<u32, MAX_BATCH_PATCHES * LAYERS * SIDES>,
  isLive: array<u32, MAX_BATCH_PATCHES>,
  /** [patch][sector][node]: the complement of misses << 24 | pair of yaws << 7 | bit, so that 0 is no leaf. */
  best: array<atomic<u32>, SLOTS>,
  /** (patch MAX_YAWS + yaw) PATCH_NODES + node. */
  frontier: array<u32, FRONTIER_NODES>,
}

/** All that is read back. The first two words start anew with each round. */
struct Report {
  leafGroups: atomic<u32>,
  /** Those beyond the frontier's size have spilled. */
  offered: atomic<u32>,
  wordsScored: atomic<u32>,
  lookups: atomic<u32>,
  leafCount: atomic<u32>,
  /** A slot of `best`, and its leaf. */
  leaves: array<vec2u, SLOTS>,
}

@group(0) @binding(0) var<storage> batch: Batch;
@group(0) @binding(1) var<storage> points: Points;
@group(0) @binding(2) var<storage, read_write> work: Work;
@group(0) @binding(3) var<storage, read_write> report: Report;
/** x, y, layer and number of each tile, in order. */
@group(1) @binding(0) var<storage> tileIndex: array<vec4i>;
@group(1) @binding(1) var<storage> tiles: array<u32>;
/** A plane of a brick in each element. */
@group(1) @binding(2) var<storage> leafBricks: array<vec2u>;

/** The misses that each of 128 poses may still make, in six bit planes. */
struct Allowance {
  planes: array<vec4u, 6>,
  alive: vec4u,
}

fn allow(limit: i32, alive: vec4u) -> Allowance {
  var allowance: Allowance;
  for (var i = 0u; i < 6; i++) {
    allowance.planes[i] = vec4u(u32(-((limit >> i) & 1)));
  }
  allowance.alive = alive;
  return allowance;
}

fn carryOf(a: vec4u, b: vec4u, c: vec4u) -> vec4u {
  return (a & b) | (c & (a ^ b));
}

/** Adds the hits of four points, and takes away four. */
fn spend(before: Allowance, a: vec4u, b: vec4u, c: vec4u, d: vec4u) -> Allowance {
  let was = before.planes;
  let ones = was[0] ^ a ^ b;
  let firstTwo = carryOf(a, b, was[0]);
  let secondTwo = carryOf(c, d, ones);
  let four = ~carryOf(firstTwo, secondTwo, was[1]);
  let eight = four & ~was[2];
  let sixteen = eight & ~was[3];
  let thirtyTwo = sixteen & ~was[4];
  return Allowance(
    array(ones ^ c ^ d, was[1] ^ firstTwo ^ secondTwo, was[2] ^ four, was[3] ^ eight, was[4] ^ sixteen, was[5] ^ thirtyTwo),
    before.alive & ~(thirtyTwo & ~was[5]),
  );
}

fn isAny(bits: vec4u) -> bool {
  return any(bits != vec4u());
}

fn firstBit(bits: vec4u) -> u32 {
  let each = select(vec4u(0, 32, 64, 96) + countTrailingZeros(bits), vec4u(128), bits == vec4u());
  return min(min(each.x, each.y), min(each.z, each.w));
}

/** Loads are aligned, so four bytes from anywhere come out of two words. */
fn fromByte(low: vec4u, high: vec4u, byte: u32) -> vec4u {
  let shift = vec4u(8 * (byte & 3));
  return (low >> shift) | ((high << vec4u(1)) << (31 - shift));
}

/** Bits for those of `count` boxes of `size` cells, from cell `first` on, that meet the window along `axis`. */
fn inWindow(axis: u32, first: i32, size: i32, count: i32) -> u32 {
  let low = max(0, (batch.lowCell[axis] - first) / size);
  let beyond = min(count, (batch.highCell[axis] - first + size) / size);
  return select(0u, (1u << u32(beyond)) - (1u << u32(low)), low < beyond);
}

/** Four bits of each lane become its bytes, as 0 or 1. */
fn bytesOf(nibbles: vec4u) -> vec4u {
  return ((nibbles & vec4u(15)) * 0x204081) & vec4u(0x01010101);
}

/** Tile 0 is empty. */
fn findTile(key: vec3i) -> u32 {
  var low = 0u;
  var beyond = arrayLength(&tileIndex);
  while (low < beyond) {
    let middle = (low + beyond) / 2;
    let entry = tileIndex[middle];
    let order = dot(sign(entry.xyz - key), vec3i(4, 2, 1));
    if (order == 0) {
      return u32(entry.w);
    }
    low = select(low, middle + 1, order < 0);
    beyond = select(middle, beyond, order < 0);
  }
  return 0;
}

var<workgroup> sureMisses: atomic<u32>;

/** A workgroup finds the tiles around one patch, and drops the patch if too many points are sure to miss. */
@compute @workgroup_size(LAYERS)
fn gatherTiles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) layer: u32) {
  let place = batch.patches[group.x];
  let count = extractBits(batch.pointsInLayer[layer / 4], 8 * (layer % 4), 8);
  var found = 0u;
  for (var side = 0u; side < SIDES && count > 0; side++) {
    let tile = findTile(vec3i(place[0] + i32(side & 1) - 1, place[1] + i32(side >> 1) - 2, 2 * (place[2] - 16) + i32(layer)));
    work.around[(group.x * LAYERS + layer) * SIDES + side] = tile * TILE_BYTES;
    found |= tile;
  }
  if (found == 0 && count > 0) {
    atomicAdd(&sureMisses, count);
  }
  workgroupBarrier();
  if (layer == 0) {
    work.isLive[group.x] = u32(i32(atomicLoad(&sureMisses)) <= batch.missLimit);
  }
}

/** A byte per x and a bit per y. */
fn hitsOfNodes(around: u32, point: u32) -> vec4u {
  let entry = points.ofNodes[point];
  let byte = work.around[around + ((entry & 0xffff) >> 2)] + (entry >> 16);
  let at = byte >> 2;
  let low = vec4u(tiles[at], tiles[at + 1], tiles[at + 2], tiles[at + 3]);
  return fromByte(low, vec4u(low.yzw, tiles[at + 4]), byte);
}

/** Puts nodes on the frontier while it has room, and keeps the others for the next round. */
fn offer(word: u32, nodes: vec4u) {
  var left = nodes;
  if (isAny(nodes)) {
    let count = dot(countOneBits(nodes), vec4u(1));
    let start = atomicAdd(&report.offered, count);
    let end = min(start + count, FRONTIER_NODES);
    for (var at = start; at < end; at++) {
      let node = firstBit(left);
      left[node / 32] ^= 1u << (node % 32);
      work.frontier[at] = word * PATCH_NODES + node;
    }
    atomicMax(&report.leafGroups, (end * (NODE_YAWS / 2) + GROUP_SIZE - 1) / GROUP_SIZE);
  }
  work.spilled[word] = left;
}

/** Scores and prunes the 128 nodes of one patch at one yaw, and passes the survivors on. */
@compute @workgroup_size(GROUP_SIZE)
fn branchNodes(@builtin(global_invocation_id) id: vec3u) {
  let number = id.x / batch.yawCount;
  let yaw = id.x % batch.yawCount;
  if (number >= batch.patchCount) {
    return;
  }
  let place = batch.patches[number];
  let alongX = inWindow(0, 64 * place[0], 4, 16);
  let alongY = inWindow(1, 32 * place[1], 4, 8);
  let block = yaw / BLOCK_YAWS;
  let isLive = work.isLive[number] & (batch.yawMasks[number][block / 32] >> (block % 32));
  atomicAdd(&report.wordsScored, isLive);
  var allowance = allow(batch.missLimit, bytesOf(vec4u(alongX) >> vec4u(0, 4, 8, 12)) * alongY * isLive);
  let around = number * LAYERS * SIDES;
  var done = 0u;
  for (; done < SEARCH_POINTS && isAny(allowance.alive); done += 4) {
    let i = yaw * SEARCH_POINTS + done;
    allowance = spend(
      allowance,
      hitsOfNodes(around, i),
      hitsOfNodes(around, i + 1),
      hitsOfNodes(around, i + 2),
      hitsOfNodes(around, i + 3),
    );
  }
  atomicAdd(&report.lookups, done);
  offer(number * MAX_YAWS + yaw, allowance.alive);
}

/** Takes the place of `branchNodes` in the rounds after the first. */
@compute @workgroup_size(GROUP_SIZE)
fn offerSpilled(@builtin(global_invocation_id) id: vec3u) {
  let number = id.x / batch.yawCount;
  if (number < batch.patchCount) {
    let word = number * MAX_YAWS + id.x % batch.yawCount;
    offer(word, work.spilled[word]);
  }
}

/** A lane per z, a byte per y, and x in the low half of the byte. */
fn hitsAtYaw(around: u32, directory: u32, entry: u32) -> vec4u {
  let brick = tiles[(work.around[around + ((entry & 2047) >> 2)] + directory + ((entry >> 11) & 1023)) >> 2];
  let byte = brick + ((entry >> 21) & 31);
  let at = byte >> 3;
  let near = vec4u(leafBricks[at], leafBricks[at + 1]);
  let far = vec4u(leafBricks[at + 2], leafBricks[at + 3]);
  return (fromByte(vec4u(near.xz, far.xz), vec4u(near.yw, far.yw), byte) >> vec4u(entry >> 26)) & vec4u(0x0f0f0f0f);
}

fn hitsOfLeaves(around: u32, directory: u32, point: u32) -> vec4u {
  let entries = points.ofLeaves[point];
  return hitsAtYaw(around, directory, entries.x) | (hitsAtYaw(around, directory, entries.y) << vec4u(4));
}

/** Scores the leaves of one node of the frontier at a pair of yaws, and keeps the best of its place and sector. */
@compute @workgroup_size(GROUP_SIZE)
fn scoreLeaves(@builtin(global_invocation_id) id: vec3u) {
  const PAIRS = NODE_YAWS / 2;
  if (id.x / PAIRS >= min(atomicLoad(&report.offered), FRONTIER_NODES)) {
    return;
  }
  let entry = work.frontier[id.x / PAIRS];
  let node = entry % PATCH_NODES;
  let yaw = entry / PATCH_NODES % MAX_YAWS;
  let number = entry / PATCH_NODES / MAX_YAWS;
  let pair = PAIRS * yaw + id.x % PAIRS;
  let slot = (number * MAX_SECTORS + yaw / batch.yawsPerSector) * PATCH_NODES + node;

  let place = batch.patches[number];
  let alongX = inWindow(0, 64 * place[0] + 4 * i32(node >> 3), 1, 4);
  let alongY = inWindow(1, 32 * place[1] + 4 * i32(node & 7), 1, 4);
  let alongZ = (vec4u(inWindow(2, 4 * place[2], 1, 4)) >> vec4u(0, 1, 2, 3)) & vec4u(1);
  // A leaf that ties with the best so far is kept, so that the order in which they come does not matter.
  let limit = min(batch.missLimit, i32(~atomicLoad(&work.best[slot]) >> 24));
  var allowance = allow(limit, bytesOf(alongY * alongZ) * 17 * alongX);
  let around = number * LAYERS * SIDES;
  let directory = TILE_BYTES / 2 + 4 * (32 * (node & 7) + (node >> 3));
  var done = 0u;
  for (; done < SEARCH_POINTS && isAny(allowance.alive); done += 4) {
    let i = pair * SEARCH_POINTS + done;
    allowance = spend(
      allowance,
      hitsOfLeaves(around, directory, i),
      hitsOfLeaves(around, directory, i + 1),
      hitsOfLeaves(around, directory, i + 2),
      hitsOfLeaves(around, directory, i + 3),
    );
  }
  atomicAdd(&report.lookups, 2 * done);
  if (!isAny(allowance.alive)) {
    return;
  }

  var fewest = allowance.alive;
  var misses = u32(limit);
  for (var plane = 5; plane >= 0; plane--) {
    let better = fewest & allowance.planes[plane];
    if (isAny(better)) {
      fewest = better;
      misses -= 1u << u32(plane);
    }
  }
  if (atomicMax(&work.best[slot], ~((misses << 24) | (pair << 7) | firstBit(fewest))) == 0) {
    report.leaves[atomicAdd(&report.leafCount, 1)].x = slot;
  }
}

/** Once nothing is spilled, writes out the leaves and empties their slots for the next batch. */
@compute @workgroup_size(GROUP_SIZE)
fn collectLeaves(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let count = select(atomicLoad(&report.leafCount), 0, atomicLoad(&report.offered) > FRONTIER_NODES);
  for (var i = id.x; i < count; i += groups.x * GROUP_SIZE) {
    let slot = report.leaves[i].x;
    let best = ~atomicExchange(&work.best[slot], 0);
    let yaw = 2 * extractBits(best, 7, 17) + extractBits(best, 2, 1);
    let cell = (best & 3) | (extractBits(best, 3, 4) << 2);
    report.leaves[i].y = (best & 0xff000000) | (yaw << 13) | ((slot % PATCH_NODES) << 6) | cell;
  }
}
