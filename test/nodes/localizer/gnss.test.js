import assert from 'node:assert/strict';
import { prepareMap } from '../../../dist/matching/prepared-map.js';
import { openInlineLocalizer } from '../../../dist/runtime/inline-localizer.js';
import { fixMessage, poseMessage, truePose, twinFlats } from '../../support/flat-robot.js';
import { NodeRig } from '../../support/node-rig.js';

describe("the localizer node's GNSS inputs, between two flats that are alike", () => {
  let map;
  before(async () => (map = await prepareMap(twinFlats())));

  async function driveWith(topic, messageAt, parameters) {
    const rig = await NodeRig.start({ parameters, open: (bus) => openInlineLocalizer({ bus, map, threads: 1 }) });
    const scan = (seconds, stamp) => {
      rig.send(topic, messageAt(stamp));
      rig.sendScan(seconds, stamp);
    };
    rig.drive(1.5, { scan });
    await rig.node.close();
    return rig;
  }

  it('tracks by gnss_pose, and lists it in the diagnostics', async () => {
    const rig = await driveWith('gnss_pose', (stamp) => poseMessage(stamp, 'map', truePose(0)));
    rig.assertTracked();
    assert.match(rig.diagnosis.values.find(({ key }) => key === 'GNSS gnss_pose').value, /^10.0 Hz/);
  });

  it('says why an input is not used', async () => {
    const inUtm = await driveWith('gnss_pose', (stamp) => poseMessage(stamp, 'utm', truePose(0)));
    assert.match(inUtm.diagnosis.message, /^searching: Poses on gnss_pose are not used: they are in utm, not map/);
    assert.match((await driveWith('gnss_fix', fixMessage)).diagnosis.message, /^searching: .* set map_datum/);
  });

  it('ignores a receiver that has no fix', async () => {
    for (const flaw of [{ status: { status: -1, service: 1 } }, { latitude: NaN }, { latitude: 0, longitude: 0 }]) {
      const rig = await driveWith('gnss_fix', (stamp) => ({ ...fixMessage(stamp), ...flaw }), { map_datum: '48,11' });
      assert.equal(rig.state, 'searching');
      assert.ok(rig.diagnosis.values.every(({ key }) => !key.startsWith('GNSS')));
    }
  });
});
