// Real-time correlative matching, after Olson, "Real-Time Correlative Scan Matching" (2009): every leaf of a small
// window is scored, less a penalty for its distance from the prediction.
import type { PlanarPose } from '../../geometry/pose.js';
import type { FieldWindow } from './field-scan.js';
import type { SearchSpace } from './search-space.js';

/** The score that a pose forfeits at the window's edge, in position and again in heading. */
export const EDGE_PENALTY = 0.04;

/** The best leaf of `space`, which must cover `window`. */
export function correlate(space: SearchSpace, { centre, cells }: FieldWindow): PlanarPose {
  const atEdge = EDGE_PENALTY * space.worstCost;
  const perNodeSquared = atEdge / Math.max(1, cells / space.lattice.pitchCells) ** 2;
  const perAngleSquared = atEdge / Math.max(1, space.angleCount >> 1) ** 2;
  space.kernel.correlate(
    space.toNodes(centre.x),
    space.toNodes(centre.y),
    perNodeSquared,
    perAngleSquared,
    space.leaf.byteOffset,
  );
  return space.leafPose();
}
