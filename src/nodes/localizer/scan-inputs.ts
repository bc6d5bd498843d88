// LiDAR messages, from their arrival until their transforms are known.
import { InputError } from '../../errors.js';
import { toSeconds } from '../../formats/messages.js';
import { metresBetween, type Pose, radiansBetween } from '../../geometry/pose.js';
import { sweepSpan } from '../../localizer/deskew.js';
import type { Sweep } from '../../localizer/types.js';
import { decodeLidar, type LidarMessage, type LidarReturns } from '../lidar-message.js';
import type { TfChain } from '../tf-buffer.js';
import { type HeardLidar, HeardLidars } from './heard-lidars.js';
import { LidarTopics } from './lidar-topics.js';
import { CARRY_SECONDS, HOLD_SECONDS, type MotionInputs } from './motion-inputs.js';
import type { NodeContext } from './node-context.js';
import { type SensorClock, SILENT_SECONDS, type StampVerdict } from './timeline.js';

const MAX_HELD_SCANS = 32;
const NAMED_LOSS = 0.03;
const FRAMES_LISTED = 12;
/** A mount that has changed by less, in metres and radians, stands still. */
const STILL_MOUNT = 1e-4;
/** No site has most of its surfaces further off than this, but a room has in centimetres or millimetres. */
const MOST_USUAL_METRES = 100;
const RANGES_SAMPLED = 15;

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

interface HeldScan {
  readonly lidar: HeardLidar;
  readonly message: LidarMessage;
  readonly verdict: StampVerdict;
  readonly headerStamp: number;
  readonly stamp: number;
  readonly arrivedAt: number;
  readonly spentMs: number;
}

export class ScanInputs {
  readonly topics: LidarTopics;
  private readonly lidars: HeardLidars;
  private readonly held: HeldScan[] = [];
  /** Scans are ignored unless it is set. */
  active = false;

  constructor(
    private readonly context: NodeContext,
    private readonly motion: MotionInputs,
    private readonly sink: ScanSink,
  ) {
    this.topics = new LidarTopics(context, (topic, message) => this.onScan(topic, message));
    this.lidars = new HeardLidars(context, () => sink.planarMap());
  }

  /** Of the LiDARs that are used. */
  get clocks(): SensorClock[] {
    return this.lidars.all.filter((lidar) => !this.lidars.betterTwinOf(lidar)).map(({ clock }) => clock);
  }

  /** Whether the scans can't fit this map, wherever the robot is. */
  get areUnfit(): boolean {
    return this.lacksClouds || this.lidars.all.some(({ isTooWide }) => isTooWide);
  }

  private get lacksClouds(): boolean {
    return this.sink.planarMap() === false && this.lidars.all.every(({ holdsRanges }) => holdsRanges);
  }

  /** Passes on, in order, the scans that are ready or have waited long enough. */
  release(): void {
    while (this.held.length > MAX_HELD_SCANS || (this.held.length > 0 && this.isDue(this.held[0]))) this.passOnOldest();
    if (this.held.length > 0) this.motion.hurry();
  }

  releaseAll(): void {
    while (this.held.length > 0) this.passOnOldest();
  }

  problems(): string[] {
    const { all } = this.lidars;
    if (all.length === 0) return [`No scans yet on ${this.topics.names.join(' or ')}.`];
    if (this.lacksClouds)
      return ['A point map needs a 3D LiDAR, but only LaserScans arrive. Set points_topic, or use a 2D map.'];
    const now = this.context.steady.now();
    const silent = all
      .filter(({ heardAt }) => now - heardAt > SILENT_SECONDS)
      .map(({ clock, heardAt }) => `No scans on ${clock.name} for ${(now - heardAt).toFixed(0)} s.`);
    return [...silent, ...all.flatMap((lidar) => this.lossesOf(lidar))];
  }

