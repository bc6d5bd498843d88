import assert from 'node:assert/strict';
import fc from 'fast-check';
import { fromPlanar, toPlanar } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { commandDriver, DrivenRobot } from '../../dist/sim/driven-robot.js';
import { DrivingArea } from '../../dist/sim/driving-area.js';
import { EXACT_IMU, ImuModel } from '../../dist/sim/imu.js';
import { openPlaces, Tour } from '../../dist/sim/tour.js';
import { assertClose } from '../support/assertions.js';
import { seeded } from '../support/environment.js';

/** A 10 x 8 m room with its corner at the origin. Walls are rectangles: left, bottom, right, top. */
function room(inner = []) {
  const walls = [[0, 0, 10, 0.1], [0, 7.9, 10, 8], [0, 0, 0.1, 8], [9.9, 0, 10, 8], ...inner];
  const metresToWall = ({ x, y }) =>
    Math.min(...walls.map(([l, b, r, t]) => Math.hypot(Math.max(l - x, 0, x - r), Math.max(b - y, 0, y - t))));
  const cells = Int8Array.from({ length: 200 * 160 }, (_, i) =>
    metresToWall({ x: ((i % 200) + 0.5) / 20, y: (Math.floor(i / 200) + 0.5) / 20 }) < 0.025 ? 100 : 0,
  );
  const grid = { kind: 'grid', width: 200, height: 160, cellMetres: 0.05, mapFromGrid: { x: 0, y: 0, yaw: 0 }, cells };
  return { area: new DrivingArea(grid), metresToWall };
}

const planarAt = (robot, seconds) => toPlanar(robot.poseAt(seconds));

describe('a robot driven by velocity commands', () => {
  let area, metresToWall;
  before(() => ({ area, metresToWall } = room()));
  const commanded = (linear, angular, untilSeconds) =>
    new DrivenRobot({ area, start: { x: 5, y: 4, yaw: 0 }, driver: commandDriver({ linear, angular }, untilSeconds) });

  it('reaches the velocity asked for', () => {
    const robot = commanded(0.5, 0.5, Infinity);
    const [first, second] = [planarAt(robot, 2), planarAt(robot, 3)];
    assertClose(second.yaw - first.yaw, 0.5, 1e-6);
    assertClose(Math.hypot(second.x - first.x, second.y - first.y), 2 * Math.sin(0.25), 1e-6);
  });

  it('comes to rest when the command times out', () => {
    const robot = commanded(0.5, 0, 1);
    assertClose(planarAt(robot, 4).x, 5.5, 0.02);
    assert.deepEqual(planarAt(robot, 4), planarAt(robot, 9));
  });

  it('stops at a wall, and can back away', () => {
    const robot = commanded(2, 0, Infinity);
    assertClose(planarAt(robot, 10).x, 9.7, 0.06);
    robot.driver = commandDriver({ linear: -1, angular: 0 }, 12);
    assertClose(planarAt(robot, 15).x, 7.7, 0.1);
  });

  it('never gets through a wall, whatever it is told', () => {
    fc.assert(
      fc.property(fc.integer(), (seed) => {
        const random = new Random(seed);
        const robot = commanded(0, 0, 0);
        for (let tenths = 0; tenths < 600; tenths++) {
          if (tenths % 20 === 0) {
            robot.driver = commandDriver({ linear: random.gaussian(5), angular: random.gaussian(1) }, Infinity);
          }
          const pose = planarAt(robot, tenths / 10);
          assert.ok(metresToWall(pose) > 0.05 && Math.abs(pose.x - 5) < 5 && Math.abs(pose.y - 4) < 4);
        }
      }),
      seeded(15),
    );
  });
});

