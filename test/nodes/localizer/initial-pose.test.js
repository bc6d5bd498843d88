import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { fromRollPitchYaw } from '../../../dist/geometry/pose.js';
import { Localizer } from '../../../dist/localizer/localizer.js';
import { assertPoseClose } from '../../support/assertions.js';
import { poseMessage } from '../../support/flat-robot.js';
import { NodeRig } from '../../support/node-rig.js';

const pose = (x, y, z, ...angles) => ({ position: [x, y, z], orientation: fromRollPitchYaw(...angles) });
const named = (values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [`initial_pose.${name}`, value]));
const SIX = [1, 2, 3, 0.1, -0.2, 0.3];

describe('the initial pose that reaches the localizer', () => {
  let spy;
  beforeEach(() => (spy = mock.method(Localizer.prototype, 'setInitialPose')));
  afterEach(() => spy.mock.restore());
  const received = () => spy.mock.calls.map((call) => call.arguments[0]);

  const cases = {
    "AMCL's four names": [
      { set_initial_pose: true, ...named({ x: 1, y: 2, z: 3, yaw: 0.3 }) },
      [pose(1, 2, 3, 0, 0, 0.3)],
    ],
    'six names': [
      { set_initial_pose: true, ...named({ x: 1, y: 2, z: 3, roll: 0.1, pitch: -0.2, yaw: 0.3 }) },
      [pose(...SIX)],
    ],
    'a list of three': [{ initial_pose: [1n, '2', 0.3] }, [pose(1, 2, 0, 0, 0, 0.3)]],
    'a list of six': [{ initial_pose: SIX }, [pose(...SIX)]],
    'a list over names': [{ initial_pose: [1, 2, 0.3], ...named({ x: 9, z: 3 }) }, [pose(1, 2, 3, 0, 0, 0.3)]],
    'names alone, which set none': [named({ x: 1 }), []],
    'a list that is turned off': [{ set_initial_pose: false, initial_pose: SIX }, []],
  };
  for (const [title, [parameters, expected]] of Object.entries(cases)) {
    it(`follows ${title}`, async () => {
      const rig = await NodeRig.start({ parameters });
      assert.deepEqual([received(), rig.log.lines], [expected, []]);
    });
  }

  it('keeps its height and tilt from the topic and the service', async () => {
    const rig = await NodeRig.start();
    rig.send('initialpose', poseMessage(0, 'map', pose(...SIX)));
    rig.network.call('/set_initial_pose', { pose: poseMessage(0, 'map', pose(...SIX)) });
    assert.equal(received().length, 2);
    for (const given of received()) assertPoseClose(given, pose(...SIX), 1e-12, 1e-7);
  });
});
