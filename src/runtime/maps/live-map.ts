// Maps for a live node: prepared and searched in workers, and tracked on the node's own thread.
import { realpath } from 'node:fs/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { readDatum } from '../../formats/cloud/autoware.js';
import type { Cloud } from '../../geometry/cloud.js';
import type { Log } from '../../log.js';
import type { OccupancyGrid } from '../../map/map-source.js';
import { openMatcher, type PreparedMap } from '../../matching/prepared-map.js';
import type { NodeMap } from '../../nodes/localizer/localizer-ports.js';
import { WorkerExecutor, type WorkerExecutorOptions } from '../search/worker-executor.js';
import { WorkerLink } from '../worker-link.js';
import type { MapCalls } from './map-worker.js';

const startMapWorker = (log: Log): WorkerLink<MapCalls> =>
  new WorkerLink(new URL('map-worker.js', import.meta.url), log);

/** V8 does not count shared memory as a reason to collect, so replaced maps would pile up. */
function collectGarbage(): void {
  setFlagsFromString('--expose-gc');
  (runInNewContext('gc') as () => void)();
}

/** `outline` is at hand, or else the path of a map that is read again if someone wants to see it. */
async function openPrepared(
  prepared: PreparedMap,
  key: string,
  outline: Cloud | string,
  options: WorkerExecutorOptions,
): Promise<NodeMap> {
  const matcher = await openMatcher(prepared);
  const executor = new WorkerExecutor(prepared, options);
  await executor.start();
  let outliner: WorkerLink<MapCalls> | undefined;
  return {
    key,
    matcher,
    executor,
    async outline() {
      if (typeof outline !== 'string') return outline;
      void outliner?.close();
      outliner = startMapWorker(options.log);
      return outliner.lastCall('outlineFile', outline);
    },
    async close() {
      await Promise.all([executor.close(), outliner?.close()]);
      setImmediate(collectGarbage);
    },
  };
}

export async function openMapFile(path: string, options: WorkerExecutorOptions): Promise<NodeMap> {
  const datum = await readDatum(path);
  const prepared = await startMapWorker(options.log).lastCall('prepareFile', path);
  return { ...(await openPrepared(prepared, await realpath(path), path, options)), datum };
}

export async function openMapGrid(grid: OccupancyGrid, key: string, options: WorkerExecutorOptions): Promise<NodeMap> {
  const { prepared, outline } = await startMapWorker(options.log).lastCall('prepareGrid', grid);
  return openPrepared(prepared, key, outline, options);
}