  private lossesOf({ topic, holdsRanges, clock: { name, cadence } }: HeardLidar): string[] {
    const skipped = this.topics.skippedOn(topic);
    if (skipped === undefined || cadence.droppedShare < NAMED_LOSS) return [];
    const onTheWay = holdsRanges
      ? 'They never arrive: check the driver and the network.'
      : "They never arrive: large clouds overflow the middleware's buffers. Raise net.core.rmem_max, and give the " +
        "driver scanlock's DDS profile.";
    const cause = skipped > cadence.dropped / 2 ? 'They come faster than this computer matches them.' : onTheWay;
    return [`Scans on ${name} are dropped, ${Math.round(100 * cadence.droppedShare)}% of late. ${cause}`];
  }

  /** The topics that are left out as copies, which is no fault. */
  copies(): string[] {
    return this.lidars.all.flatMap((lidar) => {
      const twin = this.lidars.betterTwinOf(lidar);
      return twin
        ? `${lidar.clock.name} is from the same LiDAR as ${twin.clock.name}, which suits the map better.`
        : [];
    });
  }

  private onScan(topic: string, message: LidarMessage): void {
    if (!this.active) return;
    const startedMs = performance.now();
    const lidar = this.lidars.hear(topic, message);
    const headerStamp = toSeconds(message.header.stamp);
    const verdict = this.context.timeline.hearScan(lidar.clock, headerStamp);
    if (verdict === 'rewound') {
      this.releaseAll();
      this.motion.rewind();
      this.sink.rewound();
    } else if (verdict !== 'usable' && headerStamp === 0)
      this.context.fault(
        `zero ${topic}`,
        `Stamps on ${topic} are zero, so its scans are not used. Its driver must set them.`,
      );
    this.motion.flush();
    const stamp = headerStamp + lidar.clock.shiftSeconds;
    const spentMs = performance.now() - startedMs;
    this.held.push({ lidar, message, verdict, headerStamp, stamp, arrivedAt: lidar.heardAt, spentMs });
    this.release();
  }

  private mayHaveBetterTwin({ holdsRanges }: HeardLidar): boolean {
    const suitsMap = holdsRanges === (this.sink.planarMap() ?? true);
    return !suitsMap && this.topics.mayHave(holdsRanges ? 'clouds' : 'ranges');
  }

  private mountOf({ frame }: HeardLidar): TfChain | undefined {
    return this.context.tf.chain(this.context.parameters.base_frame_id, frame);
  }

  /** By how much the end of a sweep is past all that tf has told of its mount. */
  private mountLagSeconds({ lidar, stamp }: HeldScan, mount: TfChain): number {
    return stamp + lidar.clock.spanSeconds - this.motion.odometryShiftSeconds - mount.newestStamp;
  }

  private isDue(scan: HeldScan): boolean {
    const { lidar, verdict, stamp, arrivedAt } = scan;
    const now = this.context.steady.now();
    if (verdict === 'repeat' || verdict === 'stray' || now - arrivedAt >= HOLD_SECONDS) return true;
    if (this.lidars.betterTwinOf(lidar)) return true;
    const mount = this.mountOf(lidar);
    // Only a new LiDAR waits for its mount or its twin, or else it would go on delaying the others.
    const isNew = arrivedAt - lidar.firstHeardAt <= HOLD_SECONDS;
    if (isNew && (this.mayHaveBetterTwin(lidar) || !mount) && now - lidar.firstHeardAt <= HOLD_SECONDS) return false;
    const lagSeconds = mount ? this.mountLagSeconds(scan, mount) : 0;
    // A mount that was sent once and has never moved is not coming again.
    if (lagSeconds > CARRY_SECONDS && (lidar.mountMoves || lagSeconds < HOLD_SECONDS)) return false;
    return !this.motion.awaitsOdometry(stamp);
  }

  private passOnOldest(): void {
    const [scan] = this.held.splice(0, 1);
    if (this.lidars.betterTwinOf(scan.lidar)) return;
    const { headerStamp, stamp, verdict } = scan;
    const startedMs = performance.now() - scan.spentMs;
    if (verdict === 'stray') this.sink.scan({ headerStamp, startedMs });
    else
      this.sink.scan({ headerStamp, stamp, sweep: verdict === 'repeat' ? undefined : this.sweepOf(scan), startedMs });
  }

