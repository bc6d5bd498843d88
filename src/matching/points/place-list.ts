// The distinct places that a search has refined so far, and how well another must score to matter.
import { metresBetween, type Pose, radiansBetween, subtract, wrapAngle, yawOf } from '../../geometry/pose.js';
import { DEFAULT_LEAD, leadOver, scoreToClear } from '../divergence.js';
import type { PoseWindow, SearchRequest } from '../matcher.js';
import type { Evidence, Place } from './evidence.js';
import { FALSE_MINIMUM_METRES, type Refinement, SCREENING } from './refinement.js';

/** The true place scores this much of what is mapped, unless the scene has changed. */
export const GOOD_SCORE = 0.75;
/** Odds of ten thousand to one. */
const CLEAR_NATS = Math.log(1e4);
const MAX_RIVALS = 16;
/** A rival's misfit is at most this many times the best's, each counted from a little above a perfect score. */
const RIVAL = { misfitRatio: 1.5, fromScore: 1.1 };
/** The ground alone scores about this much of what is mapped, anywhere. */
const LEAST_SCORE = 0.3;
const SAME_PLACE = { metres: 0.3, radians: 0.05 };
/** A coarse stage judges by few points, so it may fall this far short of the final score. */
const SCREEN_SLACK = 0.08;
/** Polishing the best place may lower its score by this much. */
const POLISH_SLACK = 0.005;
/** Refinement may end this far outside a window. */
const WINDOW_SLACK = { metres: 0.3, radians: 0.03 };

export class PlaceList {
  /** Best first. */
  readonly places: Place[] = [];
  private mostSoughtScore = 1;

  constructor(
    private readonly refinement: Refinement,
    private readonly evidence: Evidence,
    /** Its window is in the level frame. */
    private readonly request: Pick<SearchRequest, 'window' | 'lead' | 'leastScore'>,
  ) {}

  get bestScore(): number {
    return this.places.at(0)?.score ?? 0;
  }

  /** The runner-up's score, or that below which the best is clear. */
  get clearScore(): number {
    return scoreToClear(
      this.bestScore - POLISH_SLACK,
      1 - this.mappedShare,
      this.places.at(1)?.score ?? 0,
      this.request.lead,
    );
  }

  /** Whether the best is ahead of the runner-up, and of what is still open, by a lead that would be trusted. */
  isClearOf(openScore: number): boolean {
    const { observations } = this.request.lead ?? DEFAULT_LEAD;
    const rival = Math.max(openScore, this.places.at(1)?.score ?? 0);
    return leadOver(this.bestScore, rival, 1 - this.mappedShare, observations) >= CLEAR_NATS;
  }

  /** Nothing that scores less is sought: all rivals are, and failing those the runner-up, until the best is clear. */
  get soughtScore(): number {
    const mapped = this.bestFitsWhereMapped ? this.mappedShare : 1;
    const rival = RIVAL.fromScore * mapped - RIVAL.misfitRatio * (RIVAL.fromScore * mapped - this.bestScore);
    const wanted = Math.min(rival, this.clearScore, this.mostSoughtScore);
    return Math.max(LEAST_SCORE * mapped, this.request.leastScore ?? 0, wanted);
  }

  /** The places to report, best first. */
  get rivals(): Place[] {
    const { soughtScore } = this;
    return this.places.filter(({ score }) => score >= soughtScore).slice(0, MAX_RIVALS);
  }

  /** What a place may score that was passed over, or left out of `rivals`. */
  get unlistedScore(): number {
    return Math.max(this.soughtScore, this.places.at(MAX_RIVALS)?.score ?? 0);
  }

  /** Of the view, at the best place. */
  get mappedShare(): number {
    return 1 - (this.places.at(0)?.unmapped ?? 0);
  }

  get bestFitsWhereMapped(): boolean {
    return this.bestScore > GOOD_SCORE * this.mappedShare;
  }

  /** An empty list for a part of the view, whose scores are on another scale. */
  forPart(): PlaceList {
    return new PlaceList(this.refinement, this.evidence, { ...this.request, leastScore: undefined });
  }

  seekDownTo(score: number): void {
    this.mostSoughtScore = score;
  }

  /** Takes in a pose that a part of the view has settled. Returns its place, new or known. */
  adopt(start: Pose): Place {
    // A coarse field reaches past the edge of the map, and would draw the unmapped points to it.
    const stages = this.refinement.stagesFrom(0, SCREENING);
    const pose = stages.reduce((from, stage) => this.refinement.descend(from, stage).pose, start);
    return this.insert(this.evidence.score(pose));
  }

  near(pose: Pose, metres: number, radians: number): Place | undefined {
    return this.places.find(
      (place) => metresBetween(place.pose, pose) < metres && radiansBetween(place.pose, pose) < radians,
    );
  }

  /**
   * Refines a start whose points are up to `metres` off, for as long as it may reach `leastScore` and that sought.
   * Returns the place that it led to, new or known, if any.
   */
  add(start: Pose, metres: number, leastScore: number): Place | undefined {
    const stages = this.refinement.stagesFrom(metres, SCREENING);
    const { window } = this.request;
    const leastShare = Math.max(leastScore, this.soughtScore) - SCREEN_SLACK;
    let pose = this.refinement.withKnownHeight(start, window?.mapFromBase);
    for (const stage of stages) {
      const refined = this.refinement.descend(pose, stage);
      pose = refined.pose;
      const known = this.near(pose, SAME_PLACE.metres, SAME_PLACE.radians);
      if (known) return known;
      if (stage !== stages.at(-1) && refined.inlierShare < leastShare) return undefined;
    }
    if (window && !isInside(pose, window)) return undefined;
    return this.insert(this.evidence.score(pose));
  }

  /** Returns the better of it and its false minimum, or its true one, if that is known. */
  private insert(place: Place): Place {
    const twin = this.near(place.pose, FALSE_MINIMUM_METRES, SAME_PLACE.radians);
    if (twin && twin.score >= place.score) return twin;
    if (twin) this.places.splice(this.places.indexOf(twin), 1);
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
