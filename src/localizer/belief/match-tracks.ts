// Carries each track along by the robot's own motion, and corrects it by what of the scan agrees with the map.
import { metresBetween, type Pose, radiansBetween } from '../../geometry/pose.js';
import { clamp, normalTail } from '../../geometry/scalars.js';
import { leadOver } from '../../matching/divergence.js';
import type { MapMatcher, Match, PoseWindow, Scan } from '../../matching/matcher.js';
import { GATE_SIGMAS, type Spread } from '../covariance.js';
import type { LocalScan } from '../motion/lidar-odometry.js';
import { contradictionOf } from './evidence.js';
import type { Hypothesis } from './hypothesis.js';
import { CHANCE_SCORE, DECISIVE_NATS, LOOK_ALIKE_SCORE, WRONG } from './parameters.js';
import type { Track } from './track.js';

/** Refinement alone finds its way within twice the least window. The slipped one holds a fault in the local motion. */
const WINDOWS = {
  least: { metres: 0.1, radians: 0.02 },
  slipped: { metres: 0.6, radians: 0.25 },
  most: { metres: 4, radians: 0.8 },
};
/** In observations, what one scan is worth in choosing between poses near each other, which share most of their errors. */
const SCAN_WORTH = { perSurfel: 1.5, most: 100 };
const USUAL_SCORE_GAIN = 0.3;
/** A track whose deviation shrinks to this share has locked on to something. */
const LOCKING_SHARE = 0.7;

/** What a scan did to a track. */
export interface Correction {
  /** How much worse it fitted than those before it, in nats. */
  readonly fallNats: number;
  /** If the track locked on from a wide gate, or passed over a better match in it: the chance of a mistake, and that gate. */
  readonly doubt?: { readonly chance: number; readonly gate: Spread };
}

interface Choice {
  readonly match: Match;
  /** With its chance if the local motion is as exact as it says, and if it may have slipped. */
  readonly rival?: { readonly mapFromBase: Pose; readonly chance: number; readonly slipChance: number };
}

/** As far as refinement reaches. */
const nearOf = ({ mapFromBase }: Track): PoseWindow => ({
  mapFromBase,
  metres: WINDOWS.least.metres,
  radians: WINDOWS.least.radians,
});

const isBeyondReach = ({ metres, radians }: Spread): boolean =>
  metres > 2 * WINDOWS.least.metres || radians > 2 * WINDOWS.least.radians;

/** How a view fits at a track, which may just have been matched to it. */
export const matchAt = ({ track, matched }: Hypothesis, scan: Scan, matcher: MapMatcher): Match =>
  matched?.scan === scan ? matched.match : matcher.track(scan, nearOf(track));

/** Where dead reckoning says the base is. */
export function gateOf(
  { mapFromBase, covariance }: Pick<Track, 'mapFromBase' | 'covariance'>,
  least: Spread = WINDOWS.least,
): PoseWindow {
  const { metres, radians } = covariance.spread();
  return {
    mapFromBase,
    metres: clamp(GATE_SIGMAS * metres, least.metres, WINDOWS.most.metres),
    radians: clamp(GATE_SIGMAS * radians, least.radians, WINDOWS.most.radians),
  };
}

/** Tracks are matched to key scans. The likeliest, which is first, is also matched where local motion is less exact. */
export function matchTracks(
  hypotheses: readonly Hypothesis[],
  local: LocalScan,
  matcher: MapMatcher,
): Map<Hypothesis, Correction> {
  const corrections = new Map<Hypothesis, Correction>();
  for (const hypothesis of hypotheses) {
    const { track } = hypothesis;
    track.follow(local);
    const isAdrift = !local.isFixed || !local.planar || local.breakNats > 1 || hypothesis.isUnsettled;
    if (local.isKeyScan || !track.match || (hypothesis === hypotheses[0] && isAdrift))
      corrections.set(hypothesis, matchTrack(hypothesis, local, matcher));
  }
  return corrections;
}

/** In nats. Reaching back from unknown space on to the map is no gain, or a track would stick to the map's edge. */
function gainOver({ score, fit }: Match, other: Match, leastScore: number, observations: number): number {
  const excused = other.score + Math.max(0, other.fit.unmapped - fit.unmapped);
  return leadOver(score, Math.max(excused, leastScore * (1 - fit.unmapped)), fit.unmapped, observations);
}

