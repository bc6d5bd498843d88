// How a map's surfaces are spread along an axis, which tells ground from sky and a floor from a wall.
import { cross, dot, unit, type Vec3 } from '../../geometry/pose.js';
import { quantile } from './quantile.js';

const LEVEL_COSINE = Math.cos(Math.PI / 12);
/** Heights are compared within columns this wide, so that hills don't count. */
const COLUMN_METRES = 10;
/** A lower column has no top and bottom to tell apart. */
const LEAST_COLUMN_METRES = 1.5;
const STRAY_SHARE = 0.02;
/** A lean among fewer of the facets counts for less. */
const LEAST_SHARE = 0.1;

/** A small piece of a map's surface. It has a normal if it is flat. */
export interface Facet {
  readonly position: Vec3;
  readonly normal?: Vec3;
}

export const isLevel = (normal: Vec3, up: Vec3): boolean => Math.abs(dot(normal, up)) > LEVEL_COSINE;

export class Profile {
  /** From the bottom of the map to its top, without strays. */
  readonly heightMetres: number;
  /** 1 if all level facets are in the lower half of their columns, and -1 if all are in the upper. */
  readonly groundLean: number;
  /** The same for the other facets, against the tallest of them. Things stand on the ground, and few of them reach the top. */
  readonly clutterLean: number;

  constructor(facets: Facet[], up: Vec3) {
    const heights = facets.map(({ position }) => dot(position, up));
    this.heightMetres = quantile(heights, 1 - STRAY_SHARE) - quantile(heights, STRAY_SHARE);

    const [ground, clutter]: { below: number; above: number }[][] = [[], []];
    for (const column of columnsOf(facets, up)) {
      const rises = column.map(({ position }) => dot(position, up));
      const [bottom, top] = [Math.min(...rises), Math.max(...rises)];
      if (top - bottom < LEAST_COLUMN_METRES) continue;
      column.forEach(({ normal }, i) =>
        (normal && isLevel(normal, up) ? ground : clutter).push({ below: rises[i] - bottom, above: top - rises[i] }),
      );
    }
    const leanOf = (gaps: number[]): number =>
      gaps.reduce((sum, gap) => sum + Math.sign(gap), 0) / Math.max(LEAST_SHARE * facets.length, gaps.length);
    this.groundLean = leanOf(ground.map(({ below, above }) => above - below));
    const side = this.groundLean < 0 ? -1 : 1;
    const fromGround = clutter.map(({ below, above }) => (side > 0 ? below : above));
    const tallest = quantile(fromGround, 1 - STRAY_SHARE);
    this.clutterLean = side * leanOf(fromGround.map((metres) => tallest / 2 - metres));
  }
}

function columnsOf(facets: Facet[], up: Vec3): Iterable<Facet[]> {
  const east = unit(cross(up, Math.abs(up[0]) < 0.5 ? [1, 0, 0] : [0, 1, 0]));
  const ways = [east, cross(up, east)];
  const columns = new Map<string, Facet[]>();
  for (const facet of facets) {
    const key = ways.map((way) => Math.floor(dot(facet.position, way) / COLUMN_METRES)).join();
    const column = columns.get(key) ?? [];
    column.push(facet);
    columns.set(key, column);
  }
  return columns.values();
}
