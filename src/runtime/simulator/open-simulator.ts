// From the simulator's parameters to a node that is ready to be activated.
import { naming } from '../../formats/files.js';
import { readUrdf } from '../../formats/robot/urdf.js';
import { ObstacleReader } from '../../formats/world/obstacle-file.js';
import type { WorldFile } from '../../formats/world/world-contents.js';
import { readWorld } from '../../formats/world/world-file.js';
import { IDENTITY, type Pose } from '../../geometry/pose.js';
import type { Log } from '../../log.js';
import type { Bus } from '../../nodes/bus.js';
import { readFleetParameters, type RobotParameters } from '../../nodes/simulator/fleet-parameters.js';
import type { RobotInterface } from '../../nodes/simulator/robot-driver.js';
import { SimulatorNode } from '../../nodes/simulator/simulator-node.js';
import { ROBOT_PARAMETERS, type SimulatorParameters } from '../../nodes/simulator/simulator-parameters.js';
import type { Chassis } from '../../sim/chassis.js';
import { Entities } from '../../sim/entities.js';
import type { LidarSpec } from '../../sim/lidar-spec.js';
import { drivenRobotOf, type Driving, SimulatedRobot } from '../../sim/simulated-robot.js';
import type { MountedLidar, Simulation } from '../../sim/simulation.js';
import { lapSeconds } from '../../sim/tour.js';
import type { World } from '../../sim/world.js';
import { WAREHOUSE_WORLD } from '../bundled.js';
import { readRoute, type RecordedRoute, StartPlanner, usualMount } from './journeys.js';
import { type LidarFitting, lidarFittings } from './lidar-fittings.js';
import { type OpenedLidar, openLidar } from './open-lidar.js';
import { chassisOf } from './robot-chassis.js';
import { interfaceOf } from './robot-interface.js';

/** Not 0, which tf takes to mean "the newest". */
export const FIRST_STAMP = 1;

/** With several robots, all but `node` and `world` are of the first. */
export interface Simulator {
  readonly node: SimulatorNode;
  readonly world: World;
  /** Until the first reset. */
  readonly simulation: Simulation;
  /** The main LiDAR's. */
  readonly scanTopic: string;
  readonly firstStamp: number;
  /** How long the route file takes, or else one lap of the tour, up to a limit. */
  readonly measureSeconds: (tourLimitSeconds: number) => number;
}

interface RobotDesign {
  readonly parameters: RobotParameters;
  readonly chassis: Chassis;
  readonly fittings: readonly (LidarFitting & { readonly baseFromSensor: Pose })[];
  readonly baseFromImu: Pose;
  readonly names: RobotInterface;
  readonly recorded?: RecordedRoute;
}

async function designRobot(
  parameters: RobotParameters,
  file: WorldFile,
  globalFrame: string,
  log: Log,
): Promise<RobotDesign> {
  const urdf = parameters.urdf
    ? await readUrdf(parameters.urdf, parameters.xacro_args.filter(Boolean), log)
    : undefined;
  if (urdf && ![urdf.root, ROBOT_PARAMETERS.base_frame_id.fallback].includes(parameters.base_frame_id))
    log.warn(`base_frame_id has no effect: odometry moves the URDF's root, which is ${urdf.root}.`);
  const recorded = await readRoute(parameters);
  const fittings = (await lidarFittings(parameters, file.lidars, urdf)).map((fitting) => {
    const { frame, worldFromSensor } = fitting;
    if (urdf && !fitting.baseFromSensor)
      log.warn(`The URDF has no link for the LiDAR ${frame}: give lidar_frame_id or mount.`);
    const baseFromSensor =
      fitting.baseFromSensor ?? usualMount(file.world, recorded ?? parameters.route, worldFromSensor);
    return { ...fitting, baseFromSensor };
  });
  const chassis = chassisOf(
    parameters,
    Math.max(...fittings.map(({ baseFromSensor }) => baseFromSensor.position[2])),
    urdf,
  );
  const names = interfaceOf(parameters, globalFrame, fittings, urdf);
  for (const { title, frame, baseFromSensor } of fittings) {
    const mount = baseFromSensor.position.map((metres) => Number(metres.toFixed(3))).join(', ');
    log.info(
      `Simulating ${title}${urdf ? ` in ${frame}` : ''}, mounted at (${mount}) on ${parameters.name || 'the base'}.`,
    );
  }
  const baseFromImu = urdf?.rootFromLinks.get(names.frames.imu) ?? IDENTITY;
  return { parameters, chassis, fittings, baseFromImu, names, recorded };
}

