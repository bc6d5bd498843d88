import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const SOFTWARE_RENDERERS = /llvmpipe|softpipe|swrast|swiftshader|software|basic render/i;
const PROBE_MILLISECONDS = 60_000;

export interface GlProbe {
  readonly kind: 'hardware' | 'software' | 'none';
  /** The renderer's name, or why there is none. */
  readonly detail: string;
}

/** Tries GL in a process of its own, since a broken driver or display crashes or hangs whoever loads it. */
export function probeGl(timeoutMilliseconds = PROBE_MILLISECONDS): Promise<GlProbe> {
  const script = fileURLToPath(new URL('probe-main.js', import.meta.url));
  return new Promise((resolve) => {
    execFile(process.execPath, [script], { timeout: timeoutMilliseconds }, (error, stdout) => {
      const detail = stdout.trim().split('\n').at(-1) || (error?.killed ? 'GL did not answer in time' : 'GL crashed');
      resolve({ kind: error ? 'none' : SOFTWARE_RENDERERS.test(detail) ? 'software' : 'hardware', detail });
    });
  });
}
