// What a scan says for a pose: its fit, its score, and which directions it constrains and how firmly.
import { symmetricEigen } from '../../geometry/matrix.js';
import { conjugate, multiply, type Pose, subtract, toRotationVector } from '../../geometry/pose.js';
import { Verdict } from '../../kernels/cloud.js';
import type { DistanceField } from '../../map/point-map.js';
import type { Workspace } from '../../map/points/voxel-table.js';
import type { Fit, Match } from '../matcher.js';
import { movedBy, OUT_OF_PLANE, type Refinement } from './refinement.js';
import { MAX_FIT_POINTS, type ScanSample, writePose } from './scan-sample.js';

/** Nothing but a wrong pose or a removed object puts a beam through a surface, so it costs more than a miss. */
const THROUGH_PENALTY = 2;
const ROUGH_SUPPORT = 0.25;
/** A normal nearer to square than this with a direction says nothing about it: the rest is noise in the normal. */
const FACING_COSINE = 0.25;
/** With less support than this, in points, a direction is open. */
const OPEN_SUPPORT = 1;
/** Neighbouring points share the map's errors, so a scan tells no more than this many independent ones would. */
const INDEPENDENT_POINTS = 100;
const LEAST_SIGMA_METRES = 0.02;

/** A pose, measured from the map's origin, and its score. */
export interface Place {
  readonly pose: Pose;
  readonly score: number;
}

export class Evidence {
  private readonly fieldList: Uint32Array;
  private readonly pose: Float32Array;
  private readonly verdicts: Float32Array;

  constructor(
    private readonly space: Workspace,
    fields: readonly DistanceField[],
    private readonly sample: ScanSample,
    private readonly refinement: Refinement,
  ) {
    this.fieldList = space.arena.array(Uint32Array, 3);
    this.fieldList.set([0, 1, fields.length - 1].map((level) => fields[level].address));
    this.pose = space.arena.array(Float32Array, 20);
    this.verdicts = space.arena.array(Float32Array, 8 * MAX_FIT_POINTS);
  }

  score(pose: Pose): Place {
    return { pose, score: scoreOf(this.judge(pose)) };
  }

  /** Given a prediction, movement from it along open directions is taken back. */
  match(refined: Pose, prediction?: Pose): Match {
    let pose = refined;
    let shares = this.judge(pose);
    const open = this.openDirections();
    if (prediction && open.length > 0) {
      const turn = toRotationVector(multiply(pose.orientation, conjugate(prediction.orientation)));
      const moved = this.scaled([...subtract(pose.position, prediction.position), ...turn], 1);
      const back = moved.map((_, axis) => open.reduce((sum, way) => sum - way[axis] * inner(way, moved), 0));
      pose = movedBy(pose, this.scaled(back, -1));
      shares = this.judge(pose);
    }
    const { isSinglePlane, standsOnFloor } = this.sample;
    const isHeightOpen = isSinglePlane && !standsOnFloor && !prediction;
    const weakestSupport = isHeightOpen ? 0 : Math.min(...this.directions(isSinglePlane ? [0, 1] : [0, 1, 2]).supports);
    const fit = { ...shares, weakestSupport };
    return { mapFromBase: pose, information: this.information(pose, open), fit, score: scoreOf(fit) };
  }

  private judge(pose: Pose): Omit<Fit, 'weakestSupport'> {
    const { sample, verdicts } = this;
    writePose(this.pose, pose);
    this.pose.set(sample.sensorPosition, 16);
    this.space.kernel.judge(
      this.fieldList.byteOffset,
      sample.points.byteOffset,
      sample.fitCount,
      this.pose.byteOffset,
      this.refinement.finalStage.scaleMetres,
      verdicts.byteOffset,
    );
    const counts = [0, 0, 0, 0, 0];
    for (let i = 0; i < sample.fitCount; i++) counts[verdicts[8 * i + 3]]++;
    const total = Math.max(1, sample.fitCount);
    return {
      pointCount: sample.fitCount,
      onSurface: (counts[Verdict.OnFlat] + counts[Verdict.OnRough]) / total,
      throughSurface: counts[Verdict.Through] / total,
      unmapped: counts[Verdict.Unmapped] / total,
    };
  }

