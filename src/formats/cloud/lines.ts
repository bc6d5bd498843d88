import { InputError } from '../../errors.js';
import { type InputFile, quote } from '../files.js';
import type { CloudBuilder } from './cloud-builder.js';

/** Also the longest line. */
const WINDOW_BYTES = 1 << 18;
const NOT_A_POINT = /^[+-]?(nan(\(\w*\))?|inf(inity)?|1\.#\w+)$/i;

/** The lines of a cloud file's header, and of its body where that is text too. */
export class Lines {
  /** Of the line last returned, from 1. */
  number = 0;
  private window = '';
  private windowOffset = 0;
  private at = 0;
  private readonly lineEnd: string;

  constructor(private readonly file: InputFile) {
    const start = file.read(0, 1024).toString('latin1');
    this.lineEnd = /^[^\n\r]*\r+[^\n\r]/.test(start) ? '\r' : '\n';
    if (start.startsWith('\xef\xbb\xbf')) this.windowOffset = 3;
  }

  /** Where the next line, or a binary body, starts. */
  get offset(): number {
    return Math.min(this.windowOffset + this.at, this.file.size);
  }

  get ended(): boolean {
    return this.offset === this.file.size;
  }

  /** The words of the next line that has any, or undefined at the end of the file. */
  nextWords(): string[] | undefined {
    for (let line = this.next(); line !== undefined; line = this.next()) {
      const words = line.match(/\S+/g);
      if (words) return words;
    }
    return undefined;
  }

  private next(): string | undefined {
    let end = this.window.indexOf(this.lineEnd, this.at);
    if (end < 0) {
      this.windowOffset = this.offset;
      this.window = this.file.read(this.windowOffset, WINDOW_BYTES).toString('latin1');
      this.at = 0;
      if (this.window === '') return undefined;
      end = this.window.indexOf(this.lineEnd);
      if (end < 0) end = this.window.length;
      if (end === WINDOW_BYTES) throw new InputError(`is not a PCD or PLY file: line ${this.number + 1} has no end`);
    }
    const line = this.window.slice(this.at, end);
    this.at = end + 1;
    this.number++;
    return line;
  }
}

export interface TextTable {
  readonly count: number;
  /** Which words of a line are x, y and z. */
  readonly axes: number[];
  /** How many words a line has, where that is fixed. */
  readonly words?: number;
}

export function readTextPoints(lines: Lines, { count, axes, words }: TextTable, builder: CloudBuilder): void {
  const coordinate = (word = ''): number => {
    const value = word === '' ? NaN : Number(word);
    if (!Number.isNaN(value) || NOT_A_POINT.test(word)) return value;
    throw new InputError(`line ${lines.number}: ${quote(word)} is not a number`);
  };
  for (let point = 0; point < count;) {
    const row = lines.nextWords();
    if (!row) throw new InputError(`is cut off: it claims ${count} points but holds ${point}`);
    if (row[0].startsWith('#')) continue;
    if (words !== undefined && row.length !== words) {
      throw new InputError(`line ${lines.number} has ${row.length} values, but the header gives each point ${words}`);
    }
    builder.add(coordinate(row[axes[0]]), coordinate(row[axes[1]]), coordinate(row[axes[2]]));
    point++;
  }
}
