import { decode, type DecodedPng } from 'fast-png';
import { InputError } from '../../errors.js';
import { causeOf } from '../files.js';
import { checkGridSize, type Raster } from './raster.js';

const DEFLATE_BEST_RATIO = 1032;
const HEADER_BYTES = 33;

export function decodePng(bytes: Buffer): Raster {
  if (bytes.length < HEADER_BYTES) throw new InputError('is cut off in its header');
  const [width, height, depth] = [bytes.readUInt32BE(16), bytes.readUInt32BE(20), bytes[24]];
  checkGridSize(width, height);
  if ((width * height * depth) / 8 > bytes.length * DEFLATE_BEST_RATIO) {
    throw new InputError(
      `is cut off: ${bytes.length} bytes cannot hold the ${width} x ${height} pixels that it claims`,
    );
  }
  // The decoder would misread it.
  if (depth < 8 && bytes[28] === 1)
    throw new InputError(`is an interlaced ${depth}-bit PNG: save it without interlacing`);
  let png: DecodedPng;
  try {
    png = decode(bytes, { checkCrc: true });
  } catch (error) {
    throw new InputError(`is a damaged or cut-off PNG: ${causeOf(error)}`);
  }
  const samples = png.depth < 8 ? unpack(png) : png.data;
  const raster = { width, height, channels: png.channels, maxValue: 2 ** png.depth - 1, samples };
  if (png.palette && png.channels === 1) return withPalette(raster, png.palette);
  return png.transparency ? withColourKey(raster, png.transparency) : raster;
}

function unpack({ width, height, depth, data }: DecodedPng): Uint8Array {
  const samples = new Uint8Array(width * height);
  const rowBytes = Math.ceil((width * depth) / 8);
  for (let y = 0; y < height; y++) {
    for (let x = 0, bit = 0; x < width; x++, bit += depth) {
      samples[y * width + x] = (data[y * rowBytes + (bit >> 3)] >> (8 - depth - (bit & 7))) & ((1 << depth) - 1);
    }
  }
  return samples;
}

function withPalette(indices: Raster, palette: number[][]): Raster {
  const channels = palette[0].length;
  const colours = Uint8Array.from(palette.flat());
  const samples = new Uint8Array(indices.samples.length * channels);
  for (let i = 0; i < indices.samples.length; i++) {
    for (let c = 0; c < channels; c++) samples[i * channels + c] = colours[indices.samples[i] * channels + c];
  }
  return { ...indices, channels, maxValue: 0xff, samples };
}

/** Adds the alpha channel of an image in which one colour stands for transparent. */
function withColourKey(opaque: Raster, key: Uint16Array): Raster {
  const { width, height, channels, maxValue } = opaque;
  const samples = new (maxValue > 0xff ? Uint16Array : Uint8Array)(width * height * (channels + 1));
  for (let from = 0, to = 0; to < samples.length;) {
    let alpha = 0;
    for (let c = 0; c < channels; c++) {
      if (opaque.samples[from] !== key[c]) alpha = maxValue;
      samples[to++] = opaque.samples[from++];
    }
    samples[to++] = alpha;
  }
  return { ...opaque, channels: channels + 1, samples };
}
