import assert from 'node:assert/strict';
import fc from 'fast-check';
import { toPlanar, wrapAngle } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { commandDriver, DrivenRobot } from '../../dist/sim/driven-robot.js';
import { DrivingArea } from '../../dist/sim/driving-area.js';
import { footprintAround, gapBetween, placeFootprint, roundFootprint } from '../../dist/sim/footprint.js';
import { assertClose } from '../support/assertions.js';
import { seeded } from '../support/environment.js';

const DRIVES = [{ kind: 'differential' }, { kind: 'holonomic' }, { kind: 'ackermann', minTurningRadiusMetres: 0.8 }];
const rectangle = (length, width) =>
  footprintAround([-1, 1].flatMap((x) => [-1, 1].map((y) => ({ x: (x * length) / 2, y: (y * width) / 2 }))));
const planarAt = (robot, seconds) => toPlanar(robot.poseAt(seconds));

/** 6 x 6 m about the origin, in cells of 5 cm. */
function areaWith(isWall) {
  const centre = (index) => (index + 0.5) / 20 - 3;
  const cells = Int8Array.from(
    { length: 120 * 120 },
    (_, i) => 100 * isWall(centre(i % 120), centre(Math.floor(i / 120))),
  );
  const mapFromGrid = { x: -3, y: -3, yaw: 0 };
  return new DrivingArea({ kind: 'grid', width: 120, height: 120, cellMetres: 0.05, mapFromGrid, cells });
}
const robotOn = (area, drive, velocity, more) =>
  new DrivenRobot({ area, drive, start: { x: 0, y: 0, yaw: 0 }, driver: commandDriver(velocity, Infinity), ...more });

describe('a base under a constant command', () => {
  const open = areaWith(() => false);
  const rate = (most) =>
    fc
      .integer({ min: -100, max: 100 })
      .filter((n) => Math.abs(n) > 5)
      .map((n) => (most * n) / 100);

  for (const drive of DRIVES) {
    it(`keeps to the closed-form arc from rest, if ${drive.kind}`, () => {
      fc.assert(
        fc.property(rate(2), rate(2), rate(2), (linear, lateral, angular) => {
          const robot = robotOn(open, drive, { linear, lateral, angular });
          const side = drive.kind === 'holonomic' ? lateral : 0;
          const turn =
            Math.sign(angular) * Math.min(Math.abs(angular), Math.abs(linear) / (drive.minTurningRadiusMetres ?? 0));
          for (let seconds = 0.013; seconds < 20; seconds += 0.37) {
            const { x, y, yaw } = planarAt(robot, seconds);
            const [sine, versine] = [Math.sin(yaw) / turn, (1 - Math.cos(yaw)) / turn];
            assertClose([x, y], [linear * sine - side * versine, linear * versine + side * sine], 1e-6);
          }
          assertClose(wrapAngle(planarAt(robot, 30).yaw - planarAt(robot, 20).yaw - 10 * turn), 0, 1e-9);
        }),
        seeded(25),
      );
    });
  }

  it('goes straight, and sideways only if holonomic', () => {
    for (const drive of DRIVES) {
      const robot = robotOn(open, drive, { linear: -0.4, lateral: 0.3, angular: 0 });
      const [from, to] = [planarAt(robot, 5), planarAt(robot, 15)];
      assertClose([to.x - from.x, to.y - from.y, to.yaw], [-4, drive.kind === 'holonomic' ? 3 : 0, 0], 1e-9);
    }
  });

  it('turns on the spot unless it steers', () => {
    const yaws = DRIVES.map((drive) => planarAt(robotOn(open, drive, { linear: 0, angular: 0.2 }), 5).yaw);
    assertClose(yaws, [1, 1, 0], 0.03);
  });
});

describe('a footprint', () => {
  it('has the gap to another that a search of all directions finds', () => {
    fc.assert(
      fc.property(fc.integer(), (seed) => {
        const random = new Random(seed);
        const point = () => ({ x: random.uniform(-1, 1), y: random.uniform(-1, 1) });
        const cloud = Array.from({ length: 7 }, point);
        const others = [roundFootprint(0.3), rectangle(1, 0.1), { corners: [point(), point()], radiusMetres: 0 }];
        const other = placeFootprint(others[Math.abs(seed % 3)], { ...point(), x: random.uniform(0, 2), yaw: seed });
        let widest = -Infinity;
        for (let angle = 0; angle < 2 * Math.PI; angle += 0.004) {
          const along = ({ x, y }) => x * Math.cos(angle) + y * Math.sin(angle);
          widest = Math.max(widest, Math.min(...other.corners.map(along)) - Math.max(...cloud.map(along)));
        }
        assertClose(gapBetween(footprintAround(cloud), other), widest - other.radiusMetres, 0.006);
      }),
      seeded(60),
    );
  });

  it('passes a gap that its circle would not, and cannot turn round in it', () => {
    const corridor = areaWith((x, y) => Math.abs(y) > 0.3 && x > -1);
    const options = { footprint: rectangle(1, 0.5), start: { x: -2, y: 0, yaw: 0 } };
    const robot = robotOn(corridor, DRIVES[0], { linear: 0.5, angular: 0 }, options);
    assertClose(planarAt(robot, 6).x, 0.9, 0.1);
    robot.driver = commandDriver({ linear: 0, angular: 1 }, Infinity);
    assert.ok(Math.abs(planarAt(robot, 12).yaw) < 0.15);
  });

  for (const drive of DRIVES) {
    it(`never enters a wall or a post, whatever a ${drive.kind} base is told`, () => {
      const post = { x: 1.025, y: 0.525 };
      const area = areaWith(
        (x, y) => Math.max(Math.abs(x), Math.abs(y)) > 2 || Math.hypot(x - post.x, y - post.y) < 0.01,
      );
      const footprint = rectangle(0.9, 0.5);
      fc.assert(
        fc.property(fc.integer(), (seed) => {
          const random = new Random(seed);
          const robot = robotOn(area, drive, { linear: 0, angular: 0 }, { footprint });
          let [last, metres] = [planarAt(robot, 0), 0];
          for (let step = 1; step < 1500; step++) {
            const [linear, lateral, angular] = [2, 2, 2].map((sigma) => random.gaussian(sigma));
            if (step % 100 === 1) robot.driver = commandDriver({ linear, lateral, angular }, Infinity);
            const pose = planarAt(robot, step / 50);
            const outline = placeFootprint(footprint, pose);
            assert.ok(outline.corners.every(({ x, y }) => Math.max(Math.abs(x), Math.abs(y)) < 2.001));
            assert.ok(gapBetween(outline, roundFootprint(0, post)) > 0);
            const moved = Math.hypot(pose.x - last.x, pose.y - last.y);
            if (drive.kind === 'ackermann') assert.ok(Math.abs(wrapAngle(pose.yaw - last.yaw)) <= moved / 0.8 + 5e-4);
            [last, metres] = [pose, metres + moved];
          }
          assert.ok(metres > 3, 'it does not stay stuck');
        }),
        seeded(5),
      );
    });
  }
});
