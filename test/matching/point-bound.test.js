import assert from 'node:assert/strict';
import fc from 'fast-check';
import { metresBetween, radiansBetween } from '../../dist/geometry/pose.js';
import { TILT_REACH_RADIANS, upOf } from '../../dist/matching/points/tilts.js';
import { seeded } from '../support/environment.js';
import { clutteredHall, matcherOf, poseAt, scannerOf } from '../support/point-scenes.js';

const HALL = { length: 9, width: 7, boxCount: 4 };
const STEP = { metres: 1, radians: Math.PI / 6 };

/** What tracking makes of every pose of a grid over the hall, and of the truth. The search is told the tilt, so others don't count. */
function* everyPlace(matcher, scan, truth) {
  const from = (mapFromBase) => matcher.track(scan, { mapFromBase, metres: 0.7, radians: 0 });
  yield from(truth);
  for (let x = (1 - HALL.length) / 2; x < HALL.length / 2; x += STEP.metres) {
    for (let y = (1 - HALL.width) / 2; y < HALL.width / 2; y += STEP.metres) {
      for (let yaw = 0; yaw < 2 * Math.PI - 1e-6; yaw += STEP.radians) {
        const match = from(poseAt(x, y, truth.position[2], yaw));
        if (upOf(match.mapFromBase.orientation)[2] > Math.cos(TILT_REACH_RADIANS)) yield match;
      }
    }
  }
}

const isSamePlace = (a, b) => metresBetween(a, b) < 0.5 && radiansBetween(a, b) < Math.PI / 12;

describe('the bound of a search of a point map', () => {
  it('is beaten by no place that refining from everywhere finds and the search does not list', () => {
    const seeds = fc.integer({ min: 1, max: 1e6 });
    const property = fc.property(seeds, fc.nat(2), fc.constantFrom(5, 12, 40), (seed, goneBoxes, nats) => {
      const { bodies, shell, boxes, randomPose } = clutteredHall(seed, HALL);
      const matcher = matcherOf(bodies);
      const pose = randomPose();
      const sweep = scannerOf([...shell, ...boxes.slice(goneBoxes)])(pose);
      const scan = { ...sweep, points: sweep.points.filter((_, i) => Math.floor(i / 3) % 23 === 0) };
      const { matches, unlistedScore } = matcher.locate(scan, { lead: { nats, observations: 200 }, tiltIsKnown: true });
      for (const { mapFromBase, score } of everyPlace(matcher, scan, pose)) {
        const isListed = matches.some((match) => isSamePlace(match.mapFromBase, mapFromBase));
        assert.ok(isListed || score <= unlistedScore, `${score} is over ${unlistedScore}`);
      }
    });
    fc.assert(property, seeded(3));
  });
});
