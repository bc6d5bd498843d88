// Branch and bound over position and heading together, after Hess et al., "Real-Time Loop Closure in 2D LIDAR SLAM"
// (2016). A node's score bounds every leaf in it, and `bound` answers for every node not yet taken.
import type { PlanarPose } from '../../geometry/pose.js';
import { MAX_ANGLES, type SearchSpace } from './search-space.js';

/** Room for open blocks beyond the top level's. Only what is used takes memory. */
const SPARE_ENTRIES = 300_000;
/** Only this many of the best leaves are kept: more than any search goes on to look at. */
const KEPT_LEAVES = 25_000;
const MAX_BUCKETS = 1024;

export class BranchAndBound {
  /** Nodes that cost more than this were given up for want of room. */
  private affordable = Infinity;
  private readonly top: number;
  private readonly queues: number;
  private readonly cubes: number;
  private readonly entries: number;
  private readonly entryCount: number;

  constructor(
    private readonly space: SearchSpace,
    spareEntries = SPARE_ENTRIES,
  ) {
    const { lattice, kernel, scan } = space;
    this.top = lattice.levels.length - 1;
    const topBlocks = lattice.levels[this.top].blocksPerRow * Math.ceil(lattice.height / 2 ** (this.top + 2));
    this.entryCount = (topBlocks * MAX_ANGLES) / 2 ** (this.top - 1) + spareEntries;
    this.entries = scan.arena.allocate(this.entryCount * kernel.ENTRY_BYTES.value);
    this.queues = scan.arena.allocate(8 * (MAX_BUCKETS + 1));
    this.cubes = scan.arena.allocate(kernel.CUBE_BYTES.value);
  }

  /** Starts on what the space covers, for leaves that score `floor` or more. */
  start(floor: number): void {
    const { kernel, box, worstCost } = this.space;
    const { top } = this;
    this.affordable = Infinity;
    for (let level = 1; level <= top; level++) kernel.aimProbes(level);
    kernel.useQueues(this.queues, worstCost + 1, this.entries, this.entryCount);
    kernel.useCubes(this.cubes);
    for (let row = box.lowY >> (top + 2); row <= box.highY >> (top + 2); row++)
      kernel.seedRow(top, row, this.ceiling(floor));
  }

  /** Scores about `limit` blocks and returns how many: 0 when it can't go on. The floor may only rise. */
  expand(floor: number, limit: number): number {
    const { kernel } = this.space;
    if (kernel.isCrowded(KEPT_LEAVES)) {
      const kept = kernel.trim(this.ceiling(floor), KEPT_LEAVES);
      if (kept < this.ceiling(floor)) this.affordable = kept;
    }
    return kernel.expand(this.ceiling(floor), limit);
  }

  /** The score of the best leaf found and not yet taken; negative if there is none. */
  leafScore(): number {
    return this.scoreOf(this.space.kernel.leafCost());
  }

  /** No leaf that is still to be found scores above this; negative if there is none. */
  openScore(): number {
    return this.scoreOf(this.space.kernel.blockCost());
  }

  /** No leaf that reaches the floor and is not yet taken scores above this; negative if there is none. */
  bound(): number {
    return Math.max(this.scoreOf(this.affordable + 1), this.openScore(), this.leafScore());
  }

  takeLeaf(): PlanarPose {
    this.space.kernel.popLeaf(this.space.leaf.byteOffset);
    return this.space.leafPose();
  }

  private scoreOf(cost: number): number {
    return 1 - cost / this.space.worstCost;
  }

  private ceiling(floor: number): number {
    return Math.min(this.affordable, Math.floor((1 - floor) * this.space.worstCost));
  }
}
