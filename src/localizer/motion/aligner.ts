// Finds where a scan lies on the local map: from the prediction, and from other starts where the wheels may have lied
// or the prediction is loose.
import { inner } from '../../geometry/matrix.js';
import { metresBetween, movedBy, type Pose, radiansBetween, stepBetween } from '../../geometry/pose.js';
import { divergence } from '../../matching/divergence.js';
import type { Scan } from '../../matching/matcher.js';
import { type Covariance, GATE_SIGMAS, informationRows } from '../covariance.js';
import type { LocalMap } from './local-map.js';
import { type Alignment, Registration } from './registration.js';
import type { Surfels } from './surfels.js';

const PAIRINGS = 10;
/** More surfels than this add little but time. */
const SAMPLE = 800;
/** An alignment with less than this share of the usual inliers may have settled in the wrong place. */
const DOUBTFUL_INLIERS = 0.85;
/** Other starts are tried on a sample of the surfels, and the best few of them on all. */
const STARTS = { mostEachWay: 6, sample: 200, pairings: 3, refined: 2 };
/** What another start has to gain, in nats, and what it has to where it leads to a leap. */
const GAIN_NATS = { plain: 0.3, leap: 10 };
/** In surfels. Less than the least can be one wrong pair. A few can be a person, who must not overrule the wheels. */
const SUPPORT = { least: 0.4, toOverrule: 4 };
/** Fewer are a glimpse of one thing, round which the robot could circle unawares. */
export const LEAST_SURFELS = 8;
/** No robot leaves every prediction by more than this, and what this acceleration adds. A turn counts as a shift. */
const LEAP = { metres: 0.12, metresPerSecondSquared: 4, radiansPerMetre: 0.7 };

/** Motion sensors that seem to be further out than this in one step are likelier to have met a likeness. */
const MOST_LIE_METRES = 1;

export interface Prediction {
  readonly localFromBase: Pose;
  readonly covariance: Covariance;
  /** Where the base would be if the motion sensors were wrong: having gone on as before, and having stopped. */
  readonly carriedOn: Pose;
  readonly stopped: Pose;
  readonly seconds: number;
}

export interface Measurement extends Alignment {
  /** What it measures: each reads an independent error of the pose, in deviations. None along a bare corridor. */
  readonly rows: number[][];
  /** Whether the robot could not have got there by itself. */
  readonly isLeap: boolean;
  /** How many surfels `inlierShare` chiefly rests on. */
  readonly farSurfels: number;
}

/** Measures a scan's pose by something other than the local map, if it can. */
export type Guide = (
  scan: Scan,
  predicted: { readonly localFromBase: Pose; readonly drift: Covariance },
) => Pick<Measurement, 'localFromBase' | 'rows'> | undefined;

export class Aligner {
  private readonly registration: Registration;

  constructor(
    private readonly map: LocalMap,
    private readonly surfels: Surfels,
  ) {
    this.registration = new Registration(map, surfels);
  }

  /** Of the surfels as they now are. */
  align(prediction: Prediction, usualInliers = 1): Measurement {
    const { registration } = this;
    const { localFromBase, carriedOn, stopped } = prediction;
    registration.prepare();
    let best = this.measure(localFromBase, prediction);
    const isDoubtful = best.inlierShare < DOUBTFUL_INLIERS * usualInliers && !this.map.isEmpty;
    for (const start of isDoubtful ? [carriedOn, stopped, ...this.looseStarts(prediction)] : [carriedOn]) {
      const apartMetres =
        metresBetween(start, best.localFromBase) + registration.leverMetres * radiansBetween(start, best.localFromBase);
      if (apartMetres < this.map.scale.reachMetres / 2) continue;
      const other = this.measure(start, prediction);
      if (this.isBetter(other, best)) best = other;
    }
    return best;
  }

  /** Takes a guide's pose, and says how the surfels lie on the local map about there. */
  adopt({ localFromBase, rows }: NonNullable<ReturnType<Guide>>, prediction: Prediction): Measurement {
    this.registration.prepare();
    const isLeap = isOutOfReach(localFromBase, rows, prediction);
    return { ...this.measure(localFromBase, prediction), localFromBase, rows, isLeap };
  }

  private isBetter(other: Measurement, best: Measurement): boolean {
    const gainOf = (a: Alignment, b: Alignment): number =>
      this.surfels.count * divergence(a.inlierShare, b.inlierShare);
    if (best.isLeap && !other.isLeap) return gainOf(best, other) < GAIN_NATS.leap;
    return gainOf(other, best) > (other.isLeap ? GAIN_NATS.leap : GAIN_NATS.plain);
  }

  private measure(start: Pose, prediction: Prediction): Measurement {
    const { registration } = this;
    const { localFromBase, inlierShare } = registration.align(start, PAIRINGS, SAMPLE);
    const error = stepBetween(prediction.localFromBase, localFromBase);
    const isInGate = (row: number[]): boolean =>
      inner(row, error) ** 2 < GATE_SIGMAS ** 2 * (1 + prediction.covariance.varianceOf(row));
    const rows: number[][] = [];
    let isSurprising = false;
    for (const { row, support } of this.surfels.count < LEAST_SURFELS ? [] : registration.constraints()) {
      const isExpected = isInGate(row);
      if (support < (isExpected ? SUPPORT.least : SUPPORT.toOverrule)) continue;
      rows.push(row);
      isSurprising ||= !isExpected;
    }
    const isLeap = isSurprising && isOutOfReach(localFromBase, rows, prediction);
    return { localFromBase, inlierShare, rows, isLeap, farSurfels: registration.farSurfels };
  }

  /** The best of some poses along each axis of the prediction's spread, each after a brief alignment. */
  private looseStarts({ localFromBase, covariance }: Prediction): Pose[] {
    const { registration } = this;
    const starts: Alignment[] = [];
    for (const axis of informationRows(covariance.values)) {
      const sigmaMetres = Math.hypot(...axis.map((value, k) => (k < 3 ? value : value * registration.leverMetres)));
      const deviations = this.map.scale.reachMetres / sigmaMetres;
      const count = Math.min(STARTS.mostEachWay, Math.round(GATE_SIGMAS / deviations) + 1);
      for (let i = -count; i <= count; i++) {
        const step: number[] = [];
        for (const value of axis) step.push(i * deviations * value);
        if (i !== 0) starts.push(registration.align(movedBy(localFromBase, step), STARTS.pairings, STARTS.sample));
      }
    }
    return starts
      .sort((a, b) => b.inlierShare - a.inlierShare)
      .slice(0, STARTS.refined)
      .map((start) => start.localFromBase);
  }
}

/** Whether, in some direction that the rows measure, the pose is far from each place where the base was expected. */
function isOutOfReach(pose: Pose, rows: number[][], prediction: Prediction): boolean {
  const { localFromBase, covariance, carriedOn, stopped, seconds } = prediction;
  const metres = Math.min(MOST_LIE_METRES, LEAP.metres + (LEAP.metresPerSecondSquared * seconds ** 2) / 2);
  const allowed = (row: number[]): number =>
    GATE_SIGMAS * Math.sqrt(1 + covariance.varianceOf(row)) +
    metres * Math.hypot(...row.map((value, axis) => (axis < 3 ? value : value * LEAP.radiansPerMetre)));
  const isConceivable = (other: Pose): boolean => metresBetween(other, localFromBase) < MOST_LIE_METRES;
  return [localFromBase, carriedOn, stopped].filter(isConceivable).every((expected) => {
    const error = stepBetween(expected, pose);
    return rows.some((row) => Math.abs(inner(row, error)) > allowed(row));
  });
}
