// A map from above, as a PNG of bounded size.
import { encode } from 'fast-png';
import { fromPlanar, type PlanarPose, transformPoint } from '../../geometry/pose.js';
import { type MapSource, OBSTACLE_THRESHOLD, type OccupancyGrid, type PointMap } from '../../map/map-source.js';
import type { MapPicture } from '../page/data.js';
import { quantile } from '../statistics.js';

const MAX_PIXELS = 9_000_000;
const MAX_SIDE = 8192;
/** Unknown, free, and then ever more solid. */
const SHADES = [
  [0, 0, 0, 0],
  [255, 255, 255, 255],
  [203, 213, 225, 255],
  [148, 163, 184, 255],
  [100, 116, 139, 255],
  [30, 41, 59, 255],
];
const [FREE, SOLID] = [1, SHADES.length - 1];
const FINEST_METRES = 0.05;
const SLICE_METRES = 0.3;
const SAMPLED_POINTS = 20_000;
/** With fewer, a sparse cloud's pixels are specks that don't join up into walls. */
const POINTS_PER_PIXEL = 2;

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

/** A pixel is as dark as its column has heights with points. Walls stand out, and a roof hides nothing. */
function shadePoints({ origin, points }: PointMap): Shading {
  const [alongX, alongY] = [extentOf(points, 0), extentOf(points, 1)];
  const mapFromPicture: PlanarPose = { x: origin[0] + alongX.low, y: origin[1] + alongY.low, yaw: 0 };
  for (let pixelMetres = Math.max(FINEST_METRES, leastPixel(alongX.size, alongY.size)); ; pixelMetres *= 1.5) {
    const [width, height] = [alongX, alongY].map(({ size }) => Math.ceil(size / pixelMetres));
    const slices = new Uint16Array(width * height);
    let filled = 0;
    for (let i = 0; i < points.length; i += 3) {
      const x = Math.floor((points[i] - alongX.low) / pixelMetres);
      const y = Math.floor((points[i + 1] - alongY.low) / pixelMetres);
      if (x < 0 || y < 0 || x >= width || y >= height) continue;
      if (slices[y * width + x] === 0) filled++;
      slices[y * width + x] |= 1 << (Math.floor(points[i + 2] / SLICE_METRES) & 15);
    }
    if (filled > 1 && points.length / 3 < POINTS_PER_PIXEL * filled) continue;
    const shades = new Uint8Array(slices.length);
    for (let pixel = 0; pixel < slices.length; pixel++) shades[pixel] = Math.min(SOLID, countBits(slices[pixel]));
    return { width, height, shades, pixelMetres, mapFromPicture };
  }
}

function cornersOf({ width, shades, pixelMetres, mapFromPicture }: Shading): MapPicture['corners'] {
  let [left, right, low, high] = [width, 0, shades.length / width, 0];
  for (let pixel = 0; pixel < shades.length; pixel++) {
    if (shades[pixel] === 0) continue;
    const [x, y] = [pixel % width, Math.floor(pixel / width)];
    [left, right, low, high] = [Math.min(left, x), Math.max(right, x + 1), Math.min(low, y), y + 1];
  }
  return [left, right].flatMap((x) =>
    [low, high].map((y): [number, number] => {
      const corner = transformPoint(fromPlanar(mapFromPicture), [x * pixelMetres, y * pixelMetres, 0]);
      return [corner[0], corner[1]];
    }),
  );
}

export function pictureOf(map: MapSource): MapPicture {
  const shading = map.kind === 'grid' ? shadeGrid(map) : shadePoints(map);
  const { width, height, shades, pixelMetres, mapFromPicture } = shading;
  const png = encode({ width, height, data: shades, channels: 1, depth: 8, palette: SHADES });
  const url = `data:image/png;base64,${Buffer.from(png).toString('base64')}`;
  return { url, pixelMetres, mapFromPicture, corners: cornersOf(shading) };
}
