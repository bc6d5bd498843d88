import assert from 'node:assert/strict';
import fc from 'fast-check';
import { transformPoints } from '../../dist/geometry/cloud.js';
import { cross, dot, invert, rotate, subtract, transformPoint, movedBy } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { Arena } from '../../dist/kernels/arena.js';
import { preparePointMap } from '../../dist/map/point-map.js';
import { surfelsOf } from '../../dist/map/points/surfels.js';
import { chooseVoxelMetres } from '../../dist/map/points/voxel-size.js';
import { workspaceOn } from '../../dist/map/points/voxel-table.js';
import { Refinement } from '../../dist/matching/points/refinement.js';
import { POINT_FLOATS, pointAt, ScanSample } from '../../dist/matching/points/scan-sample.js';
import { assertClose } from '../support/assertions.js';
import { seeded } from '../support/environment.js';
import { hall, poseAt, scannerOf } from '../support/point-scenes.js';

const seeds = fc.integer({ min: 1, max: 1e6 });
const listOf = (points) => Array.from({ length: points.length / 3 }, (_, i) => pointAt(points, i, 3));

/** A square of points about the origin of `mapFromPlane`, in its z = 0. */
function planeOf(mapFromPlane, halfMetres, spacingMetres) {
  const points = [];
  for (let x = -halfMetres; x <= halfMetres; x += spacingMetres) {
    for (let y = -halfMetres; y <= halfMetres; y += spacingMetres)
      points.push(...transformPoint(mapFromPlane, [x, y, 0]));
  }
  return Float32Array.from(points);
}

/** Points up to 8 cm off a slanted plane, whose distances are known in closed form. */
function slantedScene(seed, angles) {
  const random = new Random(seed);
  const within = (reach) => random.uniform(-reach, reach);
  const mapFromPlane = poseAt(...[9, 9, 9].map(within), ...(angles ?? [3, 3, 1.5].map(within)));
  const mapFromBase = poseAt(...[9, 9, 9, 3, 3, 1.5].map(within));
  const map = preparePointMap({ kind: 'points', origin: [0, 0, 0], points: planeOf(mapFromPlane, 4, 0.15) });
  const space = workspaceOn(new Arena(map.memory));
  const inMap = Array.from({ length: 200 + (seed % 4) }, () =>
    transformPoint(mapFromPlane, [within(3), within(3), random.uniform(-0.03, 0.08)]),
  );
  const points = space.arena.array(Float32Array, 3 * inMap.length + 1);
  points.set(transformPoints(invert(mapFromBase), Float32Array.from(inMap.flat())));
  const beamStarts = space.arena.array(Float32Array, points.length);
  const refinement = new Refinement(space, map.fields, { points, beamStarts, count: inMap.length });
  const normal = rotate(mapFromPlane.orientation, [0, 0, 1]);
  const distances = inMap.map((point) => dot(normal, subtract(point, mapFromPlane.position)));
  return { refinement, mapFromBase, inMap, normal, distances };
}

describe('point-map kernels', () => {
  it('gives each voxel the centroid that a plain loop does', () => {
    const property = fc.property(seeds, (seed) => {
      const random = new Random(seed);
      const points = Float32Array.from({ length: 60_000 }, () => random.uniform(-6, 6));
      const keyOf = (point) => point.map((v) => Math.floor(v / 0.5)).join();
      const groups = new Map();
      for (const point of listOf(points)) groups.set(keyOf(point), [...(groups.get(keyOf(point)) ?? []), point]);
      const { values } = surfelsOf(workspaceOn(new Arena()), points, 3, 0.5);
      assert.equal(values.length / 4, groups.size);
      for (let i = 0; i < values.length; i += 4) {
        const centroid = [...values.subarray(i, i + 3)];
        const group = groups.get(keyOf(centroid));
        assertClose(
          centroid,
          [0, 1, 2].map((axis) => group.reduce((sum, p) => sum + p[axis], 0) / group.length),
          1e-5,
        );
      }
    });
    fc.assert(property, seeded(2));
  });

  it('sizes voxels by the gaps between points, down to 10 cm', () => {
    for (const spacing of [0.02, 0.1, 0.3, 0.8]) {
      const points = planeOf(poseAt(0, 0, 0, 0.3, 0.1), 60 * spacing, spacing);
      const ratio = chooseVoxelMetres(workspaceOn(new Arena()), points) / Math.max(spacing, 0.1);
      assert.ok(ratio > 0.7 && ratio < 1.3, `${ratio} at ${spacing} m`);
    }
  });

  it('sums the normal equations that a plain loop over exact distances does', () => {
    const property = fc.property(seeds, (seed) => {
      const { refinement, mapFromBase, inMap, normal, distances } = slantedScene(seed);
      const stage = refinement.finalStage;
      const [hessian, gradient] = [Array(36).fill(0), Array(6).fill(0)];
      inMap.forEach((point, i) => {
        const row = [...normal, ...cross(subtract(point, mapFromBase.position), normal)];
        const weight = (1 + (distances[i] / stage.scaleMetres) ** 2) ** -2;
        for (let k = 0; k < 36; k++) hessian[k] += weight * row[k % 6] * row[Math.floor(k / 6)];
        for (let k = 0; k < 6; k++) gradient[k] += weight * row[k] * distances[i];
      });
      const sums = refinement.linearize(mapFromBase, stage);
      // Normals have seven bits a part.
      assertClose(sums.hessian, hessian, 0.04 * Math.max(...hessian), 'hessian');
      assertClose(sums.gradient, gradient, 0.06 * Math.max(...gradient.map(Math.abs)), 'gradient');
    });
    fc.assert(property, seeded(8));
  });

  it('has the gradient that finite differences of its loss give', () => {
    // Along the axes the stored normals are exact, so the loss has no steps from voxel to voxel.
    const square = fc.constantFrom([0, 0, 0], [0, Math.PI / 2, 0], [0, 0, Math.PI / 2]);
    const property = fc.property(seeds, square, (seed, angles) => {
      const { refinement, mapFromBase } = slantedScene(seed, angles);
      const stage = refinement.finalStage;
      const lossAt = (axis, amount) => {
        const step = Array.from({ length: 6 }, (_, i) => (i === axis ? amount : 0));
        return (-(stage.scaleMetres ** 2) / 2) * refinement.linearize(movedBy(mapFromBase, step), stage).closeness;
      };
      const { gradient } = refinement.linearize(mapFromBase, stage);
      for (const [axes, h] of [
        [[0, 1, 2], 2e-3],
        [[3, 4, 5], 2e-4],
      ]) {
        const expected = axes.map((axis) => (lossAt(axis, h) - lossAt(axis, -h)) / (2 * h));
        assertClose(
          axes.map((axis) => gradient[axis]),
          expected,
          0.01 * Math.hypot(...expected),
        );
      }
    });
    fc.assert(property, seeded(8));
  });
});

