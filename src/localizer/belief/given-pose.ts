// Poses that come from outside: an operator's, or one saved before a restart. Each is a prior.
import { flatten, IDENTITY, metresBetween, type Pose, radiansBetween } from '../../geometry/pose.js';
import type { Match } from '../../matching/matcher.js';
import { Covariance, GATE_SIGMAS, type Spread } from '../covariance.js';
import type { LocalScan } from '../motion/lidar-odometry.js';
import { Hypothesis } from './hypothesis.js';
import { OPERATOR_ERROR_ODDS, SAVED_ERROR_ODDS } from './parameters.js';
import { Track } from './track.js';

/**
 * A pose that was typed or clicked is seldom better than the least, whatever it claims. RViz claims more than the most
 * for every click, which would be too uncertain to give as a pose.
 */
const SPREAD = { least: { metres: 0.25, radians: 0.15 }, most: { metres: 0.38, radians: 0.18 } };

export interface GivenPose {
  readonly mapFromBase: Pose;
  readonly spread: Spread;
  readonly isOperators: boolean;
}

/** Nav2's commander sends the origin, again and again, when it has been given no pose. */
export const isOrigin = (mapFromBase: Pose): boolean =>
  metresBetween(mapFromBase, IDENTITY) === 0 && radiansBetween(mapFromBase, IDENTITY) === 0;

export const savedPose = (mapFromBase: Pose): GivenPose => ({ mapFromBase, spread: SPREAD.least, isOperators: false });

/** `covariance` is 6 x 6, as in a ROS message. The commander states none, and nobody chose its origin. */
export function initialPose(mapFromBase: Pose, covariance?: ArrayLike<number>): GivenPose {
  if (isOrigin(mapFromBase) && !covariance?.[0]) return savedPose(mapFromBase);
  const sigma = (variance = 0, unit: keyof Spread): number =>
    Math.min(SPREAD.most[unit], Math.max(SPREAD.least[unit], Math.sqrt(variance) || 0));
  const metres = sigma(covariance && Math.max(covariance[0], covariance[7]), 'metres');
  return { mapFromBase, spread: { metres, radians: sigma(covariance?.[35], 'radians') }, isOperators: true };
}

/** It counts for nothing until a search has held it against the rest of the map. */
export function hypothesisOf(
  { mapFromBase, spread, isOperators }: GivenPose,
  local: LocalScan,
  planarMap: boolean,
): Hypothesis {
  const { position, orientation } = mapFromBase;
  const covariance = Covariance.ofSpread(spread, local.planar);
  const track = new Track(planarMap ? flatten(mapFromBase) : mapFromBase, local.localFromBase, covariance);
  return Object.assign(new Hypothesis(track, 0), {
    priorOdds: isOperators ? OPERATOR_ERROR_ODDS : SAVED_ERROR_ODDS,
    isUnsettled: isOperators,
    isFollowed: isOperators,
    isHeightOpen: !planarMap && [position[2], orientation[0], orientation[1]].every((value) => value === 0),
  });
}

/** The best of the places above or below a given pose, if it fits better than that. */
export function placeAbove(given: Match, places: readonly Match[]): Match | undefined {
  const flat = flatten(given.mapFromBase);
  return places.find(
    ({ mapFromBase, score }) =>
      score > given.score &&
      metresBetween(flatten(mapFromBase), flat) < GATE_SIGMAS * SPREAD.most.metres &&
      radiansBetween(flatten(mapFromBase), flat) < GATE_SIGMAS * SPREAD.most.radians,
  );
}

export const isFinitePose = ({ position, orientation }: Pose): boolean =>
  [...position, ...orientation].every(Number.isFinite) && orientation.some((part) => part !== 0);
