// rosbag2's SQLite storage.
import { chmodSync, copyFileSync, existsSync, realpathSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type * as Sqlite from 'node-sqlite3-wasm';
import { InputError } from '../../errors.js';
import { require } from '../commonjs.js';
import { causeOf, type InputFile } from '../files.js';
import { type Block, type Channel, CUT_OFF, DAMAGED, type Defer, type Storage } from './storage.js';

const { Database } = require('node-sqlite3-wasm') as typeof Sqlite;

const BLOCK_ROWS = 1024;
const NEXT_ROWS = 'FROM messages WHERE id > ? ORDER BY id LIMIT ?';
const LIST = `SELECT id, topic_id, timestamp / 1e9 AS seconds ${NEXT_ROWS}`;

/** With `withData`, it also fails on a row whose bytes are not all there. */
const surveyQuery = (withData: boolean): string =>
  `SELECT topic_id, count(*) AS count, min(timestamp) / 1e9 AS seconds, max(id) AS lastId, count(tail)
  FROM (SELECT id, topic_id, timestamp, ${withData ? 'substr(data, -1)' : 'NULL'} AS tail ${NEXT_ROWS}) GROUP BY topic_id`;

type Row = Record<string, unknown>;

/**
 * SQLite keeps its locks, and recovers a crashed recording, beside the file that it is given.
 * So it is given a link in `scratchFolder`, with a copy of the write-ahead log.
 */
export async function openDb3(
  { path, file }: { path: string; file: InputFile },
  scratchFolder: string,
  defer: Defer,
): Promise<Storage> {
  const [source, link] = [realpathSync(path), join(scratchFolder, 'link.db3')];
  const header = Buffer.concat([file.read(0, 32)], 32);
  const pageBytes = header.readUInt16BE(16) === 1 ? 1 << 16 : header.readUInt16BE(16);
  const tornBytes = file.size % pageBytes;
  // SQLite would fill a torn last page with zeros, and pass them off as part of a message.
  if (tornBytes > 0) copyStart(source, link, file.size - tornBytes);
  else symlinkSync(source, link);
  const hasLog = existsSync(`${source}-wal`);
  if (hasLog) copyStart(`${source}-wal`, `${link}-wal`);
  const database = new Database(link, { readOnly: true });
  defer(() => database.close());

  const channels = new Map<number, Channel>();
  const cutOff = tornBytes > 0 || (!hasLog && pageBytes * header.readUInt32BE(28) > file.size);
  try {
    // The first lets a log be read without shared memory; the second lets a cut-off file be read at all.
    database.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA writable_schema = ON');
    // Each page is read about once, and a split bag has many databases open.
    database.exec('PRAGMA cache_size = 32');
    for (const row of database.all('SELECT id, name, type, serialization_format FROM topics') as Row[]) {
      const [topic, type, encoding] = [row.name, row.type, row.serialization_format].map(String);
      channels.set(Number(row.id), { topic, type, encoding, count: 0 });
    }
  } catch (error) {
    throw new InputError(
      cutOff ? 'is cut off before its list of topics' : `is not a rosbag2 database: ${causeOf(error)}`,
    );
  }
  const { blocks, whole } = await survey(database, surveyQuery(cutOff), channels, defer);
  return { channels: [...channels.values()], blocks, flaw: cutOff ? CUT_OFF : whole ? undefined : DAMAGED };
}

function copyStart(source: string, copy: string, length?: number): void {
  copyFileSync(source, copy);
  chmodSync(copy, 0o600);
  if (length !== undefined) truncateSync(copy, length);
}

/** Splits the rows into blocks, up to the first that can't be read. The index by time is no use in a cut-off file. */
async function survey(
  database: Sqlite.Database,
  query: string,
  channels: Map<number, Channel>,
  defer: Defer,
): Promise<{ blocks: Block[]; whole: boolean }> {
  const bytesOf = blobReader(database, defer);
  const blocks: Block[] = [];
  for (let lastId = -1, rows = BLOCK_ROWS; rows > 0; await setImmediate()) {
    let groups: Row[];
    try {
      groups = database.all(query, [lastId, rows]);
    } catch {
      rows >>= 1;
      continue;
    }
    if (groups.length === 0) return { blocks, whole: true };
    const afterId = lastId;
    const count = groups.reduce((sum, group) => sum + Number(group.count), 0);
    lastId = Math.max(...groups.map((group) => Number(group.lastId)));
    if (!(lastId > afterId)) break;
    for (const group of groups) {
      const channel = channels.get(Number(group.topic_id));
      if (channel) channel.count += Number(group.count);
    }
    blocks.push({
      startSeconds: Math.min(...groups.map((group) => Number(group.seconds))),
      read: (wanted) =>
        (database.all(LIST, [afterId, count]) as Row[]).flatMap(({ id, topic_id, seconds }) => {
          const channel = channels.get(Number(topic_id));
          if (!channel || !wanted.has(channel)) return [];
          return { channel, logSeconds: Number(seconds), bytes: () => bytesOf(Number(id)) };
        }),
    });
  }
  return { blocks, whole: false };
}

function blobReader(database: Sqlite.Database, defer: Defer): (id: number) => Uint8Array {
  let statement: Sqlite.Statement | undefined;
  const discard = (): void => {
    const used = statement;
    statement = undefined;
    used?.finalize();
  };
  defer(discard);
  return (id) => {
    try {
      const data = (statement ??= database.prepare('SELECT data FROM messages WHERE id = ?')).get(id)?.data;
      if (data instanceof Uint8Array) return data;
      throw new Error('a message has no data');
    } catch (error) {
      // A statement that has failed can't be run again.
      discard();
      throw error;
    }
  };
}
