import assert from 'node:assert/strict';
import { encode } from 'fast-png';
import { IDENTITY } from '../../dist/geometry/pose.js';
import { Lidar } from '../../dist/sim/lidar.js';
import { RayCaster } from '../../dist/sim/ray-caster.js';
import { assertClose, refused } from '../support/assertions.js';
import { saved, scanlock } from '../support/environment.js';
import { loadWorld, model, sdf, sdfWorld, visual } from '../support/worlds.js';

const load = (content, files = {}) => loadWorld(saved({ 'worlds/a.world': sdfWorld(content), ...files }));
const triangle = (x) => `v ${x} 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\n`;
const mesh = (uri) => visual(`<mesh><uri>${uri}</uri></mesh>`);

describe('a world as it was published', () => {
  it('finds files in any letter case and with either slash, and prefers the exact name', async () => {
    const { bodies } = await load('<include><uri>model://SHELF</uri></include>', {
      'models/Shelf/Model.config': '<model><sdf>model.SDF</sdf></model>',
      'models/Shelf/Model.sdf': sdf(
        model('s', '', ['model://shelf/MESHES/a.OBJ', 'meshes\\A%20b.obj', 'meshes/c.obj'].map(mesh).join('')),
      ),
      'models/Shelf/meshes/a.obj': triangle(1),
      'models/Shelf/meshes/a b.obj': triangle(2),
      'models/Shelf/meshes/C.obj': triangle(9),
      'models/Shelf/meshes/c.obj': triangle(3),
    });
    assert.deepEqual(
      bodies.map((body) => body.mesh.vertices[0]),
      [1, 2, 3],
    );
  });

  it('names all its missing files at once, and a model that has nothing to see', async () => {
    await refused(
      load(model('m', '', mesh('a.dae') + mesh('b.dae') + mesh('c.stl'))),
      /a\.dae; 2 more: b\.dae, c\.stl/,
    );
    const { warnings } = await load(model('m') + model('ghost', '', '<collision name="c"/>'));
    assert.match(warnings.join(), /<model name="ghost"> is left out/);
  });

  it("takes SDF 1.6's frame for relative_to, and says so where it names nothing", async () => {
    const foot = `<link name="foot"><pose>2 1 0 0 0 ${Math.PI / 2}</pose></link>`;
    const shelf = (frame) => load(model('m', foot, `<pose frame="${frame}">1 0 0 0 0 0</pose>${visual()}`));
    assertClose((await shelf('foot')).bodies[0].worldFromBody.position, [2, 2, 0], 1e-9);
    for (const [frame, warned] of [
      ['', 0],
      ['map', 1],
      ['l', 1],
    ]) {
      const { bodies, warnings } = await shelf(frame);
      assert.deepEqual([bodies[0].worldFromBody.position, warnings.length], [[1, 0, 0], warned]);
    }
  });

  it('raises a heightmap of 8 or 16 bits, with its top row at +y', async () => {
    const terrain = (uri) =>
      model('m', '', visual(`<heightmap><uri>${uri}</uri><size>4 2 3</size><pos>10 0 -1</pos></heightmap>`));
    const shares = [0.4, 0.6, 0.8, 0, 0.2, 0.4];
    for (const [depth, Samples] of [
      [8, Uint8Array],
      [16, Uint16Array],
    ]) {
      const data = Samples.from(shares, (share) => Math.round(share * (2 ** depth - 1)));
      const { world } = await load(terrain('t.png'), {
        'worlds/t.png': encode({ width: 3, height: 2, channels: 1, depth, data }),
      });
      const caster = new RayCaster(world);
      for (const [x, y] of [
        [-1.9, 0.9],
        [0.3, -0.2],
        [1.5, 0.7],
      ])
        assertClose(10 - caster.range([10 + x, y, 10], [0, 0, -1]), -1 + 3 * (0.4 + 0.1 * x + 0.2 * y), 1e-5);
    }
    assert.match((await load(model('a') + terrain('t.tif'))).warnings.join(), /DEM/);
  });

  it("hides a visual whose flags share no bit with the LiDAR's mask", async () => {
    const wall = (x, flags) =>
      visual('<box/>', `<pose>${x} 0 0 0 0 0</pose><visibility_flags>${flags}</visibility_flags>`);
    const sensor = (mask) =>
      `<sensor><ray><scan><horizontal><samples>1</samples></horizontal></scan><range><max>9</max></range>${mask && `<visibility_mask>${mask}</visibility_mask>`}</ray></sensor>`;
    const { world, lidars } = await load(
      model(
        'm',
        '',
        [wall(1, 0), wall(2, 2), wall(3, 2147483648), wall(4, ''), ...['', '0xFFFFFFFD', '1'].map(sensor)].join(''),
      ),
    );
    assertClose(
      lidars.map(({ spec }) => new Lidar({ world, spec }).sweep(() => IDENTITY, 0).ranges[0]),
      [1.5, 2.5, 3.5],
      1e-5,
    );
  });

  it('is refused with the command to run, whatever its name, if it holds xacro and there is none', () => {
    for (const name of ['my site.sdf.xacro', 'my site.world']) {
      const world = saved({ [name]: sdfWorld(`<xacro:crate/>${model('m')}`) });
      const { status, stderr } = scanlock(['map', '--world', world, '--out', `${world}.pcd`], { env: { PATH: '' } });
      assert.equal(status, 1);
      assert.ok(stderr.includes(`xacro '${world}' > '`), stderr);
    }
  });
});
