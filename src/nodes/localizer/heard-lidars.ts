// The LiDARs that have been heard, and which of them only repeat another's sweeps.
import { InputError } from '../../errors.js';
import { toSeconds } from '../../formats/messages.js';
import { decodeLidar, type LidarMessage } from '../lidar-message.js';
import { frameName } from '../tf-buffer.js';
import { areLevel, areTwins, type TwinFrames } from '../twins.js';
import { HOLD_SECONDS } from './motion-inputs.js';
import type { NodeContext } from './node-context.js';
import { type SensorClock, SILENT_SECONDS } from './timeline.js';

const MAX_LIDARS = 32;
const SAME_SWEEP_SECONDS = 0.001;

/** One frame on one topic. Times named `...At` are on the steady clock. */
export interface HeardLidar {
  readonly topic: string;
  readonly frame: string;
  readonly holdsRanges: boolean;
  readonly clock: SensorClock;
  readonly firstHeardAt: number;
  heardAt: number;
  newest: LidarMessage;
  /** Of ranges, once they have been held against their cloud. */
  isLevel?: boolean;
  mountMoves?: boolean;
  /** Whether its last ranges were too long to be in metres. */
  isTooWide?: boolean;
}

export class HeardLidars {
  readonly all: HeardLidar[] = [];

  constructor(
    private readonly context: NodeContext,
    /** Undefined while there is no map. */
    private readonly planarMap: () => boolean | undefined,
  ) {}

  hear(topic: string, message: LidarMessage): HeardLidar {
    const frame = frameName(message.header.frame_id);
    const known = this.all.find((lidar) => lidar.topic === topic && lidar.frame === frame);
    const lidar = known ?? this.add(topic, frame, message);
    lidar.heardAt = this.context.steady.now();
    lidar.newest = message;
    const twin = this.twinOf(lidar);
    if (twin) this.compare(...rangesFirst(lidar, twin));
    return lidar;
  }

  /** The other form of the same sweeps, if that suits the map better. */
  betterTwinOf(lidar: HeardLidar): HeardLidar | undefined {
    const twin = this.twinOf(lidar);
    if (!twin) return undefined;
    const [ranges, cloud] = rangesFirst(lidar, twin);
    const better = this.planarMap() !== false && ranges.isLevel !== false ? ranges : cloud;
    return better === twin ? twin : undefined;
  }

  private add(topic: string, frame: string, newest: LidarMessage): HeardLidar {
    const { timeline, steady } = this.context;
    const clock = timeline.add(this.all.some((other) => other.topic === topic) ? `${topic} (${frame})` : topic);
    const lidar = {
      topic,
      frame,
      holdsRanges: 'ranges' in newest,
      clock,
      firstHeardAt: steady.now(),
      heardAt: 0,
      newest,
    };
    if (this.all.push(lidar) > MAX_LIDARS) timeline.remove(this.all.splice(0, 1)[0].clock);
    return lidar;
  }

  private twinOf(lidar: HeardLidar): HeardLidar | undefined {
    return this.all.find(
      (other) =>
        other.holdsRanges !== lidar.holdsRanges &&
        lidar.heardAt - other.heardAt < SILENT_SECONDS &&
        areTwins(this.framesOf(...rangesFirst(lidar, other))),
    );
  }

  private framesOf(ranges: HeardLidar, cloud: HeardLidar): TwinFrames {
    const { tf, parameters } = this.context;
    return { tf, base: parameters.base_frame_id, ofRanges: ranges.frame, ofCloud: cloud.frame };
  }

  private compare(ranges: HeardLidar, cloud: HeardLidar): void {
    if (ranges.isLevel !== undefined) return;
    const apartSeconds = Math.abs(toSeconds(ranges.newest.header.stamp) - toSeconds(cloud.newest.header.stamp));
    const waitedSeconds = this.context.steady.now() - Math.max(ranges.firstHeardAt, cloud.firstHeardAt);
    if (apartSeconds > SAME_SWEEP_SECONDS && waitedSeconds < HOLD_SECONDS) return;
    try {
      const whole = decodeLidar(cloud.newest);
      if (whole.points.length > 0)
        ranges.isLevel = areLevel(decodeLidar(ranges.newest), whole, this.framesOf(ranges, cloud));
    } catch (error) {
      // What can't be read is named when it is used.
      if (!(error instanceof InputError)) throw error;
    }
  }
}

const rangesFirst = (a: HeardLidar, b: HeardLidar): [HeardLidar, HeardLidar] => (a.holdsRanges ? [a, b] : [b, a]);
