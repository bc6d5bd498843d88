import assert from 'node:assert/strict';
import fc from 'fast-check';
import { InputError } from '../../dist/errors.js';
import { readCloud } from '../../dist/formats/cloud-file.js';
import { transformPoints } from '../../dist/geometry/cloud.js';
import { add, fromRollPitchYaw, metresBetween } from '../../dist/geometry/pose.js';
import { SingleView } from '../../dist/localizer/belief/single-view.js';
import { TRUSTED_CONFIDENCE } from '../../dist/localizer/types.js';
import { preparePointMap } from '../../dist/map/point-map.js';
import { scoreToClear } from '../../dist/matching/divergence.js';
import { PointMatcher } from '../../dist/matching/point-matcher.js';
import { assertPoseClose } from '../support/assertions.js';
import { dataPath, describeWithData, seeded } from '../support/environment.js';
import { box, clutteredHall, floor, hall, mapOf, matcherOf, poseAt, scannerOf } from '../support/point-scenes.js';

/** A search as `scanlock locate` makes it, and whether it trusts a place. */
function judged(matcher, scan, request) {
  const view = new SingleView(scan, false);
  const result = matcher.locate(scan, { ...view.request, ...request });
  return {
    ...result,
    lead: view.request.lead,
    isTrusted: view.judge(result).some(({ confidence }) => confidence >= TRUSTED_CONFIDENCE),
  };
}

const pointsMap = (points, origin = [0, 0, 0]) => ({ kind: 'points', origin, points: Float32Array.from(points) });

/** The map twice, the second time moved. */
function doubled({ origin, points }, position) {
  const both = new Float32Array(2 * points.length);
  both.set(points);
  both.set(transformPoints({ position, orientation: [0, 0, 0, 1] }, points), points.length);
  return pointsMap(both, origin);
}

