// The distinct places that a search has refined so far, and how well another must score to matter.
import { metresBetween, type Pose, radiansBetween, subtract, wrapAngle, yawOf } from '../../geometry/pose.js';
import { scoreToClear } from '../divergence.js';
import type { PoseWindow, SearchRequest } from '../matcher.js';
import type { Evidence, Place } from './evidence.js';
import { type Refinement, SCREENING } from './refinement.js';

/** A rival's misfit is at most this many times the best's, each counted from a little above a perfect score. */
const RIVAL = { misfitRatio: 1.5, fromScore: 1.1 };
/** The ground alone scores about this much anywhere. */
const LEAST_SCORE = 0.3;
const SAME_PLACE = { metres: 0.3, radians: 0.05 };
/** A coarse stage judges by few points, so it may fall this far short of the final score. */
const SCREEN_SLACK = 0.08;
/** Refinement may end this far outside a window. */
const WINDOW_SLACK = { metres: 0.3, radians: 0.03 };

export class PlaceList {
  /** Best first. */
  readonly places: Place[] = [];

  constructor(
    private readonly refinement: Refinement,
    private readonly evidence: Evidence,
    /** Its window is in the level frame. */
    private readonly request: Pick<SearchRequest, 'window' | 'leadNats' | 'leastScore'>,
  ) {}

  get bestScore(): number {
    return this.places.at(0)?.score ?? 0;
  }

  /** Nothing that scores less is sought: all rivals are, and failing those the runner-up, until the best is clear. */
  get soughtScore(): number {
    const { leadNats, leastScore = 0 } = this.request;
    const best = this.bestScore;
    const rival = RIVAL.fromScore - RIVAL.misfitRatio * (RIVAL.fromScore - best);
    const clear = scoreToClear(best, this.places.at(0)?.unmapped ?? 0, this.places.at(1)?.score ?? 0, leadNats);
    return Math.max(LEAST_SCORE, leastScore, Math.min(rival, clear));
  }

  near(pose: Pose, metres: number, radians: number): Place | undefined {
    return this.places.find(
      (place) => metresBetween(place.pose, pose) < metres && radiansBetween(place.pose, pose) < radians,
    );
  }

  /** Refines a start whose points are up to `metres` off. Returns the place that it led to, new or known, if any. */
  add(start: Pose, metres: number): Place | undefined {
    const stages = this.refinement.stagesFrom(metres, SCREENING);
    const { window } = this.request;
    let pose = this.refinement.withKnownHeight(start, window?.mapFromBase);
    for (const stage of stages) {
      const refined = this.refinement.descend(pose, stage);
      pose = refined.pose;
      const known = this.near(pose, SAME_PLACE.metres, SAME_PLACE.radians);
      if (known) return known;
      if (stage !== stages.at(-1) && refined.inlierShare < this.soughtScore - SCREEN_SLACK) return undefined;
    }
    if (window && !isInside(pose, window)) return undefined;
    const place = this.evidence.score(pose);
    this.places.push(place);
    this.places.sort((a, b) => b.score - a.score);
    return place;
  }
}

function isInside({ position, orientation }: Pose, { mapFromBase, metres, radians }: PoseWindow): boolean {
  return (
    subtract(position, mapFromBase.position).every((offset) => Math.abs(offset) <= metres + WINDOW_SLACK.metres) &&
    Math.abs(wrapAngle(yawOf(orientation) - yawOf(mapFromBase.orientation))) <= radians + WINDOW_SLACK.radians
  );
}
