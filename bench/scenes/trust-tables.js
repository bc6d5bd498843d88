// The trust benchmark's tables. `results` are { run, tally }.
import { printTable, quantile } from '../support.js';
import { SCENES } from './hazards.js';
import { idOf, isPlanar } from './trust-plan.js';
import { BAND_POINTS, deviationRatios, talliesBy } from './trust-tally.js';

const WORST_RUNS = 12;

export const percent = (part, whole) => (whole > 0 ? `${((100 * part) / whole).toFixed(1)}%` : '');
export const bandName = (band) => `${BAND_POINTS * band}-${Math.min(100, BAND_POINTS * band + BAND_POINTS - 1)}`;
const finite = (value) => (Number.isFinite(value) ? value : undefined);
const share = (part, whole) => (whole > 0 ? (part / whole).toExponential(1) : '');

function describeWaits(waits) {
  const ended = waits.filter(Number.isFinite);
  const never = ended.length < waits.length ? [`${waits.length - ended.length} of ${waits.length} never`] : [];
  const seconds = ended.length > 0 ? [[0.5, 1].map((q) => quantile(ended, q).toFixed(1)).join(' / ')] : [];
  return [...seconds, ...never].join('; ');
}

const trustColumns = (tally) => ({
  Scans: tally.scans,
  Trusted: percent(tally.trusted, tally.scans),
  'Trusted and wrong': tally.trustedWrong,
  'In episodes': tally.trustedWrongEpisodes,
  Excused: tally.excused,
  Misleading: tally.misleading,
  'Median error when trusted, cm': finite(100 * quantile(tally.trustedMetresOff, 0.5)),
  'First fix, s (median / longest)': describeWaits(tally.firstFixSeconds),
  'Recovered in 2 s': tally.kidnaps > 0 ? `${percent(tally.recovered, tally.kidnaps)} of ${tally.kidnaps}` : '',
});

const covarianceColumns = (tally) => ({
  Poses: tally.poses,
  'In the 99% ellipse, x y': percent(tally.inEllipse, tally.poses),
  'With yaw': percent(tally.inEllipsoid, tally.poses),
  'Stated over real deviation, position': finite(deviationRatios(tally).position),
  Heading: finite(deviationRatios(tally).heading),
});

const costColumns = (tally) => ({
  'Localizer, ms a scan': tally.localizerMs / tally.scans,
  'Searching, ms a scan': tally.searchMs / tally.scans,
  'Simulation and maps, ms a scan': tally.simulationMs / tally.scans,
  Searches: tally.searches,
  'Past the deadline': tally.overdueSearches,
  'Search, ms': finite(tally.searchMs / tally.searches),
  'As modelled, ms': finite(tally.modelledSearchMs / tally.searches),
});

const bandRow = ([band, { poses, wrong, wrongEpisodes, promisedWrong }]) => ({
  Confidence: bandName(band),
  Poses: poses,
  Wrong: wrong,
  'In episodes': wrongEpisodes,
  'Wrong share': share(wrong, poses),
  'Promised at most': share(promisedWrong, poses),
});

const rowsOf = (heading, groups, columnsOf) =>
  groups.map(([name, tally]) => ({ [heading]: name, ...columnsOf(tally) }));

function printWorstRuns(results) {
  const missed = (tally) => (tally.scans - tally.trusted) / tally.scans + tally.kidnaps - tally.recovered;
  const shortfall = ({ run, tally }) => (SCENES[run.scene].ambiguous ? 0 : missed(tally));
  const worst = results
    .toSorted(
      (a, b) =>
        b.tally.trustedWrong - a.tally.trustedWrong ||
        b.tally.misleading - a.tally.misleading ||
        shortfall(b) - shortfall(a),
    )
    .slice(0, WORST_RUNS);
  printTable('The worst runs, which `--run ID --verbose` repeats', rowsOf('Id', talliesBy(worst, idOf), trustColumns));
}

export function printTables(results) {
  const [all] = talliesBy(results, () => 'all');
  const scenes = talliesBy(results, ({ scene }) => (SCENES[scene].ambiguous ? `${scene} (ambiguous)` : scene));
  const sensorSets = talliesBy(results, ({ sensors }) => sensors);
  const dimensions = talliesBy(results, ({ sensors }) => (isPlanar(sensors) ? 'all 2D' : 'all 3D'));
  printTable('Trust, by scene', rowsOf('Scene', [...scenes, all], trustColumns));
  printTable('Trust, by sensors', rowsOf('Sensors', sensorSets, trustColumns));
  printTable('Covariance', rowsOf('Scene', [...scenes, all], covarianceColumns));
  printTable('CPU time', rowsOf('Scene', [...scenes, ...dimensions, all], costColumns));
  printTable('Confidence against wrong poses', Object.entries(all[1].bands).map(bandRow));
  if (results.length > 1) printWorstRuns(results);
}
