import { InputError } from '../errors.js';
import type { Random } from '../geometry/random.js';

export interface Weather {
  /** Meteorological visibility: under 1,000 m is fog, 50 m is dense fog. */
  readonly fogVisibilityMetres?: number;
  /** 2.5 is light rain, 25 is a downpour. */
  readonly rainMmPerHour?: number;
}

// The chance that a droplet's echo is strong enough to count falls off over this distance.
const DROPLET_ECHO_METRES = 5;

/** The share of light lost per metre: Koschmieder's law for fog, and 1.076 R^0.67 dB/km for rain. */
export function extinctionPerMetre({ fogVisibilityMetres = Infinity, rainMmPerHour = 0 }: Weather): number {
  if (!(fogVisibilityMetres > 0)) throw new InputError(`fog visibility must be over 0 m, not ${fogVisibilityMetres}`);
  if (!(rainMmPerHour >= 0)) throw new InputError(`rain must be 0 mm an hour or more, not ${rainMmPerHour}`);
  return Math.log(20) / fogVisibilityMetres + (1.076 * rainMmPerHour ** 0.67 * Math.LN10) / 10_000;
}

/** Where a beam is answered by a droplet, if it gets that far; mostly infinity. */
export function dropletRange(extinction: number, random: Random): number {
  const range = -Math.log(1 - random.uniform()) / extinction;
  return random.uniform() < Math.exp(-range / DROPLET_ECHO_METRES) ? range : Infinity;
}

/** The range at which an echo, dimmed on both ways, is as weak as one from the maximum range in clear air. */
export function reachThrough(extinction: number, maxRangeMetres: number): number {
  let [seen, lost] = [0, maxRangeMetres];
  while (lost - seen > 1e-9 * maxRangeMetres) {
    const middle = (seen + lost) / 2;
    if (middle * Math.exp(extinction * middle) <= maxRangeMetres) seen = middle;
    else lost = middle;
  }
  return lost;
}
