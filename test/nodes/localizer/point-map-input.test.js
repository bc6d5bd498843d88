import assert from 'node:assert/strict';
import { prepareMap } from '../../../dist/matching/prepared-map.js';
import { openInlineLocalizer } from '../../../dist/runtime/inline-localizer.js';
import { pointMapOfWorld } from '../../../dist/sim/mapping.js';
import { worldOf } from '../../support/drive.js';
import { NodeRig } from '../../support/node-rig.js';

describe('the localizer node on a point map', () => {
  it('says that a 2D LiDAR is not enough', async () => {
    const map = await prepareMap(pointMapOfWorld(worldOf([[1, 1, 2, 2]])));
    const rig = await NodeRig.start({ open: (bus) => openInlineLocalizer({ bus, map, threads: 1 }) });
    rig.drive(1);
    assert.match(rig.diagnosis.message, /^searching: A point map needs a 3D LiDAR/);
    await rig.node.close();
  });
});
