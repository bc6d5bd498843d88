// Bags made by other means than the product's own writer. Each holds std_msgs/String messages.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { McapWriter, TempBuffer } from '@mcap/core';
import sqlite from 'node-sqlite3-wasm';
import { openBag } from '../../dist/formats/bag/bag.js';
import { scratchFolder } from './environment.js';
import { bytesOf, packed } from './format-fixtures.js';

export const STRING = 'std_msgs/msg/String';
const TOPICS = ['/a', '/b'];

const sized = (bytes) => bytesOf(packed('u4', Buffer.byteLength(bytes)), bytes);
export const cdrString = (text) => bytesOf(Buffer.from([0, 1, 0, 0]), sized(`${text}\0`));

/** Entries of `{ topic, seconds, text }`, one for each whole second given. */
export const entriesAt = (times, textLength = 20) =>
  times.map((seconds, i) => ({ topic: TOPICS[i % 2], seconds, text: `${seconds}:${i}`.padEnd(textLength, '.') }));

export async function mcapOf(entries, { encode = cdrString, type = STRING, ...options } = {}) {
  const writable = new TempBuffer();
  const writer = new McapWriter({ writable, chunkSize: 200, ...options });
  await writer.start({ profile: 'ros2', library: '' });
  const schemaId = await writer.registerSchema({ name: type, encoding: '', data: new Uint8Array() });
  const ids = {};
  for (const { topic, seconds, text } of entries) {
    ids[topic] ??= await writer.registerChannel({ topic, schemaId, messageEncoding: 'cdr', metadata: new Map() });
    const logTime = BigInt(seconds) * 10n ** 9n;
    await writer.addMessage({ channelId: ids[topic], sequence: 0, logTime, publishTime: 0n, data: encode(text) });
  }
  await writer.end();
  return Buffer.from(writable.get());
}

/** With `crash`, the files as they are while the recorder still has them open, its messages only in the log. */
export function db3Of(entries, { encode = cdrString, crash = false } = {}) {
  const path = join(scratchFolder(), 'bag.db3');
  const database = new sqlite.Database(path);
  database.exec(`PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE; ${crash ? 'PRAGMA journal_mode = WAL;' : ''}
    CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format TEXT);
    CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);
    CREATE INDEX timestamp_idx ON messages (timestamp); BEGIN`);
  for (const topic of TOPICS) database.run("INSERT INTO topics VALUES (NULL, ?, ?, 'cdr')", [topic, STRING]);
  for (const { topic, seconds, text } of entries) {
    const values = [TOPICS.indexOf(topic) + 1, BigInt(seconds) * 10n ** 9n, encode(text)];
    database.run('INSERT INTO messages VALUES (NULL, ?, ?, ?)', values);
  }
  database.exec('COMMIT');
  const files = { db3: readFileSync(path), wal: crash ? readFileSync(`${path}-wal`) : undefined };
  database.close();
  return files;
}

/** With `crash`, it has no index, and a last chunk whose sizes were never filled in. */
export function ros1BagOf(entries, { crash = false } = {}) {
  const fields = (values) => bytesOf(Object.entries(values).map(([name, value]) => sized(bytesOf(`${name}=`, value))));
  const record = (op, header, data) => bytesOf(sized(fields({ op: packed('u1', op), ...header })), sized(data));
  const chunk = (records) => record(5, { compression: 'none', size: packed('u4', records.length) }, records);
  const conn = (topic) => packed('u4', TOPICS.indexOf(topic));
  const connections = TOPICS.map((topic) =>
    record(7, { conn: conn(topic), topic }, fields({ type: 'std_msgs/String' })),
  );
  const messages = entries.map(({ topic, seconds, text }) =>
    record(2, { conn: conn(topic), time: packed('u8', seconds) }, sized(text)),
  );
  const start = (indexOffset) =>
    bytesOf('#ROSBAG V2.0\n', record(3, { index_pos: packed('u8', indexOffset), chunk_count: packed('u4', 1) }, ' '));
  if (crash) {
    const whole = chunk(bytesOf(connections, messages.splice(0, entries.length >> 1)));
    return bytesOf(start(0), whole, chunk(Buffer.alloc(0)), messages);
  }
  const body = chunk(bytesOf(connections, messages));
  const counts = TOPICS.map((name) => [conn(name), packed('u4', entries.filter(({ topic }) => topic === name).length)]);
  const info = { chunk_pos: packed('u8', start(0).length), start_time: packed('u8', 0), count: packed('u4', 2) };
  return bytesOf(start(start(0).length + body.length), body, connections, record(6, info, bytesOf(counts)));
}

/** All that a bag gives on the topics, with its warnings. */
export async function readBag(path, topicNames = TOPICS) {
  const warnings = [];
  const bag = await openBag(path, { log: { warn: (line) => warnings.push(line) } });
  try {
    const messages = [];
    for await (const message of bag.messages(topicNames)) messages.push(message);
    const entries = messages.map(({ topic, logSeconds, message }) => ({
      topic,
      seconds: logSeconds,
      text: message.data,
    }));
    return { topics: bag.topics, files: bag.files, messages, entries, warnings };
  } finally {
    await bag.close();
  }
}
