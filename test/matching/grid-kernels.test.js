// The grid's SIMD kernels against plain loops, and its searches against exhaustive ones.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { fromPlanar } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { clamp } from '../../dist/geometry/scalars.js';
import { Arena } from '../../dist/kernels/arena.js';
import { prepareGrid } from '../../dist/map/grid-map.js';
import { BranchAndBound } from '../../dist/matching/grid/branch-and-bound.js';
import { correlate, EDGE_PENALTY } from '../../dist/matching/grid/correlative.js';
import { Evidence } from '../../dist/matching/grid/evidence.js';
import { FieldScan } from '../../dist/matching/grid/field-scan.js';
import { Refinement } from '../../dist/matching/grid/refinement.js';
import { SearchSpace } from '../../dist/matching/grid/search-space.js';
import { assertClose } from '../support/assertions.js';
import { seeded } from '../support/environment.js';
import { sum } from '../support/figures.js';
import { circle, furnishedHall, gridOf, scanOf } from '../support/floor-plans.js';

const FULL_CREDIT = 7;

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const forSeeds = (runs, check) =>
  fc.assert(
    fc.property(fc.noShrink(fc.nat()), (seed) => check(new Random(seed))),
    seeded(runs),
  );

/** Random blocks on free and unknown cells, and a scan of random points. */
function randomCase(random, { cellMetres = 0.05, size = 70, pointCount = 37, range = 3 } = {}) {
  const whole = (low, high) => Math.floor(random.uniform(low, high));
  const [width, height] = [whole(8, size), whole(8, size)];
  const cells = Int8Array.from({ length: width * height }, () => (random.uniform() < 0.2 ? -1 : whole(0, 65)));
  for (let block = whole(1, 12); block > 0; block--) {
    const [x, y, w, h] = [whole(0, width), whole(0, height), whole(1, 9), whole(1, 9)];
    for (let row = y; row < Math.min(height, y + h); row++)
      cells.fill(whole(65, 101), row * width + x, row * width + Math.min(width, x + w));
  }
  const grid = { kind: 'grid', width, height, cellMetres, mapFromGrid: { x: 0, y: 0, yaw: 0 }, cells };
  const { memory, field, lattice } = prepareGrid(grid);
  const scan = new FieldScan(new Arena(memory), field);
  const points = Float32Array.from({ length: 3 * pointCount }, () => random.uniform(-range, range));
  scan.load({ points, sensorPosition: [0, 0, 0] });
  const nearness = scan.arena.view(Uint8Array, field.nearness, field.width * field.height);
  const pose = { x: random.uniform(0, field.width), y: random.uniform(0, field.height), yaw: random.uniform(-4, 4) };
  return { grid, field, lattice, scan, nearness, points, pose };
}

/** The field coordinates of the obstacles with an open side. */
function surfacesOf({ grid: { width, height, cells, cellMetres }, field }) {
  const blocked = (x, y) => x >= 0 && y >= 0 && x < width && y < height && cells[y * width + x] >= 65;
  const margin = Math.round(0.5 - field.mapFromField.x / cellMetres);
  return times(width * height, (i) => [i % width, Math.floor(i / width)])
    .filter(
      ([x, y]) => blocked(x, y) && !(blocked(x - 1, y) && blocked(x + 1, y) && blocked(x, y - 1) && blocked(x, y + 1)),
    )
    .map(([x, y]) => [x + margin, y + margin]);
}

/** A leaf's credit, read from its own four bits and with no padding to rely on. */
function nodeReader({ lattice: { width, height, levels }, scan }) {
  const [{ origin, rowBytes, planeBytes, tables }] = levels;
  const bytes = scan.arena.view(Uint8Array, origin + tables[0].firstPlane * planeBytes, height * rowBytes);
  return (x, y) => (x < 0 || y < 0 || x >= width || y >= height ? 0 : bytes[y * rowBytes + 2 * x] & 15);
}

