import assert from 'node:assert/strict';
import { InputError } from '../../dist/errors.js';
import { compose, fromPlanar, metresBetween, radiansBetween } from '../../dist/geometry/pose.js';
import { prepareGrid } from '../../dist/map/grid-map.js';
import { DEFAULT_LEAD, leadOver } from '../../dist/matching/divergence.js';
import { GridMatcher } from '../../dist/matching/grid-matcher.js';
import { assertPoseClose } from '../support/assertions.js';
import {
  crowdRound,
  furnishedHall,
  gridOf,
  matcherOf,
  movedWalls,
  rectangle,
  scanOf,
  windowOff,
} from '../support/floor-plans.js';

const lists = ({ matches }, pose, metres = 0.05) =>
  matches.some(
    ({ mapFromBase }) =>
      metresBetween(mapFromBase, fromPlanar(pose)) < metres && radiansBetween(mapFromBase, fromPlanar(pose)) < 0.02,
  );

describe('locating a scan on a grid', () => {
  for (const cellMetres of [0.01, 0.02, 0.03, 0.05, 0.1]) {
    it(`returns planted poses on a map at ${100 * cellMetres} cm`, () => {
      const { walls, randomPose } = furnishedHall(1);
      const matcher = matcherOf(walls, { cellMetres });
      for (let seed = 0; seed < 12; seed++) {
        const pose = randomPose();
        const result = matcher.locate(scanOf(walls, pose, { seed, sensor: [0.3, -0.1] }), {});
        assertPoseClose(result.matches[0].mapFromBase, fromPlanar(pose), Math.max(0.015, cellMetres / 3), 0.005);
        assert.ok(result.complete && result.unlistedScore < result.matches[0].score);
      }
    });
  }

  it('works on a rotated map at UTM coordinates, with and without a window', () => {
    const { walls, randomPose } = furnishedHall(2);
    const mapFromPlan = { x: 612345.678, y: 5432109.876, yaw: 2.3 };
    const matcher = matcherOf(walls, { mapFromPlan });
    const pose = randomPose();
    const truth = compose(fromPlanar(mapFromPlan), fromPlanar(pose));
    const scan = scanOf(walls, pose, { sensor: [0.5, 0.2] });
    const corner = { ...truth, position: [truth.position[0] + 2.9, truth.position[1] - 2.9, 0] };
    const window = { mapFromBase: corner, metres: 3, radians: 0.2 };
    assertPoseClose(matcher.locate(scan, {}).matches[0].mapFromBase, truth, 0.015, 0.003);
    assertPoseClose(matcher.locate(scan, { window }).matches[0].mapFromBase, truth, 0.015, 0.003);
    assertPoseClose(matcher.track(scan, window).mapFromBase, truth, 0.015, 0.003);
  });

  it("lists a symmetric room's twin", () => {
    const walls = rectangle(0, 0, 9, 5);
    const result = matcherOf(walls).locate(scanOf(walls, { x: 2, y: 1.5, yaw: 0.4 }), {});
    assert.ok(lists(result, { x: 2, y: 1.5, yaw: 0.4 }) && lists(result, { x: 7, y: 3.5, yaw: 0.4 + Math.PI }));
    assert.equal(result.matches.length, 2);
  });

  const bays = (count) =>
    Array.from({ length: count }, (_, i) =>
      movedWalls({ x: 4.03 * i, y: 0, yaw: 0 }, [...rectangle(0, 0, 3, 8), ...rectangle(0, 6, 1.5, 8)]),
    ).flat();

  it('lists every one of ten identical bays, and only the one in a window', () => {
    const matcher = matcherOf(bays(10));
    const pose = { x: 2, y: 3, yaw: 1 };
    const scan = scanOf(bays(1), pose);
    const result = matcher.locate(scan, {});
    for (let i = 0; i < 10; i++) assert.ok(lists(result, { ...pose, x: 2 + 4.03 * i }), `bay ${i}`);
    const near = matcher.locate(scan, { window: windowOff(pose, [0.5, 0.5, 0.2], 1, 0.5) });
    assert.ok(near.matches.length === 1 && lists(near, pose));
  });

  it('says that places as good as the best are unlisted when there are too many to list', () => {
    const { matches, unlistedScore } = matcherOf(bays(50)).locate(scanOf(bays(1), { x: 2, y: 3, yaw: 1 }), {});
    assert.ok(matches.length < 50 && unlistedScore > matches[0].score - 0.02);
  });

  it("lists a bare corridor's slide", () => {
    const walls = movedWalls({ x: 0, y: 0, yaw: 0.3 }, rectangle(-30, -1, 30, 1));
    const { matches } = matcherOf(walls).locate(scanOf(walls, { x: 0, y: 0.2, yaw: 0 }, { reach: 10 }), {});
    assert.ok(matches.length > 5 && matches[5].score > matches[0].score - 0.02);
    assert.ok(matches[0].fit.weakestSupport < 0.5);
  });

  it('finds the place when a crowd hides half the view, or a third of the furniture has moved', () => {
    const { walls, outline, boxes, randomPose } = furnishedHall(3, { boxCount: 21 });
    const matcher = matcherOf(walls);
    const shifted = boxes.flatMap((box, i) => (i % 3 ? box : movedWalls({ x: 0.4, y: -0.3, yaw: 0 }, box)));
    for (let seed = 0; seed < 8; seed++) {
      const pose = randomPose();
      assert.ok(lists(matcher.locate(scanOf([...walls, ...crowdRound(pose, seed)], pose), {}), pose), `crowd ${seed}`);
      assert.ok(lists(matcher.locate(scanOf([...outline, ...shifted], pose), {}), pose), `furniture ${seed}`);
    }
  });

  it('takes 20,000 points at up to 80 m', () => {
    const { walls, randomPose } = furnishedHall(4, { width: 110, height: 70, boxCount: 30 });
    const pose = randomPose();
    assert.ok(lists(matcherOf(walls).locate(scanOf(walls, pose, { beams: 20000, reach: 80 }), {}), pose));
  });

  it('searches unknown space on a map of obstacles alone', () => {
    const { walls, randomPose } = furnishedHall(5);
    const grid = gridOf(walls);
    const matcher = new GridMatcher(prepareGrid({ ...grid, cells: grid.cells.map((cell) => cell || -1) }));
    const pose = randomPose();
    assert.ok(lists(matcher.locate(scanOf(walls, pose), {}), pose));
  });

  describe('on one hall', () => {
    const { walls, randomPose } = furnishedHall(6, { width: 40, height: 30, boxCount: 80 });
    const pose = randomPose();
    const scan = scanOf(walls, pose);
    let matcher;
    before(() => (matcher = matcherOf(walls)));

    it('repeats exactly, whatever was searched before', () => {
      const first = matcher.locate(scan, {});
      matcher.locate(scanOf(walls, randomPose(), { beams: 5000 }), {});
      assert.deepEqual(matcher.locate({ ...scan }, {}), first);
    });

    it('expands few nodes, and lists nothing, when nothing reaches the least score', () => {
      const elsewhere = scanOf(furnishedHall(7).walls, furnishedHall(7).randomPose());
      const check = matcher.locate(elsewhere, { leastScore: 0.85 });
      assert.ok(check.matches.length === 0 && check.complete && check.unlistedScore === 0.85);
      assert.ok(check.nodesExpanded < matcher.locate(elsewhere, {}).nodesExpanded / 4);
    });

    it('shows how far a place with no rival leads, even in a crowd, unless told to seek nothing so low', () => {
      const crowded = scanOf([...walls, ...crowdRound(pose, 2)], pose);
      const { matches, unlistedScore } = matcher.locate(crowded, {});
      const rival = Math.max(unlistedScore, matches[1]?.score ?? 0);
      assert.ok(leadOver(matches[0].score, rival, 0, DEFAULT_LEAD.observations) >= DEFAULT_LEAD.nats);
      const leastScore = 0.95 * matches[0].score;
      assert.equal(matcher.locate(crowded, { leastScore }).unlistedScore, leastScore);
    });

    it('says so when the deadline cuts it short', () => {
      const result = matcher.locate(scanOf([...walls, ...crowdRound(pose, 1)], pose), { deadlineMs: 0 });
      assert.ok(!result.complete && result.unlistedScore > (result.matches[0]?.score ?? 0));
    });

    it('finds nothing for an empty scan or in a window off the map', () => {
      assert.deepEqual(matcher.locate({ ...scan, points: new Float32Array(0) }, {}).matches, []);
      assert.deepEqual(matcher.locate(scan, { window: windowOff(pose, [500, 0, 0], 5, 1) }).matches, []);
    });
  });

  it('refuses a map with no obstacle', () => {
    const grid = gridOf(rectangle(0, 0, 2, 2));
    assert.throws(() => prepareGrid({ ...grid, cells: grid.cells.map((cell) => cell / 2) }), InputError);
  });
});
