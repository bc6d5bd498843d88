import { MAX_PAST_LEAD } from './confidence.js';
import { type Hypothesis, isSamePlace } from './hypothesis.js';

/** A hypothesis this far behind says no more than the unlisted places do. */
const DROPPED_DEFICIT = MAX_PAST_LEAD - 0.1;

/**
 * The places in question, and one bound that stands for every other place on the map. Evidence counts once per new
 * view, so standing still for an hour separates nothing.
 */
export class HypothesisSet {
  /** Best first. */
  members: Hypothesis[] = [];
  /** The hypothesis that is, or last was, given as the pose. */
  followed: Hypothesis | undefined;
  /** What a place that turns up later inherits. */
  unlistedPast = 0;
  /** How far every unlisted place falls short of the best in the present view. Only a search can show that. */
  unlistedGap = 0;

  constructor(private readonly capacity: number) {}

  get leader(): Hypothesis | undefined {
    return this.members.at(0);
  }

  get bestView(): number {
    return this.members.reduce((best, { view }) => Math.max(best, view), -Infinity);
  }

  /** The evidence by which a hypothesis is ahead of every other place. */
  leadOf(hypothesis: Hypothesis): number {
    let rival = this.unlistedPast + this.bestView - this.unlistedGap;
    for (const other of this.members) if (other !== hypothesis) rival = Math.max(rival, other.evidence);
    return hypothesis.evidence - rival;
  }

  /** Adds a share of the present view to the past. */
  remember(viewShare: number): void {
    const best = this.bestView;
    for (const member of this.members) member.past += viewShare * (member.view - best);
    this.unlistedPast -= viewShare * this.unlistedGap;
  }

  /** Puts a hypothesis as far ahead as an unbroken track is. */
  favour(hypothesis: Hypothesis): void {
    hypothesis.past = MAX_PAST_LEAD;
    this.settle();
  }

  /** Takes away a hypothesis's advantage over places not yet listed. */
  forfeit(hypothesis: Hypothesis): void {
    this.unlistedPast = Math.max(this.unlistedPast, hypothesis.past);
    this.unlistedGap = 0;
  }

  /** Merges, ranks and prunes. */
  settle(): void {
    if (this.members.length > 1) this.merge();
    const top = this.members.reduce((best, { past }) => Math.max(best, past), this.unlistedPast);
    for (const member of this.members) member.past = Math.max(-MAX_PAST_LEAD, member.past - top);
    this.unlistedPast = Math.max(-MAX_PAST_LEAD, this.unlistedPast - top);
    if (this.members.length > 1) this.prune();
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
