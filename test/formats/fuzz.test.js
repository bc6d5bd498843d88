import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { encode as encodePng } from 'fast-png';
import { loadZstd } from '../../dist/formats/bag/compression.js';
import { decodeMessage, encodeMessage } from '../../dist/formats/cdr.js';
import { readCloud } from '../../dist/formats/cloud-file.js';
import { decodeLaserScan } from '../../dist/formats/laser-scan.js';
import { readMap } from '../../dist/formats/map-file.js';
import { decodePointCloud2, encodePointCloud2 } from '../../dist/formats/point-cloud2.js';
import { readTum } from '../../dist/formats/tum.js';
import { Random } from '../../dist/geometry/random.js';
import { cdrString, db3Of, entriesAt, mcapOf, readBag, ros1BagOf } from '../support/bag-fixtures.js';
import { saved } from '../support/environment.js';
import { bmpOf, bytesOf, mapYaml, packed, pcdText, xyzFields } from '../support/format-fixtures.js';

const ROUNDS = Number(process.env.SCANLOCK_FUZZ_ROUNDS ?? 120);
const WORDS = [
  '0',
  '-1',
  '1e9',
  '99999999999',
  '4294967295',
  'nan',
  '#',
  '\n',
  ' ',
  '[',
  '{',
  '*a',
  ': ',
  'constructor',
];

/** A few of the things that disks, editors and crashes do. */
function mutated(original, random) {
  const below = (count) => Math.floor(random.uniform(0, count));
  let bytes = Buffer.from(original);
  for (let edits = 1 + below(3); edits > 0; edits--) {
    const at = below(bytes.length);
    const splice = (removed, added) => bytesOf(bytes.subarray(0, at), added, bytes.subarray(at + removed));
    bytes = [
      () => splice(1, packed('u1', below(256))),
      () => splice(1, packed('u1', bytes[at] ^ (1 << below(8)))),
      () => splice(4, packed('u4', [0, 2 ** 29, 2 ** 31 - 1, 2 ** 32 - 1][below(4)])),
      () => splice(below(4), WORDS[below(WORDS.length)]),
      () => splice(below(16), ''),
      () => splice(bytes.length, ''),
    ][below(6)]();
  }
  return bytes;
}

const isFinite = (points) => assert.ok(points.every(Number.isFinite));
const checkCloud = async (path) => isFinite((await readCloud(path)).points);
const checkTum = async (path) => isFinite((await readTum(path)).flatMap(({ pose }) => Object.values(pose).flat()));
async function checkMap(path) {
  const { width, height, cells } = await readMap(join(dirname(path), 'map.yaml'));
  assert.ok(cells.length === width * height && cells.every((cell) => cell >= -1 && cell <= 100));
}

const PGM = 'P2 # a\n3 2 255\n0 254 205\n1 2 3\n';
const ENTRIES = entriesAt([3, 1, 2, 5, 4, 6]);
const FLOATS = [1, 2, 3, 4, 5, 6].map((value) => packed('f4', value));
const image = (content) => ({ 'map.img': content, 'map.yaml': mapYaml() });
const ply = (format) =>
  `ply\nformat ${format} 1.0\nelement face 1\nproperty list uchar uchar v\nelement vertex 2\nproperty float x\nproperty float y\nproperty float z\nend_header\n`;

