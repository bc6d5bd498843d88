// The leaves that the correlative search and the branch and bound choose among: lattice nodes times even headings.
import type { PlanarPose } from '../../geometry/pose.js';
import { type GridSearchKernel, loadGridSearchKernel } from '../../kernels/grid.js';
import type { GridLattice } from '../../map/grid-lattice.js';
import { type FieldScan, type FieldWindow } from './field-scan.js';

/** The sample of the scan that is searched with. A multiple of 16. */
const SEARCH_POINTS = 64;
export const MAX_ANGLES = 2048;
/** One step of heading moves a point at the typical range by this many nodes. */
const STEP_NODES = 1;
/** How far from a surface a point still costs nothing, in nodes: its own error, and the rounding to a leaf. */
const FREE_NODES = 0.6;
const LEVEL_RECORD_BYTES = 64;

export class SearchSpace {
  readonly kernel: GridSearchKernel;
  /** Where a kernel writes a leaf's x, y and angle. */
  readonly leaf: Int32Array;
  /** The sample, in nodes, and the nearness from which each point costs nothing. */
  readonly xs: Float32Array;
  readonly ys: Float32Array;
  readonly wanted: Int32Array;
  /** The leaves' bounds, inclusive. */
  box = { lowX: 0, lowY: 0, highX: 0, highY: 0 };
  firstYaw = 0;
  yawStep = 0;
  angleCount = 0;
  /** The cost of a leaf at which every point misses. */
  worstCost = 0;
  private readonly missCost: number;
  private readonly nearness: number;
  private readonly perNode: number;

  constructor(
    readonly scan: FieldScan,
    readonly lattice: GridLattice,
  ) {
    const { arena } = scan;
    this.kernel = loadGridSearchKernel(arena);
    this.missCost = this.kernel.MISS_COST.value;
    this.nearness = this.kernel.NEARNESS.value;
    this.perNode = this.kernel.STRAIGHT.value;
    this.leaf = arena.array(Int32Array, 4);
    this.xs = arena.array(Float32Array, SEARCH_POINTS);
    this.ys = arena.array(Float32Array, SEARCH_POINTS);
    this.wanted = arena.array(Int32Array, SEARCH_POINTS);
    const records = arena.allocate(LEVEL_RECORD_BYTES * lattice.levels.length);
    lattice.levels.forEach(({ table, rowBytes, planeBytes, pitchBits, cover, free, blocksPerRow }, index) => {
      this.kernel.useLevel(records, index, table, rowBytes, planeBytes, pitchBits, cover, free, blocksPerRow);
      const probeCount = (SEARCH_POINTS * MAX_ANGLES) / 4 ** index;
      this.kernel.useProbes(index, arena.allocate(this.kernel.PROBE_BYTES.value * probeCount), probeCount);
    });
  }

  /** Covers a window, or else the map's free space. False if there is nothing to search. */
  cover(window?: FieldWindow, onlyFreeSpace = !window): boolean {
    const { width, height, pitchCells, hasFreeSpace } = this.lattice;
    const reach = window ? window.cells / pitchCells : Infinity;
    const x = this.toNodes(window?.centre.x ?? 0);
    const y = this.toNodes(window?.centre.y ?? 0);
    const lowX = Math.max(0, Math.round(x - reach));
    const lowY = Math.max(0, Math.round(y - reach));
    const highX = Math.min(width - 1, Math.round(x + reach));
    const highY = Math.min(height - 1, Math.round(y + reach));
    if (!(lowX <= highX && lowY <= highY)) return false;
    this.box = { lowX, lowY, highX, highY };

    const finest = (STEP_NODES * pitchCells) / this.scan.typicalRange;
    const wholeTurn = Math.min(MAX_ANGLES, 16 * Math.ceil((2 * Math.PI) / finest / 16));
    this.yawStep = (2 * Math.PI) / wholeTurn;
    this.angleCount = Math.min(wholeTurn, 1 + 2 * Math.round((window?.radians ?? Math.PI) / this.yawStep));
    this.firstYaw = (window?.centre.yaw ?? 0) - (this.angleCount >> 1) * this.yawStep;

    const count = this.takeSample();
    const { kernel, xs, ys, wanted, firstYaw, yawStep } = this;
    this.worstCost = count * this.missCost;
    kernel.useWindow(
      lowX,
      lowY,
      highX,
      highY,
      this.angleCount,
      16 * Math.ceil(count / 16),
      onlyFreeSpace && hasFreeSpace,
    );
    kernel.aimProbes(
      xs.byteOffset,
      ys.byteOffset,
      wanted.byteOffset,
      Math.cos(firstYaw),
      Math.sin(firstYaw),
      Math.cos(yawStep),
      Math.sin(yawStep),
    );
    return count > 0;
  }

  toNodes(cells: number): number {
    return cells / this.lattice.pitchCells + this.lattice.marginNodes;
  }

  /** The pose of the leaf that a kernel wrote last. */
  leafPose(): PlanarPose {
    const { pitchCells, marginNodes } = this.lattice;
    return {
      x: (this.leaf[0] - marginNodes) * pitchCells,
      y: (this.leaf[1] - marginNodes) * pitchCells,
      yaw: this.firstYaw + this.leaf[2] * this.yawStep,
    };
  }

  /** Points beyond the tables' padding are left out. Spare places want nothing, and so cost nothing. */
  private takeSample(): number {
    const { xs, ys, count } = this.scan;
    const { pitchCells, rangeNodes } = this.lattice;
    let taken = 0;
    for (let i = 0; i < count && taken < SEARCH_POINTS; i++) {
      const x = xs[i] / pitchCells;
      const y = ys[i] / pitchCells;
      const range = Math.sqrt(x * x + y * y);
      if (range > rangeNodes) continue;
      this.xs[taken] = x;
      this.ys[taken] = y;
      // On average a heading is a quarter of a step from a leaf's.
      this.wanted[taken++] =
        this.nearness - Math.round(this.perNode * Math.max(FREE_NODES, (range * this.yawStep) / 4));
    }
    for (const array of [this.xs, this.ys, this.wanted]) array.fill(0, taken);
    return taken;
  }
}
