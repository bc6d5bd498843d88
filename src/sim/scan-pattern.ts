import { fromRotationVector, type Pose, scale, subtract, toRotationMatrix, turnBetween } from '../geometry/pose.js';
import { angleStep, type LidarSpec } from './lidar-spec.js';
import { isJump } from './scene.js';
import { COLUMN_FLOATS } from './tracer.js';

// The sensor's pose is asked for at this many steps of a sweep: at 10 Hz and 5 m/s², 0.03 mm is lost between them.
const POSE_STEPS = 16;
// Multiples of these fill the unit square evenly and never repeat (the R2 sequence).
const AZIMUTH_WANDER = 0.7548776662466927;
const ELEVATION_WANDER = 0.5698402909980532;

const centredFraction = (value: number): number => value - Math.floor(value) - 0.5;

/** Unit x, y, z per ray, ring-major. Only a non-repeating pattern depends on the sweep's number. */
export function rayDirections({ azimuths, elevations, nonRepeating }: LidarSpec, sweepNumber: number): Float32Array {
  const directions = new Float32Array(azimuths.count * elevations.count * 3);
  const azimuthWander = nonRepeating ? centredFraction(sweepNumber * AZIMUTH_WANDER) : 0;
  for (let column = 0; column < azimuths.count; column++) {
    const azimuth = azimuths.min + (column + azimuthWander) * angleStep(azimuths);
    const [cos, sin] = [Math.cos(azimuth), Math.sin(azimuth)];
    const wander = nonRepeating ? centredFraction((sweepNumber + column) * ELEVATION_WANDER) : 0;
    for (let ring = 0; ring < elevations.count; ring++) {
      const elevation = elevations.min + (ring + wander) * angleStep(elevations);
      const at = (ring * azimuths.count + column) * 3;
      const level = Math.cos(elevation);
      directions[at] = level * cos;
      directions[at + 1] = level * sin;
      directions[at + 2] = Math.sin(elevation);
    }
  }
  return directions;
}

/** The head turns once per period, so a narrower field of view takes only its share of it. */
export function columnOffsetSeconds({ azimuths, rateHz }: LidarSpec): Float32Array {
  const turns = Math.min(Math.abs(angleStep(azimuths)) / (2 * Math.PI), 1 / azimuths.count);
  return Float32Array.from({ length: azimuths.count }, (_, column) => (column * turns) / rateHz);
}

/** Fills `poses` for evenly timed columns. */
export function sampleColumnPoses(
  worldFromSensorAt: (seconds: number) => Pose,
  startSeconds: number,
  offsetSeconds: Float32Array,
  poses: Float64Array,
): void {
  const last = offsetSeconds.length - 1;
  const stride = Math.max(1, Math.ceil(last / POSE_STEPS));
  const poseOf = (column: number): Pose => worldFromSensorAt(startSeconds + offsetSeconds[column]);
  let from = poseOf(0);
  poses.set([...toRotationMatrix(from.orientation), ...from.position]);
  const fill = (first: number, end: number, to: Pose): void => {
    // A teleported sensor was never in between, so the jump is narrowed down to one column.
    if (end - first > 1 && isJump(from, to)) {
      const middle = (first + end) >> 1;
      fill(first, middle, poseOf(middle));
      fill(middle, end, to);
    } else {
      fillSteadily(poses, first, end, from, to);
      from = to;
    }
  };
  for (let first = 0; first < last; first += stride) {
    const end = Math.min(first + stride, last);
    fill(first, end, poseOf(end));
  }
}

/** Makes each column after `first` the one before it, turned and moved by an equal step. */
function fillSteadily(poses: Float64Array, first: number, end: number, from: Pose, to: Pose): void {
  const turn = turnBetween(from.orientation, to.orientation);
  const r = toRotationMatrix(fromRotationVector(scale(turn, 1 / (end - first))));
  const step = scale(subtract(to.position, from.position), 1 / (end - first));
  for (let at = first * COLUMN_FLOATS; at < end * COLUMN_FLOATS; at += COLUMN_FLOATS) {
    for (let row = 0; row < 3; row++) {
      const source = at + row * 3;
      for (let i = 0; i < 3; i++) {
        poses[source + COLUMN_FLOATS + i] =
          poses[source] * r[i] + poses[source + 1] * r[3 + i] + poses[source + 2] * r[6 + i];
      }
      poses[at + COLUMN_FLOATS + 9 + row] = poses[at + 9 + row] + step[row];
    }
  }
}
