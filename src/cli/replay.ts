import { Command } from 'commander';
import { InputError } from '../errors.js';
import { openBag } from '../formats/bag/bag.js';
import { readParameterFile } from '../formats/parameter-file.js';
import { type LocalizerParameters, readLocalizerParameters } from '../nodes/localizer-parameters.js';
import { loadPreparedMap } from '../runtime/map-cache.js';
import { poseFiles } from '../runtime/pose-files.js';
import { record, type Recorder } from '../runtime/recording.js';
import { replay } from '../runtime/replay.js';
import { type BagChoices, planReplay, type ReplaySetup } from '../runtime/replay-plan.js';
import { examples, mapOption, numbersLike, scanTopicOption, threadsOption } from './options.js';
import { stderrLog as log, withProgress } from './terminal.js';

interface Options extends Omit<BagChoices, 'scanTopics'> {
  readonly map: string;
  readonly out: string;
  readonly initialPose?: number[];
  readonly params?: string;
  readonly threads: number;
  readonly scanTopic?: string[];
}

async function readSetup(options: Options): Promise<ReplaySetup> {
  const inFile = options.params ? await readParameterFile(options.params, '/localizer', '/amcl') : {};
  const [x, y, yaw] = options.initialPose ?? [];
  const hint = { set_initial_pose: true, 'initial_pose.x': x, 'initial_pose.y': y, 'initial_pose.yaw': yaw };
  const parameterOverrides = { ...inFile, ...(options.initialPose && hint) };
  let parameters: LocalizerParameters;
  try {
    parameters = readLocalizerParameters({ parameterOverrides, declareParameters: () => {}, log });
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${options.params}: ${error.message}`) : error;
  }
  return { parameters, namesInFile: Object.keys(inFile), choices: { ...options, scanTopics: options.scanTopic } };
}

/** Counts the trusted scans, for the last word. */
function tally(): Recorder & { summary(): string } {
  let [scans, trusted] = [0, 0];
  return {
    scan({ estimate }) {
      scans++;
      if (estimate.state === 'tracking') trusted++;
    },
    summary: () =>
      trusted > 0
        ? `Trusted ${trusted} of ${scans} scans.`
        : `None of the ${scans} scans was trusted. Is this the map of where the bag was recorded?`,
  };
}

async function run(path: string, options: Options): Promise<void> {
  const setup = await readSetup(options);
  const bag = await openBag(path, { log });
  try {
    const source = { bag, path, log };
    const map = await loadPreparedMap(options.map, { log });
    const plan = await planReplay(source, setup, map.kind === 'grid');
    const scanCount = plan.lidars.reduce((sum, { count }) => sum + count, 0);
    const inputs = [...bag.files, options.map, ...(options.params ? [options.params] : [])];
    const counts = tally();
    await withProgress('scans', scanCount, (progress) =>
      record(
        {
          folder: options.out,
          inputs,
          recorders: [poseFiles, () => counts, () => ({ scan: () => progress.advance() })],
        },
        (observer) => replay({ source, plan, map, threads: options.threads, observer }),
      ),
    );
    log.info(`${counts.summary()} The results are in ${options.out}.`);
  } finally {
    await bag.close();
  }
}

export const command = new Command('replay')
  .summary('run the localizer over a bag')
  .description('Runs the localizer over a bag as fast as it can. Topics and frames are found in the bag.')
  .argument('<bag>', 'a rosbag2 folder, or an MCAP, db3 or ROS 1 bag file')
  .addOption(mapOption())
  .requiredOption('--out <dir>', 'the folder for the results')
  .option('--initial-pose <x,y,yaw>', 'a hint of where the run starts, in metres and radians', numbersLike('x,y,yaw'))
  .option('--params <file>', 'a ROS 2 parameter file for the node, which may be named localizer or amcl')
  .addOption(scanTopicOption())
  .option('--imu-topic <topic>', "the Imu topic, or '' for none")
  .option('--odom-topic <topic>', "an Odometry topic to use instead of tf's odometry, or '' for none")
  .option('--base-frame <frame>', 'the frame whose poses are written')
  .option('--odom-frame <frame>', "the odometry's frame on tf, or '' for none")
  .addOption(threadsOption())
  .addHelpText('after', examples('replay run.mcap --map office.yaml --out results'))
  .action(run);
