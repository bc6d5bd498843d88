import assert from 'node:assert/strict';
import { dirname, join } from 'node:path';
import { readCloud } from '../../dist/formats/cloud-file.js';
import { readMap, writeMap } from '../../dist/formats/map-file.js';
import { Random } from '../../dist/geometry/random.js';
import { assertClose, assertRefused } from '../support/assertions.js';
import { dataPath, describeWithData, saved, scratchFolder } from '../support/environment.js';
import { absolutePoints, bytesOf, packed, pcdText, xyzFields } from '../support/format-fixtures.js';

const POINTS = [
  [1, -2, 3],
  [40, 50, -60],
];
const TEXT = POINTS.map((point) => `${point.join(' ')}\n`).join('');

const pack = (type, values, littleEndian) => values.flat().map((value) => packed(type, value, littleEndian));
const pointsIn = async (content) => absolutePoints(await readCloud(saved({ cloud: content })));
const binaryPcd = (points, type) => bytesOf(pcdText(xyzFields(type), points.length, 'binary'), pack(type, points));
const ply = (format, ...lines) => ['ply', `format ${format} 1.0`, ...lines.flat(), 'end_header\n'].join('\n');
const vertices = (type, count = 2) => [
  `element vertex ${count}`,
  ...['x', 'y', 'z'].map((axis) => `property ${type} ${axis}`),
];
const FACES = ['element face 1', 'property list uchar int vertex_indices'];
const FACE = [packed('u1', 2), pack('i4', [0, 1])];

/** Each field's values in turn, as one LZF run of literals. */
function compressedPcd(fields, plainBytes = 24) {
  const values = pack(
    'f4',
    [0, 1, 2].map((axis) => POINTS.map((point) => point[axis])),
  );
  return bytesOf(pcdText(fields, 2, 'binary_compressed'), pack('u4', [25, plainBytes]), packed('u1', 23), values);
}

