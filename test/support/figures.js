// Sums over measurements, and the limits by which a located pose is judged.
import { metresBetween, radiansBetween } from '../../dist/geometry/pose.js';
import { DEGREE } from '../../dist/geometry/scalars.js';

export const sum = (values) => values.reduce((a, b) => a + b, 0);
export const mean = (values) => sum(values) / values.length;
export const rms = (values) => Math.sqrt(mean(values.map((value) => value * value)));

/** Infinite where there is no pose. */
export const poseError = (pose, truth) =>
  pose
    ? { metres: metresBetween(pose, truth), radians: radiansBetween(pose, truth) }
    : { metres: Infinity, radians: Infinity };

export const isRight = ({ metres, radians }) => metres < 0.3 && radians < 5 * DEGREE;
export const isWrong = ({ metres, radians }) => metres > 0.5 || radians > 15 * DEGREE;
