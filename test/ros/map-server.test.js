import assert from 'node:assert/strict';
import { join } from 'node:path';
import { readMap, writeMap } from '../../dist/formats/map-file.js';
import { WAREHOUSE_WORLD } from '../../dist/runtime/bundled.js';
import { assertClose } from '../support/assertions.js';
import { comparedRun } from '../support/compared-run.js';
import { scanlock } from '../support/environment.js';
import { eventually } from './support/sandbox.js';
import { describeWithRos } from './support/suite.js';

describeWithRos("Nav2's map server", { packages: ['nav2_map_server', 'nav2_util'] }, (ros) => {
  it('loads each kind of grid that is written, cell for cell', async () => {
    const path = (name) => join(ros.sandbox.folder, name);
    const run = await comparedRun([], { mapFromFlat: { x: 512_345.678, y: 5_412_345.678, yaw: 0.6 } });
    const old = await readMap(run.map);
    await writeMap(path('shaded.yaml'), { ...old, cells: old.cells.map((value, cell) => value || (cell % 30) - 1) });
    assert.equal(scanlock(['map', '--world', WAREHOUSE_WORLD, '--out', path('cloud.pcd')]).status, 0);
    const ways = {
      refreshed: ['--bag', run.bag, '--update', run.map],
      raw: ['--bag', run.bag, '--update', path('shaded.yaml')],
      posed: ['--bag', run.bag, '--poses', run.tum],
      local: ['--bag', run.bag],
      cut: ['--cloud', path('cloud.pcd'), '--level'],
    };
    for (const [name, flags] of Object.entries(ways)) {
      const { status, stderr } = scanlock(['map', ...flags, '--out', path(`${name}.yaml`)]);
      assert.equal(status, 0, stderr);
      const heard = ros.probe.listen(`/${name}/map`, 'nav_msgs/msg/OccupancyGrid', { latched: true, truncate: 1e6 });
      ros.sandbox.start(
        `ros2 run nav2_map_server map_server --ros-args -r __ns:=/${name} -p yaml_filename:=${name}.yaml`,
      );
      await ros.sandbox.run(`ros2 run nav2_util lifecycle_bringup /${name}/map_server`);
      const { info, data } = await eventually(`the ${name} map`, () => heard[0]);
      const { width, cellMetres, mapFromGrid, cells } = await readMap(path(`${name}.yaml`));
      const { position, orientation } = info.origin;
      const loaded = [
        info.width,
        info.resolution,
        position.x,
        position.y,
        2 * Math.atan2(orientation.z, orientation.w),
      ];
      assertClose(loaded, [width, cellMetres, mapFromGrid.x, mapFromGrid.y, mapFromGrid.yaw], 1e-6, name);
      assertClose(data, cells, 0, `the cells of ${name}`);
    }
  });
});
