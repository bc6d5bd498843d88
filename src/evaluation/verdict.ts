// A run's metrics in a few lines, and whether they pass a user's limits.
import type { Accuracy, Metrics, RunMetrics } from './metrics.js';
import { length, percent } from './page/units.js';
import { healthInWords } from './run-health.js';

export interface Limits {
  /** On the absolute error's RMSE, in metres. */
  readonly maxError?: number;
  /** In percent of the scans. */
  readonly minTrusted?: number;
}

/** Error is measured only where there is a pose, so a limit on it alone would pass a run that was mostly lost. */
export const MIN_TRUSTED_WITH_MAX_ERROR = 90;

const describe = ({ ape }: Accuracy): string =>
  ape
    ? `median error ${length(ape.metres.median)}, RMSE ${length(ape.metres.rmse)}, over ${ape.pairs} poses`
    : 'no pose to score';

export function summaryOf({ scans, trustedScans, reference, accuracy, other, health }: RunMetrics): string[] {
  const lines = [
    'Health:',
    ...healthInWords(health).map(([heading, text]) => `  ${heading.padEnd(9)}  ${text}`),
    trustedScans > 0 ? `Trusted ${trustedScans} of ${scans} scans.` : `None of the ${scans} scans was trusted.`,
  ];
  if (reference && accuracy)
    lines.push(`Against ${reference.source}: ${describe(accuracy)}; ${accuracy.trustedButWrong} trusted but wrong.`);
  if (reference && accuracy && !reference.alignment && accuracy.trustedButWrong > reference.scans / 2)
    lines.push("If the reference's frame is not the map's, add --align.");
  if (other?.accuracy) lines.push(`Beside it, ${other.source}: ${describe(other.accuracy)}.`);
  return lines;
}

/** Why the run fails. Empty if it passes. A bag with flaws passes no limit, since what it has lost can't be judged. */
export function failuresOf(
  { accuracy, trustedShare }: Metrics,
  { maxError, minTrusted }: Limits,
  bagFlaws: readonly string[] = [],
): string[] {
  const hasLimit = maxError !== undefined || minTrusted !== undefined;
  const failures = hasLimit ? bagFlaws.map((flaw) => `${flaw}, so only a part of the run was held to the limits`) : [];
  if (maxError !== undefined) {
    const rmse = accuracy?.ape?.metres.rmse;
    if (rmse === undefined) failures.push('there is no pose to hold against --max-error');
    else if (!(rmse <= maxError)) failures.push(`the RMSE is ${rmse.toPrecision(3)} m, over --max-error ${maxError}`);
  }
  const least = minTrusted ?? (maxError === undefined ? 0 : MIN_TRUSTED_WITH_MAX_ERROR);
  if (trustedShare < least / 100)
    failures.push(`${percent(trustedShare)} of the scans were trusted, under --min-trusted ${least}`);
  return failures;
}
