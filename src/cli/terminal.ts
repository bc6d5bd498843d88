// Messages and progress go to stderr, which leaves stdout to results.
import type { Log } from '../log.js';

/** On a terminal a progress bar may hold the line. It draws itself again. */
const say = (line: string): void => void process.stderr.write(`${process.stderr.isTTY ? '\r\x1b[K' : ''}${line}\n`);

export const stderrLog: Log = {
  info: say,
  warn: (message) => say(`warning: ${message}`),
  error: (message) => say(`error: ${message}`),
};

export interface Progress {
  advance(): void;
  setTotal(total: number): void;
}

/** Runs `work` under a progress bar, if stderr is a terminal. */
export async function withProgress<Result>(
  unit: string,
  total: number,
  work: (progress: Progress) => Promise<Result>,
): Promise<Result> {
  if (!process.stderr.isTTY) return work({ advance: () => {}, setTotal: () => {} });
  const { Presets, SingleBar } = (await import('cli-progress')).default;
  const bar = new SingleBar(
    {
      format: `{bar} {value}/{total} ${unit}, {eta_formatted} left`,
      clearOnComplete: true,
      forceRedraw: true,
      linewrap: true,
      etaBuffer: 100,
      barsize: 30,
    },
    Presets.shades_classic,
  );
  bar.start(total, 0);
  try {
    return await work({ advance: () => bar.increment(), setTotal: (count) => bar.start(count, 0) });
  } finally {
    bar.stop();
  }
}
