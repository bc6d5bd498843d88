import assert from 'node:assert/strict';
import { IDENTITY } from '../../dist/geometry/pose.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { box, describeBackends, firedRays, rangeToBox, shareWithin, withLidar } from '../support/lidar.js';

// Far from the world's origin, so that the back end's own origin matters.
const at = (x, y, z) => [500 + x, y - 300, z];
const BODIES = [
  box(at(0, 0, 1.5), [12, 8, 3], { retro: 1 }),
  box(at(2, 1, 1), [0.4, 0.6, 2], { retro: 2, velocity: [0, -1, 0] }),
];
const sensorAt = (seconds) => ({ ...IDENTITY, position: at(seconds, 0.1, 0.6) });
const crates = (count) =>
  Array.from({ length: count }, (_, i) =>
    box(at((2 + i / 2) * Math.cos(i), (2 + i / 2) * Math.sin(i), 0.5), [0.5, 0.7, 0.9], {
      retro: 10 + i,
      velocity: [1, -0.5, 0],
    }),
  );

describeBackends('bodies that come and go', (backend) => {
  it('are seen in closed form by the LiDAR that they visit, and by no other on its back end', async () => {
    await withLidar({ world: { bodies: BODIES }, spec: LIDAR_PRESETS.vlp16, backend }, (lidar) => {
      for (const visitors of [crates(1), [], crates(7), crates(7).slice(5)]) {
        const sweep = lidar.twin(0, () => visitors).sweep(sensorAt, 0.2);
        const present = [...BODIES, ...visitors];
        const [ranges, retros] = [[], []];
        for (const { origin, direction, seconds } of firedRays(sweep, sensorAt, 0.2)) {
          const each = present.map((body) => rangeToBox(body, origin, direction, seconds));
          ranges.push(Math.min(...each));
          retros.push(present[each.indexOf(ranges.at(-1))].retro);
        }
        assert.ok(visitors.length === 0 || retros.filter((retro) => retro >= 10).length > 100);
        assert.ok(shareWithin(sweep.ranges, ranges, 0.005) >= 0.999);
        assert.ok(shareWithin(sweep.intensities, retros, 0) >= 0.999);
      }
    });
  });
});
