import { norm, type Quat, toRotationVector } from '../geometry/pose.js';
import { clamp } from '../geometry/scalars.js';
import { CLEAR_LEAD, evidenceOf } from '../matching/evidence-scale.js';
import type { Match, PoseWindow, Scan, SearchRequest } from '../matching/matcher.js';
import { unlistedScoreOf } from './confidence.js';
import { PoseFilter } from './motion/filter.js';
import { Hypothesis, isSamePlace, novelty } from './hypothesis.js';
import type { HypothesisSet } from './hypothesis-set.js';
import type { LocalizerMap } from './types.js';

/** Past this, dead reckoning no longer bounds the pose usefully. */
const MAX_WINDOW = { metres: 15, radians: Math.PI / 4 };
/** A found place is known only as well as its match says. */
const FOUND_SIGMA = { sigmaMetres: 1, sigmaRadians: 0.3 };
/** The search's own band covers less tilt than this. */
const LEVEL_RADIANS = 0.02;

/** While the place is in question the map is searched at each part of a new view, and now and then at rest. */
const RETRY = { views: 0.25, seconds: 0.5 };
/** Each so many searches in vain lengthen the wait, up to a limit. */
const BACK_OFF = { searches: 20, factor: 3 };
/** Seeking a poor fit costs a hundred times more than a fair one, so ever fewer searches in vain go that deep. */
const SHALLOW = { score: 0.55, searches: 20, mostInRow: 30 };
/** An established track is checked this often, unless it fits so well that nothing could be clearly better. */
const AUDIT = { seconds: 1, belowScore: 0.88 };

export interface SearchOccasion {
  readonly stamp: number;
  readonly scan: Scan;
  readonly levelFromBase: () => Quat | undefined;
  /** How much of a new view the scan is. */
  readonly viewShare: number;
  readonly trusted: boolean;
}

/** Asks the executor for searches, one at a time, and turns its answers into hypotheses whenever they come. */
export class PlaceFinder {
  private busy = false;
  private abandoned = false;
  private lastWasWindow = false;
  /** Whether the last search failed, which leaves its question open. */
  private failed = false;
  /** Whether the fit has broken since the last search began. */
  private outdated = false;
  /** The best place of the last search of the whole map, and how far the unlisted ones fell short of it. */
  private lastBest: { readonly match: Match; readonly gap: number } | undefined;
  /** When the whole map was last searched, and how far the robot has moved since. */
  private lastStamp = -Infinity;
  private viewsSince = 0;
  private vainSearches = 0;
  private shallowInRow = 0;

  constructor(
    private readonly map: LocalizerMap,
    private readonly set: HypothesisSet,
    /** Told of an operator's pose once a search of the whole map has been held against it. */
    private readonly onHintChecked: (hint: Hypothesis) => void,
  ) {}

  /** Ignores the answer that is still to come. */
  abandon(): void {
    this.abandoned = true;
  }

  /** Has the next scan searched for. */
  hurry(): void {
    this.lastStamp = -Infinity;
    this.vainSearches = 0;
  }

  /** The robot may have been carried off, so a search of an earlier scan no longer rules out any place. */
  noteBreak(): void {
    this.outdated = true;
    this.lastBest = undefined;
    this.hurry();
  }

  consider(occasion: SearchOccasion): void {
    const { set } = this;
    this.viewsSince += occasion.viewShare;
    if (occasion.trusted) this.vainSearches = 0;
    for (const member of set.members) {
      const window = member.unsearchedWindow;
      if (!window) continue;
      const bounded = window.metres <= MAX_WINDOW.metres && window.radians <= MAX_WINDOW.radians;
      if (!bounded || member.past <= set.unlistedPast) {
        // It has no advantage that a search of its window could defend.
        member.unsearchedWindow = undefined;
        set.demote(member, 0);
        if (member.matched && member === set.leader) {
          this.lastStamp = -Infinity;
          set.unlistedGap = this.gapStillShown(member);
        }
      } else if (!this.busy && !(this.lastWasWindow && member.misses > 0)) {
        this.searchWindow(occasion, member, window);
      }
    }
    if (!this.busy && this.isDue(occasion.stamp)) this.searchMap(occasion);
    // What a search showed of one view says nothing of the next.
    if (this.viewsSince > 1) set.unlistedGap = 0;
  }