/** In nats, for a match that the track's covariance does not reach: on a stale map the track may be right and fit worse. */
function slipNatsOf(far: Match, near: Match, observations: number): number {
  const gain = gainOver(far, near, LOOK_ALIKE_SCORE.nearby, observations);
  return gain > 0 ? gain + contradictionOf(near.fit, observations) - contradictionOf(far.fit, observations) : 0;
}

/** Between the match near a track and the best of its whole gate. One that fits better and is passed over is a rival. */
function choose(track: Track, near: Match, far: Match, observations: number): Choice {
  const nats = gainOver(far, near, CHANCE_SCORE, observations);
  const surprise = track.surpriseAt(far);
  const isLikelier = nats > 0 && nats > (surprise - track.surpriseAt(near)) / 2;
  const slipNats = slipNatsOf(far, near, observations);
  if (isLikelier || slipNats > DECISIVE_NATS) return { match: far };
  if (far.score <= near.score) return { match: near };
  const chance = 1 / (1 + Math.exp(surprise / 2 - nats));
  const slipChance = slipNats > 0 ? 1 / (1 + Math.exp(DECISIVE_NATS - slipNats)) : 0;
  return { match: near, rival: { mapFromBase: far.mapFromBase, chance, slipChance } };
}

function matchTrack(hypothesis: Hypothesis, { scan, surfels, breakNats }: LocalScan, matcher: MapMatcher): Correction {
  const { track, usualScore = 0 } = hypothesis;
  const { mapFromBase } = track;
  const sigmaMetres = track.covariance.spread().metres;
  const observations = Math.min(SCAN_WORTH.most, SCAN_WORTH.perSurfel * surfels.count);
  // Driving into unknown space is no fall, but being put there by a new map is.
  const unmappedScore = track.match ? usualScore : 0;
  const fallOf = ({ score, fit }: Match): number =>
    leadOver(usualScore, Math.max(CHANCE_SCORE, score + fit.unmapped * unmappedScore), 0, observations);

  const usualGate = gateOf(track);
  const first = matcher.track(scan, isBeyondReach(usualGate) ? usualGate : nearOf(track));
  const shift = {
    metres: metresBetween(mapFromBase, first.mapFromBase),
    radians: radiansBetween(mapFromBase, first.mapFromBase),
  };
  // Where the best of a wide gate is within refinement's reach, it is also the nearest.
  const near = isBeyondReach(usualGate) && isBeyondReach(shift) ? matcher.track(scan, nearOf(track)) : first;
  // A slip shows as a fall in fit. A map that bends away from the building shows only slowly, as walls seen through.
  const mayHaveSlipped = fallOf(near) > DECISIVE_NATS / 2 || contradictionOf(near.fit, observations) > 0;
  const gate = mayHaveSlipped ? gateOf(track, WINDOWS.slipped) : usualGate;
  const far = gate.metres > usualGate.metres || gate.radians > usualGate.radians ? matcher.track(scan, gate) : first;
  const { match, rival }: Choice = far === near ? { match: near } : choose(track, near, far, observations);
  let slipNats = 0;
  track.correct(match, () => {
    const unmoved = matcher.track(scan, { mapFromBase, metres: 0, radians: 0 });
    return (slipNats = slipNatsOf(match, unmoved, observations));
  });
  // However poorly a rival fits, the track must not narrow so far as to shut it out.
  if (rival) track.allowFor(rival.mapFromBase, rival.chance);
  hypothesis.matched = match === near ? { scan, match } : undefined;
  const fallNats = fallOf(match);
  // While a move is suspected, the fit from before it is the one to fall from.
  const gain = breakNats < DECISIVE_NATS ? USUAL_SCORE_GAIN : 0;
  hypothesis.usualScore = usualScore ? usualScore + gain * (match.score - usualScore) : match.score;

  if (rival?.slipChance && metresBetween(rival.mapFromBase, track.mapFromBase) > WRONG.metres)
    return { fallNats, doubt: { chance: rival.slipChance, gate } };
  if (slipNats >= DECISIVE_NATS || track.covariance.spread().metres > LOCKING_SHARE * sigmaMetres) return { fallNats };
  const moved = metresBetween(mapFromBase, track.mapFromBase);
  const chance = normalTail((WRONG.metres - moved) / sigmaMetres) + normalTail((WRONG.metres + moved) / sigmaMetres);
  return { fallNats, doubt: { chance, gate } };
}
