// Scan to distance field: Gauss-Newton in 6 DoF under a robust loss, from a coarse field to the finest.
// Poses are in the level frame.
import { solveSymmetric } from '../../geometry/matrix.js';
import { movedBy, norm, type Pose, type Vec3 } from '../../geometry/pose.js';
import { PAIR_BYTES } from '../../kernels/cloud.js';
import type { DistanceField } from '../../map/point-map.js';
import type { Workspace } from '../../map/points/voxel-table.js';
import { MAX_POINTS, type ScanSample, writePose } from './scan-sample.js';

/** One field, loss and share of the sample. */
export interface Stage {
  readonly level: number;
  readonly scaleMetres: number;
  /** Draws points out of thin walls, at the price of a bias on a thick, noisy surface. */
  readonly prefersNearFace: boolean;
  readonly pointCount: number;
}

export interface NormalEquations {
  /** 6 x 6 over a shift and a turn about the base, along the map's axes. */
  readonly hessian: number[];
  readonly gradient: number[];
  readonly weight: number;
  readonly weightedSquares: number;
  /** The loss, negated and up to a constant and a factor. */
  readonly closeness: number;
  /** About the share of the points that lie within the stage's scale. */
  readonly inlierShare: number;
}

/** Points for the coarse fields, the finest, and the last stage. Screening must be cheap, since most starts are wrong. */
export const SCREENING = [128, 384, 1024];
const THOROUGH = [2048, 2048, Infinity];
/** A sparse map has false minima a little way from the true one. Polishing looks this far for a better. */
export const FALSE_MINIMUM_METRES = 0.5;
const UNBEATABLE_SCORE = 0.99;
const MAX_ITERATIONS = 10;
/** A stage ends once a step moves the points by less than this share of its scale. */
const SETTLED_SHARE = 0.02;
/** In points' worth. It keeps a direction that nothing constrains where it is. */
const DAMPING = 0.3;
/** A single plane of beams can't be told from the floor that it skims, so it is matched to walls only. */
const SINGLE_PLANE_MAX_RISE = 0.5;
/** z, roll and pitch. */
const OUT_OF_PLANE = [2, 3, 4];

export class Refinement {
  private readonly pose: Float32Array;
  private readonly sums: Float32Array;
  private readonly pairs: number;

  constructor(
    private readonly space: Workspace,
    private readonly fields: readonly DistanceField[],
    private readonly sample: ScanSample,
  ) {
    this.pose = space.arena.array(Float32Array, 16);
    this.sums = space.arena.array(Float32Array, 44);
    this.pairs = space.arena.allocate(PAIR_BYTES * MAX_POINTS);
  }

  /** Only surfaces count whose normal has at most this vertical part. */
  get maxRise(): number {
    return this.sample.isSinglePlane ? SINGLE_PLANE_MAX_RISE : Infinity;
  }

  /** How far from their surfaces the points may start. */
  get reachMetres(): number {
    return this.fields[this.fields.length - 1].voxelMetres;
  }

  /** The stages, in order, for points that start up to `metres` off. */
  stagesFrom(metres: number, [coarse, fine, last]: number[]): Stage[] {
    const stages = [{ ...this.finalStage, pointCount: last }];
    for (const [level, { voxelMetres }] of this.fields.entries()) {
      stages.unshift({
        level,
        scaleMetres: voxelMetres,
        prefersNearFace: true,
        pointCount: level === 0 ? fine : coarse,
      });
      if (voxelMetres >= metres) break;
    }
    return stages;
  }

  get finalStage(): Stage {
    return {
      level: 0,
      scaleMetres: Math.max(0.1, this.fields[0].voxelMetres / 2),
      prefersNearFace: false,
      pointCount: Infinity,
    };
  }

