// Each kind's code is loaded on first use, so a run pays only for the kind of map it has.
import type { PreparedGrid } from '../map/grid-map.js';
import type { MapSource } from '../map/map-source.js';
import type { PreparedPointMap } from '../map/point-map.js';
import type { MapMatcher } from './matcher.js';

/** Plain data about one shared memory: post it to a worker, and open a matcher there. */
export type PreparedMap = PreparedGrid | PreparedPointMap;

export async function prepareMap(source: MapSource): Promise<PreparedMap> {
  if (source.kind === 'points') return (await import('../map/point-map.js')).preparePointMap(source);
  return (await import('../map/grid-map.js')).prepareGrid(source);
}

/** A matcher for the calling thread alone. */
export async function openMatcher(prepared: PreparedMap): Promise<MapMatcher> {
  if (prepared.kind === 'points') return new (await import('./point-matcher.js')).PointMatcher(prepared);
  return new (await import('./grid-matcher.js')).GridMatcher(prepared);
}
