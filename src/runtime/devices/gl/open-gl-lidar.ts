import { readFileSync } from 'node:fs';
import { CubemapRenderer } from '../../../sim/cubemap/cubemap-renderer.js';
import type { Shaders } from '../../../sim/cubemap/gl-objects.js';
import { Trial } from '../../../sim/cubemap/trial.js';
import { Lidar, type LidarOptions } from '../../../sim/lidar.js';
import type { Tracer } from '../../../sim/tracer.js';
import type { World } from '../../../sim/world.js';
import { type GlContext, openGlContext } from './context.js';

function readShaders(pass: string): Shaders {
  const read = (stage: string): string =>
    readFileSync(new URL(`../../../sim/cubemap/${pass}.${stage}.glsl`, import.meta.url), 'utf8');
  return { vertex: read('vert'), fragment: read('frag') };
}

export interface GlLidar {
  readonly lidar: Lidar;
  readonly context: GlContext;
  /** How it differs from the ray caster, if by more than a sound driver would. */
  readonly fault?: string;
  /** Measures a sweep on it and on the ray caster. */
  readonly race: () => { glMs: number; casterMs: number };
}

export async function openGlLidar(options: LidarOptions): Promise<GlLidar> {
  const shaders = { faces: readShaders('faces'), lookup: readShaders('lookup') };
  const context = await openGlContext();
  try {
    const { spec } = options;
    const trials: Trial[] = [];
    const tracerOf = (world: World): Tracer => {
      const renderer = new CubemapRenderer({ gl: context.gl, shaders, world, spec });
      trials.push(new Trial(renderer, world, spec));
      return renderer;
    };
    const lidar = new Lidar({ ...options, tracerOf });
    const fault = trials.map((trial) => trial.fault()).find(Boolean);
    const sweepMs = (of: 'tracer' | 'caster'): number => trials.reduce((sum, trial) => sum + trial.sweepMs(of), 0);
    return { lidar, context, fault, race: () => ({ glMs: sweepMs('tracer'), casterMs: sweepMs('caster') }) };
  } catch (error) {
    await context.close();
    throw error;
  }
}
