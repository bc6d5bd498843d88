// One numeric field out of packed records, as PCD, PLY and PointCloud2 all store their points.

export const SCALAR_BYTES = { i1: 1, u1: 1, i2: 2, u2: 2, i4: 4, u4: 4, i8: 8, u8: 8, f4: 4, f8: 8 } as const;
/** Signed, unsigned or floating, then the size in bytes. */
export type Scalar = keyof typeof SCALAR_BYTES;

export interface Column {
  readonly type: Scalar;
  readonly littleEndian: boolean;
  /** Bytes before the first value. */
  readonly offset: number;
  /** Bytes from one value to the next. */
  readonly stride: number;
}

const READERS: Record<Scalar, (view: DataView, at: number, littleEndian: boolean) => number> = {
  i1: (view, at) => view.getInt8(at),
  u1: (view, at) => view.getUint8(at),
  i2: (view, at, littleEndian) => view.getInt16(at, littleEndian),
  u2: (view, at, littleEndian) => view.getUint16(at, littleEndian),
  i4: (view, at, littleEndian) => view.getInt32(at, littleEndian),
  u4: (view, at, littleEndian) => view.getUint32(at, littleEndian),
  i8: (view, at, littleEndian) => Number(view.getBigInt64(at, littleEndian)),
  u8: (view, at, littleEndian) => Number(view.getBigUint64(at, littleEndian)),
  f4: (view, at, littleEndian) => view.getFloat32(at, littleEndian),
  f8: (view, at, littleEndian) => view.getFloat64(at, littleEndian),
};

export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Fills `values`, starting `skipBytes` past the column's first value. */
export function readColumn(view: DataView, column: Column, skipBytes: number, values: Float64Array): void {
  const { type, littleEndian, stride } = column;
  const count = values.length;
  let at = column.offset + skipBytes;
  // The usual types get loops of their own, so that the read is inlined.
  if (type === 'f4') for (let i = 0; i < count; i++, at += stride) values[i] = view.getFloat32(at, littleEndian);
  else if (type === 'f8') for (let i = 0; i < count; i++, at += stride) values[i] = view.getFloat64(at, littleEndian);
  else if (type === 'u4') for (let i = 0; i < count; i++, at += stride) values[i] = view.getUint32(at, littleEndian);
  else for (let i = 0; i < count; i++, at += stride) values[i] = READERS[type](view, at, littleEndian);
}
