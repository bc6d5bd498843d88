// Where on the map the robot is: one distribution over each track, every other place on the map, and off the map.
import { metresBetween, radiansBetween } from '../../geometry/pose.js';
import type { Match, SearchResult } from '../../matching/matcher.js';
import type { Spread } from '../covariance.js';
import { chanceBeyond } from './confidence.js';
import { Evidence } from './evidence.js';
import { Hypothesis, isSamePlace, totalChance } from './hypothesis.js';
import { gateOf } from './match-tracks.js';
import { UNSEEN_MOVE_ODDS, WRONG } from './parameters.js';
import type { Track } from './track.js';

/** Past this spread, dead reckoning says no more than a search would. */
const LOST = { metres: 2, radians: 0.6 };
/** A track is kept while it is this many times as likely as `elsewhere`: before one is nearly certain, and after. */
const KEPT_ODDS = { open: 0.1, settled: 3 };
const SETTLED_CHANCE = 0.99;
/** Keeps chances within the range of a double. */
const MOST_NATS = 200;

/** A view, held against the tracks and against the whole map. */
export interface Observation {
  /** How it fits at each track. */
  readonly tracked: ReadonlyMap<Hypothesis, Match>;
  readonly result: SearchResult;
  /** What it is worth, and the share of it that had not been seen before. */
  readonly observations: number;
  readonly newShare: number;
}

const likelihood = (nats: number): number => Math.exp(Math.max(-MOST_NATS, Math.min(MOST_NATS, nats)));

export class Belief {
  /** Likeliest first. */
  hypotheses: Hypothesis[] = [];
  /** The chance of the likeliest place that has no track, and that the robot is off the map. */
  elsewhere = 0.5;
  offMap = 0.5;
  /** How many have been weighed since the robot was last moved. */
  private views = 0;

  constructor(private readonly capacity: number) {}

  get leader(): Hypothesis | undefined {
    return this.hypotheses.at(0);
  }

  /** The chance that a pose of this spread, given for a hypothesis, is off by `factor` times what counts as wrong. */
  chanceOff(given: Hypothesis, spread: Spread, factor: number): number {
    const { mapFromBase } = given.track;
    const slack = factor - 1;
    let sum = this.elsewhere + this.offMap + given.chance * chanceBeyond(spread, factor);
    if (given.nearby && (slack === 0 || given.nearby.metres > factor * WRONG.metres)) sum += given.nearby.chance;
    for (const other of this.hypotheses) {
      if (other === given) continue;
      const isNear =
        metresBetween(other.track.mapFromBase, mapFromBase) < slack * WRONG.metres &&
        radiansBetween(other.track.mapFromBase, mapFromBase) < slack * WRONG.radians;
      sum += totalChance(other) - (isNear ? other.chance : 0);
    }
    return Math.min(1, sum);
  }

  /** The robot may have been moved. Returns whether that at least doubles the doubt that there was. */
  allowMove(odds: number): boolean {
    const chance = Math.max(UNSEEN_MOVE_ODDS, odds / (1 + odds));
    // The larger and not the sum, since the odds stand for all the time that the motion has been unbroken.
    const added = chance - this.elsewhere - this.offMap;
    if (!(added > 0)) return false;
    if (added > chance / 2) this.views = 0;
    this.scaleTracks((1 - chance) / (1 - chance + added));
    this.elsewhere += added / 2;
    this.offMap += added / 2;
    return added > chance / 2;
  }

  /** The robot has been moved, so a track is one place among many. */
  startAfresh(): void {
    this.elsewhere = this.offMap = 1;
    this.views = 0;
    for (const hypothesis of this.hypotheses)
      Object.assign(hypothesis, { chance: hypothesis.chance / 2, nearby: undefined });
    this.normalize();
  }

  /** A track has locked on from a wide gate, and may have taken a likeness in it. */
  allowLikeness(hypothesis: Hypothesis, chance: number, { metres, radians }: Spread): void {
    const total = totalChance(hypothesis);
    const nearby = total * Math.min(0.5, chance);
    if (nearby <= Math.max(UNSEEN_MOVE_ODDS * total, hypothesis.nearby?.chance ?? 0)) return;
    hypothesis.chance = total - nearby;
    hypothesis.nearby = { chance: nearby, metres, radians, firstOdds: nearby / hypothesis.chance };
  }

