// Where a run disagrees with a map, from above.
import { encode } from 'fast-png';
import { type Cloud, transformPoints } from '../../geometry/cloud.js';
import { between, fromPlanar, IDENTITY } from '../../geometry/pose.js';
import type { MapSource } from '../../map/map-source.js';
import type { Changes } from '../../mapping/changes.js';
import { COLOURS } from '../page/colours.js';
import type { MapPicture } from '../page/data.js';
import { SHADES, shadingOf } from './map-picture.js';

const UNKNOWN_GREY = '#e2e5ea';

const rgbOf = (colour: string): number[] => [...Buffer.from(colour.slice(1), 'hex')];

/** The column and row of each point. They may be outside the picture. */
export function* pixelsOf(
  { origin, points }: Cloud,
  { pixelMetres, mapFromPicture }: Pick<MapPicture, 'pixelMetres' | 'mapFromPicture'>,
): Iterable<[x: number, y: number]> {
  const inPicture = transformPoints(between(fromPlanar(mapFromPicture), { ...IDENTITY, position: origin }), points);
  for (let at = 0; at < points.length; at += 3)
    yield [Math.floor(inPicture[at] / pixelMetres), Math.floor(inPicture[at + 1] / pixelMetres)];
}

/** A PNG of the map with the changes on it, the same way up as a grid's own image. */
export function changePicture(map: MapSource, { added, cleared }: Changes): Uint8Array {
  const shading = shadingOf(map);
  const { width, height, shades } = shading;
  for (const [i, cloud] of [added, cleared].entries()) {
    for (const [x, y] of pixelsOf(cloud, shading))
      if (x >= 0 && y >= 0 && x < width && y < height) shades[y * width + x] = SHADES.length + i;
  }
  const data = new Uint8Array(shades.length);
  for (let y = 0; y < height; y++) data.set(shades.subarray(y * width, (y + 1) * width), (height - 1 - y) * width);
  const greys = SHADES.slice(1).map((rgba) => rgba.slice(0, 3));
  const palette = [rgbOf(UNKNOWN_GREY), ...greys, rgbOf(COLOURS.added), rgbOf(COLOURS.cleared)];
  return encode({ width, height, data, channels: 1, depth: 8, palette });
}
