// Searches at the tilt that is expected and, for as long as nothing fits, at others, out to the full range.
import { dot, type Vec3 } from '../../geometry/pose.js';
import type { SearchTier } from '../../map/points/search-tier.js';
import type { PoseWindow, Region, Scan } from '../matcher.js';
import type { Effort } from './effort.js';
import type { PlaceList } from './place-list.js';
import { PlaceSearch, type Searching } from './place-search.js';
import { UNBEATABLE_SCORE } from './refinement.js';
import type { ScanSample } from './scan-sample.js';
import { MAX_MISSES, type SearchJob } from './search-job.js';
import { chooseSearchPoints } from './search-points.js';
import { levelling, TILT_REACH_RADIANS, upOf, upsAround, upsOfPlanes } from './tilts.js';

/** Below this score nothing fits. */
const FITTING_SCORE = 0.6;
/** A hall fits itself upside down fairly well, so short of this the tilts that the scan suggests are tried. */
const CONVINCING = { score: 0.75, leadOverNext: 0.08, scoreAmongEquals: 0.95 };
/** A ramp or a crooked mount. */
const MILD_TILT_RADIANS = 0.2;
/** Past this, one way up is as likely as the next, so only a fit that none could beat spares the others. */
const STEEP_TILT_RADIANS = Math.PI / 4;
/** A tilt that is only a guess is searched to this many misses. */
const PROBE_MISSES = 21;
/** What sorting the scan for another tilt and refining its leaves count for. */
const NODES_PER_TILT = 50_000;

export interface TiltSearchParts {
  readonly tiers: readonly SearchTier[];
  readonly job: SearchJob;
  readonly sample: ScanSample;
  readonly scan: Scan;
  readonly list: PlaceList;
  readonly effort: Effort;
  /** Both in the level frame. */
  readonly window?: PoseWindow;
  readonly region?: Region;
}

/** Each search returns the score that a place it did not get to may have. */
export class TiltSearch {
  private readonly searches: { up: Vec3; search: PlaceSearch }[] = [];
  private openAtExpected = 1;
  /** Whether the scan has a plane that is level as expected. */
  private seemsLevel = false;
  /** Whether a place that seemed to convince has turned out not to be clear of the others. */
  private isDoubted = false;

  constructor(private readonly parts: TiltSearchParts) {}

  *near(expected: Vec3): Searching<number> {
    this.openAtExpected = yield* this.at(expected, MAX_MISSES);
    return this.fits ? yield* this.atBest() : this.openAtExpected;
  }

  /** At the expected tilt, and at those that the scan's planes suggest. */
  *suggested(expected: Vec3, budgetNodes: number): Searching<number> {
    const { sample, effort, list } = this.parts;
    yield* this.at(expected, PROBE_MISSES);
    if (sample.isSinglePlane) return yield* this.near(expected);
    const isAsExpected = this.convinces && isNear(this.bestUp, expected, MILD_TILT_RADIANS);
    const open = yield* isAsExpected ? this.near(expected) : this.guessed(expected, budgetNodes);
    if (!this.fits || list.bestScore >= UNBEATABLE_SCORE || list.isClearOf(open)) return open;

    // A shallow search knows no rivals. A scan on its side fits many a corner, but none is clear of the rest.
    const [best] = list.places;
    this.isDoubted = true;
    effort.allow(budgetNodes / 2);
    yield* this.probeAll(upsOfPlanes(sample, expected), expected);
    return list.places[0] === best ? open : yield* this.settle(expected, budgetNodes);
  }

  private *guessed(expected: Vec3, budgetNodes: number): Searching<number> {
    const { sample, effort } = this.parts;
    // A plane that is level as expected suggests a changed scene more than a wrong tilt.
    const guesses = upsOfPlanes(sample, expected);
    this.seemsLevel = guesses.length > 0 && isNear(guesses[0], expected, TILT_REACH_RADIANS);
    effort.allow(budgetNodes / 2);
    if (!this.seemsLevel) yield* this.probeAll(guesses, expected);
    effort.allow(budgetNodes);
    const isElsewhere = this.convinces && !isNear(this.bestUp, expected, TILT_REACH_RADIANS);
    if (!isElsewhere) this.openAtExpected = yield* this.at(expected, MAX_MISSES);
    effort.allow(budgetNodes / 2);
    if (this.seemsLevel) yield* this.probeAll(guesses, expected);
    return yield* this.settle(expected, budgetNodes);
  }

