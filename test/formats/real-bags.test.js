import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { toSeconds } from '../../dist/formats/messages.js';
import { assertClose } from '../support/assertions.js';
import { readBag } from '../support/bag-fixtures.js';
import { dataPath, describeWithData, saved } from '../support/environment.js';

const STANDARD = /^(std_msgs|sensor_msgs|nav_msgs|tf2_msgs|geometry_msgs|rosgraph_msgs|rcl_interfaces)\//;

/** Reads every topic of a standard type, and checks the messages against the bag's own counts. */
async function readWhole(path) {
  const topics = (await readBag(path, [])).topics.filter(({ type }) => STANDARD.test(type));
  const bag = await readBag(
    path,
    topics.map(({ name }) => name),
  );
  for (const { name, count } of topics) assert.equal(bag.messages.filter(({ topic }) => topic === name).length, count);
  assert.ok(bag.messages.length > 0);
  assert.ok(bag.messages.every(({ logSeconds }, i) => i === 0 || logSeconds >= bag.messages[i - 1].logSeconds));
  return bag;
}

describeWithData('bags as their owners saved them', () => {
  const containers = ['db3_zstd', 'mcap_zstd', 'rosbag2-split-mcap', 'rosbag2-talker-db3', 'rosbag2-talker-mcap'];
  const folders = [
    ...containers.map((name) => `containers/${name}`),
    'jazzy-turtlebot3',
    'turtlebot4/macfirst_floor_take_2',
  ];
  for (const folder of folders) {
    it(`reads what rosbag2 counted in ${folder}`, async () => {
      const { topics, warnings } = await readWhole(dataPath('bags', folder));
      const metadata = parse(readFileSync(dataPath('bags', folder, 'metadata.yaml'), 'utf8'));
      const counted = metadata.rosbag2_bagfile_information.topics_with_message_count.map(
        ({ topic_metadata: { name, type }, message_count: count }) => ({ name, type, count }),
      );
      const inUse = (list) => new Set(list.filter(({ count }) => count > 0));
      assert.deepEqual([inUse(topics), warnings], [inUse(counted), []]);
    });
  }

  for (const name of ['husky-imu/test1.bag', 'containers/example-lz4.bag', 'ouster-os1/test.mcap']) {
    it(`gives the ROS 1 messages of ${name} in ROS 2's shape`, async () => {
      const { messages, warnings } = await readWhole(dataPath('bags', name));
      const stamps = messages.flatMap(({ message }) => (message.transforms?.[0] ?? message).header?.stamp ?? []);
      assert.ok(stamps.length > 0 && stamps.every((stamp) => Number.isFinite(toSeconds(stamp))));
      assert.deepEqual(warnings, []);
    });
  }

  it("finds gravity on the Husky IMU's y axis, in as much of its bag as survives a cut", async () => {
    const bytes = readFileSync(dataPath('bags/husky-imu/test1.bag'));
    const { messages, warnings } = await readBag(saved({ 'cut.bag': bytes.subarray(0, 300000) }), ['/imu/data']);
    const meanY = messages.reduce((sum, { message }) => sum + message.linear_acceleration.y, 0) / messages.length;
    assertClose(meanY, 9.8, 0.3);
    assert.match(warnings[0], /is cut off/);
  });
});
