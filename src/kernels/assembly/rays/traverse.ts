// A packet of neighbouring rays goes down the tree as one: interval arithmetic (Boulos et al., 2006) tests four boxes
// against all of it at once, and single rays are looked at only in leaves.
// Distances are compared as integers: one instruction on every processor, and the order of negative ones is moot.
import {
  ACTIVE,
  BODY,
  COUNT_MASK,
  DIRECTION,
  GROUP_BYTES,
  HIGH,
  INVERSE,
  ITEM_BYTES,
  Lanes,
  LEVEL_BYTES,
  MOMENT,
  ORIGIN,
  PHASE,
  RANGE,
  REFERENCE,
  STACK,
} from './layout';
import { hitTriangle } from './triangles';

// A key is the four columns of bodyFromScene, then their change until the next key.
const KEY_BYTES: usize = 128;
const ROUND_UP: f32 = 1.0000005;

class Packet {
  @inline static least(packet: usize, end: usize, field: usize): v128 {
    let least = v128.load(packet + field);
    for (let at = packet + GROUP_BYTES; at < end; at += GROUP_BYTES) least = f32x4.pmin(least, v128.load(at + field));
    return Lanes.least(least);
  }

  @inline static greatest(packet: usize, end: usize, field: usize): v128 {
    let most = v128.load(packet + field);
    for (let at = packet + GROUP_BYTES; at < end; at += GROUP_BYTES) most = f32x4.pmax(most, v128.load(at + field));
    return Lanes.greatest(most);
  }

  /** The distances at which a group's rays cross one plane of a box. */
  @inline static crossing(plane: usize, groupAxis: usize): v128 {
    return f32x4.mul(f32x4.sub(v128.load32_splat(plane), v128.load(groupAxis, ORIGIN)), v128.load(groupAxis, INVERSE));
  }
}

/** Derives what the tests need from the origins and directions. */
export function preparePacket(packet: usize, end: usize): void {
  for (let group = packet; group < end; group += GROUP_BYTES) {
    const dx = v128.load(group, DIRECTION);
    const dy = v128.load(group, DIRECTION + 16);
    const dz = v128.load(group, DIRECTION + 32);
    v128.store(group, Lanes.reciprocal(dx), INVERSE);
    v128.store(group, Lanes.reciprocal(dy), INVERSE + 16);
    v128.store(group, Lanes.reciprocal(dz), INVERSE + 32);
    // Doubled, as the edges' moments are.
    const two = f32x4.splat(2);
    const x = f32x4.mul(two, f32x4.sub(v128.load(group, ORIGIN), v128.load32_splat(packet, ORIGIN)));
    const y = f32x4.mul(two, f32x4.sub(v128.load(group, ORIGIN + 16), v128.load32_splat(packet, ORIGIN + 16)));
    const z = f32x4.mul(two, f32x4.sub(v128.load(group, ORIGIN + 32), v128.load32_splat(packet, ORIGIN + 32)));
    v128.store(group, Lanes.minor(y, z, dy, dz), MOMENT);
    v128.store(group, Lanes.minor(z, x, dz, dx), MOMENT + 16);
    v128.store(group, Lanes.minor(x, y, dx, dy), MOMENT + 32);
  }
}

/** Marks the rays that enter a child's box, and returns a bit for each group that has one. */
function activate(child: usize, packet: usize, end: usize): i32 {
  let groups = 0;
  for (let group = packet, bit = 1; group < end; group += GROUP_BYTES, bit <<= 1) {
    const x0 = Packet.crossing(child, group);
    const x1 = Packet.crossing(child + HIGH, group);
    const y0 = Packet.crossing(child + 16, group + 16);
    const y1 = Packet.crossing(child + HIGH + 16, group + 16);
    const z0 = Packet.crossing(child + 32, group + 32);
    const z1 = Packet.crossing(child + HIGH + 32, group + 32);
    const near = i32x4.max_s(
      i32x4.max_s(i32x4.min_s(x0, x1), i32x4.min_s(y0, y1)),
      i32x4.max_s(i32x4.min_s(z0, z1), i32x4.splat(0)),
    );
    const far = i32x4.min_s(
      i32x4.min_s(i32x4.max_s(x0, x1), i32x4.max_s(y0, y1)),
      i32x4.min_s(i32x4.max_s(z0, z1), v128.load(group, RANGE)),
    );
    const active = i32x4.le_s(near, f32x4.mul(far, f32x4.splat(ROUND_UP)));
    v128.store(group, active, ACTIVE);
    groups |= select(bit, 0, v128.any_true(active));
  }
  return groups;
}

