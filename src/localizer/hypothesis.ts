import { symmetricEigen } from '../geometry/matrix.js';
import { metresBetween, type Pose, radiansBetween, type StampedPose } from '../geometry/pose.js';
import { clamp } from '../geometry/scalars.js';
import { evidenceOf } from '../matching/evidence-scale.js';
import type { Fit, MapMatcher, Match, PoseWindow, Scan } from '../matching/matcher.js';
import {
  breadthOf,
  contradiction,
  CONVINCING_SCORE,
  convictionOf,
  fitMark,
  MAX_UNMAPPED,
  MIN_SUPPORT,
  spreadMark,
} from './confidence.js';
import { POSE_SIZE } from './covariance.js';
import type { PoseFilter } from './motion/filter.js';
import { TRUSTED_CONFIDENCE } from './types.js';

const MIN_WINDOW = { metres: 0.1, radians: 0.03 };
/** A pose that was typed or clicked is often further off than it claims. */
const GIVEN_WINDOW = { metres: 1, radians: 0.5 };
const MAX_WINDOW = { metres: 4, radians: 0.8 };
/** A window this wide can hold two places that look alike. */
const WIDE_METRES = 1;
/** Nearer than this, two poses are one place. */
const SAME_PLACE = { metres: 0.3, radians: 0.15 };
/** The travel and turning after which a scan is a new view. */
const NEW_VIEW = { metres: 1, radians: 1.5 };
/** Past this uncertainty a pose is no longer given. */
const LOST_SIGMA = { metres: 1.5, radians: 0.5 };
const USABLE_ON_SURFACE = 0.15;
const BRIEF_SECONDS = 0.15;
const UNMATCHED_SECONDS = { onMap: 1, offMap: 60 };
const STRAY_METRES = 0.2;
const REFUTING_CONTRADICTION = 0.6;
/** A fit that worsens by this much between two scans, and by this many times its usual change, is a break. */
const BREAK = { worsening: 0.2, deviations: 4, unexplained: 0.05, blindSeconds: 2 };

export const isSamePlace = (a: Pose, b: Pose): boolean =>
  metresBetween(a, b) < SAME_PLACE.metres && radiansBetween(a, b) < SAME_PLACE.radians;

/** How much of a new view lies between two poses, 0 to 1. */
export const novelty = (a: Pose, b: Pose): number =>
  Math.min(1, Math.max(metresBetween(a, b) / NEW_VIEW.metres, radiansBetween(a, b) / NEW_VIEW.radians));

export const isLost = ({ sigmaMetres, sigmaRadians }: PoseFilter): boolean =>
  sigmaMetres > LOST_SIGMA.metres || sigmaRadians > LOST_SIGMA.radians;

/**
 * Takes out what a match claims along a direction that no surface faces. That claim comes from rough walls, and taken
 * scan after scan it would hide the drift along a corridor.
 */
function supportedInformation({ information, fit }: Match, planar: boolean): Float64Array {
  if (fit.weakestSupport >= MIN_SUPPORT) return information;
  const axes = planar ? [0, 1] : [0, 1, 2];
  const [open] = symmetricEigen(axes.flatMap((i) => axes.map((j) => information[i * POSE_SIZE + j]))).vectors;
  const along = (row: ArrayLike<number>, at: number): number => axes.reduce((sum, k) => sum + row[at + k] * open[k], 0);
  const pull = Array.from({ length: POSE_SIZE }, (_, i) => along(information, i * POSE_SIZE));
  const stiffness = along(pull, 0);
  if (!(stiffness > 0)) return information;
  return information.map((value, at) => value - (pull[Math.floor(at / POSE_SIZE)] * pull[at % POSE_SIZE]) / stiffness);
}

/** One place where the robot may be, followed from scan to scan. */
export class Hypothesis {
  fit: Fit | undefined;
  /** Smoothed over a few scans, so that one odd scan decides nothing. */
  score = 0;
  /** The evidence of the present view. */
  view = evidenceOf(0);
  /** The evidence of earlier views, against the other places on the map and against being off the map. */
  past = 0;
  pastOnMap = 0;
  /** An operator's pose that no search has checked yet. */
  hinted = false;
  /** The wide window in which it took the first place that fitted. Until that is searched, another may be right. */
  unsearchedWindow: PoseWindow | undefined;
  /** The newest match, if it was good enough to correct the filter. */
  matched: StampedPose | undefined;
  lastMatchStamp = Infinity;
  sightings = 0;
  /** Scans in a row that it could not be matched to. */
  misses = 0;
  /** Whether the newest scan fitted abruptly worse, in a way that an obstacle in the view cannot cause. */
  broke = false;
  private fitness = 0;
  private worseningVariance = 0;

  constructor(readonly filter: PoseFilter) {}

  get pose(): Pose {
    return this.filter.mapFromBase;
  }

