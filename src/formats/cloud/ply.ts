// The vertices of a PLY file, ASCII or binary in either byte order.
import { InputError } from '../../errors.js';
import { readColumn, type Scalar, SCALAR_BYTES, viewOf } from '../columns.js';
import { type InputFile, quote } from '../files.js';
import { parseCount } from '../numbers.js';
import type { CloudContents } from './cloud-builder.js';
import type { Lines } from './lines.js';
import { bytesOf, checkRoom, columnsOf, type Field, packedPoints, textPoints } from './records.js';

interface Property extends Field {
  /** For a list, the type of its length. */
  readonly lengthType?: Scalar;
}

interface Element {
  readonly name: string;
  readonly count: number;
  readonly properties: Property[];
}

const FORMATS = ['ascii', 'binary_little_endian', 'binary_big_endian'];
// prettier-ignore
const TYPES = new Map(Object.entries<Scalar>({
  char: 'i1', uchar: 'u1', short: 'i2', ushort: 'u2', int: 'i4', uint: 'u4', float: 'f4', double: 'f8',
  int8: 'i1', uint8: 'u1', int16: 'i2', uint16: 'u2', int32: 'i4', uint32: 'u4', int64: 'i8', uint64: 'u8',
  float32: 'f4', float64: 'f8',
}));

export function openPly(file: InputFile, lines: Lines): CloudContents {
  const { format, elements } = readHeader(lines);
  const index = elements.findIndex(({ name }) => name === 'vertex');
  if (index < 0) throw new InputError('has no vertex element');
  const { count, properties } = elements[index];
  const firstList = properties.findIndex(({ lengthType }) => lengthType);
  // What follows a list has no fixed place, so x, y and z must come before any.
  const fixed = firstList < 0 ? properties : properties.slice(0, firstList);
  const earlier = elements.slice(0, index).filter((element) => element.properties.length > 0);

  if (format === 'ascii') {
    for (const element of earlier) {
      for (let i = 0; i < element.count; i++) if (!lines.nextWords()) checkRoom(count, 1, 0);
    }
    return textPoints(file, lines, fixed, count, firstList >= 0);
  }
  const littleEndian = format === 'binary_little_endian';
  const columns = columnsOf(fixed, littleEndian);
  let offset = lines.offset;
  for (const element of earlier) {
    for (let i = 0; i < element.count; i++) offset = endOfRecord(file, offset, element, littleEndian);
  }
  if (firstList < 0) return packedPoints(file, offset, columns, count);
  checkRoom(count, count * bytesOf(fixed), file.size - offset);
  return {
    count,
    readInto(builder) {
      for (let i = 0, at = offset; i < count; i++) {
        const end = endOfRecord(file, at, elements[index], littleEndian);
        builder.addPacked(file.read(at, bytesOf(fixed)), columns, 1);
        at = end;
      }
    },
  };
}

function readHeader(lines: Lines): { format: string; elements: Element[] } {
  let format: string | undefined;
  const elements: Element[] = [];
  for (let words = lines.nextWords(); words?.[0].toLowerCase() !== 'end_header'; words = lines.nextWords()) {
    if (!words || lines.ended) throw new InputError('is cut off in its header');
    const [keyword, ...rest] = words.map((word) => word.toLowerCase());
    const count = parseCount(rest[1]);
    const property = keyword === 'property' ? propertyOf(rest) : undefined;
    if (keyword === 'format' && FORMATS.includes(rest[0])) format = rest[0];
    else if (keyword === 'element' && count !== undefined) elements.push({ name: rest[0], count, properties: [] });
    else if (property && elements.length > 0) elements[elements.length - 1].properties.push(property);
    else if (!/^(ply$|comment|obj_info|#)/.test(keyword)) {
      throw new InputError(`line ${lines.number}: ${quote(words.join(' '))} is not part of a PLY header`);
    }
  }
  if (!format) throw new InputError('has no format line in its header');
  return { format, elements };
}

function propertyOf(words: string[]): Property | undefined {
  const isList = words[0] === 'list';
  const lengthType = isList ? TYPES.get(words[1]) : undefined;
  const [typeName, name] = words.slice(isList ? 2 : 0);
  const type = TYPES.get(typeName);
  return type && name && (lengthType || !isList) ? { name, type, count: 1, lengthType } : undefined;
}

function endOfRecord(file: InputFile, offset: number, element: Element, littleEndian: boolean): number {
  const length = new Float64Array(1);
  for (const { type, lengthType } of element.properties) {
    length[0] = 1;
    if (lengthType) {
      const bytes = file.read(offset, SCALAR_BYTES[lengthType]);
      if (bytes.length === SCALAR_BYTES[lengthType]) {
        readColumn(viewOf(bytes), { type: lengthType, littleEndian, offset: 0, stride: 0 }, 0, length);
      }
      offset += SCALAR_BYTES[lengthType];
    }
    offset += length[0] * SCALAR_BYTES[type];
    if (!Number.isInteger(length[0]) || length[0] < 0 || offset > file.size) {
      throw new InputError(`is cut off or damaged in its element ${quote(element.name)}`);
    }
  }
  return offset;
}
