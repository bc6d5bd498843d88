// The lattice that searches run on: a coarse distance to the surfaces, pooled for each level of the search tree and
// laid out so that one 16-byte load serves a block of 4 x 4 nodes.
import type { Arena } from '../kernels/arena.js';
import type { GridBuildKernel } from '../kernels/grid.js';
import type { GridField } from './grid-field.js';

/** Refinement finds its way from anywhere between nodes this far apart. */
const PITCH_GRAINS = 2;
/** Room for nearness to fall to nothing (32 nodes), and for the widest pooling. */
const MARGIN_NODES = 56;
const MAX_RANGE_METRES = 100;
const LEVEL_SHAPES = [
  { pitchBits: 0, cover: 1 },
  { pitchBits: 0, cover: 2 },
  { pitchBits: 2, cover: 5 },
];

/** A level's nodes are 4^level leaves wide. Its table has a plane for each phase of a point's offset within a node. */
interface LatticeLevel {
  /** The address of node (0, 0) in the first plane. A node has a word: its own nearness and the next three rows'. */
  readonly table: number;
  readonly rowBytes: number;
  readonly planeBytes: number;
  /** There is a phase every 2^pitchBits leaves. */
  readonly pitchBits: number;
  /** How many consecutive offsets each phase answers for. */
  readonly cover: number;
  /** The address of 16 bytes a block, set for the nodes that hold free space. 0 for leaves. */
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
  const { classes } = field;
  const pitchCells = Math.round(PITCH_GRAINS * field.grainCells);
  const width = 16 * Math.ceil((field.width / pitchCells + 2 * MARGIN_NODES) / 16);
  const height = Math.ceil(field.height / pitchCells) + 2 * MARGIN_NODES;
  const rangeNodes = Math.ceil(Math.min(Math.hypot(width, height), MAX_RANGE_METRES / field.cellMetres / pitchCells));
  const shape = { width, height, pitchCells, marginNodes: MARGIN_NODES, rangeNodes };

  const nodes = arena.allocate(width * (height + MARGIN_NODES));
  for (let y = 0; y < field.height; y++) {
    const start = nodes + (MARGIN_NODES + Math.floor(y / pitchCells)) * width + MARGIN_NODES;
    kernel.seedRow(classes + y * field.width, field.width, start, width, pitchCells, y % pitchCells);
  }
  for (let y = 2; y < height; y++) kernel.spreadRow(nodes + y * width, width, 1);
  for (let y = height - 1; y > 1; y--) kernel.spreadRow(nodes + y * width, width, -1);

  let pooled = 1;
  const levels = LEVEL_SHAPES.map(({ pitchBits, cover }, index): LatticeLevel => {
    const stride = 4 ** index;
    for (let shift; (shift = Math.min(pooled, stride + cover - 1 - pooled)) > 0; pooled += shift) {
      for (let y = 0; y < height; y++) kernel.poolWith(nodes + y * width, width, shift);
      for (let y = 0; y < height; y++) kernel.poolWith(nodes + y * width, width, shift * width);
    }
    const blocksPerRow = Math.ceil(width / stride / 4);
    const free = index === 0 ? 0 : arena.allocate(16 * blocksPerRow * Math.ceil(height / stride / 4));
    for (let y = 0; free && y < field.height; y++) {
      const firstCell = MARGIN_NODES * pitchCells + (pitchCells >> 1);
      const row = Math.floor((firstCell + y) / (stride * pitchCells));
      const lanes = free + 16 * blocksPerRow * (row >> 2) + (row & 3);
      kernel.markFreeRow(classes + y * field.width, field.width, lanes, firstCell, stride * pitchCells);
    }
    return { ...layOut(arena, kernel, shape, nodes, stride, 2 ** pitchBits), pitchBits, cover, free, blocksPerRow };
  });
  const { free, blocksPerRow } = levels[1];
  const hasFreeSpace = arena.view(Uint8Array, free, 16 * blocksPerRow * Math.ceil(height / 16)).includes(255);
  return { ...shape, hasFreeSpace, levels };
}

/** Neighbouring rows and planes share their padding. Most of it is never written, and so takes no memory. */
function layOut(
  arena: Arena,
  kernel: GridBuildKernel,
  { width, height, rangeNodes }: Shape,
  nodes: number,
  stride: number,
  pitch: number,
): Pick<LatticeLevel, 'table' | 'rowBytes' | 'planeBytes'> {
  const phases = stride / pitch;
  const padding = Math.ceil(rangeNodes / stride) + 8;
  const [columns, rows] = [width / stride, Math.ceil(height / stride)];
  const rowBytes = 4 * (columns + padding);
  const planeBytes = rowBytes * (rows + padding);
  const table = arena.allocate(phases ** 2 * planeBytes + (padding + 2) * rowBytes) + (padding + 1) * rowBytes;
  for (let plane = 0; plane < phases ** 2; plane++) {
    const first = nodes + pitch * (Math.floor(plane / phases) * width + (plane % phases));
    // The three rows before the first still hold some of it in their words. The source's last row is all zero.
    for (let row = rows - 1; row >= -3; row--) {
      const source = row < 0 ? nodes + height * width : first + row * stride * width;
      kernel.interleaveRow(source, stride, columns, table + plane * planeBytes + row * rowBytes, rowBytes);
    }
  }
  return { table, rowBytes, planeBytes };
}
