import { Command, Option } from 'commander';
import { InputError } from '../errors.js';
import { isSameFile } from '../formats/writing.js';
import { QUIRK_FORMS } from '../nodes/simulator/quirks.js';
import { LocalNetwork } from '../runtime/local-bus.js';
import { openSimulator } from '../runtime/simulator/open-simulator.js';
import { recordSimulation } from '../runtime/simulator/simulate.js';
import { LIDAR_PRESETS } from '../sim/lidar-presets.js';
import { LIDAR_BACKENDS, type LidarBackend } from '../sim/tracer.js';
import { examples, filePath, numberFrom, numbersLike, wholeNumber, worldOption } from './options.js';
import { stderrLog as log, withProgress } from './terminal.js';

/** A day. A route that seems longer has stamps in some other unit, and would fill the disk. */
const MAX_SECONDS = 86_400;
/** Unless told how long to be, a tour ends after this many rays: a few hundred megabytes. */
const TOUR_RAYS = 20e6;

interface Options {
  readonly world: string;
  readonly out: string;
  readonly urdf?: string;
  readonly xacroArg?: string[];
  readonly lidar?: string;
  readonly route?: string;
  readonly mount?: number[];
  readonly start?: number[];
  readonly seconds?: number;
  readonly speed?: number;
  readonly fog?: number;
  readonly rain?: number;
  readonly quirk?: string[];
  readonly backend: LidarBackend;
  readonly noise: boolean;
  readonly seed?: number;
}

/** Beside the bag, and never over the route, which is often named like it. */
function truthPathOf({ out, route }: Options): string {
  const path = out.replace(/\.mcap$/i, '.tum');
  return route && isSameFile(path, route) ? out.replace(/\.mcap$/i, '.truth.tum') : path;
}

async function run(options: Options): Promise<void> {
  const { out, seconds: askedSeconds, fog, rain, quirk, xacroArg, ...named } = options;
  if (!/\.mcap$/i.test(out)) throw new InputError(`${out}: --out must end in .mcap`);
  const network = new LocalNetwork();
  const parameters = { ...named, fog_visibility: fog, rain_rate: rain, quirks: quirk, xacro_args: xacroArg };
  const simulator = await openSimulator(network.createBus({ name: 'simulator', parameters, log }), () => network.now);
  try {
    const { rateHz, azimuths, elevations } = simulator.simulation.lidar.spec;
    const tourLimitSeconds = Math.min(MAX_SECONDS, TOUR_RAYS / (rateHz * azimuths.count * elevations.count));
    const seconds = Math.max(askedSeconds ?? simulator.measureSeconds(tourLimitSeconds), 1 / rateHz);
    if (seconds > MAX_SECONDS) {
      throw new InputError(`${options.route}: lasts ${Math.round(seconds)} s, over the limit of ${MAX_SECONDS} s`);
    }
    const truthPath = truthPathOf(options);
    let sweeps = 0;
    await withProgress('sweeps', Math.round(seconds * rateHz), (progress) => {
      const onSweep = (): void => {
        sweeps++;
        progress.advance();
      };
      return recordSimulation({ network, simulator, seconds, bagPath: out, truthPath, log, onSweep });
    });
    const count = `${sweeps} sweep${sweeps === 1 ? '' : 's'}`;
    log.info(`Wrote ${count} over ${seconds.toFixed(1)} s to ${out}, and the true poses to ${truthPath}.`);
  } finally {
    await simulator.node.close();
  }
}

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

const MOUNT = 'x,y,z,roll,pitch,yaw';

export const command = new Command('simulate')
  .summary('record a simulated run')
  .description('Records a simulated run with its true poses, which also go to a .tum file beside the bag.')
  .addOption(worldOption())
  .requiredOption('--out <file>', 'the .mcap bag to write', filePath)
  .option('--urdf <file>', "the robot's URDF or xacro file, for its frames, shape and sensors", filePath)
  .option('--xacro-arg <name:=value>', 'an argument for the xacro file; repeat it for more', collect)
  .option(
    '--lidar <preset|file>',
    `${Object.keys(LIDAR_PRESETS).join(', ')}, a YAML or SDF file, or a sensor's name in the world ` +
      "(default: the URDF's sensors, the world's first, or rplidar-a2)",
  )
  .option(
    '--route <file>',
    "the base's poses as a TUM file, or none to stand still (default: a tour of the floor)",
    filePath,
  )
  .option(
    `--mount <${MOUNT}>`,
    "the sensor's pose on the base (default: 0.3 m up for a base on the floor)",
    numbersLike(MOUNT),
  )
  .option('--start <x,y,yaw>', 'where the robot starts without a route file', numbersLike('x,y,yaw'))
  .option(
    '--seconds <s>',
    'how long to record (default: the route, or a lap of the tour, up to 20 million rays)',
    numberFrom(0.01, MAX_SECONDS),
  )
  .option('--speed <m/s>', "the tour's top speed (default: 1)", numberFrom(0.05, 10))
  .option('--fog <metres>', 'the visibility in fog', numberFrom(1, 1e6))
  .option('--rain <mm/h>', 'the rate of rain', numberFrom(0, 1000))
  .option(
    '--quirk <name>',
    `a driver's quirk or a mistake in the set-up; repeat it for more: ${QUIRK_FORMS.join(', ')}`,
    collect,
  )
  .addOption(new Option('--backend <name>', 'what computes the ranges').choices(LIDAR_BACKENDS).default('auto'))
  .option('--no-noise', 'exact ranges, IMU and odometry')
  .option('--seed <n>', 'seeds all noise (default: 1)', wholeNumber(0, 2 ** 32 - 1))
  .addHelpText('after', examples('simulate --world maps/warehouse.sdf --lidar rplidar-a2 --out out/run.mcap'))
  .action(run);
