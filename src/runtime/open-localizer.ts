import { availableParallelism } from 'node:os';
import { inlineExecutor } from '../localizer/inline-executor.js';
import { Localizer, type LocalizerOptions } from '../localizer/localizer.js';
import type { Log } from '../log.js';
import type { MapSource } from '../map/map-source.js';
import { prepareMap } from '../matching/prepared-map.js';
import { loadPreparedMap } from './maps/map-cache.js';
import { openSearcher } from './search/searcher.js';

export interface OpenLocalizerOptions extends Omit<LocalizerOptions, 'map'> {
  /** A map_server YAML, a PCD, PLY, LAS or LAZ file, a folder of tiles, or a map in memory. */
  readonly map: string | MapSource;
  /** For searches in a point map. The default is all cores. */
  readonly threads?: number;
  /** The default is the console. */
  readonly log?: Log;
}

export interface OpenedLocalizer {
  readonly localizer: Localizer;
  /** Ends the search threads. */
  readonly close: () => Promise<void>;
}

/** A localizer whose searches end inside `addSweep`, so the same inputs give the same poses. */
export async function openLocalizer(options: OpenLocalizerOptions): Promise<OpenedLocalizer> {
  const { map, threads = availableParallelism(), log = console } = options;
  const prepared = await (typeof map === 'string' ? loadPreparedMap(map, { log }) : prepareMap(map));
  const searcher = await openSearcher(prepared, { threads, backend: 'cpu', log });
  const { matcher } = searcher;
  const localizer = new Localizer({ ...options, map: { matcher, executor: inlineExecutor(matcher) } });
  return { localizer, close: () => searcher.close() };
}