describe('cloud files', () => {
  const dialects = {
    'ASCII PCD': pcdText(xyzFields(), 2, 'ascii') + TEXT,
    'ASCII PCD from Windows': `\ufeff${pcdText(xyzFields(), 2, 'ascii')}${TEXT}`.replaceAll('\n', '\r\n').trimEnd(),
    'ASCII PCD with NaN, blank lines and tabs': `${pcdText(xyzFields(), 3, 'ascii')}1\t-2 3e0\n\nnan -nan NaN\n +40 50 -60 \n\n`,
    'ASCII PCD with a field of several values first': `${pcdText([['h', 'f4', 2], ...xyzFields()], 2, 'ascii')}9 9 1 -2 3\n9 9 40 50 -60`,
    'binary PCD of doubles': binaryPcd(POINTS, 'f8'),
    'binary PCD of shorts': binaryPcd(POINTS, 'i2'),
    'binary PCD with padding and reordered upper-case fields': bytesOf(
      pcdText([['_', 'u1', 3], ...['Z', 'Y', 'X'].map((name) => [name, 'f4'])], 2, 'binary'),
      POINTS.map((point) => ['pad', pack('f4', point.toReversed())]),
      Buffer.alloc(100),
    ),
    'compressed PCD': compressedPcd(xyzFields()),
    'compressed PCD that lists padding it does not store': compressedPcd([['_', 'u1', 4], ...xyzFields()]),
    'ASCII PLY with faces': `${ply('ascii', 'comment a b', vertices('float'), FACES)}${TEXT}2 0 1\n`,
    'ASCII PLY with faces first': `${ply('ascii', FACES, vertices('float'))}2 0 1\n${TEXT}`,
    'big-endian PLY': bytesOf(ply('binary_big_endian', vertices('float64')), pack('f8', POINTS, false)),
    'binary PLY with a CRLF header': bytesOf(
      ply('binary_little_endian', vertices('int')).replaceAll('\n', '\r\n'),
      pack('i4', POINTS),
    ),
    'binary PLY with faces first': bytesOf(
      ply('binary_little_endian', FACES, vertices('float')),
      FACE,
      pack('f4', POINTS),
    ),
    'binary PLY with a list in each vertex': bytesOf(
      ply('binary_little_endian', vertices('float'), FACES[1]),
      POINTS.map((point) => [pack('f4', point), FACE]),
    ),
  };
  for (const [dialect, content] of Object.entries(dialects)) {
    it(`reads ${dialect}`, async () => assert.deepEqual(await pointsIn(content), POINTS.flat()));
  }

  const random = new Random(5);
  const utm = Array.from({ length: 12000 }, () => [5e5, 4.6e6, 100].map((metres) => metres + random.uniform(0, 2000)));

  it('keeps UTM coordinates to a quarter of a millimetre, as text or binary, whatever strays come first', async () => {
    const strays = [...Array(5000).fill([0, 0, 0]), [-9e6, 0, 1]];
    const all = [...strays, ...utm];
    const text = pcdText(xyzFields('f8'), all.length, 'ascii') + all.map((point) => point.join(' ')).join('\n');
    for (const content of [text, binaryPcd(all, 'f8')]) {
      const points = await pointsIn(content);
      assertClose(points.slice(0, 3), [0, 0, 0], 0);
      assertClose(points.slice(3 * strays.length), utm.flat(), 2.5e-4);
    }
  });

  it('joins a folder of tiles about one origin, and passes over other files', async () => {
    const tiles = {
      'b.PLY': bytesOf(ply('binary_little_endian', vertices('double', 7)), pack('f8', utm.slice(5, 12))),
      'a.pcd': binaryPcd(utm.slice(0, 5), 'f8'),
      'empty.pcd': binaryPcd([], 'f4'),
      '._a.pcd': 'left by macOS',
      'metadata.yaml': 'x_resolution: 20',
    };
    const map = await readMap(dirname(saved(tiles)));
    assert.equal(map.kind, 'points');
    assertClose(absolutePoints(map), utm.slice(0, 12).flat(), 1e-4);
  });

  it('reads back the point maps that it wrote', async () => {
    for (const origin of [
      [0, 0, 0],
      [500000.25, 4600000, 10],
    ]) {
      const map = {
        kind: 'points',
        origin,
        points: Float32Array.from({ length: 210000 }, () => random.uniform(-50, 50)),
      };
      const path = join(scratchFolder(), 'map.pcd');
      await writeMap(path, map);
      assertClose(absolutePoints(await readMap(path)), absolutePoints(map), 1e-5);
    }
  });

  const refusals = [
    ['an empty file', '', /is empty/],
    ['another kind of file', 'solid cube\n', /not a PCD, PLY, LAS or LAZ/],
    ['a cut-off header', pcdText(xyzFields(), 2, 'ascii').slice(0, 50), /cut off in its header/],
    ['cut-off binary points', binaryPcd(POINTS, 'f4').subarray(0, -1), /claims 2 points/],
    ['too few lines', pcdText(xyzFields(), 3, 'ascii') + TEXT, /claims 3 points but holds 2/],
    ['too many lines', pcdText(xyzFields(), 1, 'ascii') + TEXT, /line 13 is a point beyond the 1/],
    ['a short line', `${pcdText(xyzFields(), 1, 'ascii')}1.000 2.000`, /line 12 has 2 values/],
    ['decimal commas', `${pcdText(xyzFields(), 1, 'ascii')}1,5 2 3`, /line 12: "1,5" is not a number/],
    ['a cloud with no z', pcdText(xyzFields().slice(0, 2), 0, 'binary'), /no field z/],
    ['a PCD that claims a trillion points', pcdText(xyzFields(), 1e12, 'ascii') + TEXT, /claims 1000000000000/],
    ['a PLY that claims a trillion points', ply('binary_big_endian', vertices('float', 1e12)), /claims 1000000000000/],
    ['compressed data of the wrong size', compressedPcd(xyzFields(), 4e9), /cannot hold/],
    [
      'damaged compressed data',
      bytesOf(compressedPcd(xyzFields()).subarray(0, -25), Buffer.alloc(25, 0xff)),
      /damaged/,
    ],
  ];
  for (const [what, content, cause] of refusals) {
    it(`refuses ${what}`, () => assertRefused(readCloud(saved({ 'a.pcd': content })), 'a.pcd', cause));
  }

  it('names the bad tile, or the folder if it has none', async () => {
    await assertRefused(readMap(dirname(saved({ 'a.pcd': binaryPcd(POINTS, 'f4'), 'b.pcd': 'x' }))), 'b.pcd');
    const folder = scratchFolder();
    await assertRefused(readMap(folder), folder, /no .pcd, .ply, .las or .laz/);
  });
});

