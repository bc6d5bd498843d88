// The report's script. It runs in the browser, where only this folder and uPlot can be imported, types aside.
import { Charts } from './charts.js';
import type { ReportData } from './data.js';
import { byId } from './dom.js';
import { EventLog } from './event-log.js';
import { showFigures, showReadout } from './figures.js';
import { MapView } from './map-view.js';
import { Player } from './player.js';

const data = JSON.parse(byId('data').textContent) as ReportData;

function jump(move: () => void): void {
  player.pause();
  move();
  map.reveal();
}
const jumpToTime = (seconds: number): void => jump(() => player.seek(seconds));

showFigures(data);
const map = new MapView(data, jumpToTime);
const charts = new Charts(data, jumpToTime);
const log = new EventLog(data, ({ scan }) => jump(() => player.goToScan(scan)));
const player = new Player(data, (frame, seconds) => {
  map.show(frame);
  charts.show(seconds);
  showReadout(frame);
  log.show(frame.scan);
});
player.seek(data.metrics.firstFixSeconds ?? 0);
