// One place where the robot may be: a `mapFromLocal`, with the covariance of the base's pose on the map.
import { inner, symmetricEigen } from '../../geometry/matrix.js';
import {
  compose,
  invert,
  metresBetween,
  movedBy,
  type Pose,
  radiansBetween,
  stepBetween,
  subtract,
} from '../../geometry/pose.js';
import type { Match } from '../../matching/matcher.js';
import { Covariance, GATE_SIGMAS, informationRows } from '../covariance.js';
import { type LocalMotion, NO_DRIFT } from '../motion/lidar-odometry.js';
import { DECISIVE_NATS } from './parameters.js';

/** A place that a search found is known only as well as its match says. */
const FOUND_SPREAD = { metres: 1, radians: 0.3 };
/** Matches share their errors until the robot has gone this far, in metres and radians. A scan at rest adds a little. */
const NEW_VIEW = { motion: 1, perScan: 0.01 };
/** A fit is as reliable as the share that agrees, to this power: 0.9 counts for a half, and 0.7 for a tenth. */
const RELIABILITY_POWER = 6;
/** A scan that is mostly off the map is judged as if this share of it were on. */
const LEAST_MAPPED = 0.3;

type Step = Pick<LocalMotion, 'localFromBase' | 'drift'>;

export class Track {
  /** Of the last scan that it was matched to. */
  match: Match | undefined;
  private mapFromLocal: Pose;
  /** How much of a new view the next match is, up to 1. */
  private novelty = 1;

  constructor(
    public mapFromBase: Pose,
    private localFromBase: Pose,
    public covariance: Covariance,
  ) {
    this.mapFromLocal = compose(mapFromBase, invert(localFromBase));
  }

  static at(place: Match, localFromBase: Pose, planar: boolean): Track {
    const track = new Track(place.mapFromBase, localFromBase, Covariance.ofSpread(FOUND_SPREAD, planar));
    track.correct(place);
    return track;
  }

  /** Where the robot's own motion leads. The track stays as it is. */
  predicted({ localFromBase, drift }: Step): { mapFromBase: Pose; covariance: Covariance } {
    if (localFromBase === this.localFromBase && drift === NO_DRIFT) return this;
    const mapFromBase = compose(this.mapFromLocal, localFromBase);
    const covariance = this.covariance.clone();
    covariance.coupleCross(0, 3, subtract(mapFromBase.position, this.mapFromBase.position));
    covariance.addTurned(drift, this.mapFromLocal.orientation);
    return { mapFromBase, covariance };
  }

  follow(motion: Step): void {
    const { localFromBase } = motion;
    const moved = metresBetween(this.localFromBase, localFromBase) + radiansBetween(this.localFromBase, localFromBase);
    this.novelty = Math.min(1, this.novelty + moved / NEW_VIEW.motion);
    ({ mapFromBase: this.mapFromBase, covariance: this.covariance } = this.predicted(motion));
    this.localFromBase = localFromBase;
  }

  /** The squared Mahalanobis distance of a match, in what it measures. */
  surpriseAt(match: Match): number {
    const error = stepBetween(this.mapFromBase, match.mapFromBase);
    const surpriseIn = (row: number[]): number => inner(row, error) ** 2 / (1 + this.covariance.varianceOf(row));
    return this.independentRows(match).reduce((sum, row) => sum + surpriseIn(row), 0);
  }

  /**
   * A Kalman update in each direction that is within the gate. A good fit is followed at once. A poor one agrees partly
   * by chance, so it counts only as the view changes, and the less the more it surprises. For a match outside the gate,
   * `slipNats` is asked for the evidence that the local motion slipped, and the gate widens by that.
   */
  correct(match: Match, slipNats = (): number => 0): void {
    const { covariance } = this;
    const error = stepBetween(this.mapFromBase, match.mapFromBase);
    let rows = this.independentRows(match);
    if (rows.some((row) => inner(row, error) ** 2 > GATE_SIGMAS ** 2 * (1 + covariance.varianceOf(row)))) {
      const nats = slipNats();
      covariance.addOuter(error, nats >= DECISIVE_NATS ? 1 : Math.min(1, (this.novelty * nats) / 2));
      rows = this.independentRows(match);
    }
    const share = match.score / Math.max(LEAST_MAPPED, 1 - match.fit.unmapped);
    const reliability = Math.min(1, share) ** RELIABILITY_POWER;
    const step = [0, 0, 0, 0, 0, 0];
    for (const row of rows) {
      const spread = covariance.times(row);
      const [innovation, variance] = [inner(row, error), inner(row, spread)];
      const surprise = innovation ** 2 / (1 + variance);
      if (surprise > GATE_SIGMAS ** 2 || !(variance > 0)) continue;
      const weight = Math.max(reliability, (this.novelty * share) / (1 + surprise));
      const gain = (weight * variance) / (1 + weight * variance);
      // The map's own errors don't average away, so the track becomes no surer than a good match is.
      const left = Math.max((1 - gain) * variance, Math.min(variance, Math.sqrt(reliability)));
      for (let axis = 0; axis < step.length; axis++) step[axis] += (gain * innovation * spread[axis]) / variance;
      covariance.addOuter(spread, (left - variance) / variance ** 2);
    }
    this.mapFromBase = movedBy(this.mapFromBase, step);
    this.mapFromLocal = compose(this.mapFromBase, invert(this.localFromBase));
    this.match = match;
    this.novelty = NEW_VIEW.perScan;
  }

  /** Widens the covariance as far as it takes to hold a pose that has this chance. */
  allowFor(mapFromBase: Pose, chance: number): void {
    const error = stepBetween(this.mapFromBase, mapFromBase);
    const held = this.covariance.varianceOf(error) / inner(error, error) ** 2;
    if (chance > held) this.covariance.addOuter(error, chance - held);
  }

  /** Rows that read errors, in the match's deviations, which are independent both in the match and in the track. */
  private independentRows({ information }: Match): number[][] {
    const rows = informationRows(information);
    const products: number[] = [];
    for (const row of rows) {
      const spread = this.covariance.times(row);
      for (const other of rows) products.push(inner(other, spread));
    }
    return symmetricEigen(products).vectors.map((weights) => {
      const mixed = [0, 0, 0, 0, 0, 0];
      for (let i = 0; i < rows.length; i++)
        for (let axis = 0; axis < 6; axis++) mixed[axis] += weights[i] * rows[i][axis];
      return mixed;
    });
  }
}
