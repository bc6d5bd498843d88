import { interpolate, type Pose, type StampedPose } from '../geometry/pose.js';
import { countLeading } from '../geometry/scalars.js';

const FIELDS = 8;
/** evo's default `--t_max_diff`. */
const SAME_TIME_SECONDS = 0.01;
/** Over this gap, 1 m/s² of acceleration puts a straight line under a centimetre off. */
const INTERPOLATED_SECONDS = 0.25;
const ROUNDING_SECONDS = 1e-6;

/** Poses in order of time, packed, since tf can give a hundred a second for hours. */
export class Trajectory {
  private values = new Float64Array(1024 * FIELDS);
  private sorted = true;
  length = 0;

  /** `source` is the file, topic or frames, for the user. */
  constructor(
    readonly source: string,
    poses: Iterable<StampedPose> = [],
  ) {
    for (const pose of poses) this.add(pose);
  }

  add({ stamp, pose }: StampedPose): void {
    const end = this.length * FIELDS;
    if (end === this.values.length) {
      const grown = new Float64Array(2 * end);
      grown.set(this.values);
      this.values = grown;
    }
    if (stamp < this.values[end - FIELDS]) this.sorted = false;
    this.values.set([stamp, ...pose.position, ...pose.orientation], end);
    this.length++;
  }

  at(index: number): StampedPose {
    this.sort();
    const [stamp, x, y, z, qx, qy, qz, qw] = this.values.subarray(index * FIELDS, (index + 1) * FIELDS);
    return { stamp, pose: { position: [x, y, z], orientation: [qx, qy, qz, qw] } };
  }

  *[Symbol.iterator](): Generator<StampedPose> {
    for (let index = 0; index < this.length; index++) yield this.at(index);
  }

  /** The pose that evo pairs with the stamp. */
  nearest(stamp: number): StampedPose | undefined {
    const gap = (entry: StampedPose): number => Math.abs(entry.stamp - stamp);
    const [nearest] = this.around(stamp).sort((a, b) => gap(a) - gap(b));
    return nearest && gap(nearest) <= SAME_TIME_SECONDS ? nearest : undefined;
  }

  /** Interpolated where the poses are dense enough, or else the nearest. */
  poseAt(stamp: number): Pose | undefined {
    const [before, after] = this.around(stamp);
    const isBetween = after && stamp - before.stamp > ROUNDING_SECONDS && after.stamp - stamp > ROUNDING_SECONDS;
    if (!isBetween || after.stamp - before.stamp > INTERPOLATED_SECONDS) return this.nearest(stamp)?.pose;
    return interpolate(before.pose, after.pose, (stamp - before.stamp) / (after.stamp - before.stamp));
  }

  /** The last pose before the stamp and the first from it on, where they exist. */
  private around(stamp: number): StampedPose[] {
    this.sort();
    const low = countLeading(this.length, (index) => this.values[index * FIELDS] < stamp);
    return [low - 1, low].filter((index) => index >= 0 && index < this.length).map((index) => this.at(index));
  }

  private sort(): void {
    if (this.sorted) return;
    const old = this.values.slice();
    const starts = Array.from({ length: this.length }, (_, index) => index * FIELDS).sort((a, b) => old[a] - old[b]);
    starts.forEach((start, index) => this.values.set(old.subarray(start, start + FIELDS), index * FIELDS));
    this.sorted = true;
  }
}
