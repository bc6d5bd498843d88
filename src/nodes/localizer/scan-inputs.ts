// LiDAR messages, from their arrival until their transforms are known.
import { InputError } from '../../errors.js';
import { toSeconds } from '../../formats/messages.js';
import type { Sweep } from '../../localizer/types.js';
import { SENSOR_QOS } from '../bus.js';
import { decodeLidar, LASER_SCAN, type LidarMessage, POINT_CLOUD } from '../lidar-message.js';
import { frameName } from '../tf-buffer.js';
import { HOLD_SECONDS, type MotionInputs } from './motion-inputs.js';
import type { NodeContext } from './node-context.js';
import { type SensorClock, SILENT_SECONDS, type StampVerdict } from './timeline.js';

const MAX_HELD_SCANS = 32;
const MAX_LIDARS = 32;
const FRAMES_LISTED = 12;

export interface ReceivedScan {
  readonly headerStamp: number;
  /** On the timeline. Absent if it can't be placed there. */
  readonly stamp?: number;
  /** Absent if the scan can't be used. */
  readonly sweep?: Sweep;
  /** When work on it began, by `performance.now()`, with any wait left out. */
  readonly startedMs: number;
}

export interface ScanSink {
  /** Undefined while there is no map. */
  planarMap(): boolean | undefined;
  rewound(): void;
  /** Called once for each scan that has no better twin, in the order of arrival. */
  scan(scan: ReceivedScan): void;
}

interface Lidar {
  readonly topic: string;
  readonly frame: string;
  readonly isLaserScan: boolean;
  readonly clock: SensorClock;
  readonly firstHeardAt: number;
  heardAt: number;
}

interface HeldScan {
  readonly lidar: Lidar;
  readonly message: LidarMessage;
  readonly verdict: StampVerdict;
  readonly headerStamp: number;
  readonly stamp: number;
  readonly arrivedAt: number;
  readonly spentMs: number;
}

export class ScanInputs {
  private readonly topics: [topic: string, type: typeof LASER_SCAN | typeof POINT_CLOUD][] = [];
  private readonly lidars: Lidar[] = [];
  private readonly held: HeldScan[] = [];
  /** Scans are ignored unless it is set. */
  active = false;

  constructor(
    private readonly context: NodeContext,
    private readonly motion: MotionInputs,
    private readonly sink: ScanSink,
  ) {
    const { scan_topic, extra_scan_topics, points_topic, extra_points_topics } = context.parameters;
    const named = (...topics: string[]): string[] => [...new Set(topics)].filter(Boolean);
    for (const topic of named(scan_topic, ...extra_scan_topics)) this.topics.push([topic, LASER_SCAN]);
    for (const topic of named(points_topic, ...extra_points_topics)) this.topics.push([topic, POINT_CLOUD]);
  }

  listen(): void {
    for (const [topic, type] of this.topics)
      this.context.subscribe(topic, type, SENSOR_QOS, (message) => this.onScan(topic, type === LASER_SCAN, message));
  }

  /** Passes on, in order, the scans that are ready or have waited long enough. */
  release(): void {
    while (this.held.length > MAX_HELD_SCANS || (this.held.length > 0 && this.isDue(this.held[0]))) this.passOnOldest();
  }

  releaseAll(): void {
    while (this.held.length > 0) this.passOnOldest();
  }

  problems(): string[] {
    if (this.lidars.length === 0) return [`No scans yet on ${this.topics.map(([topic]) => topic).join(' or ')}.`];
    if (this.sink.planarMap() === false && this.lidars.every(({ isLaserScan }) => isLaserScan))
      return ['A point map needs a 3D LiDAR, but only LaserScans arrive. Set points_topic, or use a 2D map.'];
    const now = this.context.steady.now();
    return this.lidars
      .filter(({ heardAt }) => now - heardAt > SILENT_SECONDS)
      .map(({ clock, heardAt }) => `No scans on ${clock.name} for ${(now - heardAt).toFixed(0)} s.`);
  }

  private onScan(topic: string, isLaserScan: boolean, message: LidarMessage): void {
    if (!this.active) return;
    const startedMs = performance.now();
    const { timeline, steady } = this.context;
    const lidar = this.lidarOf(topic, frameName(message.header.frame_id), isLaserScan);
    lidar.heardAt = steady.now();
    const headerStamp = toSeconds(message.header.stamp);
    const verdict = timeline.hearScan(lidar.clock, headerStamp);
    if (verdict === 'rewound') {
      this.releaseAll();
      this.motion.rewind();
      this.sink.rewound();
    }
    this.motion.flush();
    const stamp = headerStamp + lidar.clock.shiftSeconds;
    const spentMs = performance.now() - startedMs;
    this.held.push({ lidar, message, verdict, headerStamp, stamp, arrivedAt: lidar.heardAt, spentMs });
    this.release();
  }

