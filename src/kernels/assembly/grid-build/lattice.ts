// The search lattice: what a point earns at each node, its pooled copies, and where the sensor may be.
import { FREE } from '../grid-layout';

/** Gives each node of a row the credit for the nearness of its cell. `credits` has a byte for each nearness. */
export function creditRow(nearness: usize, width: i32, pitch: i32, credits: usize, nodes: usize): void {
  for (let x = 0; x < width; x += pitch) store<u8>(nodes++, load<u8>(credits + load<u8>(nearness + x)));
}

/** Each byte becomes the larger of itself and the one `shift` further on. */
export function poolWith(bytes: usize, count: i32, shift: i32): void {
  for (let at = bytes; at < bytes + count; at += 16) v128.store(at, i8x16.max_u(v128.load(at), v128.load(at + shift)));
}

const LOW_TWELVES: u64 = ((<u64>0x0fff0fff) << 32) | 0x0fff0fff;

/** Writes a row of 16-bit words, each a source's four bits below the lowest twelve of the word in the next row. */
export function interleaveRow(source: usize, sourceStep: i32, count: i32, words: usize, rowBytes: i32): void {
  for (let at = words; at < words + 2 * count; at += 8, source += 4 * sourceStep) {
    const near = (<u64>load<u8>(source)) | ((<u64>load<u8>(source + sourceStep)) << 16);
    const far = (<u64>load<u8>(source + 2 * sourceStep)) | ((<u64>load<u8>(source + 3 * sourceStep)) << 16);
    const four = ((load<u64>(at + rowBytes) & LOW_TWELVES) << 4) | near | (far << 32);
    if (four) store<u64>(at, four);
  }
}

/** Sets the byte of each square that holds a free cell of this row. The row starts `firstCell` into the squares. */
export function markFreeRow(classes: usize, width: i32, squares: usize, firstCell: i32, squareCells: i32): void {
  for (let square = firstCell / squareCells; square * squareCells < firstCell + width; square++) {
    if (load<u8>(squares + square)) continue;
    const end = min(width, (square + 1) * squareCells - firstCell);
    let x = max(0, square * squareCells - firstCell);
    while (x < end && !(load<u8>(classes + x) & FREE)) x++;
    if (x < end) store<u8>(squares + square, 1);
  }
}

/** Sets the lanes, in a level's row of blocks, that meet a marked square of 4 x 4 leaves. The squares start at leaf row `y`. */
export function openLanes(squares: usize, count: i32, y: i32, level: i32, blocks: usize): void {
  const lanes = (level === 0 ? 0x0f0f0f0f : level === 1 ? 0x0303 : 1) << (8 * ((y >> level) & 3));
  for (let square = 0; square < count; square++) {
    if (!load<u8>(squares + square)) continue;
    const x = (4 * square) >> level;
    const at = blocks + 4 * (x >> 3);
    store<i32>(at, load<i32>(at) | (lanes << (x & 7)));
  }
}