  /** A single plane of beams can't refine its height, so it keeps the predicted one, or else stands on the floor. */
  withKnownHeight({ position: [x, y, z], orientation }: Pose, predicted?: Pose): Pose {
    if (this.sample.isSinglePlane && predicted) return { position: [x, y, predicted.position[2]], orientation };
    for (const { address } of this.sample.standsOnFloor ? this.fields.toReversed() : []) {
      writePose(this.pose, { position: [x, y, z], orientation });
      z -= this.space.kernel.floorBelow(address, this.pose.byteOffset);
    }
    return { position: [x, y, z], orientation };
  }

  refine(start: Pose, metres: number): Pose {
    return this.stagesFrom(metres, THOROUGH).reduce((pose, stage) => this.descend(pose, stage).pose, start);
  }

  /** Finishes a pose that screening has settled. */
  polish({ pose: screened, score }: { pose: Pose; score: number }): Pose {
    const kept = this.descend(screened, this.finalStage).pose;
    if (score >= UNBEATABLE_SCORE) return kept;
    const redone = this.refine(screened, FALSE_MINIMUM_METRES);
    const closeness = (pose: Pose): number => this.linearize(pose, this.finalStage).closeness;
    return closeness(redone) > closeness(kept) ? redone : kept;
  }

  descend(start: Pose, stage: Stage): { pose: Pose; inlierShare: number } {
    const lever = this.sample.medianRangeMetres;
    let pose = start;
    let inlierShare = 0;
    for (let i = 0; i < MAX_ITERATIONS; i++) {
      const equations = this.linearize(pose, stage, i > 0);
      const { hessian, gradient } = equations;
      inlierShare = equations.inlierShare;
      for (let axis = 0; axis < 6; axis++) hessian[7 * axis] += DAMPING * (axis < 3 ? 1 : lever * lever);
      const step = solveSymmetric(hessian, gradient)?.map((value) => -value);
      if (!step) break;
      pose = movedBy(pose, step);
      const moved = norm(step.slice(0, 3) as Vec3) + lever * norm(step.slice(3) as Vec3);
      if (moved < SETTLED_SHARE * stage.scaleMetres) break;
    }
    return { pose, inlierShare };
  }

  linearize(pose: Pose, stage: Stage, continues = false): NormalEquations {
    const { sample, sums } = this;
    const count = Math.min(stage.pointCount, sample.count);
    this.space.kernel.accumulate(
      this.pair(pose, stage, continues),
      count,
      stage.scaleMetres,
      this.maxRise,
      sums.byteOffset,
    );
    const hessian = new Array<number>(36).fill(0);
    for (let i = 0; i < 3; i++) {
      for (let j = 0; j < 3; j++) {
        hessian[6 * i + j] = sums[4 * i + j];
        hessian[6 * i + j + 3] = hessian[6 * (j + 3) + i] = sums[12 + 4 * i + j];
        hessian[6 * (i + 3) + j + 3] = sums[24 + 4 * i + j];
      }
    }
    const gradient = [sums[3], sums[7], sums[11], sums[36], sums[37], sums[38]];
    for (const axis of sample.isSinglePlane ? OUT_OF_PLANE : []) {
      for (let other = 0; other < 6; other++)
        gradient[axis] = hessian[6 * axis + other] = hessian[6 * other + axis] = 0;
    }
    const [weight, weightedSquares, closeness] = [sums[40], sums[41], sums[42]];
    return { hessian, gradient, weight, weightedSquares, closeness, inlierShare: sums[43] / Math.max(1, count) };
  }

  /** Finds each point's surface. It `continues` if the last call had the same stage. Returns the pairs' address. */
  pair(pose: Pose, { level, prefersNearFace, pointCount }: Stage, continues = false): number {
    const { sample, fields } = this;
    const count = Math.min(pointCount, sample.count);
    if (!continues) this.space.kernel.clearPairs(this.pairs, count);
    writePose(this.pose, pose);
    this.space.kernel.pairPoints(
      fields[level].address,
      fields[Math.min(level + 1, fields.length - 1)].address,
      sample.points.byteOffset,
      sample.beamStarts.byteOffset,
      count,
      this.pose.byteOffset,
      prefersNearFace,
      this.pairs,
    );
    return this.pairs;
  }
}
