// Holds a view against the whole map when there is something new in it, and weighs the answer whenever that comes.
import {
  conjugate,
  fromRollPitchYaw,
  IDENTITY,
  multiply,
  norm,
  type Quat,
  toRollPitchYaw,
  toRotationVector,
} from '../../geometry/pose.js';
import { clamp } from '../../geometry/scalars.js';
import { scoreToClear } from '../../matching/divergence.js';
import type { Match, Region, SearchRequest } from '../../matching/matcher.js';
import { Covariance, POSE_SIZE } from '../covariance.js';
import type { LocalScan } from '../motion/lidar-odometry.js';
import type { MotionSensors } from '../motion/motion-sensors.js';
import type { LocalizerMap } from '../types.js';
import type { Belief } from './belief.js';
import { LEAD_NATS, TRUSTED_CHANCE } from './confidence.js';
import { observationsIn } from './evidence.js';
import { placeAbove } from './given-pose.js';
import { isInside } from './gnss-prior.js';
import { type Hypothesis, totalChance } from './hypothesis.js';
import { nearOf } from './match-tracks.js';
import { LOOK_ALIKE_SCORE, UNSEEN_MOVE_ODDS } from './parameters.js';
import type { Sightings } from './sightings.js';
import { Track } from './track.js';

/** The share of a scan that must be new for a search to be worth its cost, while the pose is in doubt and while not. */
const NEW_SHARE = { doubted: 0.15, sure: 1 };
const LEAST_NEW_PATCHES = 2;
const SURE_CHANCE = 1e-5;
/** After this much travel, what was seen before may be seen better. */
const OTHER_VIEW_METRES = 1;
/** After so many searches in vain, as on a wrong map, they become rarer, by up to this factor. */
const PATIENCE = { searches: 100, mostSlack: 16 };
/** After a search that failed or was cut short. */
const RETRY_SECONDS = 1;
/** The search's own band covers less tilt than this. */
const LEVEL_RADIANS = 0.02;

export class Search {
  /** Of the best place in the last answer. */
  bestScore: number | undefined;
  /** While an answer is awaited: the robot's motion since its view. */
  private since: { localFromBase: LocalScan['localFromBase']; readonly drift: Covariance } | undefined;
  private retry = { stamp: -Infinity, epoch: 0 };
  private count = 0;
  private lastTravelMetres = 0;
  /** Since the pose was last sure, or the robot was moved. */
  private inVain = { count: 0, epoch: 0 };
  private isAbandoned = false;
  /** When nothing fitted near a GNSS fix. The whole map is then searched, until the robot is moved. */
  private regionFailedEpoch = -1;

  constructor(
    private readonly map: LocalizerMap,
    private readonly belief: Belief,
    private readonly sightings: Sightings,
    private readonly sensors: MotionSensors,
  ) {}

  /** Ignores the answer that is still to come. */
  abandon(): void {
    this.isAbandoned = true;
  }

  /** Call for every scan, with the region that GNSS has the robot in. */
  runIfDue(local: LocalScan, region?: Region): void {
    if (region && !this.since && this.isRegionBorneOut) this.narrowTo(region);
    if (this.since) {
      this.since.localFromBase = local.localFromBase;
      this.since.drift.addTurned(local.drift, IDENTITY.orientation);
    } else if ((local.stamp >= this.retry.stamp || this.sightings.epoch > this.retry.epoch) && this.isDue(local))
      this.run(local, region);
  }

  /** Earlier searches of the whole map have kept far look-alikes in question, and used up the view. */
  private narrowTo(region: Region): void {
    const { belief } = this;
    const isHeld = belief.hypotheses.some(({ isFollowed, priorOdds }) => isFollowed || priorOdds !== undefined);
    if (isHeld || belief.hypotheses.every(({ track }) => isInside(region, track.mapFromBase))) return;
    belief.hypotheses = [];
    belief.startAfresh();
    this.sightings.newPatches = Infinity;
  }

  private get isRegionBorneOut(): boolean {
    return this.regionFailedEpoch !== this.sightings.epoch;
  }

  private get slack(): number {
    const count = this.inVain.epoch === this.sightings.epoch ? this.inVain.count : 0;
    return clamp((count / PATIENCE.searches) ** 8, 1, PATIENCE.mostSlack);
  }

  private isDue({ travelMetres }: LocalScan): boolean {
    const { leader, hypotheses } = this.belief;
    const { newPatches, scanPatches, isMapNew } = this.sightings;
    const { slack } = this;
    const share = (leader?.chance ?? 0) > 1 - SURE_CHANCE ? NEW_SHARE.sure : NEW_SHARE.doubted;
    if (newPatches >= Math.max(LEAST_NEW_PATCHES, slack * share * scanPatches) || isMapNew) return true;
    if (hypotheses.some(({ priorOdds }) => priorOdds !== undefined)) return true;
    if (!leader) return false;
    // A rival needs no new surface to be ruled out. One near the leader is looked at at once, if it is the chief doubt.
    const { chance, nearby } = leader;
    if (nearby?.isSearched === false && nearby.chance > Math.max(SURE_CHANCE, 1 - totalChance(leader))) return true;
    return 1 - chance > TRUSTED_CHANCE / 2 && travelMetres - this.lastTravelMetres > slack * OTHER_VIEW_METRES;
  }

