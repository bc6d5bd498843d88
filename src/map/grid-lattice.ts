// The lattice that searches run on: what a point earns at each node, pooled for each level of the search tree and laid
// out so that one 16-byte load serves a block of 8 x 4 nodes.
import { clamp } from '../geometry/scalars.js';
import type { Arena } from '../kernels/arena.js';
import type { GridBuildKernel } from '../kernels/grid.js';
import type { GridField } from './grid-field.js';

/** Refinement finds its way from anywhere between nodes this far apart. */
const PITCH_GRAINS = 2;
/** How far from a surface a point earns in full, for its own error and the rounding to a leaf, and how far nothing. */
const CREDIT_NODES = { full: 0.6, none: 2 };
/** Room for the widest pooling. */
const MARGIN_NODES = 56;
const MAX_RANGE_METRES = 100;
/** The sensor is sought in each square of this many leaves a side that holds a free cell. */
const SQUARE_LEAVES = 4;

/** A table of the most that a point earns in any square of `span` leaves a side, with one every 2^pitchBits leaves. */
interface Pooling {
  readonly span: number;
  readonly pitchBits: number;
}

const pooling = (span: number, pitchBits: number): Pooling => ({ span, pitchBits });

/** For each level, narrowest first. A far point moves further as a node turns, and so needs a wider one. */
const POOLINGS: readonly (readonly Pooling[])[] = [
  [pooling(1, 0)],
  [pooling(2, 0)],
  [pooling(5, 0), pooling(7, 1), pooling(12, 2)],
  [pooling(12, 1), pooling(16, 2), pooling(28, 3)],
  [pooling(24, 2), pooling(40, 3)],
];

/** A level's nodes are 2^level leaves wide. Each table has a plane for each phase of a point's offset within a node. */
interface LatticeLevel {
  /**
   * The address of node (0, 0) in a plane of misses, which a plane of hits and the tables' planes follow. A node has 16 bits: four for
   * its own credit, and four for each of the next three rows'.
   */
  readonly origin: number;
  readonly rowBytes: number;
  readonly planeBytes: number;
  readonly tables: readonly (Pooling & { readonly firstPlane: number })[];
  /** The address of 32 bits a block, a byte a row, set for the nodes in or beside free space. */
  readonly free: number;
  readonly blocksPerRow: number;
}

export interface GridLattice {
  readonly width: number;
  readonly height: number;
  readonly pitchCells: number;
  /** Leaf (marginNodes, marginNodes) lies on the field's origin. */
  readonly marginNodes: number;
  /** The tables are padded with misses for points this far from any leaf. */
  readonly rangeNodes: number;
  /** False for a map of obstacles alone, where the robot may be anywhere. */
  readonly hasFreeSpace: boolean;
  readonly levels: readonly LatticeLevel[];
}

type Shape = Omit<GridLattice, 'levels' | 'hasFreeSpace'>;

export function buildLattice(arena: Arena, kernel: GridBuildKernel, field: GridField): GridLattice {
  const pitchCells = Math.round(PITCH_GRAINS * field.grainCells);
  const width = 64 * Math.ceil((field.width / pitchCells + 2 * MARGIN_NODES) / 64);
  const height = Math.ceil(field.height / pitchCells) + 2 * MARGIN_NODES;
  const rangeNodes = Math.ceil(Math.min(Math.hypot(width, height), MAX_RANGE_METRES / field.cellMetres / pitchCells));
  const shape = { width, height, pitchCells, marginNodes: MARGIN_NODES, rangeNodes };
  const levels = POOLINGS.map((_, index) => allocateLevel(arena, kernel, shape, index));

  const nodes = creditNodes(arena, kernel, field, shape);
  const tables = levels.flatMap((level, index) =>
    level.tables.map((table) => ({ ...table, level, stride: 2 ** index })),
  );
  let pooled = 1;
  for (const { span, pitchBits, firstPlane, level, stride } of tables.sort((a, b) => a.span - b.span)) {
    for (let shift; (shift = Math.min(pooled, span - pooled)) > 0; pooled += shift) {
      for (let y = 0; y < height; y++) kernel.poolWith(nodes + y * width, width, shift);
      for (let y = 0; y < height; y++) kernel.poolWith(nodes + y * width, width, shift * width);
    }
    const phases = stride >> pitchBits;
    for (let phase = 0; phase < phases ** 2; phase++) {
      const first = nodes + 2 ** pitchBits * (Math.floor(phase / phases) * width + (phase % phases));
      const plane = level.origin + (firstPlane + phase) * level.planeBytes;
      // The three rows before the first still hold some of it in their words. The source's last row is all zero.
      for (let row = Math.ceil(height / stride) - 1; row >= -3; row--) {
        const source = row < 0 ? nodes + height * width : first + row * stride * width;
        kernel.interleaveRow(source, stride, width / stride, plane + row * level.rowBytes, level.rowBytes);
      }
    }
  }
  return { ...shape, hasFreeSpace: markFreeSpace(arena, kernel, field, shape, levels), levels };
}

