import { timed } from '../support.js';

/**
 * A search's time, from its nodes, so that a run repeats by its seed. Fitted to 143 searches in these scenes, on one
 * Cortex-A78 thread under Node 20. Grids: 1.3 ms for 3,000 nodes and 18 for 88,000. Point maps: 5 ms for 2,400 nodes and
 * 106 for 110,000. The benchmark prints it beside the measured time.
 */
const COST_MS = { grid: { fixed: 1, perNode: 0.0002 }, points: { fixed: 5, perNode: 0.0008 } };
/** To the worker and back, with the rest of the scan's own work before the answer can be taken. */
const MESSAGING_MS = 5;
/** The node's default `search_deadline`, and how far WorkerExecutor stretches it. */
const DEADLINE = { ms: 2000, mostStretch: 8 };
/** A search may overrun by this factor in real time, so that a busy machine doesn't change its result. */
const WALL_ALLOWANCE = 4;

/** A SearchExecutor that answers in simulated time as late as WorkerExecutor does in real time. */
export class LateExecutor {
  totals = { searches: 0, overdueSearches: 0, searchMs: 0, modelledSearchMs: 0 };
  #matcher;
  #cost;
  #pending = [];
  #nowSeconds = 0;
  #stretch = 1;

  /** As in a worker, the matcher is not the one that tracks. */
  constructor(matcher) {
    this.#matcher = matcher;
    this.#cost = matcher.planar ? COST_MS.grid : COST_MS.points;
  }

  search(scan, request, done) {
    const deadlineMs = request.deadlineMs ?? this.#stretch * DEADLINE.ms;
    const { result: answer, cpuMs } = timed(() => this.#locate(...structuredClone([scan, request]), deadlineMs));
    const { result, ms } = answer;
    if (!request.window && !result.complete) this.#stretch = Math.min(DEADLINE.mostStretch, 2 * this.#stretch);
    this.totals.searches++;
    this.totals.searchMs += cpuMs;
    this.totals.modelledSearchMs += ms;
    const startSeconds = Math.max(this.#nowSeconds, this.#pending.at(-1)?.dueSeconds ?? 0);
    this.#pending.push({ dueSeconds: startSeconds + (ms + MESSAGING_MS) / 1000, result, done });
  }

  /** Hands over the answers that are ready by then. */
  advanceTo(seconds) {
    while (this.#pending[0]?.dueSeconds <= seconds) {
      const { dueSeconds, result, done } = this.#pending.shift();
      this.#nowSeconds = dueSeconds;
      done(result);
    }
    this.#nowSeconds = seconds;
  }

  #locate(scan, request, deadlineMs) {
    const wallMs = WALL_ALLOWANCE * deadlineMs;
    const whole = timed(() => this.#matcher.locate(scan, { ...request, deadlineMs: wallMs }));
    const ms = this.#cost.fixed + this.#cost.perNode * whole.result.nodesExpanded;
    if (ms <= deadlineMs && whole.ms < wallMs) return { result: whole.result, ms };
    // Where a clock cuts a search can't be repeated, so the matcher's own budget of nodes cuts it.
    this.totals.overdueSearches++;
    return { result: this.#matcher.locate(scan, { ...request, deadlineMs: undefined }), ms: deadlineMs };
  }
}
