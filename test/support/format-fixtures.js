import { SCALAR_BYTES } from '../../dist/formats/columns.js';

/** Strings and byte arrays, end to end. */
export const bytesOf = (...parts) => Buffer.concat(parts.flat(Infinity).map((part) => Buffer.from(part)));

/** One number as a scalar type such as `f4` or `u2`. */
export function packed(type, value, littleEndian = true) {
  const bytes = Buffer.alloc(SCALAR_BYTES[type]);
  const big = type === 'i8' || type === 'u8';
  const setter = `set${big ? 'Big' : ''}${{ i: 'Int', u: 'Uint', f: 'Float' }[type[0]]}${8 * bytes.length}`;
  new DataView(bytes.buffer)[setter](0, big ? BigInt(value) : value, littleEndian);
  return bytes;
}

/** A cloud's points in its file's own coordinates. */
export const absolutePoints = ({ origin, points }) => Array.from(points, (value, i) => value + origin[i % 3]);

export const pcdText = (fields, count, encoding) =>
  [
    '# .PCD v0.7',
    'VERSION 0.7',
    `FIELDS ${fields.map(([name]) => name).join(' ')}`,
    `SIZE ${fields.map(([, type]) => type[1]).join(' ')}`,
    `TYPE ${fields.map(([, type]) => type[0].toUpperCase()).join(' ')}`,
    `COUNT ${fields.map(([, , values = 1]) => values).join(' ')}`,
    `WIDTH ${count}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS ${count}\nDATA ${encoding}\n`,
  ].join('\n');

export const xyzFields = (type = 'f4') => ['x', 'y', 'z'].map((name) => [name, type]);

export const mapYaml = (keys = {}) =>
  Object.entries({ image: 'map.img', resolution: 0.05, origin: '[1, 2, 0]', ...keys })
    .map(([key, value]) => `${key}: ${value}\n`)
    .join('');

/** A 24-bit BMP of grey rows, given top first. */
export function bmpOf(rows) {
  const padding = Buffer.alloc(rows[0].length % 4);
  const pixels = bytesOf(rows.toReversed().map((row) => [row.map((grey) => Buffer.alloc(3, grey)), padding]));
  const words = [54 + pixels.length, 0, 54, 40, rows[0].length, rows.length, 1 + (24 << 16), 0, pixels.length];
  return bytesOf(
    'BM',
    words.map((word) => packed('u4', word)),
    Buffer.alloc(16),
    pixels,
  );
}
