import { InputError } from '../errors.js';
import { compose, conjugate, flatten, metresBetween, type Pose, rotate } from '../geometry/pose.js';
import { CLEAR_LEAD, evidenceOf } from '../matching/evidence-scale.js';
import type { Scan } from '../matching/matcher.js';
import { fitMark, leadMark, mark, MIN_POINTS, spreadMark } from './confidence.js';
import { CoveredLidarCheck } from './checks/covered-lidar.js';
import { PoseFilter } from './motion/filter.js';
import { type GivenPose, isDefaultHint, operatorsPose, rememberedPose } from './belief/given-pose.js';
import { Hypothesis, isLost, novelty } from './hypothesis.js';
import { HypothesisSet } from './hypothesis-set.js';
import { MotionSensors } from './motion/motion-sensors.js';
import { PlaceFinder } from './place-finder.js';
import { sweepSpan, toScan } from './deskew.js';
import {
  type Estimate,
  type ImuSample,
  type LocalizerEvent,
  type LocalizerMap,
  type LocalizerSettings,
  type LocalizerState,
  type Motion,
  type OdometrySample,
  type Sweep,
  TRUSTED_CONFIDENCE,
} from './types.js';

export const DEFAULT_SETTINGS: LocalizerSettings = { minRangeMetres: 0, maxRangeMetres: 200, bandMetres: [0.1, 1] };

const HYPOTHESES = { planar: 16, spatial: 5 };
/** A track that the scans have not refuted is given up only for a place seen this often. */
const RELOCATING_SCANS = 3;
/** An operator's pose may fit this much worse than the best place and still decide. */
const HINT_TOLERANCE = 0.1;
const HINT_FIT_MARK = 75;
/** A pose that stays trusted at rest becomes an unbroken track all the same, only slowly. */
const TRUSTED_VIEWS_PER_SECOND = 0.3;
const STALE_SECONDS = 0.5;
/** No pose is given on dead reckoning alone for longer than this. */
const MAX_UNMATCHED_SECONDS = 10;
const TOO_UNCERTAIN = 'Dead reckoning has become too uncertain.';

export interface LocalizerOptions {
  readonly map: LocalizerMap;
  readonly settings?: Partial<LocalizerSettings>;
  /** Where the robot was before a restart. It is tried first, and decides nothing. */
  readonly savedPose?: Pose;
  readonly onEvent?: (event: LocalizerEvent) => void;
}

const isAdrift = ({ lastMatchStamp }: Hypothesis, filter: PoseFilter): boolean =>
  isLost(filter) || filter.stamp - lastMatchStamp > MAX_UNMATCHED_SECONDS;

/** Finds and follows the robot. Give it the IMU and odometry up to a sweep's end before the sweep, where possible. */
export class Localizer {
  private map: LocalizerMap;
  private set!: HypothesisSet;
  private finder!: PlaceFinder;
  private readonly settings: LocalizerSettings;
  private readonly onEvent: (event: LocalizerEvent) => void;
  private readonly sensors = new MotionSensors();
  private readonly covered = new CoveredLidarCheck();
  private given: GivenPose | undefined;
  private state: LocalizerState = 'searching';
  private confidence = 0;
  /** The time that the hypotheses are at. */
  private scanStamp = -Infinity;
  /** The time of the last scan that saw anything, and the usual time between such scans. */
  private sightStamp = -Infinity;
  private scanPeriod = 0;
  /** The followed filter, run ahead of the last scan. */
  private head: PoseFilter | undefined;

  constructor({ map, settings, savedPose, onEvent = () => undefined }: LocalizerOptions) {
    this.map = map;
    this.settings = { ...DEFAULT_SETTINGS, ...settings };
    this.onEvent = onEvent;
    this.relocalize();
    if (savedPose) this.given = rememberedPose(savedPose);
  }

  addImu(sample: ImuSample): void {
    this.sensors.imu.add(sample);
  }

  addOdometry(sample: OdometrySample): void {
    if (this.sensors.odometry.add(sample))
      this.announce('sensor', 'Odometry jumped or was reset; the jump is ignored.');
  }