  private sweepOf(scan: HeldScan): Sweep | undefined {
    const { lidar, stamp } = scan;
    const mount = this.usableMountOf(scan);
    const returns = mount && this.decode(scan);
    if (!mount || !returns) return undefined;
    lidar.clock.spanSeconds = Math.max(0, sweepSpan(returns)[1]);
    const tfStamp = stamp - this.motion.odometryShiftSeconds;
    const mountAt = (offsetSeconds: number): Pose => mount.at(tfStamp + offsetSeconds, CARRY_SECONDS);
    const baseFromSensorAt = lidar.mountMoves ? mountAt : undefined;
    // Spreading would give each sweep a hidden class of its own, which slows all that reads it.
    const { points, offsetSeconds, lastRaySeconds, planar } = returns;
    const { name } = lidar.clock;
    return { points, offsetSeconds, lastRaySeconds, planar, stamp, name, baseFromSensor: mountAt(0), baseFromSensorAt };
  }

  private usableMountOf(scan: HeldScan): TfChain | undefined {
    const { context } = this;
    const { lidar } = scan;
    const mount = this.mountOf(lidar);
    const link = `from ${context.parameters.base_frame_id} to "${lidar.frame}", the frame of ${lidar.topic},`;
    if (!mount) {
      const known = context.tf.frames().slice(0, FRAMES_LISTED).join(', ') || 'no frames';
      const cure = `Publish one, or check base_frame_id. tf has ${known}.`;
      context.fault(lidar.clock.name, `No transform ${link} so its scans are not used. ${cure}`);
      return undefined;
    }
    context.mended(lidar.clock.name);
    lidar.mountMoves = mount.newestStamp < Infinity && (lidar.mountMoves || hasMoved(mount));
    if (!lidar.mountMoves || this.mountLagSeconds(scan, mount) <= CARRY_SECONDS) return mount;
    const text = `The transform ${link} moves and is over ${HOLD_SECONDS} s late, so its scans are not used.`;
    if (context.steady.now() - scan.arrivedAt >= HOLD_SECONDS) context.fault(`late ${lidar.clock.name}`, text);
    return undefined;
  }

  private decode({ lidar, message }: HeldScan): LidarReturns | undefined {
    const [{ context }, { topic }] = [this, lidar];
    try {
      const returns = decodeLidar(message);
      const isEmpty = returns.points.length === 0;
      lidar.isTooWide = isEmpty ? areAllTooLong(message) : isTooWide(returns.points);
      if (isEmpty && !lidar.isTooWide) context.fault(`empty ${topic}`, `Scans on ${topic} have no returns.`);
      else if (lidar.isTooWide)
        context.fault(
          `unit ${topic}`,
          `Most ranges on ${topic} are over ${MOST_USUAL_METRES}, so their unit is likely not metres.`,
        );
      return returns;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      context.fault(`bad ${topic}`, `Scans on ${topic} can't be read: ${error.message}.`);
      return undefined;
    }
  }
}

function hasMoved(mount: TfChain): boolean {
  const [oldest, newest] = [mount.at(-Infinity), mount.at(Infinity)];
  return metresBetween(oldest, newest) + radiansBetween(oldest, newest) > STILL_MOUNT;
}

/** Past `range_max`. What a driver writes for no return is the same for every ray. */
function areAllTooLong(message: LidarMessage): boolean {
  if (!('ranges' in message) || !(message.ranges instanceof Float32Array)) return false;
  return new Set(message.ranges.filter((range) => range > MOST_USUAL_METRES)).size > RANGES_SAMPLED;
}

function isTooWide(points: Float32Array): boolean {
  let far = 0;
  for (let i = 0; i < RANGES_SAMPLED; i++) {
    const at = 3 * Math.floor((i * points.length) / 3 / RANGES_SAMPLED);
    if (points[at] ** 2 + points[at + 1] ** 2 > MOST_USUAL_METRES ** 2) far++;
  }
  return far > RANGES_SAMPLED / 2;
}
