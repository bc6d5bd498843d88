// The localizer node for a real robot: its map in workers, its pose on disk, and its parameters open to change.
import { availableParallelism } from 'node:os';
import { InputError } from '../errors.js';
import type { Bus, BusNode, Handle } from '../nodes/bus.js';
import { LocalizerNode, type LocalizerNodeOptions } from '../nodes/localizer/localizer-node.js';
import {
  CHANGED_IN_PLACE,
  type LocalizerParameters,
  readLocalizerParameters,
} from '../nodes/localizer/localizer-parameters.js';
import type { GridOpener, NodeMap } from '../nodes/localizer/localizer-ports.js';
import { openMapFile, openMapGrid } from './maps/live-map.js';
import { SavedPoseFile, savedPosePath } from './saved-pose.js';
import { NO_GPU_FOR_GRIDS } from './search/searcher.js';
import type { WorkerExecutorOptions } from './search/worker-executor.js';

function searchOptions({ log }: Bus, parameters: LocalizerParameters): WorkerExecutorOptions {
  if (parameters.search_backend === 'gpu' && !parameters.map_file)
    throw new InputError(`search_backend is gpu and there is no map_file, but ${NO_GPU_FOR_GRIDS}`);
  const threads = parameters.search_threads || Math.max(1, availableParallelism() - 1);
  return { threads, backend: parameters.search_backend, deadlineMs: 1000 * parameters.search_deadline, log };
}

const openFile = async (bus: Bus, parameters: LocalizerParameters): Promise<NodeMap | undefined> =>
  parameters.map_file ? openMapFile(parameters.map_file, searchOptions(bus, parameters)) : undefined;

/** A file's map outlives the node that it is lent to. */
const lent = (map: NodeMap): NodeMap => ({ ...map, close: () => Promise.resolve() });

class LiveLocalizer implements BusNode {
  private node: LocalizerNode;
  private readonly changes: Handle;
  private changing: Promise<unknown> = Promise.resolve();
  private isActive = false;

  constructor(
    private readonly bus: Bus,
    private parameters: LocalizerParameters,
    private fileMap: NodeMap | undefined,
  ) {
    this.node = this.openNode(parameters, fileMap);
    this.changes = bus.onParameters((overrides) => (this.changing = this.change(overrides)));
  }

  activate(): void {
    this.isActive = true;
    this.node.activate();
  }

  deactivate(): void {
    this.isActive = false;
    this.node.deactivate();
  }

  async close(): Promise<void> {
    this.changes.close();
    await this.changing.catch(() => {});
    await this.node.close().finally(() => this.fileMap?.close());
  }

  private openNode(
    parameters: LocalizerParameters,
    fileMap?: NodeMap,
    inherited?: LocalizerNodeOptions['inherited'],
  ): LocalizerNode {
    const { bus } = this;
    const search = searchOptions(bus, parameters);
    const openGrid: GridOpener = (grid, key) => openMapGrid(grid, key, search);
    const path = parameters.saved_pose_filepath
      ? `${parameters.saved_pose_filepath}.json`
      : savedPosePath(bus.nodeName);
    const poseStore = parameters.save_pose_rate > 0 ? new SavedPoseFile(path, bus.log) : undefined;
    const node = new LocalizerNode({ bus, parameters, map: fileMap ? lent(fileMap) : openGrid, poseStore, inherited });
    if (this.isActive) node.activate();
    return node;
  }

  private async change(parameterOverrides: Bus['parameterOverrides']): Promise<void> {
    const { bus, parameters: before, fileMap: oldMap } = this;
    const quiet = { info() {}, warn() {}, error() {} };
    let declare = (): void => {};
    const declareParameters: Bus['declareParameters'] = (descriptors) =>
      (declare = () => bus.declareParameters(descriptors));
    const parameters = readLocalizerParameters({ parameterOverrides, declareParameters, log: quiet });
    const names = Object.keys(parameters) as (keyof LocalizerParameters)[];
    const changed = names.filter((name) => String(parameters[name]) !== String(before[name]));
    const fileMap = changed.includes('map_file') ? await openFile(bus, parameters) : oldMap;
    const isInPlace =
      changed.every((name) => CHANGED_IN_PLACE.test(name)) &&
      !fileMap === !oldMap &&
      parameters.save_pose_rate > 0 === before.save_pose_rate > 0;
    try {
      if (!isInPlace)
        await this.restart(
          parameters,
          fileMap,
          !changed.some((name) => /^(base|global)_frame_id|^map_(file|topic)/.test(name)),
        );
      else if (fileMap && fileMap !== oldMap) await this.node.replaceMap(lent(fileMap));
    } catch (error) {
      if (fileMap !== oldMap) await fileMap?.close();
      throw error;
    }
    this.node.setParameters((this.parameters = parameters));
    this.fileMap = fileMap;
    declare();
    if (fileMap !== oldMap) await oldMap?.close();
  }

  private async restart(
    parameters: LocalizerParameters,
    fileMap: NodeMap | undefined,
    keepsPose: boolean,
  ): Promise<void> {
    const mapFromBase = this.node.trustedPose;
    await this.node.close();
    try {
      this.node = this.openNode(parameters, fileMap, keepsPose ? { mapFromBase } : {});
    } catch (error) {
      this.node = this.openNode(this.parameters, this.fileMap, { mapFromBase });
      throw error;
    }
  }
}

/** With a `map_file`, it resolves once that is ready; the thread stays free meanwhile. */
export async function createLocalizerNode(bus: Bus): Promise<BusNode> {
  const parameters = readLocalizerParameters(bus);
  const fileMap = await openFile(bus, parameters);
  try {
    return new LiveLocalizer(bus, parameters, fileMap);
  } catch (error) {
    await fileMap?.close();
    throw error;
  }
}
