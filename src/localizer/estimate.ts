// What is published: the likeliest track's pose, if it is sure enough, its confidence, and the events that those make.
import { flatten, metresBetween } from '../geometry/pose.js';
import type { Belief } from './belief/belief.js';
import { confidenceOf } from './belief/confidence.js';
import { type Hypothesis, isSamePlace } from './belief/hypothesis.js';
import { MISLEADING_CHANCE, MISLEADING_FACTOR } from './belief/parameters.js';
import { oddsMovedUnseen } from './belief/reweigh.js';
import type { LidarOdometry } from './motion/lidar-odometry.js';
import { type Estimate, type LocalizerEvent, type LocalizerState, TRUSTED_CONFIDENCE } from './types.js';

export function estimate(
  stamp: number,
  belief: Belief,
  local: ReturnType<LidarOdometry['at']> | undefined,
  planarMap: boolean,
): Estimate {
  const { leader } = belief;
  if (!leader || !local) return { stamp, state: 'searching', confidence: 0 };
  const { mapFromBase, covariance } = leader.track.predicted(local);
  const spread = covariance.spread();
  const chanceMoved = oddsMovedUnseen(local);
  const confidence = confidenceOf(belief.chanceOff(leader, spread, 1) + chanceMoved);
  const fit = leader.track.match?.fit;
  const isTrusted = confidence >= TRUSTED_CONFIDENCE;
  const mayMislead = (): boolean =>
    belief.chanceOff(leader, spread, MISLEADING_FACTOR) + chanceMoved > MISLEADING_CHANCE;
  if (!isTrusted && (!leader.isFollowed || mayMislead())) return { stamp, state: 'searching', confidence, fit };
  const motion = {
    mapFromBase: planarMap ? flatten(mapFromBase) : mapFromBase,
    covariance: new Float64Array(covariance.values),
    velocityInBase: local.velocityInBase,
    angularVelocityInBase: local.angularVelocityInBase,
  };
  return { stamp, state: isTrusted ? 'tracking' : 'degraded', confidence, motion, fit };
}

/** Turns the estimates of successive scans into events. */
export class StateReporter {
  state: LocalizerState = 'searching';
  /** An operator's pose that no search has weighed yet. */
  awaited: Hypothesis | undefined;
  /** The hypothesis that was last given as the pose. */
  private given: Hypothesis | undefined;

  constructor(private readonly announce: (kind: LocalizerEvent['kind'], message: string) => void) {}

  report({ state }: Estimate, belief: Belief): void {
    const { leader } = belief;
    this.reportInitialPose(leader);
    const before = this.given?.track.mapFromBase;
    if (state === 'searching' || !leader) {
      const isMoved = (this.given?.chance ?? 0) < 0.5;
      if (this.given && !belief.hypotheses.includes(this.given)) this.given = undefined;
      this.enter('searching', isMoved ? 'The robot may have been moved.' : 'The pose has become too uncertain.');
      return;
    }
    leader.isFollowed = true;
    this.given = leader;
    if (before && !isSamePlace(before, leader.track.mapFromBase)) {
      this.state = state;
      this.announce('relocated', `Relocated by ${metresBetween(before, leader.track.mapFromBase).toFixed(1)} m.`);
    } else if (this.state === 'searching') this.enter(state, 'Found the pose.');
    else
      this.enter(state, state === 'tracking' ? 'The pose is trusted again.' : 'The pose is in doubt; dead reckoning.');
  }

  reset(reason: string): void {
    this.given = this.awaited = undefined;
    this.enter('searching', reason);
  }

  private reportInitialPose(leader: Hypothesis | undefined): void {
    const { awaited } = this;
    if (!awaited || awaited.priorOdds !== undefined) return;
    this.awaited = undefined;
    const isUsed = leader && isSamePlace(leader.track.mapFromBase, awaited.track.mapFromBase);
    if (isUsed) this.announce('hint', 'The initial pose fits as well as the map allows, and is used.');
    else this.announce('hint', 'The initial pose does not fit the scan as another place does, so it is not used.');
  }

  private enter(state: LocalizerState, message: string): void {
    if (state === this.state) return;
    const kind =
      state === 'searching'
        ? 'lost'
        : this.state === 'searching'
          ? 'found'
          : state === 'tracking'
            ? 'recovered'
            : 'degraded';
    this.state = state;
    this.announce(kind, message);
  }
}
