// A sample of the trust benchmark; `npm run bench trust` runs all of it.
import assert from 'node:assert/strict';
import { SCENES } from '../../bench/scenes/hazards.js';
import { trustRun } from '../../bench/scenes/trust-run.js';
import { tallyRun, wrongEpisodes } from '../../bench/scenes/trust-tally.js';

/**
 * The least trusted share of each run. Where a scene is ambiguous, withholding the pose may be right. Where much has
 * changed since mapping, the robot has to see a good part of the site before each fix.
 */
const RUNS = {
  'aisles/wheels-imu/1/30s': 0,
  'corridor/wheels/1/30s': 0,
  'yard/wheels-imu/1/15s': 0,
  'moved/wheels/1/40s': 0.3,
  'crowd/wheels-imu/1/20s': 0.85,
  'fog/lidar-only/1/20s': 0.7,
  'rain/vlp16/1/4s': 0.7,
  'glass/hokuyo/1/15s': 0.85,
  'slip/wheels/1/20s': 0.85,
  'blackout/wheels-imu/1/25s': 0.8,
  'parked/wheels/1/25s': 0.85,
  'off-map/wheels-imu/1/60s': 0,
  'restock/wheels-imu/1/40s': 0.2,
  'twins/wheels-imu/1/40s': 0,
  'leave-map/wheels-imu/1/45s': 0.2,
  'occlusion/wheels-imu/1/45s': 0.8,
};

describe('in scenes made to mislead it, the localizer', () => {
  for (const [id, leastTrustedShare] of Object.entries(RUNS)) {
    it(`trusts no wrong pose, and ${100 * leastTrustedShare}% or more of all scans: ${id}`, async () => {
      const result = await trustRun(id);
      assert.deepEqual(
        wrongEpisodes(result.rows).filter(({ trustedScans }) => trustedScans > 0),
        [],
      );
      const { trusted, scans } = tallyRun(result);
      assert.ok(trusted >= leastTrustedShare * scans, `${trusted} of ${scans} are trusted`);
    });
  }

  it('is tried in every scene', () => {
    assert.deepEqual(
      Object.keys(RUNS).map((id) => id.split('/')[0]),
      Object.keys(SCENES),
    );
  });

  it('repeats a run exactly, and has no search answered within its own scan', async () => {
    const [first, second] = [await trustRun('fog/wheels/2/3s'), await trustRun('fog/wheels/2/3s')];
    assert.deepEqual(first.rows, second.rows);
    assert.equal(first.rows[0].state, 'searching');
  });
});
