// The lattice's levels and the window that is searched on them.

/** A level's nodes are 2^level leaves wide, and turn through half as many angles, or one. */
@unmanaged
export class Level {
  /** The address of the word for node (0, 0) in the plane of misses. The next plane is all hits. */
  origin: usize;
  rowBytes: i32;
  planeBytes: i32;
  /** 32 bits a block, set where a node holds free space. */
  free: usize;
  blocksPerRow: i32;
  /** For each angle, a row of SAMPLE_POINTS offsets from the origin. */
  probes: usize;
  tableCount: i32;

  @inline wordAt(x: i32, y: i32): usize {
    return this.origin + y * this.rowBytes + 2 * x;
  }
}

/** Each entry is the most credit in a square of `span` leaves, and there is one every 2^pitchBits leaves. */
@unmanaged
export class Table {
  span: i32;
  pitchBits: i32;
  firstPlane: i32;
}

/** Room for a level and, after it, its tables. */
export const LEVEL_BYTES: i32 = 128;
/** The most points that the tree and the correlative search look up. */
export const SAMPLE_POINTS: i32 = 64;

let levels: usize = 0;
export let angleCount: i32 = 0;
export let lowX: i32 = 0;
export let lowY: i32 = 0;
export let highX: i32 = 0;
export let highY: i32 = 0;
export let freeOnly: bool = false;

export function levelAt(index: i32): Level {
  return changetype<Level>(levels + LEVEL_BYTES * index);
}

export function tableAt(level: Level, index: i32): Table {
  return changetype<Table>(changetype<usize>(level) + offsetof<Level>() + index * offsetof<Table>());
}

/** A level's node turns through 2^this of the leaves' angles. */
export function angleBitsOf(index: i32): i32 {
  return max(0, index - 1);
}

/** `records` has LEVEL_BYTES for each level, and `probes` a word for each point of the sample at each angle. */
export function useLevel(
  records: usize,
  index: i32,
  origin: usize,
  rowBytes: i32,
  planeBytes: i32,
  free: usize,
  blocksPerRow: i32,
  probes: usize,
): void {
  levels = records;
  const level = levelAt(index);
  level.origin = origin;
  level.rowBytes = rowBytes;
  level.planeBytes = planeBytes;
  level.free = free;
  level.blocksPerRow = blocksPerRow;
  level.probes = probes;
}

/** Call for the narrowest first. */
export function addTable(index: i32, span: i32, pitchBits: i32, firstPlane: i32): void {
  const table = tableAt(levelAt(index), levelAt(index).tableCount++);
  table.span = span;
  table.pitchBits = pitchBits;
  table.firstPlane = firstPlane;
}

/** The leaves to search, bounds included. */
export function useWindow(x0: i32, y0: i32, x1: i32, y1: i32, angles: i32, onlyFree: bool): void {
  lowX = x0;
  lowY = y0;
  highX = x1;
  highY = y1;
  angleCount = angles;
  freeOnly = onlyFree;
}
