// What one view says for each place, as a log likelihood. Wrong places fit a view about as well as the runner-up does,
// so the evidence against any place is the chance that the best would stand out as it does if it were one of them.
import { divergence, leadOver } from '../../matching/divergence.js';
import type { Match } from '../../matching/matcher.js';
import { LOOK_ALIKE_SCORE, OBSERVATIONS, VANISHED } from './parameters.js';

/** How many independent observations a view of so many patches is worth. */
export const observationsIn = (patches: number, planar: boolean): number =>
  1 / (1 / (OBSERVATIONS[planar ? 'perPlanarPatch' : 'perSpatialPatch'] * patches) + 1 / OBSERVATIONS.perView);

/** In nats: how far more of the mapped surfaces in view are seen through than may have gone at the true place. */
export function contradictionOf({ onSurface, throughSurface }: Match['fit'], observations: number): number {
  const met = onSurface + throughSurface;
  const pieces = met * observations * VANISHED.piecesPerObservation;
  return met > 0 ? pieces * divergence(throughSurface / met, VANISHED.share) : 0;
}

const misfitOf = ({ score, fit }: Match): number => 1 - score - fit.unmapped;

/** In nats, which are 0 for the best place unless the view contradicts it. */
export class Evidence {
  private readonly runnerUpScore: number;

  /** The places are distinct and best first, and every other scores at most `unlistedScore`. */
  constructor(
    private readonly places: readonly Match[],
    private readonly unlistedScore: number,
    private readonly observations: number,
  ) {
    this.runnerUpScore = Math.max(unlistedScore, places.at(1)?.score ?? 0);
  }

  /**
   * What falls in unknown space counts as it would off the map: for a track that was followed there, and for a place
   * that only trails the best by that, with no more of the view against it.
   */
  of(place: Match, isFollowed = false): number {
    const { score, fit } = place;
    const best = this.places.at(0) ?? place;
    const beyondBest = misfitOf(place) <= misfitOf(best) ? Math.max(0, fit.unmapped - best.fit.unmapped) : 0;
    const excused = score + (isFollowed ? fit.unmapped : beyondBest) * this.runnerUpScore;
    return this.ofScore(excused) - contradictionOf(fit, this.observations);
  }

  /** For a pose that was given, and may be anywhere: unknown space is no fit. */
  ofGiven({ score, fit }: Match): number {
    return this.ofScore(score) - contradictionOf(fit, this.observations);
  }

  /** For any place that is not listed. */
  get elsewhere(): number {
    return this.ofScore(this.unlistedScore);
  }

  /** Off the map, the best place is one more look-alike. */
  get offMap(): number {
    return this.ofScore(this.runnerUpScore);
  }

  private ofScore(score: number): number {
    const best = this.places.at(0);
    const excused = Math.max(score, Math.min(this.runnerUpScore, LOOK_ALIKE_SCORE.anywhere));
    return best ? -leadOver(best.score, excused, best.fit.unmapped, this.observations) : 0;
  }
}
