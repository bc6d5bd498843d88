// The scenes of the trust benchmark. `ambiguous` says why a scene's pose can't always be known, if it is built so.
// `build(random, runSeconds)` makes it afresh for each run, as:
//   mapped, actual   the bodies on the map, and those that are there (the mapped ones if absent)
//   movers(robot)    bodies that move
//   isMapped(x)      the part of the site that the map covers
//   waypoints        to shuttle between, in place of a tour; the robot is then put down only along that line
//   start, places    where the robot starts, and where a kidnapping may put it down; anywhere if absent
//   drivingGrid      options for the grid on which the tour is planned
//   mayKidnap(seconds, x), isParked(seconds), isSpinning(seconds), isSilent(kind, seconds), weather, wheelNoise
import { compose, fromPlanar, toPlanar } from '../../dist/geometry/pose.js';
import { clamp } from '../../dist/geometry/scalars.js';
import { INDOOR_WHEELS } from '../../dist/sim/wheel-odometry.js';
import { boards, onlookers, people } from './movers.js';
import {
  aisles,
  corridor,
  depot,
  depotWithGallery,
  GATE_X_METRES,
  offices,
  placed,
  TWIN_X_METRES,
  twinRooms,
  warehouse,
  yard,
} from './sites.js';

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

/** Half of the office fronts are glass. The map shows half of those, as one drawn from a floor plan would. */
function glazed(random) {
  const actual = bodiesOf(offices(random)).map((body) =>
    body.name === 'front' && random.uniform() < 0.5 ? { ...body, transparency: 0.85 } : body,
  );
  return { actual, mapped: actual.filter((body) => !body.transparency || random.uniform() < 0.5) };
}

/** What a run has beyond the usual longest is spent parked. */
const parkedSeconds = (runSeconds, leastSeconds) => Math.max(leastSeconds, runSeconds - 160);

/** The robot starts in the room that has lost a box. In half of the runs the twin never had one, and so fits better. */
function twins(random, runSeconds) {
  const bodies = bodiesOf(twinRooms(random));
  const side = random.uniform() < 0.5 ? -1 : 1;
  const isSpareOn = (sign, { name, worldFromBody }) => name === 'spare' && sign * worldFromBody.position[0] > 0;
  const mapped = random.uniform() < 0.5 ? bodies : bodies.filter((body) => !isSpareOn(-side, body));
  const spinSeconds = Math.min(12, runSeconds / 4);
  const driveFromSeconds = spinSeconds + parkedSeconds(runSeconds, spinSeconds);
  const isSpinning = (seconds) => seconds < spinSeconds || (seconds > driveFromSeconds && seconds % 45 > 35);
  return {
    mapped,
    actual: mapped.filter((body) => !isSpareOn(side, body)),
    start: { x: side * TWIN_X_METRES + random.uniform(-1, 1.5), y: random.uniform(3, 4) },
    isSpinning,
    isParked: (seconds) => seconds >= spinSeconds && seconds < driveFromSeconds,
  };
}

/** Out through the gate by 10 to 40 m, or as far as leaves time to come back. Kidnappings wait for the return. */
function leaveMap(random, runSeconds) {
  const outMetres = random.uniform(10, clamp(0.6 * (runSeconds - 18), 10, 40));
  return {
    mapped: bodiesOf(depotWithGallery(random, outMetres + 3)),
    isMapped: (x) => x < GATE_X_METRES + 0.2,
    waypoints: [0, GATE_X_METRES + outMetres + 0.5],
    start: { x: GATE_X_METRES - 4, y: 0 },
    places: [1, 4, 7, 10, 13].map((x) => ({ x, y: 0 })),
    mayKidnap: (_, x) => x < GATE_X_METRES - 8,
  };
}

/** For 10 s in every 25, in turn: boards that travel with the robot, and people who stand round it while it waits. */
function occlusion(random) {
  const isHidden = (seconds) => seconds % 25 >= 8 && seconds % 25 < 18;
  const boardsTurn = random.uniform() < 0.5 ? 0 : 1;
  const hasBoards = (seconds) => isHidden(seconds) && Math.floor(seconds / 25) % 2 === boardsTurn;
  const hasOnlookers = (seconds) => isHidden(seconds) && !hasBoards(seconds);
  const escorts = [boards(hasBoards, random), onlookers(hasOnlookers, random)];
  return {
    mapped: bodiesOf(depot(random)),
    movers: (robot) => escorts.flatMap((escort) => escort(robot)),
    isParked: hasOnlookers,
    // A kidnapping has to change a quarter of the view, and only a fifth is left.
    mayKidnap: (seconds) => !isHidden(seconds) && !isHidden(seconds + 3),
  };
}

const isBlackout = (seconds) => seconds % 20 >= 7 && seconds % 20 < 12;

export const SCENES = {
  aisles: { ambiguous: 'Ten aisles are alike to the millimetre.', build: () => ({ mapped: bodiesOf(aisles()) }) },
  corridor: {
    ambiguous: 'Nothing marks a place along 60 m of corridor.',
    build: () => ({ mapped: bodiesOf(corridor()), waypoints: [-34, 35] }),
  },
  yard: {
    ambiguous: 'Often nothing is in range, or one of several equal containers.',
    build: (random) => ({ mapped: bodiesOf(yard(random)), drivingGrid: { cellMetres: 0.25 } }),
  },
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
      isSilent: (kind, seconds) => isBlackout(seconds) && (kind === 'sweep' || seconds % 40 > 20),
      // The second allowed for noticing would pass unseen.
      mayKidnap: (seconds) => !isBlackout(seconds) && !isBlackout(seconds + 3),
    }),
  },
  parked: {
    build: (random, runSeconds) => ({
      mapped: bodiesOf(depot(random)),
      movers: people(5, 12, random),
      isParked: (seconds) => seconds > 15 && seconds < 15 + parkedSeconds(runSeconds, 30),
    }),
  },
  'off-map': {
    ambiguous: 'The wing that is not on the map looks much like the one that is.',
    build: (random) => ({ mapped: bodiesOf(offices(random)), isMapped: (x) => x < 0, waypoints: [-21, 21] }),
  },
  restock: {
    build(random) {
      const { fixed, stock } = warehouse(random);
      return { mapped: [...fixed, ...stock()], actual: [...fixed, ...stock()] };
    },
  },
  twins: { ambiguous: 'From inside, two rooms differ by one box at most, and that has gone.', build: twins },
  'leave-map': { ambiguous: 'Past the gate the map has nothing to hold a pose against.', build: leaveMap },
  occlusion: { build: occlusion },
};
