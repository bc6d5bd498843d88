// What the trust benchmark demands. A criterion is { holds, text }; one with nothing to judge is left out.
import { SCENES } from './hazards.js';
import { FULL_SCANS } from './trust-plan.js';
import { bandName, percent } from './trust-tables.js';
import { deviationRatios, talliesBy } from './trust-tally.js';

const LEAST_SHARE = { trusted: 0.95, recovered: 0.95, inEllipse: 0.97 };
const DEVIATION_FACTOR = 3;

const noneOf = (faults, demand) => ({
  holds: faults.length === 0,
  text: faults.length > 0 ? `${demand}. Not in: ${faults.join(', ')}` : demand,
});

/** The scenes in which one count is too small a share of another. */
const scenesUnder = (scenes, part, whole) =>
  scenes
    .filter(([, tally]) => tally[part] < LEAST_SHARE[part] * tally[whole])
    .map(([scene, tally]) => `${scene} ${percent(tally[part], tally[whole])}`);

/** Judged over the unambiguous scenes together, since each alone has too few kidnappings for a share. */
function plainShare(results, part, whole, what) {
  const plain = results.filter(({ run }) => !SCENES[run.scene].ambiguous);
  const [[, all] = []] = talliesBy(plain, () => 'all');
  if (!all?.[whole]) return [];
  const under = scenesUnder(
    talliesBy(plain, ({ scene }) => scene),
    part,
    whole,
  );
  const text =
    `Outside the ambiguous scenes, ${100 * LEAST_SHARE[part]}% of ${what}: ${percent(all[part], all[whole])} of ` +
    `${all[whole]}${under.length > 0 ? `. Under that: ${under.join(', ')}` : ''}`;
  return [{ holds: all[part] >= LEAST_SHARE[part] * all[whole], text }];
}

const deviationFaults = ([scene, tally]) =>
  Object.entries(deviationRatios(tally))
    .filter(([, ratio]) => tally.trustedMetresOff.length > 0 && !(Math.max(ratio, 1 / ratio) <= DEVIATION_FACTOR))
    .map(([what, ratio]) => `${scene} ${what} ${ratio.toPrecision(2)}`);

/** `results` are { run, tally }. `minutes` is given for a campaign with the full mix of scenes and sensors. */
export function criteriaOf(results, minutes) {
  const [[, all]] = talliesBy(results, () => 'all');
  const scenes = talliesBy(results, ({ scene }) => scene);
  const fullMinutes = (minutes * FULL_SCANS) / all.scans;
  const pace = {
    holds: fullMinutes < 60,
    text: `A million scans take under an hour: ${fullMinutes.toFixed(0)} min, at the pace of these ${all.scans}`,
  };
  const brokenBands = Object.entries(all.bands).filter(([, { wrong, promisedWrong }]) => wrong > promisedWrong);
  return [
    ...(minutes === undefined ? [] : [pace]),
    {
      holds: all.trustedWrong === 0,
      text: `No scan is trusted and wrong: ${all.trustedWrong} are, in ${all.trustedWrongEpisodes} episodes`,
    },
    noneOf(
      brokenBands.map(([band]) => bandName(band)),
      'In each band, the wrong share is within the promise',
    ),
    ...plainShare(results, 'trusted', 'scans', 'scans are trusted'),
    ...plainShare(results, 'recovered', 'kidnaps', 'kidnappings are recovered within 2 s'),
    noneOf(
      scenesUnder(scenes, 'inEllipse', 'poses'),
      `In every scene, ${100 * LEAST_SHARE.inEllipse}% of position errors lie within the 99% ellipse`,
    ),
    noneOf(
      scenes.flatMap(deviationFaults),
      `In every scene, the stated deviation is within ${DEVIATION_FACTOR} times the real one`,
    ),
  ];
}
