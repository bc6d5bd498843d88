import { InputError } from '../errors.js';
import type { Log } from '../log.js';
import { Lidar, type LidarOptions } from '../sim/lidar.js';

export const LIDAR_BACKENDS = ['auto', 'gl', 'raycast'] as const;
export type LidarBackend = (typeof LIDAR_BACKENDS)[number];

export interface OpenLidarOptions extends Omit<LidarOptions, 'tracerOf'> {
  readonly backend: LidarBackend;
  readonly log: Log;
}

export interface OpenedLidar {
  readonly lidar: Lidar;
  close(): Promise<void>;
}

export async function openLidar({ backend, log, ...options }: OpenLidarOptions): Promise<OpenedLidar> {
  if (backend === 'gl') throw new InputError('the GL back end is not available');
  log.info('LiDAR back end: ray caster');
  return { lidar: new Lidar(options), close: () => Promise.resolve() };
}
