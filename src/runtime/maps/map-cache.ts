import { isFolder, naming } from '../../formats/files.js';
import { readMap } from '../../formats/map-file.js';
import { CLOUD_NAME } from '../../formats/map-names.js';
import type { Log } from '../../log.js';
import { type PreparedMap, prepareMap } from '../../matching/prepared-map.js';

/** Point maps come from the disk cache where they can. A grid is quicker to prepare than to read back. */
export async function loadPreparedMap(path: string, { log }: { log: Log }): Promise<PreparedMap> {
  const prepare = async (): Promise<PreparedMap> => {
    const source = await readMap(path);
    return naming(path, () => prepareMap(source));
  };
  if (!(await isFolder(path)) && !CLOUD_NAME.test(path)) return prepare();
  return (await import('./point-map-cache.js')).throughCache(path, prepare, log);
}
