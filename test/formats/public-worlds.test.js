import assert from 'node:assert/strict';
import { readLidar } from '../../dist/formats/world/lidar-file.js';
import { readMap } from '../../dist/formats/map-file.js';
import { Lidar } from '../../dist/sim/lidar.js';
import { gridOfWorld } from '../../dist/sim/mapping.js';
import { assertClose } from '../support/assertions.js';
import { dataPath, describeWithData } from '../support/environment.js';
import { loadWorld, obstacleCentres } from '../support/worlds.js';

describeWithData("other people's Gazebo worlds", () => {
  // AWS's map is 15 cm off its world in x and y, and shows the shelves' collision shapes, which are solid between the legs.
  for (const [name, map, offset] of [
    ['turtlebot3/worlds/turtlebot3_world.world', 'turtlebot3/maps/turtlebot3_world.yaml', 0],
    ['aws-warehouse/worlds/small_warehouse.world', 'aws-warehouse/maps/005/map.yaml', 0.15],
    ['aws-warehouse/worlds/no_roof_small_warehouse.world', 'aws-warehouse/maps/005/map.yaml', 0.15],
  ]) {
    it(`${name} stands where the SLAM map that came with it says`, async () => {
      const { world, warnings } = await loadWorld(dataPath('worlds', name));
      assert.deepEqual(warnings, []);
      const ours = obstacleCentres(gridOfWorld(world, { heightMetres: 0.15, upToMetres: 1 }));
      const theirs = obstacleCentres(await readMap(dataPath('worlds', map))).map(([x, y]) => [x + offset, y + offset]);
      const near = theirs.filter(([x, y]) =>
        ours.some((centre) => (centre[0] - x) ** 2 + (centre[1] - y) ** 2 < 0.15 ** 2),
      );
      assert.ok(near.length > 0.9 * theirs.length, `${near.length} of ${theirs.length} obstacles are within 15 cm`);
    });
  }

  for (const name of ['gpu_lidar_sensor.sdf', 'visualize_lidar.sdf']) {
    it(`the sensor of ${name} sees the box from inside its housing`, async () => {
      const path = dataPath('worlds/gz-sim', name);
      const { world, lidars, warnings } = await loadWorld(path);
      assert.match(warnings.join(), /Playground/);
      const [{ spec, worldFromSensor }] = lidars;
      assert.deepEqual(await readLidar(`${path}#model_with_lidar`), spec);
      assert.deepEqual([spec.azimuths.count, spec.elevations.count, spec.maxRangeMetres], [640, 16, 10]);
      const { ranges } = new Lidar({ world, spec, noise: false }).sweep(() => worldFromSensor, 0);
      // From (3.95, -0.05) to the box's corner at (0.5, -0.5).
      assertClose(Math.min(...ranges.subarray(8 * 640, 9 * 640)), Math.hypot(3.45, 0.45), 0.005);
    });
  }
});
