import { type Pose, type Quat, toRotationVector, norm } from '../geometry/pose.js';
import type { Match, PoseWindow, Scan, SearchRequest, SearchResult } from '../matching/matcher.js';
import { evidenceOf, fitMark, unlistedScoreOf } from './confidence.js';
import { PoseFilter } from './filter.js';
import { Hypothesis, isSamePlace } from './hypothesis.js';
import type { HypothesisSet } from './hypothesis-set.js';
import { SearchSchedule } from './search-schedule.js';
import { type LocalizerMap, TRUSTED_CONFIDENCE } from './types.js';

/** Past this, dead reckoning no longer bounds the pose usefully. */
const MAX_WINDOW = { metres: 15, radians: Math.PI / 4 };
/** A found place is known only as well as its match says. */
const FOUND_SIGMA = { metres: 1, radians: 0.3 };
/** The search's own band covers less tilt than this. */
const LEVEL_RADIANS = 0.02;

export interface SearchOccasion {
  readonly stamp: number;
  readonly scan: Scan;
  readonly levelFromBase: () => Quat | undefined;
  readonly trusted: boolean;
}

/** Asks the executor for searches, one at a time, and turns its answers into hypotheses whenever they come. */
export class PlaceFinder {
  readonly schedule = new SearchSchedule();
  private busy = false;
  private abandoned = false;
  private lastWasWindow = false;
  private fruitlessSearches = 0;

  constructor(
    private readonly map: LocalizerMap,
    private readonly set: HypothesisSet,
    /** Told which of the operator's poses a search of the whole map has now been held against. */
    private readonly onHintChecked: (hint: Hypothesis) => void,
  ) {}

  /** Ignores the answer that is still to come. */
  abandon(): void {
    this.abandoned = true;
  }

  consider(occasion: SearchOccasion): void {
    const { set, schedule } = this;
    const wanted = schedule.isDue(occasion.stamp, occasion.trusted ? -set.unlistedPast : undefined);
    for (const member of set.members) {
      const window = member.unsearchedWindow;
      if (!window) continue;
      const bounded = window.metres <= MAX_WINDOW.metres && window.radians <= MAX_WINDOW.radians;
      if (!bounded || member.past <= set.unlistedPast) {
        // It has no advantage that a search of its window could defend.
        member.unsearchedWindow = undefined;
        set.forfeit(member);
        if (member.matched) schedule.hurry();
      } else if (!this.busy && !(wanted && this.lastWasWindow && member.misses > 0)) {
        this.searchWindow(occasion, member, window);
      }
    }
    if (!this.busy && (wanted || schedule.isDue(occasion.stamp, occasion.trusted ? -set.unlistedPast : undefined))) {
      this.searchMap(occasion);
    }
  }

  /** Whatever dead reckoning allows shares the track's past. */
  private searchWindow(occasion: SearchOccasion, owner: Hypothesis, window: PoseWindow): void {
    this.lastWasWindow = true;
    const request = { window: { ...window, mapFromBase: owner.pose }, levelFromBase: undefined };
    this.search(
      occasion,
      request,
      () => owner.past,
      (gap) => {
        owner.unsearchedWindow = undefined;
        this.set.unlistedPast = Math.max(this.set.unlistedPast, owner.past - 3 * gap);
      },
    );
  }

  private searchMap(occasion: SearchOccasion): void {
    const { set, schedule } = this;
    this.lastWasWindow = false;
    schedule.started(occasion.stamp);
    const hinted = set.members.some((member) => member.hinted);
    const scores = set.members.filter((member) => member.matched).map((member) => member.score);
    const request = {
      levelFromBase: this.levelToTry(occasion),
      scoreToRival: scores.length > 0 ? Math.max(...scores) : undefined,
    };
    this.search(
      occasion,
      request,
      () => set.unlistedPast,
      (gap) => {
        set.unlistedGap = gap;
        schedule.answered(occasion.stamp);
        const fruitful = set.members.some(({ fit }) => fit && fitMark(fit, 0) >= TRUSTED_CONFIDENCE);
        this.fruitlessSearches = fruitful ? 0 : this.fruitlessSearches + 1;
        if (hinted) set.members.filter((member) => member.hinted && member.fit).forEach(this.onHintChecked);
      },
    );
  }

  /** An accelerometer also feels the vehicle speed up, or may be mounted otherwise than tf says, so level is tried too. */
  private levelToTry({ levelFromBase }: SearchOccasion): Quat | undefined {
    const level = this.map.matcher.planar ? undefined : levelFromBase();
    const tilt = level ? norm(toRotationVector(level)) : 0;
    if (tilt < LEVEL_RADIANS) return undefined;
    const gravityFirst = tilt < Math.PI / 3;
    return gravityFirst === (this.fruitlessSearches % 2 === 0) ? level : undefined;
  }

  private search(
    { stamp, scan }: SearchOccasion,
    request: SearchRequest,
    inheritedPast: () => number,
    finish: (unlistedGap: number) => void,
  ): void {
    const known: Pose[] = this.set.members.filter((member) => member.matched).map((member) => member.pose);
    this.busy = true;
    this.map.executor.search(scan, request, (result: SearchResult | undefined) => {
      this.busy = false;
      if (!result || this.abandoned) return;
      for (const match of result.matches) {
        if (!known.some((pose) => isSamePlace(pose, match.mapFromBase))) this.adopt(match, stamp, inheritedPast());
      }
      const best = Math.max(request.scoreToRival ?? 0, result.matches.at(0)?.score ?? 0);
      finish(Math.max(0, evidenceOf(best) - evidenceOf(unlistedScoreOf(result))));
      this.set.settle();
    });
  }

  /** Its filter starts at the scan's stamp. The next scan carries it to the present. */
  private adopt(match: Match, stamp: number, past: number): void {
    const { planar } = this.map.matcher;
    const { metres: sigmaMetres, radians: sigmaRadians } = FOUND_SIGMA;
    const found = new Hypothesis(
      new PoseFilter({ stamp, mapFromBase: match.mapFromBase, sigmaMetres, sigmaRadians, planar }),
    );
    found.past = past;
    found.observe(match, planar);
    this.set.members.push(found);
  }
}
