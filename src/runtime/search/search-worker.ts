// Searches one map, which it shares with the node's thread.
import { inherit, type Ledger } from '../../kernels/arena.js';
import type { Scan, SearchRequest } from '../../matching/matcher.js';
import type { PreparedMap } from '../../matching/prepared-map.js';
import { serve } from '../worker-link.js';
import { openSearcher, type Searcher, type SearcherOptions } from './searcher.js';

let searcher: Promise<Searcher>;

const calls = {
  async open(prepared: PreparedMap, options: Omit<SearcherOptions, 'log'>, ledger: Ledger): Promise<void> {
    inherit(prepared.memory, ledger);
    searcher = openSearcher(prepared, { ...options, log: parentLog });
    await searcher;
  },
  locate: async (scan: Scan, request: SearchRequest) => (await searcher).locate(scan, request),
  close: async () => (await searcher).close(),
};

export type SearchCalls = typeof calls;

const parentLog = serve(calls);
