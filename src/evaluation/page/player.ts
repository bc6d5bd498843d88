// The time slider, stepping and playing.
import { COLOURS, confidenceColour } from './colours.js';
import type { Frame, ReportData } from './data.js';
import { byId, contextOf } from './dom.js';
import { clock, count } from './units.js';

const STEP_OF_KEY: Partial<Record<string, number>> = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

export class Player {
  private readonly slider = byId<HTMLInputElement>('slider');
  private index = 0;
  private seconds = 0;
  private animation?: number;

  constructor(
    private readonly data: ReportData,
    private readonly show: (frame: Frame, seconds: number) => void,
  ) {
    const { slider } = this;
    slider.max = String(data.metrics.seconds);
    slider.oninput = () => this.seek(slider.valueAsNumber);
    byId('player').onkeydown = (event) => {
      const step = STEP_OF_KEY[event.key];
      if (!step || event.target === byId('speed')) return;
      event.preventDefault();
      this.step(step);
    };
    byId('back').onclick = () => this.step(-1);
    byId('forward').onclick = () => this.step(1);
    byId('play').onclick = () => (this.animation === undefined ? this.play() : this.pause());
    this.paintStrip();
    if (data.thinning.stride > 1) this.showThinning();
  }

  /** Shows the scan nearest in time. */
  seek(wanted: number): void {
    const { frames, metrics } = this.data;
    const seconds = Math.min(metrics.seconds, Math.max(0, wanted));
    const gap = (index: number): number => Math.abs(frames[index].seconds - seconds);
    if (frames.length > 0)
      this.go(
        frames.reduce((best, _, index) => (gap(index) < gap(best) ? index : best), 0),
        seconds,
      );
  }

  goToScan(scan: number): void {
    this.goToFrame(this.data.frames.findIndex((frame) => frame.scan === scan));
  }

  pause(): void {
    cancelAnimationFrame(this.animation ?? 0);
    this.animation = undefined;
    byId('play').textContent = 'Play';
  }

  private step(frames: number): void {
    this.pause();
    this.goToFrame(this.index + frames);
  }

  private goToFrame(index: number): void {
    if (this.data.frames[index]) this.go(index, this.data.frames[index].seconds);
  }

  private play(): void {
    const end = this.data.metrics.seconds;
    if (this.seconds >= end) this.seek(0);
    let lastMs = performance.now();
    const tick = (): void => {
      const nowMs = performance.now();
      this.seek(this.seconds + (Number(byId<HTMLSelectElement>('speed').value) * (nowMs - lastMs)) / 1000);
      lastMs = nowMs;
      if (this.seconds < end) this.animation = requestAnimationFrame(tick);
      else this.pause();
    };
    byId('play').textContent = 'Pause';
    tick();
  }

  private go(index: number, seconds: number): void {
    const frame = this.data.frames[index];
    [this.index, this.seconds, this.slider.valueAsNumber] = [index, seconds, seconds];
    byId('time').textContent = clock(frame.seconds);
    byId('time').title = `stamp ${frame.stamp.toFixed(6)}`;
    const { scans, stride } = this.data.thinning;
    byId('scan').textContent = `Scan ${count(frame.scan + 1)} of ${count(scans)}`;
    if (stride > 1)
      byId('kept').textContent = this.isWholeAt(index)
        ? 'Every scan is kept here.'
        : `Thinned here to about 1 scan in ${stride}.`;
    this.show(frame, seconds);
  }

  /** Whether the scans on both sides of a frame are in the page. */
  private isWholeAt(index: number): boolean {
    const { frames } = this.data;
    return [-1, 1].every((side) => !frames[index + side] || frames[index + side].scan === frames[index].scan + side);
  }

  private showThinning(): void {
    const { frames, metrics } = this.data;
    const marks = byId<HTMLCanvasElement>('marks');
    const pen = Object.assign(contextOf(marks), { fillStyle: COLOURS.ink });
    const column = (index: number): number => (marks.width * frames[index].seconds) / metrics.seconds;
    for (let index = 1; index < frames.length; index++) {
      if (!this.isWholeAt(index - 1) || !this.isWholeAt(index)) continue;
      const from = Math.floor(column(index - 1));
      pen.fillRect(from, 0, Math.max(2, Math.ceil(column(index)) - from), 1);
    }
    byId('marks-key').hidden = false;
  }

  /** The slider's track shows the confidence. The lowest are painted last, so a short loss shows in a long run. */
  private paintStrip(): void {
    const { timeline, metrics } = this.data;
    const strip = byId<HTMLCanvasElement>('strip');
    const pen = contextOf(strip);
    const column = (seconds = metrics.seconds): number => (strip.width * seconds) / metrics.seconds;
    const stretches = timeline.confidence.map((confidence, index) => ({ confidence: confidence ?? 0, index }));
    for (const { confidence, index } of stretches.sort((a, b) => b.confidence - a.confidence)) {
      const [from, to] = [Math.floor(column(timeline.seconds[index])), Math.ceil(column(timeline.seconds[index + 1]))];
      pen.fillStyle = confidenceColour(confidence);
      pen.fillRect(from, 0, Math.max(2, to - from), 1);
    }
  }
}
