// The records of a ROS 1 bag, format 2.0: each a header of `name=value` fields, then data.
import type { InputFile } from '../files.js';
import { MAX_RECORD_BYTES } from '../limits.js';
import { decompressChunk } from './compression.js';
import type { Peek, RecordFormat } from './record-file.js';
import { type Channel, ros2TypeName, type StoredMessage } from './storage.js';

const OP = { message: 2, chunk: 5, chunkInfo: 6, connection: 7 };
const LONGEST_HEADER_BYTES = 1 << 16;

function fieldOf(header: Buffer, name: string): Buffer | undefined {
  for (let at = 0; at + 4 <= header.length;) {
    const [start, end] = [at + 4, at + 4 + header.readUInt32LE(at)];
    const valueStart = start + name.length + 1;
    if (header.toString('latin1', start, valueStart) === `${name}=`) return header.subarray(valueStart, end);
    at = end;
  }
  return undefined;
}

class BagRecord {
  readonly data: Buffer;
  private readonly header: Buffer;

  /** `bytes` may run on past the record. */
  constructor(bytes: Buffer) {
    this.header = bytes.subarray(4, 4 + bytes.readUInt32LE(0));
    const dataStart = this.header.length + 8;
    this.data = bytes.subarray(dataStart, dataStart + bytes.readUInt32LE(dataStart - 4));
  }

  get length(): number {
    return 8 + this.header.length + this.data.length;
  }
  field(name: string): Buffer {
    const value = fieldOf(this.header, name);
    if (!value) throw new Error(`a record has no ${name}`);
    return value;
  }
  uint32(name: string): number {
    return this.field(name).readUInt32LE();
  }
  uint64(name: string): number {
    return Number(this.field(name).readBigUInt64LE());
  }
  seconds(name: string): number {
    const time = this.field(name);
    return time.readUInt32LE(0) + time.readUInt32LE(4) / 1e9;
  }
}

export class Ros1Bag implements RecordFormat {
  readonly channels = new Map<number, Channel>();
  readonly firstRecordOffset = '#ROSBAG V2.0\n'.length;

  readIndex(file: InputFile): ReturnType<RecordFormat['readIndex']> {
    const bag = new BagRecord(file.read(this.firstRecordOffset, LONGEST_HEADER_BYTES));
    const indexOffset = bag.uint64('index_pos');
    if (indexOffset === 0 || file.size - indexOffset > MAX_RECORD_BYTES) return undefined;
    const chunks = [];
    for (let rest = file.read(indexOffset, Infinity); rest.length > 0;) {
      const record = new BagRecord(rest);
      if (record.field('op')[0] === OP.chunkInfo) {
        chunks.push({ offset: record.uint64('chunk_pos'), startSeconds: record.seconds('start_time') });
        for (let i = 0; i < record.uint32('count'); i++) {
          const channel = this.channels.get(record.data.readUInt32LE(8 * i));
          if (!channel) return undefined;
          channel.count += record.data.readUInt32LE(8 * i + 4);
        }
      } else {
        this.parse(rest);
      }
      rest = rest.subarray(record.length);
    }
    return chunks.length === bag.uint32('chunk_count') ? chunks : undefined;
  }

  /** The format has no last record, so a bag that has to be walked always counts as cut off. */
  measure(peek: Peek): ReturnType<RecordFormat['measure']> {
    const prefix = peek(0, 4);
    const headerBytes = prefix.length === 4 ? prefix.readUInt32LE() : 0;
    if (headerBytes === 0 || headerBytes > LONGEST_HEADER_BYTES) return undefined;
    const header = peek(4, headerBytes + 4);
    if (header.length < headerBytes + 4) return undefined;
    const op = fieldOf(header.subarray(0, headerBytes), 'op')?.[0];
    const kind = op === OP.chunk ? 'chunk' : op === OP.message || op === OP.connection ? 'content' : 'other';
    return { kind, length: 8 + headerBytes + header.readUInt32LE(headerBytes) };
  }

  unpack(chunk: Buffer): Promise<Buffer> {
    const record = new BagRecord(chunk);
    return decompressChunk(record.field('compression').toString(), record.data, record.uint32('size'));
  }

  parse(bytes: Buffer): StoredMessage | undefined {
    const record = new BagRecord(bytes);
    const id = record.uint32('conn');
    const channel = this.channels.get(id);
    if (record.field('op')[0] === OP.message) {
      return channel && { channel, logSeconds: record.seconds('time'), bytes: record.data };
    }
    if (!channel) {
      const type = ros2TypeName(fieldOf(record.data, 'type')?.toString() ?? '');
      this.channels.set(id, { topic: record.field('topic').toString(), type, encoding: 'ros1', count: 0 });
    }
    return undefined;
  }
}
