// Scan to distance field: Gauss-Newton in 6 DoF under a robust loss, from a coarse field to the finest.
// Poses are in the level frame.
import type { Pose } from '../../geometry/pose.js';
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
}

/** Points for the coarse fields, the finest, and the last stage. Screening must be cheap, since most starts are wrong. */
export const SCREENING = [128, 384, 1024];
const THOROUGH = [256, 512, Infinity];
/** A sparse map has false minima a little way from the true one. Polishing looks this far for a better. */
export const FALSE_MINIMUM_METRES = 0.5;
export const UNBEATABLE_SCORE = 0.99;
/** A single plane of beams can't be told from the floor that it skims, so it is matched to walls only. */
const SINGLE_PLANE_MAX_RISE = 0.5;
/** The kernel's sums are six rows of the Hessian and the gradient, and further on the totals. */
const Sum = { RowLength: 7, Weight: 48, WeightedSquares: 49, Closeness: 50, Inliers: 51, End: 52 };
const AXES = [0, 1, 2, 3, 4, 5];

export class Refinement {
  readonly finalStage: Stage;
  private readonly pose: Float32Array;
  private readonly exactPose: Float64Array;
  private readonly motion: Float32Array;
  private readonly sums: Float64Array;
  private readonly pairs: number;
  /** What the pairs were last found for, or next to. They need not be looked up again for it. */
  private paired: { pose: Pose; level: number; count: number } | undefined;

  constructor(
    private readonly space: Workspace,
    private readonly fields: readonly DistanceField[],
    private readonly sample: ScanSample,
  ) {
    this.pose = space.arena.array(Float32Array, 16);
    this.exactPose = space.arena.array(Float64Array, 7);
    this.motion = space.arena.array(Float32Array, 8);
    this.sums = space.arena.array(Float64Array, Sum.End);
    this.pairs = space.arena.allocate(PAIR_BYTES * MAX_POINTS);
    const scaleMetres = Math.max(0.1, fields[0].voxelMetres / 2);
    this.finalStage = { level: 0, scaleMetres, prefersNearFace: false, pointCount: Infinity };
  }

  /** Only surfaces count whose normal has at most this vertical part. */
  private get maxRise(): number {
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

  /** `inlierShare` is about the share of the points that lie within the stage's scale. */
  descend(start: Pose, stage: Stage): { pose: Pose; inlierShare: number } {
    const { sample, exactPose: exact, sums } = this;
    const count = this.preparePairs(start, stage);
    exact.set(start.position);
    exact.set(start.orientation, 3);
    this.space.kernel.descend(
      this.fields[stage.level].address,
      this.coarserThan(stage.level),
      sample.points.byteOffset,
      sample.beamStarts.byteOffset,
      count,
      this.pose.byteOffset,
      stage.prefersNearFace,
      this.pairs,
      stage.scaleMetres,
      this.maxRise,
      sums.byteOffset,
      sample.medianRangeMetres,
      exact.byteOffset,
    );
    const pose: Pose = {
      position: [exact[0], exact[1], exact[2]],
      orientation: [exact[3], exact[4], exact[5], exact[6]],
    };
    if (this.paired) this.paired.pose = pose;
    return { pose, inlierShare: sums[Sum.Inliers] / Math.max(1, count) };
  }

  linearize(pose: Pose, stage: Stage): NormalEquations {
    const { sample, sums, pairs } = this;
    const { kernel } = this.space;
    const field = this.fields[stage.level].address;
    const count = this.preparePairs(pose, stage);
    writePose(this.pose, pose);
    kernel.pairPoints(
      field,
      this.coarserThan(stage.level),
      sample.points.byteOffset,
      sample.beamStarts.byteOffset,
      count,
      this.pose.byteOffset,
      stage.prefersNearFace,
      pairs,
    );
    kernel.accumulate(field, pairs, count, stage.scaleMetres, this.maxRise, sums.byteOffset);
    const hessian: number[] = [];
    for (let i = 0; i < 36; i++) hessian.push(sums[Sum.RowLength * Math.floor(i / 6) + (i % 6)]);
    return {
      hessian,
      gradient: AXES.map((row) => sums[Sum.RowLength * row + 6]),
      weight: sums[Sum.Weight],
      weightedSquares: sums[Sum.WeightedSquares],
      closeness: sums[Sum.Closeness],
    };
  }

  /** How many points' worth of surface face a step, of one point in `stride`. The last call must have linearized the final stage. */
  countFacing(step: number[], stride: number): number {
    const { motion } = this;
    motion.set(step.slice(0, 3));
    motion.set(step.slice(3), 4);
    const { scaleMetres } = this.finalStage;
    const field = this.fields[0].address;
    return this.space.kernel.faceMotion(
      field,
      this.pairs,
      this.sample.count,
      stride,
      motion.byteOffset,
      scaleMetres,
      this.maxRise,
    );
  }

  /** How many of those are over `metres` from any surface at `pose`, and were not at an earlier one. */
  countLost(pose: Pose, metres: number, stride: number): number {
    const { points, count } = this.sample;
    writePose(this.pose, pose);
    return this.space.kernel.takeLostShares(
      this.fields[0].address,
      this.coarserThan(0),
      points.byteOffset,
      count,
      stride,
      this.pose.byteOffset,
      metres,
      this.pairs,
    );
  }

  private coarserThan(level: number): number {
    return this.fields[Math.min(level + 1, this.fields.length - 1)].address;
  }

  /** Returns how many points the stage has. */
  private preparePairs(pose: Pose, { level, prefersNearFace, pointCount }: Stage): number {
    const { paired } = this;
    const count = Math.min(pointCount, this.sample.count);
    const isKept = !prefersNearFace && paired?.pose === pose && paired.level === level && paired.count === count;
    if (!isKept) this.space.kernel.clearPairs(this.pairs, count);
    this.paired = prefersNearFace ? undefined : { pose, level, count };
    return count;
  }
}
