// Each kind's code is loaded on first use, so a run pays only for the kind of map it has.
import { InputError } from '../errors.js';
import type { PreparedGrid } from '../map/grid-map.js';
import type { MapSource } from '../map/map-source.js';
import type { MapMatcher } from './matcher.js';

/** Plain data about one shared memory: post it to a worker, and open a matcher there. */
export type PreparedMap = PreparedGrid;

export async function prepareMap(source: MapSource): Promise<PreparedMap> {
  if (source.kind === 'points') throw new InputError('point maps cannot be matched yet');
  return (await import('../map/grid-map.js')).prepareGrid(source);
}

/** A matcher for the calling thread alone. */
export async function openMatcher(prepared: PreparedMap): Promise<MapMatcher> {
  return new (await import('./grid-matcher.js')).GridMatcher(prepared);
}
