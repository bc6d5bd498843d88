import { InputError } from '../../errors.js';
import { causeOf } from '../../formats/files.js';

/** Not a literal in the import, so that the build does not need the optional package. */
const PACKAGE: string = 'webgpu';

export interface OpenedAdapter {
  /** Keep it for as long as the adapter is in use: Dawn crashes if it is collected. */
  readonly gpu: GPU;
  readonly adapter: GPUAdapter;
  readonly name: string;
}

/** The machine's fastest adapter. A broken driver can crash this process, which `probeDevice('WebGPU')` finds out safely. */
export async function openAdapter(): Promise<OpenedAdapter> {
  const dawn = (await import(PACKAGE).catch((error: NodeJS.ErrnoException) => {
    const why = error.code === 'ERR_MODULE_NOT_FOUND' ? 'is not installed' : `does not load (${causeOf(error)})`;
    throw new InputError(`the optional npm package webgpu ${why}`);
  })) as { create(flags: string[]): GPU };
  const gpu = dawn.create([]);
  const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) throw new InputError('no Vulkan, Metal or Direct3D 12 driver offers an adapter');
  const { device, description, isFallbackAdapter } = adapter.info;
  return {
    gpu,
    adapter,
    name: `${[device, description].filter(Boolean).join(', ')}${isFallbackAdapter ? ' (software)' : ''}`,
  };
}
