// How well a scan agrees with the map at a pose, and which motions that agreement rules out.
import type { PlanarPose } from '../../geometry/pose.js';
import type { Fit } from '../matcher.js';
import { type FieldScan, MAX_POINTS } from './field-scan.js';
import type { Refinement } from './refinement.js';

const ON_SURFACE_GRAINS = 2;
/** A beam must start and end this far from a wall to have gone through it. */
const CLEAR_GRAINS = 3;
/** A beam through a wall loses its own credit and this many other points'. */
export const THROUGH_PENALTY = 0.5;

/** One of three independent ways for the pose to move. */
export interface Constraint {
  /** The motion: x and y in cells, and yaw. It moves the points by about a cell. */
  readonly motion: readonly [number, number, number];
  /** The weights that read the amount of this motion from any small change of pose. */
  readonly reading: readonly [number, number, number];
  /** How many points' worth of surface resist it. */
  readonly support: number;
}

export interface Assessment {
  readonly pose: PlanarPose;
  readonly fit: Fit;
  readonly score: number;
  readonly constraints: readonly Constraint[];
}

export class Evidence {
  private readonly contacts: number;
  private readonly sums: Float32Array;

  constructor(
    private readonly scan: FieldScan,
    private readonly refinement: Refinement,
  ) {
    this.contacts = scan.arena.allocate(16 * MAX_POINTS);
    this.sums = scan.arena.array(Float32Array, 4);
  }

  assess(pose: PlanarPose): Assessment {
    const { kernel, pairs, count, field } = this.scan;
    const { x, y, yaw } = pose;
    const { sums, contacts } = this;
    const tolerance = ON_SURFACE_GRAINS * field.grainCells;
    const clear = CLEAR_GRAINS * field.grainCells;
    kernel.gatherEvidence(
      pairs.byteOffset,
      count,
      x,
      y,
      Math.cos(yaw),
      Math.sin(yaw),
      tolerance,
      clear,
      contacts,
      sums.byteOffset,
    );
    const share = 1 / Math.max(1, count);
    const constraints = this.constraintsAt(pose, sums[0]);
    const fit = {
      pointCount: count,
      onSurface: sums[0] * share,
      throughSurface: sums[1] * share,
      unmapped: sums[2] * share,
      weakestSupport: Math.min(constraints[0].support, constraints[1].support),
    };
    return { pose, fit, score: Math.max(0, sums[3] - THROUGH_PENALTY * sums[1]) * share, constraints };
  }

  /** The share of the first `points` that go through a wall even if the pose is `errorCells` off. */
  throughShare({ x, y, yaw }: PlanarPose, points: number, errorCells: number): number {
    const { kernel, pairs, field } = this.scan;
    const count = Math.min(points, this.scan.count);
    const clear = CLEAR_GRAINS * field.grainCells + errorCells;
    return kernel.countThrough(pairs.byteOffset, count, x, y, Math.cos(yaw), Math.sin(yaw), clear) / count;
  }

  /** The Hessian's principal translations, and the turn about the point where turning is independent of them. */
  private constraintsAt(pose: PlanarPose, contactCount: number): Constraint[] {
    const { kernel, field, typicalRange } = this.scan;
    const h = this.refinement.linearize(pose, pose, field.grainCells, Infinity).hessian;
    const axis = Math.atan2(2 * h[1], h[0] - h[4]) / 2;
    const translation = (x: number, y: number): Constraint => {
      const coupling = (x * h[2] + y * h[5]) / (x * x * h[0] + 2 * x * y * h[1] + y * y * h[4]);
      return {
        motion: [x, y, 0],
        reading: [x, y, coupling],
        support: kernel.supportOf(this.contacts, contactCount, x, y, 0),
      };
    };
    const strong = translation(Math.cos(axis), Math.sin(axis));
    const weak = translation(-Math.sin(axis), Math.cos(axis));
    const turn = 1 / typicalRange;
    const x = -turn * (strong.motion[0] * strong.reading[2] + weak.motion[0] * weak.reading[2]);
    const y = -turn * (strong.motion[1] * strong.reading[2] + weak.motion[1] * weak.reading[2]);
    const support = kernel.supportOf(this.contacts, contactCount, x, y, turn);
    return [strong, weak, { motion: [x, y, turn], reading: [0, 0, typicalRange], support }];
  }
}
