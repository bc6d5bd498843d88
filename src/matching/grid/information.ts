import type { Assessment } from './evidence.js';
import type { FieldScan } from './field-scan.js';

/** One point's error against the map. */
const POINT_SIGMA_GRAINS = 1;
/** What no number of points averages away: the map's distortion, and for a shift as much again for rounding to cells. */
const MAP_SIGMA_GRAINS = { shift: 0.41, turn: 0.29 };
/** Where x, y and yaw lie among a pose's six axes. */
const AXES = [0, 1, 5];

/** The 6 x 6 inverse covariance of the base's pose, along the map's axes. */
export function informationOf(scan: FieldScan, { pose, constraints }: Assessment): Float64Array {
  const { cellMetres, grainCells, mapFromField } = scan.field;
  const cosine = Math.cos(mapFromField.yaw) / cellMetres;
  const sine = Math.sin(mapFromField.yaw) / cellMetres;
  const lever = scan.leverAt(pose.yaw);
  const information = new Float64Array(36);
  for (const { motion, reading, support } of constraints) {
    const x = reading[0];
    const y = reading[1];
    const row = [cosine * x - sine * y, sine * x + cosine * y, reading[2] + y * lever[0] - x * lever[1]];
    const mapSigma = motion[2] === 0 ? MAP_SIGMA_GRAINS.shift : MAP_SIGMA_GRAINS.turn;
    const weight = support / ((POINT_SIGMA_GRAINS ** 2 + support * mapSigma ** 2) * grainCells ** 2);
    for (let i = 0; i < 3; i++) {
      for (let j = 0; j < 3; j++) information[6 * AXES[i] + AXES[j]] += weight * (row[i] * row[j]);
    }
  }
  return information;
}
