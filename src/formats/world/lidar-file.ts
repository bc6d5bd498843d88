import { extname } from 'node:path';
import { InputError } from '../../errors.js';
import { LIDAR_PRESETS } from '../../sim/lidar-presets.js';
import type { LidarSpec } from '../../sim/lidar-spec.js';
import { SDF_EXTENSIONS, YAML_EXTENSIONS } from './world-file.js';

/** Takes a preset's name, a YAML file, or an SDF file, of which `file.sdf#name` chooses one sensor. */
export async function readLidar(presetOrPath: string): Promise<LidarSpec> {
  const preset = presetOrPath.toLowerCase();
  if (Object.hasOwn(LIDAR_PRESETS, preset)) return LIDAR_PRESETS[preset];
  if (YAML_EXTENSIONS.includes(extname(preset))) return (await import('./lidar-yaml.js')).readLidarYaml(presetOrPath);
  const [, path, sensorName] = /^(.*?)(?:#([^#./]+))?$/s.exec(presetOrPath) as (string | undefined)[];
  if (path && SDF_EXTENSIONS.includes(extname(path).toLowerCase())) {
    return (await import('./sdf-world.js')).readSdfLidar(path, sensorName);
  }
  const presets = Object.keys(LIDAR_PRESETS).join(', ');
  throw new InputError(`${presetOrPath}: not a LiDAR; give a .yaml or .sdf file, or one of ${presets}`);
}
