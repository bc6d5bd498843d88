import assert from 'node:assert/strict';
import fc from 'fast-check';
import { readLidar } from '../../dist/formats/world/lidar-file.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { assertClose, isOneLine, refused } from '../support/assertions.js';
import { saved, seeded } from '../support/environment.js';
import { loadWorld, model, sdfWorld, visual } from '../support/worlds.js';

const BLOCK = `<lidar><scan>
  <horizontal><samples>100</samples><resolution>2</resolution><min_angle>-1</min_angle><max_angle>2</max_angle></horizontal>
  <vertical><samples>3</samples><min_angle>-0.1</min_angle><max_angle>0.2</max_angle></vertical></scan>
  <range><min>0.5</min><max>20</max></range><noise><type>gaussian</type><stddev>0.02</stddev></noise></lidar>`;
const sensor = (name, block = BLOCK) =>
  `<sensor name="${name}" type="gpu_lidar"><update_rate>5</update_rate>${block}</sensor>`;
const SPEC = {
  azimuths: { count: 200, min: -1, max: 2 },
  elevations: { count: 3, min: -0.1, max: 0.2 },
  rateHz: 5,
  minRangeMetres: 0.5,
  maxRangeMetres: 20,
  rangeSigmaMetres: 0.02,
  dropout: 0,
};
const YAML =
  'horizontal:\n  samples: 360\nvertical: { samples: 3, min_degrees: -90, max_degrees: "45" }\nrange: { min: 0.1, max: 12 }\nrate_hz: 7.5\n';
const fromSdf = (text, suffix = '') => readLidar(saved({ 'a.sdf': text }) + suffix);
const fromYaml = (text) => readLidar(saved({ 'a.yaml': text }));

describe('readLidar', () => {
  it('takes a preset, and lists them for a name that is none', async () => {
    assert.equal(await readLidar('VLP16'), LIDAR_PRESETS.vlp16);
    await refused(readLidar('constructor'), /one of rplidar-a2/);
  });

  it('reads YAML, where a full turn has no ray twice', async () => {
    const { azimuths, elevations, rateHz, maxRangeMetres } = await fromYaml(`\ufeff${YAML.replaceAll('\n', '\r\n')}`);
    assertClose(Object.values(azimuths), [360, -Math.PI, (179 * Math.PI) / 180], 1e-12);
    assertClose([...Object.values(elevations), rateHz, maxRangeMetres], [3, -Math.PI / 2, Math.PI / 4, 7.5, 12], 1e-12);
  });

  it('changes only what YAML says of a preset', async () => {
    assert.deepEqual(await fromYaml('preset: mid360\nrate_hz: 20'), { ...LIDAR_PRESETS.mid360, rateHz: 20 });
    const { azimuths } = await fromYaml('preset: vlp16\nhorizontal: { samples: 4 }');
    assertClose(Object.values(azimuths), [4, -Math.PI, Math.PI / 2], 1e-12);
  });

  for (const [text, pattern] of [
    ['', /a\.yaml: must have keys among preset/],
    ['preset: vlp16\nrate: 5', /unknown key rate; .*rate_hz/],
    ['preset: vlp16\nrange: { max: 1e9 }', /range\.max must be a number from 0 to 10000/],
    ['preset: vlp16\nrange: { max: 0.2 }', /range\.max must be above range\.min/],
    ['preset: vlp16\nhorizontal: { samples: 1000000 }', /limit of 2000000 rays/],
    ['preset: rplidar-a2\nvertical: { samples: 4 }', /vertical needs max_degrees above/],
    ['range: { max: 5 }', /horizontal\.samples is missing/],
  ]) {
    it(`refuses ${JSON.stringify(text)}`, () => refused(fromYaml(text), pattern));
  }

  it('reads a bare block, a <ray> sensor, or the sensor in a world', async () => {
    assert.deepEqual(await fromSdf(BLOCK), { ...SPEC, rateHz: 10 });
    assert.deepEqual(await fromSdf(sensor('s').replaceAll('lidar', 'ray')), SPEC);
    assert.deepEqual(await fromSdf(sdfWorld(model('m', '', sensor('s')))), SPEC);
  });

  it('asks which sensor is meant where they differ', async () => {
    const text = sdfWorld(model('m', '', sensor('front') + sensor('rear', BLOCK.replace('>20<', '>9<'))));
    await refused(fromSdf(text), /#NAME, from m::l::front, m::l::rear/);
    assert.equal((await fromSdf(text, '#rear')).maxRangeMetres, 9);
  });

  for (const [good, bad, pattern] of [
    ['>100<', '>-4<', /a\.sdf:2: <samples> must be a whole number above 0, not -4/],
    ['>-1<', '>-135<', /a\.sdf:2: <min_angle> must be in radians/],
    ['>20<', '>0.1<', /a\.sdf:4: <max> must be above <min>/],
    ['>0.02<', '>${noise}<', /a\.sdf:4: <stddev> must be a number/],
  ]) {
    it(`names the file and element of ${bad.slice(1, -1)}`, () => refused(fromSdf(BLOCK.replace(good, bad)), pattern));
  }
});

describe('damaged worlds and LiDARs', () => {
  const world =
    sdfWorld(`<include><uri>model://ground_plane</uri></include><frame name="f"><pose>1 2 3 0 0 1</pose></frame>
    ${model('m', '<pose relative_to="f">1 0 0 0 0 0</pose>', visual('<cylinder><radius>1</radius></cylinder>') + sensor('s'))}`);
  const junk = fc.constantFrom(
    '',
    '-1',
    '0',
    '1e999',
    '1e300',
    'nan',
    '<',
    '"',
    '&x;',
    '\n',
    ':',
    '[',
    'm',
    'pose',
    '__proto__',
  );
  const finite = (_, value) => (assert.ok(typeof value !== 'number' || Number.isFinite(value)), value);

  for (const [name, text, read] of [
    ['a.sdf', world, loadWorld],
    ['a.yaml', YAML, readLidar],
  ]) {
    it(`${name} gives finite numbers or one line`, () =>
      fc.assert(
        fc.asyncProperty(fc.array(fc.tuple(fc.nat(), junk), { minLength: 1, maxLength: 2 }), async (edits) => {
          const tokens = text.split(/([\w.-]+)/);
          for (const [at, token] of edits) tokens[at % tokens.length] = token;
          await read(saved({ [name]: tokens.join('') })).then(
            (result) => JSON.stringify(result, finite),
            (error) => isOneLine(error, new RegExp(name)),
          );
        }),
        seeded(400),
      ));
  }
});
