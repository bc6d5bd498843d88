import assert from 'node:assert/strict';
import fc from 'fast-check';
import { transformPoints } from '../../dist/geometry/cloud.js';
import { solveSymmetric, symmetricEigen } from '../../dist/geometry/matrix.js';
import * as poses from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { assertClose, assertPoseClose } from '../support/assertions.js';
import { seeded } from '../support/environment.js';

const forSeeds = (check) =>
  fc.assert(
    fc.property(fc.integer(), (seed) => check(new Random(seed))),
    seeded(),
  );
const vector = (random, size, n = 3) => Array.from({ length: n }, () => random.uniform(-size, size));
const pose = (random) => ({ position: vector(random, 10), orientation: poses.fromRotationVector(vector(random, 2)) });
const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

function positiveDefinite(random, n) {
  const rows = Array.from({ length: n }, () => vector(random, 1, n + 2));
  return rows.map((a) => rows.map((b) => dot(a, b)));
}

describe('poses', () => {
  it('turn about x, then y, then z', () => {
    const quarter = Math.PI / 2;
    assertClose(poses.rotate(poses.fromRollPitchYaw(quarter, 0, quarter), [1, 2, 3]), [3, 1, 2], 1e-12);
    assertClose(poses.toRollPitchYaw(poses.fromRollPitchYaw(0.3, -0.7, 2.5)), [0.3, -0.7, 2.5], 1e-12);
  });

  it('compose as their transforms do, and invert', () =>
    forSeeds((random) => {
      const [a, b, point] = [pose(random), pose(random), vector(random, 5)];
      const expected = poses.transformPoint(a, poses.transformPoint(b, point));
      assertClose(transformPoints(poses.compose(a, b), Float32Array.from(point)), expected, 1e-5);
      assertPoseClose(poses.compose(a, poses.invert(a)), poses.IDENTITY, 1e-9);
      assertPoseClose(poses.compose(a, poses.between(a, b)), b, 1e-9);
    }));

  it('keep millimetres at UTM coordinates', () => {
    const far = poses.fromPlanar({ x: 500000.001, y: 5400000.002, yaw: Math.PI / 2 });
    assertClose(poses.transformPoint(far, [1, 0, 0]), [500000.001, 5400001.002, 0], 1e-6);
  });

  it('interpolate the short way round', () => {
    const [from, to] = [3, -3].map((yaw) => poses.fromPlanar({ x: yaw, y: 0, yaw }));
    assertPoseClose(poses.interpolate(from, to, 0.5), poses.fromPlanar({ x: 0, y: 0, yaw: Math.PI }), 1e-9);
  });
});

describe('small matrices', () => {
  it('solve a system whose answer is planted', () =>
    forSeeds((random) => {
      const [rows, x] = [positiveDefinite(random, 6), vector(random, 1, 6)];
      assertClose(
        solveSymmetric(
          rows.flat(),
          rows.map((row) => dot(row, x)),
        ),
        x,
        1e-8,
      );
    }));

  it('refuse a matrix that is not positive definite', () => {
    assert.equal(solveSymmetric([1, 2, 2, 1], [1, 1]), undefined);
  });

  it('give eigenvectors that the matrix only scales', () =>
    forSeeds((random) => {
      const rows = positiveDefinite(random, 5);
      const { values, vectors } = symmetricEigen(rows.flat());
      assert.deepEqual(
        values,
        values.toSorted((a, b) => a - b),
      );
      vectors.forEach((v, i) => {
        assertClose(dot(v, v), 1, 1e-9);
        assertClose(
          rows.map((row) => dot(row, v)),
          v.map((x) => x * values[i]),
          1e-9,
        );
      });
    }));
});

describe('Random', () => {
  it('draws Gaussians with the given spread', () => {
    const random = new Random(1);
    const draws = Array.from({ length: 20000 }, () => random.gaussian(2));
    assertClose(draws.reduce((a, b) => a + b) / draws.length, 0, 0.05);
    assertClose(Math.sqrt(dot(draws, draws) / draws.length), 2, 0.05);
  });
});
