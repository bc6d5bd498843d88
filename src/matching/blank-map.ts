import type { MapMatcher } from './matcher.js';

/** No map: only the robot's own motion is followed, in a plane or in space. */
export interface BlankMap {
  readonly kind: 'blank';
  readonly planar: boolean;
}

const NO_FIT = { pointCount: 0, onSurface: 0, throughSurface: 0, unmapped: 1, weakestSupport: 0 };

export const blankMatcher = ({ planar }: BlankMap): MapMatcher => ({
  planar,
  track: (_, { mapFromBase }) => ({ mapFromBase, information: new Float64Array(36), fit: NO_FIT, score: 0 }),
  locate: () => ({ matches: [], unlistedScore: 0, complete: true, nodesExpanded: 0 }),
});
