// MCAP files and ROS 1 bags are both a run of records, most of them packed in chunks, then an index.
// This reads either one: by its index, or where a crash left none, by walking the records.
import { setImmediate } from 'node:timers/promises';
import type { InputFile } from '../files.js';
import { MAX_RECORD_BYTES } from '../limits.js';
import {
  type Block,
  type Channel,
  CUT_OFF,
  DAMAGED,
  OverLimitError,
  oversizedRecord,
  type Storage,
  type StoredMessage,
} from './storage.js';

/** Gives `length` bytes from a record's `offset`, or fewer where the data ends. */
export type Peek = (offset: number, length: number) => Buffer;

export interface RecordFormat {
  /** By the file's own ids. */
  readonly channels: Map<number, Channel>;
  readonly firstRecordOffset: number;
  /** Undefined or an error where the index is missing or unusable. Fills `channels`, with their counts. */
  readIndex(file: InputFile): { offset: number; startSeconds: number }[] | undefined;
  /** The kind and whole length of a record, or undefined if it is cut off too early to tell. */
  measure(peek: Peek): { kind: 'chunk' | 'content' | 'other' | 'end'; length: number } | undefined;
  /** A chunk's records. Of a cut-off chunk, as many as can be had. */
  unpack(chunk: Buffer): Promise<Buffer>;
  /** Takes in a content record: notes a channel, or returns a message. */
  parse(record: Buffer): StoredMessage | undefined;
}

/** Messages outside any chunk are read in runs of about this size. */
const RUN_BYTES = 1 << 20;
const ZEROS = Buffer.alloc(10);

export async function openRecordFile(file: InputFile, format: RecordFormat): Promise<Storage> {
  const index = indexOrNone(file, format);
  if (!index) return walk(file, format);
  const blocks = index.map(({ offset, startSeconds }) => blockOf(startSeconds, () => readChunk(file, format, offset)));
  return { channels: [...format.channels.values()], blocks };
}

function indexOrNone(file: InputFile, format: RecordFormat): ReturnType<RecordFormat['readIndex']> {
  try {
    const index = format.readIndex(file);
    if (index?.length && format.channels.size > 0) return index;
  } catch {
    // The records themselves hold all that the index does.
  }
  format.channels.clear();
  return undefined;
}

function blockOf(startSeconds: number, messages: () => StoredMessage[] | Promise<StoredMessage[]>): Block {
  return { startSeconds, read: async (wanted) => (await messages()).filter(({ channel }) => wanted.has(channel)) };
}

async function readChunk(file: InputFile, format: RecordFormat, offset: number): Promise<StoredMessage[]> {
  const record = format.measure((at, length) => file.read(offset + at, length));
  if (record?.kind !== 'chunk') throw new Error('the index points at no chunk');
  const isWhole = offset + record.length <= file.size;
  if (Math.min(record.length, file.size - offset) > MAX_RECORD_BYTES)
    throw isWhole ? oversizedRecord(record.length) : new Error('a chunk runs past the end of the file');
  return messagesIn(await format.unpack(file.read(offset, record.length)), format, isWhole);
}

function messagesIn(records: Buffer, format: RecordFormat, isWhole = true): StoredMessage[] {
  const messages: StoredMessage[] = [];
  let offset = 0;
  const peek: Peek = (at, length) => records.subarray(offset + at, offset + at + length);
  while (offset < records.length) {
    const record = format.measure(peek);
    if (!record || offset + record.length > records.length) {
      if (isWhole) throw new Error('a record runs past the end of its chunk');
      break;
    }
    const message = record.kind === 'content' ? format.parse(peek(0, record.length)) : undefined;
    if (message) messages.push(message);
    offset += record.length;
  }
  return messages;
}

async function walk(file: InputFile, format: RecordFormat): Promise<Storage> {
  const blocks: Block[] = [];
  let flaw: string | undefined;
  const add = async (read: () => StoredMessage[] | Promise<StoredMessage[]>): Promise<void> => {
    // Reads are synchronous; this lets signals and timers through.
    await setImmediate();
    try {
      let startSeconds = Infinity;
      for (const { channel, logSeconds } of await read()) {
        channel.count++;
        startSeconds = Math.min(startSeconds, logSeconds);
      }
      if (startSeconds < Infinity) blocks.push(blockOf(startSeconds, read));
    } catch (error) {
      if (error instanceof OverLimitError) throw error;
      flaw = DAMAGED;
    }
  };
  const addRun = (start: number, end: number): Promise<void> =>
    add(() => messagesIn(file.read(start, end - start), format));

  for (let runStart = format.firstRecordOffset, previous = runStart, offset = runStart; ;) {
    const start = offset;
    const record = format.measure((at, length) => file.read(start + at, length));
    const next = start + (record?.length ?? Infinity);
    const inRun = record?.kind === 'content' && next <= file.size;
    if (inRun && record.length > MAX_RECORD_BYTES) throw oversizedRecord(record.length);
    if (!inRun || start - runStart >= RUN_BYTES) {
      // A power cut can leave the file's end as zeros, which may begin inside the previous message.
      const torn = !record && file.read(start - 1, ZEROS.length).equals(ZEROS);
      const end = torn ? previous : start;
      if (end > runStart) await addRun(runStart, end);
      runStart = inRun ? start : next;
    }
    if (record?.kind === 'chunk') await add(() => readChunk(file, format, start));
    if (next > file.size) flaw = CUT_OFF;
    if (next > file.size || record?.kind === 'end') return { channels: [...format.channels.values()], blocks, flaw };
    [previous, offset] = [start, next];
  }
}
