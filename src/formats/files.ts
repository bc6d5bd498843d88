// Reading and writing files so that every failure is one line, and nothing is left half-written.
import {
  closeSync,
  fstatSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import type * as Yaml from 'yaml';
import { InputError, messageOf } from '../errors.js';
import { require } from './commonjs.js';
import { MAX_TEXT_BYTES, MAX_YAML_BYTES } from './limits.js';

/** The first line of an error's message, or the system's words for it. */
export function causeOf(error: unknown): string {
  const { errno } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? messageOf(error).split('\n')[0];
}

/** `error` as one line about `path`. */
export const fileError = (path: string, error: unknown): InputError =>
  new InputError(`${path}: ${causeOf(error)}`, { cause: error });

/** Runs a parser or a file operation, and puts the file's name before whatever it throws. */
export async function naming<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw fileError(path, error);
  }
}

/** A piece of a file, made safe and short enough for a one-line message. */
export const quote = (text: string): string => JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}...` : text);

export const isFolder = (path: string): Promise<boolean> => naming(path, async () => (await stat(path)).isDirectory());

export function readBytes(path: string, maxBytes = Infinity): Promise<Buffer> {
  return naming(path, async () => {
    const stats = await stat(path);
    if (stats.isDirectory()) throw new InputError('is a folder, not a file');
    if (stats.size > maxBytes) throw new InputError(`is over the limit of ${maxBytes >> 20} MB for its kind of file`);
    return readFile(path);
  });
}

/** UTF-8, without its byte-order mark. */
export async function readText(path: string, maxBytes = MAX_TEXT_BYTES): Promise<string> {
  const text = new TextDecoder().decode(await readBytes(path, maxBytes));
  if (text.includes('\0')) throw new InputError(`${path}: is not UTF-8 text`);
  return text;
}

/** Under the `failsafe` schema every scalar stays a string, quoted or not. */
export async function readYaml(path: string, schema: 'core' | 'failsafe' = 'core'): Promise<unknown> {
  const text = await readText(path, MAX_YAML_BYTES);
  const { parse } = require('yaml') as typeof Yaml;
  try {
    return parse(text, { schema, logLevel: 'error' });
  } catch (error) {
    throw new InputError(`${path}: is not valid YAML: ${causeOf(error).replace(/:$/, '')}`);
  }
}

/** A file read piece by piece, so that its size doesn't matter. */
export class InputFile {
  readonly size: number;
  private readonly descriptor: number;

  constructor(path: string) {
    // Opening a pipe would block, and it can't be read out of order.
    if (!statSync(path).isFile()) throw new InputError('is not a regular file');
    this.descriptor = openSync(path, 'r');
    this.size = fstatSync(this.descriptor).size;
  }

  /** Fewer than `length` bytes where the file ends first. */
  read(offset: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(length, this.size - offset)));
    for (let filled = 0; filled < bytes.length;) {
      const count = readSync(this.descriptor, bytes, filled, Math.min(bytes.length - filled, 1 << 30), offset + filled);
      if (count === 0) throw new InputError('shrank while it was being read');
      filled += count;
    }
    return bytes;
  }

  close(): void {
    closeSync(this.descriptor);
  }
}

/** Opens `path` for `work`, and names it in whatever goes wrong. */
export function withInputFile<T>(path: string, work: (file: InputFile) => T | Promise<T>): Promise<T> {
  return naming(path, async () => {
    const file = new InputFile(path);
    try {
      if (file.size === 0) throw new InputError('is empty');
      return await work(file);
    } finally {
      file.close();
    }
  });
}

const temporaries = new Set<string>();

/** Returns a function that removes `path`. Exit does so at the latest. */
export function markTemporary(path: string): () => void {
  if (temporaries.size === 0) process.on('exit', removeTemporaries);
  temporaries.add(path);
  return () => {
    rmSync(path, { recursive: true, force: true });
    temporaries.delete(path);
    if (temporaries.size === 0) process.off('exit', removeTemporaries);
  };
}

function removeTemporaries(): void {
  for (const path of temporaries) rmSync(path, { recursive: true, force: true });
}

/** A file that appears under its name only once it is whole. Its folder is made if need be. */
export class AtomicFile {
  private readonly partPath: string;
  private readonly removePart: () => void;
  private descriptor: number | undefined;

  constructor(private readonly path: string) {
    this.partPath = join(dirname(path), `.${basename(path)}.${Math.random().toString(36).slice(2)}.part`);
    try {
      if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) throw new InputError('is not a regular file');
      mkdirSync(dirname(path), { recursive: true });
      this.descriptor = openSync(this.partPath, 'wx');
    } catch (error) {
      throw this.failure(error);
    }
    this.removePart = markTemporary(this.partPath);
  }

  write(data: string | Uint8Array): void {
    this.attempt((descriptor) => writeFileSync(descriptor, data));
  }

  finish(): void {
    this.attempt((descriptor) => {
      fsyncSync(descriptor);
      renameSync(this.partPath, this.path);
    });
    this.abort();
  }

  /** Leaves what was at the path before. Does nothing after `finish`. */
  abort(): void {
    if (this.descriptor === undefined) return;
    closeSync(this.descriptor);
    this.descriptor = undefined;
    this.removePart();
  }

  private attempt(work: (descriptor: number) => void): void {
    if (this.descriptor === undefined) throw new Error(`${this.path} is already closed`);
    try {
      work(this.descriptor);
    } catch (error) {
      this.abort();
      throw this.failure(error);
    }
  }

  private failure(error: unknown): InputError {
    return new InputError(`${this.path}: cannot be written: ${causeOf(error)}`, { cause: error });
  }
}

export type FileContent = string | Uint8Array | Iterable<string | Uint8Array>;

/** Writes files that belong together: none appears until all are written. */
export function writeFiles(contentByPath: Record<string, FileContent>): void {
  const files: AtomicFile[] = [];
  try {
    for (const [path, content] of Object.entries(contentByPath)) {
      const file = new AtomicFile(path);
      files.push(file);
      for (const part of typeof content === 'string' || content instanceof Uint8Array ? [content] : content) {
        file.write(part);
      }
    }
    for (const file of files) file.finish();
  } finally {
    for (const file of files) file.abort();
  }
}
