import { transformPoints } from '../geometry/cloud.js';
import type { Motion, Sweep } from '../localizer/types.js';

const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** Where the ith of `count` points is among `total`. An even stride could keep only some of a LiDAR's rings. */
export const spreadIndex = (i: number, count: number, total: number): number =>
  count === total ? i : Math.floor(((i + ((i * GOLDEN_RATIO) % 1)) * total) / count);

/** At most so many of a sweep's points, for display: in the base's frame at its stamp, if the motion is known. */
export function pointsInBase(sweep: Sweep, motion: Motion | undefined, maxPoints: number): Float32Array {
  const total = sweep.points.length / 3;
  const count = Math.min(total, maxPoints);
  const points = new Float32Array(3 * count);
  const indexOf = (i: number): number => spreadIndex(i, count, total);
  for (let i = 0; i < count; i++) {
    const from = 3 * indexOf(i);
    for (let axis = 0; axis < 3; axis++) points[3 * i + axis] = sweep.points[from + axis];
  }
  transformPoints(sweep.baseFromSensor, points, points);
  if (!motion || !sweep.offsetSeconds) return points;
  const [vx, vy] = motion.velocityInBase;
  for (let i = 0; i < count; i++) {
    const seconds = sweep.offsetSeconds[indexOf(i)];
    const turn = motion.angularVelocityInBase[2] * seconds;
    const [x, y, cosine, sine] = [points[3 * i], points[3 * i + 1], Math.cos(turn), Math.sin(turn)];
    points[3 * i] = cosine * x - sine * y + vx * seconds;
    points[3 * i + 1] = sine * x + cosine * y + vy * seconds;
  }
  return points;
}
