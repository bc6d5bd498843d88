// Prepared point maps on disk, named by the content of their source files. An entry is a line of JSON, the map's
// memory as it is, and a CRC-32 of both.
import { createHash } from 'node:crypto';
import { open, readdir, rm, stat, utimes } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { messageOf } from '../../errors.js';
import { checkedPointCount, cloudFiles } from '../../formats/cloud-file.js';
import { causeOf, naming, withInputFile } from '../../formats/files.js';
import { writeFiles } from '../../formats/writing.js';
import { Arena } from '../../kernels/arena.js';
import type { Log } from '../../log.js';
import { LAYOUT_VERSION, type PreparedPointMap } from '../../map/point-map.js';
import type { PreparedMap } from '../../matching/prepared-map.js';

const MAX_CACHE_BYTES = 2 * 2 ** 30;
const MAX_HEADER_BYTES = 1 << 14;
const CHUNK_BYTES = 1 << 20;
const PARALLEL_READS = 4;
/** An entry, or the part of one that a killed process left. */
const ENTRY_NAME = /^\.?[0-9a-f]{64}\.pointmap(\.\w+\.part)?$/;

interface Header {
  readonly version: number;
  readonly key: string;
  readonly map: Omit<PreparedPointMap, 'memory'>;
}

export const cacheFolder = (): string => join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'scanlock');

/** Nothing that goes wrong with the cache is worse than a wait. */
export async function throughCache(
  path: string,
  prepare: () => Promise<PreparedMap>,
  log: Log,
  maxBytes = MAX_CACHE_BYTES,
): Promise<PreparedMap> {
  const before = await versionOf(path);
  // Hashing gigabytes would put off the refusal.
  await checkedPointCount(path);
  const key = await hashFiles(await cloudFiles(path));
  const entry = join(cacheFolder(), `${key}.pointmap`);
  try {
    const map = await readEntry(entry, key);
    await utimes(entry, new Date(), new Date()).catch(() => undefined);
    return map;
  } catch (error) {
    const isAbsent = ['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '');
    if (!isAbsent) log.info(`preparing ${path} again, since its cached copy can't be used: ${causeOf(error)}`);
  }
  const map = await prepare();
  try {
    // A map that was saved again meanwhile is not the one that the key names.
    if (map.kind === 'points' && (await versionOf(path)) === before) {
      writeEntry(entry, key, map);
      await evictOldest(entry, maxBytes);
    }
  } catch (error) {
    log.warn(`the prepared map is not cached, so the next start will be as slow: ${messageOf(error)}`);
  }
  return map;
}

/** Two saves within one tick of the file system's clock have one time, so the size counts too. */
async function versionOf(path: string): Promise<string> {
  const stats = await Promise.all((await cloudFiles(path)).map((file) => naming(file, () => stat(file))));
  return stats.map(({ ctimeMs, size }) => `${ctimeMs} ${size}`).join();
}

async function hashFiles(files: string[]): Promise<string> {
  const hash = createHash('sha256');
  for (const path of files) {
    await withInputFile(path, (file) => {
      hash.update(`${file.size}\n`);
      for (let offset = 0; offset < file.size; offset += CHUNK_BYTES) hash.update(file.read(offset, CHUNK_BYTES));
    });
  }
  return hash.digest('hex');
}

function writeEntry(entry: string, key: string, { memory, ...map }: PreparedPointMap): void {
  const line = Buffer.from(`${JSON.stringify({ version: LAYOUT_VERSION, key, map } satisfies Header)}\n`);
  const bytes = new Arena(memory).view(Uint8Array, map.extent.address, map.extent.bytes);
  const check = Buffer.alloc(4);
  check.writeUInt32LE(crc32(bytes, crc32(line)));
  writeFiles({ [entry]: [line, bytes, check] });
}

async function readEntry(entry: string, key: string): Promise<PreparedPointMap> {
  const file = await open(entry);
  try {
    const { size } = await file.stat();
    const start = (await file.read(Buffer.alloc(MAX_HEADER_BYTES), 0, MAX_HEADER_BYTES, 0)).buffer;
    const line = start.subarray(0, start.indexOf('\n') + 1);
    const header = parseHeader(line);
    if (header.version !== LAYOUT_VERSION) throw new Error('another version wrote it');
    const { address, bytes: length } = header.map.extent;
    if (header.key !== key || size !== line.length + length + 4) throw new Error('it is damaged');

    const arena = new Arena();
    const bytes = arena.array(Uint8Array, length + 4);
    const share = Math.ceil(bytes.length / PARALLEL_READS);
    await Promise.all(
      Array.from({ length: PARALLEL_READS }, (_, i) => {
        const part = bytes.subarray(i * share, (i + 1) * share);
        return file.read(part, 0, part.length, line.length + i * share);
      }),
    );
    const check = Buffer.from(bytes.subarray(length)).readUInt32LE();
    if (bytes.byteOffset !== address || check !== crc32(bytes.subarray(0, length), crc32(line))) {
      throw new Error('it is damaged');
    }
    return { ...header.map, memory: arena.memory };
  } finally {
    await file.close();
  }
}

function parseHeader(line: Buffer): Header {
  try {
    return JSON.parse(line.toString()) as Header;
  } catch {
    throw new Error('it is damaged');
  }
}

/** Removes the entries that were used longest ago, but never `newest`. */
async function evictOldest(newest: string, maxBytes: number): Promise<void> {
  const paths = (await readdir(cacheFolder()))
    .filter((name) => ENTRY_NAME.test(name))
    .map((name) => join(cacheFolder(), name));
  // Another process may be evicting too.
  const entries = await Promise.all(
    paths.map((path) =>
      stat(path).then(
        ({ size, mtimeMs }) => [{ path, size, mtimeMs }],
        () => [],
      ),
    ),
  );
  let total = 0;
  for (const { path, size } of entries.flat().sort((a, b) => b.mtimeMs - a.mtimeMs)) {
    total += size;
    if (total > maxBytes && path !== newest) await rm(path, { force: true });
  }
}
