// Writing files so that every failure is one line, and nothing is left half-written.
import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError } from '../errors.js';
import { causeOf } from './files.js';

const cannotWrite = (path: string, error: unknown): InputError =>
  new InputError(`${path}: cannot be written: ${causeOf(error)}`, { cause: error });

/** Runs a file operation, and names the path if the system refuses it. */
export function writingTo<Result>(path: string, operation: () => Result): Result {
  try {
    return operation();
  } catch (error) {
    throw cannotWrite(path, error);
  }
}

/** Returns the outermost folder that it made. Node's recursive mkdir never returns where a parent takes none, as /proc. */
export function makeFolder(path: string): string | undefined {
  const folder = resolve(path);
  if (existsSync(folder) || dirname(folder) === folder) return undefined;
  const outermost = makeFolder(dirname(folder)) ?? folder;
  try {
    mkdirSync(folder);
  } catch (error) {
    // Another run may be making the same one.
    if (!existsSync(folder)) throw error;
  }
  return outermost;
}

/** Through any link or spelling. */
export function isSameFile(a: string, b: string): boolean {
  if (!existsSync(a) || !existsSync(b)) return false;
  const [first, second] = [a, b].map((path) => statSync(path, { bigint: true }));
  return first.dev === second.dev && first.ino === second.ino;
}

export function refuseOverwriting(outputs: readonly string[], inputs: readonly string[]): void {
  const clash = outputs.find((output) => inputs.some((input) => isSameFile(input, output)));
  if (clash) throw new InputError(`${clash}: it is an input, and would be overwritten; choose another --out`);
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
      makeFolder(dirname(path));
      this.descriptor = openSync(this.partPath, 'wx');
    } catch (error) {
      throw cannotWrite(this.path, error);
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
      throw cannotWrite(this.path, error);
    }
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
