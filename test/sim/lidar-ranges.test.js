import assert from 'node:assert/strict';
import { add, fromRollPitchYaw, scale } from '../../dist/geometry/pose.js';
import { DEGREE } from '../../dist/geometry/scalars.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { mergeMeshes } from '../../dist/sim/shapes.js';
import { box, describeBackends, firedRays, rangeToBox, shareWithin, withLidar } from '../support/lidar.js';

const { vlp16 } = LIDAR_PRESETS;
const ROOM = box([0, 0, 1.5], [12, 8, 3], { retro: 10 });
const PILLARS = [box([2, 1, 1], [0.4, 0.4, 2], { retro: 20 }), box([-3, -2, 0.4], [1, 0.6, 0.8], { retro: 30 })];

const span = (count, min, max) => ({ count, min: min * DEGREE, max: max * DEGREE });
const standing =
  (position, angles = [0, 0, 0]) =>
  () => ({ position, orientation: fromRollPitchYaw(...angles) });
const driving = (start, velocity, yawRate) => (t) => ({
  position: add(start, scale(velocity, t)),
  orientation: fromRollPitchYaw(0.05 * t, 0, yawRate * t),
});

/** A floor of half-metre tiles, two triangles each. */
function tiledFloor(metres) {
  const tiles = [];
  for (let x = -metres / 2; x < metres / 2; x += 0.5) {
    for (let y = -metres / 2; y < metres / 2; y += 0.5) {
      const vertices = Float32Array.of(x, y, 0, x + 0.5, y, 0, x + 0.5, y + 0.5, 0, x, y + 0.5, 0);
      tiles.push({ vertices, indices: Uint32Array.of(0, 1, 2, 0, 2, 3) });
    }
  }
  return box([0, 0, 0], [metres, metres, 0], { mesh: mergeMeshes(tiles) });
}

/** Posts that share a mesh large enough to be instanced. */
function sharedPosts() {
  const post = box([0, 0, 0], [0.3, 0.3, 2]);
  const mesh = mergeMeshes(Array(500).fill(post.mesh));
  return Array.from({ length: 10 }, (_, i) => box([i - 4.5, i % 2 ? 3 : -3, 1], post.size, { mesh, retro: i }));
}

const slats = () => Array.from({ length: 20 }, (_, i) => box([4, i * 0.037, 1], [0.01, 0.02, 2]));

