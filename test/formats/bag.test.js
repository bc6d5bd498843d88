import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { openBag } from '../../dist/formats/bag/bag.js';
import { loadZstd } from '../../dist/formats/bag/compression.js';
import { inTimeOrder } from '../../dist/formats/bag/time-order.js';
import { encodeMessage } from '../../dist/formats/cdr.js';
import { assertRefused } from '../support/assertions.js';
import { cdrString, db3Of, entriesAt, mcapOf, readBag, ros1BagOf, STRING } from '../support/bag-fixtures.js';
import { saved, seeded } from '../support/environment.js';
import { bytesOf, packed } from '../support/format-fixtures.js';

const upTo = (count) => Array.from({ length: count }, (_, i) => i + 1);
const byTime = (entries) => entries.toSorted((a, b) => a.seconds - b.seconds);
const ENTRIES = entriesAt(upTo(40));
const SHUFFLED = entriesAt(upTo(40).map((i) => (i * 17) % 41));
const metadataOf = (...names) => `rosbag2_bagfile_information:\n  relative_file_paths: [${names.join(', ')}]\n`;
const snapshot = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]);

/** An lz4 frame of one block that is stored as it is. */
const lz4Frame = (bytes) =>
  bytesOf(Buffer.from('04224d18604082', 'hex'), packed('u4', 2 ** 31 + bytes.length), bytes, packed('u4', 0));
const LZ4 = { compressChunk: (bytes) => ({ compression: 'lz4', compressedData: lz4Frame(bytes) }) };

