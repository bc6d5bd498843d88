// LiDAR messages other than LaserScan and PointCloud2, from bytes laid out by hand.
import assert from 'node:assert/strict';
import { decoderOf } from '../../dist/formats/cdr.js';
import { decodeLidar } from '../../dist/nodes/lidar-message.js';
import { header } from '../support/flat-robot.js';
import { bytesOf, packed } from '../support/format-fixtures.js';

const words = (type, ...values) => values.map((value) => packed(type, value));
const listed = ({ points, offsetSeconds }) => [[...points], offsetSeconds && [...offsetSeconds]];

describe("Livox's CustomMsg", () => {
  const point = (nanoseconds, ...xyz) => [packed('u4', nanoseconds), words('f4', ...xyz), words('u1', 9, 0, 1)];
  const points = [point(0, 1, 2, 3), point(31_250_000, 0, 0, 0), point(62_500_000, 4, 5, 6)];
  const middle = [packed('u8', 7e9), packed('u4', 3), words('u1', 1, 0, 0, 0), packed('u4', 3)];
  const pad = Buffer.alloc(1);
  const BYTES = {
    cdr: bytesOf(
      words('u1', 0, 1, 0, 0),
      words('u4', 7, 0, 4),
      'abc\0',
      middle,
      points[0],
      pad,
      points[1],
      pad,
      points[2],
    ),
    ros1: bytesOf(words('u4', 55, 7, 0, 3), 'abc', middle, points),
  };

  for (const [pack, encoding] of [
    ['livox_ros_driver2', 'cdr'],
    ['livox_interfaces', 'cdr'],
    ['livox_ros_driver', 'ros1'],
  ]) {
    it(`of ${pack} is read from ${encoding}, with its times and without its empty points`, () => {
      const message = decoderOf(`${pack}/msg/CustomMsg`, encoding)(new Uint8Array(BYTES[encoding]));
      assert.equal(message.header.frame_id, 'abc');
      assert.deepEqual(listed(decodeLidar(message)), [
        [1, 2, 3, 4, 5, 6],
        [0, 0.0625],
      ]);
    });
  }
});

describe('a sensor_msgs/PointCloud', () => {
  const points = [
    { x: 1, y: 2, z: 0 },
    { x: NaN, y: 0, z: 0 },
    { x: 3, y: 4, z: 0 },
  ];
  const cloudWith = (name, ...values) => ({
    header: header(5, 'a'),
    points,
    channels: [{ name, values: Float32Array.of(...values) }],
  });

  it('takes its times from a channel, if one has them all', () => {
    assert.deepEqual(listed(decodeLidar(cloudWith('stamps', 0, 0.0625, 0.125))), [
      [1, 2, 0, 3, 4, 0],
      [0, 0.125],
    ]);
    for (const cloud of [cloudWith('intensities', 0, 0.1, 0.2), cloudWith('stamps', 0, 0.1)])
      assert.deepEqual(listed(decodeLidar(cloud)), [[1, 2, 0, 3, 4, 0], undefined]);
  });
});

describe('a MultiEchoLaserScan', () => {
  const fan = { header: header(5, 'a'), angle_min: 0, angle_increment: 1e-30, range_min: 0.1, range_max: 30 };

  it('gives the first echo of each ray that is in range', () => {
    const ranges = [[2, 5], [], [0.01, 3], [NaN]].map((echoes) => ({ echoes: Float32Array.from(echoes) }));
    const { points } = decodeLidar({ ...fan, ranges, time_increment: 0 });
    assert.deepEqual([...points.filter((_, i) => i % 3 === 0)], [2, 3]);
  });

  it('is refused if its angles are in degrees', () => {
    const ranges = Array.from({ length: 360 }, () => ({ echoes: Float32Array.of(1) }));
    assert.throws(() => decodeLidar({ ...fan, angle_increment: 1, ranges }), /span 359, so they are in degrees/);
  });
});
