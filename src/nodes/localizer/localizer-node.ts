// The localizer on a bus: it wires the inputs to the ROS-free Localizer, and that to the outputs.
import type { PoseWithCovarianceStamped } from '../../formats/messages.js';
import type { Pose } from '../../geometry/pose.js';
import { isOrigin } from '../../localizer/belief/given-pose.js';
import { Localizer } from '../../localizer/localizer.js';
import type { Estimate, ImuSample, LocalizerEvent } from '../../localizer/types.js';
import type { Scan } from '../../matching/matcher.js';
import { type Bus, type BusNode, DEFAULT_QOS } from '../bus.js';
import { checkedPose } from '../checked-pose.js';
import { frameName } from '../tf-buffer.js';
import { Diagnostics } from './diagnostics.js';
import { GnssInputs } from './gnss-inputs.js';
import { type Health, sensorHealthOf } from './health.js';
import { initialPoseOf, PARAMETER_COVARIANCE } from './initial-pose.js';
import { type LocalizerParameters, settingsOf } from './localizer-parameters.js';
import type { GridOpener, LocalizerObserver, NodeMap, PoseStore } from './localizer-ports.js';
import { MapInput } from './map-input.js';
import { MotionInputs } from './motion-inputs.js';
import { NodeContext } from './node-context.js';
import { Patience } from './patience.js';
import { PoseOutputs } from './pose-outputs.js';
import { PoseSaver } from './pose-saver.js';
import { type ReceivedScan, ScanInputs } from './scan-inputs.js';
import { StatusOutputs } from './status-outputs.js';

const TICK_SECONDS = 0.1;
const TICKS_PER_DIAGNOSIS = 10;
/** Inputs get this long to appear before their absence is logged. */
const START_UP_SECONDS = 2.5;
/** Scans further than this from the node's clock make every transform useless to the rest of the robot. */
const CLOCK_GAP_SECONDS = 3;

export interface LocalizerNodeOptions {
  readonly bus: Bus;
  readonly parameters: LocalizerParameters;
  /** One map for good, or a way to prepare those on the map topic. */
  readonly map: NodeMap | GridOpener;
  readonly poseStore?: PoseStore;
  readonly mountIsGuessed?: boolean;
  /** Where the node that this one replaces had the robot. It stands in for the parameters' initial pose. */
  readonly inherited?: { readonly mapFromBase?: Pose };
  /**
   * Set for a recorded run. It is told of changes of state in place of the log, and the bus's clock is not held
   * against the stamps, since a bag's log times are often on another.
   */
  readonly observer?: LocalizerObserver;
}

const noEstimate = (stamp: number): Estimate => ({ stamp, state: 'searching', confidence: 0, cause: 'no-scans' });

export class LocalizerNode implements BusNode {
  private readonly context: NodeContext;
  private readonly motion: MotionInputs;
  private readonly scans: ScanInputs;
  private readonly gnss: GnssInputs;
  private readonly mapInput?: MapInput;
  private readonly poses: PoseOutputs;
  private readonly status: StatusOutputs;
  private readonly diagnostics: Diagnostics;
  private readonly saver?: PoseSaver;
  private map?: NodeMap;
  private localizer?: Localizer;
  private initialPose?: { readonly mapFromBase: Pose; readonly covariance?: Float64Array };
  private latest = { estimate: noEstimate(0), at: 0 };
  private readonly patience = new Patience();
  /** As of the last tick, since asking the middleware at every IMU sample is dear. */
  private wantsOdometry = false;
  private clockGapSeconds = 0;
  private activatedAt = 0;
  private ticks = 0;

  constructor(private readonly options: LocalizerNodeOptions) {
    const { bus, parameters, map, poseStore } = options;
    const context = (this.context = new NodeContext(bus, parameters));
    this.motion = new MotionInputs(context, {
      imu: (sample) => this.onImu(sample),
      odometry: (sample) => this.localizer?.addOdometry(sample),
      transformsChanged: () => this.scans.release(),
    });
    this.scans = new ScanInputs(context, this.motion, {
      planarMap: () => this.map?.matcher.planar,
      rewound: () => this.onRewound(),
      scan: (scan) => this.onScan(scan),
    });
    this.gnss = new GnssInputs(context, {
      datumOfMap: () => this.map?.datum,
      fix: (fix) => this.localizer?.addGnss(fix),
    });
    this.poses = new PoseOutputs(context, this.motion);
    this.status = new StatusOutputs(context);
    this.diagnostics = new Diagnostics(context);
    this.saver = poseStore && new PoseSaver(poseStore, () => 1 / context.parameters.save_pose_rate);
    const mapFromBase = options.inherited ? options.inherited.mapFromBase : initialPoseOf(parameters);
    this.initialPose = mapFromBase && { mapFromBase, covariance: PARAMETER_COVARIANCE };
    if (typeof map === 'function') this.mapInput = new MapInput(context, map, (opened) => this.replaceMap(opened));
    else this.useMap(map);
    try {
      this.listen();
    } catch (error) {
      context.close();
      throw error;
    }
  }

