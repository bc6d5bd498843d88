// Poses that come from outside: an operator's, or one saved before a restart.
import { IDENTITY, metresBetween, type Pose, radiansBetween } from '../../geometry/pose.js';

const UNSTATED_SIGMA = { metres: 0.25, radians: 0.15 };
/** A huge variance is how ROS says "unknown", and rounding would turn it negative in the filter's first update. */
const MAX_SIGMA = { metres: 100, radians: Math.PI };

export interface GivenPose {
  readonly mapFromBase: Pose;
  readonly sigmaMetres: number;
  readonly sigmaRadians: number;
  /** Whether it may decide among places that fit equally. */
  readonly hinted: boolean;
}

/** Nav2's commander sends the origin, again and again, when it has been given no pose. */
export const isDefaultHint = (mapFromBase: Pose): boolean =>
  metresBetween(mapFromBase, IDENTITY) === 0 && radiansBetween(mapFromBase, IDENTITY) === 0;

/** `covariance` is 6 x 6, as in a ROS message. */
export function operatorsPose(mapFromBase: Pose, covariance?: ArrayLike<number>): GivenPose {
  const sigma = (variance: number, unit: keyof typeof MAX_SIGMA): number =>
    variance > 0 ? Math.min(MAX_SIGMA[unit], Math.sqrt(variance)) : UNSTATED_SIGMA[unit];
  return {
    mapFromBase,
    sigmaMetres: sigma(covariance ? Math.max(covariance[0], covariance[7]) : 0, 'metres'),
    sigmaRadians: sigma(covariance?.[35] ?? 0, 'radians'),
    hinted: true,
  };
}

export const rememberedPose = (mapFromBase: Pose): GivenPose => ({
  mapFromBase,
  sigmaMetres: 0.5,
  sigmaRadians: 0.2,
  hinted: false,
});
