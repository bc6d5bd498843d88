// From the simulator's parameters to a node that is ready to be activated.
import { InputError } from '../../errors.js';
import { naming } from '../../formats/files.js';
import { readTum } from '../../formats/tum.js';
import { readLidar } from '../../formats/world/lidar-file.js';
import { readWorld } from '../../formats/world/world-file.js';
import {
  between,
  flatten,
  fromRollPitchYaw,
  IDENTITY,
  type PlanarPose,
  type Pose,
  toPlanar,
} from '../../geometry/pose.js';
import type { Bus } from '../../nodes/bus.js';
import { readParameters } from '../../nodes/parameters.js';
import { parseQuirks } from '../../nodes/simulator/quirks.js';
import { SimulatorNode } from '../../nodes/simulator/simulator-node.js';
import { SIMULATOR_PARAMETERS, type SimulatorParameters } from '../../nodes/simulator/simulator-parameters.js';
import { AT_REST, commandDriver, DrivenRobot } from '../../sim/driven-robot.js';
import { drivingAreaOf } from '../../sim/driving-area.js';
import { EXACT_IMU } from '../../sim/imu.js';
import { DEFAULT_LASER_HEIGHT_METRES, floorHeight } from '../../sim/mapping.js';
import { type Robot, RouteRobot } from '../../sim/robot.js';
import { routeThrough } from '../../sim/route.js';
import { Simulation } from '../../sim/simulation.js';
import { lapSeconds, openPlaces, Tour } from '../../sim/tour.js';
import { EXACT_WHEELS } from '../../sim/wheel-odometry.js';
import type { World } from '../../sim/world.js';
import { WAREHOUSE_WORLD } from '../bundled.js';
import { openLidar } from './open-lidar.js';

const DEFAULT_LIDAR = 'rplidar-a2';
/** Not 0, which tf takes to mean "the newest". */
export const FIRST_STAMP = 1;
/** A message holds its seconds in 31 bits. */
const LAST_STAMP = 2 ** 31 - 1;
/** A route that starts within this of the floor's height is on the floor. */
const ON_FLOOR_METRES = 0.05;

interface Journey {
  readonly robot: Robot;
  readonly baseFromSensor: Pose;
  readonly firstStamp: number;
  /** How long the route file takes, or else one lap of the tour, up to a limit. */
  readonly measureSeconds: (tourLimitSeconds: number) => number;
}

export interface Simulator extends Journey {
  readonly node: SimulatorNode;
  readonly simulation: Simulation;
  readonly world: World;
}

const raised = (metres: number): Pose => ({ ...IDENTITY, position: [0, 0, metres] });

/** `stopwatch` paces `/clock`, in seconds. */
export async function openSimulator(bus: Bus, stopwatch: () => number): Promise<Simulator> {
  const { log } = bus;
  const parameters = readParameters(bus, SIMULATOR_PARAMETERS);
  const { route, backend, noise, seed } = parameters;
  const quirks = parseQuirks(parameters.quirks);
  const worldPath = parameters.world || WAREHOUSE_WORLD;
  const { world, lidars } = await readWorld(worldPath, { log });
  const own = lidars.find(({ name }) => parameters.lidar === '' || name === parameters.lidar);
  const spec = own?.spec ?? (await readLidar(parameters.lidar || DEFAULT_LIDAR));

  const [x, y, z, roll, pitch, yaw] = parameters.mount;
  const mount: Pose | undefined =
    parameters.mount.length > 0 ? { position: [x, y, z], orientation: fromRollPitchYaw(roll, pitch, yaw) } : undefined;
  const journey =
    route === 'tour' || route === 'none'
      ? await naming(worldPath, () => drivenJourney(world, parameters, mount, own?.worldFromSensor))
      : await recordedJourney(world, parameters, mount);
  const { robot, baseFromSensor, firstStamp } = journey;
  const mountText = baseFromSensor.position.map((metres) => Number(metres.toFixed(3))).join(', ');
  log.info(`Simulating ${own?.name ?? (parameters.lidar || DEFAULT_LIDAR)}, mounted at (${mountText}) on the base.`);

  const weather = { fogVisibilityMetres: parameters.fog_visibility || Infinity, rainMmPerHour: parameters.rain_rate };
  const opened = await openLidar({ world, spec, backend, noise, seed, weather, log });
  const exact = noise ? {} : { imuNoise: EXACT_IMU, wheelNoise: EXACT_WHEELS };
  const simulation = new Simulation({ robot, lidar: opened.lidar, baseFromSensor, seed, ...exact });
  const node = new SimulatorNode({
    bus,
    parameters,
    simulation,
    quirks,
    stopwatch,
    firstStamp,
    release: () => opened.close(),
  });
  return { ...journey, node, simulation, world };
}

