import { InputError } from '../errors.js';
import { type Column, readColumn, type Scalar, SCALAR_BYTES, viewOf } from './columns.js';
import { quote } from './files.js';
import { MAX_SCAN_POINTS } from './limits.js';
import { type Header, type PointCloud2, toSeconds } from './messages.js';
import { isReturn, type Returns, TIME_FIELDS, toOffsets } from './returns.js';

/** By PointField's `datatype`, less one. */
const DATATYPES: Scalar[] = ['i1', 'u1', 'i2', 'u2', 'i4', 'u4', 'f4', 'f8', 'i8', 'u8'];
export const datatypeOf = (type: Scalar): number => DATATYPES.indexOf(type) + 1;

/** Few enough points to stay in the first-level cache while each field is read in turn. */
const BATCH = 512;
const batch = [0, 1, 2, 3].map(() => new Float64Array(BATCH));
let rawTimes = new Float64Array(0);

/** The finite points that are not at the sensor itself, in the message's order. */
export function decodePointCloud2(cloud: PointCloud2): Returns {
  const { width, height, point_step } = cloud;
  if (width * height === 0) return { points: new Float32Array(0) };
  const rowBytes = checkedRowBytes(cloud);
  const columns = ['x', 'y', 'z'].map((name) => {
    const column = columnOf(cloud, name);
    if (column) return column;
    const names = cloud.fields.map((field) => field.name).join(' ');
    throw new InputError(`a PointCloud2 has no usable field ${name}: its fields are ${quote(names)}`);
  });
  const timeColumn = TIME_FIELDS.map((name) => columnOf(cloud, name)).find(Boolean);
  if (timeColumn) columns.push(timeColumn);
  if (rawTimes.length < width * height) rawTimes = new Float64Array(width * height);

  const view = viewOf(cloud.data);
  const points = new Float32Array(3 * width * height);
  const [rows, rowPoints] = rowBytes === width * point_step ? [1, width * height] : [height, width];
  let kept = 0;
  for (let row = 0; row < rows; row++) {
    for (let first = 0; first < rowPoints; first += BATCH) {
      const count = Math.min(BATCH, rowPoints - first);
      for (let i = 0; i < columns.length; i++) {
        const values = count === BATCH ? batch[i] : batch[i].subarray(0, count);
        readColumn(view, columns[i], row * rowBytes + first * point_step, values);
      }
      kept = keepReturns(count, points, rawTimes, kept);
    }
  }
  const returns = { points: points.subarray(0, 3 * kept) };
  const offsetSeconds =
    timeColumn && toOffsets(rawTimes.subarray(0, kept), toSeconds(cloud.header.stamp), timeColumn.type === 'f4');
  return offsetSeconds ? { ...returns, offsetSeconds } : returns;
}

function checkedRowBytes({ width, height, point_step, row_step, data }: PointCloud2): number {
  if (width * height > MAX_SCAN_POINTS) {
    throw new InputError(`a PointCloud2 has ${width * height} points, over the limit of ${MAX_SCAN_POINTS}`);
  }
  const packedBytes = width * point_step;
  if (packedBytes * height > data.length) {
    throw new InputError(
      `a PointCloud2 claims ${width} x ${height} points of ${point_step} bytes but holds ${data.length} bytes`,
    );
  }
  // Drivers and filters leave row_step at 0, or as it was before they reshaped the cloud.
  return row_step > packedBytes && row_step * (height - 1) + packedBytes <= data.length ? row_step : packedBytes;
}

function columnOf({ fields, point_step, is_bigendian }: PointCloud2, name: string): Column | undefined {
  const field = fields.find((candidate) => candidate.name.toLowerCase() === name);
  const type = field && DATATYPES[field.datatype - 1];
  if (!type || field.offset + SCALAR_BYTES[type] > point_step) return undefined;
  return { type, littleEndian: !is_bigendian, offset: field.offset, stride: point_step };
}

/** Appends the batch's returns, and gives the new count. */
function keepReturns(count: number, points: Float32Array, times: Float64Array, kept: number): number {
  const [xs, ys, zs, ts] = batch;
  for (let i = 0; i < count; i++) {
    if (!isReturn(xs[i], ys[i], zs[i])) continue;
    points[3 * kept] = xs[i];
    points[3 * kept + 1] = ys[i];
    points[3 * kept + 2] = zs[i];
    times[kept++] = ts[i];
  }
  return kept;
}

/** An unorganized cloud of float32 x, y, z, with its own copy of the points. */
export function encodePointCloud2(header: Header, points: Float32Array): PointCloud2 {
  return {
    header,
    height: 1,
    width: points.length / 3,
    fields: ['x', 'y', 'z'].map((name, axis) => ({ name, offset: 4 * axis, datatype: datatypeOf('f4'), count: 1 })),
    is_bigendian: false,
    point_step: 12,
    row_step: points.byteLength,
    data: new Uint8Array(points.slice().buffer),
    is_dense: true,
  };
}
