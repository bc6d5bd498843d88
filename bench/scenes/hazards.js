// The scenes of the stress suite. A scene is built afresh for each run, from that run's random numbers, as:
//   mapped, actual   the bodies on the map, and those that are there (the mapped ones if absent)
//   movers(robot)    bodies that move
//   isMapped(x)      the part of the site that the map covers
//   waypoints        to shuttle between, in place of a tour; the robot is then put down only along that line
//   weather, wheelNoise, isParked(seconds), isSilent(kind, seconds)
import { compose, fromPlanar, toPlanar } from '../../dist/geometry/pose.js';
import { cylinderMesh } from '../../dist/sim/shapes.js';
import { INDOOR_WHEELS } from '../../dist/sim/wheel-odometry.js';
import { aisles, corridor, depot, offices, placed, yard } from './sites.js';

const bodiesOf = ({ fixed, furniture }) => [...fixed, ...furniture];
const outlineOf = (bodies) => bodies.reduce((sum, { outline }) => sum + outline, 0);

/** No map is exact: each body stands about 1.5 cm from where it was mapped. */
export function asBuilt(bodies, random) {
  return bodies.map((body) => {
    const offset = fromPlanar({ x: random.gaussian(0.015), y: random.gaussian(0.015), yaw: 0 });
    return { ...body, worldFromBody: compose(offset, body.worldFromBody) };
  });
}

/**
 * Moves furniture until that is 30% of all outlines, walls included. The row of cabinets slides as one, which
 * offers a consistent wrong pose. The rest is nudged, or taken somewhere else.
 */
function rearranged(site, random) {
  let metresLeft = 0.3 * outlineOf(bodiesOf(site));
  const furniture = site.furniture.map((body) => {
    if (metresLeft <= 0) return body;
    metresLeft -= body.outline;
    const [x, y, z] = body.worldFromBody.position;
    const { yaw } = toPlanar(body.worldFromBody);
    if (body.name === 'cabinet') return { ...body, worldFromBody: placed(x + 0.7, y - 0.6, z) };
    const worldFromBody =
      random.uniform() < 0.5
        ? placed(x + random.gaussian(0.6), y + random.gaussian(0.6), z, yaw + random.gaussian(0.2))
        : placed(random.uniform(-16.5, 16.5), random.uniform(-9, 9), z, yaw);
    return { ...body, worldFromBody };
  });
  return [...site.fixed, ...furniture];
}

/** People who walk or stand in a square that stays centred on the robot. They step aside for it, not for walls. */
function people(count, sideMetres, random) {
  const mesh = cylinderMesh(0.22, 1.75, 8);
  const wrap = (metres) => metres - sideMetres * Math.round(metres / sideMetres);
  const walks = Array.from({ length: count }, () => ({
    from: [random.uniform(0, sideMetres), random.uniform(0, sideMetres)],
    velocity: random.uniform() < 0.3 ? [0, 0] : [random.gaussian(0.7), random.gaussian(0.7)],
  }));
  return (robot) => {
    let last = { seconds: NaN };
    const robotAt = (seconds) => {
      if (seconds !== last.seconds) last = { seconds, position: robot.poseAt(seconds).position };
      return last.position;
    };
    return walks.map(({ from, velocity }) => ({
      name: 'person',
      mesh,
      retro: 0,
      worldFromBody: (seconds) => {
        const centre = robotAt(seconds);
        const [x, y] = [0, 1].map((axis) => wrap(from[axis] + velocity[axis] * seconds - centre[axis]));
        const aside = Math.hypot(1, 0.75 / Math.hypot(x, y));
        return { position: [centre[0] + x * aside, centre[1] + y * aside, 0.875], orientation: [0, 0, 0, 1] };
      },
    }));
  };
}

/** Half of the office fronts are glass. The map shows half of those, as one drawn from a floor plan would. */
function glazed(random) {
  const actual = bodiesOf(offices(random)).map((body) =>
    body.name === 'front' && random.uniform() < 0.5 ? { ...body, transparency: 0.85 } : body,
  );
  return { actual, mapped: actual.filter((body) => !body.transparency || random.uniform() < 0.5) };
}

const PARKED_FROM_SECONDS = 15;
const HOUR_SECONDS = 3600;

/** `parkedSeconds` lengthens a scene's first run. */
export const SCENES = {
  aisles: { build: () => ({ mapped: bodiesOf(aisles()) }) },
  corridor: { build: () => ({ mapped: bodiesOf(corridor()), waypoints: [-34, 35] }) },
  yard: { build: (random) => ({ mapped: bodiesOf(yard(random)) }) },
  moved: {
    build(random) {
      const site = depot(random);
      return { mapped: bodiesOf(site), actual: rearranged(site, random) };
    },
  },
  crowd: { build: (random) => ({ mapped: bodiesOf(depot(random)), movers: people(40, 9, random) }) },
  fog: { build: (random) => ({ mapped: bodiesOf(depot(random)), weather: { fogVisibilityMetres: 30 } }) },
  rain: { build: (random) => ({ mapped: bodiesOf(depot(random)), weather: { rainMmPerHour: 100 } }) },
  glass: { build: glazed },
  slip: {
    build: (random) => ({
      mapped: bodiesOf(offices(random)),
      wheelNoise: { ...INDOOR_WHEELS, slipsPerSecond: 0.5, slip: 1 },
    }),
  },
  // Every 20 s, in turn the LiDAR alone and every sensor, while the robot drives on.
  blackout: {
    build: (random) => ({
      mapped: bodiesOf(offices(random)),
      isSilent: (kind, seconds) => seconds % 20 >= 7 && seconds % 20 < 12 && (kind === 'sweep' || seconds % 40 > 20),
    }),
  },
  parked: {
    parkedSeconds: HOUR_SECONDS,
    build: (random, parkedSeconds) => ({
      mapped: bodiesOf(depot(random)),
      movers: people(5, 12, random),
      isParked: (seconds) => seconds > PARKED_FROM_SECONDS && seconds < PARKED_FROM_SECONDS + (parkedSeconds || 30),
    }),
  },
  // The wing that is not on the map looks much like the one that is.
  'off-map': {
    build: (random) => ({ mapped: bodiesOf(offices(random)), isMapped: (x) => x < 0, waypoints: [-21, 21] }),
  },
};
