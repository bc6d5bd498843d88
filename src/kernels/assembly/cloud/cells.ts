// Groups a scan's points by the cell of a grid that they lie in, with no branch that a processor can't foresee.
// Cells are told apart by a hash alone: a rare clash only costs a point.

/** Adding this leaves the nearest whole number in a float's lowest bits. */
export const ROUNDER: f32 = 12582912;
/** A slot has a number for its cell in these bits, and part of its hash above them. */
const NUMBER_BITS = 17;
const MIXER: u64 = ((0xd1b54a32 as u64) << 32) | 0xabc98389;

export class Cells {
  /** Empties a table for up to 2 ** 17 points, of at most 32 bytes each. Returns the shift from a hash to its slot. */
  @inline static clear(table: usize, count: u32): u32 {
    const shift = clz(count | 1) - 2;
    memory.fill(table, 0, 4 << (32 - shift));
    return shift;
  }
  /** Of a point in cells with `ROUNDER` added, and a number that stands for its z. */
  @inline static hash(rounded: v128, z: u32): u32 {
    // A product alone would lay whole planes of cells on each other.
    const product = (i64x2.extract_lane(rounded, 0) as u64) * MIXER + z;
    return (((product ^ (product >>> 29)) * MIXER) >>> 32) as u32;
  }
  @inline static tag(hash: u32): u32 {
    return (hash | 1) << NUMBER_BITS;
  }
  @inline static isOther(held: u32, hash: u32): u32 {
    return held & -(((held ^ Cells.tag(hash)) >>> NUMBER_BITS !== 0) as u32);
  }
  @inline static after(table: usize, shift: u32, slot: usize): usize {
    return table + ((slot + 4 - table) & ((4 << (32 - shift)) - 1));
  }
  /** The slot that has the cell, or the empty one where it belongs. */
  @inline static slot(table: usize, shift: u32, hash: u32): usize {
    let slot = table + ((hash >>> shift) << 2);
    while (Cells.isOther(load<u32>(slot), hash)) slot = Cells.after(table, shift, slot);
    return slot;
  }
  @inline static numberIn(held: u32): u32 {
    return held & ((1 << NUMBER_BITS) - 1);
  }
  /** Adds one to the cell's number, and returns its slot. */
  @inline static tally(table: usize, shift: u32, hash: u32): usize {
    let slot = table + ((hash >>> shift) << 2);
    let held = load<u32>(slot);
    while (Cells.isOther(held, hash)) held = load<u32>((slot = Cells.after(table, shift, slot)));
    store<u32>(slot, (held | Cells.tag(hash)) + 1);
    return slot;
  }
  /** The cell's number, which is `next` if the cell is new. */
  @inline static number(table: usize, shift: u32, hash: u32, next: u32): u32 {
    const slot = Cells.slot(table, shift, hash);
    const held = load<u32>(slot);
    const number = Cells.numberIn(held) | (next & -((held === 0) as u32));
    store<u32>(slot, Cells.tag(hash) | number);
    return number;
  }
}
