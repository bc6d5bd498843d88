// Drives a simulated robot past the localizer, with no node or bus between them.
import { compose, fromPlanar, IDENTITY } from '../../dist/geometry/pose.js';
import { inlineExecutor } from '../../dist/localizer/inline-executor.js';
import { Localizer } from '../../dist/localizer/localizer.js';
import { openMatcher, prepareMap } from '../../dist/matching/prepared-map.js';
import { Lidar, sweepPoints } from '../../dist/sim/lidar.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { gridOfWorld } from '../../dist/sim/mapping.js';
import { RouteRobot } from '../../dist/sim/robot.js';
import { boxMesh } from '../../dist/sim/shapes.js';
import { Simulation } from '../../dist/sim/simulation.js';
import { poseError, rms } from './figures.js';

export const at = (x, y, yaw = 0) => fromPlanar({ x, y, yaw });

/** Boxes 2 m high, each given as [left, bottom, right, top]. */
export const worldOf = (rectangles) => ({
  bodies: rectangles.map(([x0, y0, x1, y1], i) => ({
    name: `box ${i}`,
    mesh: boxMesh([x1 - x0, y1 - y0, 2]),
    worldFromBody: { ...IDENTITY, position: [(x0 + x1) / 2, (y0 + y1) / 2, 1] },
    retro: 0,
  })),
});

export async function siteOf(world, source = gridOfWorld(world)) {
  return { world, matcher: await openMatcher(await prepareMap(source)) };
}

const unchanged = (sample) => sample;

/** Feeds a simulated run to what has the localizer's methods, and calls `onSweep` with the sweep to add, if any. */
export function simulate(world, follower, options, onSweep) {
  const { route, seconds, imu = unchanged, odometry = unchanged, sweep = unchanged, actions = {} } = options;
  const { spec = LIDAR_PRESETS['rplidar-a2'], movers, weather, wheelNoise, seed = 1 } = options;
  const baseFromSensor = { ...IDENTITY, position: [0.1, 0, options.height ?? 0.3] };
  const robot = new RouteRobot(route);
  const lidar = new Lidar({
    world: movers ? { bodies: [...world.bodies, ...movers(robot)] } : world,
    spec,
    weather,
    seed,
  });
  const simulation = new Simulation({ robot, lidar, baseFromSensor, wheelNoise, seed });
  const feed = (alter, sample, add) => [alter(sample)].filter(Boolean).forEach(add);
  for (let second = 0; second < seconds; second++) {
    actions[second]?.({ localizer: follower, simulation });
    for (const reading of simulation.until(second + 1)) {
      if (reading.kind === 'imu') feed(imu, reading, (sample) => follower.addImu(sample));
      if (reading.kind === 'odometry') feed(odometry, reading, (sample) => follower.addOdometry(sample));
      if (reading.kind !== 'sweep') continue;
      const { stamp, worldFromBase: truth } = reading;
      const planar = spec.elevations.count === 1;
      onSweep(sweep({ stamp, ...sweepPoints(reading.cast()), baseFromSensor, planar }), stamp, truth);
    }
  }
}

/**
 * Returns a row per sweep. `imu`, `odometry` and `sweep` may alter a sample, or return nothing to drop it.
 * `actions` maps a whole second to what happens then. `mapFromWorld` is where the map's file has the world.
 */
export function drive({ world, matcher }, options) {
  const { executor = inlineExecutor(matcher), savedPose, settings, mapFromWorld = IDENTITY } = options;
  const [rows, events] = [[], []];
  const localizer = new Localizer({
    map: { matcher, executor },
    savedPose,
    settings,
    onEvent: (event) => events.push(event),
  });
  simulate(world, localizer, options, (sweep, stamp, worldFromBase) => {
    const startedMs = performance.now();
    const estimate = sweep ? localizer.addSweep(sweep) : localizer.estimateAt(stamp);
    const [ms, truth] = [performance.now() - startedMs, compose(mapFromWorld, worldFromBase)];
    rows.push({ ...estimate, truth, ms, ...poseError(estimate.motion?.mapFromBase, truth) });
  });
  return { rows, events, localizer };
}

/** Options for `drive` by which each search answers so many sweeps later, or fails if it starts when `failsAt` says. */
export function lateSearches({ matcher }, sweeps, failsAt = () => false) {
  const answers = [];
  let stamp = 0;
  const search = (scan, request, done) => {
    const result = failsAt(stamp) ? undefined : matcher.locate(scan, request);
    answers.push({ wait: sweeps, give: () => done(result) });
  };
  const sweep = (sent) => {
    ({ stamp } = sent);
    if (answers.length > 0 && --answers[0].wait === 0) answers.shift().give();
    return sent;
  };
  return { executor: { search }, sweep };
}

export const during = (rows, from, to = Infinity) => rows.filter(({ stamp }) => stamp >= from && stamp < to);
export const statesOf = (rows) => [...new Set(rows.map(({ state }) => state))];
export const worstMetres = (rows) => Math.max(...rows.map(({ metres }) => metres));
export const rmsOf = (rows, key) => rms(rows.map((row) => row[key]));