  /** Slow scans with no odometry need a wide window every time, and the answer for one comes only after it is judged. */
  private gapStillShown({ pose, view }: Hypothesis): number {
    if (!this.lastBest || novelty(this.lastBest.match.mapFromBase, pose) >= 1) return 0;
    return Math.max(0, this.lastBest.gap - Math.max(0, evidenceOf(this.lastBest.match.score) - view));
  }

  private isDue(stamp: number): boolean {
    const waited = stamp - this.lastStamp;
    const { scoreToBeat } = this.set;
    if (waited === Infinity || (this.failed && waited >= RETRY.seconds)) return true;
    if (scoreToBeat !== undefined) return scoreToBeat < AUDIT.belowScore && waited >= AUDIT.seconds;
    const patience = clamp(this.vainSearches / BACK_OFF.searches, 1, BACK_OFF.factor);
    return waited >= patience * RETRY.seconds || this.viewsSince >= patience * RETRY.views;
  }

  /** Whatever dead reckoning allows shares the track's past. */
  private searchWindow(occasion: SearchOccasion, owner: Hypothesis, window: PoseWindow): void {
    this.lastWasWindow = true;
    const request = { window: { ...window, mapFromBase: owner.pose }, scoreToRival: owner.score };
    this.search(occasion, request, owner, (gap) => {
      owner.unsearchedWindow = undefined;
      if (gap === 0) this.set.demote(owner, 0);
    });
  }

  private searchMap(occasion: SearchOccasion): void {
    const { set } = this;
    const hinted = set.members.some((member) => member.hinted);
    const request = {
      levelFromBase: this.levelToTry(occasion),
      scoreToRival: occasion.trusted && !set.leader?.broke ? set.leader?.score : undefined,
      leastScore: set.scoreToBeat ?? this.shallowScore(),
    };
    this.lastWasWindow = false;
    this.lastStamp = occasion.stamp;
    this.viewsSince = 0;
    this.vainSearches++;
    this.search(occasion, request, undefined, (gap, match) => {
      set.unlistedGap = gap;
      this.lastBest = match && { match, gap };
      if (hinted) set.members.filter((member) => member.hinted && member.fit).forEach(this.onHintChecked);
    });
  }

  private shallowScore(): number | undefined {
    const { leader } = this.set;
    const promising = leader !== undefined && this.set.leadOf(leader) > CLEAR_LEAD / 2;
    const allowed = Math.min(SHALLOW.mostInRow, Math.floor(this.vainSearches / SHALLOW.searches) ** 2);
    this.shallowInRow = promising || this.shallowInRow >= allowed ? 0 : this.shallowInRow + 1;
    return this.shallowInRow > 0 ? SHALLOW.score : undefined;
  }

  /** An accelerometer also feels the vehicle speed up, or may be mounted otherwise than tf says, so level is tried too. */
  private levelToTry({ levelFromBase }: SearchOccasion): Quat | undefined {
    const level = this.map.matcher.planar ? undefined : levelFromBase();
    const tilt = level ? norm(toRotationVector(level)) : 0;
    if (tilt < LEVEL_RADIANS) return undefined;
    const gravityFirst = tilt < Math.PI / 3;
    return gravityFirst === (this.vainSearches % 2 === 0) ? level : undefined;
  }

  private search(
    { stamp, scan }: SearchOccasion,
    request: SearchRequest,
    sibling: Hypothesis | undefined,
    finish: (unlistedGap: number, best: Match | undefined) => void,
  ): void {
    const known = this.set.members.filter((member) => member.matched).map((member) => member.pose);
    this.busy = true;
    this.outdated = false;
    this.map.executor.search(scan, request, (result) => {
      this.busy = false;
      this.failed = !result;
      if (!result || this.abandoned) return;
      for (const match of result.matches) {
        if (!known.some((pose) => isSamePlace(pose, match.mapFromBase))) this.adopt(match, stamp, sibling);
      }
      const best = Math.max(request.scoreToRival ?? 0, result.matches.at(0)?.score ?? 0);
      const gap = this.outdated ? 0 : Math.max(0, evidenceOf(best) - evidenceOf(unlistedScoreOf(result)));
      finish(gap, result.matches.at(0));
      this.set.settle();
    });
  }

  /** Its filter starts at the scan's stamp. The next scan carries it to the present. */
  private adopt(match: Match, stamp: number, sibling: Hypothesis | undefined): void {
    const { planar } = this.map.matcher;
    const found = new Hypothesis(new PoseFilter({ stamp, mapFromBase: match.mapFromBase, planar, ...FOUND_SIGMA }));
    found.observe(match, planar);
    this.set.add(found, sibling);
  }
}
