// Error, confidence and latency over time. The charts zoom together, and a click goes to that time.
import uPlot from 'uplot';
import { COLOURS } from './colours.js';
import type { Column, ReportData } from './data.js';
import { byId, element, swatch } from './dom.js';
import { listenForGestures, TAP_PIXELS } from './gestures.js';
import { clock, length, milliseconds } from './units.js';

const AXIS: uPlot.Axis = {
  stroke: COLOURS.soft,
  font: '11px system-ui, sans-serif',
  grid: { stroke: COLOURS.grid, width: 1 },
  ticks: { show: false },
  gap: 4,
};
const TIME_STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 18000, 86400];
const LEAST_ZOOM_SECONDS = 0.5;
/** A spike is too thin to hit. */
const SNAP_PIXELS = 4;

interface Line {
  readonly name: string;
  readonly colour: string;
  readonly values: Column;
  /** Whether to bridge missing values, as for a localizer that speaks only now and then. */
  readonly spanGaps?: boolean;
}

interface Chart {
  readonly title: string;
  readonly seconds: number[];
  readonly lines: Line[];
  readonly format: (value: number) => string;
  /** The least value of a logarithmic axis, and how its powers of ten read. */
  readonly log?: { readonly least: number; readonly label: (value: number) => string };
  /** Of an axis from 0 to 100. */
  readonly marks?: number[];
  /** Whether a click goes to the highest value near it. */
  readonly snaps?: boolean;
}

function runningMedian(values: Column): Column {
  const reach = Math.min(25, Math.floor(values.length / 50));
  return values.map((_, index) => {
    const window = Float64Array.from(values.slice(Math.max(0, index - reach), index + reach + 1), Number).sort();
    return window[window.length >> 1];
  });
}

function chartsOf({ metrics: { reference, other }, timeline, errors, trustedConfidence }: ReportData): Chart[] {
  const error: Chart = {
    title: reference ? 'Position error' : `Distance to ${other?.source}`,
    seconds: errors.seconds,
    lines: [{ name: reference ? 'scanlock' : 'distance', colour: COLOURS.ours, values: errors.ours }],
    format: length,
    snaps: true,
    log: { least: 1e-4, label: (m) => (m >= 1 ? `${m} m` : m >= 0.01 ? `${100 * m} cm` : `${1000 * m} mm`) },
  };
  if (reference && other)
    error.lines.push({ name: other.source, colour: COLOURS.other, values: errors.other, spanGaps: true });
  const confidence: Chart = {
    title: 'Confidence and fit',
    seconds: timeline.seconds,
    lines: [
      { name: 'fit, %', colour: COLOURS.referenceHalo, values: timeline.fit.map((share) => share && 100 * share) },
      { name: 'confidence', colour: COLOURS.trusted, values: timeline.confidence },
    ],
    format: (value) => value.toFixed(0),
    marks: [0, trustedConfidence, 100],
  };
  const latency: Chart = {
    title: 'Latency',
    seconds: timeline.seconds,
    lines: [
      { name: 'per scan', colour: COLOURS.referenceHalo, values: timeline.ms },
      { name: 'running median', colour: COLOURS.ink, values: runningMedian(timeline.ms) },
    ],
    format: milliseconds,
    log: { least: 0.01, label: (ms) => `${ms} ms` },
  };
  return [...(errors.seconds.length > 0 ? [error] : []), confidence, latency];
}

function valueAxis({ log, marks }: Chart): { scale: uPlot.Scale; axis: uPlot.Axis } {
  if (!log) return { scale: { range: [0, 104] }, axis: { splits: marks } };
  const decades = (low: number, high: number): number[] => {
    const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
    return Array.from({ length: Math.max(2, last - first + 1) }, (_, i) => Number(`1e${first + i}`));
  };
  const range = (_: uPlot, low: number | null, high: number | null): uPlot.Range.MinMax => {
    const powers = decades(low ?? 1, high ?? 1);
    return [powers[0], powers[powers.length - 1]];
  };
  return {
    scale: { distr: 3, range },
    axis: {
      splits: (_, __, low, high) => decades(low, high),
      filter: (_, splits) => splits,
      values: (_, splits) => splits.map(log.label),
    },
  };
}

/** The values that no line reaches, which would not show without a dot. */
const loneIndices = (values: Column): number[] =>
  values.flatMap((value, i) => (value !== null && (values[i - 1] ?? values[i + 1] ?? null) === null ? i : []));

function secondsClicked(plot: uPlot, { seconds, lines, snaps }: Chart, left: number): number {
  const [from, clicked, to] = [-SNAP_PIXELS, 0, SNAP_PIXELS].map((pixels) => plot.posToVal(left + pixels, 'x'));
  let best = { seconds: clicked, value: -Infinity };
  lines[0].values.forEach((value, i) => {
    if (snaps && value !== null && value > best.value && seconds[i] >= from && seconds[i] <= to)
      best = { seconds: seconds[i], value };
  });
  return best.seconds;
}

