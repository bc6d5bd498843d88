// What metrics.json holds. docs/evaluating.md defines each field. Null stands for what never happened.
import type { Pose } from '../geometry/pose.js';
import { TRUSTED_CONFIDENCE } from '../localizer/types.js';
import { type Comparison, hasEstimate, isRight, isTrustedButWrong, isWrong, type Moment } from './comparison.js';
import { absoluteError, type ErrorStatistics, everyMetres, relativeError } from './pose-error.js';
import type { RunHealth } from './run-health.js';
import { quantile } from './statistics.js';
import type { Trace } from './trace.js';

export interface Accuracy {
  readonly ape: ErrorStatistics | null;
  readonly rpe: ErrorStatistics | null;
  readonly rpePerMetre: ErrorStatistics | null;
  readonly right: number;
  readonly wrong: number;
}

export interface Metrics {
  readonly version: 1;
  readonly scans: number;
  readonly seconds: number;
  readonly trustedScans: number;
  readonly trustedShare: number;
  readonly firstFixSeconds: number | null;
  readonly recoveries: { count: number; meanSeconds: number | null; maxSeconds: number | null; endsLost: boolean };
  readonly medianFit: number | null;
  readonly latencyMs: Record<'p50' | 'p90' | 'p95' | 'p99' | 'max', number | null>;
  readonly reference:
    (Pick<Comparison, 'source' | 'pairing' | 'planar'> & { scans: number; alignment: Pose | null }) | null;
  readonly accuracy: (Accuracy & { readonly trustedButWrong: number }) | null;
  readonly other: { readonly source: string; readonly accuracy: Accuracy | null } | null;
}

export type RunMetrics = Metrics & { readonly health: RunHealth };

function accuracyOf(moments: readonly Moment[]): Accuracy {
  const pairs = moments.filter(hasEstimate);
  return {
    ape: absoluteError(pairs),
    rpe: relativeError(pairs),
    rpePerMetre: relativeError(everyMetres(pairs, 1)),
    right: pairs.filter(isRight).length,
    wrong: pairs.filter(isWrong).length,
  };
}

function trustOf(
  trace: Trace,
): Omit<Metrics, 'version' | 'medianFit' | 'latencyMs' | 'reference' | 'accuracy' | 'other'> {
  let [seconds, trustedScans, count, totalSeconds, maxSeconds] = [0, 0, 0, 0, 0];
  let firstFixSeconds: number | null = null;
  let lostSince: number | undefined;
  for (const row of trace) {
    const trusted = row.confidence >= TRUSTED_CONFIDENCE;
    ({ seconds } = row);
    if (trusted) trustedScans++;
    if (!row.used) continue;
    if (firstFixSeconds !== null && (!trusted || row.relocated)) lostSince ??= seconds;
    if (!trusted) continue;
    firstFixSeconds ??= seconds;
    if (lostSince === undefined) continue;
    count++;
    totalSeconds += seconds - lostSince;
    maxSeconds = Math.max(maxSeconds, seconds - lostSince);
    lostSince = undefined;
  }
  const recoveries = {
    count,
    meanSeconds: count > 0 ? totalSeconds / count : null,
    maxSeconds: count > 0 ? maxSeconds : null,
    endsLost: lostSince !== undefined || firstFixSeconds === null,
  };
  const trustedShare = trustedScans / Math.max(1, trace.length);
  return { scans: trace.length, seconds, trustedScans, trustedShare, firstFixSeconds, recoveries };
}

/** Over the scans that were used. */
function quantilesOf(trace: Trace, field: 'ms' | 'fit', shares: number[]): (number | null)[] {
  const values = new Float32Array(trace.length);
  let count = 0;
  for (const row of trace) if (row.used && !Number.isNaN(row[field])) values[count++] = row[field];
  const sorted = values.subarray(0, count).sort();
  return shares.map((share) => (count > 0 ? quantile(sorted, share) : null));
}

export function metricsOf(trace: Trace, comparison?: Comparison, otherSource?: string): Metrics {
  const [p50, p90, p95, p99, max] = quantilesOf(trace, 'ms', [0.5, 0.9, 0.95, 0.99, 1]);
  const otherAccuracy = comparison?.otherMoments ? accuracyOf(comparison.otherMoments) : null;
  const metrics: Metrics = {
    version: 1,
    ...trustOf(trace),
    medianFit: quantilesOf(trace, 'fit', [0.5])[0],
    latencyMs: { p50, p90, p95, p99, max },
    reference: null,
    accuracy: null,
    other: otherSource === undefined ? null : { source: otherSource, accuracy: otherAccuracy },
  };
  if (!comparison) return metrics;
  const { source, pairing, planar, moments, mapFromReference } = comparison;
  return {
    ...metrics,
    reference: { source, pairing, planar, scans: moments.length, alignment: mapFromReference ?? null },
    accuracy: { ...accuracyOf(moments), trustedButWrong: moments.filter(isTrustedButWrong).length },
  };
}
