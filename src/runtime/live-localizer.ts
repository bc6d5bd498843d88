import { availableParallelism } from 'node:os';
import { InputError } from '../errors.js';
import type { Bus, BusNode } from '../nodes/bus.js';
import { LocalizerNode } from '../nodes/localizer/localizer-node.js';
import { readLocalizerParameters } from '../nodes/localizer/localizer-parameters.js';
import type { GridOpener } from '../nodes/localizer/localizer-ports.js';
import { openMapFile, openMapGrid } from './maps/live-map.js';
import { SavedPoseFile, savedPosePath } from './saved-pose.js';
import { NO_GPU_FOR_GRIDS } from './search/searcher.js';

/** The node for a real robot. With a `map_file`, it resolves once that is ready; the thread stays free meanwhile. */
export async function createLocalizerNode(bus: Bus): Promise<BusNode> {
  const { log, nodeName } = bus;
  const parameters = readLocalizerParameters(bus);
  if (parameters.search_backend === 'gpu' && !parameters.map_file) {
    throw new InputError(`search_backend is gpu and there is no map_file, but ${NO_GPU_FOR_GRIDS}`);
  }
  const search = {
    threads: parameters.search_threads || Math.max(1, availableParallelism() - 1),
    backend: parameters.search_backend,
    deadlineMs: 1000 * parameters.search_deadline,
    log,
  };
  const openGrid: GridOpener = (grid, key) => openMapGrid(grid, key, search);
  const map = parameters.map_file ? await openMapFile(parameters.map_file, search) : openGrid;
  const poseStore = parameters.save_pose_rate > 0 ? new SavedPoseFile(savedPosePath(nodeName), log) : undefined;
  try {
    return new LocalizerNode({ bus, parameters, map, poseStore });
  } catch (error) {
    if (typeof map !== 'function') await map.close();
    throw error;
  }
}
