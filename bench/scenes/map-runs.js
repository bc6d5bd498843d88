// Recorded tours of generated sites, and how a map that was made from one compares with the site.
import { IDENTITY } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { outlineOf } from '../../dist/map/outline.js';
import { Voxels } from '../../dist/mapping/voxels.js';
import { readFleetParameters } from '../../dist/nodes/simulator/fleet-parameters.js';
import { SimulatorNode } from '../../dist/nodes/simulator/simulator-node.js';
import { LocalNetwork } from '../../dist/runtime/local-bus.js';
import { lidarFittings } from '../../dist/runtime/simulator/lidar-fittings.js';
import { chassisOf } from '../../dist/runtime/simulator/robot-chassis.js';
import { interfaceOf } from '../../dist/runtime/simulator/robot-interface.js';
import { recordSimulation } from '../../dist/runtime/simulator/simulate.js';
import { drivingAreaOf } from '../../dist/sim/driving-area.js';
import { Entities } from '../../dist/sim/entities.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { Lidar } from '../../dist/sim/lidar.js';
import { DEFAULT_LASER_HEIGHT_METRES } from '../../dist/sim/mapping.js';
import { drivenRobotOf, SimulatedRobot } from '../../dist/sim/simulated-robot.js';
import { lapSeconds, openPlaces } from '../../dist/sim/tour.js';
import { errand } from './movers.js';
import { placed } from './sites.js';

const QUIET = { info() {}, warn() {}, error() {} };

/**
 * Writes `name`.mcap and `name`.tum: a lap of the site, or `seconds` of it, from a place that the seed picks, among
 * `people`.
 */
export async function recordTour(name, { bodies, seed, people = 0, seconds, spec = LIDAR_PRESETS['rplidar-a2'] }) {
  const network = new LocalNetwork();
  const bus = network.createBus({ name: 'simulator', log: QUIET });
  const { parameters, robots } = readFleetParameters(bus);
  const chassis = chassisOf(robots[0], DEFAULT_LASER_HEIGHT_METRES);
  const names = interfaceOf(robots[0], parameters.global_frame_id, await lidarFittings(robots[0], []));

  const random = new Random(seed).fork();
  const area = drivingAreaOf({ bodies });
  const places = openPlaces(area);
  const start = { ...places[Math.floor(random.uniform(0, places.length))], yaw: random.uniform(-Math.PI, Math.PI) };
  const motion = { area, start, tourSpeed: 1 };
  seconds ??= lapSeconds(drivenRobotOf(motion, chassis), 600);
  const movers = Array.from({ length: people }, () => errand(places, seconds, random));
  const lidar = new Lidar({ world: { bodies: [...bodies, ...movers] }, spec });
  const lidars = [{ lidar, baseFromSensor: placed(0.1, 0, DEFAULT_LASER_HEIGHT_METRES) }];
  const plan = { name: 'robot', chassis, motion, lidars, baseFromImu: IDENTITY, noise: true, seed };

  const entities = new Entities();
  const node = new SimulatorNode({
    bus,
    parameters,
    entities,
    robots: [{ robot: new SimulatedRobot(plan, entities), names }],
    stopwatch: () => network.now,
    firstStamp: 1,
    release: async () => {},
  });
  const [bagPath, truthPath] = [`${name}.mcap`, `${name}.tum`];
  const simulator = { node, firstStamp: 1, scanTopic: names.lidars[0].scanTopic };
  await recordSimulation({ network, simulator, seconds, bagPath, truthPath, log: QUIET, onSweep() {} });
  await node.close();
  return { start, bag: bagPath, truth: truthPath };
}

/** A map's obstacles or points, in its frame. */
export function surfacesOf(map) {
  const { origin, points } = outlineOf(map, Infinity);
  return points.map((metres, at) => metres + origin[at % 3]);
}

/** Those of the points that have none of the `others` within `metres`. */
export function apartFrom(points, others, metres) {
  const voxels = new Voxels(metres);
  const lists = [];
  for (let at = 0; at < others.length; at += 3) (lists[voxels.add(...others.subarray(at, at + 3))] ??= []).push(at);
  const steps = [0, -metres, metres];
  const offsets = steps.flatMap((x) => steps.flatMap((y) => steps.map((z) => [x, y, z])));
  const apart = [];
  for (let at = 0; at < points.length; at += 3) {
    const [x, y, z] = points.subarray(at, at + 3);
    const isNear = (other) => Math.hypot(others[other] - x, others[other + 1] - y, others[other + 2] - z) <= metres;
    if (!offsets.some(([u, v, w]) => lists[voxels.find(x + u, y + v, z + w)]?.some(isNear))) apart.push([x, y, z]);
  }
  return apart;
}
