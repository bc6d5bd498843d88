import { metresBetween, type Pose, radiansBetween } from '../../geometry/pose.js';
import { type Match, SAME_PLACE, type Scan } from '../../matching/matcher.js';
import type { Track } from './track.js';

export const isSamePlace = (a: Pose, b: Pose): boolean =>
  metresBetween(a, b) < SAME_PLACE.metres && radiansBetween(a, b) < SAME_PLACE.radians;

/** The robot is not at a track but near it, in the wide gate from which the track locked on. */
export interface Nearby {
  chance: number;
  /** The gate's size. It widens by its error in heading as the robot goes on. */
  metres: number;
  readonly radians: number;
  /** Against the track, when it locked on. */
  readonly firstOdds: number;
  /** The widest search that has looked for it. */
  searched?: 'gate' | 'map';
}

/** A track, and the chance that the robot is there. */
export class Hypothesis {
  nearby?: Nearby;
  /** The last scan that was refined from the track, and where that led. */
  matched?: { readonly scan: Scan; readonly match: Match };
  /** How well the last few scans fitted. */
  usualScore?: number;
  /** For a given pose that no search has weighed yet: the odds on any one other place that fits as well. */
  priorOdds?: number;
  /** An operator's pose that has not yet locked on. It is believed to be nearest to the right one of any likenesses. */
  isUnsettled?: boolean;
  /** A given pose with only x, y and yaw, on a point map whose floor may be at any height. */
  isHeightOpen?: boolean;
  /** Whether it has been trusted, or is an operator's. Only then is it given as a degraded pose. */
  isFollowed?: boolean;

  constructor(
    public track: Track,
    public chance: number,
  ) {}
}

export const totalChance = ({ chance, nearby }: Hypothesis): number => chance + (nearby?.chance ?? 0);
