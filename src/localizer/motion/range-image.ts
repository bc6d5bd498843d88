// What a LiDAR sees in each direction, to tell whether one scan follows from the last. Surfaces that a scan sees
// through have vanished, which people and loads can't bring about: they only hide things.
import type { Pose } from '../../geometry/pose.js';
import { sharedWorkspace } from '../../kernels/motion.js';
import type { Scan } from '../../matching/matcher.js';
import { ESCORT_METRES } from './escorts.js';
import { strideOver, type Surfels } from './surfels.js';

const [COLUMNS, ROWS] = [180, 60];
const COUNTS = 4;

/** What became of another scan's surfels, of those that are in the field of view and not hidden. */
export interface Comparison {
  /** These two leave out what travels with the robot. */
  readonly confirmed: number;
  readonly vanished: number;
  readonly vanishedEscorts: number;
  /** Of what is neither near nor movable. */
  readonly vanishedWalls: number;
}

export class RangeImage {
  private readonly rows: number;
  /** How far, and in which directions, any scan has had a return. Only the kernel reads it. */
  private readonly fieldOfView: Uint32Array;

  constructor(planar: boolean) {
    this.rows = planar ? 1 : ROWS;
    this.fieldOfView = new Uint32Array(1 + (COLUMNS * this.rows) / 4);
  }

  /** Looks in a scan for the surfels of another. */
  compare({ points, sensorPosition }: Scan, others: Surfels, baseFromOther: Pose): Comparison {
    const { rows, fieldOfView } = this;
    const space = sharedWorkspace();
    const length = COUNTS + fieldOfView.length;
    const counts = space.scratch.reserve(length + 2 * COLUMNS * rows);
    const view = counts + 4 * COUNTS;
    const image = counts + 4 * length;
    const words = new Uint32Array(space.scratch.values.buffer, counts, length);
    words.set(fieldOfView, COUNTS);
    const count = points.length / 3;
    const { 0: x, 1: y, 2: z } = sensorPosition;
    space.kernel.drawRanges(space.points.put(points), count, strideOver(count), x, y, z, rows, image, view);
    const surfels = space.surfels.put(others.values);
    const pose = space.poses.putPoses([baseFromOther], sensorPosition);
    space.kernel.compareSurfels(surfels, others.count, pose, ESCORT_METRES, rows, image, view, counts);
    fieldOfView.set(words.subarray(COUNTS));
    return { confirmed: words[0], vanished: words[1], vanishedEscorts: words[2], vanishedWalls: words[3] };
  }
}
