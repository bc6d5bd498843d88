// Levenberg-Marquardt on the bicubically interpolated field, with priors on translation and rotation, after Hess et
// al., "Real-Time Loop Closure in 2D LIDAR SLAM" (2016). It finds the optimum from a few cells away.
import type { PlanarPose } from '../../geometry/pose.js';
import { type FieldScan } from './field-scan.js';

/** A wide loss on a sample draws the scan in; a narrow one on all of it then ignores what stands near the walls. */
const PASSES = [
  { scaleGrains: 3, points: 48, settledGrains: 0.3, steps: 6 },
  { scaleGrains: 1.5, points: Infinity, settledGrains: 0.03, steps: 8 },
];

export class Refinement {
  /** The pose, then the start. */
  private readonly poses: Float64Array;
  private readonly sums: Float32Array;
  private readonly priorPoints: number;

  constructor(private readonly scan: FieldScan) {
    this.poses = scan.arena.array(Float64Array, 6);
    this.sums = scan.arena.array(Float32Array, 10);
    this.priorPoints = scan.kernel.PRIOR_POINTS.value;
  }

  refine(start: PlanarPose): PlanarPose {
    const { kernel, count, typicalRange, field } = this.scan;
    const { poses } = this;
    poses[0] = poses[3] = start.x;
    poses[1] = poses[4] = start.y;
    poses[2] = poses[5] = start.yaw;
    const at = poses.byteOffset;
    for (const { scaleGrains, points, settledGrains, steps } of PASSES) {
      const scale = scaleGrains * field.grainCells;
      kernel.descend(
        at,
        at + 24,
        Math.min(points, count),
        scale,
        typicalRange,
        settledGrains * field.grainCells,
        steps,
      );
    }
    return { x: poses[0], y: poses[1], yaw: poses[2] };
  }

  /** Half the Hessian of the placed points' cost, with the prior's, over x, y and yaw. `scale` is the loss's width in cells. */
  hessian(scale: number): number[] {
    const { kernel, typicalRange } = this.scan;
    const s = this.sums;
    kernel.linearize(scale * scale, s.byteOffset);
    const shift = this.priorPoints;
    const turn = shift * typicalRange ** 2;
    return [s[4] + shift, s[5], s[7], s[5], s[6] + shift, s[8], s[7], s[8], s[9] + turn];
  }
}
