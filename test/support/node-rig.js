// The localizer node on an in-process bus, with the flat's robot on one side and a listener on the other.
import assert from 'node:assert/strict';
import { fromPoseMessage } from '../../dist/formats/conversions.js';
import { toSeconds } from '../../dist/formats/messages.js';
import { IDENTITY } from '../../dist/geometry/pose.js';
import { prepareMap } from '../../dist/matching/prepared-map.js';
import { DEFAULT_QOS, LATCHED_QOS } from '../../dist/nodes/bus.js';
import { openInlineLocalizer } from '../../dist/runtime/inline-localizer.js';
import { LocalNetwork } from '../../dist/runtime/local-bus.js';
import { assertPoseClose } from './assertions.js';
import { flatGrid, odometryPose, scanMessage, tfMessage, truePose } from './flat-robot.js';
import { fromTransformMessage } from './transforms.js';

export const START = 1000;
const STEP_SECONDS = 0.02;
const STEPS_PER_SCAN = 5;

const INPUT_TYPES = {
  gnss_fix: 'sensor_msgs/msg/NavSatFix',
  gnss_pose: 'geometry_msgs/msg/PoseWithCovarianceStamped',
  imu: 'sensor_msgs/msg/Imu',
  initialpose: 'geometry_msgs/msg/PoseWithCovarianceStamped',
  map: 'nav_msgs/msg/OccupancyGrid',
  odom: 'nav_msgs/msg/Odometry',
  points: 'sensor_msgs/msg/PointCloud2',
  rear_scan: 'sensor_msgs/msg/LaserScan',
  scan: 'sensor_msgs/msg/LaserScan',
  tf: 'tf2_msgs/msg/TFMessage',
  tf_static: 'tf2_msgs/msg/TFMessage',
};
const OUTPUTS = {
  poses: ['amcl_pose', 'geometry_msgs/msg/PoseWithCovarianceStamped'],
  tf: ['tf', 'tf2_msgs/msg/TFMessage'],
  odometry: ['localizer/odometry', 'nav_msgs/msg/Odometry'],
  confidence: ['localizer/confidence', 'std_msgs/msg/UInt8'],
  state: ['localizer/state', 'std_msgs/msg/String'],
  lost: ['localizer/lost', 'std_msgs/msg/Bool'],
  hypotheses: ['localizer/hypotheses', 'geometry_msgs/msg/PoseArray'],
  mapCloud: ['localizer/map_cloud', 'sensor_msgs/msg/PointCloud2'],
  diagnostics: ['/diagnostics', 'diagnostic_msgs/msg/DiagnosticArray'],
};

export function keptLog() {
  const lines = [];
  const keep = (level) => (message) => lines.push(`${level}: ${message}`);
  return { lines, info: keep('info'), warn: keep('warn'), error: keep('error') };
}

let prepared;
const openInline = async (bus) =>
  openInlineLocalizer({ bus, map: (prepared ??= await prepareMap(flatGrid())), threads: 1 });

export class NodeRig {
  network = new LocalNetwork(START);
  log = keptLog();
  /** What the node published, by the names in OUTPUTS. */
  heard = {};
  /** The robot's own time, from 0. */
  seconds = 0;
  #steps = 0;
  #publishers = new Map();

  /** `laser` is the laser's mount on tf_static, or null for none. */
  static async start({ parameters, namespace, open = openInline, laser = IDENTITY, active = true } = {}) {
    const rig = new NodeRig();
    rig.bus = rig.network.createBus({ name: 'robot', namespace, log: rig.log });
    for (const [name, [topic, type]] of Object.entries(OUTPUTS)) {
      rig.heard[name] = [];
      rig.bus.subscribe(topic, type, DEFAULT_QOS, (message) => rig.heard[name].push(message));
    }
    if (laser) rig.send('tf_static', tfMessage(0, 'base_link', 'laser', laser));
    rig.node = await open(rig.network.createBus({ name: 'localizer', namespace, parameters, log: rig.log }));
    if (active) rig.node.activate();
    return rig;
  }

  send(topic, message, qos = /^(map|tf_static)$/.test(topic) ? { ...LATCHED_QOS, depth: 5 } : DEFAULT_QOS) {
    if (!this.#publishers.has(topic)) this.#publishers.set(topic, this.bus.publisher(topic, INPUT_TYPES[topic], qos));
    this.#publishers.get(topic).publish(message);
  }

  /**
   * Drives on. `motion` is called at 50 Hz and `scan` at 10 Hz, with the robot's time and its stamp.
   * By default they send odometry on tf and a clean scan. Null sends nothing.
   */
  drive(seconds, { motion = this.sendTf, scan = this.sendScan } = {}) {
    for (let step = Math.round(seconds / STEP_SECONDS); step > 0; step--) {
      this.seconds = ++this.#steps * STEP_SECONDS;
      this.network.advanceTo(this.network.now + STEP_SECONDS);
      motion?.(this.seconds, START + this.seconds);
      if (this.#steps % STEPS_PER_SCAN === 0) scan?.(this.seconds, START + this.seconds);
    }
  }

  sendTf = (seconds, stamp) => this.send('tf', tfMessage(stamp, 'odom', 'base_link', odometryPose(seconds)));
  sendScan = (seconds, stamp, options) => this.send('scan', scanMessage(truePose(seconds), stamp, options));

  forget() {
    for (const messages of Object.values(this.heard)) messages.length = 0;
  }

  get state() {
    return this.heard.state.at(-1)?.data;
  }

  get diagnosis() {
    return this.heard.diagnostics.at(-1).status[0];
  }

  get transforms() {
    return this.heard.tf.map(({ transforms: [{ header, child_frame_id, transform }] }) => ({
      stamp: toSeconds(header.stamp),
      frames: [header.frame_id, child_frame_id],
      pose: fromTransformMessage(transform),
    }));
  }

  /** That it is tracking, and that each pose since `forget` is the true one at its stamp. */
  assertTracked({ atLeast = 1, metres = 0.04, stampAtZero = START } = {}) {
    assert.equal(this.state, 'tracking', this.log.lines.join('\n'));
    assert.ok(this.heard.poses.length >= atLeast, `only ${this.heard.poses.length} poses`);
    for (const { header, pose } of this.heard.poses)
      assertPoseClose(fromPoseMessage(pose.pose), truePose(toSeconds(header.stamp) - stampAtZero), metres, 0.02);
  }
}
