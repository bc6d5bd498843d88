// When a search is worth its cost: only when, and only where, what has been seen since the last could change the belief.
import { leadOver } from '../../matching/divergence.js';
import type { SearchResult } from '../../matching/matcher.js';
import type { LocalScan } from '../motion/lidar-odometry.js';
import type { Belief } from './belief.js';
import { FULL_CONFIDENCE_CHANCE, TRUSTED_CHANCE } from './confidence.js';
import { observationsIn } from './evidence.js';
import { type Hypothesis, type Scope, totalChance } from './hypothesis.js';
import { LOOK_ALIKE_SCORE } from './parameters.js';
import type { Sightings } from './sightings.js';

/** The share of a scan that must be new while the pose is in doubt. Once it is sure, all of it must be. */
const DOUBTED_NEW_SHARE = 0.15;
const LEAST_NEW_PATCHES = 2;
const SURE_CHANCE = TRUSTED_CHANCE / 10;
/** After this much travel, what was seen before may be seen better. */
const OTHER_VIEW_METRES = 1;
/** After a search that failed or was cut short. */
const RETRY_SECONDS = 1;
/**
 * Searches that find no good fit, as on a wrong map, may expand so many nodes a second, and save up for so long. On a
 * Cortex-A78 that is about 3% of a core on a grid, and 12% on a point map. Nodes, unlike time, repeat exactly.
 */
export const ALLOWANCES = {
  planar: { nodesPerSecond: 50_000, savedSeconds: 40 },
  spatial: { nodesPerSecond: 450_000, savedSeconds: 5 },
};

/** What the searches since the robot was last moved have shown. */
class History {
  /** Of the best place in each of the last two. What is unmapped there does not count against it. */
  bestScores = [1, 1];
  retryStamp = -Infinity;
  /** When the nodes that were expanded in vain will have been earned. */
  paidStamp = -Infinity;

  constructor(readonly epoch: number) {}
}

export class Schedule {
  private readonly allowance: typeof ALLOWANCES.planar;
  private past = new History(0);
  private lastTravelMetres = 0;
  /** The most that any other place could have gained on a sure track, from the views that were passed over. */
  private uncheckedNats = 0;

  constructor(
    private readonly belief: Belief,
    private readonly sightings: Sightings,
    planarMap: boolean,
  ) {
    this.allowance = planarMap ? ALLOWANCES.planar : ALLOWANCES.spatial;
  }

  /** Call for every scan while no answer is awaited. */
  dueAt(local: LocalScan): Scope | undefined {
    const { leader, hypotheses } = this.belief;
    if (this.past.epoch !== this.sightings.epoch) this.past = new History(this.sightings.epoch);
    if (local.stamp < this.past.retryStamp) return undefined;
    if (this.sightings.isMapNew || hypotheses.some(({ priorOdds }) => priorOdds !== undefined)) return 'map';
    const scope = leader && this.scopeForLikeness(leader);
    if (scope) return scope;
    if (local.stamp < this.past.paidStamp - this.allowance.savedSeconds) return undefined;
    const isDue = leader && 1 - leader.chance < SURE_CHANCE ? this.isCheckDue(leader, local) : this.hasNews(local);
    return isDue ? 'map' : undefined;
  }

  /** Takes the answer to a search with a scan's view, or that there was none. */
  note({ stamp, travelMetres }: LocalScan, scope: Scope, result: SearchResult | undefined): void {
    const { past } = this;
    if (!result || (scope === 'map' && !result.complete)) past.retryStamp = stamp + RETRY_SECONDS;
    if (scope === 'gate' || !result) return;
    const best = result.matches.at(0);
    const bestScore = best?.score ?? 0;
    past.bestScores = [past.bestScores[1], bestScore + (best?.fit.unmapped ?? 0)];
    const seconds = result.nodesExpanded / this.allowance.nodesPerSecond;
    if (bestScore < LOOK_ALIKE_SCORE.anywhere) past.paidStamp = Math.max(past.paidStamp, stamp) + seconds;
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
  private hasNews({ travelMetres }: LocalScan): boolean {
    const { leader } = this.belief;
    const score = Math.max(...this.past.bestScores);
    const share = Math.max(DOUBTED_NEW_SHARE, 1 - (1 - LOOK_ALIKE_SCORE.nearby) / Math.max(0, 1 - score));
    if (this.isNew(share)) return true;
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

  private isNew(share: number): boolean {
    const { newPatches, scanPatches } = this.sightings;
    return newPatches >= Math.max(LEAST_NEW_PATCHES, share * scanPatches);
  }
}
