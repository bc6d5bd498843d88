// A map from above, as a PNG of bounded size.
import { encode } from 'fast-png';
import { fromPlanar, type PlanarPose, transformPoint } from '../../geometry/pose.js';
import { type MapSource, OBSTACLE_THRESHOLD, type OccupancyGrid, type PointMap } from '../../map/map-source.js';
import type { MapPicture } from '../page/data.js';
import { quantile } from '../statistics.js';

const MAX_PIXELS = 9_000_000;
const MAX_SIDE = 8192;
/** Unknown, free, and then ever more solid. */
export const SHADES = [
  [0, 0, 0, 0],
  [255, 255, 255, 255],
  [212, 219, 229, 255],
  [188, 198, 213, 255],
  [148, 163, 184, 255],
  [112, 127, 150, 255],
  [71, 85, 105, 255],
  [30, 41, 59, 255],
];
const [FREE, SOLID] = [1, SHADES.length - 1];
const FINEST_METRES = 0.05;
const SLICE_METRES = 0.3;
const SAMPLED_POINTS = 20_000;
const COARSEST_METRES = 1;
/** The share of the mapped pixels, on each side, that may be lone beams through a window. */
const FRINGE = 0.003;

interface Shading extends Pick<MapPicture, 'pixelMetres' | 'mapFromPicture'> {
  readonly width: number;
  readonly height: number;
  readonly shades: Uint8Array;
}

/** The side of the smallest pixel with which an area fits the limits. */
const leastPixel = (width: number, height: number): number =>
  Math.max(Math.sqrt((width * height) / MAX_PIXELS), Math.max(width, height) / MAX_SIDE);

/** Where cells share a pixel the most solid one shows, so thin walls survive. */
function shadeGrid(grid: OccupancyGrid): Shading {
  const cellsPerPixel = Math.ceil(leastPixel(grid.width, grid.height));
  const [width, height] = [grid.width, grid.height].map((cells) => Math.ceil(cells / cellsPerPixel));
  const shades = new Uint8Array(width * height);
  for (let y = 0; y < grid.height; y++) {
    const row = Math.floor(y / cellsPerPixel) * width;
    for (let x = 0; x < grid.width; x++) {
      const cell = grid.cells[y * grid.width + x];
      if (cell < 0) continue;
      const pixel = row + Math.floor(x / cellsPerPixel);
      shades[pixel] = Math.max(shades[pixel], cell >= OBSTACLE_THRESHOLD ? SOLID : FREE);
    }
  }
  return { width, height, shades, pixelMetres: cellsPerPixel * grid.cellMetres, mapFromPicture: grid.mapFromGrid };
}

/** Along an axis, leaving out strays so far off that they would shrink the rest to nothing. */
function extentOf(points: Float32Array, axis: number): { low: number; size: number } {
  const stride = 3 * Math.ceil(points.length / 3 / SAMPLED_POINTS);
  const sample = Float32Array.from({ length: Math.ceil(points.length / stride) }, (_, i) => points[i * stride + axis]);
  sample.sort();
  const [low, high] = [quantile(sample, 0.001), quantile(sample, 0.999)];
  const margin = 1 + 0.1 * (high - low);
  return { low: low - margin, size: high - low + 2 * margin };
}

function countBits(word: number): number {
  let count = 0;
  for (let rest = word; rest !== 0; rest &= rest - 1) count++;
  return count;
}

/** Pixels finer than the points' spacing are specks, or a mesh of holes, and don't join up into walls. */
function isSpeckled(pixels: Uint16Array, width: number): boolean {
  let [filled, alone, holes] = [0, 0, 0];
  for (let at = 0; at < pixels.length; at++) {
    if (!pixels[at]) continue;
    filled++;
    if (!pixels[at + 1] && !pixels[at + width]) alone++;
    if (!pixels[at + 1] && pixels[at + 2]) holes++;
  }
  return alone > filled / 3 || holes > filled / 8;
}

/** The commonest of the low counts is open floor, with or without a roof, and gets the lightest grey. */
function shadesOf(slices: Uint16Array): Uint8Array {
  const counts = new Uint8Array(slices.map(countBits));
  const often = [1, 2, 3].map((low) => counts.reduce((sum, count) => sum + Number(count === low), 0));
  const open = 1 + often.indexOf(Math.max(...often));
  return counts.map((count) => count && Math.min(SOLID - 1, FREE + 1 + Math.max(0, count - open)));
}

/** A pixel is as dark as its column has heights with points. Walls stand out, and a roof hides nothing. */
function shadePoints({ origin, points }: PointMap): Shading {
  const [alongX, alongY] = [extentOf(points, 0), extentOf(points, 1)];
  const mapFromPicture: PlanarPose = { x: origin[0] + alongX.low, y: origin[1] + alongY.low, yaw: 0 };
  for (let pixelMetres = Math.max(FINEST_METRES, leastPixel(alongX.size, alongY.size)); ; pixelMetres *= 1.5) {
    const [width, height] = [alongX, alongY].map(({ size }) => Math.ceil(size / pixelMetres));
    const slices = new Uint16Array(width * height);
    for (let i = 0; i < points.length; i += 3) {
      const x = Math.floor((points[i] - alongX.low) / pixelMetres);
      const y = Math.floor((points[i + 1] - alongY.low) / pixelMetres);
      if (x < 0 || y < 0 || x >= width || y >= height) continue;
      slices[y * width + x] |= 1 << (Math.floor(points[i + 2] / SLICE_METRES) & 15);
    }
    if (pixelMetres < COARSEST_METRES && isSpeckled(slices, width)) continue;
    return { width, height, shades: shadesOf(slices), pixelMetres, mapFromPicture };
  }
}

/** Where the counts begin and end, but for their fringe. */
function bulkOf(counts: Uint32Array): number[] {
  let sum = 0;
  const sums = counts.map((count) => (sum += count));
  return [sums.findIndex((each) => each > FRINGE * sum), 1 + sums.findIndex((each) => each >= (1 - FRINGE) * sum)];
}

function cornersOf({ width, height, shades, pixelMetres, mapFromPicture }: Shading): MapPicture['corners'] {
  const [inColumn, inRow] = [new Uint32Array(width), new Uint32Array(height)];
  for (let pixel = 0; pixel < shades.length; pixel++) {
    if (shades[pixel] === 0) continue;
    inColumn[pixel % width]++;
    inRow[Math.floor(pixel / width)]++;
  }
  return bulkOf(inColumn).flatMap((x) =>
    bulkOf(inRow).map((y): [number, number] => {
      const corner = transformPoint(fromPlanar(mapFromPicture), [x * pixelMetres, y * pixelMetres, 0]);
      return [corner[0], corner[1]];
    }),
  );
}

export const shadingOf = (map: MapSource): Shading => (map.kind === 'grid' ? shadeGrid(map) : shadePoints(map));

export function pictureOf(map: MapSource): MapPicture {
  const shading = shadingOf(map);
  const { width, height, shades, pixelMetres, mapFromPicture } = shading;
  const png = encode({ width, height, data: shades, channels: 1, depth: 8, palette: SHADES });
  const url = `data:image/png;base64,${Buffer.from(png).toString('base64')}`;
  return { url, pixelMetres, mapFromPicture, corners: cornersOf(shading) };
}
