// A sample of the stress suite; `npm run bench stress` runs all of it.
import assert from 'node:assert/strict';
import { SCENES } from '../../bench/scenes/hazards.js';
import { stressRun } from '../../bench/scenes/stress-run.js';
import { Random } from '../../dist/geometry/random.js';

const CASES = [
  { scene: 'off-map', seed: 1110, seconds: 140, trustedShare: 0.3 },
  { scene: 'off-map', seed: 2110, seconds: 110, trustedShare: 0.2 },
  { scene: 'moved', seed: 1030, seconds: 90, trustedShare: 0.85 },
  { scene: 'moved', seed: 7031, seconds: 100, trustedShare: 0.85, imu: false },
  { scene: 'crowd', seed: 1040, seconds: 30, trustedShare: 0.9 },
  { scene: 'fog', seed: 1050, seconds: 30, trustedShare: 0.9 },
  { scene: 'glass', seed: 1070, seconds: 30, trustedShare: 0.9 },
  { scene: 'aisles', seed: 1000, seconds: 75, trustedShare: 0.1 },
];

describe('in scenes made to mislead it, the localizer', () => {
  for (const { scene, seed, seconds, trustedShare, imu = true } of CASES) {
    it(`trusts no wrong pose, and still trusts right ones: ${scene}, seed ${seed}`, async () => {
      const run = { lidar: 'rplidar-a2', imu, odometry: true, seed, seconds };
      const { rows } = await stressRun(SCENES[scene].build(new Random(seed), 0), run);
      const trusted = rows.filter(({ confidence }) => confidence >= 60);
      const noticed = ({ kidnaps, sincePutDown }) => kidnaps === 0 || sincePutDown >= 1;
      assert.deepEqual(
        trusted.filter((row) => noticed(row) && row.metresOff > 0.5),
        [],
      );
      assert.ok(trusted.length >= trustedShare * rows.length, `${trusted.length} of ${rows.length} are trusted`);
    });
  }
});
