// Maps for a live node: prepared and searched in workers, and tracked on the node's own thread.
import { realpath } from 'node:fs/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { Cloud } from '../geometry/cloud.js';
import type { Log } from '../log.js';
import type { OccupancyGrid } from '../map/map-source.js';
import { openMatcher, type PreparedMap } from '../matching/prepared-map.js';
import type { NodeMap } from '../nodes/localizer-ports.js';
import type { MapCalls } from './map-worker.js';
import { WorkerExecutor, type WorkerExecutorOptions } from './worker-executor.js';
import { WorkerLink } from './worker-link.js';

async function inMapWorker<Result>(log: Log, work: (link: WorkerLink<MapCalls>) => Promise<Result>): Promise<Result> {
  const link = new WorkerLink<MapCalls>(new URL('map-worker.js', import.meta.url), log);
  try {
    return await work(link);
  } finally {
    await link.close();
  }
}

/** V8 does not count shared memory as a reason to collect, so replaced maps would pile up. */
function collectGarbage(): void {
  setFlagsFromString('--expose-gc');
  (runInNewContext('gc') as () => void)();
}

async function openPrepared(
  prepared: PreparedMap,
  key: string,
  outline: () => Promise<Cloud>,
  options: WorkerExecutorOptions,
): Promise<NodeMap> {
  const matcher = await openMatcher(prepared);
  const executor = new WorkerExecutor(prepared, options);
  await executor.start();
  const close = async (): Promise<void> => {
    await executor.close();
    setImmediate(collectGarbage);
  };
  return { key, matcher, executor, outline, close };
}

export async function openMapFile(path: string, options: WorkerExecutorOptions): Promise<NodeMap> {
  const prepared = await inMapWorker(options.log, (link) => link.call('prepareFile', path));
  const outline = (): Promise<Cloud> => inMapWorker(options.log, (link) => link.call('outlineFile', path));
  return openPrepared(prepared, await realpath(path), outline, options);
}

/** Made out here so that it does not keep the grid's cells alive. */
const resolving = (outline: Cloud) => (): Promise<Cloud> => Promise.resolve(outline);

export async function openMapGrid(grid: OccupancyGrid, key: string, options: WorkerExecutorOptions): Promise<NodeMap> {
  const { prepared, outline } = await inMapWorker(options.log, (link) => link.call('prepareGrid', grid));
  return openPrepared(prepared, key, resolving(outline), options);
}
