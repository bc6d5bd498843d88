// A node holds four children, one per lane: low x, y, z, high x, y, z, then what each refers to.
// A reference is a node's address, or the address of a leaf's first item with their count in the low bits.
export const NODE_BYTES: usize = 128;
export const HIGH: usize = 48;
export const REFERENCE: usize = 96;
export const COUNT_MASK: usize = 63;

// A triangle is x0 x1 x2 nx, y0 y1 y2 ny, z0 z1 z2 nz, body. An instance is root, body, first key, key count.
export const ITEM_BYTES: usize = 64;
export const TRIANGLE_BODY: usize = 48;

// A box is low x, y, z, its number (as a float), high x, y, z, unused.
export const BOX_BYTES: usize = 32;

// A packet is groups of four rays, one per lane.
export const GROUP_BYTES: usize = 256;
export const ORIGIN: usize = 0;
export const DIRECTION: usize = 48;
export const INVERSE: usize = 96;
export const MOMENT: usize = 144;
export const RANGE: usize = 192;
export const BODY: usize = 208;
export const PHASE: usize = 224;
export const ACTIVE: usize = 240;
export const MAX_PACKET_RAYS: i32 = 32;

// The scratch of one level of traversal: a packet, then a stack.
export const STACK: usize = 2048;
export const LEVEL_BYTES: usize = 4096;

export class Lanes {
  @inline static dot(ax: v128, ay: v128, az: v128, bx: v128, by: v128, bz: v128): v128 {
    return f32x4.add(f32x4.add(f32x4.mul(ax, bx), f32x4.mul(ay, by)), f32x4.mul(az, bz));
  }

  /** a d - b c. */
  @inline static minor(a: v128, b: v128, c: v128, d: v128): v128 {
    return f32x4.sub(f32x4.mul(a, d), f32x4.mul(b, c));
  }

  /** In every lane. */
  @inline static least(v: v128): v128 {
    const pairs = f32x4.pmin(v, v128.shuffle<f32>(v, v, 2, 3, 0, 1));
    return f32x4.pmin(pairs, v128.shuffle<f32>(pairs, pairs, 1, 0, 3, 2));
  }

  /** In every lane. */
  @inline static greatest(v: v128): v128 {
    const pairs = f32x4.pmax(v, v128.shuffle<f32>(v, v, 2, 3, 0, 1));
    return f32x4.pmax(pairs, v128.shuffle<f32>(pairs, pairs, 1, 0, 3, 2));
  }

  /** 1 / v, kept finite so that no product with it is NaN. */
  @inline static reciprocal(v: v128): v128 {
    const sign = v128.and(v, f32x4.splat(-0.0));
    return f32x4.div(v128.or(sign, f32x4.splat(1)), f32x4.pmax(f32x4.abs(v), f32x4.splat(1e-20)));
  }

  /** Where a packet keeps the first field of one of its rays. */
  @inline static slot(packet: usize, ray: i32): usize {
    return packet + <usize>(ray >> 2) * GROUP_BYTES + <usize>(ray & 3) * 4;
  }
}
