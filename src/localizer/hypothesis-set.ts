import { clamp } from '../geometry/scalars.js';
import { CLEAR_LEAD, evidenceOf, excellenceOf } from '../matching/evidence-scale.js';
import { breadthOf, convictionOf, MAX_PAST_LEAD } from './confidence.js';
import { type Hypothesis, isLost, isSamePlace } from './hypothesis.js';

/** A hypothesis this far behind says no more than the unlisted places do. */
const DROPPED_DEFICIT = MAX_PAST_LEAD - 0.05;
/** How far the best of the wrong places stands out, at the most that is common. */
const CHANCE_LEAD = 0.15;
/** Fitting nearly perfectly shows that the robot is on the map, even among twins. */
const EXCELLENCE_WEIGHT = 2;
/**
 * The longer nothing on the map stands out, the more it takes. Where places fit fairly well without standing out, the
 * robot may be in an unmapped copy of the building, and one of them will fit well for a few metres by chance.
 */
const offMapLeadLimit = (score: number): number => clamp(4 * (score - 0.45), 0.1, 1);
/** Past this many views in which nothing stood out, the map is likely another building's, whatever the scores. */
const STRANGE = { views: 10, leadPerView: 0.05 };
/** A track is established once it is this far ahead on the map, and has been trusted through this many views. */
const ESTABLISHED = { lead: 0.45, views: 1.5 };
/** What an unbroken track keeps when its fit breaks: just enough to decide among twins. */
const BROKEN_LEAD = CLEAR_LEAD + 0.04;
/** An established track counts as fitting at least this well. */
const FAIR_SCORE = 0.75;
const REFUTING_SCANS = 3;

/**
 * The places in question, one bound that stands for every other place on the map, and the chance that the robot is
 * off the map. Evidence counts once per new view, so standing still for an hour separates nothing.
 */
export class HypothesisSet {
  /** Best first. */
  members: Hypothesis[] = [];
  /** The hypothesis that is, or last was, given as the pose. */
  followed: Hypothesis | undefined;
  /** Whether that one has been far enough ahead to be an unbroken track, and has not broken since. */
  established = false;
  /** What a place that turns up later inherits. */
  unlistedPast = 0;
  /** How far every unlisted place falls short of the best in the present view. Only a search can show that. */
  unlistedGap = 0;

  private trustedViews = 0;
  private strangeViews = 0;

  constructor(private readonly capacity: number) {}

  get leader(): Hypothesis | undefined {
    return this.members.at(0);
  }

  get bestView(): number {
    return this.members.reduce((best, { view }) => Math.max(best, view), -Infinity);
  }

  /**
   * The score that another place must beat to count against an established track. A robot does not change places
   * without a break in its fit, so a place that fits only less badly is no challenge.
   */
  get scoreToBeat(): number | undefined {
    return this.established && this.followed ? Math.max(FAIR_SCORE, this.followed.score) : undefined;
  }

  /** The evidence by which a hypothesis is ahead of every other place, on the map or off it. */
  leadOf(hypothesis: Hypothesis): number {
    let rival = this.unlistedPast + this.bestView - this.unlistedGap;
    for (const other of this.members) if (other !== hypothesis) rival = Math.max(rival, other.evidence);
    // A poor fit has to stand out over some travel, not in one view.
    const present = convictionOf(hypothesis.score) * Math.max(0, this.standing(hypothesis));
    return Math.min(hypothesis.evidence - rival, hypothesis.pastOnMap + present);
  }

  /** Takes in what the members made of a scan, which is `viewShare` of a new view. */
  remember(viewShare: number): void {
    for (const member of this.members) {
      const disproved = (member.refuted && member.misses >= REFUTING_SCANS) || isLost(member.filter);
      if (disproved) this.demote(member, 0);
      else if (member.broke || member.abandoned) this.demote(member, BROKEN_LEAD);
    }
    this.dropDead();
    const { followed, scoreToBeat } = this;
    if (followed && scoreToBeat !== undefined) followed.view = evidenceOf(scoreToBeat);

    const best = this.bestView;
    for (const member of this.members) {
      member.past += viewShare * (member.view - best);
      if (member === followed && this.established) continue;
      const pastOnMap = member.pastOnMap + viewShare * (this.standing(member) - CHANCE_LEAD);
      const floor = Math.min(member.pastOnMap, -offMapLeadLimit(member.score));
      member.pastOnMap = clamp(pastOnMap, floor, MAX_PAST_LEAD);
    }
    const onMap = this.members.some(({ pastOnMap }) => pastOnMap >= ESTABLISHED.lead);
    this.strangeViews = onMap ? 0 : this.strangeViews + viewShare;
    const unchallenged = this.established && this.members.length === 1;
    this.unlistedPast -= viewShare * (unchallenged ? CLEAR_LEAD : this.unlistedGap);
    this.settle();
    if (followed && this.established && followed.past - this.unlistedPast < CLEAR_LEAD)
      this.demote(followed, CLEAR_LEAD);
  }

