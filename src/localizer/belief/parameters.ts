// The belief's parameters. docs/confidence.md gives the model, and where each value comes from.

/** A pose is wrong past this, and misleading past three times it. */
export const WRONG = { metres: 0.5, radians: Math.PI / 12 };
export const MISLEADING_FACTOR = 3;
/** No pose is given that is likelier than this to mislead. */
export const MISLEADING_CHANCE = 0.002;

/** The odds on any one look-alike against an operator's pose, and against a pose that was saved or not chosen. */
export const OPERATOR_ERROR_ODDS = 1e-6;
export const SAVED_ERROR_ODDS = 1;
/** How much further off a GNSS fix may be than it claims. Reflections in a city give up to half of this. */
export const MULTIPATH_METRES = 100;
/** The odds that the robot has been moved although each scan followed from the last. */
export const UNSEEN_MOVE_ODDS = 1e-8;
/** The chance each second that it is moved while no scan could show that, and if the view went all at once. */
export const MOVES_PER_SECOND = { unwitnessed: 2e-4, blinded: 1 };
/** How many times likelier an abrupt fall in fit is after a move than where the map is stale, at the most. */
export const FALL_RATIO = 1e3;

/** In independent observations: what a patch is worth, and the most that a view is. One thing has more patches in 3D. */
export const OBSERVATIONS = { perPlanarPatch: 18, perSpatialPatch: 9, perView: 500 };
/** On a stale map, a wrong pose may fit this well while the true one fits worse: nearby, and anywhere on the map. */
export const LOOK_ALIKE_SCORE = { nearby: 0.6, anywhere: 0.8 };
/** Any scan fits some pose of a wide gate this well. */
export const CHANCE_SCORE = 0.4;
/** With this much evidence, a match is followed however far outside the gate it is. One surface never gives it. */
export const DECISIVE_NATS = 7;
/** At the true place, up to this share of the mapped surfaces in view may have gone, in so many independent pieces. */
export const VANISHED = { share: 0.45, piecesPerObservation: 0.25 };
