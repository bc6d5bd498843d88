import { BODY, DIRECTION, GROUP_BYTES, MAX_PACKET_RAYS, ORIGIN, PHASE, RANGE } from './layout';
import { preparePacket, traverse } from './traverse';

export { buildTree, finishTriangle } from './build';

// A ray is origin x, y, z, its phase of the movers' keys (0 to 1), direction x, y, z, and its reach.
const RAY_BYTES: usize = 32;
// Rays further apart than this, in radians and metres, meet too many boxes between them to travel together.
const PACKET_SPREAD: f32 = 0.08;
const PACKET_BASELINE: f32 = 0.5;

function packetSize(first: usize, available: i32): i32 {
  const origin = v128.load(first);
  const direction = v128.load(first, 16);
  const limit = min(available, MAX_PACKET_RAYS);
  let size = 1;
  for (let ray = first + RAY_BYTES; size < limit; size++, ray += RAY_BYTES) {
    const moved = f32x4.gt(f32x4.abs(f32x4.sub(v128.load(ray), origin)), f32x4.splat(PACKET_BASELINE));
    const turned = f32x4.gt(f32x4.abs(f32x4.sub(v128.load(ray, 16), direction)), f32x4.splat(PACKET_SPREAD));
    if (v128.any_true(v128.or(moved, turned))) break;
  }
  return size > 4 && size < available ? size & ~3 : size;
}

class Transpose {
  /** Stores x, y, z of four rays' vectors from `xyz` on, and their fourth values at `fourth`. */
  @inline static store(a: v128, b: v128, c: v128, d: v128, xyz: usize, fourth: usize): void {
    const abLow = v128.shuffle<f32>(a, b, 0, 4, 1, 5);
    const cdLow = v128.shuffle<f32>(c, d, 0, 4, 1, 5);
    const abHigh = v128.shuffle<f32>(a, b, 2, 6, 3, 7);
    const cdHigh = v128.shuffle<f32>(c, d, 2, 6, 3, 7);
    v128.store(xyz, v128.shuffle<f64>(abLow, cdLow, 0, 2));
    v128.store(xyz, v128.shuffle<f64>(abLow, cdLow, 1, 3), 16);
    v128.store(xyz, v128.shuffle<f64>(abHigh, cdHigh, 0, 2), 32);
    v128.store(fourth, v128.shuffle<f64>(abHigh, cdHigh, 1, 3));
  }
}

/** Repeats the last ray to fill the last group. Returns the packet's end. */
function gather(first: usize, size: i32, packet: usize): usize {
  const last = first + <usize>(size - 1) * RAY_BYTES;
  let group = packet;
  for (let a = first; a <= last; a += 4 * RAY_BYTES, group += GROUP_BYTES) {
    const b = min(a + RAY_BYTES, last);
    const c = min(a + 2 * RAY_BYTES, last);
    const d = min(a + 3 * RAY_BYTES, last);
    Transpose.store(v128.load(a), v128.load(b), v128.load(c), v128.load(d), group + ORIGIN, group + PHASE);
    Transpose.store(
      v128.load(a, 16),
      v128.load(b, 16),
      v128.load(c, 16),
      v128.load(d, 16),
      group + DIRECTION,
      group + RANGE,
    );
    v128.store(group, i32x4.splat(-1), BODY);
  }
  return group;
}

/** Writes each ray's range and body, or infinity and -1. A tree that is 0 is absent. */
export function cast(
  triangleTree: usize,
  instanceTree: usize,
  moverTree: usize,
  rays: usize,
  count: i32,
  ranges: usize,
  bodies: usize,
  packet: usize,
): void {
  for (let done = 0; done < count;) {
    const first = rays + <usize>done * RAY_BYTES;
    const size = packetSize(first, count - done);
    const end = gather(first, size, packet);
    preparePacket(packet, end);
    if (triangleTree) traverse(triangleTree, packet, end, false);
    if (instanceTree) traverse(instanceTree, packet, end, true);
    if (moverTree) traverse(moverTree, packet, end, true);
    // Whole groups are written, so the outputs have room for three more.
    for (let group = packet, at = (<usize>done) << 2; group < end; group += GROUP_BYTES, at += 16) {
      const body = v128.load(group, BODY);
      v128.store(ranges + at, v128.bitselect(f32x4.splat(Infinity), v128.load(group, RANGE), i32x4.shr_s(body, 31)));
      v128.store(bodies + at, body);
    }
    done += size;
  }
}