  private lidarOf(topic: string, frame: string, isLaserScan: boolean): Lidar {
    for (const lidar of this.lidars) if (lidar.topic === topic && lidar.frame === frame) return lidar;
    const { timeline, steady } = this.context;
    const name = this.lidars.some((other) => other.topic === topic) ? `${topic} (${frame})` : topic;
    const lidar = { topic, frame, isLaserScan, clock: timeline.add(name), firstHeardAt: steady.now(), heardAt: 0 };
    if (this.lidars.push(lidar) > MAX_LIDARS) timeline.remove(this.lidars.splice(0, 1)[0].clock);
    return lidar;
  }

  /** A 3D LiDAR's driver often sends each sweep twice, as a cloud and as one ring. The map decides which is used. */
  private mayHaveBetterTwin({ isLaserScan }: Lidar): boolean {
    const wanted = (this.sink.planarMap() ?? true) ? LASER_SCAN : POINT_CLOUD;
    return isLaserScan !== (wanted === LASER_SCAN) && this.topics.some(([, type]) => type === wanted);
  }

  private hasBetterTwin(lidar: Lidar): boolean {
    const isTwin = ({ frame, isLaserScan, heardAt }: Lidar): boolean =>
      frame === lidar.frame && isLaserScan !== lidar.isLaserScan && lidar.heardAt - heardAt < SILENT_SECONDS;
    return this.mayHaveBetterTwin(lidar) && this.lidars.some(isTwin);
  }

  private isDue({ lidar, verdict, stamp, arrivedAt }: HeldScan): boolean {
    const { tf, parameters, steady } = this.context;
    const waitedSeconds = steady.now() - arrivedAt;
    if (verdict === 'repeat' || verdict === 'stray' || waitedSeconds >= HOLD_SECONDS) return true;
    if (this.hasBetterTwin(lidar)) return true;
    // Only a new LiDAR waits for its mount or its twin, or else it would go on delaying the others.
    const isNew = arrivedAt - lidar.firstHeardAt <= HOLD_SECONDS;
    if (isNew && (this.mayHaveBetterTwin(lidar) || !tf.chain(parameters.base_frame_id, lidar.frame)))
      return steady.now() - lidar.firstHeardAt > HOLD_SECONDS;
    return !this.motion.awaitsOdometry(stamp);
  }

  private passOnOldest(): void {
    const [scan] = this.held.splice(0, 1);
    if (this.hasBetterTwin(scan.lidar)) return;
    const { headerStamp, stamp, verdict } = scan;
    const startedMs = performance.now() - scan.spentMs;
    if (verdict === 'stray') this.sink.scan({ headerStamp, startedMs });
    else
      this.sink.scan({ headerStamp, stamp, sweep: verdict === 'repeat' ? undefined : this.sweepOf(scan), startedMs });
  }

  private sweepOf({ lidar, message, stamp }: HeldScan): Sweep | undefined {
    const { context } = this;
    const base = context.parameters.base_frame_id;
    const mount = context.tf.chain(base, lidar.frame);
    if (!mount) {
      const known = context.tf.frames().slice(0, FRAMES_LISTED).join(', ') || 'no frames';
      context.fault(
        lidar.clock.name,
        `No transform from ${base} to "${lidar.frame}", the frame of ${lidar.topic}, so its scans are not used. ` +
          `Publish one, or check base_frame_id. tf has ${known}.`,
      );
      return undefined;
    }
    context.mended(lidar.clock.name);
    try {
      const { points, offsetSeconds, planar } = decodeLidar(message);
      if (points.length === 0) context.fault(`empty ${lidar.topic}`, `Scans on ${lidar.topic} have no returns.`);
      lidar.clock.spanSeconds = Math.max(0, offsetSeconds?.[offsetSeconds.length - 1] ?? 0);
      const baseFromSensor = mount.at(stamp - this.motion.odometryShiftSeconds);
      return { stamp, points, offsetSeconds, baseFromSensor, planar };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      context.fault(`bad ${lidar.topic}`, `Scans on ${lidar.topic} can't be read: ${error.message}.`);
      return undefined;
    }
  }
}
