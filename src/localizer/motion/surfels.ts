// A scan as small pieces of surface, which is what the robot's own motion is measured by.
import { sharedWorkspace, type Workspace } from '../../kernels/motion.js';
import type { Scan } from '../../matching/matcher.js';

/** Each surfel is x, y, z, a unit normal that faces the sensor, a weight and a kind. What has no weight is seen, but not steered by. */
export const SURFEL_SIZE = 8;
export const KIND = 7;
/** What is movable may be a person, or a corner whose place depends on where it is seen from. */
export const Kind = { Fixed: 0, Movable: 1 } as const;

const MAX_RETURNS = 24_000;
/** Only noise gives more. */
const MAX_SURFELS = 8192;
/** What the kernel needs: for each point of a planar scan, and for any other. */
const LINES = { surfels: 3, scratchFloats: 2, paddingFloats: 32 };
const PLANES = { scratchFloats: 196_608, spareStrides: 4 };

/** For taking no more returns than tell. An odd one keeps no time with a sensor's rings. */
export const strideOver = (returns: number): number => Math.round(returns / MAX_RETURNS) | 1;

/** A list that keeps its memory from scan to scan. */
export class Surfels {
  private room = new Float32Array(256 * SURFEL_SIZE);
  values = this.room.subarray(0, 0);

  get count(): number {
    return this.values.length / SURFEL_SIZE;
  }

  clear(): void {
    this.values = this.room.subarray(0, 0);
  }

  copy(values: Float32Array): void {
    if (this.room.length < values.length) this.room = new Float32Array(2 * values.length);
    if (this.values.length !== values.length) this.values = this.room.subarray(0, values.length);
    this.values.set(values);
  }

  /** Replaces them by the scan's: short lines if it is `planar`, or else small planes. */
  find(scan: Scan, planar: boolean): this {
    const space = sharedWorkspace();
    const count = planar ? findLines(scan, space) : findPlanes(scan, space);
    this.copy(space.surfels.values.subarray(0, SURFEL_SIZE * Math.min(MAX_SURFELS, count)));
    return this;
  }
}

function findLines({ points, sensorPosition }: Scan, space: Workspace): number {
  const count = points.length / 3;
  const scratch = space.scratch.reserve(LINES.scratchFloats * count + LINES.paddingFloats);
  const surfels = space.surfels.reserve(SURFEL_SIZE * LINES.surfels * count);
  return space.kernel.findLines(
    space.points.put(points),
    count,
    sensorPosition[0],
    sensorPosition[1],
    scratch,
    surfels,
  );
}

function findPlanes({ points, sensorPosition: [x, y, z] }: Scan, space: Workspace): number {
  const count = points.length / 3;
  const stride = strideOver(count);
  space.points.reserve(3 * (count + PLANES.spareStrides * stride));
  const scratch = space.scratch.reserve(PLANES.scratchFloats + Math.ceil(count / stride) + PLANES.spareStrides);
  const surfels = space.surfels.reserve(SURFEL_SIZE * MAX_SURFELS);
  return space.kernel.findPlanes(space.points.put(points), count, stride, x, y, z, scratch, surfels);
}
