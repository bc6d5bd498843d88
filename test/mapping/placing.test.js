import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Trajectory } from '../../dist/evaluation/trajectory.js';
import { compose, fromPlanar } from '../../dist/geometry/pose.js';
import { misclosedShare, place } from '../../dist/mapping/placing.js';
import { GivenPoses } from '../../dist/runtime/mapping/given-poses.js';
import { assertPoseClose } from '../support/assertions.js';
import { seeded } from '../support/environment.js';
import { odometryPose, truePose } from '../support/flat-robot.js';

const EVERYWHERE = { backMetres: Infinity, onMetres: Infinity };
const shifted = (x, pose) => compose(fromPlanar({ x, y: 0, yaw: 0 }), pose);

/** A step each second and metre. `known` maps some of them to how far their pose is off. */
const steps = (known, stretchOf = () => 0) =>
  Array.from({ length: 10 }, (_, i) => ({
    travelMetres: i,
    stretch: stretchOf(i),
    localFromBase: odometryPose(i),
    mapFromBase: i in known ? shifted(known[i], truePose(i)) : undefined,
  }));
const placedOf = (...args) => [...place(...args)].map(({ travelMetres }) => travelMetres);

describe('placing scans', () => {
  it('gives each its true pose, whichever are known', () => {
    fc.assert(
      fc.property(fc.uniqueArray(fc.nat(9), { minLength: 1 }), (known) => {
        const placed = [...place(steps(Object.fromEntries(known.map((i) => [i, 0]))), EVERYWHERE)];
        assert.equal(placed.length, 10);
        placed.forEach(({ mapFromBase }, i) => assertPoseClose(mapFromBase, truePose(i), 1e-9));
      }),
      seeded(30),
    );
  });

  it('spreads a small misclosure, and places nothing within a large one', () => {
    const placed = [...place(steps({ 0: 0, 4: 0.4 }), EVERYWHERE)];
    for (const i of [1, 2, 3]) assertPoseClose(placed[i].mapFromBase, shifted(0.1 * i, truePose(i)), 1e-9);
    assert.deepEqual(placedOf(steps({ 1: 0, 7: 2 }), EVERYWHERE), [0, 1, 7, 8, 9]);
  });

  it('tells how much of a run disagrees with its known poses, but not over a break', () => {
    const offBy = (perMetre) => Object.fromEntries(Array.from({ length: 10 }, (_, i) => [i, perMetre * i]));
    const runs = [steps(offBy(0.02)), steps(offBy(0.3)), steps({ 0: 0, 9: 3 }, (i) => Math.floor(i / 4)), steps({})];
    assert.deepEqual(runs.map(misclosedShare), [0, 1, 0, 0]);
  });

  it('carries a pose no further than its reach, and over no break', () => {
    assert.deepEqual(placedOf(steps({ 5: 0 }), { backMetres: 2.5, onMetres: 0 }), [3, 4, 5]);
    assert.deepEqual(
      placedOf(
        steps({ 0: 0, 9: 0 }, (i) => Math.floor(i / 4)),
        EVERYWHERE,
      ),
      [0, 1, 2, 3, 8, 9],
    );
  });
});

describe('given poses', () => {
  /** The pose of each of 20 scans at 10 Hz, whose headers are so late. */
  function follow(poses, lateSeconds = 0) {
    const given = new GivenPoses(new Trajectory('poses', poses));
    return Array.from({ length: 20 }, (_, i) => {
      const [start, middle] = [i / 10, i / 10 + 0.05];
      const record = { stamp: start + lateSeconds, sweep: { stamp: start } };
      return [given.poseOf(record, { stamp: middle, localFromBase: odometryPose(middle) }, i > 0), truePose(middle)];
    }).filter(([pose]) => pose);
  }
  const assertTrue = (pairs, count) => {
    assert.equal(pairs.length, count);
    for (const [pose, truth] of pairs) assertPoseClose(pose, truth, 1e-3);
  };

  it('that fall between scans are each carried to the next', () =>
    assertTrue(follow([-5, 0.33, 1.07, 9].map((stamp) => ({ stamp, pose: truePose(stamp) }))), 2));

  it('that have the stamps of late scans go with those scans', () =>
    assertTrue(
      follow(
        [0.5, 1, 1.5].map((start) => ({ stamp: start + 0.13, pose: truePose(start) })),
        0.13,
      ),
      3,
    ));

  it('that come faster than late scans keep their own times', () =>
    assertTrue(
      follow(
        Array.from({ length: 120 }, (_, i) => ({ stamp: i / 50, pose: truePose(i / 50) })),
        0.12,
      ).slice(1),
      18,
    ));
});
