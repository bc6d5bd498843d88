// Pixels to occupancy, by the rules of Nav2's map_server.
import { FREE_CELL, OCCUPIED_CELL, UNKNOWN_CELL } from '../../map/map-source.js';
import type { Raster } from './raster.js';

export const MODES = ['trinary', 'scale', 'raw'] as const;

export interface Shading {
  readonly mode: (typeof MODES)[number];
  readonly negate: boolean;
  readonly occupiedThreshold: number;
  readonly freeThreshold: number;
}

/** What map_saver writes for an unknown cell, out of 255. */
export const UNKNOWN_GREY = 205;

/** Bottom row first. */
export function cellsOf(raster: Raster, shading: Shading): Int8Array {
  const fullSum = raster.maxValue * (raster.channels === 1 ? 1 : 3);
  // Long enough for a binary PGM's bytes above its own white, which count as white.
  const cellBySum = Int8Array.from({ length: Math.max(fullSum + 1, 1024) }, (_, sum) =>
    cellOf(Math.min(1, sum / fullSum), shading),
  );

  // Humble's map_saver writes a free_thresh by which its own grey for "unknown" reads back as free.
  const greySum = (UNKNOWN_GREY * fullSum) / 255;
  if (shading.mode === 'trinary' && !shading.negate && cellBySum[greySum] === FREE_CELL) {
    const cells = lookUp(raster, shading, cellBySum.with(greySum, UNKNOWN_CELL));
    // Otherwise that grey is the map's only floor.
    if (cells.includes(FREE_CELL)) return cells;
  }
  return lookUp(raster, shading, cellBySum);
}

function cellOf(shade: number, { mode, negate, occupiedThreshold, freeThreshold }: Shading): number {
  if (mode === 'raw') return Math.round(shade * 255) <= OCCUPIED_CELL ? Math.round(shade * 255) : UNKNOWN_CELL;
  const occupancy = negate ? shade : 1 - shade;
  if (occupancy > occupiedThreshold) return OCCUPIED_CELL;
  if (occupancy < freeThreshold) return FREE_CELL;
  if (mode === 'trinary') return UNKNOWN_CELL;
  return Math.round((100 * (occupancy - freeThreshold)) / (occupiedThreshold - freeThreshold));
}

function lookUp(
  { width, height, channels, maxValue, samples }: Raster,
  { mode }: Shading,
  table: Int8Array,
): Int8Array {
  const cells = new Int8Array(width * height);
  const leastAlpha = channels % 2 === 0 && mode !== 'raw' ? maxValue : 0;
  const colourStep = channels < 3 ? 0 : 1;
  for (let y = 0; y < height; y++) {
    let from = (height - 1 - y) * width * channels;
    const end = (y + 1) * width;
    if (channels === 1) {
      for (let to = y * width; to < end; to++) cells[to] = table[samples[from++]];
      continue;
    }
    for (let to = y * width; to < end; to++, from += channels) {
      const colour = samples[from] + samples[from + colourStep] + samples[from + 2 * colourStep];
      const alpha = samples[from + channels - 1];
      cells[to] = alpha < leastAlpha ? UNKNOWN_CELL : table[colour];
    }
  }
  return cells;
}
