// Convex outlines on the floor, and the gaps between them.
import type { PlanarPose } from '../geometry/pose.js';
import { clamp } from '../geometry/scalars.js';

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** All within `radiusMetres` of a point, a line or a convex polygon, whose corners go anticlockwise. */
export interface Footprint {
  readonly corners: readonly Point[];
  readonly radiusMetres: number;
}

export const roundFootprint = (radiusMetres: number, centre: Point = { x: 0, y: 0 }): Footprint => ({
  corners: [centre],
  radiusMetres,
});

export const isRound = ({ corners }: Footprint): boolean => corners.length === 1;

/** The convex hull, by Andrew's monotone chain. It has under three corners if the points enclose nothing. */
export function footprintAround(points: readonly Point[]): Footprint {
  const sorted = points.toSorted((a, b) => a.x - b.x || a.y - b.y);
  const chainOf = (ordered: Point[]): Point[] => {
    const chain: Point[] = [];
    for (const point of ordered) {
      while (chain.length > 1 && leftOf(chain[chain.length - 2], chain[chain.length - 1], point) <= 1e-12) chain.pop();
      chain.push(point);
    }
    return chain.slice(0, -1);
  };
  return { corners: [...chainOf(sorted), ...chainOf(sorted.toReversed())], radiusMetres: 0 };
}

/** Of the least circle about the frame's origin that holds it. */
export const outerRadius = ({ corners, radiusMetres }: Footprint): number =>
  corners.reduce((most, { x, y }) => Math.max(most, Math.hypot(x, y)), 0) + radiusMetres;

export function placeFootprint({ corners, radiusMetres }: Footprint, pose: PlanarPose): Footprint {
  const [cos, sin] = [Math.cos(pose.yaw), Math.sin(pose.yaw)];
  return {
    corners: corners.map(({ x, y }) => ({ x: pose.x + cos * x - sin * y, y: pose.y + sin * x + cos * y })),
    radiusMetres,
  };
}

/** The distance between two outlines or, where they overlap, minus the least move that parts them. */
export function gapBetween(a: Footprint, b: Footprint): number {
  const radii = a.radiusMetres + b.radiusMetres;
  if (a.corners.length > 2 || b.corners.length > 2) {
    const parting = Math.max(widestParting(a.corners, b.corners), widestParting(b.corners, a.corners));
    if (parting <= 0) return parting - radii;
  }
  return Math.min(leastDistance(a.corners, b.corners), leastDistance(b.corners, a.corners)) - radii;
}

/** Twice the area of the triangle: positive if `point` is to the left of the line. */
const leftOf = (from: Point, to: Point, point: Point): number =>
  (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);

/** How far the points are beyond the edge that parts them best from the polygon. */
function widestParting(polygon: readonly Point[], points: readonly Point[]): number {
  let widest = -Infinity;
  polygon.forEach((from, i) => {
    const to = polygon[(i + 1) % polygon.length];
    const length = Math.hypot(to.x - from.x, to.y - from.y);
    let deepest = -Infinity;
    for (const point of points) deepest = Math.max(deepest, leftOf(from, to, point));
    if (length > 0) widest = Math.max(widest, -deepest / length);
  });
  return widest;
}

function leastDistance(polygon: readonly Point[], points: readonly Point[]): number {
  let leastSquare = Infinity;
  polygon.forEach((from, i) => {
    const to = polygon[(i + 1) % polygon.length];
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    for (const { x, y } of points) {
      const share = clamp(((x - from.x) * dx + (y - from.y) * dy) / (dx * dx + dy * dy || 1), 0, 1);
      leastSquare = Math.min(leastSquare, (from.x + share * dx - x) ** 2 + (from.y + share * dy - y) ** 2);
    }
  });
  return Math.sqrt(leastSquare);
}
