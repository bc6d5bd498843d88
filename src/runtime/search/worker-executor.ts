import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../errors.js';
import { newLedger } from '../../kernels/arena.js';
import type { SearchExecutor } from '../../localizer/types.js';
import type { Scan, SearchRequest, SearchResult } from '../../matching/matcher.js';
import type { PreparedMap } from '../../matching/prepared-map.js';
import { WorkerLink } from '../worker-link.js';
import type { SearchCalls } from './search-worker.js';
import type { SearcherOptions } from './searcher.js';

const MAX_DEADLINE_STRETCH = 8;
/** A worker this far past its deadline is stuck. */
const OVERDUE_MS = 10_000;
const OPENING_MS = 120_000;
/** How long a worker gets to release its GPU and threads before it is stopped. */
const CLOSING_MS = 250;

export interface WorkerExecutorOptions extends SearcherOptions {
  readonly deadlineMs: number;
  /** Longer than any worker takes to start, a GPU's included. */
  readonly openingMs?: number;
}

/** Searches in a worker while tracking goes on. A worker that dies or hangs is replaced at the next search. */
export class WorkerExecutor implements SearchExecutor {
  private link?: WorkerLink<SearchCalls>;
  /** A search that is cut short is never trusted, so a map too large for the deadline must get more time. */
  private stretch = 1;
  private closed = false;
  /** The map's memory never shrinks, so each worker reuses its forerunner's part. */
  private readonly ledger = newLedger();

  constructor(
    private readonly prepared: PreparedMap,
    private readonly options: WorkerExecutorOptions,
  ) {}

  /** Starts a worker unless one is running. Fails if the options can't be met. */
  async start(): Promise<WorkerLink<SearchCalls>> {
    if (this.link?.alive) return this.link;
    await this.link?.close();
    const { threads, log, openingMs = OPENING_MS } = this.options;
    // A running robot must not be left without a search because its GPU has gone too.
    const backend = this.link && this.options.backend === 'gpu' ? 'cpu' : this.options.backend;
    const where = backend === this.options.backend ? '' : ' by one that searches on the CPU';
    if (this.link) log.warn(`The search worker was lost, and is being replaced${where}.`);
    const link = (this.link = new WorkerLink(new URL('search-worker.js', import.meta.url), log));
    const watchdog = setTimeout(() => void link.close(), openingMs);
    try {
      await link.call('open', this.prepared, { threads, backend }, this.ledger);
      return link;
    } catch (error) {
      await link.close();
      throw error;
    } finally {
      clearTimeout(watchdog);
    }
  }

  search(scan: Scan, request: SearchRequest, done: (result: SearchResult | undefined) => void): void {
    const { log } = this.options;
    this.locate(scan, request)
      .catch((error) => (this.closed ? undefined : void log.error(`A search failed: ${messageOf(error)}.`)))
      .then(done)
      .catch((error) => log.error(`A search's result could not be used: ${messageOf(error)}.`));
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.race([this.link?.call('close').catch(() => {}), sleep(CLOSING_MS, undefined, { ref: false })]);
    await this.link?.close();
  }

  /** What the next search gets. */
  get deadlineMs(): number {
    return this.stretch * this.options.deadlineMs;
  }

  private async locate(scan: Scan, request: SearchRequest): Promise<SearchResult | undefined> {
    if (this.closed) return undefined;
    const link = await this.start();
    const deadlineMs = request.deadlineMs ?? this.deadlineMs;
    const watchdog = setTimeout(() => void link.close(), deadlineMs + OVERDUE_MS);
    try {
      const startedMs = performance.now();
      const result = await link.call('locate', scan, { ...request, deadlineMs });
      // A check on a track is quick on any map, and says nothing of what a full search needs.
      if (!result.complete) this.stretch = Math.min(MAX_DEADLINE_STRETCH, 2 * this.stretch);
      else if (request.leastScore === undefined && performance.now() - startedMs < deadlineMs / 2)
        this.stretch = Math.max(1, this.stretch / 2);
      return result;
    } finally {
      clearTimeout(watchdog);
    }
  }
}
