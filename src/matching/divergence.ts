// How two scores of one view compare. A score is a share of patches that fit, so the chance that a place whose true
// share is `rival` shows `best` over n patches is at most exp(-n divergence(best, rival)): the Chernoff bound.

/** The Kullback-Leibler divergence of two shares, in nats a patch. 0 unless `best` is the greater. */
export function divergence(best: number, rival: number): number {
  if (!(best > rival)) return 0;
  const rest = best < 1 ? (1 - best) * Math.log((1 - best) / (1 - rival)) : 0;
  return best * Math.log(best / rival) + rest;
}

/** The score that lies this many nats a patch behind `best`. */
export function scoreBehind(best: number, nats: number): number {
  let [low, high] = [0, best];
  while (high - low > 1e-3) {
    const middle = (low + high) / 2;
    if (divergence(best, middle) < nats) high = middle;
    else low = middle;
  }
  return low;
}

/** What a search shows of its best place's lead unless asked for more or less. */
export const DEFAULT_LEAD_NATS = 0.3;

/**
 * The score down to which a search must go on: to the runner-up, or until the best is clear by `leadNats`. Of a view
 * that is partly `unmapped` at the best place, only the rest counts.
 */
export function scoreToClear(best: number, unmapped: number, runnerUp: number, leadNats = DEFAULT_LEAD_NATS): number {
  const mapped = Math.max(best, 1 - unmapped);
  return mapped > 0 ? Math.max(runnerUp, mapped * scoreBehind(best / mapped, leadNats)) : 0;
}
