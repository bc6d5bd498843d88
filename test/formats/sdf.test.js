import assert from 'node:assert/strict';
import { dirname } from 'node:path';
import { assertClose, refused } from '../support/assertions.js';
import { saved } from '../support/environment.js';
import { loadWorld, model, sdf, sdfWorld, visual, volumeOf, worldBounds } from '../support/worlds.js';

const QUARTER = Math.PI / 2;
const load = (content, files = {}) => loadWorld(saved({ 'worlds/a.world': sdfWorld(content), ...files }));
const positions = async (...args) => (await load(...args)).bodies.flatMap((body) => body.worldFromBody.position);
const include = (uri, more = '') => `<include><uri>${uri}</uri>${more}</include>`;

async function withVariable(name, value, work) {
  const before = process.env[name];
  process.env[name] = value;
  try {
    return await work();
  } finally {
    if (before === undefined) delete process.env[name];
    else process.env[name] = before;
  }
}

describe('SDF poses', () => {
  it('compose from the world through nested models and links to the visual', async () => {
    const inner = model(
      'inner',
      `<pose>1 0 0 0 0 ${QUARTER}</pose>`,
      `<pose>2 0 0 0 0 0</pose>${visual('<box/>', '<pose>0 3 4 0 0 0</pose>')}`,
    );
    assertClose(
      await positions(`<model name="outer"><pose>10 0 0 0 0 ${QUARTER}</pose>${inner}</model>`),
      [8, -2, 4],
      1e-9,
    );
  });

  for (const pose of [
    '<pose degrees="true">0 0 0 90 0 90</pose>',
    '<pose rotation_format="quat_xyzw">0 0 0 1 1 1 1</pose>',
  ]) {
    it(`may be written ${pose}`, async () => {
      assertClose(await positions(model('m', pose, visual('<box/>', '<pose>1 2 3 0 0 0</pose>'))), [3, 1, 2], 1e-9);
    });
  }

  it('may be relative to frames, joints and nested links that come later', async () => {
    const content = `${model('a', '<pose relative_to="f">1 0 0 0 0 0</pose>')}
      <frame name="f" attached_to="b::l"><pose>0 0 0 0 0 ${QUARTER}</pose></frame>
      ${model('b', '<pose>5 0 0 0 0 0</pose><joint name="j"><child>l</child><pose>0 0 2 0 0 0</pose></joint>', `<pose>0 7 0 0 0 0</pose>${visual('<box/>', '<pose relative_to="j"/>')}`)}`;
    assertClose(await positions(content), [5, 8, 0, 5, 7, 2], 1e-9);
  });

  it('refuse a frame that is missing or relative to itself', async () => {
    await refused(load(model('a', '<pose relative_to="b"/>')), /a\.world:3: <pose> refers to the frame "b"/);
    await refused(
      load(model('a', '<pose relative_to="b"/>') + model('b', '<pose relative_to="a"/>')),
      /relative to itself/,
    );
    await refused(load(model('a', '<pose>1,5 0 0 0 0 0</pose>')), /<pose> must be 6 numbers, not "1,5/);
  });

  it("give way to the world's saved state", async () => {
    const state = `<state world_name="w"><deletions><name>gone</name></deletions><insertions>${model('new')}</insertions>
      <model name="a"><pose>1 1 0 0 0 0</pose><scale>2 1 1</scale><link name="l"><pose>3 4 5 0 0 0</pose></link></model></state>`;
    const { bodies } = await load(state + model('a', '<pose>9 9 9 0 0 0</pose>') + model('gone'));
    assert.deepEqual(
      bodies.map((body) => body.name),
      ['a::l::v', 'new::l::v'],
    );
    assertClose(worldBounds(bodies[0]), [2, 3.5, 4.5, 4, 4.5, 5.5], 1e-6);
  });
});

describe('SDF includes', () => {
  const crate = sdf(model('crate', '<pose>0 0 7 0 0 0</pose>', `<pose>1 0 0 0 0 0</pose>${visual()}`));

  it("take the newest SDF in model.config, from the models folder beside the world's", async () => {
    const files = {
      'models/crate/model.config': '<model><sdf version="1.10">new.sdf</sdf><sdf version="1.9">old.sdf</sdf></model>',
      'models/crate/new.sdf': crate,
    };
    const content =
      include('model://crate') +
      include('model://crate', '<name>b</name><pose>0 2 0 0 0 0</pose>') +
      include('../models/crate', '<name>c</name><placement_frame>l</placement_frame><pose>0 3 0 0 0 0</pose>');
    assertClose(await positions(content, files), [1, 0, 7, 1, 2, 0, 0, 3, 0], 1e-9);
  });

  it("lend a merged model's frames to its parent", async () => {
    const content = `<model name="m"><include merge="true"><uri>model://crate</uri></include>
      <link name="top"><pose relative_to="l">0 0 1 0 0 0</pose>${visual()}</link></model>`;
    assertClose(await positions(content, { 'models/crate/model.sdf': crate }), [1, 0, 8, 1, 0, 7], 1e-9);
  });

  for (const [variable, folder, uri] of [
    ['GZ_SIM_RESOURCE_PATH', 'crate', 'model://crate'],
    ['GAZEBO_MODEL_PATH', 'crate', 'model://crate/'],
    ['AMENT_PREFIX_PATH', 'share/depot/crate', 'package://depot/crate'],
    ['GZ_FUEL_CACHE_PATH', 'fuel.example/me/models/big crate/2', 'https://fuel.example/1.0/Me/models/Big Crate'],
  ]) {
    it(`find ${uri} through ${variable}`, async () => {
      const root = dirname(saved({ marker: '', [`${folder}/model.sdf`]: crate }));
      assertClose(await withVariable(variable, `/nowhere:${root}`, () => positions(include(uri))), [1, 0, 7], 1e-9);
    });
  }

  it('have the ground plane built in, pass over the sun, and name what else is missing', async () => {
    const { bodies, warnings } = await load(
      include('model://ground_plane') + include('model://sun') + include('model://no_such_model'),
    );
    assert.equal(bodies.length, 1);
    assert.ok(worldBounds(bodies[0])[3] >= 50);
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /a\.world:3: <include> was skipped: model:\/\/no_such_model/);
  });

  const chain = (depth, copies) =>
    Object.fromEntries(
      Array.from({ length: depth }, (_, i) => [
        `models/m${i}/model.sdf`,
        sdf(model('m', i + 1 < depth ? include(`model://m${i + 1}`).repeat(copies) : '')),
      ]),
    );

  it('may nest 32 deep and no deeper', async () => {
    assert.equal((await load(include('model://m0'), chain(32, 1))).bodies.length, 32);
    await refused(load(include('model://m0'), chain(33, 1)), /m31.model\.sdf:3: <include> .* limit of 32/);
  });

  it('are refused when they multiply, before they are expanded', () =>
    refused(load(include('model://m0'), chain(30, 10)), /model\.sdf:3: <include> .* limit of 1000000/));

  it('are refused when cyclic', () =>
    refused(
      load(include('model://a'), {
        'models/a/model.sdf': sdf(model('a', include('model://b'))),
        'models/b/model.sdf': sdf(model('b', include('model://a'))),
      }),
      /b.model\.sdf:3: <include> is cyclic: a.model\.sdf -> b.model\.sdf -> a.model\.sdf/,
    ));
});