  /** Takes a search of a track's gate, and how the view fits at the track. It says nothing of anywhere else. */
  weighGate(hypothesis: Hypothesis, own: Match, result: SearchResult, observations: number): void {
    const { nearby } = hypothesis;
    if (!nearby) return;
    nearby.searched ??= 'gate';
    if (!result.complete) return;
    const rival = result.matches.find(({ mapFromBase }) => !isSamePlace(mapFromBase, own.mapFromBase));
    const evidence = new Evidence([own], Math.max(result.unlistedScore, rival?.score ?? 0), observations);
    const alone = nearby.firstOdds * hypothesis.chance * likelihood(evidence.elsewhere - evidence.of(own));
    nearby.chance = Math.min(nearby.chance, alone);
    this.normalize();
  }

  /** Bayes' rule. `open` makes a track of a place that was found. */
  weigh({ tracked, result, observations, newShare }: Observation, open: (place: Match) => Track): void {
    const { matches: found, complete } = result;
    // What a search that was cut short left open may be as good as the best that it found.
    const unlistedScore = Math.max(result.unlistedScore, complete ? 0 : (found.at(0)?.score ?? 1));
    this.views++;
    const places: Match[] = [];
    const placeAt = ({ mapFromBase }: Match): Match | undefined =>
      places.find((place) => isSamePlace(place.mapFromBase, mapFromBase));
    for (const match of [...tracked.values(), ...found].sort((a, b) => b.score - a.score))
      if (!placeAt(match)) places.push(match);
    const evidence = new Evidence(places, unlistedScore, observations);

    const placed = new Map<Hypothesis, Match>();
    for (const [hypothesis, match] of tracked)
      if (this.hypotheses.includes(hypothesis)) placed.set(hypothesis, placeAt(match) ?? match);
    const taken = new Set(placed.values());
    const earlier = [...placed.keys()];
    for (const place of places.filter((place) => !taken.has(place)).slice(0, this.capacity)) {
      const track = open(place);
      const hypothesis = new Hypothesis(track, this.priorOf({ ...place, mapFromBase: track.mapFromBase }, earlier));
      this.hypotheses.push(hypothesis);
      placed.set(hypothesis, place);
    }

    this.elsewhere *= likelihood(newShare * evidence.elsewhere);
    this.offMap *= likelihood(newShare * evidence.offMap);
    for (const [hypothesis, place] of placed)
      this.update(hypothesis, evidence.of(place, hypothesis.isFollowed), evidence, newShare);
    this.capLeads(placed, places.at(0), evidence);
    for (const hypothesis of placed.keys())
      if (hypothesis.priorOdds !== undefined) this.applyPrior(hypothesis, placed, evidence);
    this.normalize();
    // No evidence makes a move that was never seen less likely than its prior.
    this.allowMove(UNSEEN_MOVE_ODDS);
  }

  /** Ranks the tracks, merges those that have met, and gives up those that are lost or no likelier than `elsewhere`. */
  prune(): void {
    const ranked = this.hypotheses.sort((a, b) => b.chance - a.chance);
    const keptOdds = (this.leader?.chance ?? 0) > SETTLED_CHANCE ? KEPT_ODDS.settled : KEPT_ODDS.open;
    const kept: Hypothesis[] = (this.hypotheses = []);
    for (const hypothesis of ranked) {
      const { track, chance } = hypothesis;
      const { metres, radians } = track.covariance.spread();
      const same = kept.find((other) => isSamePlace(other.track.mapFromBase, track.mapFromBase));
      if (hypothesis.priorOdds !== undefined) kept.push(hypothesis);
      else if (same)
        Object.assign(same, {
          chance: same.chance + chance,
          nearby: same.nearby ?? hypothesis.nearby,
          isFollowed: same.isFollowed || hypothesis.isFollowed,
        });
      else if (metres > LOST.metres || radians > LOST.radians) this.offMap += totalChance(hypothesis);
      else if (kept.length < this.capacity && chance > keptOdds * this.elsewhere) kept.push(hypothesis);
      else this.elsewhere = Math.max(this.elsewhere, totalChance(hypothesis));
    }
    this.normalize();
  }

