// The largest inputs that are read. docs/formats.md states each of them.

export { MAX_GRID_CELLS } from '../map/map-source.js';
/** Its decoder keeps an object for each block of 64. */
export const MAX_JPEG_PIXELS = 100_000_000;
export const MAX_CLOUD_POINTS = 200_000_000;
/** It is decompressed in a WebAssembly memory of 2 GB. */
export const MAX_LAZ_BYTES = 1536 << 20;
export const MAX_SCAN_POINTS = 4_000_000;
/** A bag's chunk or message, once decompressed. */
export const MAX_RECORD_BYTES = 1 << 30;
export const MAX_YAML_BYTES = 16 << 20;
/** The parser takes some 3 µs and 250 bytes for each word, mark or space. */
export const MAX_YAML_TOKENS = 500_000;
export const MAX_TEXT_BYTES = 500 << 20;
/** Of a file that is read whole, such as an image. Node reads no more. */
export const MAX_READ_BYTES = 2 ** 31 - 1;
/** Per-point times that span more than this are not those of one sweep. */
export const MAX_SWEEP_SECONDS = 1;
/** A point farther off is filler for "no point", and might not fit a float32. */
export const FARTHEST_METRES = 1e9;

export const oversizedScanText = (topic: string, points: number): string =>
  `a scan on ${topic} has ${points} points, over the limit of ${MAX_SCAN_POINTS / 1e6} million`;