describe('SDF visuals', () => {
  const polyline = (...points) =>
    `<polyline>${points.map((point) => `<point>${point}</point>`).join('')}<height>2</height></polyline>`;
  for (const [geometry, volume, high] of [
    ['<box><size>1 2 3</size></box>', 6, [0.5, 1, 1.5]],
    ['<cylinder><radius>2</radius><length>3</length></cylinder>', 12 * Math.PI, [2, 2, 1.5]],
    ['<cone><radius>2</radius><length>3</length></cone>', 4 * Math.PI, [2, 2, 1.5]],
    ['<sphere><radius>3</radius></sphere>', 36 * Math.PI, [3, 3, 3]],
    ['<capsule><radius>3</radius><length>2</length></capsule>', 54 * Math.PI, [3, 3, 4]],
    ['<ellipsoid><radii>1 2 3</radii></ellipsoid>', 8 * Math.PI, [1, 2, 3]],
    ['<plane><normal>0 2 0</normal><size>4 6</size></plane>', 0, [2, 0, 3]],
    [polyline('0 0', '0 4', '4 4', '4 0', '0 0') + polyline('1 1', '2 1', '2 2', '1 2'), 30, [4, 4, 2]],
  ]) {
    it(`give a ${/\w+/.exec(geometry)} its volume and size`, async () => {
      const [body] = (await load(model('m', '', visual(geometry)))).bodies;
      assertClose(volumeOf(body.mesh), volume, 0.003 * volume + 1e-6);
      assertClose(worldBounds(body).slice(3), high, 1e-5);
    });
  }

  it("are seen, where collisions are not, with their own or their collision's laser_retro", async () => {
    const collision = '<collision name="c"><laser_retro>7</laser_retro><geometry><sphere/></geometry></collision>';
    const { bodies } = await load(
      model('a', '', collision + visual()) +
        model('b', '', collision + visual('<box/>', '<laser_retro>9</laser_retro>')),
    );
    assert.deepEqual(
      bodies.map(({ retro, mesh }) => [retro, mesh.indices.length]),
      [
        [7, 36],
        [9, 36],
      ],
    );
  });

  it('name a missing mesh, a negative size and a shape that is skipped', async () => {
    await refused(
      load(model('m', '', visual('<mesh><uri>model://m/x.dae</uri></mesh>'))),
      /a\.world:3: <uri> .*model:\/\/m\/x\.dae/,
    );
    await refused(load(model('m', '', visual('<box><size>1 -1 1</size></box>'))), /<size> must be from 0/);
    assert.match((await load(model('m', '', visual() + visual('<image/>')))).warnings[0], /<image> is not supported/);
  });

  it("follow an actor's script, after its delay and round its loop", async () => {
    const script = `<script><delay_start>1</delay_start><trajectory id="0">
      <waypoint><time>0</time><pose>0 0 1 0 0 0</pose></waypoint><waypoint><time>4</time><pose>8 0 1 0 0 0</pose></waypoint></trajectory></script>`;
    const { bodies } = await load(`<actor name="walker"><skin><filename>walk.dae</filename></skin>${script}</actor>
      <actor name="cart"><link name="l"><pose>0 1 0 0 0 0</pose>${visual()}</link>${script}</actor>`);
    assertClose(
      [0.5, 2, 6.5].flatMap((seconds) => bodies[1].worldFromBody(seconds).position),
      [0, 1, 1, 2, 1, 1, 3, 1, 1],
      1e-9,
    );
    assertClose(
      worldBounds({ ...bodies[0], worldFromBody: bodies[0].worldFromBody(2) }),
      [1.78, -0.22, 0, 2.22, 0.22, 1.75],
      1e-6,
    );
  });
});

describe('SDF text', () => {
  it('may have a byte-order mark, CRLF, loose comments and undeclared prefixes', async () => {
    const text = `\ufeff<!-- run with --verbose -->\n${sdfWorld(model('m', '<gz:note gz:kind="a"/><pose>\n1\t2 +3e0\n0 -0 0 </pose>'))}`;
    const { bodies } = await loadWorld(saved({ 'my world.SDF': text.replaceAll('\n', '\r\n') }));
    assertClose(bodies[0].worldFromBody.position, [1, 2, 3], 0);
  });

  it('is refused wherever it is cut short', async () => {
    const text = sdfWorld(model('a') + model('b'));
    for (let length = 0; length < text.length - '</sdf>'.length; length += 3) {
      await refused(loadWorld(saved({ 'a.sdf': text.slice(0, length) })), /a\.sdf/);
    }
  });
});
