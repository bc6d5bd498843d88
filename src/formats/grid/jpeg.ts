import { decode } from 'jpeg-js';
import { InputError } from '../../errors.js';
import { causeOf } from '../files.js';
import { MAX_JPEG_PIXELS } from '../limits.js';
import { UNKNOWN_GREY } from './occupancy.js';
import type { Raster } from './raster.js';

/** map_saver's grey is one level from free, and at a quality of 20 a JPEG moves a flat grey by up to this many. */
const FLAT_GREY_ERROR = 3;

export function decodeJpeg(bytes: Buffer): Raster {
  const { width, height, data } = decodeRgb(bytes);
  for (let at = 0; at < data.length; at += 3) {
    const grey = (data[at] + data[at + 1] + data[at + 2]) / 3;
    if (Math.abs(grey - UNKNOWN_GREY) <= FLAT_GREY_ERROR) data[at] = data[at + 1] = data[at + 2] = UNKNOWN_GREY;
  }
  return { width, height, channels: 3, maxValue: 0xff, samples: data };
}

function decodeRgb(bytes: Buffer): { width: number; height: number; data: Uint8Array } {
  const limits = { maxResolutionInMP: MAX_JPEG_PIXELS / 1e6, maxMemoryUsageInMB: Infinity };
  try {
    return decode(bytes, { useTArray: true, formatAsRGBA: false, ...limits });
  } catch (error) {
    if (!causeOf(error).includes('maxResolutionInMP'))
      throw new InputError(`is a damaged, cut-off or unusual JPEG: ${causeOf(error)}`);
    throw new InputError(
      `is over the limit of ${limits.maxResolutionInMP} million pixels for a JPEG: save it as a PNG`,
    );
  }
}
