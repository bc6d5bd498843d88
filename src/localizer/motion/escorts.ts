// A load, a trailer or a crowd that travels with the robot would hold its own motion at nothing. So what is near, and
// has kept its place as seen from the base, is not steered by.
import { NORMAL, SURFEL_SIZE, type Surfels, WEIGHT } from './surfels.js';

const ESCORT_METRES = 1.6;
/** A surfel has kept its place if an earlier one lies this near to it, across its plane and along it. */
const SAME_PLACE = { acrossMetres: 0.02, alongMetres: 0.2 };
/** With fewer surfels further off, the robot is in a small space or covered, and what is near is all there is. */
const LEAST_FAR_SURFELS = 3;

/** Along the ground, from the base. */
export const isNear = (values: Float64Array, at: number): boolean =>
  values[at] ** 2 + values[at + 1] ** 2 < ESCORT_METRES ** 2;

function nearOnes({ values, length }: Surfels): number[] {
  const near: number[] = [];
  for (let at = 0; at < length; at += SURFEL_SIZE) if (isNear(values, at)) near.push(at);
  return near;
}

export function isEnclosed({ values, length }: Surfels): boolean {
  let far = 0;
  for (let at = 0; at < length && far < LEAST_FAR_SURFELS; at += SURFEL_SIZE) if (!isNear(values, at)) far++;
  return far < LEAST_FAR_SURFELS;
}

/** Takes the weight from the near surfels that lie as in the scan before. */
export function ignoreEscorts(surfels: Surfels, earlier: Surfels): void {
  if (isEnclosed(surfels)) return;
  const { values } = surfels;
  const others = nearOnes(earlier);
  for (const at of nearOnes(surfels)) {
    for (const other of others) {
      const x = earlier.values[other] - values[at];
      if (Math.abs(x) > SAME_PLACE.alongMetres) continue;
      const y = earlier.values[other + 1] - values[at + 1];
      const z = earlier.values[other + 2] - values[at + 2];
      if (x * x + y * y + z * z > SAME_PLACE.alongMetres ** 2) continue;
      const across = x * values[at + NORMAL] + y * values[at + NORMAL + 1] + z * values[at + NORMAL + 2];
      if (Math.abs(across) > SAME_PLACE.acrossMetres) continue;
      values[at + WEIGHT] = 0;
      break;
    }
  }
}
