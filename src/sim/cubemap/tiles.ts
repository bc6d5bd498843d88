import type { Vec3 } from '../../geometry/pose.js';
import { clamp } from '../../geometry/scalars.js';
import { RAY_FLOATS } from '../../kernels/rays.js';
import { angleStep, type LidarSpec } from '../lidar-spec.js';
import { COLUMN_FLOATS, type SweepRays } from '../tracer.js';

// Room for the neighbours of a ray's texel, also across a seam of the cube.
const MARGIN_TEXELS = 3;

export const TILE_FLOATS = 20;

/** The part of one cube face that the rays of one slice of a sweep use, and its place in the atlas. */
export interface Tile {
  /** The time of its viewpoint, after the sweep's start. */
  readonly offsetSeconds: number;
  readonly viewpoint: Vec3;
  /** Right, up and forward, in the scene. */
  readonly axes: [Vec3, Vec3, Vec3];
  /** Its first column and row, in texels from the middle of the face. */
  readonly left: number;
  readonly bottom: number;
  readonly width: number;
  readonly height: number;
  atlasX: number;
  atlasY: number;
  /** Those that were drawn in it, as a run of the sweep's list. */
  placements: [first: number, end: number];
}

/** At least as many texels across a face as there are rays. A single ring needs so few rows that it gets the most. */
export function faceSizeFor({ azimuths, elevations }: LidarSpec): number {
  if (elevations.count === 1) return 1024;
  const finest = Math.min(...[azimuths, elevations].map((span) => Math.abs(angleStep(span)) || Infinity));
  return clamp(2 ** Math.ceil(Math.log2(Math.PI / 2 / finest)), 256, 1024);
}

/**
 * Cuts a sweep into slices in time, each with a cube at its middle pose, and finds the tiles that they need.
 * In `rays`, each ray's phase becomes its seconds after its tile's viewpoint, and its reach its tile's index.
 */
export function planTiles(rays: Float32Array, sweep: SweepRays, slices: number, faceSize: number): Tile[] {
  const { offsetSeconds, columnPoses } = sweep;
  const columns = offsetSeconds.length;
  const tiles: Tile[] = [];
  for (let slice = 0; slice < slices; slice++) {
    const [first, end] = [Math.floor((slice * columns) / slices), Math.floor(((slice + 1) * columns) / slices)];
    const middle = (first + end) >> 1;
    const r = columnPoses.subarray(middle * COLUMN_FLOATS);
    const viewpoint = [...rays.subarray(middle * RAY_FLOATS, middle * RAY_FLOATS + 3)] as Vec3;
    const windows: { face: number; minU: number; minV: number; maxU: number; maxV: number }[] = [];
    const windowOfFace = new Int32Array(6).fill(-1);
    const inCube = new Float64Array(3);
    for (let ringStart = 0; ringStart * RAY_FLOATS < rays.length; ringStart += columns) {
      for (let column = first; column < end; column++) {
        const at = (ringStart + column) * RAY_FLOATS;
        let axis = 0;
        for (let i = 0; i < 3; i++) {
          inCube[i] = r[i] * rays[at + 4] + r[3 + i] * rays[at + 5] + r[6 + i] * rays[at + 6];
          if (Math.abs(inCube[i]) > Math.abs(inCube[axis])) axis = i;
        }
        const face = axis * 2 + (inCube[axis] < 0 ? 1 : 0);
        const texelsPerUnit = faceSize / 2 / Math.abs(inCube[axis]);
        const u = inCube[axis === 0 ? 1 : 0] * texelsPerUnit;
        const v = inCube[axis === 2 ? 1 : 2] * texelsPerUnit;
        if (windowOfFace[face] < 0) windowOfFace[face] = windows.push({ face, minU: u, minV: v, maxU: u, maxV: v }) - 1;
        const window = windows[windowOfFace[face]];
        if (u < window.minU) window.minU = u;
        if (u > window.maxU) window.maxU = u;
        if (v < window.minV) window.minV = v;
        if (v > window.maxV) window.maxV = v;
        rays[at + 3] = offsetSeconds[column] - offsetSeconds[middle];
        rays[at + 7] = tiles.length + windowOfFace[face];
      }
    }
    const cubeAxis = (i: number, sign = 1): Vec3 => [sign * r[i], sign * r[3 + i], sign * r[6 + i]];
    for (const { face, minU, minV, maxU, maxV } of windows) {
      const axis = face >> 1;
      const [left, bottom] = [Math.floor(minU) - MARGIN_TEXELS, Math.floor(minV) - MARGIN_TEXELS];
      tiles.push({
        offsetSeconds: offsetSeconds[middle],
        viewpoint,
        axes: [cubeAxis(axis === 0 ? 1 : 0), cubeAxis(axis === 2 ? 1 : 2), cubeAxis(axis, face & 1 ? -1 : 1)],
        left,
        bottom,
        width: Math.ceil(maxU) + MARGIN_TEXELS - left,
        height: Math.ceil(maxV) + MARGIN_TEXELS - bottom,
        atlasX: 0,
        atlasY: 0,
        placements: [0, 0],
      });
    }
  }
  return tiles;
}

/** Places the tiles in rows, the tallest first, and returns the size that they take. */
export function packTiles(tiles: Tile[], faceSize: number): { width: number; height: number } {
  const width = 2 * faceSize + 64;
  let [x, y, height] = [0, 0, 0];
  for (const tile of tiles.toSorted((a, b) => b.height - a.height)) {
    if (x + tile.width > width) [x, y] = [0, height];
    [tile.atlasX, tile.atlasY] = [x, y];
    x += tile.width;
    height = Math.max(height, y + tile.height);
  }
  return { width, height };
}

/** As the lookup shader reads it: three rows that project a point into the atlas, each ending in one of the viewpoint's coordinates, then the limits of a lookup, and its placements. */
export function tileRecord(tile: Tile, faceSize: number): number[] {
  const {
    viewpoint,
    axes: [right, up, forward],
    atlasX,
    atlasY,
  } = tile;
  const row = (across: Vec3, shift: number): number[] =>
    across.map((value, i) => (value * faceSize) / 2 + forward[i] * shift);
  return [
    [...row(right, atlasX - tile.left), viewpoint[0]],
    [...row(up, atlasY - tile.bottom), viewpoint[1]],
    [...forward, viewpoint[2]],
    [atlasX, atlasY, atlasX + tile.width - 2, atlasY + tile.height - 2],
    [...tile.placements, 0, 0],
  ].flat();
}
