import { probeDevice } from '../../dist/runtime/devices/probe.js';
import { IN_CI } from '../../scripts/setup/commands.js';
import { describeUnless } from './environment.js';

const probe = IN_CI ? undefined : await probeDevice('WebGPU');

/** A suite that needs an adapter, of any kind. In CI it is never skipped. */
export const describeWithGpu = (title, body) =>
  describeUnless(probe?.kind === 'none' && `there is no WebGPU adapter: ${probe.detail}`, title, body);

/** The GPU's process, if `work` starts one, meets these faults of gpu-faults.js. */
export async function withFaults(faults, work) {
  const before = process.env.NODE_OPTIONS ?? '';
  process.env.NODE_OPTIONS = `${before} --import ${new URL(`gpu-faults.js?${faults.join('&')}`, import.meta.url)}`;
  try {
    return await work();
  } finally {
    process.env.NODE_OPTIONS = before;
  }
}