describeWithData('cloud files as their owners saved them', () => {
  // The count, mean and last of the finite points, as NumPy and liblzf read them.
  const clouds = {
    'pcl/bun0.pcd': [397, [-0.02908, 0.10265, 0.0273], [-0.07793, 0.17516, -0.0444]],
    'pcl/bunny.pcd': [397, [-0.02908, 0.10265, 0.0273], [-0.07793, 0.17516, -0.0444]],
    'pcl/car6.pcd': [10031, [-37.39373, -64.56174, -6.29599], [-39.51, -65.47, -6.95]],
    'pcl/colored_cloud.pcd': [1000, [-0.21851, -0.51378, 1.2101], [0.27129, -0.38607, 0.913]],
    'pcl/cturtle.pcd': [167198, [-0.0247, -0.0012, 1.81025], [1.41972, -0.09269, 1.40563]],
    'pcl/cube.ply': [24, [0.0, 0.0, 0.0], [1.0, -1.0, 1.0]],
    'pcl/lamppost.pcd': [1771, [-10.10416, 0.074, -2.14475], [-9.82812, 0.0625, -5.421]],
    'pcl/milk.pcd': [13704, [-0.05621, -0.13675, 0.77423], [0.01381, -0.18821, 0.763]],
    'pcl/table_scene_mug_stereo_textured.pcd': [209280, [0.09523, -0.0469, 1.26473], [0.22537, 0.17904, 0.70292]],
    'pdal/autzen-utm.pcd': [1065, [494494.66351, 4878134.83123, 132.313], [494490.24, 4878741.67, 129.21]],
    'pdal/text_extradim.ply': [1, [-2.64944, -13.0955, 0.0064], [-2.64944, -13.0955, 0.0064]],
    'pypcd4/ascii_multi_count.pcd': [8, [0.5, 0.5, 0.5], [1.0, 1.0, 1.0]],
    'pypcd4/ascii_organized.pcd': [8, [0.5, 0.5, 0.5], [1.0, 1.0, 1.0]],
    'pypcd4/binary_compressed_organized.pcd': [8, [0.5, 0.5, 0.5], [1.0, 1.0, 1.0]],
    'scan-pair/source.ply': [69792, [0.27328, -1.08599, -0.6203], [-0.00409, 1.80425, 0.33994]],
    'scan-pair/target.ply': [69088, [0.32308, -0.978, -0.62872], [-0.00437, 1.92611, 0.3629]],
    'threejs/dolphins_be.ply': [855, [-76.68833, 0.0, 133.75165], [335.43201, 21.59, -50.4412]],
  };
  for (const [name, [count, mean, last]] of Object.entries(clouds)) {
    it(`reads ${name}`, async () => {
      const points = absolutePoints(await readCloud(dataPath('clouds', name)));
      const sums = [0, 0, 0];
      points.forEach((value, i) => (sums[i % 3] += value));
      assert.equal(points.length, 3 * count);
      assertClose(
        sums.map((sum) => sum / count),
        mean,
        2e-5,
        'mean',
      );
      assertClose(points.slice(-3), last, 1e-4, 'last point');
    });
  }
});
