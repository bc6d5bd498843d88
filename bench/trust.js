// Does confidence mean what it says? Runs from fresh seeds through scenes that are made to mislead the localizer.
import { randomInt } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { SCENES } from './scenes/hazards.js';
import { criteriaOf } from './scenes/trust-criteria.js';
import { idOf, isPlanar, planCampaign, runOf, scansOf, SENSORS } from './scenes/trust-plan.js';
import { judgeRuns } from './scenes/trust-pool.js';
import { printTables } from './scenes/trust-tables.js';

const PROGRESS_MINUTES = 1;

const [allScenes, allSensors] = [Object.keys(SCENES), Object.keys(SENSORS)];
const SENSOR_GROUPS = { '2d': allSensors.filter(isPlanar), '3d': allSensors.filter((name) => !isPlanar(name)) };

const wholeNumberFrom = (least) => (text) => {
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from ${least}.`);
};

function parseSensors(list) {
  const names = list.split(',').flatMap((name) => (Object.hasOwn(SENSOR_GROUPS, name) ? SENSOR_GROUPS[name] : name));
  if (names.every((name) => allSensors.includes(name))) return allSensors.filter((name) => names.includes(name));
  throw new InvalidArgumentError(`Choose from: 2d, 3d, ${allSensors.join(', ')}.`);
}

function parseRun(id) {
  try {
    return runOf(id);
  } catch (error) {
    throw new InvalidArgumentError(error.message);
  }
}

const program = new Command('node bench/trust.js')
  .argument('[scene...]', `of ${allScenes.join(', ')}`)
  .option(
    '--scans <n>',
    'about this many in all (default: what is chosen has its part of a million)',
    wholeNumberFrom(1),
  )
  .option('--seed <n>', 'repeat the campaign that printed this seed', wholeNumberFrom(0))
  .option('--sensors <list>', `only 2d, 3d, or some of ${allSensors.join(',')}`, parseSensors)
  .addOption(
    new Option('--run <id>', 'repeat one run, such as twins/wheels/7/160s')
      .argParser(parseRun)
      .conflicts(['scans', 'seed', 'sensors']),
  )
  .option('--jobs <n>', 'worker processes', wholeNumberFrom(1), availableParallelism())
  .option('--verbose', "print each run's events, kidnappings and wrong episodes")
  .parse();
const {
  scans,
  seed = randomInt(2 ** 31),
  sensors: sensorSets = allSensors,
  run: oneRun,
  jobs,
  verbose,
} = program.opts();
const unknown = program.args.find((name) => !allScenes.includes(name));
if (unknown) program.error(`There is no scene "${unknown}". Choose from: ${allScenes.join(', ')}.`);
if (oneRun && program.args.length > 0) program.error("A run's id names its scene, so --run takes no other.");
const scenes = allScenes.filter((name) => program.args.length === 0 || program.args.includes(name));

const runs = oneRun ? [oneRun] : planCampaign({ seed, scans, scenes, sensorSets });
const plannedScans = runs.reduce((sum, run) => sum + scansOf(run), 0);
console.log(
  oneRun ? `Run ${idOf(oneRun)}.\n` : `Seed ${seed}: ${runs.length} runs, ${plannedScans} scans, ${jobs} jobs.\n`,
);

const minutes = () => process.uptime() / 60;
let [doneScans, progressMinutes] = [0, PROGRESS_MINUTES];
function printProgress({ run, tally, error, log }) {
  doneScans += scansOf(run);
  if (verbose) console.error([idOf(run), ...log].join('\n'));
  if (error) console.error(`${idOf(run)} failed: ${error}`);
  else if (tally.trustedWrong > 0) console.error(`${idOf(run)}: ${tally.trustedWrong} scans trusted and wrong`);
  if (minutes() < progressMinutes) return;
  progressMinutes = minutes() + PROGRESS_MINUTES;
  console.error(`${doneScans} of ${plannedScans} scans after ${minutes().toFixed(0)} min`);
}

const outcomes = await judgeRuns(runs, jobs, printProgress);
const results = outcomes.filter(({ tally }) => tally);
const failed = outcomes.filter(({ error }) => error).map(({ run }) => idOf(run));
const criteria = failed.length > 0 ? [{ holds: false, text: `Every run ends. Not: ${failed.join(', ')}` }] : [];
if (results.length > 0) {
  const isFullMix = !oneRun && scenes.length === allScenes.length && sensorSets.length === allSensors.length;
  criteria.push(...criteriaOf(results, isFullMix ? minutes() : undefined));
  printTables(results);
}
for (const { holds, text } of criteria) console.log(`${holds ? 'holds' : 'SHORT'}  ${text}.`);
if (!criteria.every(({ holds }) => holds)) process.exitCode = 1;
