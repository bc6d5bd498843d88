import { MAX_PAST_LEAD, TRUSTED_LEAD } from './confidence.js';

/** A fall in a track's evidence that a kidnapping may explain. */
const SUSPECT_DROP = 0.3;
/** How long a suspect track stays trusted while its check is under way. */
const GRACE_SECONDS = 0.4;
const USUAL_SECONDS = 2;

const AUDIT_SECONDS = 2;
const RETRY_SECONDS = 1;
const URGENT_SECONDS = 0.15;
const RETRY_VIEWS = 0.25;

/** Decides when the whole map is searched: often while the place is in question, now and then as a check on a track. */
export class SearchSchedule {
  /** How far the robot has moved since the last search began. */
  viewsSince = 0;
  private lastStamp = -Infinity;
  private usual: { stamp: number; view: number } | undefined;
  private suspectSince: number | undefined;

  /** Notes the leader's evidence for one scan. */
  watch(stamp: number, view: number, viewShare: number): void {
    this.viewsSince += viewShare;
    const usual = (this.usual ??= { stamp, view });
    if (usual.view - view > SUSPECT_DROP) this.suspectSince ??= stamp;
    usual.view += (view - usual.view) * (view > usual.view ? 0.5 : Math.min(1, (stamp - usual.stamp) / USUAL_SECONDS));
    usual.stamp = stamp;
  }

  /** Whether a sudden fall in fit has gone unchecked for too long to drive on. */
  isOverdue(stamp: number): boolean {
    return this.suspectSince !== undefined && stamp - this.suspectSince > GRACE_SECONDS;
  }

  /** `pastLead` is the trusted track's lead over unlisted places, if there is such a track. */
  isDue(stamp: number, pastLead: number | undefined): boolean {
    const waited = stamp - this.lastStamp;
    if (waited < URGENT_SECONDS) return false;
    if (this.suspectSince !== undefined) return true;
    if (pastLead !== undefined && pastLead > (MAX_PAST_LEAD + TRUSTED_LEAD) / 2) return waited >= AUDIT_SECONDS;
    return waited >= RETRY_SECONDS || this.viewsSince >= RETRY_VIEWS;
  }

  hurry(): void {
    this.lastStamp = -Infinity;
  }

  started(stamp: number): void {
    this.lastStamp = stamp;
    this.viewsSince = 0;
  }

  /** A search of the scan at `stamp` has answered. */
  answered(stamp: number): void {
    if (this.suspectSince === undefined || this.suspectSince > stamp) return;
    this.suspectSince = undefined;
    this.usual = undefined;
  }
}