/** Gives the cost of the first `count` points at any x and y, for one angle. */
function costsAt(testCase, space, angle, count) {
  const nodeAt = nodeReader(testCase);
  const { xs, ys } = space;
  const { fround } = Math;
  const [c, s] = [Math.cos, Math.sin].map((f) => fround(f(space.firstYaw + angle * space.yawStep)));
  const dx = times(count, (i) => Math.round(fround(fround(c * xs[i]) - fround(s * ys[i]))));
  const dy = times(count, (i) => Math.round(fround(fround(s * xs[i]) + fround(c * ys[i]))));
  return (x, y) => {
    let cost = 0;
    for (let i = 0; i < count; i++) cost += FULL_CREDIT - nodeAt(x + dx[i], y + dy[i]);
    return cost;
  };
}

/** Calls `visit(cost, x, y, angle)` for every leaf that the space covers. */
function forEachLeaf(testCase, space, visit) {
  const { box } = space;
  for (let angle = 0; angle < space.angleCount; angle++) {
    const costAt = costsAt(testCase, space, angle, space.worstCost / FULL_CREDIT);
    for (let y = box.lowY; y <= box.highY; y++) {
      for (let x = box.lowX; x <= box.highX; x++) visit(costAt(x, y), x, y, angle);
    }
  }
}

describe('a prepared grid', () => {
  it('holds the squared distance to the nearest surface in every cell', () => {
    forSeeds(8, (random) => {
      const testCase = randomCase(random, { cellMetres: random.uniform(0.02, 0.06), size: 50 });
      const { width, height, reachCells } = testCase.field;
      const expected = new Uint8Array(width * height);
      for (const [x, y] of surfacesOf(testCase)) {
        expected.forEach(
          (held, i) =>
            (expected[i] = Math.max(held, reachCells ** 2 - ((i % width) - x) ** 2 - (Math.floor(i / width) - y) ** 2)),
        );
      }
      assert.deepEqual(Uint8Array.from(testCase.nearness), expected);
    });
  });

  it('holds at every leaf the credit for its distance to the nearest surface', () => {
    forSeeds(8, (random) => {
      const testCase = randomCase(random, { cellMetres: random.uniform(0.02, 0.06), size: 40 });
      const { width, height, pitchCells, marginNodes } = testCase.lattice;
      const surfaces = surfacesOf(testCase).map((cell) => cell.map((value) => value / pitchCells + marginNodes));
      const nodeAt = nodeReader(testCase);
      for (let i = 0; i < width * height; i++) {
        const [x, y] = [i % width, Math.floor(i / width)];
        const squared = surfaces.reduce((least, at) => Math.min(least, (x - at[0]) ** 2 + (y - at[1]) ** 2), Infinity);
        assertClose(nodeAt(x, y), FULL_CREDIT * clamp((2 - Math.sqrt(squared)) / 1.4, 0, 1), 0.5 + 1e-9);
      }
    });
  });
});

