// Maps are cut under the ceiling, cropped to the route, and end somewhere. For each of these, a part of any view is
// likely to be mapped all the same. The parts depend on no pose, so that no place can choose the points that suit it.
import { dot, norm, scale, subtract, type Vec3 } from '../../geometry/pose.js';
import { quantile } from '../../map/points/quantile.js';
import type { Scan } from '../matcher.js';
import { MAX_POINTS, pointAt, type ScanSample } from './scan-sample.js';

/** With fewer upright points, a part has a likeness anywhere. */
const LEAST_UPRIGHT = 48;
/** So many from the front are spread as those that a pose is judged by. */
const JUDGED_POINTS = 400;

/** The points whose beams measure least, out to a share of the upright ones. Both vectors are in the base frame. */
export interface ViewPart {
  readonly measure: (beam: Vec3, up: Vec3) => number;
  readonly share: number;
}

const groundRange = (beam: Vec3, up: Vec3): number => norm(subtract(beam, scale(up, dot(beam, up))));

/** Low, near, behind, ahead, and very near. The smallest tells places apart least, so it is last. */
export const VIEW_PARTS: readonly ViewPart[] = [
  { measure: dot, share: 0.4 },
  { measure: groundRange, share: 0.15 },
  { measure: ([ahead]) => ahead, share: 0.3 },
  { measure: ([ahead]) => -ahead, share: 0.3 },
  { measure: groundRange, share: 0.04 },
];

/** The part as a view of its own. Undefined if it is too little to search with. */
export function viewOfPart(sample: ScanSample, up: Vec3, { measure, share }: ViewPart): Scan | undefined {
  const sizeOf = (point: Vec3): number => measure(subtract(point, sample.sensorPosition), up);
  const [upright, lying] = [sample.upright, sample.lying].map((points) =>
    Array.from({ length: Math.min(MAX_POINTS, points.length / 3) }, (_, i) => pointAt(points, i)),
  );
  const limit = quantile(upright.slice(0, JUDGED_POINTS).map(sizeOf), share);
  const [walls, ground] = [upright, lying].map((points) => points.filter((point) => sizeOf(point) <= limit));
  return walls.length < LEAST_UPRIGHT ? undefined : sample.viewOf([...walls, ...ground]);
}