describe('locating on a point map', () => {
  const { bodies, shell, boxes, randomPose } = clutteredHall(1);
  let map, matcher, scanAt;
  before(() => {
    map = mapOf(bodies);
    matcher = new PointMatcher(preparePointMap(map));
    scanAt = scannerOf(bodies);
  });

  it('finds planted poses to a centimetre, and shows that nothing else comes close', () => {
    for (let i = 0; i < 8; i++) {
      const pose = randomPose();
      const result = judged(matcher, scanAt(pose));
      assertPoseClose(result.matches[0].mapFromBase, pose, 0.01, 0.003);
      assert.ok(result.complete && result.matches[0].score > 0.95 && result.isTrusted);
      const [{ score, fit }, runnerUp] = result.matches;
      assert.ok(result.unlistedScore <= scoreToClear(score, fit.unmapped, runnerUp?.score ?? 0, result.lead) + 0.01);
    }
  });

  it('finds a scan at any tilt with no IMU', () => {
    const angles = fc.integer({ min: -31, max: 31 }).map((tenths) => tenths / 10);
    const findsTilted = (roll, pitch) => {
      const pose = { ...randomPose(), orientation: fromRollPitchYaw(roll, pitch, 1) };
      assertPoseClose(matcher.locate(scanAt(pose), {}).matches[0].mapFromBase, pose, 0.03, 0.01);
    };
    findsTilted(0.436, 0);
    findsTilted(Math.PI, 0);
    fc.assert(fc.property(angles, angles, findsTilted), seeded(4));
  });

  it('does not settle for a corner that a scan on its side fits only fairly well', () => {
    for (const pose of [
      poseAt(-10.155, -2.343, 1.29, 1, 2.3, -1.5),
      poseAt(-3.175, 5.968, 0.976, 1, 2.7, 1.5),
      poseAt(4.509, 4.432, 0.603, 1, 2.1, 1.7),
    ])
      assertPoseClose(matcher.locate(scanAt(pose), {}).matches[0].mapFromBase, pose, 0.03, 0.01);
  });

  it('needs fewer nodes for a tilted scan when it is told the tilt', () => {
    const pose = { ...randomPose(), orientation: fromRollPitchYaw(0.5, -0.3, 2) };
    const told = matcher.locate(scanAt(pose), { levelFromBase: fromRollPitchYaw(0.5, -0.3, 0) });
    assertPoseClose(told.matches[0].mapFromBase, pose, 0.03, 0.01);
    assert.ok(told.nodesExpanded < matcher.locate(scanAt(pose), {}).nodesExpanded);
  });

  it('finds a scan through fog, and after a third of the boxes have moved', () => {
    const moved = boxes.map((body, i) => (i % 3 ? body : box([1.5, 1, 2], 11 - 1.4 * i, 7.2)));
    const weather = { fogVisibilityMetres: 40, rainMmPerHour: 25 };
    for (const scanner of [scannerOf([...shell, ...moved]), scannerOf(bodies, 'vlp16', { weather })]) {
      const pose = randomPose();
      assertPoseClose(matcher.locate(scanner(pose), {}).matches[0].mapFromBase, pose, 0.03, 0.01);
    }
  });

  it('lists an exact copy far away as a rival, unless a window rules it out', () => {
    const twins = new PointMatcher(preparePointMap(doubled(map, [2000.3, -700.1, 31.7])));
    const pose = randomPose();
    const result = judged(twins, scanAt(pose));
    const [first, second] = result.matches
      .map((match) => match.mapFromBase)
      .sort((a, b) => a.position[0] - b.position[0]);
    assertPoseClose(first, pose, 0.02);
    assertPoseClose(second, { ...pose, position: add(pose.position, [2000.3, -700.1, 31.7]) }, 0.02);
    assert.ok(!result.isTrusted);
    const window = { mapFromBase: { ...pose, position: add(pose.position, [3, -3, 0]) }, metres: 5, radians: 0.5 };
    const { matches } = twins.locate(scanAt(pose), { window });
    assert.equal(matches.length, 1);
    assertPoseClose(matches[0].mapFromBase, pose, 0.02);
  });

  it('lists both copies for a scan that is tilted more than it says', () => {
    const twins = new PointMatcher(preparePointMap(doubled(map, [300.1, 200.2, 0.13])));
    for (const roll of [0.04, 0.08, 0.15]) {
      const { matches } = twins.locate(scanAt({ ...randomPose(), orientation: fromRollPitchYaw(roll, 0, 1) }), {});
      assert.equal(matches.filter(({ score }) => score > 0.95).length, 2);
    }
  });

  it('stops at its budget of nodes, and then says that it is not complete', () => {
    const other = clutteredHall(4, { length: 9, width: 30 });
    const scan = scannerOf(other.bodies)(other.randomPose());
    const { complete, unlistedScore, matches } = matcher.locate(scan, {});
    assert.ok(!complete && unlistedScore > (matches[0]?.score ?? 0));
  });

  it('does not trust one of many identical aisles, and owns up to those it leaves out', () => {
    const racks = Array.from({ length: 24 }, (_, i) => box([12, 1, 4], 0, 4 * i - 46));
    const aisles = [...hall(12, 96), ...racks];
    const result = judged(matcherOf(aisles, 0.25), scannerOf(aisles)(poseAt(2, 0.3, 1, 0.4)));
    assert.ok(result.matches.length >= 10 && result.matches[9].score > 0.9);
    assert.ok(result.unlistedScore > 0.9 && !result.isTrusted);
  });

  it('trusts no place on the map of another building, or on open ground', () => {
    const other = clutteredHall(2, { length: 19, width: 13 });
    for (const scan of [scannerOf(other.bodies)(other.randomPose()), scannerOf([floor(80, 80)])(poseAt(0, 0, 1))]) {
      assert.ok(!judged(matcher, scan).isTrusted);
    }
  });

  it('says so when its deadline stops it', () => {
    const result = judged(matcher, scanAt(randomPose()), { deadlineMs: 0 });
    assert.equal(result.complete, false);
    assert.ok(result.unlistedScore > 0.95 && !result.isTrusted);
  });

  it('looks for nothing below the least score', () => {
    const scan = scannerOf(shell)(poseAt(3, 1, 1));
    const audit = matcher.locate(scan, { leastScore: 0.9, tiltIsKnown: true });
    assert.deepEqual([audit.matches, audit.complete, audit.unlistedScore], [[], true, 0.9]);
  });

  it('stands a single plane of beams on the floor, and claims no height for a sensor with no mount', () => {
    const { position, orientation } = randomPose();
    const { points } = scannerOf(bodies, 'hokuyo-utm30')({ position, orientation });
    const sensorPosition = [0, 0, position[2]];
    const mounted = { points: transformPoints(poseAt(...sensorPosition), points), sensorPosition };
    const onFloor = { position: [position[0], position[1], 0], orientation };
    assertPoseClose(matcher.locate(mounted, {}).matches[0].mapFromBase, onFloor, 0.02);
    assert.ok(!judged(matcher, { points, sensorPosition: [0, 0, 0] }).isTrusted);
  });

  it('keeps its precision at UTM coordinates, whatever stray points lie at zero', () => {
    const origin = [451_000, 5_411_000, 300];
    const utm = new PointMatcher(preparePointMap(pointsMap([...map.points, ...origin.map((v) => -v)], origin)));
    const pose = randomPose();
    const expected = { ...pose, position: add(pose.position, origin) };
    assertPoseClose(utm.locate(scanAt(pose), {}).matches[0].mapFromBase, expected, 0.01, 0.003);
    assertPoseClose(
      utm.track(scanAt(pose), { mapFromBase: expected, metres: 2, radians: 0.2 }).mapFromBase,
      expected,
      0.01,
    );
  });

  it('takes memory for its surfaces and none for the space between them', () => {
    const [near, far] = [40, 40_000].map((metres) => preparePointMap(doubled(map, [metres, metres, 0])).extent.bytes);
    assert.ok(far < 1.5 * near, `${far} bytes against ${near}`);
  });

  it('finds nothing for a scan with no points, or with a few in one spot', () => {
    for (const points of [[], [1, 2, 0.5], Array(300).fill(2)]) {
      const scan = { points: Float32Array.from(points), sensorPosition: [0, 0, 0] };
      assert.ok(!judged(matcher, scan).isTrusted);
      const mapFromBase = poseAt(1, 2, 1);
      const match = matcher.track(scan, { mapFromBase, metres: 2, radians: 0.3 });
      assert.ok(metresBetween(match.mapFromBase, mapFromBase) < 4 && match.information.every(Number.isFinite));
    }
  });

  it('refuses a map with no surface, or one in millimetres', () => {
    for (const points of [[], [1, 2, 3], [0, 0, 0, 50, 0, 0, 0, 50, 0]]) {
      assert.throws(() => preparePointMap(pointsMap(points)), { name: InputError.name, message: /no surface/ });
    }
    assert.throws(() => preparePointMap(pointsMap(map.points.map((v) => v * 20_000))), /are its units metres/);
  });
});

describeWithData('locating one real scan in another', () => {
  it('gives their transform within 5 cm and half a degree, whichever points it samples', async () => {
    const [target, source] = await Promise.all(
      ['target.ply', 'source.ply'].map((name) => readCloud(dataPath('clouds', 'scan-pair', name))),
    );
    const matcher = new PointMatcher(preparePointMap({ kind: 'points', ...target }));
    const expected = poseAt(0.488882, 0.121214, -0.0253342, -0.0121526, 0.0023079, -0.0017422);
    for (let skipped = 0; skipped < 8; skipped++) {
      const scan = { points: source.points.subarray(3 * skipped), sensorPosition: [0, 0, 0] };
      assertPoseClose(matcher.locate(scan, {}).matches[0].mapFromBase, expected, 0.05, Math.PI / 360);
    }
  });
});
