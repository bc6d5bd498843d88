// Reading files so that every failure is one line.
import { closeSync, createReadStream, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import type * as Yaml from 'yaml';
import { InputError, messageOf } from '../errors.js';
import { clamp } from '../geometry/scalars.js';
import { require } from './commonjs.js';
import { MAX_READ_BYTES, MAX_TEXT_BYTES, MAX_YAML_BYTES, MAX_YAML_TOKENS } from './limits.js';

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

export function readBytes(path: string, maxBytes = MAX_READ_BYTES): Promise<Buffer> {
  return naming(path, async () => {
    const stats = await stat(path);
    if (stats.isDirectory()) throw new InputError('is a folder, not a file');
    const overLimit = new InputError(`is over the limit of ${Math.round(maxBytes / 2 ** 20)} MB for its kind of file`);
    if (stats.size > maxBytes) throw overLimit;
    if (stats.isFile()) return readFile(path);
    // A pipe tells its size only by ending.
    const bytes = Buffer.concat((await createReadStream(path, { end: maxBytes }).toArray()) as Buffer[]);
    if (bytes.length > maxBytes) throw overLimit;
    return bytes;
  });
}

/** UTF-8, without its byte-order mark. */
export async function readText(path: string, maxBytes = MAX_TEXT_BYTES): Promise<string> {
  const text = new TextDecoder().decode(await readBytes(path, maxBytes));
  if (text.includes('\0')) throw new InputError(`${path}: is not UTF-8 text`);
  return text;
}

export function parseYaml(text: string, source: string, options: Yaml.ParseOptions & Yaml.SchemaOptions): unknown {
  const yaml = require('yaml') as typeof Yaml;
  const tokens = new yaml.Lexer().lex(text);
  for (let count = 0; !tokens.next().done; count++)
    if (count === MAX_YAML_TOKENS)
      throw new InputError(`${source}: is over the limit of ${count} tokens for a YAML file`);
  try {
    // The library's own check of keys takes time by the square of their number.
    const document = yaml.parseDocument(text, { ...options, uniqueKeys: false, logLevel: 'error' });
    if (document.errors.length > 0) throw document.errors[0];
    if (options.uniqueKeys !== false) yaml.visit(document, { Map: (_, map) => refuseRepeatedKeys(map) });
    return document.toJS();
  } catch (error) {
    throw new InputError(`${source}: is not valid YAML: ${causeOf(error).replace(/:$/, '')}`);
  }
}

function refuseRepeatedKeys({ items }: Yaml.YAMLMap): void {
  const seen = new Set<string>();
  for (const name of items.map(({ key }) => String(key))) {
    if (seen.has(name)) throw new InputError(`keys must be unique, and ${quote(name)} is given twice`);
    seen.add(name);
  }
}

/** Every scalar stays a string, quoted or not. */
export const readYaml = async (path: string): Promise<unknown> =>
  parseYaml(await readText(path, MAX_YAML_BYTES), path, { schema: 'failsafe' });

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
    const bytes = Buffer.allocUnsafe(clamp(this.size - offset, 0, length));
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
