// A robot that circles in a flat, with messages worked out in closed form: no simulator stands between.
import { toGridMessage, toPoseMessage, toTransformMessage } from '../../dist/formats/conversions.js';
import { toTime } from '../../dist/formats/messages.js';
import { between, compose, fromPlanar, fromRollPitchYaw, IDENTITY, rotate } from '../../dist/geometry/pose.js';
import { polygon, rangeToWalls } from './floor-plans.js';

// prettier-ignore
const WALLS = [
  ...polygon([[0, 0], [10, 0], [10, 4], [7.5, 4], [7.5, 7], [1.5, 7], [0, 5]]),
  ...polygon([[0.8, 0.8], [1.8, 0.8], [1.8, 1.4], [0.8, 1.4]]),
  ...polygon([[6.5, 1], [7.2, 0.6], [7.6, 1.6]]),
  ...polygon([[4, 6], [5.5, 6], [5.5, 6.5], [4, 6.5]]),
];
const CELL_METRES = 0.05;
const MARGIN_METRES = 0.525;
const TURN_RATE = 0.4;
const RADIUS_METRES = 1.5;

/** Cell centres lie on the straight walls. `extraCells` are made obstacles too. */
export function flatGrid(extraCells = []) {
  const [width, height] = [222, 162];
  const cells = new Int8Array(width * height);
  for (const [x0, y0, x1, y1] of WALLS) {
    for (let share = 0; share <= 1; share += 0.001) {
      const [x, y] = [x0 + share * (x1 - x0), y0 + share * (y1 - y0)];
      cells[Math.floor((y + MARGIN_METRES) / CELL_METRES) * width + Math.floor((x + MARGIN_METRES) / CELL_METRES)] =
        100;
    }
  }
  for (const cell of extraCells) cells[cell] = 100;
  const mapFromGrid = { x: -MARGIN_METRES, y: -MARGIN_METRES, yaw: 0 };
  return { kind: 'grid', width, height, cellMetres: CELL_METRES, mapFromGrid, cells };
}

export const header = (stamp, frame_id) => ({ stamp: toTime(stamp), frame_id });
export const mapMessage = (grid = flatGrid()) => toGridMessage(header(0, 'map'), grid);
export const mount = (x, y, z, roll, yaw) => ({ position: [x, y, z], orientation: fromRollPitchYaw(roll, 0, yaw) });

export function truePose(seconds) {
  const angle = TURN_RATE * seconds;
  const [x, y] = [4 + RADIUS_METRES * Math.cos(angle), 3.2 + RADIUS_METRES * Math.sin(angle)];
  return fromPlanar({ x, y, yaw: angle + Math.PI / 2 });
}

export const TRUE_MAP_FROM_ODOM = fromPlanar({ x: -3, y: 8, yaw: 1 });
export const odometryPose = (seconds) => between(TRUE_MAP_FROM_ODOM, truePose(seconds));

export function scanMessage(mapFromBase, stamp, options = {}) {
  const { frame = 'laser', baseFromSensor = IDENTITY, rays = 180, from = -2.3, to = 2.3 } = options;
  const { position, orientation } = compose(mapFromBase, baseFromSensor);
  const angle_increment = (to - from) / (rays - 1);
  const ranges = Float32Array.from({ length: rays }, (_, ray) => {
    const angle = from + ray * angle_increment;
    return rangeToWalls(WALLS, position, rotate(orientation, [Math.cos(angle), Math.sin(angle), 0]));
  });
  const limits = { range_min: 0.1, range_max: 20, time_increment: 0, scan_time: 0.1 };
  const angles = { angle_min: from, angle_max: to, angle_increment };
  return { header: header(stamp, frame), ...angles, ...limits, ranges, intensities: new Float32Array(0) };
}

export const tfMessage = (stamp, parent, child, pose) => ({
  transforms: [{ header: header(stamp, parent), child_frame_id: child, transform: toTransformMessage(pose) }],
});

export const poseMessage = (stamp, frame, pose) => ({
  header: header(stamp, frame),
  pose: { pose: toPoseMessage(pose), covariance: new Float64Array(36) },
});

const ZERO = { x: 0, y: 0, z: 0 };

export const odometryMessage = (stamp, odomFromBase, frame = 'odom') => ({
  ...poseMessage(stamp, frame, odomFromBase),
  child_frame_id: 'base_link',
  twist: { twist: { linear: ZERO, angular: ZERO }, covariance: new Float64Array(36) },
});

export const imuMessage = (stamp, frame = 'base_link') => ({
  header: header(stamp, frame),
  orientation: { ...ZERO, w: 1 },
  angular_velocity: { ...ZERO, z: TURN_RATE },
  linear_acceleration: { x: 0, y: RADIUS_METRES * TURN_RATE ** 2, z: 9.81 },
  orientation_covariance: new Float64Array(9),
  angular_velocity_covariance: new Float64Array(9),
  linear_acceleration_covariance: new Float64Array(9),
});

export const TWIN_METRES = 300;

/** The flat, and the same again along x. */
export function twinFlats() {
  const flat = flatGrid();
  const shift = TWIN_METRES / CELL_METRES;
  const width = flat.width + shift;
  const cells = new Int8Array(width * flat.height).fill(-1);
  for (let y = 0; y < flat.height; y++)
    for (const x of [0, shift]) cells.set(flat.cells.subarray(y * flat.width, (y + 1) * flat.width), y * width + x);
  return { ...flat, width, cells };
}

/** In the twin, if the map's origin is at 48 N, 11 E. */
export const fixMessage = (stamp) => ({
  header: header(stamp, 'gps'),
  status: { status: 0, service: 1 },
  latitude: 48.000027,
  longitude: 11.00402,
  altitude: 520,
  position_covariance: new Float64Array(9),
  position_covariance_type: 0,
});
