// PGM, and the PPM that image editors save in its place: binary or ASCII, 8 or 16 bits.
import { InputError } from '../../errors.js';
import { checkGridSize, type Raster } from './raster.js';

const [HASH, ZERO, NINE, SPACE, LF, CR] = Buffer.from('#09 \n\r');

/** Whole numbers between white space and comments. */
class Numbers {
  constructor(
    private readonly bytes: Buffer,
    public at: number,
  ) {}

  next(what: string): number {
    const { bytes } = this;
    for (this.skipComment(); bytes[this.at] <= SPACE; this.skipComment()) this.at++;
    if (this.at >= bytes.length) throw new InputError(`is cut off: it ends before ${what}`);
    let value = 0;
    while (bytes[this.at] >= ZERO && bytes[this.at] <= NINE) value = 10 * value + bytes[this.at++] - ZERO;
    if (bytes[this.at] > SPACE && bytes[this.at] !== HASH) {
      throw new InputError(`${what} at byte ${this.at} is not a whole number`);
    }
    return value;
  }

  skipComment(): void {
    const { bytes } = this;
    if (bytes[this.at] !== HASH) return;
    while (this.at < bytes.length && bytes[this.at] !== LF && bytes[this.at] !== CR) this.at++;
  }
}

/** `bytes` starts with P2, P3, P5 or P6. */
export function decodeNetpbm(bytes: Buffer): Raster {
  const magic = bytes.toString('latin1', 0, 2);
  const numbers = new Numbers(bytes, 2);
  const [width, height, maxValue] = ['the width', 'the height', 'the value of white'].map((what) => numbers.next(what));
  checkGridSize(width, height);
  if (maxValue < 1 || maxValue > 0xffff) throw new InputError(`gives white as ${maxValue}, outside 1 to 65535`);
  const channels = magic === 'P3' || magic === 'P6' ? 3 : 1;
  const count = width * height * channels;
  const ascii = magic === 'P2' || magic === 'P3';
  const leastBytes = ascii ? 2 * count - 1 : maxValue > 0xff ? 2 * count : count;

  numbers.skipComment();
  // One white-space byte ends the header, or two where it was written as text on Windows.
  const crlf = bytes[numbers.at] === CR && bytes[numbers.at + 1] === LF && bytes.length - numbers.at - 2 >= leastBytes;
  const body = bytes.subarray(numbers.at + (crlf ? 2 : 1));
  if (body.length < leastBytes) {
    throw new InputError(`is cut off: it claims ${width} x ${height} pixels but holds ${body.length} bytes of them`);
  }
  if (!ascii && maxValue <= 0xff) return { width, height, channels, maxValue, samples: body.subarray(0, count) };

  const samples = maxValue > 0xff ? new Uint16Array(count) : new Uint8Array(count);
  for (let i = 0; i < count; i++) {
    const value = ascii ? numbers.next('a pixel') : (body[2 * i] << 8) | body[2 * i + 1];
    if (value > maxValue) throw new InputError(`has a pixel of ${value}, above the ${maxValue} that it gives as white`);
    samples[i] = value;
  }
  return { width, height, channels, maxValue, samples };
}

export const pgmHeader = (width: number, height: number): string => `P5\n${width} ${height}\n255\n`;
