import { InputError, messageOf } from '../../errors.js';
import type { Log } from '../../log.js';
import { Lidar, type LidarOptions } from '../../sim/lidar.js';
import type { LidarSpec } from '../../sim/lidar-spec.js';
import type { LidarBackend } from '../../sim/tracer.js';
import type { GlLidar } from '../devices/gl/open-gl-lidar.js';
import { probeDevice } from '../devices/probe.js';

// Starting a simulation is not worth a longer wait for a display.
const PROBE_MILLISECONDS = 3000;
// The ray caster is exact, and a close race would go either way from run to run, and change what a seed gives.
const LEAST_GL_GAIN = 1.5;

export interface OpenLidarOptions extends Omit<LidarOptions, 'tracerOf'> {
  readonly backend: LidarBackend;
  readonly log: Log;
}

export interface OpenedLidar {
  readonly lidar: Lidar;
  close(): Promise<void>;
}

/** `auto` takes GL only where it is hardware, right and faster. `gl` gives GL or an error. The log says which, and why. */
export async function openLidar({ backend, log, ...options }: OpenLidarOptions): Promise<OpenedLidar> {
  let reason =
    backend === 'raycast' ? 'as asked' : backend === 'auto' ? await reasonAgainstGl(options.spec) : undefined;
  if (reason === undefined) {
    let opened: GlLidar | undefined;
    try {
      opened = await (await import('../devices/gl/open-gl-lidar.js')).openGlLidar(options);
      const { lidar, context, fault } = opened;
      if (fault) log.warn(`GL on ${context.renderer} gives wrong scans: ${fault}.`);
      const { takesGl, why } = backend === 'gl' ? { takesGl: true, why: 'as asked' } : judge(opened);
      if (takesGl) {
        log.info(`LiDAR back end: GL on ${context.renderer}, ${why}`);
        return { lidar, close: () => context.close() };
      }
      reason = why;
    } catch (error) {
      if (backend === 'gl') throw new InputError(`the GL back end cannot start: ${messageOf(error)}`, { cause: error });
      reason = `since GL cannot start: ${messageOf(error)}`;
    }
    await opened?.context.close();
  }
  log.info(`LiDAR back end: ray caster, ${reason}`);
  return { lidar: new Lidar(options), close: () => Promise.resolve() };
}

async function reasonAgainstGl({ elevations }: LidarSpec): Promise<string | undefined> {
  // NVIDIA's driver can be told to render for an Xvfb.
  if (process.platform === 'linux' && !process.env.DISPLAY && process.env.__GLX_VENDOR_LIBRARY_NAME !== 'nvidia')
    return 'since without a display there is no hardware GL';
  if (elevations.count === 1) return 'since it is faster for a 2D sensor';
  const { kind, detail } = await probeDevice('GL', PROBE_MILLISECONDS);
  if (kind === 'hardware') return undefined;
  return kind === 'software' ? `since GL here is software (${detail}), which is slower` : `since ${detail}`;
}

function judge({ fault, race }: GlLidar): { takesGl: boolean; why: string } {
  if (fault) return { takesGl: false, why: 'since GL failed its check' };
  const { glMs, casterMs } = race();
  return {
    takesGl: LEAST_GL_GAIN * glMs < casterMs,
    why: `since a sweep takes ${glMs.toFixed(1)} ms on GL and ${casterMs.toFixed(1)} ms on the ray caster`,
  };
}
