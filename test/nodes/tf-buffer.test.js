import assert from 'node:assert/strict';
import fc from 'fast-check';
import { between, compose, fromPlanar, fromRollPitchYaw, IDENTITY } from '../../dist/geometry/pose.js';
import { PoseHistory } from '../../dist/nodes/pose-history.js';
import { TfBuffer } from '../../dist/nodes/tf-buffer.js';
import { assertPoseClose } from '../support/assertions.js';
import { seeded } from '../support/environment.js';
import { tfMessage } from '../support/flat-robot.js';

const at = (x, yaw = 0) => fromPlanar({ x, y: 0, yaw });
const number = fc.double({ min: -3, max: 3, noNaN: true });
const anyPose = fc
  .tuple(number, number, number, number, number, number)
  .map(([x, y, z, ...angles]) => ({ position: [x, y, z], orientation: fromRollPitchYaw(...angles) }));

describe('the tf buffer', () => {
  it('relates any two frames of any tree as their poses in the root do', () => {
    const links = fc.array(fc.tuple(fc.nat(), anyPose, fc.boolean()), { minLength: 1, maxLength: 12 });
    const property = fc.property(links, fc.nat(), fc.nat(), (tree, first, second) => {
      const tf = new TfBuffer();
      const rootFrom = [IDENTITY];
      for (const [pick, pose, isStatic] of tree) {
        const parent = pick % rootFrom.length;
        tf.add(`f${parent}`, `f${rootFrom.length}`, { stamp: 1, pose }, isStatic);
        rootFrom.push(compose(rootFrom[parent], pose));
      }
      const [a, b] = [first % rootFrom.length, second % rootFrom.length];
      assertPoseClose(tf.chain(`f${a}`, `f${b}`).at(1), between(rootFrom[a], rootFrom[b]), 1e-7);
    });
    fc.assert(property, seeded());
  });

  it('interpolates the short way round, whatever order the stamps come in', () => {
    const tf = new TfBuffer();
    for (const [stamp, pose] of [
      [1, at(0, 3)],
      [1.4, at(9)],
      [1.2, at(2, -3)],
    ])
      tf.add('odom', 'base', { stamp, pose }, false);
    assertPoseClose(tf.chain('odom', 'base').at(1.1), at(1, Math.PI), 1e-9);
    assert.equal(tf.chain('odom', 'base').newestStamp, 1.4);
  });

  it('refuses a loop, follows a new parent, and knows no way between two trees', () => {
    const tf = new TfBuffer();
    tf.add('a', 'b', { stamp: 0, pose: at(1) }, true);
    tf.add('b', 'a', { stamp: 0, pose: at(5) }, true);
    assertPoseClose(tf.chain('a', 'b').at(7), at(1), 0);
    tf.add('c', 'b', { stamp: 0, pose: at(2) }, true);
    assert.equal(tf.chain('a', 'b'), undefined);
  });

  it('forgets the stalest moving frames when there are too many', () => {
    const tf = new TfBuffer();
    tf.add('base', 'laser', { stamp: 0, pose: at(1) }, true);
    for (let i = 0; i < 1200; i++) tf.add('base', `marker${i}`, { stamp: i, pose: IDENTITY }, false);
    assert.ok(tf.frames().length <= 1001);
    assert.ok(tf.chain('base', 'laser') && tf.chain('base', 'marker1199') && !tf.chain('base', 'marker0'));
  });
});

describe("a frame's history", () => {
  it('keeps the last seconds only', () => {
    const history = new PoseHistory({ stamp: 0, pose: at(0) });
    for (let i = 1; i <= 5000; i++) history.add({ stamp: i / 50, pose: at(i / 50) });
    assertPoseClose(history.at(91.01), at(91.01), 1e-9);
    assert.ok(history.at(0).position[0] > 88);
  });

  it('extrapolates only as far as it is told to, and starts again when time goes back', () => {
    const history = new PoseHistory({ stamp: 10, pose: at(0) });
    history.add({ stamp: 10.1, pose: at(1) });
    assertPoseClose(history.at(10.12, 0.05), at(1.2), 1e-9);
    assertPoseClose(history.at(10.2, 0.05), at(1), 0);
    history.add({ stamp: 2, pose: at(7) });
    assertPoseClose(history.at(10), at(7), 0);
  });
});

describe('a tf message', () => {
  it('is taken without its slashes, its invalid poses and its ignored parents', () => {
    const links = [
      ['/base', '/laser', at(1)],
      ['base', 'imu', at(NaN)],
      ['/map', 'base', at(NaN)],
      ['map', 'dock', at(2)],
    ];
    const [tf, accepted, invalid] = [new TfBuffer(), [], []];
    tf.addMessage({ transforms: links.flatMap((link) => tfMessage(5, ...link).transforms) }, false, {
      ignoresParent: (parent) => parent === 'map',
      onAccepted: ({ child }) => accepted.push(child),
      onInvalid: ({ child }) => invalid.push(child),
    });
    assert.deepEqual([tf.frames(), accepted, invalid], [['base', 'laser'], ['laser'], ['imu']]);
    assert.equal(tf.chain('base', 'laser').newestStamp, 5);
    assertPoseClose(tf.chain('base', 'laser').at(5), at(1), 1e-12, 1e-7);
  });
});
