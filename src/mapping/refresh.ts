// A map and a run's views make a new map in the same frame. To build one is to refresh an empty one.
import type { Vec3 } from '../geometry/pose.js';
import type { MapSource } from '../map/map-source.js';
import { spacingOf } from '../map/point-map.js';
import { type Changes, changesOf } from './changes.js';
import { refreshGrid, siteOfGrid } from './refresh-grid.js';
import { refreshPoints, siteOfPoints } from './refresh-points.js';
import type { Agreement } from './survey/evidence.js';
import type { Site } from './survey/site.js';
import { survey } from './survey/survey.js';
import type { Views } from './view.js';

/** Nearer to its frame's origin than this, a point map can be written as float32. */
const ORIGIN_STEP_METRES = 4000;

/** How many times `refresh` goes through the views. */
export const passesFor = (kind: MapSource['kind']): number => (kind === 'grid' ? 3 : 2);

/** `voxelMetres` is a grid's cell size, or the spacing of points. */
export function emptyMap(kind: MapSource['kind'], voxelMetres: number, near: Vec3): MapSource {
  const origin = near.map((metres) => ORIGIN_STEP_METRES * Math.round(metres / ORIGIN_STEP_METRES) + 0) as Vec3;
  if (kind === 'points') return { kind, origin, points: new Float32Array() };
  const mapFromGrid = { x: origin[0], y: origin[1], yaw: 0 };
  return { kind, width: 0, height: 0, cellMetres: voxelMetres, mapFromGrid, cells: new Int8Array() };
}

export const voxelMetresOf = (map: MapSource): number => (map.kind === 'grid' ? map.cellMetres : spacingOf(map.points));

const siteOf = (map: MapSource, voxelMetres: number): Site =>
  map.kind === 'grid' ? siteOfGrid(map) : siteOfPoints(map, voxelMetres);

export async function refresh(
  old: MapSource,
  voxelMetres: number,
  views: Views,
): Promise<{ map: MapSource; changes: Changes; agreement: Agreement }> {
  const site = siteOf(old, voxelMetres);
  const found = await survey(site, views);
  const map = old.kind === 'grid' ? await refreshGrid(old, site, found, views) : refreshPoints(old, found);
  return { map, changes: changesOf(site, found), agreement: found.agreement };
}

/** What `refresh` would change. */
export async function findChanges(map: MapSource, voxelMetres: number, views: Views): Promise<Changes> {
  const site = siteOf(map, voxelMetres);
  return changesOf(site, await survey(site, views));
}
