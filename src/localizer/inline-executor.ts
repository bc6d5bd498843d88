import type { MapMatcher } from '../matching/matcher.js';
import type { SearchExecutor } from './types.js';

/** Answers every search before it returns, so that a run repeats exactly. */
export function inlineExecutor(matcher: MapMatcher): SearchExecutor {
  return { search: (scan, request, done) => done(matcher.locate(scan, request)) };
}
