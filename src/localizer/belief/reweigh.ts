// The belief's transition: what one scan says of whether the robot is still where its own motion leads.
import { clamp } from '../../geometry/scalars.js';
import type { LocalMotion, LocalScan } from '../motion/lidar-odometry.js';
import type { Belief } from './belief.js';
import { chanceBeyond } from './confidence.js';
import type { Hypothesis } from './hypothesis.js';
import type { Correction } from './match-tracks.js';
import { DECISIVE_NATS, FALL_RATIO, MOVES_PER_SECOND, UNSEEN_MOVE_ODDS } from './parameters.js';
import type { Sightings } from './sightings.js';

/** A fall in fit alone stays under these odds. From them on, what was seen before may have been of another place. */
const FORGETTING_ODDS = 2 * FALL_RATIO * UNSEEN_MOVE_ODDS;

export const oddsMovedUnseen = ({ unwitnessedSeconds, isBlinded }: LocalMotion): number =>
  unwitnessedSeconds * MOVES_PER_SECOND[isBlinded ? 'blinded' : 'unwitnessed'];

export function reweigh(
  belief: Belief,
  sightings: Sightings,
  local: LocalScan,
  corrections: ReadonlyMap<Hypothesis, Correction>,
): void {
  for (const { nearby } of belief.hypotheses) if (nearby) nearby.metres += nearby.radians * local.stepMetres;
  for (const [hypothesis, { doubt }] of corrections) {
    if (hypothesis.isUnsettled)
      hypothesis.isUnsettled = chanceBeyond(hypothesis.track.covariance.spread()) > UNSEEN_MOVE_ODDS;
    else if (doubt) belief.allowLikeness(hypothesis, doubt.chance, doubt.gate);
  }
  const fallNats = (belief.leader && corrections.get(belief.leader)?.fallNats) ?? 0;
  // A fit that holds speaks against a move as a fall speaks for one. Off the map there is neither.
  const unmapped = belief.leader?.track.match?.fit.unmapped ?? 0;
  const fallRatio = clamp(Math.exp(fallNats), FALL_RATIO ** (unmapped / 2), FALL_RATIO);
  const odds = UNSEEN_MOVE_ODDS * Math.exp(local.breakNats) * fallRatio + oddsMovedUnseen(local);
  if (odds >= 1 || local.isBreak || (sightings.isMapNew && fallNats > DECISIVE_NATS)) {
    belief.startAfresh();
    sightings.forget();
  } else if (belief.allowMove(odds) && odds > FORGETTING_ODDS) sightings.forget();
  sightings.add(local);
  if (local.isKeyScan) belief.prune();
}
