// The simulator node on the in-process bus, in an empty room, with a user's node beside it.
import assert from 'node:assert/strict';
import { fromPoseMessage, toPoseMessage } from '../../dist/formats/conversions.js';
import { fromPlanar, toPlanar } from '../../dist/geometry/pose.js';
import { DEFAULT_QOS, LATCHED_QOS, SENSOR_QOS } from '../../dist/nodes/bus.js';
import { LocalNetwork } from '../../dist/runtime/local-bus.js';
import { openSimulator } from '../../dist/runtime/simulator/open-simulator.js';
import { saved } from './environment.js';
import { ROOM_OBJ } from './room.js';

let room;
export const roomWorld = () => (room ??= saved({ 'room.obj': ROOM_OBJ }));

export const twist = (x, z = 0, y = 0) => ({ linear: { x, y, z: 0 }, angular: { x: 0, y: 0, z } });
export const poseMessage = (x, y, yaw = 0) => toPoseMessage(fromPlanar({ x, y, yaw }));
export const planarOf = ({ pose }) => toPlanar(fromPoseMessage(pose));
export const rangeAt = ({ ranges, angle_min, angle_increment }, radians) =>
  ranges[Math.round((radians - angle_min) / angle_increment)];

/** A robot at rest in the middle of the room, and what it publishes on `topics`. */
export async function startSimulator(
  topics,
  parameters = {},
  { network = new LocalNetwork(), namespace = '', stopwatch = () => network.now } = {},
) {
  const warnings = [];
  const log = { info() {}, warn: (message) => warnings.push(message), error: assert.fail };
  const defaults = { world: roomWorld(), backend: 'raycast', route: 'none', start: [0, 0, 0], noise: false };
  const bus = network.createBus({ name: 'simulator', namespace, parameters: { ...defaults, ...parameters }, log });
  const { node, simulation } = await openSimulator(bus, stopwatch);
  const user = network.createBus({ name: 'user', namespace, log });
  const heard = {};
  for (const topic of topics) {
    const type = node.topics[topic] ?? 'rosgraph_msgs/msg/Clock';
    heard[topic] = [];
    user.subscribe(topic, type, topic.endsWith('tf_static') ? LATCHED_QOS : SENSOR_QOS, (message) =>
      heard[topic].push(message),
    );
  }
  node.activate();
  return {
    network,
    node,
    simulation,
    user,
    heard,
    warnings,
    truth: () => fromPoseMessage(heard.ground_truth.at(-1).pose),
    run: (seconds) => network.advanceTo(network.now + seconds),
    send: (topic, type, message) => user.publisher(topic, type, DEFAULT_QOS).publish(message),
  };
}