describe('a tour', () => {
  it('passes a narrow door, reaches every corner and goes round again', () => {
    const { area } = room([
      [5, 0, 5.1, 6],
      [5, 6.75, 5.1, 8],
    ]);
    const tour = new Tour(area);
    const robot = new DrivenRobot({ area, start: { x: 1, y: 1, yaw: 3 }, driver: tour });
    const quarters = [new Set(), new Set(), new Set()];
    for (let seconds = 0; tour.laps < 2 && seconds < 400; seconds += 0.5) {
      const { x, y } = planarAt(robot, seconds);
      if (Math.abs(x - 5) > 2 && Math.abs(y - 4) > 1.5) quarters[tour.laps].add(`${x > 5} ${y > 4}`);
    }
    assert.deepEqual([tour.laps, quarters[0].size, quarters[1].size], [2, 4, 4]);
  });

  it('keeps moving, smoothly and clear of walls, in any clutter and after a teleport', () => {
    fc.assert(
      fc.property(fc.integer(), (seed) => {
        const random = new Random(seed);
        const clutter = Array.from({ length: 12 }, () => {
          const [x, y] = [random.uniform(0, 9), random.uniform(0, 7)];
          return [x, y, x + random.uniform(0.05, 1.5), y + random.uniform(0.05, 1.5)];
        });
        const { area, metresToWall } = room(clutter);
        const places = openPlaces(area);
        const tour = new Tour(area);
        const robot = new DrivenRobot({ area, start: places[0], driver: tour });
        const imu = new ImuModel(EXACT_IMU, 0.01, new Random(0));
        for (let tenths = 0; tour.laps === 0; tenths++) {
          const seconds = tenths / 10;
          assert.ok(seconds < 300, 'it finishes a lap');
          if (tenths === 100) robot.teleport(fromPlanar(places.at(-1)), seconds);
          assert.ok(metresToWall(planarAt(robot, seconds)) > 0.2, `too near a wall at ${seconds} s`);
          const [forward, sideways] = imu.measure((time) => robot.feltPoseAt(time), seconds).linearAcceleration;
          assert.ok(Math.hypot(forward, sideways) < 2);
        }
      }),
      seeded(8),
    );
  });

  it('goes fast in the open, and slowly through a narrow door', () => {
    const { area, metresToWall } = room([
      [5, 0, 5.1, 3.6],
      [5, 4.35, 5.1, 8],
    ]);
    const tour = new Tour(area, 10);
    const robot = new DrivenRobot({ area, start: { x: 1, y: 1, yaw: 0 }, driver: tour });
    let [fastest, fastestInDoor] = [0, 0];
    for (let seconds = 0; seconds < 150; seconds += 0.1) {
      const [from, to] = [planarAt(robot, seconds), planarAt(robot, seconds + 0.1)];
      const speed = 10 * Math.hypot(to.x - from.x, to.y - from.y);
      fastest = Math.max(fastest, speed);
      if (Math.abs(from.x - 5.05) < 0.1) fastestInDoor = Math.max(fastestInDoor, speed);
      assert.ok(metresToWall(from) > 0.2);
    }
    assert.ok(fastest > 1.5 && fastestInDoor > 0 && fastestInDoor < 1, `${fastest} and ${fastestInDoor} m/s`);
  });

  it('finds another way when it is left behind a wall', () => {
    const { area } = room([[5, 0, 5.1, 6]]);
    const tour = new Tour(area);
    const robot = new DrivenRobot({ area, start: { x: 3, y: 1, yaw: 0 }, driver: tour });
    // Carried across in steps too small to count as a teleport.
    for (let x = 3; x < 6; x += 0.2) tour.steer({ x, y: 1, yaw: 0 });
    robot.teleport(fromPlanar({ x: 5.8, y: 1, yaw: 3 }), 0);
    robot.poseAt(200);
    assert.ok(tour.laps >= 1);
  });

  it('sets out from a spot against a wall', () => {
    const { area, metresToWall } = room();
    const robot = new DrivenRobot({ area, start: { x: 0.31, y: 4, yaw: 3 }, driver: new Tour(area) });
    assert.ok(metresToWall(planarAt(robot, 6)) > 0.5);
  });

  it('says so when the robot fits nowhere', () => {
    assert.throws(() => openPlaces(room([[0, 0.5, 10, 8]]).area), /no floor is 0\.6 m wide/);
  });
});
