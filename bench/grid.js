// 2D matching: where a search's time goes, tracking by window size, and the preparation of a large map.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readMap } from '../dist/formats/map-file.js';
import { fromPlanar, metresBetween, toPlanar } from '../dist/geometry/pose.js';
import { Random } from '../dist/geometry/random.js';
import { prepareGrid } from '../dist/map/grid-map.js';
import { GridMatcher } from '../dist/matching/grid-matcher.js';
import { isRight, poseError, sum } from '../test/support/figures.js';
import { furnishedHall, gridOf, scanOf, windowOff } from '../test/support/floor-plans.js';
import { readQueries } from './scenes/queries.js';
import { dataOrSkip, peakMegabytes, printTable, quantile, timed } from './support.js';

const CASES = ['intel', 'fr079', 'seattle', 'fr-campus'];
const WINDOWS = [
  [0.1, 0.03],
  [0.5, 0.5],
  [3, 0.8],
];
const TRACKS_PER_WINDOW = 1000;
/** 64 points for each of 32 nodes. */
const LOOKUPS_PER_BLOCK = 64 * 32;

const median = (values) => quantile(values, 0.5);
const isRightMatch = (match, truth) => isRight(poseError(match?.mapFromBase, truth));

/** Keeps a running total of the milliseconds spent in some of an object's methods. */
function clock(object, ...methods) {
  const total = { ms: 0 };
  for (const method of methods) {
    const original = object[method].bind(object);
    object[method] = (...args) => {
      const start = performance.now();
      const result = original(...args);
      total.ms += performance.now() - start;
      return result;
    };
  }
  return total;
}

function locateAll(matcher, queries) {
  const stages = {
    Setup: [clock(matcher.scan, 'load'), clock(matcher.space, 'cover')],
    Tree: [clock(matcher.placeSearch.tree, 'start', 'expand')],
    Screening: [clock(matcher.space, 'stepToBest'), clock(matcher.evidence, 'crossesMore')],
    Refinement: [clock(matcher.evidence.refinement, 'refine')],
    Evidence: [clock(matcher.evidence, 'assess')],
  };
  const runs = queries.map(({ scan, truth }) => ({ truth, ...timed(() => matcher.locate(scan, {})) }));
  const times = runs.map(({ ms }) => ms);
  const blocks = runs.map(({ result }) => result.nodesExpanded);
  const shares = Object.entries(stages).map(([name, totals]) => [
    `${name}, %`,
    (100 * sum(totals.map(({ ms }) => ms))) / sum(times),
  ]);
  return {
    Right: `${runs.filter(({ result, truth }) => isRightMatch(result.matches[0], truth)).length} of ${runs.length}`,
    'Mean, ms': sum(times) / times.length,
    'Median, ms': median(times),
    'p95, ms': quantile(times, 0.95),
    'Median blocks': median(blocks),
    'Billion lookups/s': (LOOKUPS_PER_BLOCK * sum(blocks)) / stages.Tree[0].ms / 1e6,
    ...Object.fromEntries(shares),
  };
}

function trackAll(matcher, queries, [metres, radians]) {
  const random = new Random(1);
  const runs = Array.from({ length: TRACKS_PER_WINDOW }, (_, i) => {
    const { scan, truth } = queries[i % queries.length];
    const offset = [metres, metres, radians].map((limit) => random.uniform(-limit, limit));
    const window = windowOff(toPlanar(truth), offset, metres, radians);
    return { truth, ...timed(() => matcher.track(scan, window)) };
  });
  return {
    Window: `${metres} m, ${radians} rad`,
    'Right, %': (100 * runs.filter(({ result, truth }) => isRightMatch(result, truth)).length) / runs.length,
    'Median error, cm': 100 * median(runs.map(({ result, truth }) => metresBetween(result.mapFromBase, truth))),
    'Median, ms': median(runs.map(({ ms }) => ms)),
    'p95, ms': quantile(
      runs.map(({ ms }) => ms),
      0.95,
    ),
  };
}

function largeMap() {
  const { walls, randomPose } = furnishedHall(1, { width: 200, height: 600, boxCount: 12_000 });
  const grid = gridOf(walls);
  const { result: matcher, ms } = timed(() => new GridMatcher(prepareGrid(grid)));
  const readyMegabytes = peakMegabytes();
  const runs = Array.from({ length: 10 }, randomPose).map((pose) => {
    const scan = scanOf(walls, pose);
    return { truth: fromPlanar(pose), ...timed(() => matcher.locate(scan, {})) };
  });
  printTable('A 200 x 600 m grid at 5 cm, with 12,000 boxes', [
    {
      'Ready, s': ms / 1000,
      'Peak when ready, MB': readyMegabytes,
      Right: `${runs.filter(({ result, truth }) => isRightMatch(result.matches[0], truth)).length} of ${runs.length}`,
      'Median search, ms': median(runs.map(({ ms }) => ms)),
      'Peak after searches, MB': peakMegabytes(),
    },
  ]);
}

async function publicCases(folder) {
  const [located, tracked] = [[], []];
  for (const name of CASES) {
    const grid = await readMap(join(folder, name, 'map.yaml'));
    const queries = await readQueries(join(folder, name), 'LaserScan');
    const { result: prepared, ms } = timed(() => prepareGrid(grid));
    located.push({ Case: name, 'Prepare, ms': ms, ...locateAll(new GridMatcher(prepared), queries) });
    if (name === 'fr-campus') continue;
    const matcher = new GridMatcher(prepared);
    tracked.push(...WINDOWS.map((window) => ({ Case: name, ...trackAll(matcher, queries, window) })));
  }
  printTable('2D locate, one thread', located);
  printTable('2D track, from anywhere in the window', tracked);
}

if (process.argv[2] === 'large') largeMap();
else {
  const folder = dataOrSkip('2D locate and track', 'cases');
  if (folder) await publicCases(folder);
  // In a process of its own, so that the peak is its own.
  execFileSync(process.execPath, [fileURLToPath(import.meta.url), 'large'], { stdio: 'inherit' });
}
