// The leaves that the correlative search and the branch and bound choose among: lattice nodes times even headings.
import type { PlanarPose } from '../../geometry/pose.js';
import { type GridSearchKernel, loadGridSearchKernel } from '../../kernels/grid.js';
import type { GridLattice } from '../../map/grid-lattice.js';
import { type FieldScan, type FieldWindow } from './field-scan.js';

export const MAX_ANGLES = 2048;
/** One step of heading moves a point at the typical range by this many nodes. */
const STEP_NODES = 1;

export class SearchSpace {
  readonly kernel: GridSearchKernel;
  /** Where a kernel writes a leaf's x, y and angle. */
  readonly leaf: Int32Array;
  /** The points within the lattice's range, in nodes. The first of them are the sample that is searched with. */
  readonly xs: Float32Array;
  readonly ys: Float32Array;
  /** The leaves' bounds, inclusive. */
  box = { lowX: 0, lowY: 0, highX: 0, highY: 0 };
  firstYaw = 0;
  yawStep = 0;
  angleCount = 0;
  /** The cost of a leaf at which every point of the sample misses. */
  worstCost = 0;
  private readonly fullCredit: number;
  private readonly samplePoints: number;

  constructor(
    readonly scan: FieldScan,
    readonly lattice: GridLattice,
  ) {
    const { arena } = scan;
    const kernel = (this.kernel = loadGridSearchKernel(arena));
    this.fullCredit = kernel.FULL_CREDIT.value;
    this.samplePoints = kernel.SAMPLE_POINTS.value;
    this.leaf = arena.array(Int32Array, 4);
    this.xs = arena.array(Float32Array, scan.xs.length);
    this.ys = arena.array(Float32Array, scan.xs.length);
    kernel.useScratch(arena.allocate(kernel.SCRATCH_BYTES.value));
    const angles = arena.allocate(kernel.ANGLE_BYTES.value * MAX_ANGLES);
    kernel.usePoints(this.xs.byteOffset, this.ys.byteOffset, angles, MAX_ANGLES);
    const records = arena.allocate(kernel.LEVEL_BYTES.value * lattice.levels.length);
    lattice.levels.forEach(({ origin, rowBytes, planeBytes, tables, free, blocksPerRow }, level) => {
      const probes = arena.allocate(4 * this.samplePoints * MAX_ANGLES);
      kernel.useLevel(records, level, origin, rowBytes, planeBytes, free, blocksPerRow, probes);
      for (const { span, pitchBits, firstPlane } of tables) kernel.addTable(level, span, pitchBits, firstPlane);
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

    const count = this.takePoints();
    const { kernel, firstYaw, yawStep } = this;
    this.worstCost = Math.min(count, this.samplePoints) * this.fullCredit;
    kernel.useWindow(lowX, lowY, highX, highY, this.angleCount, onlyFreeSpace && hasFreeSpace);
    kernel.turnSample(count, Math.cos(firstYaw), Math.sin(firstYaw), Math.cos(yawStep), Math.sin(yawStep));
    kernel.aimProbes(0);
    return count > 0;
  }

  get leafCount(): number {
    const { box } = this;
    return (box.highX - box.lowX + 1) * (box.highY - box.lowY + 1) * this.angleCount;
  }

  toNodes(cells: number): number {
    return cells / this.lattice.pitchCells + this.lattice.marginNodes;
  }

  /** Moves the leaf that a kernel wrote last to its best neighbour by all the points, and returns their score there. */
  stepToBest(): number {
    return this.kernel.stepToBest(this.leaf.byteOffset);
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

  /** Points beyond the tables' padding are left out. */
  private takePoints(): number {
    const { xs, ys, count } = this.scan;
    const { pitchCells, rangeNodes } = this.lattice;
    let taken = 0;
    for (let i = 0; i < count; i++) {
      const x = xs[i] / pitchCells;
      const y = ys[i] / pitchCells;
      if (x * x + y * y > rangeNodes * rangeNodes) continue;
      this.xs[taken] = x;
      this.ys[taken++] = y;
    }
    return taken;
  }
}
