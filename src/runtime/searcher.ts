import { InputError } from '../errors.js';
import type { Log } from '../log.js';
import type { MapMatcher, Scan, SearchRequest, SearchResult } from '../matching/matcher.js';
import { openMatcher, type PreparedMap } from '../matching/prepared-map.js';

export const SEARCH_BACKENDS = ['auto', 'cpu', 'gpu'] as const;

export interface SearcherOptions {
  /** In all, the calling thread included. */
  readonly threads: number;
  readonly backend: (typeof SEARCH_BACKENDS)[number];
  readonly log: Log;
}

export interface Searcher {
  /** Synchronous, and uses the threads. */
  readonly matcher: MapMatcher;
  locate(scan: Scan, request: SearchRequest): Promise<SearchResult>;
  close(): Promise<void>;
}

export async function openSearcher(
  prepared: PreparedMap,
  { threads, backend, log }: SearcherOptions,
): Promise<Searcher> {
  if (backend === 'gpu') throw new InputError('there is no GPU search: use --backend cpu');
  const { matcher, close } =
    prepared.kind === 'points'
      ? await (await import('./search-threads.js')).openThreadedMatcher(prepared, threads, log)
      : { matcher: await openMatcher(prepared), close: () => Promise.resolve() };
  return { matcher, locate: (scan, request) => Promise.resolve(matcher.locate(scan, request)), close };
}
