import assert from 'node:assert/strict';
import { join } from 'node:path';
import { readTum } from '../../dist/formats/tum.js';
import { metresBetween } from '../../dist/geometry/pose.js';
import { judgeRun } from '../support/commands.js';
import { scanlock, scratchFolder } from '../support/environment.js';

describe('scanlock demo', () => {
  for (const flags of [[], ['--3d']]) {
    it(`finds the robot, and again after its kidnapping ${flags.join()}`.trim(), async () => {
      const out = scratchFolder();
      const { status, stdout, stderr } = scanlock(['demo', '--out', out, ...flags]);
      assert.equal(status, 0, stderr);
      assert.match(
        stdout,
        /no pose\n.*Found.*\n.*Kidnapped.*\n.*Found.*\nHealth:\n( +Used .*\n){3}( .*\n)*Trusted \d+ of \d+ scans/,
      );

      const truths = await readTum(join(out, 'reference.tum'));
      const jumps = truths.filter(({ pose }, i) => i > 0 && metresBetween(pose, truths[i - 1].pose) > 5);
      assert.equal(jumps.length, 1);
      const settled = (stamp, since) => stamp < since || stamp > since + 2;
      const rows = judgeRun(out, truths).filter(
        ({ stamp }) => settled(stamp, truths[0].stamp) && settled(stamp, jumps[0].stamp - 0.01),
      );
      assert.ok(rows.length > 100);
      assert.deepEqual(
        rows.filter(({ trusted, metresOff }) => !trusted || metresOff > 0.05),
        [],
      );
    });
  }
});