async function recordedJourney(
  world: World,
  { route: path, start }: SimulatorParameters,
  mount?: Pose,
): Promise<Journey> {
  if (start.length > 0) throw new InputError(`${path}: a route file has its own start, so give one or the other`);
  const poses = await readTum(path);
  const [first, last] = [poses[0], poses[poses.length - 1]];
  if (first.stamp < 0 || last.stamp >= LAST_STAMP) {
    throw new InputError(`${path}: stamps must be from 0 to ${LAST_STAMP} seconds to fit a ROS message`);
  }
  const { durationSeconds, poseAt } = await naming(path, () => routeThrough(poses));
  // A LiDAR in the plane of the floor would see nothing.
  const isOnFloor = (): boolean => Math.abs(first.pose.position[2] - floorHeight(world)) < ON_FLOOR_METRES;
  return {
    robot: new RouteRobot((seconds) => poseAt(Math.min(seconds, durationSeconds + OVERRUN_SECONDS))),
    baseFromSensor: mount ?? (isOnFloor() ? raised(DEFAULT_LASER_HEIGHT_METRES) : IDENTITY),
    firstStamp: first.stamp,
    measureSeconds: () => durationSeconds,
  };
}

/** The IMU's last sample on a route looks this far past its end, and should find no sudden stop. */
const OVERRUN_SECONDS = 0.01;

/** With `route: none`, a world's own sensor starts just where the world has it. */
function drivenJourney(world: World, parameters: SimulatorParameters, mount?: Pose, worldFromSensor?: Pose): Journey {
  const [x, y, yaw] = parameters.start;
  const given: PlanarPose | undefined = parameters.start.length > 0 ? { x, y, yaw } : undefined;
  const touring = parameters.route === 'tour';
  const beneathSensor = worldFromSensor && flatten(worldFromSensor);
  const ownMount = (): Pose | undefined => {
    if (!beneathSensor) return undefined;
    const [px, py] = beneathSensor.position;
    const pose = between({ ...beneathSensor, position: [px, py, floorHeight(world)] }, worldFromSensor);
    return touring && pose.position[2] < ON_FLOOR_METRES ? undefined : pose;
  };
  const baseFromSensor = mount ?? ownMount() ?? raised(DEFAULT_LASER_HEIGHT_METRES);
  const area = drivingAreaOf(world, { sensorHeightMetres: baseFromSensor.position[2], start: given });
  if (given && !area.hasRoomAt(given)) throw new InputError(`the robot has no room at the start (${x}, ${y})`);
  const start = given ?? (beneathSensor && !touring ? toPlanar(beneathSensor) : openPlaces(area)[0]);
  const driver = touring ? new Tour(area, parameters.speed) : commandDriver(AT_REST, 0);
  return {
    robot: new DrivenRobot({ area, start, driver }),
    baseFromSensor,
    firstStamp: FIRST_STAMP,
    measureSeconds: (limit) => (touring ? lapSeconds(area, start, parameters.speed, limit) : 0),
  };
}
