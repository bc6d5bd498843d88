// What the cloud formats share: a table of points with named fields, as text or packed.
import { InputError } from '../../errors.js';
import { type Column, type Scalar, SCALAR_BYTES } from '../columns.js';
import { type InputFile, quote } from '../files.js';
import type { CloudContents } from './cloud-builder.js';
import { type Lines, readTextPoints } from './lines.js';

export interface Field {
  readonly name: string;
  readonly type: Scalar;
  /** Values per point. */
  readonly count: number;
}

const BLOCK_BYTES = 1 << 18;

const wordsOf = (fields: Field[]): number => fields.reduce((sum, { count }) => sum + count, 0);
export const bytesOf = (fields: Field[]): number =>
  fields.reduce((sum, { type, count }) => sum + count * SCALAR_BYTES[type], 0);

/** Which fields are x, y and z. */
function axesOf(fields: Field[]): number[] {
  return ['x', 'y', 'z'].map((axis) => {
    const index = fields.findIndex(({ name, count }) => name.toLowerCase() === axis && count > 0);
    if (index >= 0) return index;
    throw new InputError(`has no field ${axis}: its fields are ${quote(fields.map(({ name }) => name).join(' '))}`);
  });
}

export function columnsOf(fields: Field[], littleEndian: boolean): Column[] {
  const stride = bytesOf(fields);
  return axesOf(fields).map((i) => ({
    type: fields[i].type,
    littleEndian,
    offset: bytesOf(fields.slice(0, i)),
    stride,
  }));
}

export function checkRoom(count: number, neededBytes: number, heldBytes: number): void {
  if (neededBytes <= heldBytes) return;
  throw new InputError(`is cut off: it claims ${count} points but holds only ${Math.max(0, heldBytes)} bytes of them`);
}

export function* recordBlocks(file: InputFile, offset: number, stride: number, count: number): Iterable<Uint8Array> {
  const blockPoints = Math.ceil(BLOCK_BYTES / stride);
  for (let first = 0; first < count; first += blockPoints)
    yield file.read(offset + first * stride, Math.min(blockPoints, count - first) * stride);
}

export function packedPoints(file: InputFile, offset: number, columns: Column[], count: number): CloudContents {
  const { stride } = columns[0];
  checkRoom(count, count * stride, file.size - offset);
  return {
    count,
    readInto(builder) {
      for (const block of recordBlocks(file, offset, stride, count))
        builder.addPacked(block, columns, block.length / stride);
    },
  };
}

/** With `ragged`, lines may go on after `fields`. */
export function textPoints(
  file: InputFile,
  lines: Lines,
  fields: Field[],
  count: number,
  ragged = false,
): CloudContents {
  const axes = axesOf(fields).map((i) => wordsOf(fields.slice(0, i)));
  const words = wordsOf(fields);
  checkRoom(count, 2 * words * count - 1, file.size - lines.offset);
  const table = { count, axes, words: ragged ? undefined : words };
  return { count, readInto: (builder) => readTextPoints(lines, table, builder) };
}
