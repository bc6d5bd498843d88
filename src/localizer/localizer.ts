import type { Pose } from '../geometry/pose.js';
import { Belief } from './belief/belief.js';
import { type GivenPose, hypothesisOf, initialPose, isOrigin, savedPose } from './belief/given-pose.js';
import { matchTracks } from './belief/match-tracks.js';
import { reweigh } from './belief/reweigh.js';
import { Search } from './belief/search.js';
import { Sightings } from './belief/sightings.js';
import { CoveredLidarCheck } from './checks/covered-lidar.js';
import { deskew, type StampedScan } from './deskew.js';
import { estimate, StateReporter } from './estimate.js';
import { LidarOdometry, type LocalScan } from './motion/lidar-odometry.js';
import { MotionSensors } from './motion/motion-sensors.js';
import type {
  Estimate,
  ImuSample,
  LocalizerEvent,
  LocalizerMap,
  LocalizerSettings,
  OdometrySample,
  Sweep,
} from './types.js';

export const DEFAULT_SETTINGS: LocalizerSettings = { minRangeMetres: 0, maxRangeMetres: 200, bandMetres: [0.1, 1] };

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
  private readonly sensors = new MotionSensors();
  private readonly covered = new CoveredLidarCheck();
  private readonly reporter = new StateReporter((kind, message) => this.announce(kind, message));
  /** It becomes a track at the next scan. */
  private given: GivenPose | undefined;
  private scanStamp = -Infinity;

  constructor({ map, settings, savedPose: saved, onEvent = () => undefined }: LocalizerOptions) {
    this.map = map;
    this.settings = { ...DEFAULT_SETTINGS, ...settings };
    this.onEvent = onEvent;
    this.relocalize();
    if (saved) this.given = savedPose(saved);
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
    const scan = this.deskew(sweep);
    const local = scan && this.followOwnMotion(scan);
    if (local) {
      const corrections = matchTracks(this.belief.hypotheses, local, this.map.matcher);
      reweigh(this.belief, this.sightings, local, corrections);
      this.search.runIfDue(local);
    }
    return this.report(this.estimateAt(sweep.stamp));
  }

  /** Dead-reckons from the last scan. Confidence falls when scans stop. */
  estimateAt(stamp: number): Estimate {
    return estimate(stamp, this.belief, this.odometry, this.map.matcher.planar);
  }

  /** A prior, which a search for the next scan weighs. `covariance` is 6 x 6, as in a ROS message. */
  setInitialPose(mapFromBase: Pose, covariance?: ArrayLike<number>): void {
    const hasOther = this.given?.isOperators || this.reporter.awaited || this.belief.leader?.isFollowed;
    if (!(hasOther && isOrigin(mapFromBase))) this.given = initialPose(mapFromBase, covariance);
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
    if (isSameKind) {
      this.sightings.isMapNew = true;
      this.startSearch();
    } else {
      this.odometry = undefined;
      this.relocalize();
    }
  }

  /** The places in question, best first. */
  hypotheses(): Pose[] {
    return this.belief.hypotheses.map(({ track }) => track.mapFromBase);
  }

  /** What is wrong with the motion sensors. */
  problems(): string[] {
    return this.sensors.problems(this.scanStamp);
  }

  /** Undefined for the sweep of a covered LiDAR while another sees the room. */
  private deskew(sweep: Sweep): StampedScan | undefined {
    const { settings, map, scanStamp: leastStamp } = this;
    const scan = deskew(sweep, this.odometry ?? this.sensors, { planarMap: map.matcher.planar, settings, leastStamp });
    this.scanStamp = scan.stamp;
    return this.covered.setsAside(scan.scan, scan.baseFromSensor, scan.stamp) ? undefined : scan;
  }

  private followOwnMotion(scan: StampedScan): LocalScan | undefined {
    // On a point map, motion is followed in one plane only until a 3D LiDAR is heard from.
    if (!this.odometry || (this.odometry.planar && !scan.planar)) {
      if (this.odometry) this.startBelief();
      this.odometry = new LidarOdometry(scan.planar, this.sensors, scan.stamp);
    }
    const local = this.odometry.follow(scan);
    if (local && this.given) {
      const hypothesis = hypothesisOf(this.given, local, this.map.matcher.planar);
      this.belief.hypotheses = [...this.belief.hypotheses.filter(({ priorOdds }) => !priorOdds), hypothesis];
      if (this.given.isOperators) this.reporter.awaited = hypothesis;
      this.given = undefined;
    }
    return local;
  }

  private report(estimated: Estimate): Estimate {
    this.reporter.report(estimated, this.belief);
    return estimated;
  }

  private startBelief(): void {
    this.belief = new Belief(this.map.matcher.planar ? MOST_TRACKS.planar : MOST_TRACKS.spatial);
    this.sightings = new Sightings();
    this.reporter.reset();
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
