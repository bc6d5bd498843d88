import { decode } from 'bmp-ts';
import { InputError } from '../../errors.js';
import { causeOf } from '../files.js';
import { MAX_GRID_CELLS } from '../limits.js';
import type { Raster } from './raster.js';

export function decodeBmp(bytes: Buffer): Raster {
  let bmp: ReturnType<typeof decode>;
  try {
    bmp = decode(bytes, { toRGBA: true, maxResolutionInMP: MAX_GRID_CELLS / 1e6 });
  } catch (error) {
    throw new InputError(`is a damaged or cut-off BMP: ${causeOf(error)}`);
  }
  const { width, height, data } = bmp;
  // The fourth byte is alpha only where the header gives it a mask.
  if ((bmp as unknown as { maskAlpha?: number }).maskAlpha) {
    return { width, height, channels: 4, maxValue: 0xff, samples: data };
  }
  for (let from = 0, to = 0; from < data.length; from++) if (from % 4 < 3) data[to++] = data[from];
  return { width, height, channels: 3, maxValue: 0xff, samples: data.subarray(0, 3 * width * height) };
}
