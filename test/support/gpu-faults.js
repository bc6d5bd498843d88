// Loaded before the GPU's process starts, to give real Dawn the faults that the query of this module's URL names.
import { register } from 'node:module';

const faults = new URL(import.meta.url).searchParams;

const override = (type, name, value) => Object.defineProperty(type.prototype, name, { get: () => value });

function hidePackage() {
  const hooks = `export const resolve = (name, context, next) => next(name === 'webgpu' ? './absent.js' : name, context)`;
  register(`data:text/javascript,${encodeURIComponent(hooks)}`);
}

async function alterDawn() {
  const { GPU, GPUAdapterInfo, GPUDevice, GPUSupportedLimits } = (await import('webgpu')).globals;
  if (faults.has('no-adapter')) GPU.prototype.requestAdapter = async () => null;
  if (faults.has('hardware')) override(GPUAdapterInfo, 'isFallbackAdapter', false);
  if (faults.has('software')) override(GPUAdapterInfo, 'isFallbackAdapter', true);
  if (faults.has('small')) override(GPUSupportedLimits, 'maxStorageBufferBindingSize', 4096);

  const { createCommandEncoder } = GPUDevice.prototype;
  let rounds = 0;
  GPUDevice.prototype.createCommandEncoder = function () {
    const encoder = createCommandEncoder.call(this);
    if (++rounds < Number(faults.get('round') ?? 1)) return encoder;
    if (faults.has('lost')) this.destroy();
    if (faults.has('refused')) encoder.popDebugGroup();
    if (faults.has('crash')) process.kill(process.pid, 'SIGKILL');
    if (faults.has('hang')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
    return encoder;
  };
}

if (process.argv[1]?.endsWith('device-main.js')) await (faults.has('no-package') ? hidePackage() : alterDawn());