  /** Returns the estimate at the sweep's stamp. */
  addSweep(sweep: Sweep): Estimate {
    if (!Number.isFinite(sweep.stamp)) throw new InputError(`a sweep's stamp is ${sweep.stamp}`);
    // Matching at mid-sweep keeps an error in velocity out of the pose. A late sweep is moved to the present instead.
    const [first, last] = sweepSpan(sweep);
    const stamp = Math.max(this.scanStamp, sweep.stamp + (first + last) / 2);
    const scan = this.compensate(sweep, stamp);
    this.scanStamp = stamp;
    this.head = undefined;
    if (scan.points.length < 3 * MIN_POINTS || this.covered.setsAside(scan, sweep.baseFromSensor, stamp)) {
      for (const { filter } of this.set.members) this.sensors.advance(filter, stamp);
      const estimate = this.estimateAt(sweep.stamp);
      this.confidence = estimate.confidence;
      this.enter(estimate.state, 'The scans are empty.');
      return estimate;
    }

    const seconds = Number.isFinite(this.sightStamp) ? Math.min(2, stamp - this.sightStamp) : 0;
    this.scanPeriod += 0.1 * (seconds - this.scanPeriod);
    this.sightStamp = stamp;
    const trusted = this.state === 'tracking';
    const viewShare = Math.max(this.trackAll(scan, stamp), trusted ? TRUSTED_VIEWS_PER_SECOND * seconds : 0);
    this.set.remember(viewShare);
    this.finder.consider({ stamp, scan, viewShare, trusted, levelFromBase: () => this.sensors.levelFromBase(stamp) });
    this.decide(viewShare);
    return this.estimateAt(sweep.stamp);
  }

  /** Dead-reckons from the last scan. Confidence falls when scans stop. */
  estimateAt(stamp: number): Estimate {
    const { followed, leader } = this.set;
    const staleSeconds = Math.max(STALE_SECONDS, 3 * this.scanPeriod);
    const freshness = mark(stamp - this.sightStamp, 4 * staleSeconds, staleSeconds, staleSeconds / 2);
    let confidence = Math.floor(Math.min(this.confidence, freshness));
    if (!followed || this.state === 'searching') return { stamp, state: 'searching', confidence, fit: leader?.fit };

    const filter = this.filterAt(followed, stamp);
    confidence = Math.floor(Math.min(confidence, spreadMark(filter.sigmaMetres, filter.sigmaRadians)));
    if (isAdrift(followed, filter)) return { stamp, state: 'searching', confidence, fit: followed.fit };
    const state = confidence >= TRUSTED_CONFIDENCE ? 'tracking' : 'degraded';
    return { stamp, state, confidence, motion: this.motionOf(filter, stamp), fit: followed.fit };
  }

  /** A hint, which the next scan checks. `covariance` is 6 x 6, as in a ROS message. */
  setInitialPose(mapFromBase: Pose, covariance?: ArrayLike<number>): void {
    const hasHint = this.given?.hinted || this.set.members.some(({ hinted }) => hinted);
    if (isDefaultHint(mapFromBase) && (hasHint || this.state !== 'searching')) return;
    this.given = operatorsPose(mapFromBase, covariance);
  }

  /** Forgets the pose and searches the whole map. */
  relocalize(): void {
    this.set = new HypothesisSet(this.map.matcher.planar ? HYPOTHESES.planar : HYPOTHESES.spatial);
    this.given = undefined;
    this.confidence = 0;
    this.enter('searching', 'The pose was reset.');
    this.startFinder();
  }

  /** The track carries over, and the next scan checks it against the whole of the new map. */
  setMap(map: LocalizerMap): void {
    const sameKind = map.matcher.planar === this.map.matcher.planar;
    this.map = map;
    if (sameKind) this.startFinder();
    else this.relocalize();
  }

  /** The places in question, best first. */
  hypotheses(): Pose[] {
    return this.set.members.map((member) => member.pose);
  }

  /** What is wrong with the motion sensors. */
  problems(): string[] {
    return this.sensors.problems(this.scanStamp);
  }

  private startFinder(): void {
    this.finder?.abandon();
    this.finder = new PlaceFinder(this.map, this.set, (hint) => this.weighHint(hint));
  }

  private compensate(sweep: Sweep, stamp: number): Scan {
    const filter = this.set.leader?.filter;
    const instant = sweep.offsetSeconds === undefined && stamp === sweep.stamp;
    return toScan(sweep, {
      planarMap: this.map.matcher.planar,
      settings: this.settings,
      scanFromBaseAt: instant ? undefined : (offset) => this.sensors.between(stamp, sweep.stamp + offset, filter),
    });
  }

  /** Returns how much of a new view the scan is. */
  private trackAll(scan: Scan, stamp: number): number {
    const { set, map, sensors } = this;
    const guide = set.leader;
    const before = guide && { pose: guide.pose, matched: guide.matched };
    if (this.given) this.adoptGiven(this.given, stamp);
    for (const member of set.members) {
      sensors.advance(member.filter, stamp);
      member.track(scan, map.matcher);
    }
    if (!guide || !before) return 0;
    if (guide.broke) {
      sensors.doubtImu();
      this.finder.noteBreak();
    } else if (before.matched && guide.matched) {
      sensors.check(before.matched, guide.matched, map.matcher.planar);
    }
    return novelty(before.pose, guide.pose);
  }

