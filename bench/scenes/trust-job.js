import { DEGREE } from '../../dist/geometry/scalars.js';
import { trustRun } from './trust-run.js';
import { tallyRun, wrongEpisodes } from './trust-tally.js';

const eventOf = ({ stamp, scans, trustedScans, metresOff, radiansOff, confidence }) => ({
  stamp,
  kind: trustedScans > 0 ? 'TRUSTED AND WRONG' : 'WRONG',
  message:
    `${scans} scans, ${trustedScans} of them trusted; up to ${metresOff.toFixed(2)} m, ` +
    `${(radiansOff / DEGREE).toFixed(1)} degrees and confidence ${confidence}.`,
});

/** Makes and judges a run. Returns its tally, or the error that ended it, and a line for each thing that happened. */
export async function judgeRun(id) {
  const events = [];
  const log = () =>
    events
      .toSorted((a, b) => a.stamp - b.stamp)
      .map(({ stamp, kind, message }) => `  ${stamp.toFixed(2)} s: ${kind}: ${message}`);
  try {
    const result = await trustRun(id, { onEvent: (event) => events.push(event) });
    events.push(...wrongEpisodes(result.rows).map(eventOf));
    return { tally: tallyRun(result), log: log() };
  } catch (error) {
    return { error: error.stack ?? String(error), log: log() };
  }
}
