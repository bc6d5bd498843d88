import { hasEstimate, isTrustedButWrong, type Moment } from '../comparison.js';
import type { ReportData, ReportEvent } from '../page/data.js';
import { length } from '../page/units.js';
import { errorOf } from '../pose-error.js';

/** For each kind, so that a chattering sensor can't crowd out a loss. */
const MAX_OF_A_KIND = 250;
const MAX_MESSAGE_LENGTH = 500;

export class EventList {
  private readonly events: ReportEvent[] = [];
  private readonly counts = new Map<string, number>();
  private eventsLeftOut = 0;

  add({ seconds, kind, message }: ReportEvent): void {
    const count = this.counts.get(kind) ?? 0;
    this.counts.set(kind, count + 1);
    if (count >= MAX_OF_A_KIND) this.eventsLeftOut++;
    else this.events.push({ seconds, kind, message: message.slice(0, MAX_MESSAGE_LENGTH) });
  }

  addWrongStretches(moments: readonly Moment[]): void {
    moments.forEach((moment, i) => {
      if (!hasEstimate(moment) || !isTrustedButWrong(moment) || (i > 0 && isTrustedButWrong(moments[i - 1]))) return;
      const { metres, degrees } = errorOf(moment);
      const message = `Trusted, but ${length(metres)} and ${degrees.toFixed(0)}° from the reference.`;
      this.add({ seconds: moment.seconds, kind: 'wrong', message });
    });
  }

  finish(): Pick<ReportData, 'events' | 'eventsLeftOut'> {
    return { events: this.events.toSorted((a, b) => a.seconds - b.seconds), eventsLeftOut: this.eventsLeftOut };
  }
}
