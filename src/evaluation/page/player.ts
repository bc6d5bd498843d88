// The time slider, and playing.
import { confidenceColour } from './colours.js';
import type { Frame, ReportData } from './data.js';
import { byId, contextOf } from './dom.js';
import { clock } from './units.js';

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
    slider.onkeydown = (event) => {
      const step = STEP_OF_KEY[event.key];
      if (!step) return;
      event.preventDefault();
      if (data.frames[this.index + step]) this.go(this.index + step, data.frames[this.index + step].seconds);
    };
    byId('play').onclick = () => (this.animation === undefined ? this.play() : this.pause());
    this.paintStrip();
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

  pause(): void {
    cancelAnimationFrame(this.animation ?? 0);
    this.animation = undefined;
    byId('play').textContent = 'Play';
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
    this.show(frame, seconds);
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
