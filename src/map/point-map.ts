import { quat } from 'gl-matrix';
import { InputError } from '../errors.js';
import { conjugate, type Quat, type Vec3 } from '../geometry/pose.js';
import { Arena } from '../kernels/arena.js';
import type { PointMap } from './map-source.js';
import { buildTier, type SearchTier } from './points/search-tier.js';
import { buildField, type BuiltField, fitPlanes, type Surfels, surfelsOf } from './points/surfels.js';
import { findExactUp, findUp } from './points/up.js';
import { chooseVoxelMetres, sampleColumns } from './points/voxel-size.js';
import { type Workspace, workspaceOn } from './points/voxel-table.js';

/** Raise it with any change to what is prepared, so that cached maps are prepared again. */
export const LAYOUT_VERSION = 6;

/** Farther from its origin, float32 is worse than a centimetre. */
const MAX_REACH_METRES = 100_000;
const MAX_STRAY_SHARE = 0.01;
/** Wide enough for a true normal on a noisy surface, and narrow enough for a corridor's floor. */
const LEVELLING_VOXEL_METRES = 0.4;
const FINEST_CELL_METRES = 0.25;
/** A node's reach at this size, 62 m, holds most of what a LiDAR sees. */
const COARSEST_CELL_METRES = 1;
/** A finer tier with more tiles costs more time than it saves. */
const MAX_FINE_TILES = 2500;
const MAX_TILES = 30_000;

export interface DistanceField {
  readonly voxelMetres: number;
  /** A voxel table whose values are packed planes. */
  readonly address: number;
}

/** A point map made ready for matching. It can be posted to a worker, which then shares its memory. */
export interface PreparedPointMap {
  readonly kind: 'points';
  readonly memory: WebAssembly.Memory;
  /** The part of the memory that is the map. Matchers put their own work after it. */
  readonly extent: { readonly address: number; readonly bytes: number };
  /** Everything in the memory is measured from here. */
  readonly origin: Vec3;
  /** And along these axes, whose z is the map's own up. Absent if they are the file's. */
  readonly mapFromLevel?: Quat;
  /** Finest first, each twice as coarse as the one before. */
  readonly fields: readonly DistanceField[];
  /** Finest first. */
  readonly tiers: readonly SearchTier[];
}

/** Throws an InputError if the map has no surface. */
export function preparePointMap(map: PointMap): PreparedPointMap {
  const points = withoutStrays(map.points);
  const building = workspaceOn(new Arena());
  const kept = workspaceOn(new Arena());
  const address = kept.arena.allocate(0);

  const sample = sampleColumns(points);
  const voxelMetres = chooseVoxelMetres(building, points, sample);
  const up = findUp(levellingSurfels(building, sample, voxelMetres));
  const mapFromLevel = up && turnTo(up);
  const levels = [surfelsOf(building, points, 3, voxelMetres, mapFromLevel && conjugate(mapFromLevel))];
  const addLevel = (): void => {
    const { values, table } = levels[levels.length - 1];
    levels.push(surfelsOf(building, values, 4, 2 * table.voxelMetres));
  };
  // Refinement starts from a leaf of the search, so the coarsest field must reach about as far as a leaf is wide.
  do addLevel();
  while (levels[levels.length - 1].table.voxelMetres < 0.8 * COARSEST_CELL_METRES);

  const fields: DistanceField[] = [];
  let field: BuiltField | undefined;
  for (const surfels of levels.toReversed()) {
    fitPlanes(building, surfels, field);
    field = buildField(building, surfels);
    fields.unshift({ voxelMetres: field.table.voxelMetres, address: field.table.copyTo(kept, field.valueBytes) });
  }
  if (!field?.valueBytes) throw new InputError('has no surface to match: its points are too few or too far apart');

  const tiers = buildTiers(kept, levels);
  const extent = { address, bytes: kept.arena.allocate(0) - address };
  return {
    kind: 'points',
    memory: kept.arena.memory,
    extent,
    origin: map.origin,
    ...(mapFromLevel && { mapFromLevel }),
    fields,
    tiers,
  };
}

const turnTo = (up: Vec3): Quat => quat.rotationTo([0, 0, 0, 1], [0, 0, 1], up) as Quat;

function levellingSurfels(space: Workspace, sample: Float32Array, voxelMetres: number): Surfels {
  const surfels = surfelsOf(space, sample, 3, Math.max(voxelMetres, LEVELLING_VOXEL_METRES));
  fitPlanes(space, surfels);
  return surfels;
}

/** About how far apart a map's points lie on its surfaces, or 0.1 m if they are denser. */
export const spacingOf = (points: Float32Array): number =>
  chooseVoxelMetres(workspaceOn(new Arena()), withoutStrays(points));

/** `mapFromLevel`, down to tilts that matching would pass over. */
export function findExactLevel(points: Float32Array): Quat {
  const sample = sampleColumns(withoutStrays(points));
  return turnTo(findExactUp(levellingSurfels(workspaceOn(new Arena()), sample, spacingOf(points))));
}

function buildTiers(space: Workspace, levels: Surfels[]): SearchTier[] {
  const tiers: SearchTier[] = [];
  for (let metres = FINEST_CELL_METRES; metres <= COARSEST_CELL_METRES || tiers.length === 0; metres *= 2) {
    if (metres < levels[0].table.voxelMetres) continue;
    const surfels = levels.findLast(({ table }) => table.voxelMetres <= metres / 2) ?? levels[0];
    const tier = buildTier(space, surfels, metres, metres < COARSEST_CELL_METRES ? MAX_FINE_TILES : MAX_TILES);
    if (tier) tiers.push(tier);
  }
  return tiers;
}

/** A map in UTM coordinates often has a few points at zero. */
function withoutStrays(points: Float32Array): Float32Array {
  const isNear = (i: number): boolean =>
    Math.max(Math.abs(points[i]), Math.abs(points[i + 1]), Math.abs(points[i + 2])) <= MAX_REACH_METRES;
  let near = 0;
  for (let i = 0; i < points.length; i += 3) if (isNear(i)) near += 3;
  if (near === points.length) return points;
  if (near < (1 - MAX_STRAY_SHARE) * points.length) {
    throw new InputError(`reaches over ${MAX_REACH_METRES / 1000} km from its first points: are its units metres?`);
  }
  return points.filter((_, i) => isNear(i - (i % 3)));
}