  get evidence(): number {
    return this.past + this.view;
  }

  /** Where dead reckoning says the base is, at three deviations. */
  get window(): PoseWindow {
    return { mapFromBase: this.pose, metres: 3 * this.filter.sigmaMetres, radians: 3 * this.filter.sigmaRadians };
  }

  get refuted(): boolean {
    return this.fit !== undefined && contradiction(this.fit) > REFUTING_CONTRADICTION;
  }

  /** Whether it has gone unmatched for too long to count as unbroken. Leaving the map explains a longer time. */
  get abandoned(): boolean {
    const limit = this.fit && this.fit.unmapped > MAX_UNMAPPED ? UNMATCHED_SECONDS.offMap : UNMATCHED_SECONDS.onMap;
    return this.misses > 0 && this.filter.stamp - this.lastMatchStamp > limit;
  }

  /** The confidence that it would have if no other place came into question. */
  get ownMark(): number {
    if (!this.fit) return 0;
    // In a narrow view no points are left over to show up an error.
    const spread = spreadMark(this.filter.sigmaMetres / breadthOf(this.fit), this.filter.sigmaRadians);
    const own = Math.min(this.fitness, spread);
    return this.unsearchedWindow || !this.matched ? Math.min(own, TRUSTED_CONFIDENCE - 1) : own;
  }

  /** The filter must be at the scan's time. */
  track(scan: Scan, matcher: MapMatcher): void {
    const first = this.sightings === 0;
    const least = first ? GIVEN_WINDOW : MIN_WINDOW;
    // Where the scan fits poorly all along, a wider look finds likenesses, not the truth.
    const most =
      this.matched && this.score < CONVINCING_SCORE && this.filter.stamp - this.matched.stamp < BRIEF_SECONDS
        ? MIN_WINDOW.metres
        : MAX_WINDOW.metres;
    const { window } = this;
    const match = matcher.track(scan, {
      mapFromBase: window.mapFromBase,
      metres: clamp(window.metres, least.metres, most),
      radians: clamp(window.radians, least.radians, MAX_WINDOW.radians),
    });
    this.observe(match, matcher.planar);
    if (first) return;
    const jumpMetres = metresBetween(window.mapFromBase, this.pose);
    const narrowed = Math.max(window.metres, 2 * jumpMetres) > WIDE_METRES && this.window.metres < WIDE_METRES / 2;
    if (narrowed || (!this.matched && window.metres > MAX_WINDOW.metres)) {
      this.unsearchedWindow = { ...window, metres: window.metres + jumpMetres };
    }
  }

  observe(match: Match, planar: boolean): void {
    this.broke = this.fit !== undefined && this.isBreak(this.fit, match.fit);
    this.fit = match.fit;
    const fresh = this.sightings++ === 0 || this.broke;
    this.score = fresh ? match.score : 0.5 * (this.score + match.score);
    this.view = evidenceOf(this.score);
    const fitness = fitMark(match.fit);
    this.fitness = fresh ? fitness : this.fitness + 0.3 * (fitness - this.fitness);
    // A poor fit away from where dead reckoning leads is likelier a likeness than a slip.
    const convincing = match.score >= CONVINCING_SCORE;
    const shiftMetres = metresBetween(this.pose, match.mapFromBase);
    const strayed = !convincing && shiftMetres > Math.max(STRAY_METRES, this.window.metres);
    if (strayed || match.fit.onSurface < USABLE_ON_SURFACE || match.fit.unmapped > MAX_UNMAPPED || this.refuted) {
      this.matched = undefined;
      this.misses++;
      return;
    }
    // While it saw nothing of the map, it could have been carried off unnoticed.
    this.broke ||= this.filter.stamp - this.lastMatchStamp > BREAK.blindSeconds && this.misses > 0;
    this.broke ||= !convincing && !fresh && shiftMetres > SAME_PLACE.metres;
    this.lastMatchStamp = this.filter.stamp;
    const information = supportedInformation(match, planar);
    const weight = Math.max(0.01, convictionOf(match.score));
    this.filter.update(match.mapFromBase, convincing ? information : information.map((value) => value * weight));
    this.matched = { stamp: this.filter.stamp, pose: match.mapFromBase };
    this.misses = 0;
  }

  private isBreak(before: Fit, after: Fit): boolean {
    const through = after.throughSurface - before.throughSurface;
    const worsening = before.onSurface - after.onSurface + through;
    const limit = Math.max(
      BREAK.worsening * Math.min(1, 2 * before.onSurface),
      BREAK.deviations * Math.sqrt(this.worseningVariance),
    );
    this.worseningVariance += 0.05 * (Math.min(worsening ** 2, limit ** 2) - this.worseningVariance);
    return worsening > limit && Math.max(through, after.unmapped - before.unmapped) > BREAK.unexplained;
  }
}
