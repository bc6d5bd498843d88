import assert from 'node:assert/strict';
import { toSeconds } from '../../../dist/formats/messages.js';
import { eventually } from './sandbox.js';

export const stampOf = ({ header }) => toSeconds(header.stamp);

/** x and y at a stamp, between the PoseStamped messages around it. */
function positionAt(poses, stamp) {
  const next = poses.findIndex((pose) => stampOf(pose) >= stamp);
  if (next < 1) return undefined;
  const [a, b] = [poses[next - 1], poses[next]];
  const share = (stamp - stampOf(a)) / (stampOf(b) - stampOf(a));
  return ['x', 'y', 'z'].map((axis) => a.pose.position[axis] * (1 - share) + b.pose.position[axis] * share);
}

/** What a simulated robot and its localizer publish. */
export class Robot {
  constructor(probe, { namespace = '', node = 'localizer' } = {}) {
    const listen = (topic, type, options) => probe.listen(`${namespace}/${topic}`, type, options);
    this.scans = listen('scan', 'sensor_msgs/msg/LaserScan');
    this.truths = listen('ground_truth', 'geometry_msgs/msg/PoseStamped');
    this.poses = listen('amcl_pose', 'geometry_msgs/msg/PoseWithCovarianceStamped', { latched: true });
    this.states = listen(`${node}/state`, 'std_msgs/msg/String');
    this.confidences = listen(`${node}/confidence`, 'std_msgs/msg/UInt8');
  }

  /** Waits until it reports the state, and returns that report. */
  becomes(state, seconds) {
    const from = this.states.length;
    return eventually(`the state ${state}`, () => this.states.slice(from).find(({ data }) => data === state), seconds);
  }

  async nextPoses(count, seconds) {
    const from = this.poses.length;
    await eventually(`${count} poses`, () => this.poses.length >= from + count, seconds);
    return this.poses.slice(from, from + count);
  }

  /** Metres from the truth. `toWorld` takes [x, y, z] from the map's frame to the world's. */
  async errorsOf(poses, toWorld = (position) => position) {
    await eventually('the truth', () => positionAt(this.truths, stampOf(poses.at(-1))));
    return poses.map((pose) => {
      const { x, y, z } = pose.pose.pose.position;
      const truth = positionAt(this.truths, stampOf(pose)) ?? Object.values(this.truths[0].pose.position);
      return Math.hypot(...toWorld([x, y, z]).map((value, axis) => value - truth[axis]));
    });
  }

  /** Returns the largest error. */
  async assertWithin(metres, poses, toWorld) {
    const worst = Math.max(...(await this.errorsOf(poses, toWorld)));
    assert.ok(worst <= metres, `a pose is ${worst} m from the truth`);
    return worst;
  }
}

/** The transforms among tf messages that have this parent, each with its message's `sent`. */
export const transformsFrom = (parent, messages) =>
  messages.flatMap(({ transforms, sent }) =>
    transforms.filter(({ header }) => header.frame_id === parent).map((transform) => ({ ...transform, sent })),
  );
