// Opens one storage file, of whatever kind its first bytes say.
import { appendFileSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError } from '../../errors.js';
import { causeOf, InputFile } from '../files.js';
import { markTemporary } from '../writing.js';
import { decompressFile, isZstd } from './compression.js';
import { Mcap } from './mcap.js';
import { openRecordFile } from './record-file.js';
import type { Defer, Storage } from './storage.js';

export async function openStorage(path: string, defer: Defer): Promise<Storage> {
  let opened = { path, file: open(path, defer) };
  if (opened.file.size === 0) throw new InputError('is empty');
  const packed = isZstd(opened.file.read(0, 4));
  if (packed) {
    const unpackedPath = await unpack(opened.file, scratchFolder(defer));
    opened = { path: unpackedPath, file: open(unpackedPath, defer) };
  }
  const { file } = opened;
  const start = file.read(0, 16).toString('latin1');
  if (start.startsWith('\x89MCAP0')) return openRecordFile(file, new Mcap());
  if (start.startsWith('#ROSBAG V2.0')) return openRecordFile(file, new (await import('./ros1.js')).Ros1Bag());
  if (start.startsWith('SQLite format 3'))
    return (await import('./db3.js')).openDb3(opened, scratchFolder(defer), defer);
  if (packed && file.size === 0) throw new InputError('is cut off or damaged: nothing in it can be decompressed');
  throw new InputError('is not a bag: it is not MCAP, rosbag2 SQLite or a ROS 1 bag');
}

function open(path: string, defer: Defer): InputFile {
  const file = new InputFile(path);
  defer(() => file.close());
  return file;
}

function scratchFolder(defer: Defer): string {
  try {
    const folder = mkdtempSync(join(tmpdir(), 'scanlock-bag-'));
    defer(markTemporary(folder));
    return folder;
  } catch (error) {
    throw noScratchSpace(error);
  }
}

async function unpack(file: InputFile, folder: string): Promise<string> {
  const path = join(folder, 'unpacked');
  try {
    writeFileSync(path, '');
    await decompressFile(file, (bytes) => appendFileSync(path, bytes));
  } catch (error) {
    throw noScratchSpace(error);
  }
  return path;
}

const noScratchSpace = (error: unknown): InputError =>
  new InputError(`needs scratch space in ${tmpdir()} (set TMPDIR to move it): ${causeOf(error)}`);
