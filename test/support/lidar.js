import assert from 'node:assert/strict';
import { add, IDENTITY, rotate } from '../../dist/geometry/pose.js';
import { probeDevice } from '../../dist/runtime/devices/probe.js';
import { openLidar } from '../../dist/runtime/simulator/open-lidar.js';
import { boxMesh } from '../../dist/sim/shapes.js';
import { IN_CI } from '../../scripts/setup/commands.js';
import { describeUnless } from './environment.js';

const probe = IN_CI ? undefined : await probeDevice('GL');

/** Why GL tests are skipped here, if they are. In CI they never are. */
export const WITHOUT_GL = probe?.kind === 'none' && probe.detail;

export function describeBackends(title, body) {
  describe(`${title} on the ray caster`, () => body('raycast'));
  describeUnless(WITHOUT_GL, `${title} on GL`, () => body('gl'));
}

/** Calls `use` with a LiDAR that has no noise unless asked, and closes it. */
export async function withLidar(options, use) {
  const { lidar, close } = await openLidar({ noise: false, log: { info() {}, warn: assert.fail }, ...options });
  try {
    return await use(lidar);
  } finally {
    await close();
  }
}

/** A body that is an axis-aligned box, and keeps its measures for `rangeToBox`. */
export function box(centre, size, { velocity, ...fields } = {}) {
  const centreAt = (seconds) =>
    add(
      centre,
      (velocity ?? [0, 0, 0]).map((speed) => speed * seconds),
    );
  const poseAt = (seconds) => ({ ...IDENTITY, position: centreAt(seconds) });
  return {
    name: 'box',
    mesh: boxMesh(size),
    worldFromBody: velocity ? poseAt : poseAt(0),
    retro: 0,
    centreAt,
    size,
    ...fields,
  };
}

/** In closed form, from outside or inside. */
export function rangeToBox({ centreAt, size }, origin, direction, seconds) {
  const centre = centreAt(seconds);
  let [enters, leaves] = [-Infinity, Infinity];
  for (let axis = 0; axis < 3; axis++) {
    const low = (centre[axis] - size[axis] / 2 - origin[axis]) / direction[axis];
    const high = (centre[axis] + size[axis] / 2 - origin[axis]) / direction[axis];
    enters = Math.max(enters, Math.min(low, high));
    leaves = Math.min(leaves, Math.max(low, high));
  }
  return enters > leaves || leaves < 0 ? Infinity : enters > 0 ? enters : leaves;
}

/** Each ray of a sweep as it was fired, in the world. */
export function firedRays({ ranges, directions, offsetSeconds }, worldFromSensorAt, startSeconds) {
  const poses = Array.from(offsetSeconds, (offset) => worldFromSensorAt(startSeconds + offset));
  return Array.from(ranges, (_, ray) => {
    const column = ray % poses.length;
    const direction = rotate(poses[column].orientation, directions.subarray(ray * 3, ray * 3 + 3));
    return { origin: poses[column].position, direction, seconds: startSeconds + offsetSeconds[column] };
  });
}

export const shareWithin = (ranges, expected, metres) =>
  ranges.filter((range, ray) => range === expected[ray] || Math.abs(range - expected[ray]) <= metres).length /
  ranges.length;