export class Charts {
  private readonly box = byId('charts');
  private readonly plots: { plot: uPlot; playhead: HTMLElement }[] = [];
  private readonly duration: number;
  private seconds = 0;

  constructor(
    data: ReportData,
    private readonly seek: (seconds: number) => void,
  ) {
    this.box.title = 'Click to go to a time, and drag to zoom';
    const charts = chartsOf(data);
    this.duration = Math.max(data.metrics.seconds, 0.1);
    byId('whole-run').onclick = () => this.zoom(0, this.duration);
    this.box.ondblclick = () => this.zoom(0, this.duration);
    for (const chart of charts) this.add(chart);
    const resize = (): void => {
      const height = Math.round(Math.max(270, Math.min(600, 0.5 * innerHeight)) / charts.length) - 20;
      for (const { plot } of this.plots) plot.setSize({ width: this.box.clientWidth - 24, height });
    };
    addEventListener('resize', resize);
    resize();
  }

  show(seconds: number): void {
    this.seconds = seconds;
    for (const { plot, playhead } of this.plots) {
      const { min, max } = plot.scales.x;
      const share = (seconds - (min ?? 0)) / ((max ?? 1) - (min ?? 0));
      playhead.hidden = share < 0 || share > 1;
      playhead.style.left = `${100 * share}%`;
    }
  }

  /** Shows a stretch of the run in every chart. */
  private zoom(from: number, to: number): void {
    const span = Math.min(this.duration, Math.max(LEAST_ZOOM_SECONDS, to - from));
    const min = Math.min(this.duration - span, Math.max(0, (from + to - span) / 2));
    for (const { plot } of this.plots) plot.setScale('x', { min, max: min + span });
    byId('whole-run').hidden = span === this.duration;
  }

  private listen(plot: uPlot, chart: Chart): void {
    const stretch = (factor: number, fromLeft: number, toLeft: number): void => {
      const lefts = [0, plot.over.clientWidth].map((edge) => fromLeft + (edge - toLeft) / factor);
      this.zoom(plot.posToVal(lefts[0], 'x'), plot.posToVal(lefts[1], 'x'));
    };
    listenForGestures(plot.over, {
      tap: ([left]) => this.seek(secondsClicked(plot, chart, left)),
      drag: ([from], [to], pointerType) => pointerType === 'touch' && stretch(1, from, to),
      pinch: (factor, [from], [to]) => stretch(factor, from, to),
    });
  }

  private zoomToSelection(plot: uPlot): void {
    const { left, width } = plot.select;
    if (width >= TAP_PIXELS) this.zoom(plot.posToVal(left, 'x'), plot.posToVal(left + width, 'x'));
    for (const each of this.plots) each.plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  }

  private add(chart: Chart): void {
    const { title, seconds, lines, format, log } = chart;
    const readouts = lines.map(() => element('b', ''));
    const keys = lines.map(({ name, colour }, i) => element('span', 'soft', swatch(colour), name, readouts[i]));
    this.box.append(element('div', 'heading', element('h2', '', title), ...keys));
    const showValues = ({ cursor: { idx } }: uPlot): void =>
      lines.forEach(({ values }, i) => {
        const value = values[idx ?? -1] ?? null;
        readouts[i].textContent = value === null ? '' : ` ${format(value)}`;
      });
    const { scale, axis } = valueAxis(chart);
    const options: uPlot.Options = {
      width: 400,
      height: 100,
      padding: [8, 14, 0, 0],
      legend: { show: false },
      cursor: {
        y: false,
        sync: { key: 'time', filters: { pub: (type) => type === 'mousemove' || type === 'mouseleave' } },
        drag: { setScale: false, dist: TAP_PIXELS },
        bind: { dblclick: () => null },
      },
      scales: {
        x: { time: false, auto: false, min: 0, max: this.duration },
        y: scale,
      },
      axes: [
        {
          ...AXIS,
          size: 22,
          gap: 7,
          space: 60,
          incrs: TIME_STEPS,
          values: (_, splits, __, ___, step) => splits.map((at) => clock(at, step < 1 ? 1 : 0)),
        },
        { ...AXIS, size: 56, ...axis },
      ],
      series: [
        {},
        ...lines.map(({ colour, spanGaps, values }) => ({
          stroke: colour,
          width: 1.25,
          spanGaps,
          points: {
            size: 4,
            fill: colour,
            filter: spanGaps ? null : (_: uPlot, __: number, all: boolean) => (all ? null : loneIndices(values)),
          },
        })),
      ],
      hooks: {
        setCursor: [showValues],
        setSelect: [(plot) => this.zoomToSelection(plot)],
        draw: [() => this.show(this.seconds)],
      },
    };
    const columns = lines.map(({ values }) =>
      values.map((value) => (log && value !== null ? Math.max(log.least, value) : value)),
    );
    const plot = new uPlot(options, [seconds, ...columns], this.box);
    this.listen(plot, chart);
    this.plots.push({ plot, playhead: plot.over.appendChild(element('div', 'playhead')) });
  }
}
