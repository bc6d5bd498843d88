// Holds a view against the map when that is due, and weighs the answer whenever that comes.
import {
  conjugate,
  fromRollPitchYaw,
  IDENTITY,
  multiply,
  norm,
  type Pose,
  type Quat,
  toRollPitchYaw,
  toRotationVector,
} from '../../geometry/pose.js';
import { scoreToClear } from '../../matching/divergence.js';
import type { Match, Region, Scan, SearchRequest, SearchResult } from '../../matching/matcher.js';
import { Covariance, POSE_SIZE } from '../covariance.js';
import type { LocalScan } from '../motion/lidar-odometry.js';
import type { MotionSensors } from '../motion/motion-sensors.js';
import type { LocalizerMap } from '../types.js';
import type { Belief } from './belief.js';
import { LEAD_NATS, TRUSTED_CHANCE } from './confidence.js';
import { observationsIn } from './evidence.js';
import { placeAbove } from './given-pose.js';
import { isInside } from './gnss-prior.js';
import type { Hypothesis } from './hypothesis.js';
import { matchAt } from './match-tracks.js';
import { LOOK_ALIKE_SCORE, UNSEEN_MOVE_ODDS, WRONG } from './parameters.js';
import { Schedule } from './schedule.js';
import type { Sightings } from './sightings.js';
import { Track } from './track.js';

/** The search's own band covers less tilt than this. */
const LEVEL_RADIANS = 0.02;

interface Motion {
  localFromBase: Pose;
  readonly drift: Covariance;
}

export class Search {
  /** Of the best place in the last answer. */
  bestScore: number | undefined;
  /** While an answer is awaited: the robot's motion since its view. */
  private since: Motion | undefined;
  private readonly schedule: Schedule;
  private count = 0;
  private isAbandoned = false;
  private hadRegion = false;
  /** When nothing fitted near a GNSS fix. The whole map is then searched, until the robot is moved. */
  private regionFailedEpoch = -1;

  constructor(
    private readonly map: LocalizerMap,
    private readonly belief: Belief,
    private readonly sightings: Sightings,
    private readonly sensors: MotionSensors,
  ) {
    this.schedule = new Schedule(belief, sightings, map.matcher.planar);
  }

  /** Ignores the answer that is still to come. */
  abandon(): void {
    this.isAbandoned = true;
  }

  /** Call for every scan, with the region that GNSS has the robot in. */
  runIfDue(local: LocalScan, region?: Region): void {
    if (region && !this.hadRegion) this.schedule.startAfresh();
    this.hadRegion ||= region !== undefined;
    if (region && !this.since && this.isRegionBorneOut) this.narrowTo(region);
    if (this.since) {
      this.since.localFromBase = local.localFromBase;
      this.since.drift.addTurned(local.drift, IDENTITY.orientation);
      return;
    }
    let scope = this.schedule.dueAt(local);
    if (scope === 'gate') {
      this.searchGate(local, this.belief.hypotheses[0]);
      scope = this.since ? undefined : this.schedule.dueAt(local);
    }
    if (scope && scope !== 'gate') this.searchMap(local, scope, region);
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

  /** Calls `answer` unless the robot has been moved meanwhile, with its motion since the view. */
  private ask(
    local: LocalScan,
    scan: Scan,
    request: SearchRequest,
    answer: (result: SearchResult | undefined, since: Motion) => void,
  ): void {
    const { epoch } = this.sightings;
    const since = (this.since = { localFromBase: local.localFromBase, drift: new Covariance(POSE_SIZE) });
    this.map.executor.search(scan, request, (result) => {
      this.since = undefined;
      if (epoch === this.sightings.epoch) answer(this.isAbandoned ? undefined : result, since);
    });
  }

  /** A likeness lies in the gate, or beyond it by what counts as wrong. */
  private searchGate(local: LocalScan, hypothesis: Hypothesis): void {
    const { nearby } = hypothesis;
    if (!nearby) return;
    const { scan, patches } = this.sightings.view(local);
    const observations = observationsIn(patches, local.planar);
    const own = matchAt(hypothesis, scan, this.map.matcher);
    const [metres, radians] = [nearby.metres + WRONG.metres, nearby.radians + WRONG.radians];
    const lead = { nats: Math.log(nearby.firstOdds / UNSEEN_MOVE_ODDS), observations };
    const leastScore = scoreToClear(own.score, own.fit.unmapped, 0, lead);
    const request = { window: { mapFromBase: own.mapFromBase, metres, radians }, lead, leastScore };
    this.ask(local, scan, request, (result) => {
      this.schedule.note(local, 'gate', result);
      if (result && hypothesis.nearby === nearby) this.belief.weighGate(hypothesis, own, result, observations);
    });
  }

  private searchMap(local: LocalScan, scope: 'map' | 'fits', fixed?: Region): void {
    const { belief, sightings, map } = this;
    const { stamp, localFromBase, planar } = local;
    const { scan, patches } = sightings.view(local);
    const observations = observationsIn(patches, planar);
    const tracked = new Map(belief.hypotheses.map((each) => [each, matchAt(each, scan, map.matcher)]));
    const deepest = this.requestFor(tracked, observations, stamp, fixed);
    const request = scope === 'fits' ? { ...deepest, leastScore: LOOK_ALIKE_SCORE.nearby } : deepest;
    const newPatches = Math.min(patches, sightings.takeNew());
    this.count++;
    this.ask(local, scan, request, (result, since) => {
      if (request.region && result?.complete && (result.matches.at(0)?.score ?? 0) < LOOK_ALIKE_SCORE.nearby) {
        this.regionFailedEpoch = sightings.epoch;
        sightings.newPatches += newPatches;
        return;
      }
      this.schedule.note(local, scope, result, newPatches);
      // What a search left open may be better than all it found, so the view is not used up.
      const isVain = scope === 'fits' && result?.matches.length === 0;
      if (!result?.complete || isVain) sightings.newPatches += newPatches;
      if (!result || isVain) return;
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
      const newShare = result.complete ? newPatches / patches || 0 : 0;
      belief.weigh({ tracked, result, observations, newShare }, open);
      belief.prune();
    });
  }

  private requestFor(
    tracked: ReadonlyMap<Hypothesis, Match>,
    observations: number,
    stamp: number,
    fixed?: Region,
  ): SearchRequest {
    const { leader, hypotheses } = this.belief;
    const doubt = Math.max(UNSEEN_MOVE_ODDS, 1 - (leader?.chance ?? 0));
    // A rival has to make up for the leader's advantage, or an operator's, before it can show a lead of its own.
    const odds = Math.min(doubt, ...hypotheses.map(({ priorOdds = 1 }) => priorOdds));
    const lead = { nats: LEAD_NATS - Math.log(odds), observations };
    const own =
      leader && doubt < TRUSTED_CHANCE && hypotheses.every(({ priorOdds }) => !priorOdds) && tracked.get(leader);
    const holdsAll = fixed && hypotheses.every(({ track }) => isInside(fixed, track.mapFromBase));
    const region = holdsAll && this.isRegionBorneOut ? fixed : undefined;
    if (!own) return { lead, region, levelFromBase: this.levelToTry(stamp) };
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
