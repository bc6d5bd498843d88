// Recorded tours of generated sites, and how a map that was made from one compares with the site.
import { readParameters } from '../../dist/nodes/parameters.js';
import { Random } from '../../dist/geometry/random.js';
import { outlineOf } from '../../dist/map/outline.js';
import { Voxels } from '../../dist/mapping/voxels.js';
import { SimulatorNode } from '../../dist/nodes/simulator/simulator-node.js';
import { SIMULATOR_PARAMETERS } from '../../dist/nodes/simulator/simulator-parameters.js';
import { LocalNetwork } from '../../dist/runtime/local-bus.js';
import { recordSimulation } from '../../dist/runtime/simulator/simulate.js';
import { DrivenRobot } from '../../dist/sim/driven-robot.js';
import { drivingAreaOf } from '../../dist/sim/driving-area.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { Lidar } from '../../dist/sim/lidar.js';
import { DEFAULT_LASER_HEIGHT_METRES } from '../../dist/sim/mapping.js';
import { Simulation } from '../../dist/sim/simulation.js';
import { lapSeconds, openPlaces, Tour } from '../../dist/sim/tour.js';
import { errand } from './movers.js';
import { placed } from './sites.js';

const QUIET = { info() {}, warn() {}, error() {} };

/** Writes `name`.mcap and `name`.tum. `movers` are bodies that are not to be mapped. */
export async function recordRun(
  name,
  { bodies, movers = [], robot, seconds, seed, spec = LIDAR_PRESETS['rplidar-a2'] },
) {
  const network = new LocalNetwork();
  const bus = network.createBus({ name: 'simulator', log: QUIET });
  const lidar = new Lidar({ world: { bodies: [...bodies, ...movers] }, spec, seed });
  const baseFromSensor = placed(0.1, 0, DEFAULT_LASER_HEIGHT_METRES);
  const node = new SimulatorNode({
    bus,
    parameters: readParameters(bus, SIMULATOR_PARAMETERS),
    simulation: new Simulation({ robot, lidar, baseFromSensor, seed }),
    quirks: {},
    stopwatch: () => network.now,
    firstStamp: 1,
    release: async () => {},
  });
  const [bagPath, truthPath] = [`${name}.mcap`, `${name}.tum`];
  const simulator = { node, firstStamp: 1 };
  await recordSimulation({ network, simulator, seconds, bagPath, truthPath, log: QUIET, onSweep() {} });
  await node.close();
  return { bag: bagPath, truth: truthPath };
}

/** A lap of the site, or `seconds` of it, from a place that the seed picks, among `people`. */
export async function recordTour(name, { people = 0, seconds, ...run }) {
  const random = new Random(run.seed).fork();
  const area = drivingAreaOf({ bodies: run.bodies });
  const places = openPlaces(area);
  const start = { ...places[Math.floor(random.uniform(0, places.length))], yaw: random.uniform(-Math.PI, Math.PI) };
  const tourist = () => new DrivenRobot({ area, start, driver: new Tour(area) });
  seconds ??= lapSeconds(tourist(), 600);
  const movers = Array.from({ length: people }, () => errand(places, seconds, random));
  return { start, ...(await recordRun(name, { ...run, movers, robot: tourist(), seconds })) };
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
