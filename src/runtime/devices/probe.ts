// Tries native code in a process of its own, since a broken driver or addon crashes or hangs whoever loads it.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export type ProbeName = 'GL' | 'WebGPU' | 'ROS 2';

const SOFTWARE_RENDERERS = /llvmpipe|lavapipe|softpipe|swrast|swiftshader|software|basic render/i;
const PROBE_MILLISECONDS = 60_000;

export interface ProbeAnswer {
  readonly works: boolean;
  /** What was found, or why nothing was. */
  readonly detail: string;
}

export interface DeviceProbe extends Pick<ProbeAnswer, 'detail'> {
  readonly kind: 'hardware' | 'software' | 'none';
}

export function probe(name: ProbeName, timeout = PROBE_MILLISECONDS): Promise<ProbeAnswer> {
  const script = fileURLToPath(new URL('probe-main.js', import.meta.url));
  return new Promise((resolve) => {
    execFile(process.execPath, [script, name], { timeout, killSignal: 'SIGKILL' }, (error, stdout) => {
      const said = error?.signal ? '' : stdout.trim().split('\n').at(-1);
      resolve({ works: !error, detail: said || `${name} ${error?.killed ? 'did not answer in time' : 'crashed'}` });
    });
  });
}

export async function probeDevice(name: 'GL' | 'WebGPU', timeoutMilliseconds?: number): Promise<DeviceProbe> {
  const { works, detail } = await probe(name, timeoutMilliseconds);
  return { kind: !works ? 'none' : SOFTWARE_RENDERERS.test(detail) ? 'software' : 'hardware', detail };
}
