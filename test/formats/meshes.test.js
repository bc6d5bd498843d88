import assert from 'node:assert/strict';
import { Document, NodeIO } from '@gltf-transform/core';
import fc from 'fast-check';
import { boxMesh } from '../../dist/sim/shapes.js';
import { assertClose, isOneLine, refused } from '../support/assertions.js';
import { saved, seeded } from '../support/environment.js';
import { loadWorld, model, sdfWorld, visual, volumeOf, worldBounds } from '../support/worlds.js';

// Every sample is a box of 2 x 4 x 6 m centred on x = 10.
const BOX = boxMesh([2, 4, 6]);
const corner = (index) => [BOX.vertices[3 * index] + 10, BOX.vertices[3 * index + 1], BOX.vertices[3 * index + 2]];
const FACES = Array.from({ length: 12 }, (_, face) => [...BOX.indices.subarray(3 * face, 3 * face + 3)]);

const obj = `mtllib gone.mtl\no crate\n${[0, 1, 2, 3, 4, 5, 6, 7].map((i) => `v ${corner(i).join(' ')}\n`).join('')}${FACES.map((face) => `f ${face.map((i) => i + 1).join(' ')}\n`).join('')}l 1 2\n`;
const asciiStl = `solid a\n${FACES.map((face) => `facet normal 0 0 0\nouter loop\n${face.map((i) => `vertex ${corner(i).join(' ')}\n`).join('')}endloop\nendfacet\n`).join('')}endsolid a\n`;
const binaryStl = Buffer.concat([
  Buffer.from('solid, as some exporters start a binary file'.padEnd(80)),
  Buffer.from(Uint32Array.of(12).buffer),
  ...FACES.flatMap((face) => [Buffer.from(Float32Array.of(0, 0, 0, ...face.flatMap(corner)).buffer), Buffer.alloc(2)]),
]);
const dae = (up, nodes = '') => `<COLLADA version="1.4.1"><asset><unit meter="0.01"/><up_axis>${up}</up_axis></asset>
  <library_images><image id="i"><init_from>gone.png</init_from></image></library_images>
  <library_geometries><geometry id="g"><mesh>
    <source id="p"><float_array>${BOX.vertices.map((metres) => 100 * metres).join(' ')}</float_array></source>
    <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
    <triangles count="12" material="m"><input semantic="VERTEX" source="#v" offset="0"/><p>${BOX.indices.join(' ')}</p></triangles>
  </mesh></geometry></library_geometries>
  <library_visual_scenes><visual_scene id="s">
    <node name="crate"><translate>1000 0 0</translate><instance_geometry url="#g"/></node>${nodes}
  </visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>`;

const document = new Document();
const buffer = document.createBuffer();
const primitive = document
  .createPrimitive()
  .setAttribute('POSITION', document.createAccessor('', buffer).setType('VEC3').setArray(BOX.vertices))
  .setIndices(document.createAccessor('', buffer).setArray(BOX.indices));
const crate = document.createNode('crate').setMesh(document.createMesh().addPrimitive(primitive)).setScale([-1, 1, 1]);
document.createScene().addChild(document.createNode().setTranslation([10, 0, 0]).addChild(crate));
const glb = await new NodeIO().writeBinary(document);
const { json, resources } = await new NodeIO().writeJSON(document);
const gltf = (more) => JSON.stringify({ ...json, images: [{ uri: 'gone.png' }], ...more });

const SAMPLES = {
  'a.obj': obj,
  'ascii.stl': asciiStl,
  'binary.STL': binaryStl,
  'a.DAE': dae('Y_UP'),
  'a.glb': glb,
  'a.gltf': gltf(),
};
const bare = (name, content) => loadWorld(saved({ [name]: content, ...resources }));
const inSdf = (name, content, more) =>
  loadWorld(
    saved({
      'a.sdf': sdfWorld(model('m', '', visual(`<mesh><uri>${name}</uri>${more}</mesh>`))),
      [name]: content,
      ...resources,
    }),
  );

describe('meshes', () => {
  for (const [name, content] of Object.entries(SAMPLES)) {
    it(`${name} keeps its units, nodes and axes in SDF, scaled and facing outwards`, async () => {
      const [body] = (await inSdf(name, content, '<scale>-1 1 0.5</scale>')).bodies;
      assertClose(worldBounds(body), [-11, -2, -1.5, -9, 2, 1.5], 1e-5);
      assertClose(volumeOf(body.mesh), 24, 1e-3);
    });

    it(`${name}, damaged, gives finite triangles or one line`, () =>
      fc.assert(
        fc.asyncProperty(fc.nat(), fc.nat(255), fc.boolean(), async (at, byte, cut) => {
          const bytes = Buffer.from(content);
          bytes[at % bytes.length] = byte;
          await bare(name, cut ? bytes.subarray(0, at % bytes.length) : bytes).then(
            ({ bodies }) => assert.ok(bodies[0].mesh.vertices.every(Number.isFinite)),
            (error) => isOneLine(error, new RegExp(name)),
          );
        }),
        seeded(60),
      ));
  }

  for (const [title, name, content, high] of [
    ['y-up DAE', 'a.dae', dae('Y_UP'), [11, 3, 2]],
    ['x-up DAE', 'a.dae', dae('X_UP'), [2, 3, 11]],
    ['z-up DAE', 'a.dae', dae('Z_UP'), [11, 2, 3]],
    ['glTF', 'a.glb', glb, [11, 3, 2]],
  ]) {
    it(`a bare ${title} is stood upright`, async () =>
      assertClose(worldBounds((await bare(name, content)).bodies[0]).slice(3), high, 1e-5));
  }

  it('a submesh is chosen by name, and centred', async () => {
    const content = dae('Z_UP', '<node name="other"><instance_geometry url="#g"/></node>');
    const [body] = (await inSdf('a.dae', content, '<submesh><name>crate</name><center>true</center></submesh>')).bodies;
    assertClose(worldBounds(body), [-1, -2, -3, 1, 2, 3], 1e-5);
    await refused(
      inSdf('a.dae', content, '<submesh><name>lid</name></submesh>'),
      /<submesh> "lid" .* has crate, other/,
    );
  });

  it('a file that claims more than it holds, or cannot be read whole, is refused', async () => {
    await refused(bare('a.stl', Buffer.alloc(200, 0xff)), /cut short/);
    await refused(bare('a.stl', asciiStl.slice(0, 500)), /cut short/);
    await refused(
      bare('a.gltf', gltf({ accessors: json.accessors.map((accessor) => ({ ...accessor, count: 1e9 })) })),
      /claims more/,
    );
    await refused(bare('a.gltf', gltf({ extensionsRequired: ['KHR_draco_mesh_compression'] })), /needs KHR_draco/);
    const doubling = Array.from(
      { length: 40 },
      (_, i) => `<node id="n${i}">${`<instance_node url="#n${i + 1}"/>`.repeat(2)}</node>`,
    );
    await refused(bare('a.dae', dae('Z_UP', doubling.join(''))), /expands past the limit/);
  });
});
