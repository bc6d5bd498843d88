// Timing a point matcher's searches stage by stage.
import { SingleView } from '../../dist/localizer/belief/single-view.js';
import { TRUSTED_CONFIDENCE } from '../../dist/localizer/types.js';
import { isRight, isWrong, poseError } from '../../test/support/figures.js';
import { quantile } from '../support.js';

/** `matcher.locate`, with a clock on the set-up before the first batch, on the batches, and on what lies between. */
function timedSearch(matcher, scan) {
  const start = performance.now();
  const view = new SingleView(scan, false);
  const search = matcher.search(scan, view.request);
  let step = search.next();
  const setupMs = performance.now() - start;
  let [treeMs, lookups] = [0, 0];
  while (!step.done) {
    const batchStart = performance.now();
    const result = matcher.pool.run(step.value);
    treeMs += performance.now() - batchStart;
    lookups += result.lookups;
    step = search.next(result);
  }
  const [best] = view.judge(step.value);
  return { best, nodes: step.value.nodesExpanded, lookups, setupMs, treeMs, ms: performance.now() - start };
}

/** Locates each `{ scan, truth }` with no prior. Returns the columns of two tables. */
export function measureSearches(matcher, queries) {
  const runs = queries.map(({ scan, truth }) => {
    const { best, ...run } = timedSearch(matcher, { ...scan });
    return { ...run, ...poseError(best?.match.mapFromBase, truth), isTrusted: best?.confidence >= TRUSTED_CONFIDENCE };
  });
  const at = (name, share) =>
    quantile(
      runs.map((run) => run[name]),
      share,
    );
  const total = (name) => runs.reduce((sum, run) => sum + run[name], 0);
  return {
    outcome: {
      Scans: runs.length,
      Right: runs.filter(isRight).length,
      'Right and trusted': runs.filter((run) => run.isTrusted && isRight(run)).length,
      'Trusted but wrong': runs.filter((run) => run.isTrusted && isWrong(run)).length,
      'Median error, cm': 100 * at('metres', 0.5),
      'Median, ms': at('ms', 0.5),
      'p95, ms': at('ms', 0.95),
    },
    work: {
      'Mean, ms': total('ms') / runs.length,
      'Thinning, %': (100 * total('setupMs')) / total('ms'),
      'Tree, %': (100 * total('treeMs')) / total('ms'),
      'Refinement, %': (100 * (total('ms') - total('setupMs') - total('treeMs'))) / total('ms'),
      'Median nodes': at('nodes', 0.5),
      // Each tests a point at 128 nodes or 64 leaves.
      'Million lookups/s': total('lookups') / total('treeMs') / 1000,
    },
  };
}