describe('sampling a scan', () => {
  const pose = poseAt(2, 1, 1, 0.5, 0.3, -0.2);
  const sampleOf = (points) => {
    const sample = new ScanSample(workspaceOn(new Arena()));
    sample.load({ points, sensorPosition: [0, 0, 0] }, pose.orientation);
    return sample;
  };
  const inHall = (points) => listOf(transformPoints(pose, points));
  const triplesOf = (sorted) => sorted.filter((_, i) => i % POINT_FLOATS < 3);
  const isOnWall = ([x, y]) => Math.abs(x) > 9.8 || Math.abs(y) > 6.8;
  let points;
  before(() => ({ points } = scannerOf(hall(20, 14, 8))(pose)));

  it('tells walls from the floor, and gives walls most of the say', () => {
    const sample = sampleOf(points);
    assert.ok(inHall(triplesOf(sample.upright)).every(isOnWall));
    const judged = inHall(sample.points.subarray(0, 3 * sample.fitCount));
    assert.ok(judged.filter(isOnWall).length >= 0.75 * judged.length);
    assert.ok(judged.filter((point) => !isOnWall(point)).length >= 0.1 * judged.length);
  });

  it('calls a point upright if a plain loop finds another close beneath it, at any height', () => {
    const property = fc.property(seeds, (seed) => {
      const random = new Random(seed);
      // Columns are 0.2 m wide at this range, and each of these is in the middle of one.
      const cloud = Array.from({ length: 1500 }, (_, i) => [
        0.2 * (i % 10),
        0.2 * (Math.floor(i / 10) % 15),
        random.uniform(-4, 4),
      ]);
      const points = Float32Array.from(cloud.flat());
      const sample = new ScanSample(workspaceOn(new Arena()));
      sample.load({ points, beamStarts: new Float32Array(points.length), sensorPosition: [0, 0, 0] }, [0, 0, 0, 1]);
      const gapsBeneath = ([x, y, z]) =>
        listOf(points).flatMap((other) => (other[0] === x && other[1] === y ? [z - other[2]] : []));
      const [upright, lying] = [sample.upright, sample.lying].map((part) => listOf(triplesOf(part)));
      assert.ok(upright.length > 200 && upright.length + lying.length === cloud.length);
      assert.ok(upright.every((point) => gapsBeneath(point).some((gap) => gap > 0.17 && gap < 0.75)));
      assert.ok(!lying.some((point) => gapsBeneath(point).some((gap) => gap > 0.23 && gap < 0.37)));
    });
    fc.assert(property, seeded(1));
  });

  it('spreads the first few points over the scene, however the density varies', () => {
    const first = inHall(triplesOf(sampleOf(points).upright)).slice(0, 40);
    const gaps = first.flatMap((a, i) => first.slice(i + 1).map((b) => Math.hypot(...subtract(a, b))));
    assert.ok(gaps.filter((gap) => gap < 0.7).length <= 3);
  });

  it('leaves out returns in mid-air, and mirror returns under the floor', () => {
    const random = new Random(4);
    const strays = Array.from({ length: 400 }, (_, i) => [
      random.uniform(-9, 9),
      random.uniform(-6, 6),
      (i % 2 ? 1 : -1) * random.uniform(1, 4),
    ]);
    const noisy = Float32Array.from([...points, ...transformPoints(invert(pose), Float32Array.from(strays.flat()))]);
    const { upright, lying } = sampleOf(noisy);
    const left = [upright, lying]
      .map(triplesOf)
      .flatMap(inHall)
      .filter((point) => !isOnWall(point) && Math.abs(point[2]) > 0.2);
    assert.ok(left.length < 0.05 * strays.length, `${left.length} are left`);
  });

  it('takes a scan of a million points', () => {
    const many = new Float32Array(3_000_000).map((_, i) => points[i % points.length]);
    assert.ok(inHall(triplesOf(sampleOf(many).upright)).every(isOnWall));
  });
});
