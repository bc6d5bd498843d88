// The report's script. It runs in the browser, where only this folder and uPlot can be imported, types aside.
import { Charts } from './charts.js';
import type { ReportData } from './data.js';
import { byId, element } from './dom.js';
import { showFigures, showReadout } from './figures.js';
import { MapView } from './map-view.js';
import { Player } from './player.js';
import { clock, count } from './units.js';

const data = JSON.parse(byId('data').textContent) as ReportData;
const { events, eventsLeftOut } = data;

function seek(seconds: number): void {
  player.pause();
  player.seek(seconds);
}

let clicked = -1;
const buttons = events.map(({ seconds, kind, message }, index) => {
  const button = element(
    'button',
    '',
    element('span', 'soft', clock(seconds)),
    element('span', `chip ${kind}`, kind),
    message,
  );
  button.onclick = () => {
    clicked = index;
    seek(seconds);
  };
  byId('events').append(element('li', '', button));
  return button;
});
byId('events-title').textContent =
  `Events (${count(events.length)}${eventsLeftOut > 0 ? `, and ${count(eventsLeftOut)} not listed` : ''})`;

/** Marks the newest event by then or, of several at one time, the one that was clicked. */
function markEvent(now: number): void {
  const newest = events.findLastIndex(({ seconds }) => seconds <= now + 1e-3);
  const marked = events[clicked]?.seconds === events[newest]?.seconds ? clicked : newest;
  byId('events').querySelector('[aria-current]')?.removeAttribute('aria-current');
  buttons[marked]?.setAttribute('aria-current', 'true');
}

showFigures(data);
const map = new MapView(data, seek);
const charts = new Charts(data, seek);
const player = new Player(data, (frame, seconds) => {
  map.show(frame);
  charts.show(seconds);
  showReadout(frame);
  markEvent(seconds);
});
seek(data.metrics.firstFixSeconds ?? 0);
