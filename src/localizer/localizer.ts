import type { Pose } from '../geometry/pose.js';
import type { Scan } from '../matching/matcher.js';
import { Belief } from './belief/belief.js';
import { type GivenPose, hypothesisOf, initialPose, isFinitePose, isOrigin, savedPose } from './belief/given-pose.js';
import { GnssPrior } from './belief/gnss-prior.js';
import { guideOf } from './belief/guide.js';
import { type Hypothesis, isSamePlace } from './belief/hypothesis.js';
import { matchTracks } from './belief/match-tracks.js';
import { reweigh } from './belief/reweigh.js';
import { Search } from './belief/search.js';
import { Sightings } from './belief/sightings.js';
import { CoveredLidarCheck } from './checks/covered-lidar.js';
import type { LidarSetup } from './checks/lidar-setup.js';
import { SetupCheck } from './checks/setup-check.js';
import { type Crop, deskew, type StampedScan, toScan } from './deskew.js';
import { estimate, StateReporter } from './estimate.js';
import { LidarOdometry, type LocalScan } from './motion/lidar-odometry.js';
import { MotionSensors } from './motion/motion-sensors.js';
import { NoPoseDiagnosis } from './no-pose.js';
import type {
  Estimate,
  Findings,
  GnssFix,
  ImuSample,
  LocalizerEvent,
  LocalizerMap,
  LocalizerSettings,
  OdometrySample,
  Sweep,
} from './types.js';

export const DEFAULT_SETTINGS: LocalizerSettings = {
  minRangeMetres: 0,
  maxRangeMetres: 200,
  bandMetres: [0.1, 1],
  sweepOrder: 'auto',
  timeOffsetSeconds: 'auto',
  accelerationUnit: 'auto',
  rateUnit: 'auto',
  withholdsOnWrongMount: true,
};

/** A sweep that is later than this shows that the stamp before it was wrong. */
const MOST_LATE_SECONDS = 10;
const SILENT_SECONDS = 1;
const MOST_TRACKS = { planar: 8, spatial: 3 };

export interface LocalizerOptions {
  readonly map: LocalizerMap;
  readonly settings?: Partial<LocalizerSettings>;
  /** Where the robot was before a restart. It is tried first, and decides nothing. */
  readonly savedPose?: Pose;
  readonly onEvent?: (event: LocalizerEvent) => void;
}

/** Finds and follows the robot. Give it the IMU and odometry up to a sweep's end before the sweep, where possible. */
export class Localizer {
  private map: LocalizerMap;
  private odometry: LidarOdometry | undefined;
  private belief!: Belief;
  private sightings!: Sightings;
  private search!: Search;
  private readonly settings: LocalizerSettings;
  private readonly onEvent: (event: LocalizerEvent) => void;
  private readonly sensors: MotionSensors;
  private readonly setup: SetupCheck;
  private readonly covered = new CoveredLidarCheck();
  private readonly reporter = new StateReporter((kind, message) => this.announce(kind, message));
  private readonly gnss = new GnssPrior();
  private diagnosis = new NoPoseDiagnosis();
  /** It becomes a track at the next scan. */
  private given: GivenPose | undefined;
  /** The last given pose, and its track. */
  private adopted: { readonly given: GivenPose; readonly hypothesis: Hypothesis } | undefined;
  private scanStamp = -Infinity;
  /** By how much the last estimate's stamp was after its sweep's true one. */
  private lateSeconds = 0;
  /** The last sweep, with its times corrected. */
  sweep: Sweep | undefined;
  /** The last sweep as the robot's own motion placed it. Absent if it showed nothing. */
  local: LocalScan | undefined;

  constructor({ map, settings, savedPose: saved, onEvent = () => undefined }: LocalizerOptions) {
    this.map = map;
    this.settings = { ...DEFAULT_SETTINGS, ...settings };
    this.onEvent = onEvent;
    this.sensors = new MotionSensors(this.settings);
    this.setup = new SetupCheck(this.sensors, this.settings);
    this.relocalize();
    if (saved && isFinitePose(saved)) this.given = savedPose(saved);
  }

  addImu(sample: ImuSample): void {
    this.sensors.imu.add(sample);
  }

