import { InputError } from '../../errors.js';

/** Three bytes can stand for 264. */
export const LZF_BEST_RATIO = 88;

/** LZF, as in a binary_compressed PCD: runs of literal bytes, and copies of earlier output. */
export function decompressLzf(packed: Uint8Array, size: number): Uint8Array {
  const bytes = new Uint8Array(size);
  let to = 0;
  let at = 0;
  while (at < packed.length && to < size) {
    const control = packed[at++];
    if (control < 32) {
      for (const end = at + control + 1; at < end;) bytes[to++] = packed[at++];
      continue;
    }
    const length = 2 + (control >> 5 === 7 ? 7 + packed[at++] : control >> 5);
    let from = to - 1 - (((control & 31) << 8) | packed[at++]);
    if (from < 0) break;
    for (const end = to + length; to < end;) bytes[to++] = bytes[from++];
  }
  if (at !== packed.length || to !== size) throw new InputError('its compressed points are damaged');
  return bytes;
}
