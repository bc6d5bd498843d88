import assert from 'node:assert/strict';
import { boards, people } from '../../bench/scenes/movers.js';
import { between, IDENTITY, metresBetween, radiansBetween, scale } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { at, during, simulate, worldOf } from '../support/drive.js';
import { OwnMotion } from '../support/own-motion.js';
import { box, clutteredHall } from '../support/point-scenes.js';

const none = () => undefined;
const SENSORS = {
  'wheels and an IMU': {},
  'wheels alone': { imu: none },
  'an IMU alone': { odometry: none },
  neither: { imu: none, odometry: none },
};
/** It starts from rest, and weaves along the x axis at 1 m/s. */
function weave(t) {
  const metres = Math.hypot(t, 0.5) - 0.5;
  return at(metres - 5, 0.5 * Math.sin(0.8 * metres), Math.atan(0.4 * Math.cos(0.8 * metres)));
}

/** Each row has the error of the motion since the first. */
function follow(world, options) {
  const [motion, rows] = [new OwnMotion(), []];
  simulate(world, motion, options, (sweep, _, truth) => {
    const row = { ...motion.addSweep(sweep), truth, size: motion.odometry.localMap.size };
    const [first = row] = rows;
    const [real, own] = [between(first.truth, truth), between(first.localFromBase, row.localFromBase)];
    rows.push({ ...row, metres: metresBetween(real, own), radians: radiansBetween(real, own) });
  });
  return rows;
}

function assertFollows(rows, metres, radians = 0.02) {
  const last = rows.at(-1);
  assert.ok(last.metres < metres && last.radians < radians, `off by ${last.metres} m and ${last.radians} rad`);
  assert.ok(!rows.some(({ isBreak }) => isBreak));
}

describe("the robot's own motion, with no map", () => {
  const { shell, boxes } = clutteredHall(1, { boxCount: 24 });
  const hall = {
    bodies: [...shell, ...boxes.filter(({ worldFromBody }) => Math.abs(worldFromBody.position[1]) > 2.2)],
  };

  for (const [name, sensors] of Object.entries(SENSORS)) {
    it(`drifts by under 1% in 2D with ${name}`, () => {
      assertFollows(follow(hall, { route: weave, seconds: 10, ...sensors }), 0.09);
    });

    it(`drifts by under 1.5% in 3D with ${name}`, () => {
      const options = { route: weave, seconds: 4, spec: LIDAR_PRESETS.vlp16, height: 0.8, ...sensors };
      assertFollows(follow(hall, options), 0.05);
    });
  }

  it('is not led off by people who walk past', () => {
    const movers = people(25, 8, new Random(1));
    assertFollows(follow(hall, { route: weave, seconds: 10, movers, ...SENSORS.neither }), 0.12);
  });

  it('is not held back by boards that travel with it', () => {
    const movers = boards((seconds) => seconds > 2, new Random(1));
    assertFollows(follow(hall, { route: weave, seconds: 8, movers }), 0.15);
  });

  it('overrules wheels that spin, or that report reversing as driving forward', () => {
    const lying = (factor) => (sample) => ({
      ...sample,
      odomFromBase: { ...IDENTITY, position: scale([sample.stamp, 0, 0], factor) },
    });
    const route = (t) => at(0.5 * t - 3, 0);
    for (const factor of [1, -0.5]) assertFollows(follow(hall, { route, seconds: 8, odometry: lying(factor) }), 0.08);
  });

  it('claims nothing along a bare corridor, and all across it', () => {
    const corridor = worldOf([
      [-60, -1.2, 60, -1],
      [-60, 1, 60, 1.2],
    ]);
    const rows = during(follow(corridor, { route: (t) => at(t, 0), seconds: 10, imu: none }), 1);
    const driftAlong = (axis) => Math.sqrt(rows.reduce((sum, { drift }) => sum + drift.at(axis, axis), 0));
    assert.ok(!rows.some(({ isFixed }) => isFixed));
    assert.ok(driftAlong(0) > 0.15 && driftAlong(1) < 0.05, `${driftAlong(0)} m along, ${driftAlong(1)} m across`);
    assert.ok(rows.at(-1).metres < 3 * driftAlong(0));
  });

  it('takes no droplet of fog for the end of a wall', () => {
    const options = { route: (t) => at(t, 0), seconds: 10, weather: { fogVisibilityMetres: 30 } };
    const rows = follow(worldOf([[-60, 2, 60, 2.2]]), options);
    assert.ok(rows.filter(({ isFixed }) => isFixed).length < 0.1 * rows.length);
  });

  it('breaks when the robot is carried off', () => {
    const actions = { 3: ({ simulation }) => simulation.teleport(at(8, 0, 2)) };
    const breaks = follow(hall, { route: weave, seconds: 5, actions }).filter(({ isBreak }) => isBreak);
    assert.ok(breaks.length > 0 && breaks.every(({ stamp }) => stamp > 2.85 && stamp < 3.25));
  });

  it('remembers no more after 150 m than after 30', () => {
    const random = new Random(2);
    const street = Array.from({ length: 120 }, (_, i) =>
      box([1.2, 1, 2], 1.5 * i - 12, i % 2 ? 3 : -3, random.uniform(0, 3)),
    );
    const rows = follow({ bodies: street }, { route: (t) => at(3 * t, 0), seconds: 50 });
    const most = (from, to) => Math.max(...during(rows, from, to).map(({ size }) => size));
    assert.ok(most(40, 50) < 1.3 * most(0, 10), `${most(40, 50)} surfels against ${most(0, 10)}`);
    assertFollows(rows, 1.5, 0.03);
  });
});
