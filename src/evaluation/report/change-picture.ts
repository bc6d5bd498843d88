// Where a run disagrees with a map, from above.
import { encode } from 'fast-png';
import { transformPoints } from '../../geometry/cloud.js';
import { between, fromPlanar, IDENTITY } from '../../geometry/pose.js';
import type { MapSource } from '../../map/map-source.js';
import type { Changes } from '../../mapping/changes.js';
import { SHADES, type Shading, shadingOf } from './map-picture.js';

/** Blue and orange, which most colour-blind people tell apart. */
const COLOURS = { added: [0, 114, 255, 255], cleared: [255, 106, 0, 255] };
const UNKNOWN_GREY = [226, 229, 234, 255];

function draw({ width, height, shades, pixelMetres, mapFromPicture }: Shading, changes: Changes): void {
  for (const [i, { origin, points }] of [changes.added, changes.cleared].entries()) {
    const inPicture = transformPoints(between(fromPlanar(mapFromPicture), { ...IDENTITY, position: origin }), points);
    for (let at = 0; at < points.length; at += 3) {
      const [x, y] = [Math.floor(inPicture[at] / pixelMetres), Math.floor(inPicture[at + 1] / pixelMetres)];
      if (x >= 0 && y >= 0 && x < width && y < height) shades[y * width + x] = SHADES.length + i;
    }
  }
}

/** A PNG of the map with the changes on it, the same way up as a grid's own image. */
export function changePicture(map: MapSource, changes: Changes): Uint8Array {
  const shading = shadingOf(map);
  draw(shading, changes);
  const { width, height, shades } = shading;
  const data = new Uint8Array(shades.length);
  for (let y = 0; y < height; y++) data.set(shades.subarray(y * width, (y + 1) * width), (height - 1 - y) * width);
  const palette = [UNKNOWN_GREY, ...SHADES.slice(1), COLOURS.added, COLOURS.cleared].map((rgba) => rgba.slice(0, 3));
  return encode({ width, height, data, channels: 1, depth: 8, palette });
}
