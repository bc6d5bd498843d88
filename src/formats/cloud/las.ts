// The ASPRS format of surveyors' scanners, versions 1.0 to 1.4, plain or compressed.
import { InputError } from '../../errors.js';
import { viewOf } from '../columns.js';
import type { InputFile } from '../files.js';
import type { CloudBuilder, CloudContents } from './cloud-builder.js';
import { metresPerUnit } from './las-units.js';
import { checkRoom, recordBlocks } from './records.js';

/** Byte offsets in the header. */
const At = { MinorVersion: 25, Points: 96, Format: 104, Stride: 105, Count: 107, Scale: 131, Shift: 155, Count64: 247 };
const HEADER_BYTES = { least: 227, from14: 375 };
const LEAST_RECORD_BYTES = 20;
const COMPRESSED_BITS = 0xc0;

export function openLas(file: InputFile): CloudContents {
  const header = file.read(0, HEADER_BYTES.from14);
  const is14 = header[At.MinorVersion] >= 4;
  if (header.length < (is14 ? HEADER_BYTES.from14 : HEADER_BYTES.least))
    throw new InputError('is cut off in its header');
  const count = (is14 && Number(header.readBigUInt64LE(At.Count64))) || header.readUInt32LE(At.Count);
  const [offset, stride] = [header.readUInt32LE(At.Points), header.readUInt16LE(At.Stride)];
  const units = metresPerUnit(file, header);
  const [scales, shifts] = [At.Scale, At.Shift].map((at) =>
    units.map((metres, axis) => metres * header.readDoubleLE(at + 8 * axis)),
  );
  if (stride < LEAST_RECORD_BYTES || scales.includes(0) || ![...scales, ...shifts].every(Number.isFinite))
    throw new InputError('has a damaged LAS header');
  const isCompressed = (header[At.Format] & COMPRESSED_BITS) !== 0;
  if (!isCompressed) checkRoom(count, count * stride, file.size - offset);

  const addRecords = (builder: CloudBuilder, records: Uint8Array): void => {
    const view = viewOf(records);
    for (let at = 0; at < records.length; at += stride) {
      builder.add(
        view.getInt32(at, true) * scales[0] + shifts[0],
        view.getInt32(at + 4, true) * scales[1] + shifts[1],
        view.getInt32(at + 8, true) * scales[2] + shifts[2],
      );
    }
  };
  return {
    count,
    async readInto(builder) {
      const blocks = isCompressed
        ? (await import('./laz.js')).decompressedBlocks(file, offset, stride, count)
        : recordBlocks(file, offset, stride, count);
      for await (const records of blocks) addRecords(builder, records);
    },
  };
}
