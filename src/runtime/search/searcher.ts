import { InputError } from '../../errors.js';
import { Arena } from '../../kernels/arena.js';
import type { Log } from '../../log.js';
import type { PreparedPointMap } from '../../map/point-map.js';
import type { MapMatcher, Scan, SEARCH_BACKENDS, SearchRequest, SearchResult } from '../../matching/matcher.js';
import { openMatcher, type PreparedMap } from '../../matching/prepared-map.js';

export const NO_GPU_FOR_GRIDS =
  'the GPU search is for point maps (PCD or PLY): a 2D map needs the auto or cpu back end';
/** An estimate: the CPU sweeps a map with fewer patches too soon for a GPU to be worth its start and its memory. */
export const AUTO_LEAST_PATCHES = 20_000;

export interface SearcherOptions {
  /** In all, the calling thread included. */
  readonly threads: number;
  readonly backend: (typeof SEARCH_BACKENDS)[number];
  readonly log: Log;
}

export interface Searcher {
  /** Synchronous, and uses the threads. Leave it alone while a `locate` is pending. */
  readonly matcher: MapMatcher;
  locate(scan: Scan, request: SearchRequest): Promise<SearchResult>;
  close(): Promise<void>;
}

/** With the `gpu` back end, throws an InputError unless the map is on a device. */
export async function openSearcher(prepared: PreparedMap, options: SearcherOptions): Promise<Searcher> {
  if (prepared.kind === 'points') return openPointSearcher(prepared, options);
  if (options.backend === 'gpu') throw new InputError(NO_GPU_FOR_GRIDS);
  return onCpu(await openMatcher(prepared), () => Promise.resolve());
}

const onCpu = (matcher: MapMatcher, close: Searcher['close']): Searcher => ({
  matcher,
  locate: (scan, request) => Promise.resolve(matcher.locate(scan, request)),
  close,
});

async function openPointSearcher(map: PreparedPointMap, { threads, backend, log }: SearcherOptions): Promise<Searcher> {
  const { openThreadedMatcher } = await import('./search-threads.js');
  const { matcher, close: closeThreads } = await openThreadedMatcher(map, threads, log);
  const isLarge = map.tiers.some(({ patches }) => patches.count >= AUTO_LEAST_PATCHES);
  if (backend === 'cpu' || (backend === 'auto' && !isLarge)) return onCpu(matcher, closeThreads);

  const [{ GpuBatches }, { GpuLocator }] = [await import('./gpu/gpu-batches.js'), await import('./gpu/gpu-locator.js')];
  const locator = new GpuLocator(matcher, new GpuBatches(new Arena(map.memory), map.tiers), log);
  const close = async (): Promise<void> => void (await Promise.all([locator.close(), closeThreads()]));
  try {
    if (backend === 'gpu') await locator.insist();
    else void locator.offer();
  } catch (error) {
    await close();
    throw error;
  }
  return { matcher, locate: (scan, request) => locator.locate(scan, request), close };
}
