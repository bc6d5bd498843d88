// How two scores of one view compare. A score is a share of observations that fit, so the chance that a place whose
// true share is `rival` shows `best` over n of them is at most exp(-n divergence(best, rival)): the Chernoff bound.

/** The side of a patch of surface, which comes or goes as one. */
export const PATCH_METRES = 1;
/** The share of a view that has changed since mapping, or is hidden, even where the map is good. */
const CHANGED_SHARE = 0.06;
/** How far a view's misfits are correlated, for each share that misfits, where a rival explains all of it. */
const MISFIT_CORRELATION = 0.3;

/** How far a search has to show that every other place is behind its best. */
export interface Lead {
  readonly nats: number;
  /** What the view is worth. */
  readonly observations: number;
}

export const DEFAULT_LEAD: Lead = { nats: 12, observations: 200 };

/** The Kullback-Leibler divergence of two shares, in nats an observation. 0 unless `best` is the greater. */
export function divergence(best: number, rival: number): number {
  if (!(best > rival)) return 0;
  const rest = best < 1 ? (1 - best) * Math.log((1 - best) / (1 - rival)) : 0;
  return best * Math.log(best / rival) + rest;
}

/**
 * How far one score leads another, in nats. Of a view that is partly `unmapped` at the better place, only the rest
 * counts. No fit is taken as perfect, so one box that has gone can't tell two rooms apart. And a view that rivals
 * explain well is made of large pieces that many places have, so an imperfect fit of it is worth fewer observations.
 */
export function leadOver(best: number, rival: number, unmapped: number, observations: number): number {
  if (!(best > rival)) return 0;
  const mapped = Math.max(best, 1 - unmapped);
  const [ownShare, rivalShare] = [best / mapped, Math.max(rival, 0.01) / mapped];
  const independent = 1 / (1 / observations + MISFIT_CORRELATION * (1 - ownShare) * rivalShare ** 4);
  return independent * mapped * divergence((1 - CHANGED_SHARE) * ownShare, (1 - CHANGED_SHARE) * rivalShare);
}

/** The score down to which a search must go on: to the runner-up, or until the best is clear. */
export function scoreToClear(best: number, unmapped: number, runnerUp: number, lead = DEFAULT_LEAD): number {
  let [low, high] = [runnerUp, best];
  while (high - low > 1e-3) {
    const middle = (low + high) / 2;
    if (leadOver(best, middle, unmapped, lead.observations) < lead.nats) high = middle;
    else low = middle;
  }
  return low;
}