  private run(local: LocalScan, fixed?: Region): void {
    const { belief, sightings, map } = this;
    const { stamp, localFromBase, planar } = local;
    const { scan, patches } = sightings.view(local);
    const { newPatches, epoch } = sightings;
    const observations = observationsIn(patches, planar);
    const tracked = new Map(belief.hypotheses.map((each) => [each, map.matcher.track(scan, nearOf(each.track))]));
    const wanted = this.requestFor(tracked, observations, stamp);
    const holdsAll = fixed && belief.hypotheses.every(({ track }) => isInside(fixed, track.mapFromBase));
    const region = holdsAll && this.isRegionBorneOut && wanted.leastScore === undefined ? fixed : undefined;
    const request = { ...wanted, region };
    const since = (this.since = { localFromBase, drift: new Covariance(POSE_SIZE) });
    sightings.newPatches = 0;
    sightings.isMapNew = false;
    this.count++;
    this.lastTravelMetres = local.travelMetres;
    map.executor.search(scan, request, (result) => {
      this.since = undefined;
      if (epoch !== sightings.epoch) return;
      if (this.isAbandoned) result = undefined;
      if (region && result?.complete && (result.matches.at(0)?.score ?? 0) < LOOK_ALIKE_SCORE.nearby) {
        this.regionFailedEpoch = epoch;
        sightings.newPatches += newPatches;
        return;
      }
      // What a search that was cut short left open may be better than all it found, so the view is not used up.
      if (!result?.complete) {
        sightings.newPatches += newPatches;
        this.retry = { stamp: stamp + this.slack * RETRY_SECONDS, epoch };
      }
      if (!result) return;
      this.bestScore = result.matches.at(0)?.score ?? 0;
      const open = (place: Match): Track => {
        const track = Track.at(place, localFromBase, planar);
        track.follow(since);
        return track;
      };
      for (const [hypothesis, match] of tracked) {
        const place = hypothesis.isHeightOpen ? placeAbove(match, result.matches) : undefined;
        hypothesis.isHeightOpen = false;
        if (!place) continue;
        hypothesis.track = open(place);
        tracked.set(hypothesis, place);
      }
      const newShare = result.complete ? Math.min(1, newPatches / patches || 0) : 0;
      belief.weigh({ tracked, result, observations, newShare }, open);
      belief.prune();
      const isSure = 1 - (belief.leader?.chance ?? 0) < TRUSTED_CHANCE;
      this.inVain = { count: isSure || this.inVain.epoch !== epoch ? 0 : this.inVain.count + 1, epoch };
    });
  }

  private requestFor(tracked: ReadonlyMap<Hypothesis, Match>, observations: number, stamp: number): SearchRequest {
    const { leader, hypotheses } = this.belief;
    const doubt = Math.max(UNSEEN_MOVE_ODDS, 1 - (leader?.chance ?? 0));
    // A rival has to make up for the leader's advantage, or an operator's, before it can show a lead of its own.
    const odds = Math.min(doubt, ...hypotheses.map(({ priorOdds = 1 }) => priorOdds));
    const lead = { nats: LEAD_NATS - Math.log(odds), observations };
    const own =
      leader && doubt < TRUSTED_CHANCE && hypotheses.every(({ priorOdds }) => !priorOdds) && tracked.get(leader);
    if (!own) return { lead, levelFromBase: this.levelToTry(stamp) };
    // A check on a trusted track is cheap: it seeks only good fits, and no further down than would add to that trust.
    const wanted = { nats: Math.log(doubt / UNSEEN_MOVE_ODDS), observations };
    const leastScore = scoreToClear(own.score, own.fit.unmapped, LOOK_ALIKE_SCORE.nearby, wanted);
    return { lead, leastScore, levelFromBase: this.tiltOf(own), tiltIsKnown: true };
  }

  private tiltOf({ mapFromBase }: Match): Quat {
    const { mapFromLevel = IDENTITY.orientation } = this.map.matcher;
    const [roll, pitch] = toRollPitchYaw(multiply(conjugate(mapFromLevel), mapFromBase.orientation));
    return fromRollPitchYaw(roll, pitch, 0);
  }

  /** An accelerometer also feels the vehicle speed up, or may be mounted otherwise than tf says, so level is tried too. */
  private levelToTry(stamp: number): Quat | undefined {
    const level = this.map.matcher.planar ? undefined : this.sensors.levelFromBase(stamp);
    const tilt = level ? norm(toRotationVector(level)) : 0;
    if (tilt < LEVEL_RADIANS) return undefined;
    const gravityFirst = tilt < Math.PI / 3;
    return gravityFirst === (this.count % 2 === 0) ? level : undefined;
  }
}
