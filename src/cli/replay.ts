import { basename } from 'node:path';
import { Command } from 'commander';
import { InputError } from '../errors.js';
import { BagPoses, type PoseChoices } from '../evaluation/bag-poses.js';
import { Evaluation } from '../evaluation/evaluation.js';
import { mcapFile, noMcapFile } from '../evaluation/mcap-file.js';
import { failuresOf, type Limits, MIN_TRUSTED_WITH_MAX_ERROR, summaryOf } from '../evaluation/verdict.js';
import { openBag } from '../formats/bag/bag.js';
import { readMap } from '../formats/map-file.js';
import { readParameterFile } from '../formats/parameter-file.js';
import { fromRollPitchYaw, type Pose } from '../geometry/pose.js';
import type { MapSource } from '../map/map-source.js';
import { INITIAL_POSE_FORMS } from '../nodes/localizer/initial-pose.js';
import { type LocalizerParameters, readLocalizerParameters } from '../nodes/localizer/localizer-parameters.js';
import { frameName } from '../nodes/tf-buffer.js';
import { loadPreparedMap } from '../runtime/maps/map-cache.js';
import { poseFiles } from '../runtime/recording/pose-files.js';
import { record, type RecorderFactory } from '../runtime/recording/recording.js';
import type { GivenMount } from '../runtime/replay/bag-mounts.js';
import { replay } from '../runtime/replay/replay.js';
import { type BagChoices, planReplay, type ReplaySetup } from '../runtime/replay/replay-plan.js';
import {
  examples,
  filePath,
  mapOption,
  mcapOption,
  numberFrom,
  numbersLike,
  scanTopicOption,
  threadsOption,
} from './options.js';
import { stderrLog as log, withProgress } from './terminal.js';

interface Options extends Omit<BagChoices, 'scanTopics' | 'mounts'>, PoseChoices, Limits {
  readonly map: string;
  readonly out: string;
  readonly initialPose?: number[];
  readonly params?: string;
  readonly threads: number;
  readonly scanTopic?: string[];
  readonly mount?: GivenMount[];
  readonly align?: boolean;
  readonly mcap?: boolean;
}

/** Bad input gives 1. */
const EXIT_PAST_LIMIT = 2;

function parseMount(text: string): GivenMount {
  const at = text.lastIndexOf('=');
  const values = numbersLike(...INITIAL_POSE_FORMS)(text.slice(at + 1));
  const [x, y, z, roll, pitch, yaw] = values.length === 3 ? [values[0], values[1], 0, 0, 0, values[2]] : values;
  const baseFromSensor: Pose = { position: [x, y, z], orientation: fromRollPitchYaw(roll, pitch, yaw) };
  return { frame: at < 0 ? undefined : frameName(text.slice(0, at).trim()), baseFromSensor };
}

async function readSetup(options: Options): Promise<ReplaySetup> {
  const inFile = options.params ? await readParameterFile(options.params, '/localizer', '/amcl') : {};
  const inFlag = options.initialPose && { set_initial_pose: true, initial_pose: options.initialPose };
  const parameterOverrides = { ...inFile, ...inFlag };
  let parameters: LocalizerParameters;
  try {
    parameters = readLocalizerParameters({ parameterOverrides, declareParameters: () => {}, log });
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${options.params}: ${error.message}`) : error;
  }
  return {
    parameters,
    namesInFile: Object.keys(inFile),
    choices: { ...options, scanTopics: options.scanTopic, mounts: options.mount },
  };
}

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
  const setup = await readSetup(options);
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
  .option(
    '--initial-pose <pose>',
    `where the run starts: ${INITIAL_POSE_FORMS.join(' or ')}, in metres and radians`,
    numbersLike(...INITIAL_POSE_FORMS),
  )
  .option('--params <file>', 'a ROS 2 parameter file for the node, which may be named localizer or amcl', filePath)
  .addOption(scanTopicOption())
  .option(
    '--mount <[frame=]pose>',
    "a LiDAR's pose on the base, in place of tf's and written like --initial-pose; repeat it for more LiDARs",
    (text, earlier: GivenMount[] = []) => [...earlier, parseMount(text)],
  )
  .option('--imu-topic <topic>', "the Imu topic, or '' for none")
  .option('--odom-topic <topic>', "an Odometry topic to use instead of tf's odometry, or '' for none")
  .option('--base-frame <frame>', 'the frame whose poses are written')
  .option('--odom-frame <frame>', "the odometry's frame on tf, or '' for none")
  .addOption(threadsOption())
  .addHelpText(
    'after',
    examples(
      'replay run.mcap --map office.yaml --out results',
      'replay run.mcap --map office.yaml --out results --reference truth.tum --max-error 0.1',
    ),
  )
  .action(run);