  /** Unit vectors over the six axes, with turns measured by how far they move a typical point. */
  private openDirections(): number[][] {
    const axes = [0, 1, 2, 3, 4, 5].filter((axis) => !this.sample.isSinglePlane || !OUT_OF_PLANE.includes(axis));
    const { vectors, supports } = this.directions(axes);
    const widen = (vector: number[]): number[] =>
      Array.from({ length: 6 }, (_, axis) => vector[axes.indexOf(axis)] ?? 0);
    return vectors.filter((_, i) => supports[i] < OPEN_SUPPORT).map(widen);
  }

  /** The principal directions among `axes` at the pose last judged, and how many points' worth face each. */
  private directions(axes: number[]): { vectors: number[][]; supports: number[] } {
    const { verdicts } = this;
    const size = axes.length;
    const units = this.scaled([1, 1, 1, 1, 1, 1], -1);
    const rows = new Float64Array(size * this.sample.fitCount);
    const weights: number[] = [];
    const sum = new Float64Array(size * size);
    for (let at = 0; at < 8 * this.sample.fitCount; at += 8) {
      if (verdicts[at + 3] < Verdict.OnRough) continue;
      const start = size * weights.length;
      const weight = verdicts[at + 3] === Verdict.OnFlat ? 1 : ROUGH_SUPPORT;
      weights.push(weight);
      for (let i = 0; i < size; i++) rows[start + i] = verdicts[at + axes[i] + Number(axes[i] > 2)] * units[axes[i]];
      for (let i = 0; i < size; i++) {
        for (let j = 0; j < size; j++) sum[size * i + j] += weight * rows[start + i] * rows[start + j];
      }
    }
    const { vectors } = symmetricEigen(sum);
    const supports = vectors.map((vector) => {
      let support = 0;
      for (let point = 0; point < weights.length; point++) {
        let facing = 0;
        for (let i = 0; i < size; i++) facing += vector[i] * rows[size * point + i];
        if (Math.abs(facing) > FACING_COSINE) support += weights[point] * facing * facing;
      }
      return support;
    });
    return { vectors, supports };
  }

  private information(pose: Pose, open: number[][]): Float64Array {
    const { hessian, weight, weightedSquares } = this.refinement.linearize(pose, this.refinement.finalStage);
    if (weight === 0) return new Float64Array(36);
    const variance = (LEAST_SIGMA_METRES ** 2 + weightedSquares / weight) * Math.max(1, weight / INDEPENDENT_POINTS);
    // Pᵀ H P, where P takes the open directions out of a step.
    const kept = Array.from({ length: 6 }, (_, axis) => {
      const step = Array.from({ length: 6 }, (_, i) => Number(i === axis));
      for (const way of open) {
        const along = this.scaled(way, 1)[axis];
        this.scaled(way, -1).forEach((value, i) => (step[i] -= along * value));
      }
      return step;
    });
    const pushed = kept.map((step) => step.map((_, row) => inner(hessian.slice(6 * row, 6 * row + 6), step)));
    return Float64Array.from(hessian, (_, i) => inner(kept[Math.floor(i / 6)], pushed[i % 6]) / variance);
  }

  /** Multiplies the three turns by a power of the typical range. */
  private scaled(step: number[], power: number): number[] {
    const factor = Math.max(1, this.sample.medianRangeMetres) ** power;
    return step.map((value, axis) => (axis < 3 ? value : value * factor));
  }
}

const inner = (a: number[], b: number[]): number => a.reduce((sum, value, i) => sum + value * b[i], 0);

const scoreOf = ({ onSurface, throughSurface }: Omit<Fit, 'weakestSupport'>): number =>
  Math.max(0, onSurface - THROUGH_PENALTY * throughSurface);
