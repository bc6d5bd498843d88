// The options of the commands that play a bag to the localizer.
import { InvalidArgumentError, Option } from 'commander';
import { InputError, messageOf } from '../errors.js';
import { readDatum } from '../formats/cloud/autoware.js';
import { mapFromEarthOf } from '../formats/datum.js';
import { readParameterFile } from '../formats/parameter-file.js';
import { fromRollPitchYaw, type Pose } from '../geometry/pose.js';
import { INITIAL_POSE_FORMS } from '../nodes/localizer/initial-pose.js';
import { type LocalizerParameters, readLocalizerParameters } from '../nodes/localizer/localizer-parameters.js';
import { frameName } from '../nodes/tf-buffer.js';
import type { GivenMount } from '../runtime/replay/bag-mounts.js';
import type { BagChoices, ReplaySetup } from '../runtime/replay/replay-plan.js';
import { filePath, numbersLike, scanTopicOption, threadsOption } from './options.js';
import { stderrLog as log } from './terminal.js';

export interface BagOptions extends Omit<BagChoices, 'scanTopics' | 'mounts' | 'withheldTopics'> {
  readonly initialPose?: number[];
  readonly datum?: string;
  readonly params?: string;
  readonly threads: number;
  readonly scanTopic?: string[];
  readonly mount?: GivenMount[];
}

export const bagOptions = (): Option[] => [
  new Option(
    '--initial-pose <pose>',
    `where the run starts: ${INITIAL_POSE_FORMS.join(' or ')}, in metres and radians`,
  ).argParser(numbersLike(...INITIAL_POSE_FORMS)),
  new Option('--params <file>', 'a ROS 2 parameter file for the node, which may be named localizer or amcl').argParser(
    filePath,
  ),
  scanTopicOption(),
  new Option(
    '--mount <[frame=]pose>',
    "a LiDAR's pose on the base, in place of tf's and written like --initial-pose; repeat it for more LiDARs",
  ).argParser((text, earlier: GivenMount[] = []) => [...earlier, parseMount(text)]),
  new Option('--imu-topic <topic>', "the Imu topic, or '' for none"),
  new Option('--odom-topic <topic>', "an Odometry topic to use instead of tf's odometry, or '' for none"),
  new Option('--gnss-topic <topic>', "a NavSatFix, or a pose on the map, that narrows the search; or '' for none"),
  new Option('--datum <datum>', 'where the map is on Earth, such as latitude,longitude,yaw or EPSG:32654').argParser(
    parseDatum,
  ),
  new Option('--base-frame <frame>', 'the frame whose poses are written or given'),
  new Option('--odom-frame <frame>', "the odometry's frame on tf, or '' for none"),
  threadsOption(),
];

function parseMount(text: string): GivenMount {
  const at = text.lastIndexOf('=');
  const values = numbersLike(...INITIAL_POSE_FORMS)(text.slice(at + 1));
  const [x, y, z, roll, pitch, yaw] = values.length === 3 ? [values[0], values[1], 0, 0, 0, values[2]] : values;
  const baseFromSensor: Pose = { position: [x, y, z], orientation: fromRollPitchYaw(roll, pitch, yaw) };
  return { frame: at < 0 ? undefined : frameName(text.slice(0, at).trim()), baseFromSensor };
}

function parseDatum(text: string): string {
  try {
    mapFromEarthOf(text);
  } catch (error) {
    throw new InvalidArgumentError(`It ${messageOf(error)}.`);
  }
  return text;
}

export async function readSetup(
  options: BagOptions,
  mapPath?: string,
  withheldTopics?: string[],
): Promise<ReplaySetup> {
  const inFile = options.params ? await readParameterFile(options.params, '/localizer', '/amcl') : {};
  const inFlag = options.initialPose && { set_initial_pose: true, initial_pose: options.initialPose };
  const parameterOverrides = { ...inFile, ...inFlag };
  let parameters: LocalizerParameters;
  try {
    parameters = readLocalizerParameters({ parameterOverrides, declareParameters: () => {}, log });
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${options.params}: ${error.message}`) : error;
  }
  const map_datum = options.datum ?? (parameters.map_datum || (mapPath && (await readDatum(mapPath))) || '');
  return {
    parameters: { ...parameters, map_datum },
    namesInFile: Object.keys(inFile),
    choices: { ...options, scanTopics: options.scanTopic, mounts: options.mount, withheldTopics },
  };
}
