// How well a scan agrees with the map at a pose, and which motions that agreement rules out.
import { solveSymmetric } from '../../geometry/matrix.js';
import type { PlanarPose } from '../../geometry/pose.js';
import { PATCH_METRES } from '../divergence.js';
import type { Fit } from '../matcher.js';
import type { FieldScan } from './field-scan.js';
import type { Refinement } from './refinement.js';

const ON_SURFACE_GRAINS = 2;
/** A beam must start and end this far from a wall to have gone through it. */
const CLEAR_GRAINS = 3;
/** What a score loses for each share of the scan's patches in which beams cross a wall. */
export const THROUGH_PENALTY = 0.5;
/** With less support than this, a direction is open. */
export const OPEN_SUPPORT = 0.5;
/** Things that are not on the map meet its surfaces by chance, and give this support for the root of their points. */
const CHANCE_SUPPORT = 0.3;
/** Corners and noise put fewer points than this on far faces. */
const BURIED_SHARE = 0.12;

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
  /** Where to refine from again, if many points have settled on the far faces of walls. */
  readonly unburied?: PlanarPose;
}

export class Evidence {
  private readonly sums: Float32Array;

  constructor(
    private readonly scan: FieldScan,
    private readonly refinement: Refinement,
  ) {
    this.sums = scan.arena.array(Float32Array, 10);
  }

  /** Refines and assesses. The field draws points to either face of a thick wall, so it may take a second try. */
  assessBestNear(start: PlanarPose): Assessment {
    const first = this.assess(this.refinement.refine(start));
    if (!first.unburied) return first;
    const second = this.assess(this.refinement.refine(first.unburied));
    return second.score > first.score ? second : first;
  }

  assess(pose: PlanarPose): Assessment {
    const { kernel, count, patchCount, field } = this.scan;
    const { sums } = this;
    this.scan.place(pose);
    const hessian = this.refinement.hessian(field.grainCells);
    const crossed = kernel.traceBeams(CLEAR_GRAINS * field.grainCells, PATCH_METRES / field.cellMetres);
    const throughSurface = Math.min(1, crossed / Math.max(1, patchCount));
    kernel.gatherEvidence(ON_SURFACE_GRAINS * field.grainCells, sums.byteOffset);
    const share = 1 / Math.max(1, count);
    const chanceSupport = CHANCE_SUPPORT * Math.sqrt(Math.max(0, count - sums[0] - sums[1]));
    const constraints = this.constraintsOf(hessian, pose.yaw, chanceSupport);
    const fit = {
      pointCount: count,
      onSurface: sums[0] * share,
      throughSurface,
      unmapped: sums[1] * share,
      weakestSupport: Math.min(constraints[0].support, constraints[1].support, constraints[2].support),
    };
    const back =
      sums[3] * share > BURIED_SHARE
        ? solveSymmetric([sums[6] + 1, sums[7], sums[7], sums[8] + 1], [sums[4], sums[5]])
        : undefined;
    const unburied = back && { x: pose.x + back[0], y: pose.y + back[1], yaw: pose.yaw };
    return { pose, fit, score: Math.max(0, sums[2] * share - THROUGH_PENALTY * throughSurface), constraints, unburied };
  }

  /** Whether beams go through walls in over a `share` of the patches, even if the pose is `errorCells` off. */
  crossesMore({ x, y, yaw }: PlanarPose, share: number, errorCells: number): boolean {
    if (share >= 1) return false;
    const { kernel, count, patchCount, field } = this.scan;
    const clear = CLEAR_GRAINS * field.grainCells + errorCells;
    const most = Math.floor(share * patchCount);
    return (
      kernel.screenBeams(count, x, y, Math.cos(yaw), Math.sin(yaw), clear, PATCH_METRES / field.cellMetres, most) > most
    );
  }

  /** The Hessian's principal translations, and the turn about the point where turning is independent of them. */
  private constraintsOf(h: number[], yaw: number, chanceSupport: number): Constraint[] {
    const lever = this.scan.leverAt(yaw);
    const { kernel, typicalRange } = this.scan;
    const axis = Math.atan2(2 * h[1], h[0] - h[4]) / 2;
    const translation = (x: number, y: number): Constraint => {
      const support = Math.max(0, kernel.supportOf(x, y, 0) - chanceSupport);
      // Along an open direction the Hessian is only the walls' roughness. There, read how far the base has moved.
      const coupling =
        support < OPEN_SUPPORT
          ? x * lever[1] - y * lever[0]
          : (x * h[2] + y * h[5]) / (x * x * h[0] + 2 * x * y * h[1] + y * y * h[4]);
      return { motion: [x, y, 0], reading: [x, y, coupling], support };
    };
    const strong = translation(Math.cos(axis), Math.sin(axis));
    const weak = translation(-Math.sin(axis), Math.cos(axis));
    const turn = 1 / typicalRange;
    const x = -turn * (strong.motion[0] * strong.reading[2] + weak.motion[0] * weak.reading[2]);
    const y = -turn * (strong.motion[1] * strong.reading[2] + weak.motion[1] * weak.reading[2]);
    const support = Math.max(0, kernel.supportOf(x, y, turn) - chanceSupport);
    return [strong, weak, { motion: [x, y, turn], reading: [0, 0, typicalRange], support }];
  }
}