  addOdometry(sample: OdometrySample): void {
    if (this.sensors.odometry.add(sample))
      this.announce('sensor', 'Odometry jumped or was reset; the jump is ignored.');
  }

  /** Narrows the search to the fix's surroundings. It never moves a track. */
  addGnss(fix: GnssFix): void {
    this.gnss.add(fix);
  }

  /** Returns the estimate at the sweep's stamp, or before it if a LiDAR's clock runs ahead of all that is known. */
  addSweep(sent: Sweep): Estimate {
    const lidar = this.setup.lidarOf(sent);
    const scan = this.deskew((this.sweep = lidar.correct(sent)), lidar);
    const local = (this.local = scan && this.followOwnMotion(scan));
    if (local && this.checkSetup(lidar, scan, local)) {
      const corrections = matchTracks(this.belief.hypotheses, local, this.map.matcher);
      reweigh(this.belief, this.sightings, local, corrections);
      this.search.runIfDue(local, this.gnss.regionAt(local.stamp));
      this.diagnosis.note(this.belief, local);
    }
    return this.report(this.estimateFor(sent.stamp, lidar.offsetSeconds));
  }

  /** Dead-reckons from the last scan. Confidence falls when scans stop. */
  estimateAt(stamp: number): Estimate {
    if (this.setup.withholdsPose) return { stamp, state: 'searching', confidence: 0, cause: 'set-up' };
    const { belief, local } = this;
    const estimated = estimate(stamp, belief, this.odometry?.at(stamp, this.lateSeconds), this.map.matcher.planar);
    if (estimated.motion) return estimated;
    const hasScans = stamp - (this.sweep?.stamp ?? -Infinity) < SILENT_SECONDS;
    const cause = hasScans
      ? this.diagnosis.causeOf(belief, local, this.search.bestScore, this.sensors.contradictScans)
      : 'no-scans';
    return Object.assign(estimated, { cause });
  }

  /** A prior, which a search for the next scan weighs. `covariance` is 6 x 6, as in a ROS message. */
  setInitialPose(mapFromBase: Pose, covariance?: ArrayLike<number>): void {
    const hasOther = this.given?.isOperators || this.reporter.awaited || this.reporter.state !== 'searching';
    if (!isFinitePose(mapFromBase)) this.announce('hint', 'The initial pose is not a pose, so it is not used.');
    else if (!(hasOther && isOrigin(mapFromBase))) this.given = initialPose(mapFromBase, covariance);
  }

  /** Forgets the pose and searches the whole map. */
  relocalize(): void {
    this.given = undefined;
    this.startBelief();
  }

  /** The tracks carry over to a map of the same kind. One that fits it abruptly worse has to be found again. */
  setMap(map: LocalizerMap): void {
    const isSameKind = map.matcher.planar === this.map.matcher.planar;
    this.map = map;
    this.diagnosis = new NoPoseDiagnosis();
    if (isSameKind) {
      this.sightings.isMapNew = true;
      for (const { track } of this.belief.hypotheses) track.match = undefined;
      this.startSearch();
    } else {
      this.odometry = undefined;
      this.relocalize();
    }
  }

  /** Holds from the next sweep on. */
  setCrop({ minRangeMetres, maxRangeMetres, bandMetres }: Crop): void {
    Object.assign(this.settings, { minRangeMetres, maxRangeMetres, bandMetres });
  }

  /** The places in question, best first. */
  hypotheses(): Pose[] {
    return this.belief.hypotheses.map(({ track }) => track.mapFromBase);
  }

  /** All returns of the last sweep, in the base frame at its stamp. */
  deskewed(sweep: Sweep): Scan {
    const motion = this.odometry ?? this.sensors;
    const scanFromBaseAt = (offset: number): Pose => motion.between(sweep.stamp, sweep.stamp + offset);
    const { points, sensorPosition } = toScan(sweep, { planarMap: false, settings: this.settings, scanFromBaseAt });
    // In a buffer of their own, which the caller may keep or transfer.
    return { points: points.slice(), sensorPosition };
  }

  /** What is wrong with the sensors. */
  problems(): string[] {
    const { problems, setAside } = this.findings();
    return [...problems, ...setAside];
  }

  findings(): Findings {
    return this.setup.findings(this.scanStamp);
  }

