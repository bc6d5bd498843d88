// Sets a scene up for one run: its map, a robot that drives in it, and where to kidnap that robot to.
import { compose, fromPlanar, metresBetween, toPlanar, wrapAngle } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { clampMagnitude } from '../../dist/geometry/scalars.js';
import { UNKNOWN_CELL } from '../../dist/map/map-source.js';
import { AT_REST } from '../../dist/sim/drive.js';
import { DrivenRobot } from '../../dist/sim/driven-robot.js';
import { DrivingArea } from '../../dist/sim/driving-area.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { Lidar } from '../../dist/sim/lidar.js';
import { DEFAULT_LASER_HEIGHT_METRES, gridOfWorld, pointMapOfWorld } from '../../dist/sim/mapping.js';
import { Simulation } from '../../dist/sim/simulation.js';
import { openPlaces, Tour } from '../../dist/sim/tour.js';
import { asBuilt } from './hazards.js';
import { placed } from './sites.js';

/** What the robot's body meets. In cells as fine as a map's, planning the tour costs more than the scans. */
const DRIVING_GRID = { cellMetres: 0.1, heightMetres: 0.08, upToMetres: 0.4 };
const SPINNING = { linear: 0, angular: 1 };

function mapOf({ mapped, isMapped }, planar) {
  if (planar) {
    const grid = gridOfWorld({ bodies: mapped });
    if (!isMapped) return grid;
    const xOf = (cell) => grid.mapFromGrid.x + (cell % grid.width) * grid.cellMetres;
    return { ...grid, cells: grid.cells.map((value, cell) => (isMapped(xOf(cell)) ? value : UNKNOWN_CELL)) };
  }
  const map = pointMapOfWorld({ bodies: mapped });
  if (!isMapped) return map;
  return { ...map, points: map.points.filter((_, i) => isMapped(map.origin[0] + map.points[i - (i % 3)])) };
}

const placesAlong = ([from, to]) => Array.from({ length: 15 }, (_, i) => ({ x: from + (i * (to - from)) / 14, y: 0 }));

/** Back and forth along the x axis, weaving a little. */
function shuttle(waypoints) {
  let leg = 1;
  return {
    steer({ x, y, yaw }, seconds) {
      const ahead = waypoints[leg] - x;
      if (Math.abs(ahead) < 0.5) leg = 1 - leg;
      const bearing = wrapAngle(Math.atan2(0.3 * Math.sin(seconds / 3) - y, 2 * Math.sign(ahead)) - yaw);
      return { linear: 1.2 * Math.max(0, 1 - bearing ** 2), angular: clampMagnitude(3 * bearing, 1.2) };
    },
  };
}

/**
 * Picks where to put the robot down; half of the time it keeps its heading. A move to a place that looks the same,
 * such as the same spot in the next aisle, shows on no sensor, so a quarter of the view has to change.
 */
function kidnapper(bodies, places, random) {
  const eye = new Lidar({ world: { bodies }, spec: LIDAR_PRESETS['rplidar-a2'], noise: false });
  const viewFrom = (pose) => eye.sweep(() => compose(pose, placed(0, 0, DEFAULT_LASER_HEIGHT_METRES)), 0).ranges;
  return (from) => {
    const before = viewFrom(from);
    for (let tries = 0; tries < 100; tries++) {
      const yaw = random.uniform() < 0.5 ? toPlanar(from).yaw : random.uniform(-Math.PI, Math.PI);
      const to = fromPlanar({ ...places[Math.floor(random.uniform(0, places.length))], yaw });
      const changed = viewFrom(to).filter((range, ray) => Math.abs(range - before[ray]) > 0.5);
      if (metresBetween(from, to) > 2 && changed.length > before.length / 4) return to;
    }
    return undefined;
  };
}

/** Returns the simulation, the map, and a function that finds where to kidnap the robot to. */
export function stage(scene, { lidar, seed }) {
  const random = new Random(seed).fork();
  const spec = LIDAR_PRESETS[lidar];
  const planar = spec.elevations.count === 1;
  const bodies = asBuilt(scene.actual ?? scene.mapped, random);
  const area = new DrivingArea(gridOfWorld({ bodies }, { ...DRIVING_GRID, ...scene.drivingGrid }));
  const { waypoints } = scene;
  const places = scene.places ?? (waypoints ? placesAlong(waypoints) : openPlaces(area));
  const onward = waypoints ? shuttle(waypoints) : new Tour(area);
  const steer = (pose, seconds) => {
    if (scene.isParked?.(seconds)) return AT_REST;
    return scene.isSpinning?.(seconds) ? SPINNING : onward.steer(pose, seconds);
  };
  const start = scene.start ?? places[Math.floor(random.uniform(0, places.length))];
  const robot = new DrivenRobot({
    area,
    start: { ...start, yaw: random.uniform(-Math.PI, Math.PI) },
    driver: { steer },
  });
  const world = { bodies: [...bodies, ...(scene.movers?.(robot) ?? [])] };
  const simulation = new Simulation({
    robot,
    lidar: new Lidar({ world, spec, seed, weather: scene.weather }),
    baseFromSensor: placed(0.1, 0, planar ? DEFAULT_LASER_HEIGHT_METRES : 0.8),
    wheelNoise: scene.wheelNoise,
    seed,
  });
  return { simulation, planar, map: mapOf(scene, planar), destinationFrom: kidnapper(bodies, places, random) };
}
