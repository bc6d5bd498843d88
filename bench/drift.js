// How far the robot's own motion strays on real logs, with no map.
import { join } from 'node:path';
import { openBag } from '../dist/formats/bag/bag.js';
import { fromPoseMessage, fromVector3 } from '../dist/formats/conversions.js';
import { toSeconds } from '../dist/formats/messages.js';
import { readTum } from '../dist/formats/tum.js';
import { between, metresBetween, radiansBetween } from '../dist/geometry/pose.js';
import { decodeLidar } from '../dist/nodes/lidar-message.js';
import { surveyFrames } from '../dist/runtime/replay/bag-frames.js';
import { mean } from '../test/support/figures.js';
import { OwnMotion } from '../test/support/own-motion.js';
import { dataOrSkip, printTable, quantile } from './support.js';

const RUNS = [
  { name: 'intel', topics: ['/tf', '/scan'], sensors: 'wheels' },
  { name: 'intel', topics: ['/scan'], sensors: 'none' },
  { name: 'kitti-road', topics: ['/imu', '/points'], sensors: 'IMU' },
  { name: 'kitti-road', topics: ['/points'], sensors: 'none' },
];
const STRETCH_METRES = 30;

/** A local pose for each scan. In these bags, all that `/tf` holds is the odometry. */
async function follow(path, topics) {
  const [bag, motion, rows] = [await openBag(path, { log: console }), new OwnMotion(), []];
  const { tf } = await surveyFrames({ bag }, [{ name: '/tf_static' }], []);
  for await (const { topic, message } of bag.messages(topics)) {
    const { header, transform, angular_velocity, linear_acceleration } = message.transforms?.[0] ?? message;
    const stamp = toSeconds(header.stamp);
    const mount = () => tf.chain('base_link', header.frame_id).at(stamp);
    if (topic === '/tf') {
      const odomFromBase = fromPoseMessage({ position: transform.translation, orientation: transform.rotation });
      motion.addOdometry({ stamp, odomFromBase });
    } else if (topic === '/imu') {
      const [angularVelocity, linearAcceleration] = [angular_velocity, linear_acceleration].map(fromVector3);
      motion.addImu({ stamp, angularVelocity, linearAcceleration, baseFromImu: mount() });
    } else rows.push(motion.addSweep({ stamp, ...decodeLidar(message), baseFromSensor: mount() }));
  }
  await bag.close();
  return rows;
}

/** The scans that have a reference pose, each with the length of the reference's path up to it. */
function pairWith(reference, rows) {
  let metres = 0;
  return reference.flatMap(({ stamp, pose }, i) => {
    metres += metresBetween(pose, reference[Math.max(0, i - 1)].pose);
    const row = rows.find((each) => Math.abs(each.stamp - stamp) < 1e-3);
    return row ? [{ truth: pose, pose: row.localFromBase, metres }] : [];
  });
}

function driftBetween(from, to) {
  const [truth, own] = [between(from.truth, to.truth), between(from.pose, to.pose)];
  const metres = to.metres - from.metres;
  return { percent: (100 * metresBetween(truth, own)) / metres, radiansPerMetre: radiansBetween(truth, own) / metres };
}

const field = dataOrSkip('the drift', 'field');
if (field) {
  const table = [];
  for (const { name, topics, sensors } of RUNS) {
    const rows = await follow(join(field, name, 'run.mcap'), topics);
    const pairs = pairWith(await readTum(join(field, name, 'run.tum')), rows);
    const stretches = pairs.flatMap((from) => {
      const to = pairs.find(({ metres }) => metres >= from.metres + STRETCH_METRES);
      return to ? [driftBetween(from, to)] : [];
    });
    const percents = stretches.map(({ percent }) => percent);
    table.push({
      run: name,
      'beside the LiDAR': sensors,
      'path (m)': pairs.at(-1).metres - pairs[0].metres,
      'drift at the end (%)': driftBetween(pairs[0], pairs.at(-1)).percent,
      [`over ${STRETCH_METRES} m, mean (%)`]: mean(percents),
      'worst (%)': quantile(percents, 1),
      'heading, mean (°/100 m)': (18_000 / Math.PI) * mean(stretches.map(({ radiansPerMetre }) => radiansPerMetre)),
    });
  }
  printTable('Own motion, with no map', table);
}
