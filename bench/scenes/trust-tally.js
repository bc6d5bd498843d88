// Judges a run's rows. A tally holds only counts, sums and lists, so the tallies of many runs add up.
import { solveSymmetric } from '../../dist/geometry/matrix.js';
import { toPlanar, wrapAngle } from '../../dist/geometry/pose.js';
import { DEGREE } from '../../dist/geometry/scalars.js';
import { TRUSTED_CONFIDENCE } from '../../dist/localizer/types.js';

const WRONG = { metres: 0.5, radians: 15 * DEGREE };
const MISLEADING = { metres: 1.5, radians: 45 * DEGREE };
/** How long after a kidnapping the old pose may still be given. */
const NOTICE_SECONDS = 1;
/** Wrong scans that are closer together than this are one episode. */
const EPISODE_GAP_SECONDS = 1;
/** Differences of stamps carry rounding. */
const ROUNDING_SECONDS = 1e-6;
const RECOVERY_SECONDS = 2;
/** Each so many points of confidence promise a tenth of the wrong poses. */
export const BAND_POINTS = 15;
const BAND_COUNT = Math.ceil(101 / BAND_POINTS);
/** The 99th percentile of chi-squared, by degrees of freedom. */
const CHI_SQUARED_99 = { 2: 9.21, 3: 11.345 };
/** Where x, y and yaw are in a 6 x 6 covariance. */
const AXES = [0, 1, 5];

const hasPose = (row) => row.mapFromBase !== undefined;
const isPast = (row, { metres, radians }) => hasPose(row) && !(row.metresOff <= metres && row.radiansOff <= radians);
const isTrusted = (row) => row.confidence >= TRUSTED_CONFIDENCE;
const isWrong = (row) => isPast(row, WRONG);
const isExcused = (row) => row.kidnaps > 0 && row.secondsSincePutDown < NOTICE_SECONDS - ROUNDING_SECONDS;
const sumOf = (rows, valueOf) => rows.reduce((sum, row) => sum + valueOf(row), 0);

function episodesOf(rows) {
  const episodes = [];
  rows.forEach((row, i) => {
    if (i === 0 || row.stamp - rows[i - 1].stamp > EPISODE_GAP_SECONDS) episodes.push([]);
    episodes.at(-1).push(row);
  });
  return episodes;
}

/** Each stretch of wrong poses that is not excused, trusted or not. */
export const wrongEpisodes = (rows) =>
  episodesOf(rows.filter((row) => isWrong(row) && !isExcused(row))).map((episode) => ({
    stamp: episode[0].stamp,
    scans: episode.length,
    trustedScans: episode.filter(isTrusted).length,
    metresOff: Math.max(...episode.map((row) => row.metresOff)),
    radiansOff: Math.max(...episode.map((row) => row.radiansOff)),
    confidence: Math.max(...episode.map((row) => row.confidence)),
  }));

/** In x, y and yaw. */
function errorOf({ mapFromBase, worldFromBase }) {
  const [given, truth] = [toPlanar(mapFromBase), toPlanar(worldFromBase)];
  return [given.x - truth.x, given.y - truth.y, wrapAngle(given.yaw - truth.yaw)];
}

/** Over the first 2 or 3 axes. A covariance that is not positive definite holds nothing. */
function isInEllipse(row, axisCount) {
  const [axes, error] = [AXES.slice(0, axisCount), errorOf(row).slice(0, axisCount)];
  const weighted = solveSymmetric(
    axes.flatMap((i) => axes.map((j) => row.covariance[6 * i + j])),
    error,
  );
  return weighted?.reduce((sum, value, i) => sum + value * error[i], 0) <= CHI_SQUARED_99[axisCount];
}

/** For the cold start and each kidnapping, the seconds to a pose that is trusted and right, or infinity. */
function secondsToFix(rows) {
  const waits = Array(rows.at(-1).kidnaps + 1).fill(Infinity);
  for (const row of rows) {
    if (isTrusted(row) && !isWrong(row)) waits[row.kidnaps] = Math.min(waits[row.kidnaps], row.secondsSincePutDown);
  }
  return waits;
}

function tallyBand(posed, band) {
  const rows = posed.filter(({ confidence }) => Math.floor(confidence / BAND_POINTS) === band);
  const wrong = rows.filter(isWrong);
  return {
    poses: rows.length,
    wrong: wrong.length,
    wrongEpisodes: episodesOf(wrong).length,
    promisedWrong: sumOf(rows, ({ confidence }) => 10 ** (-confidence / BAND_POINTS)),
  };
}

export function tallyRun({ rows, costs }) {
  const scans = rows.filter((row) => !row.silent);
  const posed = rows.filter((row) => hasPose(row) && !isExcused(row));
  const trusted = posed.filter(isTrusted);
  const trustedWrong = trusted.filter(isWrong);
  const errors = trusted.map(errorOf);
  const [firstFix, ...recoveries] = secondsToFix(rows);
  return {
    ...costs,
    scans: scans.length,
    trusted: scans.filter(isTrusted).length,
    trustedWrong: trustedWrong.length,
    trustedWrongEpisodes: episodesOf(trustedWrong).length,
    excused: rows.filter((row) => isTrusted(row) && isWrong(row) && isExcused(row)).length,
    misleading: posed.filter((row) => isPast(row, MISLEADING)).length,
    trustedMetresOff: trusted.map((row) => row.metresOff),
    firstFixSeconds: [firstFix],
    kidnaps: recoveries.length,
    recovered: recoveries.filter((seconds) => seconds <= RECOVERY_SECONDS + ROUNDING_SECONDS).length,
    poses: posed.length,
    inEllipse: posed.filter((row) => isInEllipse(row, 2)).length,
    inEllipsoid: posed.filter((row) => isInEllipse(row, 3)).length,
    statedSquareMetres: sumOf(trusted, ({ covariance }) => covariance[0] + covariance[7]),
    realSquareMetres: sumOf(errors, ([x, y]) => x ** 2 + y ** 2),
    statedSquareRadians: sumOf(trusted, ({ covariance }) => covariance[35]),
    realSquareRadians: sumOf(errors, ([, , yaw]) => yaw ** 2),
    bands: Object.fromEntries(Array.from({ length: BAND_COUNT }, (_, band) => [band, tallyBand(posed, band)])),
  };
}

/** Adds the numbers and joins the lists of one or more tallies. */
export function addTallies(tallies) {
  const [first] = tallies;
  if (typeof first === 'number') return sumOf(tallies, (value) => value);
  if (Array.isArray(first)) return tallies.flat();
  return Object.fromEntries(Object.keys(first).map((key) => [key, addTallies(tallies.map((tally) => tally[key]))]));
}

/** The root of the mean stated variance over the root mean square error, for trusted poses. NaN if there are none. */
export const deviationRatios = (tally) => ({
  position: Math.sqrt(tally.statedSquareMetres / tally.realSquareMetres),
  heading: Math.sqrt(tally.statedSquareRadians / tally.realSquareRadians),
});

/** `results` are { run, tally }. Returns [key, tally] for each value of `keyOf(run)`, in order of first appearance. */
export function talliesBy(results, keyOf) {
  const keys = [...new Set(results.map(({ run }) => keyOf(run)))];
  const talliesOf = (key) => results.filter(({ run }) => keyOf(run) === key).map(({ tally }) => tally);
  return keys.map((key) => [key, addTallies(talliesOf(key))]);
}