describe('bags', () => {
  let zstd;
  before(async () => (zstd = await loadZstd()));
  const compressChunk = (bytes) => ({ compression: 'zstd', compressedData: zstd.compress(bytes) });
  const encode = (text) => zstd.compress(cdrString(text));

  const containers = {
    MCAP: (entries) => mcapOf(entries),
    'MCAP with zstd chunks': (entries) => mcapOf(entries, { compressChunk }),
    'MCAP with lz4 chunks': (entries) => mcapOf(entries, LZ4),
    'MCAP with no chunks': (entries) => mcapOf(entries, { useChunks: false }),
    'MCAP with no chunk index': (entries) => mcapOf(entries, { useChunkIndex: false }),
    'MCAP with no statistics': (entries) => mcapOf(entries, { useStatistics: false }),
    'MCAP with no schemas in its summary': (entries) => mcapOf(entries, { repeatSchemas: false }),
    'MCAP with compressed messages': (entries) => mcapOf(entries, { encode }),
    'MCAP compressed as a file': async (entries) => zstd.compress(await mcapOf(entries)),
    'a ROS 1 bag': ros1BagOf,
    db3: (entries) => db3Of(entries).db3,
    'db3 with compressed messages': (entries) => db3Of(entries, { encode }).db3,
    'db3 compressed as a file': (entries) => zstd.compress(db3Of(entries).db3),
  };
  for (const [container, make] of Object.entries(containers)) {
    it(`reads ${container} in order of time`, async () => {
      const { topics, entries, warnings } = await readBag(saved({ bag: await make(SHUFFLED) }));
      assert.deepEqual(
        topics,
        ['/a', '/b'].map((name) => ({ name, type: STRING, count: 20 })),
      );
      assert.deepEqual([entries, warnings], [byTime(SHUFFLED), []]);
    });
  }

  it('reads compressed messages of any size', async () => {
    const entries = [10, 300, 70000, 3e6].map((length, i) => entriesAt([i], length)[0]);
    assert.deepEqual((await readBag(saved({ bag: await mcapOf(entries, { encode }) }))).entries, entries);
  });

  it('keeps the recorded order among equal times, across the blocks of a db3', async () => {
    const entries = entriesAt(upTo(2100).map((i) => Math.floor(i / 700)));
    assert.deepEqual((await readBag(saved({ bag: db3Of(entries).db3 }))).entries, entries);
  });

  it('gives only the topics asked for, from the start each time, to several readers at once', async () => {
    const bag = await openBag(saved({ bag: await mcapOf(ENTRIES) }), { log: console });
    const readers = [['/a'], ['/b', '/absent'], ['/a']].map((names) => bag.messages(names)[Symbol.asyncIterator]());
    const times = [];
    for (const reader of [...readers, ...readers]) times.push((await reader.next()).value.logSeconds);
    await bag.close();
    assert.deepEqual(times, [1, 2, 1, 3, 4, 3]);
  });

  it('merges any blocks as a sort would, loading none before it is due', async () => {
    const property = fc.asyncProperty(fc.array(fc.array(fc.nat(50), { minLength: 1 })), async (lists) => {
      const merged = [];
      const blocks = lists.map((times) => ({
        startSeconds: Math.min(...times),
        async load() {
          assert.ok(merged.length >= lists.flat().filter((time) => time < this.startSeconds).length);
          return times.map((logSeconds) => ({ logSeconds }));
        },
      }));
      for await (const run of inTimeOrder(blocks)) merged.push(...run.map(({ logSeconds }) => logSeconds));
      assert.deepEqual(
        merged,
        lists.flat().sort((a, b) => a - b),
      );
    });
    await fc.assert(property, seeded());
  });

  describe('in a folder', () => {
    let parts;
    before(async () => {
      parts = { 'run_2.mcap': await mcapOf(ENTRIES.slice(0, 20)), 'run_10.mcap': await mcapOf(ENTRIES.slice(20)) };
    });

    it('reads the files that metadata.yaml lists, given the folder or that file', async () => {
      const path = saved({ 'metadata.yaml': metadataOf('run/run_2.mcap', 'run_10.mcap'), ...parts, 'other.mcap': 'x' });
      for (const given of [path, dirname(path)]) {
        const { entries, files, warnings } = await readBag(given);
        assert.deepEqual([entries, warnings], [ENTRIES, []]);
        assert.deepEqual(files, [...Object.keys(parts).map((name) => join(dirname(path), name)), path]);
      }
    });

    const mishaps = [
      ['no metadata.yaml', {}, /no metadata.yaml/],
      ['an empty metadata.yaml', { 'metadata.yaml': '' }, /not a bag's metadata/],
      ['renamed files', { 'metadata.yaml': metadataOf('old_0.mcap') }, /missing: old_0.mcap/],
      ['a missing file', { 'metadata.yaml': metadataOf('run_0.mcap', 'run_2.mcap', 'run_10.mcap') }, /missing: run_0/],
      ['an empty last file', { 'run_11.mcap': '' }, /run_11.mcap: is empty/],
      ['a file that was being compressed', { 'run_10.mcap.zstd': 'x' }, /no metadata.yaml/],
    ];
    for (const [mishap, files, warning] of mishaps) {
      it(`reads what there is with ${mishap}, and says so`, async () => {
        const { entries, warnings } = await readBag(dirname(saved({ ...parts, ...files })));
        assert.deepEqual(entries, ENTRIES);
        assert.match(warnings.at(-1), warning);
      });
    }

    it('will not mix recordings, and names a folder or metadata with none', async () => {
      const folder = dirname(saved({ ...parts, 'other.mcap': 'x' }));
      await assertRefused(readBag(folder), folder, /several recordings/);
      await assertRefused(readBag(dirname(saved({ 'notes.txt': '' }))), 'case-', /holds no .mcap/);
      await assertRefused(readBag(saved({ 'metadata.yaml': metadataOf('a.db3') })), 'metadata.yaml', /missing: a.db3/);
      await assertRefused(readBag(join(folder, 'metadata.yaml')), 'metadata.yaml', /no such file/);
    });
  });

  describe('after a crash', () => {
    const LONG = entriesAt(upTo(12), 5000);
    const cuttable = [
      ...['MCAP', 'MCAP with zstd chunks', 'MCAP with no chunks'].map((name) => [name, containers[name], ENTRIES]),
      ['db3', containers.db3, LONG],
      ['a ROS 1 bag', (entries) => ros1BagOf(entries, { crash: true }), ENTRIES],
    ];
    for (const [container, make, all] of cuttable) {
      it(`gives the whole messages of ${container} cut anywhere, and says so`, async () => {
        const bytes = await make(all);
        let count = 0;
        for (const length of upTo(40).map((i) => Math.floor((i * bytes.length) / 40) - 40)) {
          const path = saved({ bag: bytes.subarray(0, length) });
          const read = await readBag(path).catch((error) => (count > 0 ? Promise.reject(error) : undefined));
          if (!read) {
            await assertRefused(readBag(path), path, /is cut off/);
            continue;
          }
          assert.ok(read.entries.length >= Math.max(1, count));
          count = read.entries.length;
          assert.deepEqual(read.entries, all.slice(0, count));
          assert.deepEqual(read.warnings, [`${path}: is cut off; reading the ${count} messages that are whole`]);
        }
        assert.ok(count >= 0.75 * all.length, `${count} messages`);
      });
    }

    it('stops where a power cut left zeros', async () => {
      const bytes = await mcapOf(ENTRIES, { useChunks: false });
      const { entries, warnings } = await readBag(saved({ bag: bytes.fill(0, bytes.indexOf('21:20') + 10) }));
      assert.deepEqual(entries, ENTRIES.slice(0, 20));
      assert.match(warnings[0], /is cut off/);
    });

    it("reads a db3's write-ahead log without touching the folder", async () => {
      const { db3, wal } = db3Of(ENTRIES, { crash: true });
      const path = saved({ 'run_0.db3': db3, 'run_0.db3-wal': wal });
      const before = snapshot(dirname(path));
      const bag = await openBag(path, { log: console });
      assert.deepEqual(snapshot(dirname(path)), before);
      await bag.close();
      assert.deepEqual((await readBag(path)).entries, ENTRIES);
      assert.deepEqual(snapshot(dirname(path)), before);
    });

    const damage = [
      ['fails its checksum', {}, (bytes, at) => (bytes[at] ^= 1)],
      ['cannot be decompressed', LZ4, (bytes, at) => (bytes[bytes.lastIndexOf('04224d18', at, 'hex') + 8] ^= 0x40)],
    ];
    for (const [what, options, spoil] of damage) {
      it(`passes over a chunk that ${what}, and says so`, async () => {
        const bytes = await mcapOf(ENTRIES, { ...options, chunkSize: 1 });
        spoil(bytes, bytes.indexOf('21:20'));
        const { entries, warnings } = await readBag(saved({ bag: bytes }));
        assert.deepEqual(entries, ENTRIES.toSpliced(20, 1));
        assert.match(warnings.join('\n'), /^.*is damaged.*$/);
      });
    }

    it('passes over messages that cannot be decoded, unless all are so', async () => {
      const cutIf = (pattern) => ({
        encode: (text) => cdrString(text).subarray(0, pattern.test(text) ? 6 : undefined),
      });
      const { entries, warnings } = await readBag(saved({ bag: await mcapOf(ENTRIES, cutIf(/^[13]:/)) }));
      assert.deepEqual([entries.length, warnings.length], [38, 1]);
      await assertRefused(readBag(saved({ bag: await mcapOf(ENTRIES, cutIf(/./)) })), 'bag', /damaged messages/);
    });
  });

  it('refuses a bag with one chunk over the limit, with or without its index', async () => {
    const entries = [...ENTRIES, ...entriesAt([99], 40_000)];
    const compressChunk = (compressedData) => ({
      compression: compressedData.length > 40_000 ? 'zstd' : '',
      compressedData,
    });
    const bytes = await mcapOf(entries, { compressChunk });
    // A chunk's unpacked size comes before its checksum and the length of its compression's name.
    bytes.writeUInt32LE(2 ** 30 + 1, bytes.indexOf('zstd') - 16);
    for (const bag of [bytes, bytes.subarray(0, -1)])
      await assertRefused(readBag(saved({ bag })), 'bag', /1073741825 bytes, over the limit of 1 GB/);
  });

  it('refuses a list of too many points by its count, before it is decoded', async () => {
    const type = 'sensor_msgs/msg/PointCloud';
    const empty = encodeMessage(type, {
      header: { stamp: { sec: 1, nanosec: 0 }, frame_id: '' },
      points: [],
      channels: [],
    });
    const bytes = Buffer.concat([empty], 12 * 4e6 + 100);
    bytes.writeUInt32LE(4e6 + 1, empty.length - 8);
    const bag = saved({ bag: await mcapOf(entriesAt([1]), { type, encode: () => bytes }) });
    await assertRefused(readBag(bag), 'bag', /\/a has 4000001 points, over the limit of 4 million/);
  });

  it('names a file that is missing, empty or of another kind, and a topic that it cannot decode', async () => {
    await assertRefused(readBag('/no/such.mcap'), '/no/such.mcap', /no such file/);
    await assertRefused(readBag(saved({ 'a.mcap': '' })), 'a.mcap', /is empty/);
    await assertRefused(readBag(saved({ 'a.db3': 'P5 1 1 255 x' })), 'a.db3', /is not a bag/);
    await assertRefused(readBag(saved({ 'map.yaml': 'image: a.pgm' })), 'map.yaml', /not a bag's metadata/);
    const custom = saved({ 'a.mcap': await mcapOf(ENTRIES, { type: 'my_msgs/msg/Scan' }) });
    await assertRefused(readBag(custom), 'a.mcap', /"\/a" cannot be read: my_msgs\/msg\/Scan/);
  });
});
