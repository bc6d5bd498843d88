import { setImmediate } from 'node:timers/promises';
import type { StoredMessage } from './storage.js';

export interface Pending<T> {
  readonly startSeconds: number;
  load(): Promise<T[]>;
}

/**
 * Merges blocks into runs that follow each other in time, ties in the order of their blocks.
 * A block is loaded only when its first message is due, so memory follows how far blocks overlap.
 */
export async function* inTimeOrder<T extends Pick<StoredMessage, 'logSeconds'>>(
  blocks: Pending<T>[],
): AsyncIterable<T[]> {
  const queue = blocks.toSorted((a, b) => a.startSeconds - b.startSeconds);
  let waiting: T[] = [];
  for (const [index, block] of queue.entries()) {
    // Reads are synchronous; this lets signals and timers through.
    await setImmediate();
    waiting = waiting.concat(await block.load()).sort((a, b) => a.logSeconds - b.logSeconds);
    const nextSeconds = queue.at(index + 1)?.startSeconds ?? Infinity;
    yield waiting.splice(0, waiting.findLastIndex(({ logSeconds }) => logSeconds <= nextSeconds) + 1);
  }
}
