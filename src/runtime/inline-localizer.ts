import { inlineExecutor } from '../localizer/inline-executor.js';
import { type BlankMap, blankMatcher } from '../matching/blank-map.js';
import type { PreparedMap } from '../matching/prepared-map.js';
import type { Bus, BusNode } from '../nodes/bus.js';
import { LocalizerNode } from '../nodes/localizer/localizer-node.js';
import { type LocalizerParameters, readLocalizerParameters } from '../nodes/localizer/localizer-parameters.js';
import type { LocalizerObserver } from '../nodes/localizer/localizer-ports.js';
import { openSearcher } from './search/searcher.js';

export interface InlineLocalizerOptions {
  readonly bus: Bus;
  readonly map: PreparedMap | BlankMap;
  readonly threads: number;
  readonly observer?: LocalizerObserver;
  readonly mountIsGuessed?: boolean;
  /** Read from the bus if absent. */
  readonly parameters?: LocalizerParameters;
}

/** The node for runs that must repeat exactly: each search ends before the next scan, and no pose is stored. */
export async function openInlineLocalizer(options: InlineLocalizerOptions): Promise<BusNode> {
  const { bus, threads, observer, mountIsGuessed, parameters = readLocalizerParameters(bus) } = options;
  const searcher =
    options.map.kind === 'blank'
      ? { matcher: blankMatcher(options.map), close: () => Promise.resolve() }
      : await openSearcher(options.map, { threads, backend: 'cpu', log: bus.log });
  const { matcher } = searcher;
  const map = { key: 'inline', matcher, executor: inlineExecutor(matcher), close: () => searcher.close() };
  return new LocalizerNode({ bus, parameters, map, observer, mountIsGuessed });
}
