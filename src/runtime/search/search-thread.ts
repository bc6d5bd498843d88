import { parentPort, workerData } from 'node:worker_threads';
import { Arena } from '../../kernels/arena.js';
import { workspaceOn } from '../../map/points/voxel-table.js';
import { servePatches } from '../../matching/points/patch-pool.js';
import type { SearchThreadData } from './search-threads.js';

const { memory, slot } = workerData as SearchThreadData;
const space = workspaceOn(new Arena(memory));
parentPort?.postMessage('ready');
servePatches(space, slot);
