// From the chance that a pose is wrong to the number that is published.
import { normalTail } from '../../geometry/scalars.js';
import type { Spread } from '../covariance.js';
import { TRUSTED_CONFIDENCE } from '../types.js';
import { WRONG } from './parameters.js';

const POINTS_PER_DECADE = 15;
/** The most that a trusted pose may be wrong. */
export const TRUSTED_CHANCE = 10 ** (-TRUSTED_CONFIDENCE / POINTS_PER_DECADE);
const FULL_CONFIDENCE = 100;
export const FULL_CONFIDENCE_CHANCE = 10 ** (-FULL_CONFIDENCE / POINTS_PER_DECADE);
/** The lead that a search is asked to show: enough for trust with a few rivals at that distance. */
export const LEAD_NATS = Math.log(6 / TRUSTED_CHANCE);

export const confidenceOf = (chanceWrong: number): number =>
  Math.max(0, Math.min(FULL_CONFIDENCE, Math.floor(-POINTS_PER_DECADE * Math.log10(chanceWrong)))) || 0;

/** The chance that an error of this spread is past `factor` times what counts as wrong. */
export const chanceBeyond = ({ metres, radians }: Spread, factor = 1): number =>
  Math.min(1, 2 * normalTail((factor * WRONG.metres) / metres) + 2 * normalTail((factor * WRONG.radians) / radians));
