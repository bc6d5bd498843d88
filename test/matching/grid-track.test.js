import assert from 'node:assert/strict';
import fc from 'fast-check';
import { solveSymmetric } from '../../dist/geometry/matrix.js';
import { fromPlanar, toPlanar } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { prepareGrid } from '../../dist/map/grid-map.js';
import { GridMatcher } from '../../dist/matching/grid-matcher.js';
import { assertClose, assertPoseClose } from '../support/assertions.js';
import { seeded } from '../support/environment.js';
import {
  circle,
  crowdRound,
  furnishedHall,
  gridOf,
  matcherOf,
  moved,
  movedWalls,
  rectangle,
  scanOf,
  windowOff,
} from '../support/floor-plans.js';

const AXES = [0, 1, 5];
const planarInformation = ({ information }) =>
  AXES.flatMap((row) => AXES.map((column) => information[6 * row + column]));
const informationAlong = (match, v) =>
  planarInformation(match).reduce((sum, value, i) => sum + value * v[i % 3] * v[Math.floor(i / 3)], 0);
const trackAt = (matcher, scan, pose) => matcher.track(scan, windowOff(pose, [0, 0, 0], 0.05, 0.01));

describe('tracking on a grid', () => {
  const hall = furnishedHall(1);
  let matcher;
  before(() => (matcher = matcherOf(hall.walls)));

  for (const [metres, radians] of [
    [0.1, 0.02],
    [0.5, 0.5],
    [4, 0.8],
    [1, Math.PI],
  ]) {
    it(`returns planted poses from anywhere within ${metres} m and ${radians.toFixed(2)} rad`, () => {
      const { randomPose } = furnishedHall(1);
      const share = fc.integer({ min: -100, max: 100 }).map((percent) => percent / 100);
      const property = fc.property(share, share, share, (x, y, yaw) => {
        const pose = randomPose();
        const scan = scanOf(hall.walls, pose, { sensor: [0.4, 0.1] });
        const match = matcher.track(scan, windowOff(pose, [x * metres, y * metres, yaw * radians], metres, radians));
        assertPoseClose(match.mapFromBase, fromPlanar(pose), 0.015, 0.004);
      });
      fc.assert(property, seeded(40));
    });
  }

  it('is not dragged by a crowd or by moved furniture', () => {
    const { randomPose } = furnishedHall(1);
    const shifted = hall.boxes.flatMap((box, i) => (i % 3 ? box : movedWalls({ x: 0.2, y: 0.15, yaw: 0 }, box)));
    for (let seed = 0; seed < 30; seed++) {
      const pose = randomPose();
      const scan = scanOf([...hall.outline, ...shifted, ...crowdRound(pose, seed)], pose);
      assertPoseClose(
        matcher.track(scan, windowOff(pose, [0.05, -0.05, 0.02], 0.5, 0.5)).mapFromBase,
        fromPlanar(pose),
        0.03,
        0.006,
      );
    }
  });

  for (const cellMetres of [0.02, 0.05, 0.1]) {
    it(`stays put along a bare corridor at any slant, at ${100 * cellMetres} cm`, () => {
      for (const yaw of [0, 0.02, 0.1, 0.35, Math.PI / 4, 1.2]) {
        const frame = { x: 0, y: 0, yaw };
        const walls = movedWalls(frame, rectangle(-20, -1, 20, 1));
        const corridor = matcherOf(walls, { cellMetres });
        for (const metres of [0.1, 0.5, 3]) {
          const pose = { x: 0.1, y: 0.2, yaw: yaw + 0.5 };
          const window = windowOff(pose, [...moved(frame, 0.03, (0.6 * metres) / (1 + metres)), 0.02], metres, 0.1);
          const match = corridor.track(scanOf(walls, pose, { reach: 10, noise: 0.02 }), window);
          const [x, y] = moved(frame, 0.03, 0);
          assertPoseClose(match.mapFromBase, windowOff(pose, [x, y, 0]).mapFromBase, 0.02, 0.005);
          assert.ok(match.fit.weakestSupport < 0.1);
          assert.ok(
            informationAlong(match, [...moved(frame, 1, 0), 0]) <
              1e-3 * informationAlong(match, [...moved(frame, 0, 1), 0]),
          );
        }
      }
    });
  }

  it('finds no support along a corridor whose walls are thick, hollow or dashed', () => {
    const frame = { x: 0, y: 0, yaw: 0.35 };
    const lines = (...layers) => layers.flatMap((layer) => rectangle(-20, -1 - layer, 20, 1 + layer));
    const dashes = Array.from({ length: 500 }, (_, i) => [0.16 * (i >> 1) - 20, i % 2 ? 1 : -1]).map(([x, y]) => [
      x,
      y,
      x + 0.04,
      y,
    ]);
    const scan = scanOf(movedWalls(frame, lines(0)), frame, { reach: 10 });
    for (const walls of [lines(0, 0.15), lines(0, 0.2), lines(0, 0.03, 0.06, 0.09, 0.12, 0.15), dashes]) {
      const { fit } = trackAt(matcherOf(movedWalls(frame, walls)), scan, frame);
      assert.ok(fit.weakestSupport < 0.5 && fit.onSurface > 0.95, JSON.stringify(fit));
    }
  });

  it('finds no support along a corridor whose mapped walls are rough', () => {
    const random = new Random(1);
    const walls = rectangle(-20, -1, 20, 1);
    const specks = Array.from({ length: 1500 }, (_, i) => [
      random.uniform(-20, 20),
      (i % 2 ? 1 : -1) + random.gaussian(0.03),
    ]);
    const corridor = matcherOf([...walls, ...specks.map(([x, y]) => [x, y, x + 0.01, y])]);
    for (let x = -8; x < 8; x += 0.7) {
      const pose = { x, y: 0.2, yaw: 0 };
      const match = corridor.track(scanOf(walls, pose, { reach: 10 }), windowOff(pose, [0, 0.05, 0], 0.5, 0.1));
      assert.ok(match.fit.weakestSupport < 0.5, `support ${match.fit.weakestSupport}`);
      assertClose(match.mapFromBase.position[0], x, 0.005);
    }
  });

  it("is set right along a corridor by its end wall, however few the wall's points", () => {
    const walls = rectangle(-20, -1, 8, 1);
    const pose = { x: 0, y: 0, yaw: 0 };
    const match = matcherOf(walls).track(scanOf(walls, pose, { reach: 10 }), windowOff(pose, [-0.45, 0, 0], 0.5, 0.1));
    assertPoseClose(match.mapFromBase, fromPlanar(pose), 0.02);
  });

  it('keeps the predicted heading in the middle of a round room', () => {
    const walls = circle(0, 0, 4, 200);
    const pose = { x: 0, y: 0, yaw: 0 };
    const match = matcherOf(walls).track(scanOf(walls, pose), windowOff(pose, [0.1, 0.1, 0.2], 0.5, 0.5));
    assertPoseClose(match.mapFromBase, fromPlanar({ ...pose, yaw: 0.2 }), 0.01, 0.001);
    assert.ok(informationAlong(match, [0, 0, 1]) < 1 && match.fit.weakestSupport < 0.1);
  });

  it('settles on the near faces of thick and of solid walls', () => {
    const pose = { x: 1.5, y: 1.2, yaw: -2.3 };
    const scan = scanOf(rectangle(0, 0, 9, 9), pose, { view: 2 });
    for (const layers of [
      [0, 3],
      [0, 1, 2],
      [0, 1, 2, 3, 4],
      [0, 1, 2, 3, 4, 5, 6, 7, 8, 9],
    ]) {
      const thick = matcherOf(layers.flatMap((layer) => rectangle(-0.05 * layer, -0.05 * layer, 9, 9)));
      const match = thick.track(scan, windowOff(pose, [-0.17, -0.17, 0], 0.3, 0.05));
      assertPoseClose(match.mapFromBase, fromPlanar(pose), 0.02);
    }
  });

  it('gives a covariance that covers its errors, for a base far from its sensor', () => {
    const { randomPose } = furnishedHall(1);
    let summed = 0;
    for (let seed = 0; seed < 40; seed++) {
      const sensor = randomPose();
      const [x, y] = moved(sensor, -3, 0);
      const pose = { x, y, yaw: sensor.yaw };
      const match = trackAt(matcher, scanOf(hall.walls, pose, { seed, noise: 0.03, sensor: [3, 0] }), pose);
      const found = toPlanar(match.mapFromBase);
      summed += informationAlong(match, [found.x - x, found.y - y, found.yaw - pose.yaw]);
      assert.ok(Math.sqrt(solveSymmetric(planarInformation(match), [1, 0, 0])[0]) < 0.05);
    }
    assert.ok(summed / 40 < 3, `mean squared Mahalanobis distance ${summed / 40}`);
  });

  it('counts points outside the map as unmapped, on every side and however far', () => {
    const scan = scanOf(hall.walls, { x: 10, y: 7, yaw: 0 });
    const { width, cellMetres } = gridOf(hall.walls);
    for (const [x, y] of [
      [-40, 0],
      [0, 40],
      [0, -40],
      [2 * width * cellMetres, 0],
      [1e7, -1e9],
    ]) {
      const window = windowOff({ x: 10, y: 7, yaw: 0 }, [x, y, 0], 0.5, 0.5);
      const { fit, score, information, mapFromBase } = matcher.track(scan, window);
      assertClose([fit.unmapped, fit.onSurface, score, ...information], [1, ...Array(38).fill(0)], 1e-9);
      assertPoseClose(mapFromBase, window.mapFromBase, 1e-5);
    }
  });

  it('returns the prediction for an empty scan', () => {
    const window = windowOff({ x: 3, y: 3, yaw: 1 }, [0, 0, 0], 1, 1);
    const match = matcher.track({ points: new Float32Array(0), sensorPosition: [0, 0, 0] }, window);
    assertPoseClose(match.mapFromBase, window.mapFromBase, 1e-9);
    assertClose([match.score, ...Object.values(match.fit), ...match.information], Array(42).fill(0), 0);
  });
});

