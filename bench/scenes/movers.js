// Bodies that move. Those that move with the robot are returned as a scene's `movers`: a function from the robot to bodies.
import { compose, interpolate, metresBetween } from '../../dist/geometry/pose.js';
import { DEGREE } from '../../dist/geometry/scalars.js';
import { boxMesh, cylinderMesh } from '../../dist/sim/shapes.js';
import { placed } from './sites.js';

const PERSON_MESH = cylinderMesh(0.22, 1.75, 8);
const OUT_OF_SIGHT = placed(0, 0, -200);

/** Every mover asks for the robot's pose at the same few times. */
function lastPoseKept(robot) {
  let last = { seconds: NaN };
  return (seconds) => {
    if (seconds !== last.seconds) last = { seconds, pose: robot.poseAt(seconds) };
    return last.pose;
  };
}

/** People who walk or stand in a square that stays centred on the robot. They step aside for it, not for walls. */
export function people(count, sideMetres, random) {
  const wrap = (metres) => metres - sideMetres * Math.round(metres / sideMetres);
  const walks = Array.from({ length: count }, () => ({
    from: [random.uniform(0, sideMetres), random.uniform(0, sideMetres)],
    velocity: random.uniform() < 0.3 ? [0, 0] : [random.gaussian(0.7), random.gaussian(0.7)],
  }));
  return (robot) => {
    const robotAt = lastPoseKept(robot);
    return walks.map(({ from, velocity }) => ({
      name: 'person',
      mesh: PERSON_MESH,
      retro: 0,
      worldFromBody: (seconds) => {
        const centre = robotAt(seconds).position;
        const [x, y] = [0, 1].map((axis) => wrap(from[axis] + velocity[axis] * seconds - centre[axis]));
        const aside = Math.hypot(1, 0.75 / Math.hypot(x, y));
        return { position: [centre[0] + x * aside, centre[1] + y * aside, 0.875], orientation: [0, 0, 0, 1] };
      },
    }));
  };
}

/** Someone who walks from one of the places to another, through walls as an SDF actor does, and stands a while at each. */
export function errand(places, seconds, random) {
  const stops = [];
  for (let stamp = -60; stamp < seconds + 60;) {
    const { x, y } = places[Math.floor(random.uniform(0, places.length))];
    const pose = placed(x + random.gaussian(0.5), y + random.gaussian(0.5), 0.875);
    stamp += stops.length > 0 ? metresBetween(stops.at(-1).pose, pose) / random.uniform(0.5, 1.5) : 0;
    stops.push({ stamp, pose }, { stamp: (stamp += random.uniform(1, 8)), pose });
  }
  const worldFromBody = (now) => {
    const next = stops.findIndex(({ stamp }) => stamp > now);
    const [from, to] = [stops[next - 1], stops[next]];
    return interpolate(from.pose, to.pose, (now - from.stamp) / (to.stamp - from.stamp));
  };
  return { name: 'person', mesh: PERSON_MESH, retro: 0, worldFromBody };
}

/** Bodies that keep their places about the robot while `isThere(seconds)`. */
const escort = (name, mesh, basesFromBody, isThere) => (robot) => {
  const robotAt = lastPoseKept(robot);
  return basesFromBody.map((baseFromBody) => ({
    name,
    mesh,
    retro: 0,
    worldFromBody: (seconds) => (isThere(seconds) ? compose(robotAt(seconds), baseFromBody) : OUT_OF_SIGHT),
  }));
};

const onRing = (metres, radians, z) => placed(metres * Math.cos(radians), metres * Math.sin(radians), z, radians);

/** Boards that hide 288 degrees. The gap lies forward or to a side, where a 270 degree LiDAR has it too. */
export function boards(isThere, random) {
  const [metres, gapRadians] = [random.uniform(0.7, 1.2), random.uniform(-95, 95) * DEGREE];
  const mesh = boxMesh([0.02, 2 * metres * Math.tan(24 * DEGREE), 2]);
  const places = Array.from({ length: 6 }, (_, i) => onRing(metres, gapRadians + (60 + 48 * i) * DEGREE, 1));
  return escort('board', mesh, places, isThere);
}

/** Twelve people in a ring, who each hide about 24 degrees. */
export function onlookers(isThere, random) {
  const place = (_, i) => onRing(random.uniform(0.9, 1.1), (30 * i + random.uniform(-4, 4)) * DEGREE, 0.875);
  return escort('person', PERSON_MESH, Array.from({ length: 12 }, place), isThere);
}
