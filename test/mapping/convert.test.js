import assert from 'node:assert/strict';
import fc from 'fast-check';
import { transformPoints } from '../../dist/geometry/cloud.js';
import { fromRollPitchYaw, IDENTITY, multiply, rotate, transformPoint } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { spread, traceLine } from '../../dist/mapping/cells.js';
import { cutGrid } from '../../dist/mapping/convert/cut-grid.js';
import { level } from '../../dist/mapping/convert/level.js';
import { thin } from '../../dist/mapping/voxels.js';
import { assertClose } from '../support/assertions.js';
import { seeded } from '../support/environment.js';
import { rectangle } from '../support/floor-plans.js';
import { metresToWalls } from '../support/views.js';
import { obstacleCentres, pointsOf, valueAt } from '../support/worlds.js';

const WALLS = [...rectangle(0, 0, 12, 8), ...rectangle(3, 3, 4.5, 4.5)];
const CUT = { cellMetres: 0.05, heightMetres: 0.3, spacingMetres: 0.1 };

/** A hall with a roof, a pillar and a table, with points 0.1 m apart and 1 cm of noise. */
function hall(groundAt = () => 0) {
  const [points, random] = [[], new Random(1)];
  const add = (x, y, z) => points.push(...[x, y, z + groundAt(x)].map((metres) => metres + random.gaussian(0.01)));
  for (let x = 0.05; x < 12; x += 0.1) {
    for (let y = 0.05; y < 8; y += 0.1) {
      if (x < 3 || x > 4.5 || y < 3 || y > 4.5) add(x, y, 0);
      if (x > 6 && x < 8 && y > 1 && y < 2) add(x, y, 0.75);
      add(x, y, 3);
    }
  }
  for (const [x0, y0, x1, y1] of WALLS) {
    const length = Math.hypot(x1 - x0, y1 - y0);
    for (let along = 0; along < length; along += 0.1)
      for (let z = 0.05; z < 3; z += 0.1) add(x0 + ((x1 - x0) * along) / length, y0 + ((y1 - y0) * along) / length, z);
  }
  return points;
}

describe('converting a cloud', () => {
  it('cuts unbroken walls and free floor, up a ramp, under a table and over reflections', () => {
    const points = hall((x) => 0.1 * Math.max(0, x - 5));
    for (let x = 1; x < 2; x += 0.1) for (let y = 6; y < 7; y += 0.1) points.push(x, y, -1.5);
    const far = cutGrid({ origin: [5e5, 4e6, 200], points: Float32Array.from(points) }, CUT);
    const grid = { ...far, mapFromGrid: { x: far.mapFromGrid.x - 5e5, y: far.mapFromGrid.y - 4e6 } };
    assert.ok(obstacleCentres(grid).every((centre) => metresToWalls(WALLS, centre) < 0.12));
    const probes = [
      [1.5, 6.5],
      [7, 1.5],
      [11, 7],
      [3.75, 3.75],
    ];
    assert.deepEqual(
      probes.map((place) => valueAt(grid, ...place)),
      [0, 0, 0, -1],
    );

    const reached = new Set([(grid.height >> 1) * grid.width + (grid.width >> 1)]);
    for (const cell of reached) {
      assert.equal(grid.cells[cell], 0, 'a planner gets out of the hall, or meets a hole in its floor');
      for (const step of [-1, 1, -grid.width, grid.width])
        if (grid.cells[cell + step] !== 100) reached.add(cell + step);
    }
    assertClose(reached.size * 0.05 ** 2, 12 * 8 - 1.5 ** 2, 4);
  });

  it('levels any tilt, and gives the transform that it applied', () => {
    const [points, origin] = [Float32Array.from(hall()), [5e5, 4e6, 200]];
    for (const [roll, pitch] of [
      [0, 0],
      [0.015, -0.01],
      [0.1, 0.2],
      [-0.5, 0.3],
    ]) {
      const orientation = fromRollPitchYaw(roll, pitch, 0.4);
      const tilted = { origin, points: transformPoints({ ...IDENTITY, orientation }, points) };
      const { cloud, levelFromFile } = level(tilted, 0.1);
      assertClose(rotate(multiply(levelFromFile.orientation, orientation), [0, 0, 1]), [0, 0, 1], 0.001, 'up');
      assertClose(transformPoint(levelFromFile, pointsOf(tilted).at(-1)), pointsOf(cloud).at(-1), 1e-4);
    }
  });

  it('thins to the centroid of each voxel', () => {
    const random = new Random(2);
    const points = Float32Array.from({ length: 30_000 }, () => random.uniform(-4, 4));
    const groups = new Map();
    for (const point of pointsOf({ origin: [0, 0, 0], points })) {
      const key = point.map((metres) => Math.floor(metres / 0.5)).join();
      groups.set(key, [...(groups.get(key) ?? []), point]);
    }
    const meanOf = (group) => [0, 1, 2].map((k) => group.reduce((sum, point) => sum + point[k], 0) / group.length);
    assertClose(thin(points, 0.5), [...groups.values()].flatMap(meanOf), 1e-5);
  });
});

describe('drawing on cells', () => {
  it('traces every cell that a line crosses, side by side', () => {
    const place = fc.integer({ min: -500, max: 500 }).map((hundredths) => hundredths / 100);
    fc.assert(
      fc.property(place, place, place, place, (x0, y0, x1, y1) => {
        const cells = [];
        traceLine(x0, y0, x1, y1, (i, j) => cells.push([i, j]) > 0);
        const [first, last] = [
          [x0, y0],
          [x1, y1],
        ].map((end) => end.map(Math.floor));
        assert.equal(cells.length, 1 + Math.abs(last[0] - first[0]) + Math.abs(last[1] - first[1]));
        assertClose([cells[0], cells.at(-1)].flat(), [...first, ...last], 0);
        const line = [[x0, y0, x1 + 1e-9, y1]];
        assert.ok(cells.every(([i, j]) => metresToWalls(line, [i + 0.5, j + 0.5]) < Math.SQRT1_2 + 1e-6));
      }),
      seeded(),
    );
  });

  it('spreads a value over a square', () => {
    fc.assert(
      fc.property(fc.uint8Array({ minLength: 35, maxLength: 35, max: 9 }), fc.nat(3), (digits, reach) => {
        const mask = digits.map((digit) => Number(digit === 0));
        const isNear = (a, b) =>
          Math.max(Math.abs((a % 7) - (b % 7)), Math.abs(Math.floor(a / 7) - Math.floor(b / 7))) <= reach;
        const expected = mask.map((_, cell) => Number(mask.some((isSet, other) => isSet && isNear(cell, other))));
        assert.deepEqual(spread(mask, 7, reach, 1), expected);
      }),
      seeded(40),
    );
  });
});
