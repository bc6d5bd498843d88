// A load, a trailer or a crowd that travels with the robot would hold its own motion at nothing. So what is near, and
// has kept its place as seen from the base, is not steered by.
import { sharedWorkspace } from '../../kernels/motion.js';
import { SURFEL_SIZE, type Surfels } from './surfels.js';

export const ESCORT_METRES = 1.6;
/** With fewer surfels further off, the robot is in a small space or covered, and what is near is all there is. */
const LEAST_FAR_SURFELS = 3;

/** Along the ground, from the base. */
const isNear = (values: Float32Array, at: number): boolean =>
  values[at] ** 2 + values[at + 1] ** 2 < ESCORT_METRES ** 2;

export function isEnclosed({ values }: Surfels): boolean {
  let far = 0;
  for (let at = 0; at < values.length && far < LEAST_FAR_SURFELS; at += SURFEL_SIZE) if (!isNear(values, at)) far++;
  return far < LEAST_FAR_SURFELS;
}

/** Takes the weight from the near surfels that lie as in the scan before. */
export function ignoreEscorts(surfels: Surfels, earlier: Surfels): void {
  if (isEnclosed(surfels)) return;
  const space = sharedWorkspace();
  const own = space.surfels.put(surfels.values);
  const others = space.points.put(earlier.values);
  const packed = space.scratch.reserve(3 * (earlier.count + 4));
  space.kernel.ignoreEscorts(own, surfels.count, others, earlier.count, ESCORT_METRES, packed);
  surfels.copy(space.surfels.values.subarray(0, surfels.values.length));
}