  /** Gives a hypothesis as the pose, trusted on a scan that is `viewShare` of a new view. */
  follow(hypothesis: Hypothesis, viewShare: number): void {
    if (hypothesis !== this.followed) this.doubt();
    this.followed = hypothesis;
    if (this.established) return;
    this.trustedViews += viewShare;
    const pasts = this.members.filter((other) => other !== hypothesis).map((other) => other.past);
    const held = this.trustedViews >= ESTABLISHED.views || hypothesis.pastOnMap >= ESTABLISHED.lead;
    if (held && hypothesis.past - Math.max(this.unlistedPast, ...pasts) >= ESTABLISHED.lead) this.establish(hypothesis);
  }

  /** Takes in a place that a search found. A sibling is the track whose dead reckoning allows it. */
  add(found: Hypothesis, sibling?: Hypothesis): void {
    found.past = sibling?.past ?? this.unlistedPast;
    const strangeness = Math.min(1, STRANGE.leadPerView * (this.strangeViews - STRANGE.views));
    found.pastOnMap = Math.min(0, this.leader?.pastOnMap ?? 0, -strangeness);
    this.members.push(found);
  }

  /** Makes a hypothesis the unbroken track. */
  establish(hypothesis: Hypothesis): void {
    this.followed = hypothesis;
    this.established = true;
    hypothesis.past = hypothesis.pastOnMap = MAX_PAST_LEAD;
    this.settle();
  }

  /** Leaves a hypothesis at most `lead` ahead of the places not yet listed. */
  demote(hypothesis: Hypothesis, lead: number): void {
    hypothesis.past = Math.min(hypothesis.past, this.unlistedPast + lead);
    hypothesis.pastOnMap = Math.min(0, hypothesis.pastOnMap);
    if (hypothesis === this.followed) this.doubt();
    if (hypothesis === this.leader && hypothesis.misses <= REFUTING_SCANS) this.unlistedGap = 0;
  }

  /** Merges, ranks and prunes. */
  settle(): void {
    if (this.members.length > 1) this.merge();
    const top = this.members.reduce((best, { past }) => Math.max(best, past), this.unlistedPast);
    for (const member of this.members) member.past = Math.max(-MAX_PAST_LEAD, member.past - top);
    this.unlistedPast = Math.max(-MAX_PAST_LEAD, this.unlistedPast - top);
    if (this.members.length > 1) this.prune();
  }

  /** A place that the scans no longer match needs ever wider windows, and a search would find it again anyway. */
  private dropDead(): void {
    if (this.followed && this.followed.misses > 0 && isLost(this.followed.filter)) this.followed = undefined;
    this.members = this.members.filter(
      (member) => member === this.followed || member.hinted || member.misses < REFUTING_SCANS,
    );
  }

  private doubt(): void {
    this.established = false;
    this.trustedViews = 0;
  }

  /** What the present view alone says for the robot being at this place rather than off the map. */
  private standing(hypothesis: Hypothesis): number {
    let rival = this.bestView - this.unlistedGap;
    for (const other of this.members) if (other !== hypothesis) rival = Math.max(rival, other.view);
    const { view, score, fit } = hypothesis;
    return fit ? breadthOf(fit) * (view - rival + EXCELLENCE_WEIGHT * excellenceOf(score)) : 0;
  }

  private merge(): void {
    const kept: Hypothesis[] = [];
    for (const member of this.members.toSorted((a, b) => a.misses - b.misses || b.sightings - a.sightings)) {
      const twin = kept.find(
        (other) => other.filter.stamp === member.filter.stamp && isSamePlace(other.pose, member.pose),
      );
      if (!twin) {
        kept.push(member);
        continue;
      }
      twin.past = Math.max(twin.past, member.past);
      twin.pastOnMap = Math.max(twin.pastOnMap, member.pastOnMap);
      twin.hinted ||= member.hinted;
      if (member === this.followed) this.followed = twin;
    }
    this.members = kept;
  }

  private prune(): void {
    const ranked = this.members.sort((a, b) => b.evidence - a.evidence);
    const best = this.bestView;
    this.members = ranked.filter((member, rank) => {
      if (member === this.followed || member.hinted) return true;
      if (rank < this.capacity && ranked[0].evidence - member.evidence < DROPPED_DEFICIT) return true;
      this.unlistedGap = Math.min(this.unlistedGap, best - member.view);
      this.unlistedPast = Math.max(this.unlistedPast, member.evidence - best + this.unlistedGap);
      return false;
    });
  }
}
