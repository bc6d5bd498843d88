import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { InputError, openLocalizer } from 'scanlock';
import { decodeLaserScan } from '../../dist/formats/laser-scan.js';
import { IDENTITY } from '../../dist/geometry/pose.js';
import { assertPoseClose } from '../support/assertions.js';
import { ROOT, scratchFolder } from '../support/environment.js';
import { flatGrid, scanMessage, truePose } from '../support/flat-robot.js';

const example = (name) => execFileSync(process.execPath, [join(ROOT, 'examples', name)], { encoding: 'utf8' });

describe('the library', () => {
  it('has an example that localizes', () => {
    assert.match(example('localize.js'), /3\.0 s: tracking at 0\.(89|90|91), -?0\.0[01] with/);
  });

  it('has an example that simulates', () => {
    assert.match(example('simulate.js'), /of 28800 rays came back\.\nThe floor is 0\.800 m below/);
  });

  it('localizes on a map in memory', async () => {
    const { localizer, close } = await openLocalizer({ map: flatGrid() });
    const sweep = { stamp: 1, ...decodeLaserScan(scanMessage(truePose(0), 1)), baseFromSensor: IDENTITY, planar: true };
    assertPoseClose(localizer.addSweep(sweep).motion.mapFromBase, truePose(0), 0.04, 0.02);
    await close();
  });

  it('rejects a missing map with an InputError', async () => {
    await assert.rejects(openLocalizer({ map: join(scratchFolder(), 'none.yaml') }), InputError);
  });
});
