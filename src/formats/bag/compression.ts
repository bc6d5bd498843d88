// Each codec is loaded when a bag first needs it.
import { createRequire } from 'node:module';
import type Bzip2 from '@foxglove/wasm-bz2';
import type lz4 from '@foxglove/wasm-lz4';
import type * as Zstd from '@foxglove/wasm-zstd';
import { InputError } from '../../errors.js';
import { type InputFile, quote } from '../files.js';
import { MAX_RECORD_BYTES } from '../limits.js';

type Decompress = (packed: Uint8Array, size: number) => Uint8Array;

const require = createRequire(import.meta.url);
const STREAM_STEP_BYTES = 1 << 18;

export const isZstd = (bytes: Uint8Array): boolean =>
  bytes[0] === 0x28 && bytes[1] === 0xb5 && bytes[2] === 0x2f && bytes[3] === 0xfd;

export async function loadZstd(): Promise<typeof Zstd> {
  const zstd = require('@foxglove/wasm-zstd') as typeof Zstd;
  await zstd.isLoaded;
  return zstd;
}

async function loadLz4(): Promise<Decompress> {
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

const LOADERS = new Map<string, () => Promise<Decompress>>([
  ['zstd', async () => (await loadZstd()).decompress],
  ['lz4', loadLz4],
  ['bz2', loadBzip2],
]);
const loaded = new Map<string, Promise<Decompress>>();

export const isUncompressed = (compression: string): boolean => compression === '' || compression === 'none';

export async function decompressChunk(compression: string, packed: Buffer, size: number): Promise<Buffer> {
  if (isUncompressed(compression)) return packed;
  if (size > MAX_RECORD_BYTES) throw new InputError(`a chunk claims ${size} bytes, over the limit of 1 GB`);
  const codec = loaded.get(compression) ?? LOADERS.get(compression)?.();
  if (!codec) throw new InputError(`a chunk has the unknown compression ${quote(compression)}`);
  loaded.set(compression, codec);
  const bytes = (await codec)(packed, size);
  if (bytes.length !== size) throw new InputError(`a chunk claims ${size} bytes but holds ${bytes.length}`);
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** For rosbag2's compression of single messages, whose size is stored nowhere else. */
export async function decompressMessage(packed: Uint8Array): Promise<Uint8Array> {
  return (await import('fzstd')).decompress(packed);
}

/** Passes on as much as can be decompressed. What is missing shows when the result is read as a bag. */
export async function decompressFile(file: InputFile, write: (bytes: Uint8Array) => Promise<void>): Promise<void> {
  const parts: Uint8Array[] = [];
  const stream = new (await import('fzstd')).Decompress((bytes) => parts.push(bytes));
  for (let offset = 0; offset < file.size; offset += STREAM_STEP_BYTES) {
    try {
      stream.push(file.read(offset, STREAM_STEP_BYTES));
    } catch {
      offset = file.size;
    }
    for (const bytes of parts.splice(0)) await write(bytes);
  }
}
