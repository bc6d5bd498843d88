// LAZ records, decompressed by laz-perf.
import { InputError } from '../../errors.js';
import { require } from '../commonjs.js';
import type { InputFile } from '../files.js';
import { MAX_LAZ_BYTES } from '../limits.js';

const BLOCK_POINTS = 4096;
const COPIED_BYTES = 1 << 22;

/** What is used of it. Its own types need Emscripten's. */
interface LazPerf {
  readonly HEAPU8: Uint8Array;
  _malloc(bytes: number): number;
  LASZip: new () => { open(address: number, bytes: number): void; getPoint(address: number): void };
}

/** A new instance, whose memory goes with it. It hooks the process's errors, which are not its to handle. */
function startLazPerf(): Promise<LazPerf> {
  const emitter: NodeJS.EventEmitter = process;
  const hooks = ['uncaughtException', 'unhandledRejection'].map((name) => ({ name, own: emitter.listeners(name) }));
  const started = (require('laz-perf') as { create(options: object): Promise<LazPerf> }).create({ printErr() {} });
  for (const { name, own } of hooks)
    for (const hook of emitter.listeners(name)) if (!own.includes(hook)) emitter.off(name, hook as () => void);
  return started;
}

/** Each block lasts until the next. */
export async function* decompressedBlocks(
  file: InputFile,
  offset: number,
  stride: number,
  count: number,
): AsyncIterable<Uint8Array> {
  if (count === 0) return;
  if (file.size > MAX_LAZ_BYTES)
    throw new InputError(`is over the limit of ${MAX_LAZ_BYTES >> 20} MB for a LAZ file: split it into tiles`);
  // The points begin with the place of the table that ends them.
  if (offset + 8 > file.size || file.read(offset, 8).readBigInt64LE() >= file.size) throw new InputError('is cut off');
  const laz = await startLazPerf();
  const [packed, block] = [laz._malloc(file.size), laz._malloc(BLOCK_POINTS * stride)];
  for (let at = 0; at < file.size; at += COPIED_BYTES) laz.HEAPU8.set(file.read(at, COPIED_BYTES), packed + at);
  try {
    const reader = new laz.LASZip();
    reader.open(packed, file.size);
    for (let first = 0; first < count; first += BLOCK_POINTS) {
      const end = block + Math.min(BLOCK_POINTS, count - first) * stride;
      for (let address = block; address < end; address += stride) reader.getPoint(address);
      yield laz.HEAPU8.subarray(block, end);
    }
  } catch (error) {
    throw new InputError('is damaged, or is compressed in a way that laz-perf does not read', { cause: error });
  }
}
