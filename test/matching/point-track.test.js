import assert from 'node:assert/strict';
import { transformPoints } from '../../dist/geometry/cloud.js';
import { symmetricEigen } from '../../dist/geometry/matrix.js';
import { between, toRollPitchYaw, movedBy } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { preparePointMap } from '../../dist/map/point-map.js';
import { PointMatcher } from '../../dist/matching/point-matcher.js';
import { assertClose, assertPoseClose } from '../support/assertions.js';
import { box, clutteredHall, floor, mapOf, matcherOf, poseAt, scannerOf } from '../support/point-scenes.js';

const near = (mapFromBase, metres = 0.2, radians = 0.03) => ({ mapFromBase, metres, radians });

describe('tracking on a point map', () => {
  const { bodies, shell, boxes, randomPose } = clutteredHall(3);
  const random = new Random(1);
  const within = (reach) => random.uniform(-reach, reach);
  let matcher, scanAt;
  before(() => {
    matcher = matcherOf(bodies);
    scanAt = scannerOf(bodies);
  });

  for (const [metres, radians] of [
    [0.15, 0.03],
    [4, 0.8],
  ]) {
    it(`corrects a tilted pose that is up to ${metres} m and ${radians} rad off`, () => {
      for (let i = 0; i < 6; i++) {
        const pose = movedBy(randomPose(), [0, 0, 0, within(0.2), within(0.2), 0]);
        const predicted = movedBy(pose, [metres, metres, 0.15, 0.02, 0.02, radians].map(within));
        const match = matcher.track(scanAt(pose), near(predicted, metres, radians));
        assertPoseClose(match.mapFromBase, pose, 0.01, 0.003);
        assert.ok(match.fit.onSurface > 0.95 && match.fit.throughSurface < 0.01 && match.fit.weakestSupport > 10);
        assert.ok(symmetricEigen(match.information).values[0] > 1 / 0.05 ** 2);
      }
    });
  }

  it('tells a beam through a mapped box from one that a new box stops', () => {
    const pose = randomPose();
    const [x, y] = pose.position;
    const fitIn = (world) => matcher.track(scannerOf(world)(pose), near(pose, 0.05, 0.01)).fit;
    const emptied = fitIn(shell);
    assert.ok(emptied.throughSurface > 0.05, `through ${emptied.throughSurface}`);
    const crowded = fitIn([...shell, ...boxes, box([0.3, 2.5, 2.5], x + 1, y), box([0.3, 2.5, 2.5], x - 1, y)]);
    assert.ok(crowded.throughSurface < 0.01 && crowded.onSurface < 0.95 && crowded.unmapped < 0.1);
  });

  it('traces beams from the sensor, not from the base', () => {
    const world = [floor(20, 20), box([0.4, 8, 3], 0, 0), box([0.4, 8, 3], 6, 0), box([6, 0.4, 3], 3, 4)];
    const sensorPosition = [3, 0, 1];
    const { points } = scannerOf(world)(poseAt(2, 0, 1));
    const scan = { points: transformPoints(poseAt(...sensorPosition), points), sensorPosition };
    assert.ok(matcherOf(world).track(scan, near(poseAt(-1, 0, 0), 0.05, 0.01)).fit.throughSurface < 0.01);
  });

  it('judges a pose as it is when the window has no size', () => {
    const pose = randomPose();
    const off = movedBy(pose, [0.3, 0.2, 0, 0, 0, 0.02]);
    const [right, wrong] = [pose, off].map((at) => matcher.track(scanAt(pose), near(at, 0, 0)));
    assert.deepEqual(wrong.mapFromBase, off);
    assert.ok(right.score > 0.95 && wrong.score < 0.6, `${right.score} and ${wrong.score}`);
  });

  it('traces each beam of a merged view from where it began', () => {
    const [pose, earlier] = [randomPose(), randomPose()];
    const baseFromEarlier = between(pose, earlier);
    const thinned = scanAt(earlier).points.filter((_, i) => Math.floor(i / 3) % 7 === 0);
    const points = transformPoints(baseFromEarlier, thinned);
    const beamStarts = points.map((_, i) => baseFromEarlier.position[i % 3]);
    const view = { points, beamStarts, sensorPosition: [0, 0, 0] };
    const match = matcher.track(view, near(movedBy(pose, [0.1, -0.1, 0, 0, 0, 0.01])));
    assertPoseClose(match.mapFromBase, pose, 0.01, 0.003);
    assert.ok(match.fit.throughSurface === 0 && match.score > 0.95);
  });

  it('takes the face of a thin wall that the sensor sees', () => {
    for (const thickness of [0.2, 0.4, 0.6]) {
      const side = 2 + thickness / 2;
      const world = [
        floor(30, 4),
        box([30, thickness, 3], 0, side),
        box([30, thickness, 3], 0, -side),
        box([thickness, 4, 3], 9, 0),
      ];
      const [walled, scan] = [matcherOf(world, 0.1), scannerOf(world)(poseAt(0, 0.5, 1))];
      for (const off of [-0.3, -0.1, 0.2]) {
        assertPoseClose(walled.track(scan, near(poseAt(off, 0.5 + off, 1), 0.3)).mapFromBase, poseAt(0, 0.5, 1), 0.02);
      }
    }
  });

  it('corrects across a corridor and not along it', () => {
    const corridor = [floor(240, 4), box([240, 0.4, 3], 0, 2.2), box([240, 0.4, 3], 0, -2.2)];
    const [corridorMatcher, scan] = [matcherOf(corridor), scannerOf(corridor)(poseAt(0, 0.5, 1, 0.2))];
    for (const metres of [0.3, 3]) {
      const { mapFromBase, information, fit } = corridorMatcher.track(scan, near(poseAt(0.25, 0.3, 1.1, 0.21), metres));
      assertPoseClose(mapFromBase, poseAt(0.25, 0.5, 1, 0.2), 0.02, 0.003);
      assert.ok(information[0] < 1 && information[7] > 1e4 && fit.weakestSupport < 1, `${information[0]}`);
    }
  });

  it('takes no noise in the map of a corridor for a feature, and one post for one', () => {
    const corridor = [floor(220, 4), box([220, 0.4, 3], 0, 2.2), box([220, 0.4, 3], 0, -2.2)];
    const trackIn = (world, spacing, sigma) => {
      const map = mapOf(world, spacing);
      const noisy = new PointMatcher(
        preparePointMap({ ...map, points: map.points.map((v) => v + random.gaussian(sigma)) }),
      );
      return noisy.track(scannerOf(world)(poseAt(0, 0.5, 1, 0.2)), near(poseAt(0.1, 0.4, 1, 0.2)));
    };
    const bare = trackIn(corridor, 0.15, 0.04);
    assertClose([bare.fit.weakestSupport, bare.mapFromBase.position[0]], [0, 0.1], 0.01);
    const marked = trackIn([...corridor, box([0.4, 0.5, 3], 5, 1.75)], 0.1, 0);
    assert.ok(marked.fit.weakestSupport > 1.5);
    assertClose(marked.mapFromBase.position[0], 0, 0.02);
  });

  it('corrects only height and tilt on open ground', () => {
    const ground = [floor(90, 90), box([1, 1, 1], 44, 44), box([1, 1, 1], -44, -44)];
    const scan = scannerOf([ground[0]])(poseAt(0, 0, 0.6));
    const { mapFromBase, information } = matcherOf(ground, 0.4).track(scan, near(poseAt(0.2, -0.1, 0.7, 0.02, 0.01)));
    assertPoseClose(mapFromBase, poseAt(0.2, -0.1, 0.6, 0.02), 0.01, 0.002);
    for (const axis of [0, 1, 5]) assert.ok(information[7 * axis] < 1);
  });

  it('leaves height, roll and pitch as predicted for a single plane of beams', () => {
    const pose = randomPose();
    const scan = scannerOf(bodies, 'hokuyo-utm30')(pose);
    for (const metres of [0.15, 2]) {
      const predicted = movedBy(pose, [0.9 * metres, -0.5 * metres, 0.03, 0.002, 0, 0.02]);
      const { mapFromBase, information } = matcher.track(scan, near(predicted, metres));
      assertClose(mapFromBase.position, [pose.position[0], pose.position[1], predicted.position[2]], 0.01);
      assert.equal(mapFromBase.position[2], predicted.position[2]);
      assertClose(
        toRollPitchYaw(mapFromBase.orientation).slice(0, 2),
        toRollPitchYaw(predicted.orientation).slice(0, 2),
        1e-6,
      );
      assert.deepEqual(
        [2, 3, 4].map((axis) => information[7 * axis]),
        [0, 0, 0],
      );
    }
  });

  it('calls every point unmapped far outside the map, where a wrapped lookup would find it again', () => {
    const scan = scanAt(poseAt(0, 0, 1));
    for (const metres of [500, 0.64 * 2 ** 21, 1e12]) {
      const { mapFromBase, fit, information } = matcher.track(scan, near(poseAt(metres, 0, 1), 2));
      assert.deepEqual([mapFromBase.position[0], fit.unmapped, Math.max(...information)], [metres, 1, 0]);
    }
  });
});
