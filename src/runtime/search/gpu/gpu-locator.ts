// Drives a point matcher's searches, and gives each batch to the GPU or the CPU. Both return the same leaves, so a
// search may change from one to the other at any batch.
import { setImmediate } from 'node:timers/promises';
import { InputError, messageOf } from '../../../errors.js';
import type { Log } from '../../../log.js';
import type { Scan, SearchRequest, SearchResult } from '../../../matching/matcher.js';
import type { PointMatcher } from '../../../matching/point-matcher.js';
import type { Batch, BatchResult } from '../../../matching/points/patch-pool.js';
import type { GpuBatches } from './gpu-batches.js';

/** An estimate: the CPU is done with fewer words of nodes (patches times yaws) within a trip to the GPU and back. */
const AUTO_LEAST_WORDS = 4000;

export class GpuLocator {
  private state: 'starting' | 'ready' | 'over' = 'starting';
  private leastWords = 0;
  private previous: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly matcher: PointMatcher,
    private readonly gpu: GpuBatches,
    private readonly log: Log,
  ) {}

  /** Every batch goes to the GPU, which may be any adapter. */
  async insist(): Promise<void> {
    const name = await this.gpu.open().catch((error) => {
      throw new InputError(`the GPU search is not available: ${messageOf(error)}`);
    });
    this.begin(name);
  }

  /** Large batches go to the GPU, if it is hardware. Searches need not wait for this. */
  async offer(): Promise<void> {
    this.leastWords = AUTO_LEAST_WORDS;
    try {
      this.begin(await this.gpu.open({ needsHardware: true }));
    } catch (error) {
      if (this.state !== 'over') this.log.info(`Searching on the CPU: ${messageOf(error)}.`);
      this.state = 'over';
    }
  }

  /** Searches wait their turn, since the matcher holds one at a time. */
  locate(scan: Scan, request: SearchRequest): Promise<SearchResult> {
    const result = this.previous.then(async () => {
      const searching = this.matcher.search(scan, request);
      let step = searching.next();
      while (!step.done) step = searching.next(await this.run(step.value));
      return step.value;
    });
    this.previous = result.catch(() => {});
    return result;
  }

  close(): Promise<void> {
    this.state = 'over';
    return this.gpu.close();
  }

  private begin(adapterName: string): void {
    this.state = 'ready';
    this.log.info(`Searching on the GPU: ${adapterName}.`);
  }

  private async run(batch: Batch): Promise<BatchResult> {
    // The upload goes on only while this thread listens.
    if (this.state === 'starting') await setImmediate();
    if (this.state === 'ready' && (batch.patches.length / 3) * batch.job.yawCount >= this.leastWords) {
      try {
        return await this.gpu.run(batch);
      } catch (error) {
        if (this.state === 'ready')
          this.log.warn(`The GPU failed (${messageOf(error)}), so searches go on on the CPU.`);
        this.state = 'over';
      }
    }
    return this.matcher.pool.run(batch);
  }
}
