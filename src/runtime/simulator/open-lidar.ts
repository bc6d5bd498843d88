import { InputError, messageOf } from '../../errors.js';
import type { Log } from '../../log.js';
import { Lidar, type LidarOptions } from '../../sim/lidar.js';
import type { LidarBackend } from '../../sim/tracer.js';
import { probeDevice } from '../devices/probe.js';

// Starting a simulation is not worth a longer wait for a display.
const PROBE_MILLISECONDS = 3000;

export interface OpenLidarOptions extends Omit<LidarOptions, 'tracerOf'> {
  readonly backend: LidarBackend;
  readonly log: Log;
}

export interface OpenedLidar {
  readonly lidar: Lidar;
  close(): Promise<void>;
}

/** `auto` takes GL only where it runs on hardware. `gl` gives GL or an error. The log says which, and why. */
export async function openLidar({ backend, log, ...options }: OpenLidarOptions): Promise<OpenedLidar> {
  let reason = backend === 'raycast' ? 'as asked' : backend === 'auto' ? await reasonAgainstGl() : undefined;
  if (reason === undefined) {
    try {
      const { openGlLidar } = await import('../devices/gl/open-gl-lidar.js');
      const { lidar, context } = await openGlLidar(options);
      log.info(`LiDAR back end: GL on ${context.renderer}, ${backend === 'gl' ? 'as asked' : 'which is hardware'}`);
      return { lidar, close: () => context.close() };
    } catch (error) {
      if (backend === 'gl') throw new InputError(`the GL back end cannot start: ${messageOf(error)}`, { cause: error });
      reason = `since GL cannot start: ${messageOf(error)}`;
    }
  }
  log.info(`LiDAR back end: ray caster, ${reason}`);
  return { lidar: new Lidar(options), close: () => Promise.resolve() };
}

async function reasonAgainstGl(): Promise<string | undefined> {
  if (process.platform === 'linux' && !process.env.DISPLAY) return 'since without a display there is no hardware GL';
  const { kind, detail } = await probeDevice('GL', PROBE_MILLISECONDS);
  if (kind === 'hardware') return undefined;
  return kind === 'software' ? `since GL here is software (${detail}), which is slower` : `since ${detail}`;
}
