import { naming } from '../formats/files.js';
import { readMap } from '../formats/map-file.js';
import type { Log } from '../log.js';
import { type PreparedMap, prepareMap } from '../matching/prepared-map.js';

export async function loadPreparedMap(path: string, _options: { log: Log }): Promise<PreparedMap> {
  const source = await readMap(path);
  return naming(path, () => prepareMap(source));
}
