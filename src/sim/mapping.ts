// The maps that a simulated robot localizes on, made from a world's geometry. Moving obstacles are left out.
import { InputError } from '../errors.js';
import { add, norm, scale, subtract, unit, type Vec3 } from '../geometry/pose.js';
import type { OccupancyGrid, PointMap } from '../map/map-source.js';
import { FloorPlan } from './mapping/floor-plan.js';
import { areaNormal, type Bounds, type PlacedBody, placeStaticBodies, trianglesOf } from './mapping/placed-body.js';
import { builtBounds, floorOf, isLevel, isSlab } from './mapping/ground.js';
import { SurfaceSampler } from './mapping/sampling.js';
import { outlinesBetween, sliceAt } from './mapping/slice.js';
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
  /** How far above the floor the laser sweeps. */
  readonly heightMetres?: number;
  /** Makes an obstacle of everything from `heightMetres` up to this height, as a robot's body meets it. */
  readonly upToMetres?: number;
  /** A place on the floor to map. By default the room around the origin, or else the main floor. */
  readonly start?: readonly [x: number, y: number];
}

/** The grid that a level laser would map from everywhere that it can get to. */
export function gridOfWorld(world: World, options: GridOptions = {}): OccupancyGrid {
  const { cellMetres = DEFAULT_CELL_METRES, heightMetres = DEFAULT_LASER_HEIGHT_METRES, upToMetres, start } = options;
  const bodies = placeStaticBodies(world);
  const floor = floorOf(bodies);
  const cut = sliceAt(bodies, floor + heightMetres);
  const walls = upToMetres === undefined ? cut : outlinesBetween(bodies, floor + heightMetres, floor + upToMetres);
  if (walls.length === 0) throw new InputError(`nothing stands ${heightMetres} m above the floor to be mapped`);
  return new FloorPlan({ walls, cut, cellMetres, start }).toGrid(world.isKnownFloor);
}

/** The world z of the main floor. */
export const floorHeight = (world: World): number => floorOf(placeStaticBodies(world));

export interface PointMapOptions {
  readonly spacingMetres?: number;
  /** Says which faces to map, from their outward unit normal and their lowest z. All of them by default. */
  readonly keepFace?: (normal: Vec3, lowestZ: number) => boolean;
}

/** Points spread evenly over the surfaces, but for those buried in a solid and the far reaches of the ground. */
export function pointMapOfWorld(world: World, options: PointMapOptions = {}): PointMap {
  const { spacingMetres = DEFAULT_SPACING_METRES, keepFace = () => true } = options;
  const bodies = placeStaticBodies(world);
  const region = mappedRegion(bodies);
  checkPointCount(bodies, region, spacingMetres);
  const floor = floorOf(bodies);
  const solids = new Solids(bodies, region);
  const origin = region.min.map((min, axis) => 1000 * Math.round((min + region.max[axis]) / 2000) + 0) as Vec3;

  let points = new Float32Array(3 << 16);
  let length = 0;
  for (const body of bodies) {
    const sampler = new SurfaceSampler(spacingMetres, region);
    const isGroundSlab = isSlab(body) && body.min[2] < floor - CLEARANCE_METRES;
    for (const triangle of trianglesOf(body)) {
      const normal = areaNormal(triangle);
      if (norm(normal) === 0) continue;
      const outward = unit(normal);
      if ((isGroundSlab && outward[2] < -0.99) || !keepFace(outward, Math.min(...triangle.map(([, , z]) => z))))
        continue;
      const [dx, dy, dz] = scale(outward, CLEARANCE_METRES);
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

function mappedRegion(bodies: readonly PlacedBody[]): Bounds {
  const { min, max } = builtBounds(bodies);
  if (min[0] === Infinity) throw new InputError('nothing stands on the ground to be mapped');
  const margin: Vec3 = [GROUND_MARGIN_METRES, GROUND_MARGIN_METRES, GROUND_MARGIN_METRES];
  return { min: subtract(min, margin), max: add(max, margin) };
}

function checkPointCount(bodies: readonly PlacedBody[], region: Bounds, spacingMetres: number): void {
  const [x, y] = subtract(region.max, region.min);
  let squareMetres = 0;
  for (const body of bodies) {
    for (const triangle of trianglesOf(body)) {
      const normal = areaNormal(triangle);
      const isGround = isLevel(normal) || isSlab(body);
      squareMetres += Math.min(norm(normal) / 2, isGround ? (x * y) / 2 : Infinity);
    }
  }
  if (!(squareMetres / spacingMetres ** 2 <= MAX_POINTS)) {
    throw new InputError(
      `${squareMetres.toFixed(0)} square metres of surface with points ${spacingMetres} m apart is past the limit of ` +
        `${MAX_POINTS / 1e6} million points; use a coarser resolution`,
    );
  }
}
