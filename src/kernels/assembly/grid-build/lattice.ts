// The search lattice: a long-range distance to the surfaces, and its pooled copies.
import { DIAGONAL, FREE, NEARNESS, STRAIGHT } from '../grid-layout';
import { surfaceBits } from './facing';

/**
 * Gives the four nodes round each surface cell their true distance. `nodes` is the node at the row's start, or below
 * it by `rise` cells.
 */
export function seedRow(classes: usize, width: i32, nodes: usize, nodesPerRow: i32, pitch: i32, rise: i32): void {
  for (let start = 0; start < width; start += 16) {
    for (let bits = surfaceBits(classes + start); bits; bits &= bits - 1) {
      const x = start + ctz(bits);
      for (let corner = 0; corner < 4; corner++) {
        const column = x / pitch + (corner & 1);
        const dx = column * pitch - x;
        const dy = (corner >> 1) * pitch - rise;
        const distance = <i32>nearest<f32>((sqrt<f32>(<f32>(dx * dx + dy * dy)) * <f32>STRAIGHT) / <f32>pitch);
        const at = nodes + (corner >> 1) * nodesPerRow + column;
        store<u8>(at, max<i32>(load<u8>(at), NEARNESS - distance));
      }
    }
  }
}

/** One row of a chamfer pass: from the row before it, then along itself in `direction`, 1 or -1. */
export function spreadRow(row: usize, width: i32, direction: i32): void {
  for (let at = row; at < row + width; at += 16) {
    const before = at - direction * width;
    const straight = i8x16.sub_sat_u(v128.load(before), i8x16.splat(<i8>STRAIGHT));
    const corners = i8x16.max_u(v128.load(before - 1), v128.load(before + 1));
    const diagonal = i8x16.sub_sat_u(corners, i8x16.splat(<i8>DIAGONAL));
    v128.store(at, i8x16.max_u(v128.load(at), i8x16.max_u(straight, diagonal)));
  }
  let carried = 0;
  for (let i = 0, at = direction > 0 ? row : row + width - 1; i < width; i++, at += direction) {
    carried = max<i32>(carried - STRAIGHT, load<u8>(at));
    store<u8>(at, carried);
  }
}

/** Each byte becomes the larger of itself and the one `shift` further on. */
export function poolWith(bytes: usize, count: i32, shift: i32): void {
  for (let at = bytes; at < bytes + count; at += 16) v128.store(at, i8x16.max_u(v128.load(at), v128.load(at + shift)));
}

/** Writes a row of words, each a source byte below the three lowest bytes of the word in the next row. */
export function interleaveRow(source: usize, sourceStep: i32, count: i32, words: usize, rowBytes: i32): void {
  for (let at = words; at < words + 4 * count; at += 4, source += sourceStep) {
    const word = (load<u32>(at + rowBytes) << 8) | load<u8>(source);
    if (word) store<u32>(at, word);
  }
}

/**
 * Sets the lane of each node that holds a free cell of this row. `lanes` is the first node's; a node is `cells` wide.
 */
export function markFreeRow(classes: usize, width: i32, lanes: usize, firstCell: i32, cells: i32): void {
  for (let node = firstCell / cells; node * cells < firstCell + width; node++) {
    if (load<u8>(lanes + 4 * node)) continue;
    const end = min(width, (node + 1) * cells - firstCell);
    let x = max(0, node * cells - firstCell);
    while (x < end && !(load<u8>(classes + x) & FREE)) x++;
    if (x < end) store<u8>(lanes + 4 * node, 255);
  }
}