  private adoptGiven({ mapFromBase, hinted, ...sigmas }: GivenPose, stamp: number): void {
    const { planar } = this.map.matcher;
    const start = planar ? flatten(mapFromBase) : mapFromBase;
    const hypothesis = new Hypothesis(new PoseFilter({ stamp, mapFromBase: start, planar, ...sigmas }));
    hypothesis.hinted = hinted;
    for (const member of this.set.members) member.hinted = false;
    this.set.add(hypothesis);
    this.finder.hurry();
    this.given = undefined;
  }

  private weighHint(hint: Hypothesis): void {
    hint.hinted = false;
    const bestScore = Math.max(...this.set.members.map(({ score }) => score));
    const shortfall = evidenceOf(bestScore) - evidenceOf(hint.score);
    if (!hint.fit || fitMark(hint.fit) < HINT_FIT_MARK || shortfall > HINT_TOLERANCE) {
      this.announce('hint', 'The initial pose does not fit the scan, so it is not used.');
      return;
    }
    this.set.establish(hint);
    this.head = undefined;
    if (this.state === 'searching') this.state = 'degraded';
    this.announce('hint', 'The initial pose fits the scan, and is used.');
  }

  private confidenceIn(hypothesis: Hypothesis): number {
    return Math.min(hypothesis.ownMark, leadMark(this.set.leadOf(hypothesis)));
  }

  private decide(viewShare: number): void {
    const { set } = this;
    const { leader, followed } = set;
    if (!followed) this.enter('searching', TOO_UNCERTAIN);
    if (!leader) {
      this.confidence = 0;
      return;
    }
    const moving = followed !== undefined && leader !== followed;
    const confidence = this.confidenceIn(leader);
    if (confidence >= TRUSTED_CONFIDENCE && !(moving && leader.sightings < RELOCATING_SCANS)) {
      this.confidence = confidence;
      set.follow(leader, viewShare);
      if (moving) {
        this.state = 'tracking';
        this.announce('relocated', `Relocated by ${metresBetween(followed.pose, leader.pose).toFixed(1)} m.`);
      } else {
        this.enter('tracking', this.state === 'searching' ? 'Found the pose.' : 'The pose is trusted again.');
      }
      return;
    }
    if (followed && this.state !== 'searching') {
      if (followed.refuted) this.enter('searching', 'The scan contradicts the pose.');
      else if (isAdrift(followed, followed.filter)) this.enter('searching', TOO_UNCERTAIN);
      else if (set.leadOf(followed) < -CLEAR_LEAD) this.enter('searching', 'Another place fits better.');
      else this.enter('degraded', 'The pose is in doubt; dead reckoning.');
    }
    const given = this.state === 'degraded' && followed ? this.confidenceIn(followed) : confidence;
    this.confidence = Math.min(TRUSTED_CONFIDENCE - 1, given);
  }

  private enter(state: LocalizerState, message: string): void {
    if (state === this.state) return;
    const found = this.state === 'searching' ? 'found' : 'recovered';
    this.state = state;
    this.announce(({ tracking: found, degraded: 'degraded', searching: 'lost' } as const)[state], message);
  }

  private announce(kind: LocalizerEvent['kind'], message: string): void {
    this.onEvent({ stamp: this.scanStamp, kind, message });
  }

  private filterAt({ filter }: Hypothesis, stamp: number): PoseFilter {
    if (stamp <= filter.stamp) return filter;
    if (!this.head || stamp < this.head.stamp) this.head = filter.clone();
    this.sensors.advance(this.head, stamp);
    return this.head;
  }

  private motionOf(filter: PoseFilter, stamp: number): Motion {
    const baseFromMap = conjugate(filter.mapFromBase.orientation);
    let { mapFromBase } = filter;
    if (stamp < filter.stamp) mapFromBase = compose(mapFromBase, this.sensors.between(filter.stamp, stamp, filter));
    return {
      mapFromBase: this.map.matcher.planar ? flatten(mapFromBase) : mapFromBase,
      covariance: filter.poseCovariance(),
      velocityInBase: rotate(baseFromMap, filter.velocityInMap),
      angularVelocityInBase: rotate(baseFromMap, filter.turnRateInMap),
    };
  }
}
