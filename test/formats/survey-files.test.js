import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readDatum } from '../../dist/formats/cloud/autoware.js';
import { readMap } from '../../dist/formats/map-file.js';
import { assertClose, assertRefused } from '../support/assertions.js';
import { dataPath, describeWithData, saved } from '../support/environment.js';
import { absolutePoints, bytesOf, packed, pcdText, xyzFields } from '../support/format-fixtures.js';

const COUNTS = [
  [1, -2, 3],
  [4000, 50, -60],
];
const [SCALE, SHIFT] = [0.01, [512_000, 5_403_000, 240]];
const POINTS = COUNTS.flatMap((counts) => counts.map((count, axis) => SCALE * count + SHIFT[axis]));

/** By the ASPRS specification. `projection` is the id and the body of a record that names the coordinate system. */
function lasOf({ minor = 2, stride = 20, count = 2, projection } = {}) {
  const header = Buffer.alloc(minor < 4 ? 227 : 375);
  const [id, body] = projection ?? [];
  const name = 'LASF_Projection'.padEnd(16, '\0');
  const record = bytesOf(id ? ['\0\0', name, packed('u2', id), packed('u2', body.length), Buffer.alloc(32), body] : []);
  header.write('LASF');
  header.set([1, minor], 24);
  header.set(
    bytesOf(packed('u2', header.length), packed('u4', header.length + record.length), packed('u4', id ? 1 : 0)),
    94,
  );
  header.writeUInt16LE(stride, 105);
  header.set(minor < 4 ? packed('u4', count) : packed('u8', count), minor < 4 ? 107 : 247);
  header.set(bytesOf([SCALE, SCALE, SCALE, ...SHIFT].map((value) => packed('f8', value))), 131);
  return bytesOf(
    header,
    record,
    COUNTS.map((counts) => [counts.map((each) => packed('i4', each)), Buffer.alloc(stride - 12)]),
  );
}
const geoKeys = (...pairs) => [
  34735,
  bytesOf(
    [1, 1, 0, pairs.length, ...pairs.flatMap(([key, value]) => [key, 0, 1, value])].map((word) => packed('u2', word)),
  ),
];
const DEGREES = 'GEOGCS["NAD83",UNIT["degree",0.0174532925199433]]';
const read = (content, name = 'map.las') => readMap(saved({ [name]: content }));

describe('LAS files', () => {
  const FOOT = 0.3048;
  for (const [what, options, metres = [1, 1, 1]] of [
    ['version 1.2', {}],
    ['version 1.4, with extra bytes', { minor: 4, stride: 41 }],
    ['metres', { projection: geoKeys([1024, 1], [3076, 9001]) }],
    ['feet by GeoTIFF keys', { projection: geoKeys([1024, 1], [3076, 9002]) }, [FOOT, FOOT, FOOT]],
    [
      'feet by WKT, with heights in metres',
      {
        minor: 4,
        projection: [2112, `COMPD_CS["a",PROJCS["b",${DEGREES},UNIT["foot",0.3048]],VERT_CS["c",UNIT["metre",1]]]`],
      },
      [FOOT, FOOT, 1],
    ],
  ]) {
    it(`reads ${what}`, async () =>
      assertClose(
        absolutePoints(await read(lasOf(options), 'MAP.LAS')),
        POINTS.map((value, i) => value * metres[i % 3]),
        1e-4,
      ));
  }

  for (const [what, content, cause] of [
    ['a cut-off header', lasOf().subarray(0, 200), /cut off in its header/],
    ['cut-off points', lasOf().subarray(0, -1), /claims 2 points/],
    ['a trillion points', lasOf({ minor: 4, count: 1e12 }), /claims 1000000000000/],
    ['degrees by GeoTIFF keys', lasOf({ projection: geoKeys([1024, 2]) }), /in degrees/],
    ['degrees by WKT', lasOf({ projection: [2112, DEGREES] }), /in degrees/],
  ]) {
    it(`refuses ${what}`, () => assertRefused(read(content), 'map.las', cause));
  }
});

describeWithData('LAZ files', () => {
  const laz = () => readFileSync(dataPath('faults/laz-map/map.laz'));

  it("hold the points of their plain twin, and leave the process's errors alone", async () => {
    const hooks = process.listenerCount('uncaughtException');
    const twin = await readMap(dataPath('faults/las-map/clean.ply'));
    assertClose(absolutePoints(await read(laz(), 'map.laz')), absolutePoints(twin), 1e-3);
    assert.equal(process.listenerCount('uncaughtException'), hooks);
  });

  it('are refused when cut off, or when they claim more than they hold', async () => {
    await assertRefused(read(laz().subarray(0, 2000), 'map.laz'), 'map.laz', /cut off/);
    const boastful = laz();
    boastful.writeBigUInt64LE(10_000_000n, 247);
    await assertRefused(read(boastful, 'map.laz'), 'map.laz', /damaged/);
  });
});

describe("Autoware's map folder", () => {
  const tile = (x) => `${pcdText(xyzFields(), 1, 'ascii')}${x} 2 3\n`;
  const folderWith = (projector, files = {}) => dirname(saved({ 'map_projector_info.yaml': projector, ...files }));

  it('gives its tiles, or its one file, and no other cloud that lies in it', async () => {
    const tiled = folderWith('', { 'pointcloud_map.pcd/a.pcd': tile(1), 'pointcloud_map.pcd/b.pcd': tile(4) });
    assert.deepEqual(absolutePoints(await readMap(tiled)), [1, 2, 3, 4, 2, 3]);
    const whole = folderWith('', { 'pointcloud_map.pcd': tile(1), 'draft.pcd': tile(9) });
    assert.deepEqual(absolutePoints(await readMap(whole)), [1, 2, 3]);
    assert.equal(await readDatum(join(whole, 'draft.pcd')), undefined);
  });

  it('gives its datum to the point map in it', async () => {
    const folder = folderWith('projector_type: MGRS\nmgrs_grid: 54SUE', { 'pointcloud_map.pcd/a.pcd': tile(1) });
    assert.equal(await readDatum(join(folder, 'pointcloud_map.pcd/')), '54SUE');
  });

  it('gives its datum', async () => {
    const origin = 'map_origin:\n  latitude: 35.6762 # [deg]\n  longitude: 139.6503\n  altitude: 0.0';
    for (const [text, datum] of [
      ['projector_type: local', undefined],
      ['projector_type: MGRS\nvertical_datum: WGS84\nmgrs_grid: 54SUE', '54SUE'],
      [`projector_type: LocalCartesianUTM\n${origin}`, 'UTM 35.6762,139.6503'],
    ])
      assert.deepEqual(await readDatum(folderWith(text)), datum);
    for (const [text, cause] of [
      ['projector_type: UTM', /"UTM", not one of/],
      ['projector_type: MGRS', /mgrs_grid/],
      ['projector_type: TransverseMercator', /latitude and a longitude/],
    ])
      await assertRefused(readDatum(folderWith(text)), 'map_projector_info.yaml', cause);
  });
});
