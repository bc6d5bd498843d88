/** What a search has spent, and whether it may go on: until a deadline if it has one, and else for a budget of nodes. */
export class Effort {
  nodesExpanded = 0;
  private readonly deadline: number | undefined;

  constructor(
    public budgetNodes: number,
    deadlineMs?: number,
  ) {
    this.deadline = deadlineMs === undefined ? undefined : performance.now() + deadlineMs;
  }

  /** Each stage has a budget of its own, so that a fruitless one can't starve the next. */
  allow(nodes: number): void {
    this.budgetNodes = this.nodesExpanded + nodes;
  }

  get isLate(): boolean {
    return this.deadline !== undefined && performance.now() > this.deadline;
  }

  get isSpent(): boolean {
    return this.deadline === undefined ? this.nodesExpanded >= this.budgetNodes : this.isLate;
  }
}
