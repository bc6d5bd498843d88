import assert from 'node:assert/strict';
import { freePoses } from '../../bench/scenes/free-poses.js';
import { readWorld } from '../../dist/formats/world/world-file.js';
import { Lidar } from '../../dist/sim/lidar.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { dataPath, describeUnless, describeWithData } from '../support/environment.js';
import { shareWithin, withLidar, WITHOUT_GL } from '../support/lidar.js';

const WORLDS = {
  'aws-warehouse/worlds/small_warehouse.world': { halfSize: [6, 9.5], heightMetres: 0.6, clearMetres: 0.7 },
  'turtlebot3/worlds/turtlebot3_world.world': { halfSize: [2, 2], heightMetres: 0.2, clearMetres: 0.3 },
};

describeWithData('in Gazebo worlds', () => {
  describeUnless(WITHOUT_GL, 'GL and the ray caster', () => {
    for (const [path, area] of Object.entries(WORLDS)) {
      it(`agree within 5 mm on 99.9% of the rays at each of 20 poses in ${path}`, async () => {
        const { world } = await readWorld(dataPath('worlds', path), { log: { info() {}, warn() {} } });
        const options = { world, spec: LIDAR_PRESETS.vlp16, noise: false };
        const oracle = new Lidar(options);
        await withLidar({ ...options, backend: 'gl' }, (lidar) => {
          for (const pose of freePoses(world, { count: 20, ...area })) {
            const [{ ranges }, expected] = [lidar, oracle].map((each) => each.sweep(() => pose, 0));
            assert.ok(expected.ranges.filter(Number.isFinite).length > ranges.length / 3, 'the sensor sees the world');
            const share = shareWithin(ranges, expected.ranges, 0.005);
            assert.ok(share >= 0.999, `${share} at ${pose.position}`);
          }
        });
      });
    }
  });
});