describe('a scan on the field', () => {
  const spline = ([a, b, c, d], t) =>
    b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));

  /** Each point's arm and its squared distance to a surface. */
  function samples({ scan, field: { width, height, reachCells }, nearness }, pose) {
    const cell = (x, y) => (x < 0 || y < 0 || x >= width || y >= height ? 0 : nearness[y * width + x]);
    return times(scan.count, (i) => {
      const armX = Math.cos(pose.yaw) * scan.xs[i] - Math.sin(pose.yaw) * scan.ys[i];
      const armY = Math.sin(pose.yaw) * scan.xs[i] + Math.cos(pose.yaw) * scan.ys[i];
      const [x, y] = [pose.x + armX, pose.y + armY];
      const [left, bottom] = [Math.floor(x), Math.floor(y)];
      const rows = times(4, (row) =>
        spline(
          times(4, (column) => cell(left + column - 1, bottom + row - 1)),
          x - left,
        ),
      );
      return {
        armX,
        armY,
        cell: Math.round(y) * width + Math.round(x),
        squared: reachCells ** 2 - spline(rows, y - bottom),
      };
    });
  }

  it('is thinned to the centroid of each occupied square', () => {
    forSeeds(20, (random) => {
      const { scan, points } = randomCase(random, { pointCount: Math.floor(random.uniform(1, 250)), range: 0.5 });
      const squares = new Map();
      for (let i = 0; i < points.length; i += 3) {
        const key = `${Math.floor(points[i] / 0.075)} ${Math.floor(points[i + 1] / 0.075)}`;
        squares.set(key, [...(squares.get(key) ?? []), i]);
      }
      const thinned = scan.arena.array(Float32Array, points.length);
      thinned.set(points);
      const count = scan.kernel.thin(thinned.byteOffset, points.length / 3, 0.075, 1000, scan.arena.allocate(4096));
      const centroids = [...squares.values()].flatMap((members) => [
        ...[0, 1].map((axis) => sum(members.map((i) => points[i + axis])) / members.length),
        members.length,
      ]);
      assertClose(thinned.subarray(0, 3 * count), centroids, 1e-6);
    });
  });

  it('keeps two points of each person in front of a wall, and all of the wall', () => {
    const wall = [[4, -3, 4, 3]];
    const pose = { x: 0, y: 0, yaw: 0 };
    const { scan } = randomCase(new Random(1));
    const beyond = (cells) => scan.xs.slice(0, scan.count).filter((x) => x > cells).length;
    scan.load(scanOf([...wall, ...circle(1, -0.3, 0.2), ...circle(1, 0.25, 0.2)], pose, { beams: 720, noise: 0 }));
    assert.equal(scan.count - beyond(70), 4);
    assert.ok(beyond(70) > 30);
  });

  it('has the cost of a plain loop, and its gradient by finite differences', () => {
    forSeeds(40, (random) => {
      const testCase = randomCase(random, { pointCount: 36, range: 1.5 });
      const { scan, pose } = testCase;
      const plainCost = (at) => sum(samples(testCase, at).map(({ squared }) => (9 * squared) / (9 + squared)));
      const sums = scan.arena.array(Float32Array, 10);
      scan.place(pose);
      scan.kernel.linearize(9, sums.byteOffset);
      const [cost, ...gradient] = sums;
      // Spare lanes are misses.
      assertClose(cost, plainCost(pose) + ((-scan.count & 3) * 9 * 49) / (9 + 49), 2e-3);
      ['x', 'y', 'yaw'].forEach((axis, i) => {
        const [ahead, behind] = [1e-6, -1e-6].map((step) => plainCost({ ...pose, [axis]: pose[axis] + step }));
        assertClose(gradient[i], (ahead - behind) / 2e-6, axis === 'yaw' ? 0.05 : 2e-3, axis);
      });
    });
  });

  it('has the Hessian of a plain loop', () => {
    forSeeds(20, (random) => {
      const testCase = randomCase(random, { range: 1.5 });
      const { scan, pose, field } = testCase;
      const facings = scan.arena.view(Uint8Array, field.facings, field.width * field.height);
      const refinement = new Refinement(scan);
      const expected = [0.05, 0, 0, 0, 0.05, 0, 0, 0, 0.05 * scan.typicalRange ** 2];
      for (const { armX, armY, cell, squared } of samples(testCase, pose)) {
        if (squared >= 48) continue;
        const angles = facings[cell] ? [(Math.PI * (facings[cell] - 1)) / scan.kernel.FACINGS.value] : [0, Math.PI / 2];
        for (const angle of angles) {
          const row = [Math.cos(angle), Math.sin(angle), Math.sin(angle) * armX - Math.cos(angle) * armY];
          for (let i = 0; i < 9; i++)
            expected[i] += ((9 / (9 + squared)) ** 3 * row[i % 3] * row[Math.floor(i / 3)]) / angles.length;
        }
      }
      scan.place(pose);
      const hessian = refinement.hessian(3);
      expected.forEach((value, i) => assertClose(hessian[i], value, 2e-3 + 1e-4 * Math.abs(value)));
    });
  });

  it('is screened out exactly when tracing every beam finds more patches crossed', () => {
    const { walls, randomPose } = furnishedHall(1);
    const { memory, field } = prepareGrid(gridOf(walls));
    const scan = new FieldScan(new Arena(memory), field);
    const evidence = new Evidence(scan, new Refinement(scan));
    for (let trial = 0; trial < 40; trial++) {
      scan.load(scanOf(walls, randomPose()));
      const pose = scan.toField(fromPlanar(randomPose()));
      const { throughSurface } = evidence.assess(pose).fit;
      const halfPatch = 0.5 / scan.patchCount;
      assert.equal(evidence.crossesMore(pose, throughSurface + halfPatch, 0), false);
      assert.equal(evidence.crossesMore(pose, throughSurface - halfPatch, 0), true);
    }
  });
});

