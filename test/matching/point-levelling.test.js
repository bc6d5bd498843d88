import assert from 'node:assert/strict';
import { transformPoints } from '../../dist/geometry/cloud.js';
import { compose, dot, fromRotationVector, rotate, scale, unit, movedBy } from '../../dist/geometry/pose.js';
import { DEGREE } from '../../dist/geometry/scalars.js';
import { preparePointMap } from '../../dist/map/point-map.js';
import { PointMatcher } from '../../dist/matching/point-matcher.js';
import { assertPoseClose } from '../support/assertions.js';
import { box, clutteredHall, floor, hall, mapOf, poseAt, scannerOf } from '../support/point-scenes.js';

const UP = [0, 0, 1];
const tiltOf = (degrees, axis = [1, 2, 0]) => ({
  position: [0, 0, 0],
  orientation: fromRotationVector(scale(unit(axis), degrees * DEGREE)),
});
const turned = (map, fileFromWorld) => ({
  ...map,
  origin: rotate(fileFromWorld.orientation, map.origin),
  points: transformPoints(fileFromWorld, map.points),
});
const slab = (length, width, pose) => ({ ...floor(length, width), worldFromBody: pose });
const ceiling = (length, width, height) => slab(length, width, poseAt(0, 0, height, 0, Math.PI));

function assertFindsUp(map, fileFromWorld) {
  const { mapFromLevel = [0, 0, 0, 1] } = preparePointMap(turned(map, fileFromWorld));
  const cosine = dot(rotate(mapFromLevel, UP), rotate(fileFromWorld.orientation, UP));
  assert.ok(cosine > Math.cos(DEGREE), `up is ${Math.acos(cosine) / DEGREE} degrees off`);
}

describe('a point map that is not level', () => {
  const { bodies, randomPose } = clutteredHall(1);
  let map, scanAt;
  before(() => {
    map = mapOf(bodies, 0.2);
    scanAt = scannerOf(bodies);
  });

  for (const degrees of [10, 30, 90, 180]) {
    it(`is matched in its file's frame when tilted by ${degrees} degrees`, () => {
      const fileFromWorld = tiltOf(degrees);
      const matcher = new PointMatcher(preparePointMap(turned(map, fileFromWorld)));
      const pose = randomPose();
      const [scan, expected] = [scanAt(pose), compose(fileFromWorld, pose)];
      const window = { mapFromBase: movedBy(expected, [1.5, -1.5, 1.5, 0, 0, 0]), metres: 1.6, radians: 0.3 };
      const [anywhere, inWindow] = [{ tiltIsKnown: true }, { window }].map((request) => matcher.locate(scan, request));
      assert.ok(anywhere.complete && anywhere.unlistedScore < anywhere.matches[0].score - 0.1);
      for (const { mapFromBase } of [anywhere.matches[0], inWindow.matches[0], matcher.track(scan, window)]) {
        assertPoseClose(mapFromBase, expected, 0.02, 0.005);
      }
    });
  }

  it("gives information along its file's axes", () => {
    const corridor = hall(300, 4, 3);
    const fileFromWorld = tiltOf(30);
    const matcher = new PointMatcher(preparePointMap(turned(mapOf(corridor, 0.25), fileFromWorld)));
    const pose = poseAt(0, 0.3, 1, 0.2);
    const prediction = { mapFromBase: compose(fileFromWorld, pose), metres: 0.1, radians: 0.01 };
    const { information } = matcher.track(scannerOf(corridor)(pose), prediction);
    const [along, across] = [
      [1, 0, 0],
      [0, 1, 0],
    ].map((inWorld) => {
      const way = rotate(fileFromWorld.orientation, inWorld);
      return way.reduce((sum, part, row) => sum + part * dot(information.subarray(6 * row), way), 0);
    });
    assert.ok(matcher.mapFromLevel && along < 0.001 * across, `${along} along and ${across} across`);
  });

  it('is levelled by its walls alone, and when it lies on a wall', () => {
    assertFindsUp(mapOf(bodies.slice(1), 0.2), tiltOf(20));
    const roofed = mapOf([...bodies, ceiling(24, 16, 4)], 0.2);
    for (const degrees of [-90, 90, 50]) assertFindsUp(roofed, tiltOf(degrees, [1, 0, 0]));
  });

  const houses = [-15, 0, 15].flatMap((x) => [-10, 10].map((y) => box([8, 6, 9], x, y)));
  for (const [name, world] of Object.entries({
    'a corridor that is higher than wide': [...hall(40, 1.6, 3), ceiling(40, 1.6, 3)],
    'a high aisle': hall(30, 2.5, 10),
    'a hall with a ceiling and no floor': [...bodies.slice(1), ceiling(24, 16, 4)],
    'a hall with a wide ramp': [...hall(24, 16), slab(18, 14, poseAt(0, 0, 1.6, 0, 0, 10 * DEGREE))],
    'houses on a hillside': [slab(50, 40, poseAt(0, 0, 4, 0, 0, 9 * DEGREE)), ...houses],
    'a steep road between walls': [
      slab(60, 8, poseAt(0, 0, 3, 0, 0, 5 * DEGREE)),
      ...[-4, 4].map((y) => box([60, 0.2, 8], 0, y)),
    ],
  })) {
    it(`is not what ${name} is taken for`, () => {
      assert.equal(preparePointMap(mapOf(world, 0.25)).mapFromLevel, undefined);
    });
  }

  it('is left as it is within a degree or two', () => {
    assert.equal(preparePointMap(turned(map, tiltOf(1.5))).mapFromLevel, undefined);
  });
});
