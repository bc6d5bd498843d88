import assert from 'node:assert/strict';
import fc from 'fast-check';
import { fromPlanar, metresBetween, radiansBetween } from '../../dist/geometry/pose.js';
import { seeded } from '../support/environment.js';
import { crowdRound, furnishedHall, matcherOf, scanOf } from '../support/floor-plans.js';

const HALL = { width: 9, height: 7, boxCount: 6 };
const STEP = { metres: 0.5, radians: Math.PI / 12 };

/** What refinement makes of every pose of a grid over the hall, and of the truth. */
function* everyPlace(matcher, scan, truth) {
  const from = (pose) => matcher.track(scan, { mapFromBase: fromPlanar(pose), metres: 0.01, radians: 0 });
  yield from(truth);
  for (let x = STEP.metres; x < HALL.width; x += STEP.metres) {
    for (let y = STEP.metres; y < HALL.height; y += STEP.metres) {
      for (let yaw = 0; yaw < 2 * Math.PI - 1e-6; yaw += STEP.radians) yield from({ x, y, yaw });
    }
  }
}

const isSamePlace = (a, b) => metresBetween(a, b) < 0.5 && radiansBetween(a, b) < Math.PI / 12;

describe('the bound of a search of a grid', () => {
  it('is beaten by no place that refining from everywhere finds and the search does not list', () => {
    const seeds = fc.integer({ min: 1, max: 1e6 });
    const leads = fc.constantFrom(5, 12, 40);
    const property = fc.property(seeds, fc.nat(4), fc.boolean(), leads, (seed, goneBoxes, isCrowded, nats) => {
      const { walls, outline, boxes, randomPose } = furnishedHall(seed, HALL);
      const matcher = matcherOf(walls);
      const pose = randomPose();
      const scan = scanOf(
        [...outline, ...boxes.slice(goneBoxes).flat(), ...(isCrowded ? crowdRound(pose, seed) : [])],
        pose,
      );
      const { matches, unlistedScore } = matcher.locate(scan, { lead: { nats, observations: 200 } });
      for (const { mapFromBase, score } of everyPlace(matcher, scan, pose)) {
        const isListed = matches.some((match) => isSamePlace(match.mapFromBase, mapFromBase));
        assert.ok(isListed || score <= unlistedScore, `${score} is over ${unlistedScore}`);
      }
    });
    fc.assert(property, seeded(8));
  });
});