const CASES = {
  'a room': { bodies: [ROOM], sensorAt: standing([1, -0.5, 0.5]) },
  'a room with things in it': { bodies: [ROOM, ...PILLARS], sensorAt: standing([0.3, -0.5, 0.7], [0, 0, 1]) },
  'a floor at grazing angles': {
    bodies: [box([0, 0, -0.5], [400, 400, 1])],
    sensorAt: standing([0, 0, 0.5], [0, 0, 0.3]),
    spec: { ...vlp16, elevations: span(16, -3, 0) },
  },
  'a finely tiled floor at grazing angles': {
    bodies: [tiledFloor(80)],
    sensorAt: standing([0.1, 0.2, 0.3]),
    spec: { ...vlp16, elevations: span(16, -16, -1) },
  },
  'a tilted sensor': { bodies: [ROOM, ...PILLARS], sensorAt: standing([-1, 1, 1.2], [0.5, -0.4, 2]) },
  'rays along the seams and through the corners of the cube': {
    bodies: [ROOM],
    sensorAt: standing([1, 0.3, 1.1]),
    spec: { ...vlp16, azimuths: span(360, -180, 179), elevations: span(181, -90, 90) },
  },
  // Where the box's sides are further than the minimum range, they are still nearer than a camera's near plane.
  'surfaces about the minimum range in the corners of the faces': {
    bodies: [ROOM, box([0, 0, 1], [0.64, 0.66, 0.62])],
    sensorAt: standing([0, 0, 1]),
    spec: { ...vlp16, azimuths: span(720, -180, 179.5), elevations: span(41, -60, 60) },
  },
  'a wall a millimetre from the lens': {
    bodies: [ROOM, box([1.001, 0, 1], [2, 2, 2])],
    sensorAt: standing([0, 0, 1], [0, 0, 0.2]),
  },
  'a poster 5 mm off a wall 60 m away': {
    bodies: [box([0, 0, 0], [120, 120, 60]), box([60, 0, 0], [0.01, 40, 20], { retro: 5 })],
    sensorAt: standing([0, 0, 0]),
  },
  'a sensor that drives and turns during the sweep': {
    bodies: [ROOM, ...PILLARS],
    sensorAt: driving([0, -1, 0.6], [1.5, 0.3, 0], 2),
  },
  'bodies that move during the sweep': {
    bodies: [
      ROOM,
      box([2, 0, 0.9], [0.4, 0.5, 1.8], { velocity: [0, 1.5, 0], retro: 40 }),
      box([-2, 1, 0.5], [1, 1, 1], { velocity: [-2, 0, 0] }),
    ],
    sensorAt: standing([0, 0, 0.6]),
  },
  'slats and gaps that are finer than a texel': {
    bodies: [ROOM, ...slats()],
    sensorAt: standing([0, 0, 1]),
    spec: { ...vlp16, azimuths: span(60, -5, 16) },
  },
  'a lone rod that is finer than a texel': {
    bodies: [ROOM, box([4, 0, 1], [0.01, 0.01, 2])],
    sensorAt: standing([0, 0, 1]),
    spec: { ...vlp16, azimuths: span(5, -1, 1) },
  },
  'instances of a shared mesh': { bodies: [ROOM, ...sharedPosts()], sensorAt: standing([0.2, 0.1, 0.8]) },
  'a room at UTM coordinates': {
    bodies: [box([500_000.3, 5_400_000.7, 301.5], ROOM.size)],
    sensorAt: standing([500_001.234, 5_400_000.567, 300.5]),
  },
  'a floor 20 km across': {
    bodies: [box([0, 0, 0], [20_000, 20_000, 0])],
    sensorAt: standing([3, 4, 0.5], [0.02, 0.01, 1]),
  },
  'an empty world': { bodies: [], sensorAt: standing([0, 0, 0]) },
  ...Object.fromEntries(
    Object.entries(LIDAR_PRESETS).map(([name, spec]) => [
      `a moving ${name}`,
      { bodies: [ROOM, ...PILLARS], sensorAt: driving([0, 0, 0.5], [0.5, 0, 0], 0.5), spec },
    ]),
  ),
};

/** How far a point is from a box's surface. */
function metresOff({ centreAt, size }, point, seconds) {
  const beyond = centreAt(seconds).map((centre, axis) => Math.abs(point[axis] - centre) - size[axis] / 2);
  return Math.abs(Math.max(...beyond));
}

describeBackends('ranges against closed forms', (backend) => {
  for (const [title, { bodies, sensorAt, spec = vlp16 }] of Object.entries(CASES)) {
    it(`are within 2 mm, and never between two surfaces, for ${title}`, async () => {
      const sweep = await withLidar({ world: { bodies }, spec, backend }, (lidar) => lidar.sweep(sensorAt, 0.2));
      const rays = firedRays(sweep, sensorAt, 0.2);
      const truth = rays.map(({ origin, direction, seconds }) => {
        const ranges = bodies.map((body) => rangeToBox(body, origin, direction, seconds));
        const range = Math.min(...ranges);
        if (range < spec.minRangeMetres) return { range: -Infinity, retro: 0 };
        return range > spec.maxRangeMetres
          ? { range: Infinity, retro: 0 }
          : { range, retro: bodies[ranges.indexOf(range)].retro };
      });
      const share = shareWithin(
        sweep.ranges,
        truth.map(({ range }) => range),
        0.002,
      );
      assert.ok(share >= 0.999, `${share} of the ranges are right`);
      assert.ok(
        shareWithin(
          sweep.intensities,
          truth.map(({ retro }) => retro),
          0,
        ) >= 0.999,
        'intensities',
      );

      rays.forEach(({ origin, direction, seconds }, ray) => {
        if (!Number.isFinite(sweep.ranges[ray])) return;
        const point = add(origin, scale(direction, sweep.ranges[ray]));
        const off = Math.min(...bodies.map((body) => metresOff(body, point, seconds)));
        assert.ok(off <= 0.002, `ray ${ray} ends ${off} m from any surface`);
      });
    });
  }
});