  /** Of a place that had no track. It shares in the chance of each track whose gate holds it, or did. */
  private priorOf(place: Match, earlier: readonly Hypothesis[]): number {
    let sum = this.elsewhere;
    for (const { track, chance, nearby } of earlier) {
      if (radiansBetween(track.mapFromBase, place.mapFromBase) > gateOf(track).radians + WRONG.radians) continue;
      const metres = metresBetween(track.mapFromBase, place.mapFromBase);
      if (nearby && metres < nearby.metres) sum += nearby.chance;
      if (metres < gateOf(track).metres) sum += chance * Math.exp(-track.surpriseAt(place) / 2);
    }
    return sum;
  }

  private update(hypothesis: Hypothesis, nats: number, evidence: Evidence, newShare: number): void {
    const { nearby } = hypothesis;
    hypothesis.chance *= likelihood(newShare * nats);
    // Patches that told nothing while they were few may tell together, so a view gives at least what it would alone,
    // less what being the luckiest of all views so far is worth.
    if (nats > evidence.offMap)
      hypothesis.chance = Math.max(hypothesis.chance, (this.offMap / this.views) * likelihood(nats - evidence.offMap));
    if (!nearby) return;
    const alone = nearby.firstOdds * hypothesis.chance * likelihood(evidence.elsewhere - nats);
    nearby.chance = Math.min(nearby.chance * likelihood(newShare * Math.min(nats, evidence.elsewhere)), alone);
    nearby.searched = 'map';
  }

  /** A place that was never followed can't keep a lead from earlier views over one that fits this view better. */
  private capLeads(placed: ReadonlyMap<Hypothesis, Match>, bestPlace: Match | undefined, evidence: Evidence): void {
    const [best] = [...placed].find(([{ priorOdds }, place]) => place === bestPlace && !priorOdds) ?? [];
    if (!best || !bestPlace) return;
    const unfollowed = (): number =>
      this.hypotheses.reduce(
        (sum, each) => sum + (each.isFollowed ? 0 : totalChance(each)),
        this.elsewhere + this.offMap,
      );
    const before = unfollowed();
    for (const [hypothesis, place] of placed) {
      if (hypothesis.isFollowed || place === bestPlace) continue;
      const most = best.chance * likelihood(evidence.of(place) - evidence.of(bestPlace));
      hypothesis.chance = Math.min(hypothesis.chance, most);
    }
    // That one rival has overtaken another is no evidence for a track that both are rivals of.
    if (!best.isFollowed)
      this.scaleTracks(
        unfollowed() / before,
        this.hypotheses.filter(({ isFollowed }) => isFollowed),
      );
  }

  /** A given pose is weighed by the whole view against the likeliest other, and a saved one against any other place. */
  private applyPrior(given: Hypothesis, placed: ReadonlyMap<Hypothesis, Match>, evidence: Evidence): void {
    const { priorOdds = 1 } = given;
    let rival = { chance: this.offMap, nats: evidence.offMap };
    let own = 0;
    for (const [hypothesis, place] of placed) {
      const { chance } = hypothesis;
      if (hypothesis === given) own = evidence.ofGiven(place);
      else if (priorOdds < 1 && chance > rival.chance)
        rival = { chance, nats: evidence.of(place, hypothesis.isFollowed) };
    }
    given.chance = (rival.chance / priorOdds) * likelihood(own - rival.nats);
    given.priorOdds = undefined;
  }

  private normalize(): void {
    let total = this.elsewhere + this.offMap;
    for (const hypothesis of this.hypotheses) total += totalChance(hypothesis);
    this.scaleTracks(1 / total);
    this.elsewhere /= total;
    this.offMap /= total;
  }

  private scaleTracks(factor: number, hypotheses = this.hypotheses): void {
    for (const hypothesis of hypotheses) {
      hypothesis.chance *= factor;
      if (hypothesis.nearby) hypothesis.nearby.chance *= factor;
    }
  }
}
