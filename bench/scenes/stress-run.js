// One run of a stress scene: a cold start, then a kidnapping now and then.
import { compose, fromPlanar, metresBetween, toPlanar, wrapAngle } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { clampMagnitude } from '../../dist/geometry/scalars.js';
import { inlineExecutor } from '../../dist/localizer/inline-executor.js';
import { Localizer } from '../../dist/localizer/localizer.js';
import { UNKNOWN_CELL } from '../../dist/map/map-source.js';
import { openMatcher, prepareMap } from '../../dist/matching/prepared-map.js';
import { AT_REST, DrivenRobot } from '../../dist/sim/driven-robot.js';
import { drivingAreaOf } from '../../dist/sim/driving-area.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { Lidar, sweepPoints } from '../../dist/sim/lidar.js';
import { DEFAULT_LASER_HEIGHT_METRES, gridOfWorld, pointMapOfWorld } from '../../dist/sim/mapping.js';
import { Simulation } from '../../dist/sim/simulation.js';
import { openPlaces, Tour } from '../../dist/sim/tour.js';
import { timed } from '../support.js';
import { asBuilt } from './hazards.js';
import { placed } from './sites.js';

/** A kidnapping comes about this often, where the run is long enough for two. */
const KIDNAP_SECONDS = 45;

function mapOf({ mapped, isMapped = () => true }, planar) {
  if (planar) {
    const grid = gridOfWorld({ bodies: mapped });
    const xOf = (cell) => grid.mapFromGrid.x + (cell % grid.width) * grid.cellMetres;
    return { ...grid, cells: grid.cells.map((value, cell) => (isMapped(xOf(cell)) ? value : UNKNOWN_CELL)) };
  }
  const map = pointMapOfWorld({ bodies: mapped });
  return { ...map, points: map.points.filter((_, i) => isMapped(map.origin[0] + map.points[i - (i % 3)])) };
}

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
function stage(scene, { lidar, seed }) {
  const random = new Random(seed).fork();
  const spec = LIDAR_PRESETS[lidar];
  const planar = spec.elevations.count === 1;
  const bodies = asBuilt(scene.actual ?? scene.mapped, random);
  const area = drivingAreaOf({ bodies });
  const { waypoints } = scene;
  const places = waypoints
    ? Array.from({ length: 15 }, (_, i) => ({ x: waypoints[0] + (i * (waypoints[1] - waypoints[0])) / 14, y: 0 }))
    : openPlaces(area);
  const onward = waypoints ? shuttle(waypoints) : new Tour(area);
  const robot = new DrivenRobot({
    area,
    start: { ...places[Math.floor(random.uniform(0, places.length))], yaw: random.uniform(-Math.PI, Math.PI) },
    driver: { steer: (pose, seconds) => (scene.isParked?.(seconds) ? AT_REST : onward.steer(pose, seconds)) },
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

/** Returns a row for every scan, silent ones included, and the CPU milliseconds of every search. */
export async function stressRun(scene, run, trace) {
  const { simulation, planar, map, destinationFrom } = stage(scene, run);
  const matcher = await openMatcher(await prepareMap(map));
  const inline = inlineExecutor(matcher);
  const searchMs = [];
  const executor = {
    search(scan, request, done) {
      const { result, cpuMs } = timed(() => {
        let answer;
        inline.search(scan, request, (found) => (answer = found));
        return answer;
      });
      searchMs.push(cpuMs);
      done(result);
    },
  };
  const localizer = new Localizer({ map: { matcher, executor }, onEvent: trace });

  const rows = [];
  const kidnapSeconds = Math.min(KIDNAP_SECONDS, 0.6 * run.seconds);
  let [putDownAt, nextKidnapAt, kidnaps] = [0, kidnapSeconds, 0];
  let kidnapped = false;
  for (const reading of simulation.until(run.seconds)) {
    const { kind, stamp } = reading;
    const silent = scene.isSilent?.(kind, stamp) ?? false;
    if (kind === 'imu' && run.imu && !silent) localizer.addImu(reading);
    if (kind === 'odometry' && run.odometry && !silent) localizer.addOdometry(reading);
    if (kind !== 'sweep') continue;

    if (kidnapped) {
      [putDownAt, kidnaps, kidnapped] = [stamp, kidnaps + 1, false];
      trace?.({ stamp, kind: 'KIDNAPPED', message: JSON.stringify(toPlanar(reading.worldFromBase)) });
    }
    const { baseFromSensor } = simulation;
    const { confidence, motion } = silent
      ? localizer.estimateAt(stamp)
      : localizer.addSweep({ stamp, ...sweepPoints(reading.cast()), baseFromSensor, planar });
    const metresOff = motion && metresBetween(motion.mapFromBase, reading.worldFromBase);
    rows.push({ stamp, confidence, metresOff, silent, kidnaps, sincePutDown: stamp - putDownAt });

    // Not while the sensors are off or about to be, since the second allowed for noticing would pass unseen.
    const unseen = scene.isSilent?.('sweep', stamp) || scene.isSilent?.('sweep', stamp + 3);
    if (stamp < nextKidnapAt || stamp > run.seconds - 5 || unseen || scene.isParked?.(stamp)) continue;
    const destination = destinationFrom(reading.worldFromBase);
    if (destination) simulation.teleport(destination);
    kidnapped = destination !== undefined;
    nextKidnapAt = stamp + (kidnapped ? kidnapSeconds : 1);
  }
  return { rows, searchMs, planar };
}
