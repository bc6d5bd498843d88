// The list of events, in which the current one is lit and kept in view.
import type { ReportData, ReportEvent } from './data.js';
import { byId, element } from './dom.js';
import { clock, count } from './units.js';

export class EventLog {
  private readonly list = byId('events');
  private readonly buttons: HTMLElement[];
  private clicked = -1;
  private lit?: HTMLElement;

  constructor(
    private readonly data: ReportData,
    go: (event: ReportEvent) => void,
  ) {
    const { events, eventsLeftOut } = data;
    this.buttons = events.map((event, index) => {
      const { seconds, kind, message } = event;
      const button = element(
        'button',
        '',
        element('span', 'soft', clock(seconds)),
        element('span', `chip ${kind}`, kind),
        message,
      );
      button.onclick = () => {
        this.clicked = index;
        go(event);
      };
      this.list.append(element('li', '', button));
      return button;
    });
    const rest = eventsLeftOut > 0 ? `, and ${count(eventsLeftOut)} not listed` : '';
    byId('events-title').textContent = `Events (${count(events.length)}${rest})`;
    const worst = this.buttons[events.findIndex(({ kind }) => kind === 'worst')];
    byId('worst').hidden = !worst;
    byId('worst').onclick = () => worst.click();
  }

  /** Lights the newest event by that scan or, of several at one scan, the one that was clicked. */
  show(scan: number): void {
    const { events } = this.data;
    const newest = events.findLastIndex((event) => event.scan <= scan);
    const button = this.buttons[events[this.clicked]?.scan === events[newest]?.scan ? this.clicked : newest];
    if (button === this.lit) return;
    this.lit?.removeAttribute('aria-current');
    this.lit = button;
    button?.setAttribute('aria-current', 'true');
    if (button) this.scrollTo(button);
  }

  /** scrollIntoView would move the page too, which on a phone takes the map away. */
  private scrollTo(button: HTMLElement): void {
    const [outer, inner] = [this.list, button].map((each) => each.getBoundingClientRect());
    if (inner.top >= outer.top && inner.bottom <= outer.bottom) return;
    this.list.scrollTop += inner.top - outer.top - Math.max(0, outer.height - inner.height) / 2;
  }
}
