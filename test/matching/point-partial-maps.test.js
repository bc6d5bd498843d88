import assert from 'node:assert/strict';
import { Random } from '../../dist/geometry/random.js';
import { SingleView } from '../../dist/localizer/belief/single-view.js';
import { TRUSTED_CONFIDENCE } from '../../dist/localizer/types.js';
import { preparePointMap } from '../../dist/map/point-map.js';
import { divergence } from '../../dist/matching/divergence.js';
import { PointMatcher } from '../../dist/matching/point-matcher.js';
import { assertPoseClose } from '../support/assertions.js';
import { box, clutteredHall, floor, hall, mapOf, poseAt, scannerOf } from '../support/point-scenes.js';

function matcherOfPart(map, keeps) {
  const isKept = (i) => keeps([0, 1, 2].map((axis) => map.origin[axis] + map.points[i - (i % 3) + axis]));
  return new PointMatcher(preparePointMap({ ...map, points: map.points.filter((_, i) => isKept(i)) }));
}

/** How far the best place is ahead of all others, in nats a patch of what is mapped. */
function leadOf({ matches: [best, next], unlistedScore }) {
  const mapped = 1 - best.fit.unmapped;
  return divergence(best.score / mapped, Math.max(next?.score ?? 0, unlistedScore) / mapped);
}

function assertFound(result, pose, leastUnmapped, leastLead = 0.1) {
  const [{ mapFromBase, fit }] = result.matches;
  assertPoseClose(mapFromBase, pose, 0.05, 0.01);
  assert.ok(fit.unmapped >= leastUnmapped && fit.onSurface + fit.unmapped > 0.9, JSON.stringify(fit));
  assert.ok(result.complete && leadOf(result) > leastLead, `leads by ${leadOf(result)}`);
}

describe('locating on a point map that lacks much of the view', () => {
  it('finds a scan on a map that is cropped to the road', () => {
    const random = new Random(1);
    const row = (count, least, most, height) =>
      Array.from({ length: count }, (_, i) => {
        const size = [random.uniform(1, 3), random.uniform(1, 2), height * random.uniform(0.5, 1)];
        return box(size, random.uniform(-30, 30), (i % 2 ? 1 : -1) * random.uniform(least, most), random.uniform(0, 3));
      });
    const street = [...hall(70, 50, 10), ...row(20, 3.5, 6, 3), ...row(40, 12, 22, 9)];
    const matcher = matcherOfPart(mapOf(street, 0.2), ([x, y]) => Math.abs(y) < 8 && Math.abs(x) < 33);
    const scanAt = scannerOf(street);
    for (const x of [-15, 0, 12]) {
      const pose = poseAt(x, 0.5, 1.6, x);
      assertFound(matcher.locate(scanAt(pose), {}), pose, 0.5);
    }
  });

  it('finds a scan on a map that is cut under the ceiling', () => {
    const { boxes, randomPose } = clutteredHall(5);
    const bodies = [...hall(24, 16, 5), ...boxes, { ...floor(24, 16), worldFromBody: poseAt(0, 0, 5, 0, Math.PI) }];
    const matcher = matcherOfPart(mapOf(bodies), ([, , z]) => z < 2);
    const scanAt = scannerOf(bodies, 'os1-64');
    for (let i = 0; i < 3; i++) {
      const pose = randomPose();
      assertFound(matcher.locate(scanAt(pose), {}), pose, 0.35, 0.04);
    }
  });

  describe('at the end of a map of half a hall', () => {
    const { bodies } = clutteredHall(7, { length: 40, width: 20, boxCount: 30 });
    let matcher, scanAt;
    before(() => ([matcher, scanAt] = [matcherOfPart(mapOf(bodies, 0.2), ([x]) => x < 0), scannerOf(bodies)]));

    it('finds a scan that faces in or out', () => {
      for (const pose of [poseAt(-1.3, 0, 1, 0.2), poseAt(-1.3, 0, 1, 3)])
        assertFound(matcher.locate(scanAt(pose), {}), pose, 0.35, 0.04);
    });

    // Nearer the end, the unmapped half of the hall, turned round, scores as well on the map as the mapped half does.
    it('trusts no wrong place where both halves fit alike', () => {
      for (const pose of [-1.1, -1, -0.9].flatMap((x) => [0.2, 3].map((yaw) => poseAt(x, 0, 1, yaw)))) {
        const scan = scanAt(pose);
        const view = new SingleView(scan, false);
        for (const { match, confidence } of view.judge(matcher.locate(scan, view.request)))
          if (confidence >= TRUSTED_CONFIDENCE) assertPoseClose(match.mapFromBase, pose, 0.05, 0.01);
      }
    });
  });

  it('finds a scan on a map that is thinned to half a metre', () => {
    const { bodies, randomPose } = clutteredHall(6);
    const matcher = matcherOfPart(mapOf(bodies, 0.5), ([x, y]) => Math.abs(x) < 12.1 && Math.abs(y) < 8.1);
    const scanAt = scannerOf(bodies);
    for (let i = 0; i < 3; i++) {
      const pose = randomPose();
      assertFound(matcher.locate(scanAt(pose), {}), pose, 0);
    }
  });
});