/** Takes the rays into the instance's frame, each at its own time, and through the instance's tree. */
function hitInstance(instance: usize, packet: usize, groups: i32): void {
  const from = packet + <usize>ctz(groups) * GROUP_BYTES;
  const rays = (32 - clz(groups) - ctz(groups)) * 4;
  const inner = packet + LEVEL_BYTES;
  const keyCount = load<i32>(instance, 12);
  for (let ray = 0; ray < rays; ray++) {
    const source = Lanes.slot(from, ray);
    const target = Lanes.slot(inner, ray);
    const time = load<f32>(source, PHASE) * <f32>keyCount;
    const index = min(<i32>time, keyCount - 1);
    const key = load<usize>(instance, 8) + <usize>index * KEY_BYTES;
    const fraction = f32x4.splat(time - <f32>index);
    const c0 = f32x4.add(v128.load(key), f32x4.mul(fraction, v128.load(key, 64)));
    const c1 = f32x4.add(v128.load(key, 16), f32x4.mul(fraction, v128.load(key, 80)));
    const c2 = f32x4.add(v128.load(key, 32), f32x4.mul(fraction, v128.load(key, 96)));
    const c3 = f32x4.add(v128.load(key, 48), f32x4.mul(fraction, v128.load(key, 112)));
    for (let field = ORIGIN; field <= DIRECTION; field += DIRECTION) {
      const at = source + field;
      let v = Lanes.dot(c0, c1, c2, v128.load32_splat(at), v128.load32_splat(at, 16), v128.load32_splat(at, 32));
      if (field === ORIGIN) v = f32x4.add(v, c3);
      v128.store_lane<f32>(target + field, v, 0);
      v128.store_lane<f32>(target + field + 16, v, 1);
      v128.store_lane<f32>(target + field + 32, v, 2);
    }
    store<f32>(target, load<f32>(source, RANGE), RANGE);
  }
  const bytes = <usize>(rays >> 2) * GROUP_BYTES;
  preparePacket(inner, inner + bytes);
  traverse(load<usize>(instance), inner, inner + bytes, false);
  for (let offset: usize = 0; offset < bytes; offset += GROUP_BYTES) {
    const group = from + offset;
    const range = v128.load(inner + offset, RANGE);
    const hit = f32x4.lt(range, v128.load(group, RANGE));
    v128.store(group, range, RANGE);
    v128.store(group, v128.bitselect(v128.load32_splat(instance, 4), v128.load(group, BODY), hit), BODY);
  }
}

