import assert from 'node:assert/strict';
import fc from 'fast-check';
import { decodeLaserScan } from '../../dist/formats/laser-scan.js';
import { decodePointCloud2, encodePointCloud2 } from '../../dist/formats/point-cloud2.js';
import { assertClose } from '../support/assertions.js';
import { readBag } from '../support/bag-fixtures.js';
import { dataPath, describeWithData, seeded } from '../support/environment.js';
import { bytesOf, packed, xyzFields } from '../support/format-fixtures.js';

const STAMP = 1700000000.5;
const header = { stamp: { sec: 1700000000, nanosec: 5e8 }, frame_id: 'lidar' };
const QUARTER = Math.PI / 2;

const scanOf = (ranges, changes) => ({
  ...{ header, angle_min: 0, angle_max: (ranges.length - 1) * QUARTER, angle_increment: QUARTER },
  ...{ time_increment: 0, scan_time: 0, range_min: 0.1, range_max: 12.1, ranges: Float32Array.from(ranges) },
  ...changes,
});
const assertScan = (ranges, changes, points) =>
  assertClose(decodeLaserScan(scanOf(ranges, changes)).points, points, 1e-6);

describe('LaserScan', () => {
  it('follows the ray count as it changes', () => {
    assertScan([1, 2], {}, [1, 0, 0, 0, 2, 0]);
    assertScan([1, 2, 3], {}, [1, 0, 0, 0, 2, 0, -3, 0, 0]);
    assertScan([4], {}, [4, 0, 0]);
  });

  it('goes by the increment where angle_max is a ray off, and by angle_max where there is no increment', () => {
    assertScan([1, 2], { angle_max: 2 * QUARTER }, [1, 0, 0, 0, 2, 0]);
    assertScan([1, 2], { angle_max: 2 * QUARTER, angle_increment: 0 }, [1, 0, 0, -2, 0, 0]);
  });

  it('turns clockwise for a negative increment', () => {
    assertScan([1, 2], { angle_min: QUARTER, angle_max: 0, angle_increment: -QUARTER }, [0, 1, 0, 2, 0, 0]);
  });

  it('drops every spelling of no return', () => {
    assertScan([0, NaN, Infinity, -Infinity, 5, 12.1, 13, 0.05, -1], {}, [5, 0, 0]);
    assertScan([0, NaN, 12.1], {}, []);
    assertScan([], {}, []);
  });

  it('keeps the returns of a driver that sets no limits', () => {
    assertScan([5, 0, Infinity], { range_min: 0, range_max: 0 }, [5, 0, 0]);
  });

  it('times the rays that it keeps, unless the sweep would be implausibly long', () => {
    const offsets = (changes) => decodeLaserScan(scanOf([1, 0, 1, 1], changes)).offsetSeconds;
    assertClose(offsets({ time_increment: 0.025, scan_time: 0.1 }), [0, 0.05, 0.075], 1e-8);
    assertClose(offsets({ time_increment: -0.025 }), [0, -0.05, -0.075], 1e-8);
    for (const time_increment of [0, 0.1, NaN]) assert.equal(offsets({ time_increment, scan_time: 0.1 }), undefined);
    assert.equal(offsets({ time_increment: 25 }), undefined);
  });

  it('refuses unusable angles, and more rays than the limit', () => {
    assert.throws(() => decodeLaserScan(scanOf([1, 1], { angle_min: NaN })), /no usable angles/);
    assert.throws(() => decodeLaserScan({ ...scanOf([]), ranges: new Float32Array(4e6 + 1) }), /limit/);
  });
});

const DATATYPES = { i1: 1, u1: 2, i2: 3, u2: 4, i4: 5, u4: 6, f4: 7, f8: 8 };

/** `fields` are [name, type]; each point has a value for each. */
function cloudOf(fields, points, { height = 1, gap = 0, rowGap = 0, bigEndian = false } = {}) {
  let step = 0;
  const layout = fields.map(([name, type]) => {
    step += gap + Number(type[1]);
    return { name, offset: step - Number(type[1]), datatype: DATATYPES[type], count: 1 };
  });
  const width = points.length / height;
  const records = points.map((point, i) => [
    fields.map(([, type], f) => [Buffer.alloc(gap, 0xff), packed(type, point[f], !bigEndian)]),
    Buffer.alloc((i + 1) % width === 0 ? rowGap : 0, 0xff),
  ]);
  const data = bytesOf('-', records).subarray(1);
  return {
    header,
    height,
    width,
    fields: layout,
    is_bigendian: bigEndian,
    point_step: step,
    row_step: width * step + rowGap,
    data,
  };
}

