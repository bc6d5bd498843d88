// The maps that a simulated robot localizes on, made from a world's geometry. Moving obstacles are left out.
import { InputError } from '../errors.js';
import { norm, scale, subtract, type Vec3 } from '../geometry/pose.js';
import type { OccupancyGrid, PointMap } from '../map/map-source.js';
import { FloorPlan } from './mapping/floor-plan.js';
import {
  areaNormal,
  type Bounds,
  emptyBounds,
  growBounds,
  type PlacedBody,
  placeStaticBodies,
  trianglesOf,
} from './mapping/placed-body.js';
import { SurfaceSampler } from './mapping/sampling.js';
import { sliceAt } from './mapping/slice.js';
import { Solids } from './mapping/solids.js';
import type { World } from './world.js';

export const DEFAULT_CELL_METRES = 0.05;
export const DEFAULT_LASER_HEIGHT_METRES = 0.3;
export const DEFAULT_SPACING_METRES = 0.1;

const MAX_POINTS = 100e6;
/** How much of the ground is mapped around what stands on it. */
const GROUND_MARGIN_METRES = 10;
/** A point is buried when the air this far in front of it is inside a solid. */
const CLEARANCE_METRES = 0.001;

export interface GridOptions {
  readonly cellMetres?: number;
  /** The world z at which the laser sweeps. */
  readonly heightMetres?: number;
  /** A place on the floor to map. By default the room around the origin, or else the main floor. */
  readonly start?: readonly [x: number, y: number];
}

/** The grid that a level laser would map from everywhere that it can get to. */
export function gridOfWorld(world: World, options: GridOptions = {}): OccupancyGrid {
  const { cellMetres = DEFAULT_CELL_METRES, heightMetres = DEFAULT_LASER_HEIGHT_METRES, start } = options;
  const segments = sliceAt(placeStaticBodies(world), heightMetres);
  if (segments.length === 0) throw new InputError(`nothing stands at a height of ${heightMetres} m to be mapped`);
  return new FloorPlan(segments, cellMetres, start).toGrid();
}

export interface PointMapOptions {
  readonly spacingMetres?: number;
  /** Says which faces to map, from their outward unit normal and their lowest z. All of them by default. */
  readonly keepFace?: (normal: Vec3, lowestZ: number) => boolean;
}

/** Points spread evenly over the surfaces, but for those buried in a solid and the far reaches of the ground. */
export function pointMapOfWorld(world: World, options: PointMapOptions = {}): PointMap {
  const { spacingMetres = DEFAULT_SPACING_METRES, keepFace = () => true } = options;
  const bodies = placeStaticBodies(world);
  const region = builtRegion(bodies);
  checkPointCount(bodies, region, spacingMetres);
  const solids = new Solids(bodies, region);
  const origin = region.min.map((min, axis) => 1000 * Math.round((min + region.max[axis]) / 2000) + 0) as Vec3;

  let points = new Float32Array(3 << 16);
  let length = 0;
  for (const body of bodies) {
    const sampler = new SurfaceSampler(spacingMetres, region);
    const isGroundSlab = isSlab(body) && body.max[2] > body.min[2] && body.min[2] < 0;
    for (const triangle of trianglesOf(body)) {
      const normal = areaNormal(triangle);
      if (norm(normal) === 0) continue;
      const unit = scale(normal, 1 / norm(normal));
      if ((isGroundSlab && unit[2] < -0.99) || !keepFace(unit, Math.min(...triangle.map(([, , z]) => z)))) continue;
      const [dx, dy, dz] = scale(unit, CLEARANCE_METRES);
      sampler.sample(triangle, normal, (point) => {
        if (solids.bury(point[0] + dx, point[1] + dy, point[2] + dz, body)) return;
        if (length === points.length) {
          const full = points;
          (points = new Float32Array(2 * length)).set(full);
        }
        for (let axis = 0; axis < 3; axis++) points[length++] = point[axis] - origin[axis];
      });
    }
  }
  return { kind: 'points', origin, points: points.slice(0, length) };
}

/** A plane or a box that is wide and thin, as ground is drawn. */
function isSlab({ indices, min, max }: PlacedBody): boolean {
  const [x, y, z] = subtract(max, min);
  return indices.length <= 36 && z < 0.02 * Math.min(x, y) && z <= 1;
}

/** Around everything but level ground, which may reach to the horizon. */
function builtRegion(bodies: readonly PlacedBody[]): Bounds {
  const built = emptyBounds();
  for (const body of bodies.filter((candidate) => !isSlab(candidate))) {
    for (const triangle of trianglesOf(body)) {
      const normal = areaNormal(triangle);
      if (Math.abs(normal[2]) < 0.9999 * norm(normal)) for (const corner of triangle) growBounds(built, corner);
    }
  }
  if (built.min[0] === Infinity) throw new InputError('nothing stands on the ground to be mapped');
  for (const axis of [0, 1, 2]) {
    built.min[axis] -= GROUND_MARGIN_METRES;
    built.max[axis] += GROUND_MARGIN_METRES;
  }
  return built;
}

function checkPointCount(bodies: readonly PlacedBody[], region: Bounds, spacingMetres: number): void {
  const [x, y] = subtract(region.max, region.min);
  let squareMetres = 0;
  for (const body of bodies) {
    for (const triangle of trianglesOf(body)) {
      const normal = areaNormal(triangle);
      const isLevel = Math.abs(normal[2]) >= 0.9999 * norm(normal) || isSlab(body);
      squareMetres += Math.min(norm(normal) / 2, isLevel ? (x * y) / 2 : Infinity);
    }
  }
  if (!(squareMetres / spacingMetres ** 2 <= MAX_POINTS)) {
    throw new InputError(
      `${squareMetres.toFixed(0)} square metres of surface with points ${spacingMetres} m apart is past the limit of ` +
        `${MAX_POINTS / 1e6} million points; use a coarser resolution`,
    );
  }
}
