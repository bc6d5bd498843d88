// The report's words and numbers.
import type { Accuracy, Metrics } from '../metrics.js';
import type { Statistics } from '../statistics.js';
import { COLOURS, CONFIDENCE_COLOURS } from './colours.js';
import type { Frame, ReportData } from './data.js';
import { byId, element, swatch } from './dom.js';
import { clock, count, fixed, length, milliseconds, percent } from './units.js';

const NONE = '–';
const STATISTICS = { median: 'Median', mean: 'Mean', rmse: 'RMSE', std: 'Std. dev.', max: 'Max' };

type Figure = [name: string, value: string, note: string, tone?: string];

const orNone = (value: number | null | undefined, format: (value: number) => string): string =>
  typeof value === 'number' ? format(value) : NONE;
const duration = (seconds: number): string => `${seconds.toFixed(1)} s`;
const errorFigure = (name: string, { ape }: Accuracy): Figure => [
  name,
  orNone(ape?.metres.median, length),
  `RMSE ${orNone(ape?.metres.rmse, length)}`,
];

function accuracyFigures({ accuracy, reference, other, medianFit }: Metrics): Figure[] {
  if (!accuracy || !reference?.scans) {
    const why = reference ? 'no reference pose is at a scan' : 'there is no reference';
    return [
      ['Median fit', orNone(medianFit, percent), 'of a scan lies on the map'],
      ['Error', NONE, why],
    ];
  }
  const wrong = accuracy.trustedButWrong;
  return [
    errorFigure('Median error', accuracy),
    ...(other?.accuracy ? [errorFigure('The other localizer', other.accuracy)] : []),
    ['Trusted but wrong', count(wrong), `of ${count(reference.scans)} scans checked`, wrong > 0 ? 'bad' : 'good'],
  ];
}

function headlineFigures(metrics: Metrics): Figure[] {
  const { trustedShare, trustedScans, scans, seconds, firstFixSeconds, recoveries, latencyMs } = metrics;
  const tone = trustedShare >= 0.9 ? 'good' : trustedShare >= 0.5 ? 'warn' : 'bad';
  const longest =
    recoveries.maxSeconds === null ? 'none needed' : `the longest took ${duration(recoveries.maxSeconds)}`;
  return [
    ['Trusted', percent(trustedShare), `${count(trustedScans)} of ${count(scans)} scans`, tone],
    ...accuracyFigures(metrics),
    ['First fix', orNone(firstFixSeconds, duration), `into a run of ${clock(seconds, 0)}`],
    ['Recoveries', count(recoveries.count), recoveries.endsLost ? 'the run ends untrusted' : longest],
    ['Median latency', orNone(latencyMs.p50, milliseconds), `99th percentile ${orNone(latencyMs.p99, milliseconds)}`],
  ];
}

function showAccuracy({ accuracy, reference, other }: Metrics): void {
  if (!accuracy?.ape || !reference) return;
  const row = (tag: string, cells: string[]): HTMLElement =>
    element('tr', '', ...cells.map((cell) => element(tag, '', cell)));
  const localizers: [string, Accuracy][] = [['scanlock', accuracy]];
  if (other?.accuracy) localizers.push([other.source, other.accuracy]);
  const measures = [
    ['Absolute error', 'ape'],
    ['Relative error, pose to pose', 'rpe'],
    ['Relative error, per metre', 'rpePerMetre'],
  ] as const;
  const rows = measures.flatMap(([measure, field]) =>
    localizers.flatMap(([name, { [field]: errors }]) => {
      const cell = (key: keyof Statistics): string =>
        errors ? `${length(errors.metres[key])}, ${errors.degrees[key].toFixed(2)}°` : NONE;
      const keys = Object.keys(STATISTICS) as (keyof Statistics)[];
      return row('td', [measure, name, count(errors?.pairs ?? 0), ...keys.map(cell)]);
    }),
  );
  const rights = localizers.map(([name, { right, ape }]) => `${name} ${count(right)} of ${count(ape?.pairs ?? 0)}`);
  const method = `${reference.pairing === 'nearest' ? 'Paired by stamp' : 'Interpolated'}, ${reference.alignment ? '' : 'not '}aligned${reference.planar ? ', in x, y and yaw' : ''}.`;
  byId('accuracy').hidden = false;
  byId('accuracy').append(
    element('h2', '', `Against ${reference.source}`),
    element('p', 'soft', `${method} Poses within 0.3 m and 5°: ${rights.join('; ')}.`),
    element('table', '', row('th', ['Measure', 'Localizer', 'Pairs', ...Object.values(STATISTICS)]), ...rows),
  );
}

function showLegend({ reference, other }: Metrics, stale: ReportData['stale']): void {
  const key = (colour: string, name: string): HTMLElement => element('span', '', swatch(colour), name);
  byId('legend').append(
    element('span', '', 'confidence 0', swatch(`linear-gradient(90deg, ${CONFIDENCE_COLOURS.join()})`, 'wide'), '100'),
    element('span', '', swatch('#fff', 'ring'), 'lost here'),
    key(COLOURS.scan, 'scan'),
    key(COLOURS.hypothesis, 'hypotheses'),
    ...(reference ? [key(COLOURS.referenceHalo, 'reference')] : []),
    ...(other ? [key(COLOURS.other, other.source)] : []),
    ...(stale ? [key(COLOURS.added, `seen but not mapped: ${stale.added.size}`)] : []),
    ...(stale ? [key(COLOURS.cleared, `mapped but seen through: ${stale.cleared.size}`)] : []),
  );
}

function showHealth(lines: ReportData['health']): void {
  lines.forEach(([heading, text], i) => {
    if (heading !== lines[i - 1]?.[0]) byId('findings').append(element('dt', 'soft', heading));
    byId('findings').append(element('dd', heading === 'Problem' ? 'bad' : '', text));
  });
}

export function showFigures({ title, details, metrics, health, stale }: ReportData): void {
  document.title = `${title} - scanlock`;
  byId('title').textContent = title;
  byId('details').textContent = details;
  for (const [name, value, note, tone = ''] of headlineFigures(metrics)) {
    const parts = [element('dt', '', name), element('dd', `value ${tone}`, value), element('dd', 'soft', note)];
    byId('figures').append(element('div', '', ...parts));
  }
  showHealth(health);
  showAccuracy(metrics);
  showLegend(metrics, stale);
}

export function showReadout({ state, confidence, fit, errorMetres, hypotheses, pose }: Frame): void {
  const facts = {
    confidence: String(confidence),
    fit: fit !== undefined && `${(100 * fit).toFixed(0)}%`,
    error: errorMetres !== undefined && length(errorMetres),
    hypotheses: (!pose || hypotheses.length > 1) && String(hypotheses.length),
    at: pose && `${fixed(pose.x, 2)}, ${fixed(pose.y, 2)}, ${fixed((pose.yaw * 180) / Math.PI, 0)}°`,
  };
  byId('readout').replaceChildren(
    element('span', `chip ${state}`, state),
    ...Object.entries(facts).flatMap(([name, value]) =>
      value ? element('span', '', element('span', 'soft', `${name} `), value) : [],
    ),
  );
}
