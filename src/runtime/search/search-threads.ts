// The threads that help one point matcher with its searches.
import { Worker } from 'node:worker_threads';
import { messageOf } from '../../errors.js';
import type { Log } from '../../log.js';
import type { PreparedPointMap } from '../../map/point-map.js';
import { PointMatcher } from '../../matching/point-matcher.js';
import type { WorkerSlot } from '../../matching/points/patch-pool.js';

export interface SearchThreadData {
  readonly memory: WebAssembly.Memory;
  readonly slot: WorkerSlot;
}

export interface ThreadedMatcher {
  readonly matcher: PointMatcher;
  readonly workers: ReadonlySet<Worker>;
  readonly close: () => Promise<void>;
}

/** `threads` counts the calling one. A thread that dies is replaced, unless it never got to work. */
export async function openThreadedMatcher(map: PreparedPointMap, threads: number, log: Log): Promise<ThreadedMatcher> {
  const matcher = new PointMatcher(map);
  const workers = new Set<Worker>();
  let isOpen = true;

  const start = (slot: WorkerSlot): Promise<void> =>
    new Promise((resolve) => {
      const workerData: SearchThreadData = { memory: map.memory, slot };
      const worker = new Worker(new URL('search-thread.js', import.meta.url), { workerData });
      let hasWorked = false;
      let cause = 'it was stopped';
      workers.add(worker);
      worker.once('message', () => {
        hasWorked = true;
        if (isOpen) worker.unref();
        resolve();
      });
      worker.once('error', (error) => (cause = messageOf(error)));
      worker.once('exit', () => {
        workers.delete(worker);
        resolve();
        if (!isOpen) return;
        log.warn(`a search thread ended (${cause}); ${hasWorked ? 'starting another' : 'going on without it'}`);
        if (hasWorked) void start(slot);
      });
    });

  await Promise.all(Array.from({ length: threads - 1 }, () => start(matcher.pool.addSlot())));
  return {
    matcher,
    workers,
    close: async () => {
      isOpen = false;
      await Promise.all([...workers].map((worker) => worker.terminate()));
    },
  };
}
