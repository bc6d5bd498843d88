// Maps are cut under the ceiling, cropped to the route, and end somewhere. For each of these, a part of any view is
// likely to be mapped all the same. The parts depend on no pose, so that no place can choose the points that suit it.
import { dot, type Vec3 } from '../../geometry/pose.js';
import { quantile } from '../../map/points/quantile.js';
import type { Scan } from '../matcher.js';
import { countOf, MAX_POINTS, POINT_FLOATS, type ScanSample } from './scan-sample.js';

/** With fewer upright points, a part has a likeness anywhere. */
const LEAST_UPRIGHT = 48;
/** So many from the front are spread as those that a pose is judged by. */
const JUDGED_POINTS = 400;

/** The points whose beams measure least, out to a share of the upright ones. Both vectors are in the base frame. */
export interface ViewPart {
  readonly measure: (beam: Vec3, up: Vec3) => number;
  readonly share: number;
}

const groundRange = (beam: Vec3, up: Vec3): number => Math.sqrt(Math.max(0, dot(beam, beam) - dot(beam, up) ** 2));

/** Low, near, behind, ahead, nearer and nearest. The smallest tell places apart least, so they are last. */
export const VIEW_PARTS: readonly ViewPart[] = [
  { measure: dot, share: 0.4 },
  { measure: groundRange, share: 0.15 },
  { measure: (beam) => beam[0], share: 0.3 },
  { measure: (beam) => -beam[0], share: 0.3 },
  { measure: groundRange, share: 0.07 },
  { measure: groundRange, share: 0.03 },
];

/** The part as a view of its own. Undefined if it is too little to search with. */
export function viewOfPart(sample: ScanSample, up: Vec3, { measure, share }: ViewPart): Scan | undefined {
  const { upright, lying, sensorPosition } = sample;
  const beam: Vec3 = [0, 0, 0];
  const sizeAt = (points: Float32Array, i: number): number => {
    for (let axis = 0; axis < 3; axis++) beam[axis] = points[POINT_FLOATS * i + axis] - sensorPosition[axis];
    return measure(beam, up);
  };
  const judged = Array.from({ length: Math.min(JUDGED_POINTS, countOf(upright)) }, (_, i) => sizeAt(upright, i));
  const limit = quantile(judged, share);
  const [walls, ground] = [upright, lying].map((points) => {
    const numbers: number[] = [];
    for (let i = 0; i < Math.min(MAX_POINTS, countOf(points)); i++)
      if (sizeAt(points, i) <= limit) numbers.push(points[POINT_FLOATS * i + 3]);
    return numbers;
  });
  return walls.length < LEAST_UPRIGHT ? undefined : sample.viewOf(walls.concat(ground));
}