  /** Goes on from `suggested` in rings of tilts, until something fits. A scan that seems level is not worth it. */
  *around(expected: Vec3, budgetNodes: number): Searching<number> {
    const { effort } = this.parts;
    effort.allow(budgetNodes / 2);
    for (const up of this.seemsLevel ? [] : upsAround(expected)) {
      if (this.fits || effort.isSpent) break;
      yield* this.at(up, PROBE_MISSES, TILT_REACH_RADIANS / 2, FITTING_SCORE);
    }
    return yield* this.settle(expected, budgetNodes);
  }

  /** Rivals are tilted as the best is, and refinement may have taken that out of the reach of any search so far. */
  atBest(): Searching<number> {
    return this.at(this.bestUp, MAX_MISSES);
  }

  get fits(): boolean {
    return this.parts.list.bestScore >= FITTING_SCORE;
  }

  private *settle(expected: Vec3, budgetNodes: number): Searching<number> {
    if (!this.fits) return 1;
    if (isNear(this.bestUp, expected, TILT_REACH_RADIANS)) return this.openAtExpected;
    this.parts.effort.allow(budgetNodes);
    const openAtBest = yield* this.atBest();
    // Once the expected tilt is given up, a fair fit says nothing against a good one at a tilt that was not tried.
    return this.convinces || isNear(this.bestUp, expected, MILD_TILT_RADIANS) ? openAtBest : 1;
  }

  private get bestUp(): Vec3 {
    return upOf(this.parts.list.places[0].pose.orientation);
  }

  private get convinces(): boolean {
    const { bestScore, places } = this.parts.list;
    const isAlone = bestScore - (places.at(1)?.score ?? 0) >= CONVINCING.leadOverNext;
    return bestScore >= (isAlone ? CONVINCING.score : CONVINCING.scoreAmongEquals);
  }

  private isSettledFrom(expected: Vec3): boolean {
    if (this.parts.list.bestScore >= UNBEATABLE_SCORE) return true;
    return !this.isDoubted && this.convinces && isNear(this.bestUp, expected, STEEP_TILT_RADIANS);
  }

  /** A shallow search for `leastScore` at each tilt, until a place convinces. */
  *probeAll(ups: Vec3[], expected: Vec3, leastScore = FITTING_SCORE): Searching<void> {
    for (const up of ups) {
      if (this.isSettledFrom(expected) || this.parts.effort.isSpent) return;
      yield* this.at(up, PROBE_MISSES, TILT_REACH_RADIANS / 2, leastScore);
    }
  }

  /** Takes up an earlier search if there is one within `radians`. */
  private *at(up: Vec3, mostMisses: number, radians = TILT_REACH_RADIANS, leastScore = 0): Searching<number> {
    const { tiers, job, sample, scan, list, effort, window, region } = this.parts;
    let tilt = this.searches.find((other) => isNear(other.up, up, radians));
    if (!tilt) {
      this.searches.push((tilt = { up, search: new PlaceSearch(job, list, effort, region) }));
      effort.budgetNodes -= NODES_PER_TILT;
    }
    if (tilt.search.isDone(mostMisses, leastScore)) return tilt.search.openScore;
    const levelFromBase = levelling(tilt.up);
    sample.load(scan, levelFromBase);
    const chosen = chooseSearchPoints(sample, levelFromBase, tiers, sample.standsOnFloor && !window);
    if (!chosen) return 0;
    job.aim(chosen, window, sample.isSinglePlane ? 0 : undefined);
    yield* tilt.search.deepen(mostMisses, leastScore);
    return tilt.search.openScore;
  }
}

const isNear = (a: Vec3, b: Vec3, radians: number): boolean => dot(a, b) > Math.cos(radians);
