import { type Cloud, transformPoints } from '../../geometry/cloud.js';
import { conjugate, IDENTITY, type Pose, rotate, subtract } from '../../geometry/pose.js';
import { findExactLevel } from '../../map/point-map.js';

/** Turns a cloud about its origin, with no change of heading, so that its walls are plumb and z is up. */
export function level({ origin, points }: Cloud): { cloud: Cloud; levelFromFile: Pose } {
  const orientation = conjugate(findExactLevel(points));
  return {
    cloud: { origin, points: transformPoints({ ...IDENTITY, orientation }, points) },
    levelFromFile: { position: subtract(origin, rotate(orientation, origin)), orientation },
  };
}