/** Neighbouring rows and planes share their padding. Most of it is never written, and so takes no memory. */
function allocateLevel(
  arena: Arena,
  kernel: GridBuildKernel,
  { width, height, rangeNodes }: Shape,
  index: number,
): LatticeLevel {
  const stride = 2 ** index;
  const padding = Math.ceil(rangeNodes / stride) + 16;
  const [columns, rows] = [width / stride, Math.ceil(height / stride)];
  const rowBytes = 2 * (columns + padding);
  const planeBytes = rowBytes * (rows + padding);
  // The two lowest levels don't turn, so their one table holds every point, and they need no plane of hits.
  const turns = index > 1;
  let planes = turns ? 2 : 1;
  const tables = POOLINGS[index].map(({ span, pitchBits }) => {
    const firstPlane = planes;
    planes += (stride >> pitchBits) ** 2;
    return { span, pitchBits, firstPlane };
  });
  const origin = arena.allocate(planes * planeBytes + (padding + 2) * rowBytes) + (padding + 1) * rowBytes;
  const blocksPerRow = Math.ceil(columns / 8);
  for (let row = 0; turns && row < rows; row += 4)
    arena
      .view(Uint8Array, origin + planeBytes + row * rowBytes, 16 * blocksPerRow)
      .fill(0x11 * kernel.FULL_CREDIT.value);
  const free = arena.allocate(4 * blocksPerRow * Math.ceil(rows / 4));
  return { origin, rowBytes, planeBytes, tables, free, blocksPerRow };
}

/** The address of a byte for each leaf. */
function creditNodes(arena: Arena, kernel: GridBuildKernel, field: GridField, shape: Shape): number {
  const { width, height, pitchCells } = shape;
  const { full, none } = CREDIT_NODES;
  const credits = arena.array(Uint8Array, field.reachCells ** 2 + 1);
  for (let nearness = 1; nearness < credits.length; nearness++) {
    const share = (none - Math.sqrt(field.reachCells ** 2 - nearness) / pitchCells) / (none - full);
    credits[nearness] = Math.round(kernel.FULL_CREDIT.value * clamp(share, 0, 1));
  }
  const nodes = arena.allocate(width * (height + MARGIN_NODES));
  for (let y = 0; y < field.height; y += pitchCells) {
    const row = nodes + (MARGIN_NODES + y / pitchCells) * width + MARGIN_NODES;
    kernel.creditRow(field.nearness + y * field.width, field.width, pitchCells, credits.byteOffset, row);
  }
  return nodes;
}

/** Returns whether there is any. */
function markFreeSpace(
  arena: Arena,
  kernel: GridBuildKernel,
  field: GridField,
  { width, height, pitchCells }: Shape,
  levels: readonly LatticeLevel[],
): boolean {
  const [columns, rows] = [width / SQUARE_LEAVES, Math.ceil(height / SQUARE_LEAVES)];
  const squares = arena.array(Uint8Array, columns * rows);
  const firstCell = MARGIN_NODES * pitchCells + (pitchCells >> 1);
  const squareCells = SQUARE_LEAVES * pitchCells;
  for (let y = 0; y < field.height; y++) {
    const row = squares.byteOffset + columns * Math.floor((firstCell + y) / squareCells);
    kernel.markFreeRow(field.classes + y * field.width, field.width, row, firstCell, squareCells);
  }
  levels.forEach(({ free, blocksPerRow }, index) => {
    for (let row = 0; row < rows; row++) {
      const y = SQUARE_LEAVES * row;
      kernel.openLanes(
        squares.byteOffset + row * columns,
        columns,
        y,
        index,
        free + 4 * blocksPerRow * (y >> (index + 2)),
      );
    }
  });
  return squares.includes(1);
}