export function traverse(root: usize, packet: usize, end: usize, ofInstances: bool): void {
  // Along an axis, the packet spans from least origin + t least direction to greatest origin + t greatest direction.
  // That span reaches a box's low plane, and its high plane, either from some t on or until some t.
  const leastX = Packet.least(packet, end, ORIGIN);
  const leastY = Packet.least(packet, end, ORIGIN + 16);
  const leastZ = Packet.least(packet, end, ORIGIN + 32);
  const greatestX = Packet.greatest(packet, end, ORIGIN);
  const greatestY = Packet.greatest(packet, end, ORIGIN + 16);
  const greatestZ = Packet.greatest(packet, end, ORIGIN + 32);
  const toLowX = Lanes.reciprocal(Packet.greatest(packet, end, DIRECTION));
  const toLowY = Lanes.reciprocal(Packet.greatest(packet, end, DIRECTION + 16));
  const toLowZ = Lanes.reciprocal(Packet.greatest(packet, end, DIRECTION + 32));
  const toHighX = Lanes.reciprocal(Packet.least(packet, end, DIRECTION));
  const toHighY = Lanes.reciprocal(Packet.least(packet, end, DIRECTION + 16));
  const toHighZ = Lanes.reciprocal(Packet.least(packet, end, DIRECTION + 32));
  const signs =
    Slabs.signs(toLowX, toHighX) | (Slabs.signs(toLowY, toHighY) << 2) | (Slabs.signs(toLowZ, toHighZ) << 4);
  let reach = Packet.greatest(packet, end, RANGE);

  // An entry is a child's address, with its distance's bits above it.
  const bottom = packet + STACK;
  let top = bottom;
  let node = root;
  for (;;) {
    let near = i32x4.splat(0);
    let far = reach;
    let low = f32x4.mul(f32x4.sub(v128.load(node), greatestX), toLowX);
    let high = f32x4.mul(f32x4.sub(v128.load(node, HIGH), leastX), toHighX);
    if (signs & 1) far = i32x4.min_s(far, low);
    else near = i32x4.max_s(near, low);
    if (signs & 2) near = i32x4.max_s(near, high);
    else far = i32x4.min_s(far, high);
    low = f32x4.mul(f32x4.sub(v128.load(node, 16), greatestY), toLowY);
    high = f32x4.mul(f32x4.sub(v128.load(node, HIGH + 16), leastY), toHighY);
    if (signs & 4) far = i32x4.min_s(far, low);
    else near = i32x4.max_s(near, low);
    if (signs & 8) near = i32x4.max_s(near, high);
    else far = i32x4.min_s(far, high);
    low = f32x4.mul(f32x4.sub(v128.load(node, 32), greatestZ), toLowZ);
    high = f32x4.mul(f32x4.sub(v128.load(node, HIGH + 32), leastZ), toHighZ);
    if (signs & 16) far = i32x4.min_s(far, low);
    else near = i32x4.max_s(near, low);
    if (signs & 32) near = i32x4.max_s(near, high);
    else far = i32x4.min_s(far, high);

    // The children go on the stack with the nearest on top. Their distances wait just past the deepest entry.
    const distances = packet + LEVEL_BYTES - 16;
    v128.store(distances, near);
    const siblings = top;
    let entered = i32x4.bitmask(i32x4.le_s(near, f32x4.mul(far, f32x4.splat(ROUND_UP))));
    for (; entered !== 0; entered &= entered - 1) {
      const lane = (<usize>ctz(entered)) << 2;
      const entry = ((<u64>load<u32>(distances + lane)) << 32) | (<u64>(node + lane));
      let at = top;
      for (; at > siblings && load<u64>(at - 8) < entry; at -= 8) store<u64>(at, load<u64>(at - 8));
      store<u64>(at, entry);
      top += 8;
    }

    for (;;) {
      if (top === bottom) return;
      top -= 8;
      if (load<i32>(top, 4) > i32x4.extract_lane(reach, 0)) continue;
      const child = load<usize>(top);
      node = load<usize>(child, REFERENCE);
      if (node === 0) continue;
      if ((node & COUNT_MASK) === 0) break;
      const groups = activate(child, packet, end);
      if (groups === 0) continue;
      for (let item = node & ~COUNT_MASK, left = node & COUNT_MASK; left > 0; left--, item += ITEM_BYTES) {
        if (ofInstances) hitInstance(item, packet, groups);
        else hitTriangle(item, packet, groups);
      }
      reach = Packet.greatest(packet, end, RANGE);
    }
  }
}

class Slabs {
  @inline static signs(toLow: v128, toHigh: v128): i32 {
    return (i32x4.bitmask(toLow) & 1) | (i32x4.bitmask(toHigh) & 2);
  }
}
