import { countLeading } from '../../geometry/scalars.js';
import type { PosePair } from '../alignment.js';
import { hasEstimate, isTrustedButWrong, type Moment } from '../comparison.js';
import type { ReportData, ReportEvent } from '../page/data.js';
import { length } from '../page/units.js';
import { errorOf } from '../pose-error.js';
import { type Trace, usedScans } from '../trace.js';
import { worstMoments } from './worst-errors.js';

/** For each kind, so that a chattering sensor can't crowd out a loss. */
const MAX_OF_A_KIND = 250;
const MAX_MESSAGE_LENGTH = 500;
const ROUNDING_SECONDS = 1e-6;

function distanceInWords(pair: PosePair): string {
  const { metres, degrees } = errorOf(pair);
  return `${length(metres)} and ${degrees.toFixed(1)}° from the reference`;
}

export class EventList {
  private readonly events: ReportEvent[] = [];
  private readonly counts = new Map<string, number>();
  private eventsLeftOut = 0;

  /** `scan` is the earliest that it can be about. */
  add({ scan, seconds, kind, message }: ReportEvent): void {
    const count = this.counts.get(kind) ?? 0;
    this.counts.set(kind, count + 1);
    if (count >= MAX_OF_A_KIND) this.eventsLeftOut++;
    else this.events.push({ scan, seconds, kind, message: message.slice(0, MAX_MESSAGE_LENGTH) });
  }

  addErrors(moments: readonly Moment[]): void {
    const add = (moment: Moment & PosePair, kind: string, opening: string): void =>
      this.add({ ...moment, kind, message: `${opening} ${distanceInWords(moment)}.` });
    moments.forEach((moment, i) => {
      if (hasEstimate(moment) && isTrustedButWrong(moment) && !(i > 0 && isTrustedButWrong(moments[i - 1])))
        add(moment, 'wrong', 'Trusted, but');
    });
    for (const moment of worstMoments(moments, 'metres', 1)) add(moment, 'worst', 'The largest error in position:');
    for (const moment of worstMoments(moments, 'degrees', 1)) add(moment, 'worst angle', 'The largest error in angle:');
  }

  /** Each event gets the first scan from its time on, or else the last. */
  finish(trace: Trace): Pick<ReportData, 'events' | 'eventsLeftOut'> {
    const scanSeconds = Array.from(usedScans(trace), ([, { seconds }]) => seconds);
    const events = this.events.map((event) => {
      const first = countLeading(scanSeconds.length, (scan) => scanSeconds[scan] < event.seconds - ROUNDING_SECONDS);
      return { ...event, scan: Math.min(Math.max(event.scan, first), scanSeconds.length - 1) };
    });
    return { events: events.sort((a, b) => a.scan - b.scan), eventsLeftOut: this.eventsLeftOut };
  }
}
