import { transformPoints } from '../../geometry/cloud.js';
import { between, type Pose } from '../../geometry/pose.js';
import type { View } from '../view.js';
import { selectPoints } from '../voxels.js';

/** Further off, a small error in heading puts a return in another place. */
export const MOST_RANGE_METRES = 60;

/** A grid or a point map, as a survey sees it. */
export interface Site {
  readonly planar: boolean;
  readonly voxelMetres: number;
  /** The frame of the voxels and of `surfaces`. */
  readonly mapFromSite: Pose;
  /** The old map's, as x, y, z triples. */
  readonly surfaces: Float32Array;
  /** Whether a place is to be left as it is. */
  readonly isOffLimits?: (x: number, y: number) => boolean;
}

export interface SiteView {
  readonly siteFromSensor: Pose;
  /** About the sensor. */
  readonly points: Float32Array;
  /** On the site, if they are near enough to be mapped. */
  readonly returns: Float32Array;
}

export function onSite({ mapFromSite }: Site, view: View): SiteView {
  const [siteFromSensor, points] = [between(mapFromSite, view.mapFromSensor), view.points()];
  const squaredRange = (i: number): number => points[3 * i] ** 2 + points[3 * i + 1] ** 2 + points[3 * i + 2] ** 2;
  const near = selectPoints(points, (i) => squaredRange(i) <= MOST_RANGE_METRES ** 2);
  return { siteFromSensor, points, returns: transformPoints(siteFromSensor, near, near) };
}
