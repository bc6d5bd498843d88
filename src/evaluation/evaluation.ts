// Watches a run, and writes metrics.json and report.html.
import { writeFileSync } from 'node:fs';
import { InputError } from '../errors.js';
import { writingTo } from '../formats/writing.js';
import { TRUSTED_CONFIDENCE } from '../localizer/types.js';
import type { MapSource } from '../map/map-source.js';
import type { ScanRecord } from '../nodes/localizer/localizer-ports.js';
import type { RecorderFactory } from '../runtime/recording/recording.js';
import { compare } from './comparison.js';
import { metricsOf, type RunMetrics } from './metrics.js';
import { EventList } from './report/event-list.js';
import { FrameStore } from './report/frame-store.js';
import { reportHtml } from './report/html.js';
import { pictureOf } from './report/map-picture.js';
import { seriesOf } from './report/series.js';
import { StaleSample } from './report/stale-layer.js';
import { RunClock } from './run-clock.js';
import { healthInWords, HealthLog, type KnownHealth } from './run-health.js';
import { Trace } from './trace.js';
import type { Trajectory } from './trajectory.js';

export interface EvaluationOptions {
  readonly title: string;
  /** What was run on what, for the report's heading. */
  readonly details: string;
  /** Called after the run, so that the map is not held twice meanwhile. */
  readonly mapSource: () => Promise<MapSource>;
  /** Read after the run. */
  readonly poses: { readonly reference?: Trajectory; readonly other?: Trajectory };
  readonly align?: boolean;
  readonly health: KnownHealth;
}

export class Evaluation {
  private readonly clock = new RunClock();
  private readonly trace = new Trace();
  private readonly frames = new FrameStore();
  private readonly stale = new StaleSample();
  private readonly events = new EventList();
  private relocatedSinceScan = false;
  private result?: RunMetrics;
  private readonly stamps = { first: NaN, last: NaN };
  private readonly health: HealthLog;

  constructor(private readonly options: EvaluationOptions) {
    this.health = new HealthLog(options.health);
  }

  readonly recorder: RecorderFactory = (folder) => {
    const paths = { metrics: folder.stage('metrics.json'), report: folder.stage('report.html') };
    return {
      scan: (record) => this.onScan(record),
      event: ({ stamp, kind, message }) => {
        this.relocatedSinceScan ||= kind === 'relocated';
        this.note(stamp, kind, message);
      },
      health: (health) => this.health.update(health),
      finish: async () => {
        const report = await this.conclude().finally(() => {
          this.trace.close();
          this.frames.close();
        });
        writingTo(folder.path, () => {
          writeFileSync(paths.metrics, `${JSON.stringify(this.metrics, null, 2)}\n`);
          writeFileSync(paths.report, report);
        });
      },
    };
  };

  get metrics(): RunMetrics {
    if (!this.result) throw new Error('the run has not finished');
    return this.result;
  }

  /** Lists something in the report, such as what only a simulator knows. */
  note(stamp: number, kind: string, message: string): void {
    this.events.add({ scan: this.frames.length, seconds: this.clock.secondsAt(stamp), kind, message });
  }

  /** Throws if every scan was skipped. */
  checkScans(): void {
    const { scans, latencyMs, health } = this.metrics;
    if (latencyMs.max !== null) return;
    const causes = health.problems.map(({ message }) => ` ${message}`).join('');
    throw new InputError(`${this.options.title}: none of its ${scans} scans could be used.${causes}`);
  }

  /** Throws if the reference could not be held against any scan. */
  checkReference(): void {
    const { reference } = this.options.poses;
    if (!reference || this.metrics.reference?.scans) return;
    if (reference.length === 0) throw new InputError(`${reference.source}: the bag has no such poses`);
    const span = (first: number, last: number): string => `${first.toFixed(2)} to ${last.toFixed(2)} s`;
    const [theirs, ours] = [
      span(reference.at(0).stamp, reference.at(reference.length - 1).stamp),
      span(this.stamps.first, this.stamps.last),
    ];
    throw new InputError(`${reference.source}: none of its stamps (${theirs}) is that of a scan (${ours})`);
  }

  private onScan(record: ScanRecord): void {
    const { stamp, ms, sweep, estimate } = record;
    const seconds = this.clock.advance(record);
    if (this.trace.length === 0) this.stamps.first = stamp;
    this.stamps.last = stamp;
    this.trace.add({
      stamp,
      seconds,
      ms,
      confidence: estimate.confidence,
      fit: estimate.fit?.onSurface ?? NaN,
      used: sweep !== undefined,
      relocated: this.relocatedSinceScan,
      pose: estimate.motion?.mapFromBase,
    });
    this.health.addScan(record, seconds);
    this.stale.offer(record);
    this.frames.add(record, seconds);
    this.relocatedSinceScan = false;
  }

  private async conclude(): Promise<string> {
    const { title, details, mapSource, poses, align } = this.options;
    const { reference, other } = poses;
    const { trace } = this;
    const map = await mapSource();
    const planar = map.kind === 'grid';
    const comparison = reference && compare(trace, { reference, other, align, planar });
    const metrics = (this.result = { ...metricsOf(trace, comparison, other?.source), health: this.health.finish() });
    this.events.addErrors(comparison?.moments ?? []);
    const listed = this.events.finish(trace);
    const run = { trace, comparison, reference, other, planar };
    const picture = pictureOf(map);
    return reportHtml({
      title,
      details,
      metrics,
      health: healthInWords(metrics.health),
      trustedConfidence: TRUSTED_CONFIDENCE,
      map: picture,
      stale: await this.stale.finish(map, picture),
      ...seriesOf(run),
      ...this.frames.finish(run, listed.events),
      ...listed,
    });
  }
}
