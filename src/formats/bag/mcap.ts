// The records of MCAP (mcap.dev/spec). Its own library can't give a cut-off file's messages in order of time.
import { crc32 } from 'node:zlib';
import type { InputFile } from '../files.js';
import { MAX_RECORD_BYTES } from '../limits.js';
import { decompressChunk, isUncompressed } from './compression.js';
import type { Peek, RecordFormat } from './record-file.js';
import { type Channel, ros2TypeName, type StoredMessage } from './storage.js';

const MAGIC = Buffer.from('\x89MCAP0\r\n', 'latin1');
const OP = { footer: 2, schema: 3, channel: 4, message: 5, chunk: 6, chunkIndex: 8, statistics: 11 };
/** An opcode and a length come before each record's fields. */
const PREFIX_BYTES = 9;
const FOOTER_BYTES = PREFIX_BYTES + 20;

const uint64 = (bytes: Buffer, at: number): number => bytes.readUInt32LE(at) + bytes.readUInt32LE(at + 4) * 2 ** 32;

/** Reads a record's fields in turn. */
class Fields {
  at = PREFIX_BYTES;

  constructor(private readonly record: Buffer) {}

  skip(bytes: number): this {
    this.at += bytes;
    return this;
  }
  uint16(): number {
    return this.record.readUInt16LE(this.skip(2).at - 2);
  }
  uint32(): number {
    return this.record.readUInt32LE(this.skip(4).at - 4);
  }
  uint64(): number {
    return uint64(this.record, this.skip(8).at - 8);
  }
  seconds(): number {
    return this.uint64() / 1e9;
  }
  string(): string {
    const length = this.uint32();
    if (this.skip(length).at > this.record.length) throw new Error('a name runs past the end of its record');
    return this.record.toString('utf8', this.at - length, this.at);
  }
  rest(): Buffer {
    return this.record.subarray(this.at);
  }
}

/** The writer's name, from the header record. */
export function libraryOf(file: InputFile): string | undefined {
  if (!file.read(0, MAGIC.length).equals(MAGIC)) return undefined;
  const header = new Fields(file.read(MAGIC.length, 1 << 10));
  return header.skip(header.uint32()).string();
}

export class Mcap implements RecordFormat {
  readonly channels = new Map<number, Channel>();
  readonly firstRecordOffset = MAGIC.length;
  private readonly typeBySchema = new Map<number, string>();

  readIndex(file: InputFile): ReturnType<RecordFormat['readIndex']> {
    const footerOffset = file.size - MAGIC.length - FOOTER_BYTES;
    const footer = file.read(Math.max(0, footerOffset), FOOTER_BYTES + MAGIC.length);
    if (footer[0] !== OP.footer || !footer.subarray(FOOTER_BYTES).equals(MAGIC)) return undefined;
    const tail = new Fields(footer);
    const [summaryOffset, crc] = [tail.uint64(), tail.skip(8).uint32()];
    if (summaryOffset === 0 || footerOffset - summaryOffset > MAX_RECORD_BYTES) return undefined;
    const summary = file.read(summaryOffset, footerOffset - summaryOffset);
    if (crc !== 0 && crc !== crc32(footer.subarray(0, FOOTER_BYTES - 4), crc32(summary))) return undefined;

    const records: Buffer[] = [];
    for (let at = 0; at < summary.length; at += records[records.length - 1].length) {
      records.push(summary.subarray(at, at + PREFIX_BYTES + uint64(summary, at + 1)));
    }
    const withOpcode = (opcode: number): Buffer[] => records.filter((record) => record[0] === opcode);
    for (const record of [...withOpcode(OP.schema), ...withOpcode(OP.channel)]) this.parse(record);
    const chunks = withOpcode(OP.chunkIndex).map((record) => {
      const fields = new Fields(record);
      return { startSeconds: fields.seconds(), offset: fields.skip(8).uint64() };
    });
    const statistics = withOpcode(OP.statistics).at(0);
    return statistics && this.takeCounts(new Fields(statistics), chunks.length) ? chunks : undefined;
  }

  /** False if the index leaves out some chunk or channel. */
  private takeCounts(statistics: Fields, indexedChunks: number): boolean {
    let uncounted = statistics.uint64();
    if (statistics.skip(14).uint32() !== indexedChunks) return false;
    for (const end = statistics.skip(16).uint32() + statistics.at; statistics.at < end;) {
      const [channel, count] = [this.channels.get(statistics.uint16()), statistics.uint64()];
      if (channel) uncounted -= channel.count = count;
    }
    return uncounted === 0;
  }

  measure(peek: Peek): ReturnType<RecordFormat['measure']> {
    const prefix = peek(0, PREFIX_BYTES);
    // No opcode is 0, but a power cut can leave a file's end as zeros.
    if (prefix.length < PREFIX_BYTES || prefix[0] === 0) return undefined;
    const [opcode, length] = [prefix[0], PREFIX_BYTES + uint64(prefix, 1)];
    if (opcode >= OP.schema && opcode <= OP.message) return { kind: 'content', length };
    return { kind: opcode === OP.chunk ? 'chunk' : opcode === OP.footer ? 'end' : 'other', length };
  }

  async unpack(chunk: Buffer): Promise<Buffer> {
    const fields = new Fields(chunk).skip(16);
    const [size, crc, compression, packedBytes] = [fields.uint64(), fields.uint32(), fields.string(), fields.uint64()];
    const packed = fields.rest().subarray(0, packedBytes);
    if (packed.length < packedBytes) {
      if (isUncompressed(compression)) return packed;
      throw new Error('a compressed chunk is cut off');
    }
    const records = await decompressChunk(compression, packed, size);
    if (crc !== 0 && crc !== crc32(records)) throw new Error('a chunk fails its checksum');
    return records;
  }

  parse(record: Buffer): StoredMessage | undefined {
    const fields = new Fields(record);
    const id = fields.uint16();
    if (record[0] === OP.message) {
      const channel = this.channels.get(id);
      return channel && { channel, logSeconds: fields.skip(4).seconds(), bytes: fields.skip(8).rest() };
    }
    if (record[0] === OP.schema) {
      this.typeBySchema.set(id, ros2TypeName(fields.string()));
    } else if (!this.channels.has(id)) {
      const schemaId = fields.uint16();
      const type = schemaId === 0 ? '' : this.typeBySchema.get(schemaId);
      if (type === undefined) throw new Error('a channel comes before its schema');
      this.channels.set(id, { type, topic: fields.string(), encoding: fields.string(), count: 0 });
    }
    return undefined;
  }
}
