// Confidence is the lowest of several marks, each of which reaches 60 where its evidence is just enough to drive on.
import { CLEAR_LEAD, evidenceOf } from '../matching/evidence-scale.js';
import type { Fit, Match, SearchResult } from '../matching/matcher.js';
import { TRUSTED_CONFIDENCE } from './types.js';

/** Fewer returns say nothing about the pose. */
export const MIN_POINTS = 10;
/** A scan that lies mostly off the map can be slid along the map's edge until a little of it fits. */
export const MAX_UNMAPPED = 0.55;
const BROAD_POINTS = 100;
/** Below this, the weakest direction is taken as open. */
export const MIN_SUPPORT = 1.5;
/** The most that the past counts for, since the robot can always be carried off. */
export const MAX_PAST_LEAD = 0.6;

/** 0 at `worst`, 60 at `enough`, 100 at `best`, and straight between. Works in either direction. */
export function mark(value: number, worst: number, enough: number, best: number): number {
  const above = (value - enough) / (best - enough);
  if (above >= 0) return TRUSTED_CONFIDENCE + (100 - TRUSTED_CONFIDENCE) * Math.min(1, above);
  return TRUSTED_CONFIDENCE * Math.max(0, (value - worst) / (enough - worst)) || 0;
}

/** Of the beams that meet the map, the share that go through it. Occlusion does not change it. */
export const contradiction = ({ onSurface, throughSurface }: Fit): number =>
  throughSurface / Math.max(0.2, onSurface + throughSurface);

/** The share of its evidence that a view keeps. A small one, such as a corner, has a likeness in any building. */
export const breadthOf = ({ pointCount }: Fit): number => Math.min(1, Math.sqrt(pointCount / BROAD_POINTS));

/** Below this score a match may be a mere likeness. */
export const CONVINCING_SCORE = 0.5;

/** The share of its lead that a poor fit keeps. Among low scores, a few points make a large ratio. */
export const convictionOf = (score: number): number => Math.min(1, score / CONVINCING_SCORE) ** 2;

/** Only asks that the scan not refute the pose: crowds, glass and moved furniture all spoil a true fit. */
export const fitMark = (fit: Fit): number =>
  Math.min(
    mark(fit.pointCount, 0, MIN_POINTS, 3 * MIN_POINTS),
    mark(fit.onSurface, 0.05, 0.2, 0.8),
    mark(fit.unmapped, 1, MAX_UNMAPPED, 0.2),
    mark(contradiction(fit), 0.7, 0.5, 0.05),
  );

export const leadMark = (lead: number): number => mark(lead, -CLEAR_LEAD, CLEAR_LEAD, MAX_PAST_LEAD);

/** Three deviations must stay within half a metre and 15 degrees. */
export const spreadMark = (sigmaMetres: number, sigmaRadians: number): number =>
  Math.min(mark(sigmaMetres, 1, 0.5 / 3, 0.04), mark(sigmaRadians, 0.5, Math.PI / 36, 0.02));

/** The score that a place outside the result's list may have. */
export const unlistedScoreOf = ({ complete, unlistedScore, matches }: SearchResult): number =>
  complete ? unlistedScore : Math.max(unlistedScore, matches.at(0)?.score ?? 1);

/** The places that one scan allows, best first, with how far each can be trusted on that scan alone. */
export function judgeSearch(result: SearchResult): { match: Match; confidence: number }[] {
  return result.matches.map((match) => {
    const rivals = result.matches.filter((other) => other !== match).map((other) => other.score);
    const lead = evidenceOf(match.score) - evidenceOf(Math.max(unlistedScoreOf(result), ...rivals));
    const support = mark(match.fit.weakestSupport, 0, MIN_SUPPORT, 5 * MIN_SUPPORT);
    return {
      match,
      confidence: Math.floor(
        Math.min(fitMark(match.fit), leadMark(lead * breadthOf(match.fit) * convictionOf(match.score)), support),
      ),
    };
  });
}
