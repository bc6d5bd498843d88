// How much searching a robot that is lost may do. It is counted in nodes, which unlike time repeat exactly.

export interface Rate {
  readonly nodesPerSecond: number;
  /** For how long they can be saved up. */
  readonly savedSeconds: number;
}

/** For searches of any depth, and for those that seek only fair fits. docs/benchmarks.md gives the load. */
export const RATES = {
  planar: { map: { nodesPerSecond: 50_000, savedSeconds: 50 }, fits: { nodesPerSecond: 30_000, savedSeconds: 20 } },
  spatial: { map: { nodesPerSecond: 180_000, savedSeconds: 8 }, fits: { nodesPerSecond: 70_000, savedSeconds: 2 } },
};

export class Allowance {
  /** When all that was spent will have been earned. */
  private paidStamp = -Infinity;

  constructor(private readonly rate: Rate) {}

  isLeftAt(stamp: number): boolean {
    return stamp >= this.paidStamp - this.rate.savedSeconds;
  }

  spend(nodes: number, stamp: number): void {
    this.paidStamp = Math.max(this.paidStamp, stamp) + nodes / this.rate.nodesPerSecond;
  }
}
