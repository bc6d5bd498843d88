import { basename } from 'node:path';
import { Command } from 'commander';
import { InputError } from '../errors.js';
import { BagPoses, type PoseChoices } from '../evaluation/bag-poses.js';
import { Evaluation } from '../evaluation/evaluation.js';
import { mcapFile, noMcapFile } from '../evaluation/mcap-file.js';
import { failuresOf, type Limits, MIN_TRUSTED_WITH_MAX_ERROR, summaryOf } from '../evaluation/verdict.js';
import { openBag } from '../formats/bag/bag.js';
import { readMap } from '../formats/map-file.js';
import type { MapSource } from '../map/map-source.js';
import { loadPreparedMap } from '../runtime/maps/map-cache.js';
import { poseFiles } from '../runtime/recording/pose-files.js';
import { record, type RecorderFactory } from '../runtime/recording/recording.js';
import { replay } from '../runtime/replay/replay.js';
import { planReplay } from '../runtime/replay/replay-plan.js';
import { type BagOptions, bagOptions, readSetup } from './bag-options.js';
import { examples, filePath, mapOption, mcapOption, numberFrom } from './options.js';
import { stderrLog as log, withProgress } from './terminal.js';

interface Options extends BagOptions, PoseChoices, Limits {
  readonly map: string;
  readonly out: string;
  readonly align?: boolean;
  readonly mcap?: boolean;
}

/** Bad input gives 1. */
const EXIT_PAST_LIMIT = 2;

function conclude(evaluation: Evaluation, bagFlaws: readonly string[], options: Options): void {
  log.info(`${summaryOf(evaluation.metrics).join('\n')}\nThe results are in ${options.out}: open report.html.`);
  if (options.compare && !evaluation.metrics.other)
    log.warn(`${options.compare}: the bag has no such poses to compare.`);
  evaluation.checkScans();
  if (options.reference) evaluation.checkReference();
  for (const failure of failuresOf(evaluation.metrics, options, bagFlaws)) {
    log.error(failure);
    process.exitCode = EXIT_PAST_LIMIT;
  }
}

async function run(path: string, options: Options): Promise<void> {
  const setup = await readSetup(options, options.map, [options.reference ?? [], options.compare ?? []].flat());
  const bag = await openBag(path, { log });
  try {
    const source = { bag, path, log };
    const map = await loadPreparedMap(options.map, { log });
    const plan = await planReplay(source, setup, map.kind === 'grid');
    const poses = await BagPoses.open(source, plan, options);
    if (!poses.reference && (options.align || options.maxError !== undefined))
      throw new InputError(`${options.align ? '--align' : '--max-error'} needs a --reference`);
    const mapSource = (): Promise<MapSource> => readMap(options.map);
    const details = `Map: ${basename(options.map)}. ${plan.summary}`;
    const frame = plan.parameters.base_frame_id;
    const health = { frame, ...plan.findings, bagFlaws: bag.flaws };
    const evaluation = new Evaluation({
      title: basename(path),
      details,
      mapSource,
      poses,
      align: options.align,
      health,
    });
    const recorders: RecorderFactory[] = [poseFiles(plan.givesLidarPose ? frame : undefined), evaluation.recorder];
    recorders.push(options.mcap ? mcapFile(mapSource, plan.parameters) : noMcapFile);
    const scanCount = plan.lidars.reduce((sum, { count }) => sum + count, 0);
    const inputs = [...bag.files, ...poses.files, options.map, ...(options.params ? [options.params] : [])];
    await withProgress('scans', scanCount, (progress) =>
      record(
        { folder: options.out, inputs, recorders: [...recorders, () => ({ scan: () => progress.advance() })] },
        (observer) => replay({ source: poses.tapped(), plan, map, threads: options.threads, observer }),
      ),
    );
    conclude(evaluation, bag.flaws, options);
  } finally {
    await bag.close();
  }
}

export const command = new Command('replay')
  .summary('run the localizer over a bag')
  .description('Runs the localizer over a bag as fast as it can. Topics and frames are found in the bag.')
  .argument('<bag>', 'a rosbag2 folder, or an MCAP, db3 or ROS 1 bag file', filePath)
  .addOption(mapOption())
  .requiredOption('--out <dir>', 'the folder for the results', filePath)
  .option('--reference <poses>', 'the true poses: a TUM file, a pose topic, or tf[:parent[,child]]')
  .option('--compare <poses>', "another localizer's poses, named likewise (default: AMCL's, if in the bag)")
  .option('--align', "fit the reference to the poses first, where its frame is not the map's")
  .option(
    '--max-error <metres>',
    'exit with 2 if the RMSE of the position is larger',
    numberFrom(0, Infinity, 'a number of metres'),
  )
  .option(
    '--min-trusted <percent>',
    `exit with 2 if fewer scans are trusted (default with --max-error: ${MIN_TRUSTED_WITH_MAX_ERROR})`,
    numberFrom(0, 100),
  )
  .addOption(mcapOption())
  .addHelpText(
    'after',
    examples(
      'replay run.mcap --map office.yaml --out results',
      'replay run.mcap --map office.yaml --out results --reference truth.tum --max-error 0.1',
    ),
  )
  .action(run);
for (const option of bagOptions()) command.addOption(option);
