// Levenberg-Marquardt on the bicubically interpolated field, with priors on translation and rotation, after Hess et
// al., "Real-Time Loop Closure in 2D LIDAR SLAM" (2016). It finds the optimum from a few cells away.
import { solveSymmetric } from '../../geometry/matrix.js';
import type { PlanarPose } from '../../geometry/pose.js';
import { type FieldScan } from './field-scan.js';

/** A wide loss on a sample draws the scan in; a narrow one on all of it then ignores what stands near the walls. */
const PASSES = [
  { scaleGrains: 3, points: 48, settledGrains: 0.3, steps: 6 },
  { scaleGrains: 1.5, points: Infinity, settledGrains: 0.03, steps: 8 },
];
/** The start counts as this many points: enough to hold an open direction, too few to bias a measured one. */
const PRIOR_POINTS = 0.05;

/** Half the gradient and half the Hessian, over x, y and yaw. */
export interface Linearization {
  readonly cost: number;
  readonly gradient: number[];
  readonly hessian: number[];
}

export class Refinement {
  private readonly sums: Float32Array;

  constructor(private readonly scan: FieldScan) {
    this.sums = scan.arena.array(Float32Array, 10);
  }

  refine(start: PlanarPose): PlanarPose {
    const { field } = this.scan;
    let pose = start;
    for (const { scaleGrains, points, settledGrains, steps } of PASSES) {
      const scale = scaleGrains * field.grainCells;
      let here = this.linearize(pose, start, scale, points);
      for (let step = 0, damping = 1; step < steps; step++) {
        const damped = here.hessian.slice();
        for (let i = 0; i < 9; i += 4) damped[i] *= damping;
        const move = solveSymmetric(damped, here.gradient);
        if (!move) break;
        const moved = { x: pose.x - move[0], y: pose.y - move[1], yaw: pose.yaw - move[2] };
        if (this.scan.cellsBetween(moved, pose) < settledGrains * field.grainCells) {
          pose = moved;
          break;
        }
        const there = this.linearize(moved, start, scale, points);
        if (there.cost < here.cost) {
          pose = moved;
          here = there;
          damping = Math.max(1, damping / 2);
        } else damping *= 3;
      }
    }
    return pose;
  }

  /** The robust cost of the first `points` at a pose, with the prior's. `scale` is the loss's width in cells. */
  linearize(pose: PlanarPose, prior: PlanarPose, scale: number, points: number): Linearization {
    const { kernel, typicalRange } = this.scan;
    const { x, y, yaw } = pose;
    const s = this.sums;
    this.scan.place(pose, points);
    kernel.linearize(scale * scale, s.byteOffset);
    const shift = PRIOR_POINTS;
    const turn = PRIOR_POINTS * typicalRange ** 2;
    const dx = x - prior.x;
    const dy = y - prior.y;
    const dYaw = yaw - prior.yaw;
    return {
      cost: s[0] + shift * (dx * dx + dy * dy) + turn * dYaw * dYaw,
      gradient: [s[1] / 2 + shift * dx, s[2] / 2 + shift * dy, s[3] / 2 + turn * dYaw],
      hessian: [s[4] + shift, s[5], s[7], s[5], s[6] + shift, s[8], s[7], s[8], s[9] + turn],
    };
  }
}
