// Reads and prepares one map off the node's thread. Ending the worker gives back all that it took.
import { readMap } from '../../formats/map-file.js';
import type { OccupancyGrid } from '../../map/map-source.js';
import { outlineOf } from '../../map/outline.js';
import { prepareMap } from '../../matching/prepared-map.js';
import { serve } from '../worker-link.js';
import { loadPreparedMap } from './map-cache.js';

const OUTLINE_POINTS = 300_000;

const calls = {
  prepareFile: (path: string) => loadPreparedMap(path, { log: parentLog }),
  outlineFile: async (path: string) => outlineOf(await readMap(path), OUTLINE_POINTS),
  prepareGrid: async (grid: OccupancyGrid) => ({
    prepared: await prepareMap(grid),
    outline: outlineOf(grid, OUTLINE_POINTS),
  }),
};

export type MapCalls = typeof calls;

const parentLog = serve(calls);
