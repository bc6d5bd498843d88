import type { Vec3 } from '../../geometry/pose.js';
import { type PlacedBody, trianglesOf } from './placed-body.js';

export type Point2 = readonly [x: number, y: number];

/** Where a triangle crosses a level plane. Its solid side is on the left, going from the first point to the second. */
export type Segment = readonly [Point2, Point2];

function crossingAt(z: number, from: Vec3, to: Vec3): Point2 {
  const share = (z - from[2]) / (to[2] - from[2]);
  return [from[0] + share * (to[0] - from[0]), from[1] + share * (to[1] - from[1])];
}

export function sliceAt(bodies: readonly PlacedBody[], z: number): Segment[] {
  const segments: Segment[] = [];
  for (const body of bodies) {
    if (body.min[2] > z || body.max[2] <= z) continue;
    for (const triangle of trianglesOf(body)) {
      const ends: Point2[] = [];
      triangle.forEach((from, corner) => {
        const to = triangle[(corner + 1) % 3];
        const rising = to[2] > z;
        if (from[2] > z === rising) return;
        ends[Number(rising)] = crossingAt(z, from, to);
      });
      if (ends.length > 0) segments.push([ends[0], ends[1]]);
    }
  }
  return segments;
}

/** The outlines, seen from above, of every triangle's part between two heights. They have no solid side. */
export function outlinesBetween(bodies: readonly PlacedBody[], lowZ: number, highZ: number): Segment[] {
  const outlines = [...sliceAt(bodies, lowZ), ...sliceAt(bodies, highZ)];
  for (const body of bodies) {
    if (body.min[2] > highZ || body.max[2] <= lowZ) continue;
    for (const triangle of trianglesOf(body)) {
      triangle.forEach((corner, i) => {
        const [low, high] = [corner, triangle[(i + 1) % 3]].sort((a, b) => a[2] - b[2]);
        if (low[2] > highZ || high[2] <= lowZ) return;
        outlines.push([
          low[2] < lowZ ? crossingAt(lowZ, low, high) : [low[0], low[1]],
          high[2] > highZ ? crossingAt(highZ, low, high) : [high[0], high[1]],
        ]);
      });
    }
  }
  return outlines;
}

/** The winding number, counted along each of four directions. They differ only where an outline has a gap. */
export function windingsAround(segments: readonly Segment[], point: Point2): number[] {
  const windings = [0, 0, 0, 0];
  for (const [from, to] of segments) {
    for (const along of [0, 1]) {
      const across = 1 - along;
      if (from[across] > point[across] === to[across] > point[across]) continue;
      const share = (point[across] - from[across]) / (to[across] - from[across]);
      const ahead = from[along] + share * (to[along] - from[along]) > point[along];
      const anticlockwise = (to[across] > from[across] === ahead) === (along === 0);
      windings[2 * along + Number(ahead)] += anticlockwise ? 1 : -1;
    }
  }
  return windings;
}

/** A hole in a mesh is outvoted. */
export function isInsideSolid(segments: readonly Segment[], point: Point2): boolean {
  return windingsAround(segments, point).filter((winding) => winding > 0).length >= 3;
}

/**
 * The coordinate along `axis`, within one cell of zero, on which to centre cells so that the walls across that axis
 * run through cell centres. Walls that ran along cell edges would all be drawn half a cell to one side.
 */
export function wallPhase(segments: readonly Segment[], axis: 0 | 1, cellMetres: number): number {
  let sine = 0;
  let cosine = 0;
  for (const [from, to] of segments) {
    if (Math.abs(to[axis] - from[axis]) > cellMetres / 4) continue;
    const length = Math.abs(to[1 - axis] - from[1 - axis]);
    const angle = (Math.PI * (from[axis] + to[axis])) / cellMetres;
    sine += length * Math.sin(angle);
    cosine += length * Math.cos(angle);
  }
  return (cellMetres * Math.atan2(sine, cosine)) / (2 * Math.PI);
}