describe('PointCloud2', () => {
  it('reads any order, type, padding and byte order of fields, in any number of rows', () => {
    const layouts = fc.record({
      names: fc.shuffledSubarray(['x', 'y', 'z', 'ring'], { minLength: 4 }),
      types: fc.array(fc.constantFrom(...Object.keys(DATATYPES)), { minLength: 4, maxLength: 4 }),
      width: fc.constantFrom(1, 7, 512, 600),
      options: fc.record({
        height: fc.integer({ min: 1, max: 3 }),
        gap: fc.nat(3),
        rowGap: fc.nat(5),
        bigEndian: fc.boolean(),
      }),
    });
    const property = fc.property(layouts, ({ names, types, width, options }) => {
      const points = Array.from({ length: width * options.height }, (_, i) => ({
        x: 1 + (i % 101),
        y: i % 7,
        z: i % 113,
        ring: 9,
      }));
      const cloud = cloudOf(
        names.map((name, i) => [name, types[i]]),
        points.map((point) => names.map((name) => point[name])),
        options,
      );
      assert.deepEqual(decodePointCloud2(cloud), {
        points: Float32Array.from(points.flatMap(({ x, y, z }) => [x, y, z])),
      });
    });
    fc.assert(property, seeded(40));
  });

  const OFFSETS = [0, 0.02, 0.05, 0.1];
  const drivers = [
    ['Velodyne', 'time', 'f4', (offset) => offset, 0],
    ['Velodyne, stamped at the end', 'time', 'f4', (offset) => offset - 0.1, -0.1],
    ['Ouster', 't', 'u4', (offset) => Math.round(offset * 1e9), 0],
    ['Hesai', 'timestamp', 'f8', (offset) => STAMP + offset, 0],
    ['RoboSense, stamped at the end', 'timestamp', 'f8', (offset) => STAMP + offset - 0.1, -0.1],
    ['Livox', 'timestamp', 'f8', (offset) => (STAMP + offset) * 1e9, 0],
    ["Livox's converters", 'offset_time', 'u4', (offset) => Math.round(offset * 1e9), 0],
    ['a driver that counts milliseconds', 'time', 'f4', (offset) => offset * 1e3, 0],
    ['a sensor on its own clock', 'timestamp', 'f8', (offset) => 4321 + offset, 0],
  ];
  for (const [driver, name, type, timeOf, shift] of drivers) {
    it(`takes per-point time from ${driver}, and drops NaN and zero points with theirs`, () => {
      const points = OFFSETS.map((offset, i) => [i, 1, 2, timeOf(offset)]);
      points.splice(2, 0, [NaN, 1, 1, 0], [0, 0, 0, 0], [1, Infinity, 1, 0]);
      const returns = decodePointCloud2(cloudOf([...xyzFields(), [name, type]], points));
      assert.deepEqual([...returns.points], [0, 1, 2, 1, 1, 2, 2, 1, 2, 3, 1, 2]);
      assertClose(
        returns.offsetSeconds,
        OFFSETS.map((offset) => offset + shift),
        1e-6,
      );
    });
  }

  it('ignores times that are constant, not numbers, rounded away or left at zero for some points', () => {
    const cases = [
      ['f4', 0, 0],
      ['f4', 0, NaN],
      ['f4', STAMP, STAMP + 128],
      ['f8', 0, STAMP],
    ];
    for (const [type, ...times] of cases) {
      const cloud = cloudOf(
        [...xyzFields(), ['time', type]],
        times.map((time) => [1, 2, 3, time]),
      );
      assert.equal(decodePointCloud2(cloud).offsetSeconds, undefined);
    }
  });

  it('reads a cloud whose row_step is unset or stale, and one with no points', () => {
    const cloud = cloudOf(
      xyzFields(),
      [
        [1, 2, 3],
        [4, 5, 6],
      ],
      { height: 2 },
    );
    for (const row_step of [0, 24])
      assert.deepEqual([...decodePointCloud2({ ...cloud, row_step }).points], [1, 2, 3, 4, 5, 6]);
    assert.equal(decodePointCloud2({ ...cloud, width: 0, fields: [] }).points.length, 0);
  });

  it('refuses a cloud that is short of data, has no z, or is past the limit', () => {
    const cloud = cloudOf(xyzFields(), [[1, 2, 3]]);
    assert.throws(() => decodePointCloud2({ ...cloud, width: 2 }), /claims 2 x 1 points/);
    assert.throws(() => decodePointCloud2({ ...cloud, point_step: 8 }), /no usable field z/);
    assert.throws(() => decodePointCloud2({ ...cloud, width: 1e9 }), /limit/);
  });

  it('encodes just the points of a view', () => {
    const points = Float32Array.of(9, 9, 9, 1, 2, 3).subarray(3);
    assert.deepEqual(decodePointCloud2(encodePointCloud2(header, points)), { points });
  });
});

describeWithData('a real Ouster cloud', () => {
  it("has a return for each ray with a range, at that ray's time", async () => {
    const { messages } = await readBag(dataPath('bags/ouster-os1/test.mcap'), ['/os1_cloud_node/points']);
    const cloud = messages[0].message;
    const view = new DataView(cloud.data.buffer, cloud.data.byteOffset);
    const [millimetres, nanoseconds] = ['range', 't'].map((field) => {
      const { offset } = cloud.fields.find(({ name }) => name === field);
      return Array.from({ length: cloud.width * cloud.height }, (_, i) => view.getUint32(48 * i + offset, true));
    });
    const { points, offsetSeconds } = decodePointCloud2(cloud);
    const ranges = Array.from(offsetSeconds, (_, i) => Math.hypot(...points.subarray(3 * i, 3 * i + 3)));
    assertClose(
      ranges,
      millimetres.filter(Boolean).map((range) => range / 1e3),
      0.05,
    );
    assertClose(
      offsetSeconds,
      nanoseconds.filter((_, i) => millimetres[i]).map((time) => time / 1e9),
      1e-8,
    );
  });
});
