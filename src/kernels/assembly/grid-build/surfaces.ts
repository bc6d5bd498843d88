// From occupancy to the field: for each cell, how near the nearest surface is and which way it faces.
import { FREE, OBSTACLE } from '../grid-layout';
import { facingAt, surfaceBits } from './facing';

let stamp: usize = 0;
let stampRadius: i32 = 0;
let stampRowBytes: i32 = 0;

export function useStamp(address: usize, radius: i32, rowBytes: i32): void {
  stamp = address;
  stampRadius = radius;
  stampRowBytes = rowBytes;
}

/** Adds a row of occupancies to a row of classes, `merge` cells to one. Unknown cells add nothing. */
export function classifyRow(cells: usize, count: i32, classes: usize, merge: i32, threshold: i32): void {
  let i = 0;
  for (; merge === 1 && i + 16 <= count; i += 16) {
    const cell = v128.load(cells + i);
    const free = v128.and(i8x16.ge_s(cell, i8x16.splat(0)), i8x16.splat(<i8>FREE));
    const blocked = i8x16.ge_s(cell, i8x16.splat(<i8>threshold));
    v128.store(classes + i, v128.bitselect(i8x16.splat(<i8>OBSTACLE), free, blocked));
  }
  for (; i < count; i++) {
    const cell = <i32>load<i8>(cells + i);
    const at = classes + i / merge;
    if (cell >= 0) store<u8>(at, load<u8>(at) | (cell >= threshold ? OBSTACLE : FREE));
  }
}

/** Marks and counts the obstacles with an open side. No beam reaches the inside of a solid. */
export function findSurfaceRow(row: usize, width: i32): i32 {
  let count = 0;
  for (let at = row; at < row + width; at += 16) {
    const cell = v128.load(at);
    const across = v128.and(v128.load(at - 1), v128.load(at + 1));
    const enclosed = v128.and(across, v128.and(v128.load(at - width), v128.load(at + width)));
    const exposed = i8x16.shl(v128.and(v128.andnot(cell, enclosed), i8x16.splat(<i8>OBSTACLE)), 1);
    v128.store(at, v128.or(cell, exposed));
    count += popcnt(surfaceBits(at));
  }
  return count;
}

/** Each surface cell of the row claims the cells to which it is the nearest so far. */
export function stampRow(classes: usize, nearness: usize, facings: usize, width: i32): void {
  for (let x = 0; x < width; x += 16) {
    for (let bits = surfaceBits(classes + x); bits; bits &= bits - 1) {
      const centre = x + ctz(bits);
      const facing = i8x16.splat(<i8>facingAt(classes + centre, width));
      for (let row = 0; row <= 2 * stampRadius; row++) {
        for (let column = 0; column < stampRowBytes; column += 16) {
          const at = centre + (row - stampRadius) * width + column - stampRadius;
          const offered = v128.load(stamp + row * stampRowBytes + column);
          const held = v128.load(nearness + at);
          const claimed = i8x16.gt_u(offered, held);
          v128.store(nearness + at, i8x16.max_u(offered, held));
          v128.store(facings + at, v128.bitselect(facing, v128.load(facings + at), claimed));
        }
      }
    }
  }
}
