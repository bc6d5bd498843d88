// The Point Cloud Library's format, versions 0.5 to 0.7.
import { InputError } from '../../errors.js';
import type { Cloud } from '../../geometry/cloud.js';
import { type Scalar, SCALAR_BYTES } from '../columns.js';
import { type InputFile, quote } from '../files.js';
import { parseCount } from '../numbers.js';
import { writeFiles } from '../writing.js';
import type { CloudContents } from './cloud-builder.js';
import type { Lines } from './lines.js';
import { decompressLzf, LZF_BEST_RATIO } from './lzf.js';
import { bytesOf, checkRoom, columnsOf, type Field, packedPoints, textPoints } from './records.js';

const KEYS = ['VERSION', 'FIELDS', 'SIZE', 'TYPE', 'COUNT', 'WIDTH', 'HEIGHT', 'VIEWPOINT', 'POINTS', 'DATA'] as const;
type Header = Partial<Record<(typeof KEYS)[number], string[]>>;

const WRITTEN_BLOCK_VALUES = 3 << 16;

export function openPcd(file: InputFile, lines: Lines): CloudContents {
  const header = readHeader(lines);
  const fields = fieldsOf(header);
  const count = countOf(header);
  const encoding = header.DATA?.[0]?.toLowerCase() ?? '';
  if (encoding === 'binary') return packedPoints(file, lines.offset, columnsOf(fields, true), count);
  // PCL leaves its padding, the fields named _, out of the other two encodings.
  const named = fields.filter(({ name }) => name !== '_');
  if (encoding === 'binary_compressed') return compressedPoints(file, lines.offset, fields, named, count);
  if (encoding !== 'ascii') throw new InputError(`DATA is ${quote(encoding)}, not ascii, binary or binary_compressed`);
  const contents = textPoints(file, lines, named, count);
  return {
    count,
    async readInto(builder) {
      await contents.readInto(builder);
      if (/^[-+.\d]/.test(lines.nextWords()?.[0] ?? '')) {
        throw new InputError(`line ${lines.number} is a point beyond the ${count} that the header claims`);
      }
    },
  };
}

function readHeader(lines: Lines): Header {
  const header: Header = {};
  while (!header.DATA) {
    const words = lines.nextWords();
    if (words?.[0].startsWith('#')) continue;
    const key = KEYS.find((name) => name === words?.[0].toUpperCase());
    if (words && key) header[key] = words.slice(1);
    else if (Object.keys(header).length === 0) throw new InputError('is not a PCD, PLY, LAS or LAZ file');
    else if (words && !lines.ended)
      throw new InputError(`line ${lines.number}: ${quote(words[0])} is not part of a PCD header`);
    else throw new InputError('is cut off in its header');
  }
  return header;
}

function fieldsOf(header: Header): Field[] {
  const names = header.FIELDS ?? [];
  const [sizes, kinds, counts] = (['SIZE', 'TYPE', 'COUNT'] as const).map((key, i) => {
    const values = header[key] ?? names.map(() => ['4', 'F', '1'][i]);
    if (values.length === names.length) return values;
    throw new InputError(`has ${names.length} FIELDS but ${values.length} values of ${key}`);
  });
  return names.map((name, i) => {
    const type = kinds[i].toLowerCase() + sizes[i];
    const count = parseCount(counts[i]);
    if (Object.hasOwn(SCALAR_BYTES, type) && count !== undefined) return { name, type: type as Scalar, count };
    const layout = quote(`${kinds[i]} ${sizes[i]} ${counts[i]}`);
    throw new InputError(`field ${quote(name)} has an unknown TYPE, SIZE and COUNT: ${layout}`);
  });
}

function countOf(header: Header): number {
  const [points, width, height] = (['POINTS', 'WIDTH', 'HEIGHT'] as const).map((key) => {
    const value = parseCount(header[key]?.join(' '));
    if (header[key] && value === undefined)
      throw new InputError(`${key} is ${quote(header[key].join(' '))}, not a count`);
    return value;
  });
  const count = points ?? (width === undefined ? undefined : width * (height ?? 1));
  if (count === undefined) throw new InputError('has neither POINTS nor WIDTH in its header');
  return count;
}

/** Two sizes, then LZF of each field's values in turn. */
function compressedPoints(file: InputFile, offset: number, all: Field[], named: Field[], count: number): CloudContents {
  if (count === 0) return { count, readInto: () => undefined };
  const sizes = file.read(offset, 8);
  checkRoom(count, 8, sizes.length);
  const [packedBytes, plainBytes] = [sizes.readUInt32LE(0), sizes.readUInt32LE(4)];
  checkRoom(count, packedBytes, file.size - offset - 8);
  const fields = [named, all].find((candidate) => count * bytesOf(candidate) === plainBytes);
  if (!fields || plainBytes > packedBytes * LZF_BEST_RATIO) {
    throw new InputError(`its compressed data cannot hold the ${count} points that it claims`);
  }
  const columns = columnsOf(fields, true).map((column, axis) => {
    const field = fields.filter(({ name }) => name.toLowerCase() === 'xyz'[axis]).slice(0, 1);
    return { ...column, offset: column.offset * count, stride: bytesOf(field) };
  });
  return {
    count,
    readInto: (builder) =>
      builder.addPacked(decompressLzf(file.read(offset + 8, packedBytes), plainBytes), columns, count),
  };
}

/** Binary: float32, which every tool reads, or doubles for a cloud that is far from its frame's origin. */
export function writePcd(path: string, cloud: Cloud): void {
  writeFiles({ [path]: pcdParts(cloud) });
}

function* pcdParts({ origin, points }: Cloud): Iterable<string | Uint8Array> {
  const Values = origin.some((metres) => metres !== 0) ? Float64Array : Float32Array;
  const size = Values.BYTES_PER_ELEMENT;
  const count = points.length / 3;
  yield `VERSION 0.7\nFIELDS x y z\nSIZE ${size} ${size} ${size}\nTYPE F F F\nCOUNT 1 1 1\n`;
  yield `WIDTH ${count}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS ${count}\nDATA binary\n`;
  for (let first = 0; first < points.length; first += WRITTEN_BLOCK_VALUES) {
    const values = new Values(Math.min(WRITTEN_BLOCK_VALUES, points.length - first));
    for (let i = 0; i < values.length; i++) values[i] = points[first + i] + origin[i % 3];
    yield new Uint8Array(values.buffer);
  }
}
