// Small worlds of boxes, with their point maps and ray-cast scans.
import { fromRollPitchYaw } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { preparePointMap } from '../../dist/map/point-map.js';
import { PointMatcher } from '../../dist/matching/point-matcher.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { Lidar, sweepPoints } from '../../dist/sim/lidar.js';
import { pointMapOfWorld } from '../../dist/sim/mapping.js';
import { boxMesh, planeMesh } from '../../dist/sim/shapes.js';

export const poseAt = (x, y, z, yaw = 0, roll = 0, pitch = 0) => ({
  position: [x, y, z],
  orientation: fromRollPitchYaw(roll, pitch, yaw),
});

/** Standing on the floor. */
export const box = (size, x, y, yaw = 0) => ({
  name: 'box',
  mesh: boxMesh(size),
  worldFromBody: poseAt(x, y, size[2] / 2, yaw),
  retro: 50,
});

export const floor = (length, width) => ({
  name: 'floor',
  mesh: planeMesh(length, width),
  worldFromBody: poseAt(0, 0, 0),
  retro: 50,
});

/** A floor and four walls about the origin. */
export const hall = (length, width, height = 4) => [
  floor(length, width),
  ...[-1, 1].flatMap((side) => [
    box([length, 0.4, height], 0, side * (width / 2 + 0.2)),
    box([0.4, width, height], side * (length / 2 + 0.2), 0),
  ]),
];

/** A hall with boxes at random, no two places alike. `randomPose` stands clear of them. */
export function clutteredHall(seed, { length = 24, width = 16, boxCount = 16 } = {}) {
  const random = new Random(seed);
  const anywhere = () => [length, width].map((size) => random.uniform(1 - size / 2, size / 2 - 1));
  const places = Array.from({ length: boxCount }, anywhere);
  const boxes = places.map((place) =>
    box([random.uniform(1, 2), random.uniform(0.6, 1.2), random.uniform(1, 3.5)], ...place, random.uniform(0, 3)),
  );
  const randomPose = () => {
    const [x, y] = anywhere();
    if (places.some((place) => Math.hypot(place[0] - x, place[1] - y) < 1.8)) return randomPose();
    return poseAt(x, y, random.uniform(0.5, 1.5), random.uniform(-3.1, 3.1));
  };
  return { shell: hall(length, width), boxes, bodies: [...hall(length, width), ...boxes], randomPose };
}

export const mapOf = (bodies, spacingMetres = 0.15) => pointMapOfWorld({ bodies }, { spacingMetres });

export const matcherOf = (bodies, spacingMetres) => new PointMatcher(preparePointMap(mapOf(bodies, spacingMetres)));

/** Returns a function from the sensor's pose to its scan, with the sensor as the base. */
export function scannerOf(bodies, preset = 'vlp16', options = {}) {
  const lidar = new Lidar({ world: { bodies }, spec: LIDAR_PRESETS[preset], seed: 1, ...options });
  return (pose) => ({ points: sweepPoints(lidar.sweep(() => pose, 0)).points, sensorPosition: [0, 0, 0] });
}
