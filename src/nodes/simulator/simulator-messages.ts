// Simulated readings as the messages that Gazebo's sensors send.
import { toPoseMessage, toVector3 } from '../../formats/conversions.js';
import type {
  Header,
  Imu,
  LaserScan,
  LivoxScan,
  MultiEchoLaserScan,
  Odometry,
  PointCloud,
  PointCloud2,
  Vector3,
} from '../../formats/messages.js';
import { datatypeOf } from '../../formats/point-cloud2.js';
import { diagonalMatrix } from '../../geometry/matrix.js';
import type { ImuMeasurement } from '../../sim/imu.js';
import { type LidarSweep, sweepPoints } from '../../sim/lidar.js';
import { angleStep, levelRing, type LidarSpec } from '../../sim/lidar-spec.js';
import type { OdometryMeasurement } from '../../sim/wheel-odometry.js';

const POINT_BYTES = 32;
/** Gazebo's layout, with the seconds after the stamp in its last four spare bytes. */
const OFFSETS = { x: 0, y: 4, z: 8, intensity: 16, ring: 24, time: 28 };
const POINT_FIELDS = Object.entries(OFFSETS).map(([name, offset]) => ({
  name,
  offset,
  datatype: datatypeOf(name === 'ring' ? 'u2' : 'f4'),
  count: 1,
}));

/** Zeros mean unknown, and a leading -1 that the quantity is not measured. */
const UNKNOWN_COVARIANCE = new Float64Array(9);
const NOT_MEASURED = diagonalMatrix([-1, 0, 0]);
/** Nominal, as drivers give it: the wheels say nothing of height, roll or pitch. */
const WHEEL_COVARIANCE = diagonalMatrix([1e-3, 1e-3, 1e6, 1e6, 1e6, 1e-3]);

export function laserScanMessage(
  header: Header,
  spec: LidarSpec,
  sweep: LidarSweep,
  ring = levelRing(spec),
): LaserScan {
  const { count, min } = spec.azimuths;
  const first = ring * count;
  // slam_toolbox works the ray count out from these three, as they are after rounding to float32.
  const [angleMin, increment] = [min, angleStep(spec.azimuths)].map(Math.fround);
  return {
    header,
    angle_min: angleMin,
    angle_max: angleMin + (count - 1) * increment,
    angle_increment: increment,
    // Positive whichever way the beam turns, as drivers have it.
    time_increment: count > 1 ? Math.abs(sweep.offsetSeconds[1] - sweep.offsetSeconds[0]) : 0,
    scan_time: 1 / spec.rateHz,
    range_min: spec.minRangeMetres,
    range_max: spec.maxRangeMetres,
    ranges: sweep.ranges.slice(first, first + count),
    intensities: sweep.intensities.slice(first, first + count),
  };
}

/** A row for each ring, lowest first. A ray with no return is a point at NaN. */
export function pointCloudMessage(header: Header, sweep: LidarSweep): PointCloud2 {
  const { ranges, intensities, directions, offsetSeconds } = sweep;
  const width = offsetSeconds.length;
  const data = new Uint8Array(ranges.length * POINT_BYTES);
  const view = new DataView(data.buffer);
  let dense = true;
  for (let ray = 0, at = 0; ray < ranges.length; ray++, at += POINT_BYTES) {
    const returned = Number.isFinite(ranges[ray]);
    const range = returned ? ranges[ray] : NaN;
    dense &&= returned;
    view.setFloat32(at + OFFSETS.x, range * directions[3 * ray], true);
    view.setFloat32(at + OFFSETS.y, range * directions[3 * ray + 1], true);
    view.setFloat32(at + OFFSETS.z, range * directions[3 * ray + 2], true);
    view.setFloat32(at + OFFSETS.intensity, intensities[ray], true);
    view.setUint16(at + OFFSETS.ring, Math.floor(ray / width), true);
    view.setFloat32(at + OFFSETS.time, offsetSeconds[ray % width], true);
  }
  return {
    header,
    height: ranges.length / width,
    width,
    fields: POINT_FIELDS,
    is_bigendian: false,
    point_step: POINT_BYTES,
    row_step: width * POINT_BYTES,
    data,
    is_dense: dense,
  };
}

/** A ray with no return has no echo. */
export function multiEchoMessage(scan: LaserScan): MultiEchoLaserScan {
  const echoesOf = (values: Float32Array): MultiEchoLaserScan['ranges'] =>
    Array.from(scan.ranges, (range, ray) => ({ echoes: values.slice(ray, ray + Number(Number.isFinite(range))) }));
  return { ...scan, ranges: echoesOf(scan.ranges), intensities: echoesOf(scan.intensities) };
}

const pointAt = (points: Float32Array, i: number): Vector3 => ({
  x: points[3 * i],
  y: points[3 * i + 1],
  z: points[3 * i + 2],
});

export function listedCloudMessage(header: Header, sweep: LidarSweep): PointCloud {
  const { points, offsetSeconds: values } = sweepPoints(sweep);
  return { header, points: Array.from(values, (_, i) => pointAt(points, i)), channels: [{ name: 'stamps', values }] };
}

export function livoxMessage(header: Header, sweep: LidarSweep): LivoxScan {
  const { points, offsetSeconds } = sweepPoints(sweep);
  return {
    header,
    timebase: BigInt(header.stamp.sec) * 1_000_000_000n + BigInt(header.stamp.nanosec),
    point_num: offsetSeconds.length,
    lidar_id: 0,
    rsvd: new Uint8Array(3),
    points: Array.from(offsetSeconds, (seconds, i) => {
      return { offset_time: Math.round(1e9 * seconds), ...pointAt(points, i), reflectivity: 0, tag: 0, line: 0 };
    }),
  };
}

export const imuMessage = (header: Header, { angularVelocity, linearAcceleration }: ImuMeasurement): Imu => ({
  header,
  orientation: { x: 0, y: 0, z: 0, w: 1 },
  orientation_covariance: NOT_MEASURED,
  angular_velocity: toVector3(angularVelocity),
  angular_velocity_covariance: UNKNOWN_COVARIANCE,
  linear_acceleration: toVector3(linearAcceleration),
  linear_acceleration_covariance: UNKNOWN_COVARIANCE,
});

export const odometryMessage = (header: Header, baseFrame: string, measured: OdometryMeasurement): Odometry => ({
  header,
  child_frame_id: baseFrame,
  pose: { pose: toPoseMessage(measured.odomFromBase), covariance: WHEEL_COVARIANCE },
  twist: {
    twist: { linear: toVector3(measured.velocityInBase), angular: toVector3([0, 0, measured.yawRate]) },
    covariance: WHEEL_COVARIANCE,
  },
});
