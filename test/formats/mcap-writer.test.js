import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse as parseDefinition } from '@foxglove/rosmsg';
import { MessageReader } from '@foxglove/rosmsg2-serialization';
import { McapIndexedReader, TempBuffer } from '@mcap/core';
import { parse as parseYaml } from 'yaml';
import { loadZstd } from '../../dist/formats/bag/compression.js';
import { createBag } from '../../dist/formats/bag/mcap-writer.js';
import { decodeMessage, encodeMessage } from '../../dist/formats/cdr.js';
import { toTransformMessage } from '../../dist/formats/conversions.js';
import { encodePointCloud2 } from '../../dist/formats/point-cloud2.js';
import { IDENTITY } from '../../dist/geometry/pose.js';
import { cdrString, readBag, STRING } from '../support/bag-fixtures.js';
import { saved, scratchFolder } from '../support/environment.js';

const header = { stamp: { sec: 1700000000, nanosec: 5 }, frame_id: 'entrepôt' };
const tf = { transforms: [{ header, child_frame_id: 'lidar', transform: toTransformMessage(IDENTITY) }] };
const cloud = encodePointCloud2(
  header,
  Float32Array.from({ length: 150000 }, (_, i) => i % 1000),
);
const WRITES = [
  ['/tf_static', 'tf2_msgs/msg/TFMessage', 0, tf, { latched: true }],
  ...[1, 2, 3].map((i) => ['/points', 'sensor_msgs/msg/PointCloud2', 1700000000 + i / 4, cloud]),
  ['/clock', 'rosgraph_msgs/msg/Clock', 1700000001, { clock: header.stamp }],
];

async function written({ waiting = true } = {}) {
  const path = join(scratchFolder(), 'run.mcap');
  const bag = await createBag(path);
  for (const write of WRITES) {
    const done = bag.write(...write);
    if (waiting) await done;
  }
  await bag.finish();
  return path;
}

describe('the MCAP writer', () => {
  it("writes what MCAP's own reader decodes from the embedded definitions, with QoS for playing", async () => {
    const zstd = await loadZstd();
    const reader = await McapIndexedReader.Initialize({
      readable: new TempBuffer(readFileSync(await written())),
      decompressHandlers: { zstd: (bytes, size) => zstd.decompress(bytes, Number(size)) },
    });
    assert.equal(reader.header.profile, 'ros2');
    assert.deepEqual([...reader.channelsById.keys()], [1, 2, 3]);
    assert.deepEqual(
      reader.chunkIndexes.map(({ compression }) => compression),
      ['zstd', 'zstd'],
    );
    const found = [];
    for await (const { channelId, logTime, data } of reader.readMessages({ validateCrcs: true })) {
      const { topic, schemaId, metadata } = reader.channelsById.get(channelId);
      const schema = reader.schemasById.get(schemaId);
      const definitions = parseDefinition(Buffer.from(schema.data).toString(), { ros2: true });
      const message = new MessageReader(definitions).readMessage(new Uint8Array(data));
      const latched = parseYaml(metadata.get('offered_qos_profiles'))[0].durability === 1;
      found.push([topic, schema.name, Number(logTime / 1000n) / 1e6, message, ...(latched ? [{ latched }] : [])]);
    }
    assert.deepEqual(found, WRITES);
  });

  it('writes what openBag reads', async () => {
    const { messages } = await readBag(
      await written(),
      WRITES.map(([topic]) => topic),
    );
    assert.deepEqual(
      messages.map(({ message }) => message),
      WRITES.map((write) => write[3]),
    );
  });

  it('gives the same bytes each time, whether or not the caller waits', async () => {
    assert.ok(readFileSync(await written()).equals(readFileSync(await written({ waiting: false }))));
  });

  it('leaves the old file until it has finished, and nothing new when aborted', async () => {
    const path = saved({ 'run.mcap': 'old' });
    const bag = await createBag(path);
    for (const write of WRITES) await bag.write(...write);
    await assert.rejects(bag.write('/a', STRING, -1, { data: '' }), /cannot hold the time -1/);
    assert.equal(readFileSync(path, 'utf8'), 'old');
    await bag.abort();
    assert.deepEqual(readdirSync(dirname(path)), ['run.mcap']);
  });
});

describe('CDR', () => {
  it('keeps text outside ASCII whole', () => {
    const data = '5° à 倉庫 🤖 ';
    assert.deepEqual(Buffer.from(encodeMessage(STRING, { data })), cdrString(data));
    assert.deepEqual(decodeMessage(STRING, cdrString(data)), { data });
  });
});