describe('searching the lattice', () => {
  function randomSearch(random, maxCells, maxRadians, mostPoints = 70) {
    const testCase = randomCase(random, {
      size: 120,
      pointCount: Math.floor(random.uniform(1, mostPoints)),
      range: 6 * random.uniform(0.3, 1) ** 2,
    });
    // A few far points sweep further than the narrow tables reach, or any.
    const nearShare = random.uniform() < 0.5 ? 1 : random.uniform(0.02, 0.3);
    const points = testCase.points.map((value, i) => (i < 6 ? value : nearShare * value));
    testCase.scan.load({ points, sensorPosition: [0, 0, 0] });
    const space = new SearchSpace(testCase.scan, testCase.lattice);
    const window = {
      centre: testCase.pose,
      cells: random.uniform(0, maxCells),
      radians: random.uniform(0, maxRadians),
    };
    assert.ok(space.cover(window));
    return { testCase, space, window };
  }

  /** Holds the tree to the leaves that `isSought`. */
  function assertExhaustive(testCase, space, isSought, tree = new BranchAndBound(space)) {
    const cubeOf = (x, y, angle) => (x >> 2) + 1000 * (y >> 2) + 1e6 * (angle >> 2);
    const costs = new Map();
    let least = Infinity;
    forEachLeaf(testCase, space, (cost, ...leaf) => {
      if (!isSought(...leaf)) return;
      least = Math.min(least, cost);
      if (!(costs.get(cubeOf(...leaf)) <= cost)) costs.set(cubeOf(...leaf), cost);
    });
    const ceiling = Math.min(space.worstCost, least + 10);
    const floor = 1 - (ceiling + 0.5) / space.worstCost;
    const best = 1 - least / space.worstCost;
    tree.start(floor);
    do assert.ok(tree.bound() >= best);
    while (tree.expand(floor, 20) > 0);
    assert.equal(tree.leafScore(), best);
    const found = new Map();
    for (let score; (score = tree.leafScore()) >= 0;) {
      tree.takeLeaf();
      if (!found.has(cubeOf(...space.leaf)))
        found.set(cubeOf(...space.leaf), Math.round((1 - score) * space.worstCost));
    }
    assert.deepEqual(found, new Map([...costs].filter(([, cost]) => cost <= ceiling)));
  }

  it('by branch and bound returns the score of an exhaustive search, and of each cube of leaves above the floor', () => {
    forSeeds(40, (random) => {
      const { testCase, space } = randomSearch(random, 40, 4);
      assertExhaustive(testCase, space, () => true);
    });
  });

  it('by branch and bound returns the same when it has no room to queue what it opens', () => {
    forSeeds(20, (random) => {
      const { testCase, space } = randomSearch(random, 40, 4);
      assertExhaustive(testCase, space, () => true, new BranchAndBound(space, 40_000));
    });
  });

  it('by branch and bound seeks the sensor in every square of leaves that holds a free cell, and in no other', () => {
    forSeeds(4, (random) => {
      const { testCase, space } = randomSearch(random, 0, 0, 20);
      const { width, cells } = testCase.grid;
      const squareOf = (x, y) => (x >> 2) + 1000 * (y >> 2);
      const toLeaf = (cell) => Math.round(space.toNodes(cell + Math.round(0.5 - testCase.field.mapFromField.x / 0.05)));
      const free = new Set();
      cells.forEach((cell, i) => {
        if (cell >= 0 && cell < 65) free.add(squareOf(toLeaf(i % width), toLeaf(Math.floor(i / width))));
      });
      space.cover({ centre: testCase.pose, cells: 200, radians: 0.3 }, true);
      assertExhaustive(testCase, space, (x, y) => free.has(squareOf(x, y)));
    });
  });

  it('steps from a leaf to the neighbour in the window that a plain loop over all the points ranks first', () => {
    forSeeds(60, (random) => {
      const { testCase, space, window } = randomSearch(random, 6, 0.2, 250);
      correlate(space, window);
      const [from, { count }] = [[...space.leaf], testCase.scan];
      const scoreAt = (x, y, angle) => 1 - costsAt(testCase, space, angle, count)(x, y) / (FULL_CREDIT * count);
      const isNeighbour = (...leaf) => leaf.every((value, i) => Math.abs(value - from[i]) <= 1);
      let best = 0;
      forEachLeaf(
        testCase,
        space,
        (_, ...leaf) => (best = Math.max(best, isNeighbour(...leaf) ? scoreAt(...leaf) : 0)),
      );
      assert.equal(space.stepToBest(), best);
      assert.ok(isNeighbour(...space.leaf) && scoreAt(...space.leaf) === best);
    });
  });

  it('by branch and bound finds the best leaf, and owns up to those it gave up, when there are too many to keep', () => {
    const { walls, randomPose } = furnishedHall(1, { width: 45, height: 45, boxCount: 100 });
    const { memory, field, lattice } = prepareGrid(gridOf(walls));
    const scan = new FieldScan(new Arena(memory), field);
    scan.load(scanOf(walls, randomPose(), { beams: 16 }));
    const space = new SearchSpace(scan, lattice);
    const tree = new BranchAndBound(space);
    space.cover();
    const [roomy, crowded] = [0.7, 0].map((floor) => {
      tree.start(floor);
      while (tree.expand(floor, 4096) > 0);
      const best = tree.leafScore();
      let worst = best;
      for (; tree.leafScore() >= 0; tree.takeLeaf()) worst = tree.leafScore();
      return { best, worst, bound: tree.bound() };
    });
    assert.ok(roomy.best >= 0.7 && roomy.bound < 0);
    assert.equal(crowded.best, roomy.best);
    assertClose(crowded.bound, crowded.worst - 1 / space.worstCost, 1e-9);
  });

  it('by correlation returns the leaf that a plain loop ranks first', () => {
    forSeeds(60, (random) => {
      const { testCase, space, window } = randomSearch(random, 12, 0.5);
      correlate(space, window);
      const reach = Math.max(1, window.cells / testCase.lattice.pitchCells);
      const middle = space.angleCount >> 1;
      const atEdge = EDGE_PENALTY * space.worstCost;
      let [least, chosen] = [Infinity, undefined];
      forEachLeaf(testCase, space, (cost, x, y, angle) => {
        const shift = Math.hypot(x - space.toNodes(window.centre.x), y - space.toNodes(window.centre.y)) / reach;
        const total =
          cost + Math.floor(atEdge * shift ** 2) + Math.floor(atEdge * ((angle - middle) / Math.max(1, middle)) ** 2);
        least = Math.min(least, total);
        if ([x, y, angle].every((value, i) => value === space.leaf[i])) chosen = total;
      });
      assert.equal(chosen, least);
    });
  });
});