function planMotions(designs: readonly RobotDesign[], world: World, log: Log): (RecordedRoute | Driving)[] {
  const planner = new StartPlanner(world, log);
  const plan = ({ parameters, chassis, fittings, recorded }: RobotDesign): RecordedRoute | Driving =>
    recorded ?? planner.plan(parameters, chassis, fittings[0].worldFromSensor);
  const placed = designs.map((design) => (design.parameters.start.length > 0 ? plan(design) : undefined));
  return designs.map((design, i) => placed[i] ?? plan(design));
}

/** LiDARs of one kind share a back end, and so one index of the world. */
class BackEnds {
  private readonly opened = new Map<string, OpenedLidar>();

  constructor(
    private readonly world: World,
    private readonly parameters: SimulatorParameters,
    private readonly log: Log,
  ) {}

  async open(spec: LidarSpec): Promise<OpenedLidar> {
    const { world, log } = this;
    const { backend, noise, seed, fog_visibility, rain_rate } = this.parameters;
    const weather = { fogVisibilityMetres: fog_visibility || Infinity, rainMmPerHour: rain_rate };
    const key = JSON.stringify(spec);
    const opened = this.opened.get(key) ?? (await openLidar({ world, spec, backend, noise, seed, weather, log }));
    this.opened.set(key, opened);
    return opened;
  }

  async close(): Promise<void> {
    for (const opened of this.opened.values()) await opened.close();
  }
}

/** `stopwatch` paces `/clock`, in seconds. */
export async function openSimulator(bus: Bus, stopwatch: () => number): Promise<Simulator> {
  const { log } = bus;
  const { parameters, robots: fleet } = readFleetParameters(bus);
  const worldPath = parameters.world || WAREHOUSE_WORLD;
  const file = await readWorld(worldPath, { log });
  const { world } = file;
  const designs: RobotDesign[] = [];
  for (const robot of fleet) designs.push(await designRobot(robot, file, parameters.global_frame_id, log));
  const motions = await naming(worldPath, () => planMotions(designs, world, log));

  const backEnds = new BackEnds(world, parameters, log);
  try {
    const entities = new Entities();
    const robots: { robot: SimulatedRobot; names: RobotInterface }[] = [];
    for (const [i, { parameters: own, chassis, fittings, baseFromImu, names }] of designs.entries()) {
      const lidars: MountedLidar[] = [];
      for (const { spec, baseFromSensor } of fittings)
        lidars.push({ lidar: (await backEnds.open(spec)).lidar, baseFromSensor });
      const [name, seed] = [own.name || 'robot', parameters.seed + 0x10000 * i];
      const plan = { name, chassis, motion: motions[i], lidars, baseFromImu, noise: parameters.noise, seed };
      robots.push({ robot: new SimulatedRobot(plan, entities), names });
    }
    const firstStamp = designs.find(({ recorded }) => recorded)?.recorded?.firstStamp ?? FIRST_STAMP;
    const obstacles = new ObstacleReader(worldPath, log);
    const node = new SimulatorNode({
      bus,
      parameters,
      entities,
      robots,
      stopwatch,
      firstStamp,
      readModel: (resource) => obstacles.read(resource),
      release: () => backEnds.close(),
    });
    const [[motion], [{ chassis, names }]] = [motions, designs];
    const measureSeconds = (limit: number): number =>
      'route' in motion ? motion.durationSeconds : lapSeconds(drivenRobotOf(motion, chassis), limit);
    const { simulation } = robots[0].robot;
    return { node, world, simulation, scanTopic: names.lidars[0].scanTopic, firstStamp, measureSeconds };
  } catch (error) {
    await backEnds.close();
    throw error;
  }
}
