// A bag of the flat's robot that also holds its true poses, and those of an AMCL that is 0.2 m off.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createBag } from '../../dist/formats/bag/mcap-writer.js';
import { writeMap } from '../../dist/formats/map-file.js';
import { tumLine } from '../../dist/formats/tum.js';
import { compose, fromPlanar, IDENTITY } from '../../dist/geometry/pose.js';
import { scratchFolder } from './environment.js';
import * as flat from './flat-robot.js';

export const [SCANS, AMCL_OFF_METRES] = [30, 0.2];
const START = 50;
const TF = 'tf2_msgs/msg/TFMessage';
const offset = fromPlanar({ x: AMCL_OFF_METRES, y: 0, yaw: 0 });
const baseFromMarker = flat.mount(0.4, 0.1, 1, 0, 1);

const EXTRAS = {
  amclTf: (t, stamp) => ['/tf', TF, flat.tfMessage(stamp + 1, 'map', 'odom', compose(offset, flat.TRUE_MAP_FROM_ODOM))],
  amclTopic: (t, stamp) => [
    '/amcl_pose',
    'geometry_msgs/msg/PoseWithCovarianceStamped',
    flat.poseMessage(stamp, 'map', compose(offset, flat.truePose(t))),
  ],
  truthTopic: (t, stamp) => [
    '/ground_truth',
    'geometry_msgs/msg/PoseStamped',
    { header: flat.header(stamp, 'map'), pose: flat.poseMessage(stamp, 'map', flat.truePose(t)).pose.pose },
  ],
  /** Of a marker on the robot, half a scan out of step. */
  mocapTopic: (t, stamp) => [
    '/mocap',
    'nav_msgs/msg/Odometry',
    {
      ...flat.odometryMessage(stamp + 0.05, compose(flat.truePose(t + 0.05), baseFromMarker), 'map'),
      child_frame_id: 'marker',
    },
  ],
  truthTf: (t, stamp) => ['/tf', TF, flat.tfMessage(stamp, 'world', 'true_base', flat.truePose(t))],
};

/** `extras` are keys of EXTRAS. `mapFromFlat` moves the map and the TUM file. `stampAt` and `poseAt` take the seconds. */
export async function comparedRun(extras = [], options = {}) {
  const { name = 'run', scanTopic = '/scan', base = 'base_link', mapFromFlat = { x: 0, y: 0, yaw: 0 } } = options;
  const { stampAt = (t) => START + t, poseAt = flat.truePose } = options;
  const folder = scratchFolder();
  const [bag, tum] = ['mcap', 'tum'].map((extension) => join(folder, `${name}.${extension}`));
  const grid = flat.flatGrid();
  const origin = compose(fromPlanar(mapFromFlat), fromPlanar(grid.mapFromGrid)).position;
  await writeMap(join(folder, 'map.yaml'), {
    ...grid,
    mapFromGrid: { x: origin[0], y: origin[1], yaw: mapFromFlat.yaw },
  });
  const writer = await createBag(bag);
  await writer.write('/tf_static', TF, 100, flat.tfMessage(0, base, 'laser', IDENTITY));
  await writer.write('/tf_static', TF, 100, flat.tfMessage(0, base, 'marker', baseFromMarker));
  const lines = [];
  for (let scan = 0; scan < SCANS; scan++) {
    const [t, stamp] = [scan / 10, stampAt(scan / 10)];
    const messages = [
      ['/tf', TF, flat.tfMessage(stamp, 'odom', base, flat.odometryPose(t))],
      [scanTopic, 'sensor_msgs/msg/LaserScan', flat.scanMessage(poseAt(t), stamp)],
      ...extras.map((extra) => EXTRAS[extra](t, stamp)),
    ];
    for (const [topic, type, message] of messages) await writer.write(topic, type, 100 + t, message);
    lines.push(tumLine({ stamp, pose: compose(fromPlanar(mapFromFlat), poseAt(t)) }));
  }
  await writer.finish();
  writeFileSync(tum, lines.join('\n'));
  return { bag, map: join(folder, 'map.yaml'), tum };
}