  get trustedPose(): Pose | undefined {
    const { state, motion } = this.presentEstimate();
    return state === 'tracking' ? motion?.mapFromBase : undefined;
  }

  /** Only those of CHANGED_IN_PLACE may differ from before. */
  setParameters(parameters: LocalizerParameters): void {
    this.context.parameters = parameters;
    this.localizer?.setCrop(settingsOf(parameters));
  }

  async replaceMap(map: NodeMap): Promise<void> {
    const replaced = this.map;
    this.useMap(map);
    await replaced?.close();
  }

  activate(): void {
    this.scans.active = true;
    this.activatedAt = this.context.steady.now();
  }

  deactivate(): void {
    this.scans.releaseAll();
    this.scans.active = false;
    this.status.showMap(undefined);
  }

  async close(): Promise<void> {
    try {
      this.deactivate();
      if (this.options.observer) this.announce(this.health(this.context.problems(), false));
    } finally {
      this.context.close();
      await Promise.all([this.mapInput?.close(), this.map?.close(), this.saver?.close()]);
    }
  }

  private listen(): void {
    const { context } = this;
    const { bus } = context;
    this.mapInput?.listen();
    this.motion.listen();
    this.gnss.listen();
    this.scans.topics.listen();
    context.subscribe('initialpose', 'geometry_msgs/msg/PoseWithCovarianceStamped', DEFAULT_QOS, (pose) =>
      this.onInitialPose(pose),
    );
    context.own(
      bus.service('set_initial_pose', 'nav2_msgs/srv/SetInitialPose', ({ pose }) => this.onInitialPose(pose)),
    );
    context.own(bus.service('reinitialize_global_localization', 'std_srvs/srv/Empty', () => this.onRelocalize()));
    // Every scan is matched, moving or not, so the update that this asks for is coming anyway.
    context.own(bus.service('request_nomotion_update', 'std_srvs/srv/Empty', () => {}));
    context.own(bus.timer(TICK_SECONDS, () => this.onTick()));
  }

  private useMap(map: NodeMap): void {
    this.map = map;
    if (this.localizer) this.localizer.setMap(map);
    else {
      const store = this.context.parameters.initialize_at_saved_pose ? this.options.poseStore : undefined;
      this.startLocalizer(map, store?.load(map.key));
    }
  }

  private startLocalizer(map: NodeMap, savedPose?: Pose): void {
    const settings = { ...settingsOf(this.context.parameters), mountIsGuessed: this.options.mountIsGuessed };
    this.localizer = new Localizer({ map, settings, savedPose, onEvent: (event) => this.onEvent(event) });
    if (this.initialPose) this.localizer.setInitialPose(this.initialPose.mapFromBase, this.initialPose.covariance);
    this.initialPose = undefined;
  }

  private onRewound(): void {
    const { stamp } = this.latest.estimate;
    this.onEvent({ stamp, kind: 'sensor', message: 'Time jumped back, so localization starts again.' });
    this.latest = { estimate: noEstimate(0), at: 0 };
    this.poses.rewind();
    if (this.map) this.startLocalizer(this.map);
  }

  private onRelocalize(): void {
    this.initialPose = undefined;
    this.localizer?.relocalize();
  }

  private onInitialPose({ header, pose: { pose, covariance } }: PoseWithCovarianceStamped): void {
    const { bus, parameters } = this.context;
    const frame = frameName(header.frame_id) || parameters.global_frame_id;
    const mapFromBase = checkedPose(pose.position, pose.orientation);
    if (frame !== parameters.global_frame_id || !mapFromBase) {
      const cause = mapFromBase
        ? `it is in frame ${frame}, not ${parameters.global_frame_id}`
        : 'it is not a valid pose';
      bus.log.warn(`An initial pose was ignored: ${cause}.`);
      return;
    }
    const given = Float64Array.from(covariance);
    const stated = given.length === 36 && given.every(Number.isFinite) && given[0] > 0 ? given : undefined;
    if (this.localizer) this.localizer.setInitialPose(mapFromBase, stated);
    else if (!this.initialPose || !isOrigin(mapFromBase)) this.initialPose = { mapFromBase, covariance: stated };
  }

  private onImu(sample: ImuSample): void {
    if (!this.localizer) return;
    this.localizer.addImu(sample);
    if (this.scans.active && this.wantsOdometry) this.poses.publishOdometry(this.localizer.estimateAt(sample.stamp));
  }

