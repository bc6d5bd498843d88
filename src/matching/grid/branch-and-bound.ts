// Branch and bound over position and heading together, after Hess et al., "Real-Time Loop Closure in 2D LIDAR SLAM"
// (2016). A node's score bounds every leaf in it, and `bound` answers for every node not yet taken.
import type { PlanarPose } from '../../geometry/pose.js';
import { MAX_ANGLES, type SearchSpace } from './search-space.js';

/** Room for open blocks beyond the top level's. Only what is used takes memory. */
const SPARE_ENTRIES = 400_000;
/** Only this many of the best leaves are kept: more than any search goes on to look at. */
const KEPT_LEAVES = 25_000;
const MAX_BUCKETS = 1024;

export class BranchAndBound {
  /** How many nodes the top level has, open or not. */
  rootCount = 0;
  /** Nodes that cost more than this were given up for want of room. */
  private affordable = Infinity;
  private readonly top: number;
  private readonly queues: number;
  private readonly entries: number;
  private readonly entryCount: number;

  constructor(private readonly space: SearchSpace) {
    const { levels, height } = space.lattice;
    this.top = levels.length - 1;
    const topBlocks = levels[this.top].blocksPerRow * Math.ceil(height / 4 ** levels.length);
    this.entryCount = (topBlocks * MAX_ANGLES) / 4 ** this.top + SPARE_ENTRIES;
    this.entries = space.scan.arena.allocate(this.entryCount * space.kernel.ENTRY_BYTES.value);
    this.queues = space.scan.arena.allocate(4 * (MAX_BUCKETS + 1) * levels.length);
  }

  /** Starts on what the space covers, for leaves that score `floor` or more. */
  start(floor: number): void {
    const { kernel, wanted, box, worstCost, angleCount } = this.space;
    this.affordable = Infinity;
    for (let level = 1; level <= this.top; level++) kernel.mergeProbes(level, wanted.byteOffset);
    kernel.useQueues(this.queues, worstCost + 1, this.top, this.entries, this.entryCount);
    const blockBits = 2 * this.top + 2;
    for (let row = box.lowY >> blockBits; row <= box.highY >> blockBits; row++)
      kernel.seedRow(row, this.ceiling(floor));
    this.rootCount = ((box.highX - box.lowX + 1) * (box.highY - box.lowY + 1) * angleCount) / 64 ** this.top;
  }

  /** Expands about `limit` nodes and returns how many: 0 when it can't go on. The floor may only rise. */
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
    return this.scoreAt(0);
  }

  /** No leaf that reaches the floor and is not yet taken scores above this; negative if there is none. */
  bound(): number {
    let bound = 1 - (this.affordable + 1) / this.space.worstCost;
    for (let level = 0; level <= this.top; level++) bound = Math.max(bound, this.scoreAt(level));
    return bound;
  }

  takeLeaf(): PlanarPose {
    this.space.kernel.popLeaf(this.space.leaf.byteOffset);
    return this.space.leafPose();
  }

  private scoreAt(level: number): number {
    return 1 - this.space.kernel.bestCost(level) / this.space.worstCost;
  }

  private ceiling(floor: number): number {
    return Math.min(this.affordable, Math.floor((1 - floor) * this.space.worstCost));
  }
}
