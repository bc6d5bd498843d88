import { naming } from '../../formats/files.js';
import { GRID_NAME } from '../../formats/map-names.js';
import { readWorld } from '../../formats/world/world-file.js';
import { refuseOverwriting } from '../../formats/writing.js';
import { gridOfWorld, pointMapOfWorld } from '../../sim/mapping.js';
import { stderrLog } from '../terminal.js';
import { filesOfMap, filesWrittenTo, type MapKind, type MapOptions, saveMap } from './output.js';

export async function fromWorld(path: string, kind: MapKind, options: MapOptions): Promise<void> {
  const { out, resolution, height, start } = options;
  if (GRID_NAME.test(path)) refuseOverwriting(filesWrittenTo(out), await filesOfMap(path));
  const { world } = await readWorld(path, { log: stderrLog });
  const map = await naming(path, () =>
    kind === 'points'
      ? pointMapOfWorld(world, { spacingMetres: resolution })
      : gridOfWorld(world, { cellMetres: resolution, heightMetres: height, start }),
  );
  await saveMap(out, map);
}
