// When a search is worth its cost: only when, and only where, what has been seen since the last could change the belief.
import { leadOver } from '../../matching/divergence.js';
import type { SearchResult } from '../../matching/matcher.js';
import type { LocalScan } from '../motion/lidar-odometry.js';
import { Allowance, RATES } from './allowance.js';
import type { Belief } from './belief.js';
import { FULL_CONFIDENCE_CHANCE, TRUSTED_CHANCE } from './confidence.js';
import { observationsIn } from './evidence.js';
import { type Hypothesis, totalChance } from './hypothesis.js';
import { LOOK_ALIKE_SCORE, MISLEADING_CHANCE } from './parameters.js';
import type { Sightings } from './sightings.js';

/** The share of a scan that must be new while the pose is in doubt. Once it is sure, all of it must be. */
const DOUBTED_NEW_SHARE = 0.15;
const LEAST_NEW_PATCHES = 2;
const SURE_CHANCE = TRUSTED_CHANCE / 10;
/** After this much travel, what was seen before may be seen better. */
const OTHER_VIEW_METRES = 1;
/** After a search that failed or was cut short. */
const RETRY_SECONDS = 1;
/** Of a view, with more in unknown space too little is left to stand out anywhere. */
const OFF_MAP_SHARE = 0.9;

/** The whole map; only the places on it that fit fairly well; or only the gate from which the leader locked on. */
export type Scope = 'map' | 'fits' | 'gate';

/** No search adds to a track that is followed off the map, and poor fits elsewhere are what any unmapped place gives. */
const isOffMap = (leader?: Hypothesis): boolean =>
  Boolean(
    leader?.isFollowed &&
    1 - leader.chance < MISLEADING_CHANCE &&
    (leader.track.match?.fit.unmapped ?? 0) > OFF_MAP_SHARE,
  );

/** What the searches have shown since the robot was last moved, or told where it is. */
class History {
  /** Of the best place in each of the last two. What is unmapped there does not count against it. */
  bestScores = [1, 1];
  retryStamp = -Infinity;
  /** Of the new patches, those that a search for fair fits has seen and left for a deeper one. */
  passedPatches = 0;
  readonly allowances: Record<'map' | 'fits', Allowance>;

  constructor(
    readonly epoch: number,
    planarMap: boolean,
  ) {
    const { map, fits } = planarMap ? RATES.planar : RATES.spatial;
    this.allowances = { map: new Allowance(map), fits: new Allowance(fits) };
  }
}

export class Schedule {
  private past: History;
  private lastTravelMetres = 0;
  /** The most that any other place could have gained on a sure track, from the views that were passed over. */
  private uncheckedNats = 0;

  constructor(
    private readonly belief: Belief,
    private readonly sightings: Sightings,
    private readonly planarMap: boolean,
  ) {
    this.past = new History(sightings.epoch, planarMap);
  }

  /** What was searched in vain so far says nothing of what is to come. */
  startAfresh(): void {
    this.past = new History(this.sightings.epoch, this.planarMap);
  }

  /** Call for every scan while no answer is awaited. */
  dueAt(local: LocalScan): Scope | undefined {
    const { leader, hypotheses } = this.belief;
    if (this.past.epoch !== this.sightings.epoch) this.startAfresh();
    const { retryStamp, allowances, passedPatches } = this.past;
    if (local.stamp < retryStamp) return undefined;
    if (this.sightings.isMapNew || hypotheses.some(({ priorOdds }) => priorOdds !== undefined)) {
      this.startAfresh();
      return 'map';
    }
    const scope = leader && this.scopeForLikeness(leader);
    if (scope) return scope;
    const doubt = 1 - (leader?.chance ?? 0);
    if (leader && doubt < SURE_CHANCE) return this.isCheckDue(leader, local) ? 'map' : undefined;
    // A pose that is trusted must be checked, whatever that costs.
    if (doubt < TRUSTED_CHANCE || (allowances.map.isLeftAt(local.stamp) && !isOffMap(leader)))
      return this.hasNews(local, 0) ? 'map' : undefined;
    return allowances.fits.isLeftAt(local.stamp) && this.hasNews(local, passedPatches) ? 'fits' : undefined;
  }

  /** Takes the answer to a search with a scan's view, or that there was none. It took so many new patches. */
  note({ stamp, travelMetres }: LocalScan, scope: Scope, result: SearchResult | undefined, newPatches = 0): void {
    const { past } = this;
    if (!result || (scope !== 'gate' && !result.complete)) past.retryStamp = stamp + RETRY_SECONDS;
    if (scope === 'gate' || !result) return;
    const best = result.matches.at(0);
    const isGood = best && result.complete && best.score >= LOOK_ALIKE_SCORE.anywhere;
    if (!isGood) past.allowances[scope].spend(result.nodesExpanded, stamp);
    if (best || scope === 'map') past.bestScores = [past.bestScores[1], best ? best.score + best.fit.unmapped : 0];
    past.passedPatches = scope === 'fits' && !best ? newPatches : 0;
    this.lastTravelMetres = travelMetres;
    this.uncheckedNats = 0;
  }

  /** A likeness near the leader needs no new surface to be ruled out. It is looked for if it is the chief doubt. */
  private scopeForLikeness(leader: Hypothesis): Scope | undefined {
    const { nearby } = leader;
    const otherDoubt = 1 - totalChance(leader);
    if (!nearby || nearby.searched === 'map' || nearby.chance <= otherDoubt) return undefined;
    const scope = otherDoubt < SURE_CHANCE && !nearby.searched ? 'gate' : 'map';
    const isPressing = nearby.chance > (scope === 'gate' && this.isNew(1) ? FULL_CONFIDENCE_CHANCE : SURE_CHANCE);
    return isPressing ? scope : undefined;
  }

  /** What fitted nowhere still fits nowhere, so enough must be new for some place to fit if all of that did. */
  private hasNews({ travelMetres }: LocalScan, passedPatches: number): boolean {
    const { leader } = this.belief;
    const score = Math.max(...this.past.bestScores);
    const share = Math.max(DOUBTED_NEW_SHARE, 1 - (1 - LOOK_ALIKE_SCORE.nearby) / Math.max(0, 1 - score));
    if (this.isNew(share, passedPatches)) return true;
    const hasMoved = travelMetres - this.lastTravelMetres > (OTHER_VIEW_METRES * share) / DOUBTED_NEW_SHARE;
    return hasMoved && leader !== undefined && 1 - leader.chance > TRUSTED_CHANCE / 2;
  }

  /** A view is passed over if confidence is full, and even a place that had fitted perfectly would leave it sure. */
  private isCheckDue({ chance, usualScore = 0 }: Hypothesis, { planar }: LocalScan): boolean {
    const { sightings } = this;
    if (!this.isNew(1)) return false;
    if (1 - chance > FULL_CONFIDENCE_CHANCE || this.belief.hypotheses.length > 1) return true;
    this.uncheckedNats += leadOver(1, usualScore, 0, observationsIn(sightings.scanPatches, planar));
    if ((1 - chance) * Math.exp(this.uncheckedNats) > SURE_CHANCE) return true;
    sightings.newPatches = 0;
    return false;
  }

  private isNew(share: number, passedPatches = 0): boolean {
    const { newPatches, scanPatches } = this.sightings;
    return newPatches - passedPatches >= Math.max(LEAST_NEW_PATCHES, share * scanPatches);
  }
}