describe('fuzzed files', () => {
  let zstd;
  before(async () => (zstd = await loadZstd()));
  const compressChunk = (bytes) => ({ compression: 'zstd', compressedData: zstd.compress(bytes) });
  const lzf = Buffer.from([3, 0, 0, 128, 63, 0xe0, 11, 3]);

  // The first file of each set is the one that is spoilt.
  const kinds = {
    'map YAML': [
      checkMap,
      () => ({ 'map.yaml': mapYaml({ mode: 'scale', negate: 0, free_thresh: 0.2 }), 'map.img': PGM }),
    ],
    'ASCII PGM': [checkMap, () => image(PGM)],
    'binary PGM': [checkMap, () => image('P5 3 1 300\n\0a\0b\0c')],
    PNG: [checkMap, () => image(encodePng({ width: 2, height: 2, channels: 1, data: Uint8Array.of(0, 9, 205, 254) }))],
    BMP: [checkMap, () => image(bmpOf([[0, 205, 254]]))],
    'ASCII PCD': [checkCloud, () => ({ a: `${pcdText(xyzFields(), 2, 'ascii')}1 2 3\n4 5 6\n` })],
    'binary PCD': [checkCloud, () => ({ a: bytesOf(pcdText(xyzFields(), 2, 'binary'), FLOATS) })],
    'compressed PCD': [
      checkCloud,
      () => ({ a: bytesOf(pcdText(xyzFields(), 2, 'binary_compressed'), packed('u4', 8), packed('u4', 24), lzf) }),
    ],
    'ASCII PLY': [checkCloud, () => ({ a: `${ply('ascii')}1 0\n1 2 3\n4 5 6\n` })],
    'binary PLY': [checkCloud, () => ({ a: bytesOf(ply('binary_little_endian'), '\x01\0', FLOATS) })],
    TUM: [checkTum, () => ({ a: '# t x y z qx qy qz qw\n1.5 1 2 3 0 0 0 1\n2,1,2,3,0,0,1,0\n' })],
    MCAP: [readBag, async () => ({ a: await mcapOf(ENTRIES, { compressChunk }) })],
    'MCAP with no chunks': [readBag, async () => ({ a: await mcapOf(ENTRIES, { useChunks: false }) })],
    'MCAP with compressed messages': [
      readBag,
      async () => ({
        a: await mcapOf(ENTRIES, { useChunks: false, encode: (text) => zstd.compress(cdrString(text)) }),
      }),
    ],
    'a compressed file': [readBag, async () => ({ a: zstd.compress(await mcapOf(ENTRIES)) })],
    db3: [readBag, () => ({ a: db3Of(entriesAt([1, 2, 3, 4], 900)).db3 })],
    'ROS 1 bag': [readBag, () => ({ a: ros1BagOf(ENTRIES) })],
    'a crashed ROS 1 bag': [readBag, () => ({ a: ros1BagOf(ENTRIES, { crash: true }) })],
    'metadata.yaml': [
      readBag,
      async () => ({
        'a.yaml': 'rosbag2_bagfile_information:\n  relative_file_paths:\n  - a.mcap\n',
        'a.mcap': await mcapOf(ENTRIES),
      }),
    ],
  };
  for (const [kind, [check, make]] of Object.entries(kinds)) {
    it(`${kind} is read, or refused in one line of our own`, async () => {
      const files = await make();
      const [path, random] = [saved(files), new Random(kind.length)];
      await check(path);
      let refusals = 0;
      for (let round = 0; round < ROUNDS; round++) {
        writeFileSync(path, mutated(Object.values(files)[0], random));
        await check(path).catch((error) => {
          refusals++;
          assert.ok(error.message.startsWith(dirname(path)) && !error.message.includes('\n'), error.stack);
          // A reader puts the file's name before any error, so look at what was first thrown.
          for (let cause = error; cause; cause = cause.cause) {
            assert.ok(cause.name === 'InputError' || cause.syscall, cause.stack);
          }
        });
      }
      assert.ok(refusals > 0);
    });
  }
});

describe('fuzzed messages', () => {
  const header = { stamp: { sec: 1, nanosec: 0 }, frame_id: '' };
  const cloud = encodePointCloud2(header, Float32Array.of(1, 2, 3, 4, 5, 6));
  cloud.fields.push({ name: 't', offset: 8, datatype: 6, count: 1 });
  const scan = { header, angle_increment: 0.1, time_increment: 0.01, range_max: 9, ranges: [1, 2, 3] };
  const kinds = [
    ['sensor_msgs/msg/PointCloud2', cloud, decodePointCloud2],
    ['sensor_msgs/msg/LaserScan', scan, decodeLaserScan],
  ];
  for (const [type, original, decode] of kinds) {
    it(`a ${type} gives finite points and times, or an InputError`, () => {
      const random = new Random(1);
      let decoded = 0;
      for (let round = 0; round < 20 * ROUNDS; round++) {
        let message;
        try {
          message = decodeMessage(type, new Uint8Array(mutated(encodeMessage(type, original), random)));
          const { points, offsetSeconds = [] } = decode(message);
          isFinite([...points, ...offsetSeconds]);
          decoded++;
        } catch (error) {
          if (message && error.name !== 'InputError') throw error;
        }
      }
      assert.ok(decoded > ROUNDS);
    });
  }
});
