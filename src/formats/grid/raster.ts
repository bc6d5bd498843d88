import { InputError } from '../../errors.js';
import { MAX_GRID_CELLS } from '../limits.js';

/** A decoded image, whatever its file format. */
export interface Raster {
  readonly width: number;
  readonly height: number;
  /** Grey; grey and alpha; RGB; RGBA. */
  readonly channels: number;
  /** The value of white, and of opaque. */
  readonly maxValue: number;
  /** Interleaved, top row first. */
  readonly samples: Uint8Array | Uint8ClampedArray | Uint16Array;
}

export function checkGridSize(width: number, height: number, what = 'the image'): void {
  if (!(width > 0 && height > 0)) throw new InputError(`${what} is empty: ${width} x ${height} cells`);
  if (width * height > MAX_GRID_CELLS) {
    throw new InputError(`${what} has ${width} x ${height} cells, over the limit of ${MAX_GRID_CELLS / 1e6} million`);
  }
}