describe('the fit of a scan to a grid', () => {
  const room = rectangle(0, 0, 10, 8);
  const pose = { x: 2, y: 4, yaw: 0 };

  for (const cellMetres of [0.02, 0.05, 0.1]) {
    it(`counts the patches in which beams cross a mapped wall at any slant, at ${100 * cellMetres} cm`, () => {
      const scan = scanOf(room, pose, { view: 0.4 });
      for (const yaw of [0, 0.3, Math.PI / 4]) {
        const { fit, score } = trackAt(
          matcherOf([...room, ...movedWalls({ x: 6, y: 4, yaw }, [[0, -3, 0, 3]])], { cellMetres }),
          scan,
          pose,
        );
        // The wall is halfway to where the beams end, so they cross it in about half as many patches.
        assert.ok(fit.throughSurface >= 0.25 && fit.throughSurface <= 0.75, `through ${fit.throughSurface} at ${yaw}`);
        assert.ok(score < fit.onSurface - 0.1);
      }
    });

    it(`counts none that graze walls or pass corners, at ${100 * cellMetres} cm`, () => {
      const { walls, randomPose } = furnishedHall(2);
      const matcher = matcherOf(walls, { cellMetres });
      for (const at of [{ x: 10, y: 0.15, yaw: 0 }, ...Array.from({ length: 20 }, randomPose)]) {
        const { fit } = trackAt(matcher, scanOf(walls, at, { beams: 1440, noise: 0.02 }), at);
        assert.ok(fit.throughSurface < 0.04 && fit.onSurface > 0.95, JSON.stringify(fit));
      }
    });
  }

  it('puts people down as short, and what stands in unknown space as unmapped', () => {
    const scan = scanOf([...room, ...circle(5, 4, 1)], pose);
    const grid = gridOf(room);
    const short = trackAt(new GridMatcher(prepareGrid(grid)), scan, pose).fit;
    const unknown = trackAt(
      new GridMatcher(prepareGrid({ ...grid, cells: grid.cells.map((cell) => cell || -1) })),
      scan,
      pose,
    ).fit;
    assert.ok(short.onSurface < 0.95 && short.unmapped === 0 && short.throughSurface === 0);
    assertClose(unknown.unmapped, 1 - short.onSurface, 1e-9);
  });

  it('stays high when droplets answer a third of the beams', () => {
    const random = new Random(1);
    const scan = scanOf(room, pose);
    for (let i = 0; i < scan.points.length; i += 3) {
      const share = random.uniform() < 1 / 3 ? random.uniform(0.1, 0.9) : 1;
      scan.points.set([share * scan.points[i], share * scan.points[i + 1]], i);
    }
    const { fit } = trackAt(matcherOf(room), scan, pose);
    assert.ok(fit.onSurface > 0.75, `on a surface: ${fit.onSurface}`);
  });

  it('takes a scale-mode map as its obstacles', () => {
    const grid = gridOf(room);
    const shaded = { ...grid, cells: grid.cells.map((cell, i) => (cell ? 65 + (i % 36) : i % 65)) };
    const scan = scanOf(room, pose);
    assert.deepEqual(...[grid, shaded].map((map) => trackAt(new GridMatcher(prepareGrid(map)), scan, pose)));
  });
});
