import assert from 'node:assert/strict';
import { rampRoute, rampWorld } from '../../bench/scenes/ramps.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { gridOfWorld, pointMapOfWorld } from '../../dist/sim/mapping.js';
import { at, drive, during, rmsOf, siteOf, statesOf } from '../support/drive.js';

describe('the localizer with a 3D LiDAR', () => {
  const world = rampWorld();

  it('follows an os1-64 up a ramp at 2 rad/s, within 3 cm and 0.3 degrees', async () => {
    const options = { route: rampRoute, seconds: 7, spec: LIDAR_PRESETS['os1-64'], height: 0.8 };
    const rows = during(drive(await siteOf(world, pointMapOfWorld(world)), options).rows, 0.5);
    assert.deepEqual(statesOf(rows), ['tracking']);
    assert.ok(rmsOf(rows, 'metres') < 0.03);
    assert.ok(rmsOf(rows, 'radians') < (0.3 * Math.PI) / 180);
  });

  it('follows a vlp16 on a 2D map, through the height band', async () => {
    const flat = { bodies: world.bodies.filter(({ name }) => name !== 'ramp') };
    const options = { route: (t) => at(t - 4, 0, 0.3 * t), seconds: 4, spec: LIDAR_PRESETS.vlp16, height: 0.6 };
    const rows = during(drive(await siteOf(flat, gridOfWorld(flat)), options).rows, 0.5);
    assert.deepEqual(statesOf(rows), ['tracking']);
    assert.ok(rmsOf(rows, 'metres') < 0.05);
  });
});