  private onScan({ headerStamp, stamp, sweep, startedMs }: ReceivedScan): void {
    const { localizer, map, context } = this;
    let estimate = noEstimate(headerStamp);
    let poseStamp = headerStamp;
    if (localizer && map && sweep) {
      estimate = this.blamed(localizer.addSweep(sweep));
      poseStamp += estimate.stamp - sweep.stamp;
      this.poses.publishScanPose(estimate, poseStamp, map.matcher.planar);
      if (this.wantsOdometry && !this.motion.hasImuAt(sweep.stamp)) this.poses.publishOdometry(estimate);
      // A loss of trust can't wait for the timer.
      if (estimate.state !== this.status.shownState) this.status.publishState(estimate);
      if (this.latest.estimate.stamp > 0) this.patience.add(context.steady.now() - this.latest.at);
      this.latest = { estimate, at: context.steady.now() };
      this.saver?.note(map.key, estimate, this.latest.at);
    } else if (localizer && stamp !== undefined) {
      // A stamp that is stuck must not keep an old pose trusted.
      const stuck = stamp <= this.latest.estimate.stamp && this.presentEstimate().state !== 'tracking';
      if (!stuck) estimate = localizer.estimateAt(stamp);
    }
    const { observer } = this.options;
    if (observer) {
      const ms = performance.now() - startedMs;
      const used = sweep && (localizer?.sweep ?? sweep);
      const [local, deskewed] = [used && localizer?.local, (): Scan | undefined => used && localizer?.deskewed(used)];
      observer.scan({ stamp: poseStamp, estimate, ms, sweep: used, hypotheses: this.hypotheses, local, deskewed });
    } else if (stamp !== undefined) this.clockGapSeconds = context.bus.now() - stamp + this.motion.odometryShiftSeconds;
  }

  private readonly hypotheses = (): Pose[] => this.localizer?.hypotheses() ?? [];

  private onEvent(event: LocalizerEvent): void {
    const { observer, bus } = this.options;
    const { kind, message } = event;
    this.diagnostics.note(event);
    observer?.event(event);
    if (kind === 'sensor') bus.log.warn(message);
    else if (kind === 'hint') bus.log.info(message);
    else if (!observer) bus.log[kind === 'found' || kind === 'recovered' ? 'info' : 'warn'](message);
  }

  private onTick(): void {
    const { steady } = this.context;
    steady.tick(TICK_SECONDS);
    if (!this.scans.active) return;
    this.wantsOdometry = this.poses.wantsOdometry;
    this.motion.relax(this.wantsOdometry);
    this.scans.release();
    if (this.status.wantsState) this.status.publishState(this.presentEstimate());
    this.status.publishHypotheses(this.hypotheses);
    this.status.showMap(this.map);
    if (++this.ticks % TICKS_PER_DIAGNOSIS !== 0) return;
    this.scans.topics.followTypes();
    const health = this.health(this.inputProblems());
    if (steady.now() - this.activatedAt > START_UP_SECONDS) this.announce(health);
    if (this.diagnostics.wanted) this.diagnostics.publish(this.presentEstimate(), health);
  }

  /** The last scan's, until scans have stopped. Time passes no faster than the other sensors say, as in a slow simulation. */
  private presentEstimate(): Estimate {
    const { steady, timeline } = this.context;
    const { estimate, at } = this.latest;
    const stamp = Math.max(estimate.stamp, Math.min(estimate.stamp + steady.now() - at, timeline.present()));
    if (stamp - estimate.stamp > this.patience.seconds) return noEstimate(stamp);
    return this.blamed(this.localizer?.estimateAt(estimate.stamp) ?? estimate);
  }

  /** The localizer can't know that the scans themselves are at fault. */
  private blamed(estimate: Estimate): Estimate {
    const isOfMap = estimate.cause !== undefined && estimate.cause !== 'no-scans';
    return isOfMap && this.scans.areUnfit ? { ...estimate, cause: 'set-up' } : estimate;
  }

  private inputProblems(): string[] {
    const parts = [this.mapInput, this.scans, this.context, this.motion];
    const problems = parts.flatMap((part) => part?.problems() ?? []);
    if (Math.abs(this.clockGapSeconds) > CLOCK_GAP_SECONDS) {
      const gap = `${Math.abs(this.clockGapSeconds).toFixed(0)} s ${this.clockGapSeconds > 0 ? 'behind' : 'ahead of'}`;
      problems.push(`The sensors' stamps are ${gap} this node's clock. Check use_sim_time, /clock and time sync.`);
    }
    return problems;
  }

  private health(inputProblems: readonly string[], onlyLasting = true): Health {
    const { corrected = [], setAside = [], problems = [] } = this.localizer?.findings() ?? {};
    const { odometry, imu } = this.motion.clocks;
    return {
      sensors: [
        ...this.scans.clocks.flatMap((clock) => sensorHealthOf('LiDAR', clock)),
        ...sensorHealthOf('odometry', odometry),
        ...sensorHealthOf('IMU', imu),
        ...this.gnss.heard.flatMap((input) => sensorHealthOf('GNSS', input)),
      ],
      unused: this.scans.copies(),
      corrected,
      setAside: onlyLasting ? this.diagnostics.lastingAmong(setAside) : setAside,
      problems: [...problems, ...inputProblems],
    };
  }

  private announce(health: Health): void {
    const { stamp } = this.latest.estimate;
    const { problems, setAside, corrected } = health;
    this.options.observer?.health?.(health);
    for (const message of this.diagnostics.newAmong([...problems, ...setAside, ...corrected]))
      this.onEvent({ stamp, kind: 'sensor', message });
  }
}