  /** Undefined for the sweep of a covered LiDAR while another sees the room. */
  private deskew(sweep: Sweep, lidar: LidarSetup): StampedScan | undefined {
    if (lidar.hasLeapt || sweep.stamp < this.scanStamp - MOST_LATE_SECONDS) this.restartMotion();
    const { settings, map, scanStamp: leastStamp } = this;
    const scan = deskew(sweep, this.odometry ?? this.sensors, { planarMap: map.matcher.planar, settings, leastStamp });
    this.scanStamp = scan.stamp;
    return this.covered.setsAside(scan.scan, lidar, scan.stamp) ? undefined : scan;
  }

  private followOwnMotion(scan: StampedScan): LocalScan | undefined {
    // On a point map, motion is followed in one plane only until a 3D LiDAR is heard from.
    if (this.odometry?.planar && !scan.planar) this.restartMotion();
    this.odometry ??= new LidarOdometry(scan.planar, this.sensors, scan.stamp);
    this.scanStamp = scan.stamp;
    const local = this.odometry.follow(scan, guideOf(this.belief, this.map.matcher));
    if (local && this.given) this.adopt(this.given, local);
    return local;
  }

  /** Returns whether the scan is fit to be held against the map. */
  private checkSetup(lidar: LidarSetup, scan: StampedScan, local: LocalScan): boolean {
    const { setup } = this;
    const { timing } = lidar;
    const wasWithheld = setup.withholdsPose;
    setup.check(lidar, scan, local);
    if (lidar.timing !== timing) {
      this.odometry?.forgetScans();
      this.sightings.forget();
    }
    if (setup.withholdsPose === wasWithheld) return !wasWithheld;
    // What was seen through a wrong mount says nothing of where the base is.
    if (wasWithheld) this.restartMotion();
    else this.startBelief("A LiDAR's mount is wrong.");
    return false;
  }

  private estimateFor(sentStamp: number, offsetSeconds: number): Estimate {
    const stamp = Math.min(sentStamp, this.sensors.knownUntil(sentStamp + offsetSeconds));
    this.lateSeconds = Math.max(0, stamp - sentStamp - offsetSeconds);
    return this.estimateAt(stamp);
  }

  private adopt(given: GivenPose, local: LocalScan): void {
    const { belief, adopted } = this;
    const hypothesis = hypothesisOf(given, local, this.map.matcher.planar);
    this.given = undefined;
    // A client that sends its pose again and again must not keep replacing the one that a search is weighing.
    const isPending = adopted?.hypothesis.priorOdds === hypothesis.priorOdds;
    if (adopted && isPending && isSamePlace(adopted.given.mapFromBase, given.mapFromBase)) return;
    belief.hypotheses = [...belief.hypotheses.filter(({ priorOdds }) => !priorOdds), hypothesis];
    this.adopted = { given, hypothesis };
    if (given.isOperators) this.reporter.awaited = hypothesis;
  }

  /** The tracks end with their local frame, but a given pose that still stands is given again. */
  private restartMotion(): void {
    const { adopted, belief } = this;
    if (adopted && (adopted.hypothesis.priorOdds !== undefined || adopted.hypothesis === belief.leader)) {
      const { mapFromBase } = adopted.hypothesis.isHeightOpen ? adopted.given : adopted.hypothesis.track;
      this.given ??= { ...adopted.given, mapFromBase };
    }
    this.odometry = undefined;
    this.setup.interrupt();
    this.startBelief();
    this.scanStamp = -Infinity;
  }

  private report(estimated: Estimate): Estimate {
    this.reporter.report(estimated, this.belief);
    return estimated;
  }

  private startBelief(reason = 'The pose was reset.'): void {
    this.belief = new Belief(this.map.matcher.planar ? MOST_TRACKS.planar : MOST_TRACKS.spatial);
    this.sightings = new Sightings();
    this.adopted = undefined;
    this.reporter.reset(reason);
    this.startSearch();
  }

  private startSearch(): void {
    this.search?.abandon();
    this.search = new Search(this.map, this.belief, this.sightings, this.sensors);
  }

  private announce(kind: LocalizerEvent['kind'], message: string): void {
    this.onEvent({ stamp: this.scanStamp, kind, message });
  }
}
