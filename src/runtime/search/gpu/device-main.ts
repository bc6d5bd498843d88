// The process that holds the GPU, run by device-process.ts.
import { openAdapter, type OpenedAdapter } from '../../devices/webgpu-adapter.js';
import { serveRpc } from '../../rpc.js';
import { checked, type DeviceBatch, DeviceSearch } from './device-search.js';

let opened: OpenedAdapter;
let device: GPUDevice;
let search: DeviceSearch;

const calls = {
  async findAdapter(): Promise<{ name: string; isSoftware: boolean; maxBufferBytes: number }> {
    const { adapter, name } = (opened = await openAdapter());
    const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
    device = await adapter.requestDevice({ requiredLimits: { maxBufferSize, maxStorageBufferBindingSize } });
    void device.lost.then(({ message }) => send('lost', message));
    const maxBufferBytes = Math.min(maxBufferSize, maxStorageBufferBindingSize);
    return { name, isSoftware: opened.adapter.info.isFallbackAdapter, maxBufferBytes };
  },
  async compile(frontierNodes: number): Promise<void> {
    search = await checked(device, () => new DeviceSearch(device, frontierNodes));
  },
  addTier: (partBytes: number[]) => checked(device, () => search.addTier(partBytes)),
  writeTier: (...input: Parameters<DeviceSearch['writeTier']>) =>
    checked(device, () => {
      search.writeTier(...input);
      // Until then Dawn keeps a copy of the bytes.
      device.queue.submit([]);
      return device.queue.onSubmittedWorkDone();
    }),
  run: (batch: DeviceBatch) => checked(device, () => search.run(batch)),
};

export type DeviceCalls = typeof calls;
export interface DeviceEvents {
  lost(why: string): void;
}

const send = serveRpc<DeviceEvents>(
  { post: (message) => process.send?.(message), on: (receive) => process.on('message', receive) },
  calls,
);
// Ctrl-C at a terminal comes here too, and it is for the parent to act on.
process.on('SIGINT', () => {});
process.on('disconnect', () => process.exit());
