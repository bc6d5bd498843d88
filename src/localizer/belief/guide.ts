// Where the given map fits well, it is the best local map. A scan that is too sparse for surfels is measured on it.
import { compose, conjugate, between, multiply, rotate, type Vec3 } from '../../geometry/pose.js';
import type { MapMatcher } from '../../matching/matcher.js';
import { informationRows } from '../covariance.js';
import type { Guide } from '../motion/aligner.js';
import type { Belief } from './belief.js';
import { TRUSTED_CHANCE } from './confidence.js';
import { gateOf } from './match-tracks.js';
import { LOOK_ALIKE_SCORE } from './parameters.js';

/** A direction that a match leaves looser than this, in metres or radians, is open. */
const OPEN_SIGMA = 0.1;

/** Undefined unless the place is settled. */
export function guideOf({ leader }: Belief, matcher: MapMatcher): Guide | undefined {
  if (!leader || 1 - leader.chance > TRUSTED_CHANCE) return undefined;
  return (scan, predicted) => {
    const expected = leader.track.predicted(predicted);
    const { mapFromBase, information, score } = matcher.track(scan, gateOf(expected));
    if (score < LOOK_ALIKE_SCORE.anywhere) return undefined;
    const localFromMap = multiply(predicted.localFromBase.orientation, conjugate(expected.mapFromBase.orientation));
    const rows = informationRows(information)
      .filter((row) => Math.hypot(...row) > 1 / OPEN_SIGMA)
      .map((row) => [0, 3].flatMap((at) => rotate(localFromMap, row.slice(at, at + 3) as Vec3)));
    return { localFromBase: compose(predicted.localFromBase, between(expected.mapFromBase, mapFromBase)), rows };
  };
}
