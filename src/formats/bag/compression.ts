// Each codec is loaded when a bag first needs it.
import { setImmediate } from 'node:timers/promises';
import type Bzip2 from '@foxglove/wasm-bz2';
import type lz4 from '@foxglove/wasm-lz4';
import type * as Zstd from '@foxglove/wasm-zstd';
import { InputError } from '../../errors.js';
import { require } from '../commonjs.js';
import { type InputFile, quote } from '../files.js';
import { MAX_RECORD_BYTES } from '../limits.js';
import { oversizedRecord } from './storage.js';

type Decompress = (packed: Uint8Array, size: number) => Uint8Array;

const STREAM_STEP_BYTES = 1 << 18;

export const isZstd = (bytes: Uint8Array): boolean =>
  bytes[0] === 0x28 && bytes[1] === 0xb5 && bytes[2] === 0x2f && bytes[3] === 0xfd;

export async function loadZstd(): Promise<typeof Zstd> {
  const zstd = require('@foxglove/wasm-zstd') as typeof Zstd;
  await zstd.isLoaded;
  return zstd;
}

async function loadLz4(): Promise<Decompress> {
  delete require.cache[require.resolve('@foxglove/wasm-lz4')];
  const decompress = require('@foxglove/wasm-lz4') as typeof lz4;
  await decompress.isLoaded;
  return decompress;
}

async function loadBzip2(): Promise<Decompress> {
  // Its runtime claims the process's fatal errors as it starts; they are not its to handle.
  const events: NodeJS.EventEmitter = process;
  const before = ['uncaughtException', 'unhandledRejection'].map((name) => ({ name, own: events.listeners(name) }));
  const starting = (require('@foxglove/wasm-bz2') as typeof Bzip2).init();
  for (const { name, own } of before) {
    for (const listener of events.listeners(name))
      if (!own.includes(listener)) events.off(name, listener as () => void);
  }
  const bzip2 = await starting;
  return (packed, size) => bzip2.decompress(packed, size);
}

/** No data can shrink by more than `bestRatio`. */
const CODECS = new Map<string, { load(): Promise<Decompress>; bestRatio: number }>([
  ['zstd', { load: async () => (await loadZstd()).decompress, bestRatio: 2 ** 15 }],
  ['lz4', { load: loadLz4, bestRatio: 255 }],
  ['bz2', { load: loadBzip2, bestRatio: 2 ** 21 }],
]);
const loaded = new Map<string, Promise<Decompress>>();

export const isUncompressed = (compression: string): boolean => compression === '' || compression === 'none';

export async function decompressChunk(compression: string, packed: Uint8Array, size: number): Promise<Buffer> {
  const bytes = isUncompressed(compression) ? packed : await decompress(compression, packed, size);
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

async function decompress(compression: string, packed: Uint8Array, size: number): Promise<Uint8Array> {
  const codec = CODECS.get(compression);
  if (!codec) throw new InputError(`a chunk has the unknown compression ${quote(compression)}`);
  if (size > packed.length * codec.bestRatio) {
    throw new InputError(`a chunk of ${packed.length} bytes claims to hold ${size}`);
  }
  if (size > MAX_RECORD_BYTES) throw oversizedRecord(size);
  const loading = loaded.get(compression) ?? codec.load();
  loaded.set(compression, loading);
  try {
    const bytes = (await loading)(packed, size);
    if (bytes.length !== size) throw new InputError(`a chunk claims ${size} bytes but holds ${bytes.length}`);
    return bytes;
  } catch (error) {
    // lz4 keeps one context, which a failure leaves in mid-frame for every later chunk.
    if (compression === 'lz4') loaded.delete(compression);
    throw error;
  }
}

/** For rosbag2's compression of single messages, whose size is only in the zstd frame's header (RFC 8878). */
export async function decompressMessage(packed: Uint8Array): Promise<Uint8Array> {
  const descriptor = packed[4];
  const singleSegment = (descriptor >> 5) & 1;
  const sizeBytes = [singleSegment, 2, 4, 8][descriptor >> 6];
  const start = 6 - singleSegment + [0, 1, 2, 4][descriptor & 3];
  const size = packed.subarray(start, start + sizeBytes).reduceRight((sum, byte) => 256 * sum + byte, 0);
  return new Uint8Array(await decompress('zstd', packed, sizeBytes === 2 ? size + 256 : size));
}

/** Passes on as much as can be decompressed. What is missing shows when the result is read as a bag. */
export async function decompressFile(file: InputFile, write: (bytes: Uint8Array) => void): Promise<void> {
  const stream = new (await import('fzstd')).Decompress(write);
  try {
    for (let offset = 0; offset < file.size; offset += STREAM_STEP_BYTES) {
      stream.push(file.read(offset, STREAM_STEP_BYTES));
      await setImmediate();
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) throw error;
  }
}
