import { add, dot, norm, scale, subtract, type Vec3 } from '../../geometry/pose.js';
import type { Bounds, Triangle } from './placed-body.js';

export type Visit = (point: Vec3) => void;

/** Spreads points evenly over the triangles of one body. */
export class SurfaceSampler {
  /** The cells that narrow triangles have already put a point in, for each of the six ways to face. */
  private readonly taken = new Set<number>();

  constructor(
    private readonly spacingMetres: number,
    private readonly region: Bounds,
  ) {}

  /** `areaNormal` is twice as long as the triangle's area. `visit` must not keep the point it is given. */
  sample(triangle: Triangle, areaNormal: Vec3, visit: Visit): void {
    const sizes = areaNormal.map(Math.abs);
    const axis = sizes.indexOf(Math.max(...sizes));
    const edges = triangle.map((corner, i) => norm(subtract(triangle[(i + 1) % 3], corner)));
    const longest = edges.indexOf(Math.max(...edges));
    if (norm(areaNormal) >= edges[longest] * this.spacingMetres) this.onLattice(triangle, areaNormal, axis, visit);
    else this.alongMiddle(triangle, longest, 2 * axis + Number(areaNormal[axis] > 0), visit);
  }

  /** One lattice serves the whole world, so that triangles meet with no seam and no doubled point. */
  private onLattice(triangle: Triangle, normal: Vec3, axis: number, visit: Visit): void {
    const { spacingMetres, region } = this;
    const [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
    const firstFrom = (metres: number): number => Math.ceil(metres / spacingMetres - 0.5);
    const [low, middle, high] = triangle.toSorted((a, b) => a[v] - b[v]);
    const point: Vec3 = [0, 0, 0];
    const crossing = (a: Vec3, b: Vec3): number => a[u] + ((point[v] - a[v]) / (b[v] - a[v])) * (b[u] - a[u]);
    const endRow = firstFrom(Math.min(high[v], region.max[v]));
    for (let row = firstFrom(Math.max(low[v], region.min[v])); row < endRow; row++) {
      point[v] = (row + 0.5) * spacingMetres;
      const belowMiddle = middle[v] === high[v] || (point[v] < middle[v] && low[v] < middle[v]);
      const ends = [crossing(low, high), belowMiddle ? crossing(low, middle) : crossing(middle, high)];
      const endColumn = firstFrom(Math.min(Math.max(...ends), region.max[u]));
      for (let column = firstFrom(Math.max(Math.min(...ends), region.min[u])); column < endColumn; column++) {
        point[u] = (column + 0.5) * spacingMetres;
        point[axis] = low[axis] - (normal[u] * (point[u] - low[u]) + normal[v] * (point[v] - low[v])) / normal[axis];
        visit(point);
      }
    }
  }

  /** A lattice can miss a pole altogether, so a narrow triangle is walked from end to end. */
  private alongMiddle(triangle: Triangle, longest: number, facing: number, visit: Visit): void {
    const [from, to, apex] = [0, 1, 2].map((i) => triangle[(longest + i) % 3]);
    const base = subtract(to, from);
    const toApex = subtract(apex, from);
    const apexShare = dot(toApex, base) / norm(base) ** 2;
    const halfHeight = scale(subtract(toApex, scale(base, apexShare)), 0.5);
    const { min, max } = this.region;
    if ([0, 1].some((i) => Math.min(from[i], to[i]) > max[i] || Math.max(from[i], to[i]) < min[i])) return;
    const steps = Math.ceil(Math.min(norm(base), norm(subtract(max, min))) / this.spacingMetres);
    for (let step = 0; step < steps; step++) {
      const share = (step + 0.5) / steps;
      const rise = share < apexShare ? share / apexShare : (1 - share) / (1 - apexShare);
      const point = add(add(from, scale(base, share)), scale(halfHeight, rise));
      if (point.some((metres, i) => metres < min[i] || metres > max[i])) continue;
      const key = point.reduce(
        (sum, metres, i) =>
          sum * Math.ceil((max[i] - min[i]) / this.spacingMetres + 1) +
          Math.floor((metres - min[i]) / this.spacingMetres),
        facing,
      );
      if (this.taken.has(key)) continue;
      this.taken.add(key);
      visit(point);
    }
  }
}
