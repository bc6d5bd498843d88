import { readFileSync } from 'node:fs';
import { CubemapRenderer } from '../../../sim/cubemap/cubemap-renderer.js';
import type { Shaders } from '../../../sim/cubemap/gl-objects.js';
import { Lidar, type LidarOptions } from '../../../sim/lidar.js';
import { type GlContext, openGlContext } from './context.js';

function readShaders(pass: string): Shaders {
  const read = (stage: string): string =>
    readFileSync(new URL(`../../../sim/cubemap/${pass}.${stage}.glsl`, import.meta.url), 'utf8');
  return { vertex: read('vert'), fragment: read('frag') };
}

export async function openGlLidar(options: LidarOptions): Promise<{ lidar: Lidar; context: GlContext }> {
  const shaders = { faces: readShaders('faces'), lookup: readShaders('lookup') };
  const context = await openGlContext();
  try {
    const { gl } = context;
    return {
      lidar: new Lidar({
        ...options,
        tracerOf: (world) => new CubemapRenderer({ gl, shaders, world, spec: options.spec }),
      }),
      context,
    };
  } catch (error) {
    await context.close();
    throw error;
  }
}
