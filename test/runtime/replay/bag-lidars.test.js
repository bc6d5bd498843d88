import assert from 'node:assert/strict';
import { openBag } from '../../../dist/formats/bag/bag.js';
import { decodeLaserScan } from '../../../dist/formats/laser-scan.js';
import { encodePointCloud2 } from '../../../dist/formats/point-cloud2.js';
import { IDENTITY } from '../../../dist/geometry/pose.js';
import { surveyLidars } from '../../../dist/runtime/replay/bag-lidars.js';
import { bagOf, SCAN, TF } from '../../support/flat-bags.js';
import { header, mount, scanMessage, tfMessage, truePose } from '../../support/flat-robot.js';

const MOUNTS = {
  front: mount(0.3, 0, 0.2, 0, 0),
  rear: mount(-0.3, 0, 0.2, Math.PI, Math.PI),
  broom: mount(0, 0.2, 0.2, Math.PI / 2, 0),
  os_sensor: mount(0, 0, 0.5, 0, 0),
  os_lidar: mount(0, 0, 0.536, 0, 0),
  camera_optical: mount(0.2, 0.2, 0.3, 0, 0),
  world: mount(0.1, 0.2, 0.3, 0, 0),
};

const scan =
  (topic, frame, { rays = 180, slant = 1 } = {}) =>
  (stamp) => {
    const message = scanMessage(truePose(0), stamp, { frame, rays });
    return [topic, SCAN, { ...message, ranges: message.ranges.map((range) => slant * range) }];
  };
/** Two rings on the flat's walls. */
const cloud =
  (topic, frame, rays = 180) =>
  (stamp) => {
    const { points } = decodeLaserScan(scanMessage(truePose(0), stamp, { rays }));
    const rings = Float32Array.of(...points, ...points.map((value, i) => (i % 3 === 2 ? 1 : value)));
    return [topic, 'sensor_msgs/msg/PointCloud2', encodePointCloud2(header(stamp, frame), rings)];
  };

async function chosen(senders, planarMap = true) {
  const statics = Object.entries(MOUNTS).map(([frame, pose]) => [
    '/tf_static',
    TF,
    tfMessage(0, 'base_link', frame, pose),
  ]);
  const messagesAt = (t, stamp) => [
    ...(t === 0 ? [['/tf_static', TF, tfMessage(0, 'world', 'world_1', IDENTITY)], ...statics] : []),
    ['/tf', TF, tfMessage(stamp, 'odom', 'base_link', IDENTITY)],
    ...senders.map((send) => send(stamp)),
  ];
  const path = await bagOf(messagesAt, 2);
  const bag = await openBag(path, { log: console });
  try {
    const { lidars, unused } = await surveyLidars({ bag, path, log: console }, { names: [], planarMap });
    assert.equal(lidars.length + unused.length, senders.length, 'each topic is used, or has a reason');
    return lidars.map(({ topic }) => topic.name).sort();
  } finally {
    await bag.close();
  }
}

describe("of a bag's LiDAR topics, a replay takes", () => {
  const [front, rear] = [scan('/front/scan', 'front'), scan('/rear/scan', 'rear')];
  for (const [what, senders, expected, planarMap] of [
    ['front and rear, not their merger', [front, rear, scan('/scan', 'base_link')], ['/front/scan', '/rear/scan']],
    ['the raw scan, not the filtered one', [scan('/filtered', 'front'), front], ['/front/scan']],
    [
      'whole sweeps, not segments',
      [cloud('/segments', 'world', 20), cloud('/the_full_frame', 'world')],
      ['/the_full_frame'],
    ],
    ['a level ring, not its cloud', [cloud('/points', 'os_sensor'), scan('/scan', 'os_lidar')], ['/scan']],
    [
      'the cloud, not a ring that points up',
      [cloud('/points', 'os_sensor'), scan('/scan', 'os_lidar', { slant: 1.08 })],
      ['/points'],
    ],
    ['the slice that its owner cut', [cloud('/points', 'os_sensor'), scan('/scan', 'base_link')], ['/scan']],
    ['a 2D and a 3D LiDAR on a grid', [front, cloud('/points', 'os_sensor')], ['/front/scan', '/points']],
    ['only the 3D one on a point map', [front, cloud('/points', 'os_sensor')], ['/points'], false],
    [
      'no camera, map, or LiDAR on its side',
      [front, cloud('/depth', 'camera_optical'), cloud('/cloud', 'map'), scan('/b', 'broom')],
      ['/front/scan'],
    ],
    [
      "a camera's scan if that is all, and no bumper",
      [scan('/scan', 'camera_optical'), cloud('/bumper', 'front', 3)],
      ['/scan'],
    ],
    ["a Hokuyo's first echo", ['last', 'most_intense', 'first'].map((name) => scan(`/${name}`, 'front')), ['/first']],
    [
      'the cloud of an Ouster that has no tf',
      [cloud('/points', 'a'), scan('/scan', 'b', { slant: 1.08 })],
      ['/points'],
    ],
    [
      'two Livox units in one frame',
      [cloud('/one', 'front'), (stamp) => cloud('/other', 'front')(stamp + 0.003)],
      ['/one', '/other'],
    ],
    ['no LiDAR that tf does not place', [scan('/scan', 'loose'), rear], ['/rear/scan']],
    ['one in a frame under one named world', [scan('/sick', 'world_1'), rear], ['/rear/scan', '/sick']],
  ]) {
    it(what, async () => assert.deepEqual(await chosen(senders, planarMap), expected));
  }
});
