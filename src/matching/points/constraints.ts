// Which directions a scan fixes, and how firmly.
//
// The normals at the points say which way they face, but a map's noise and gaps give some points normals that no real
// surface has. So a weak direction is put to the test: only points that a move along it takes off the map count.
import { inner, symmetricEigen } from '../../geometry/matrix.js';
import { conjugate, multiply, type Pose, subtract, toRotationVector, movedBy } from '../../geometry/pose.js';
import { type NormalEquations, type Refinement } from './refinement.js';
import type { ScanSample } from './scan-sample.js';

/** The sample is dense, so it takes this many of its points to make one point's worth of support. */
const POINTS_PER_SUPPORT = 2;
/** False normals never add up to this share of the points. */
const SURE_SHARE = 0.06;
/** A direction is open with less support than this, or if less than this share of it stands the test. */
const OPEN = { support: 0.75, provenShare: 0.05 };
/** A move of this many voxels takes a point that faces it out of the field of its surface. */
const TEST_VOXELS = 4;
/** One point in so many is tested first, which is enough if that many of them stand the test. */
const GLANCE = { stride: 4, leastProven: 8 };
const OFF_SURFACE_SCALES = 1.5;
/** Neighbouring points share the map's errors, so a scan tells no more than this many independent ones would. */
const INDEPENDENT_POINTS = 100;
const LEAST_SIGMA_METRES = 0.02;
const AXES = [0, 1, 2, 3, 4, 5];

export interface Direction {
  /** Of unit length over the six axes, with turns measured by how far they move a typical point. */
  readonly way: number[];
  /** How many points' worth of surface face it. 0 if it is open. */
  readonly support: number;
  /** That, as a share of what the normals alone claim. */
  readonly provenShare: number;
}

export class Constraints {
  constructor(
    private readonly voxelMetres: number,
    private readonly sample: ScanSample,
    private readonly refinement: Refinement,
  ) {}

  /** The principal directions among `axes`, of the Hessian that was last linearized, at `pose`. */
  directions(pose: Pose, hessian: number[], axes: number[]): Direction[] {
    const units = this.scaled([1, 1, 1, 1, 1, 1], -1);
    const { values, vectors } = symmetricEigen(
      axes.flatMap((i) => axes.map((j) => hessian[6 * i + j] * units[i] * units[j])),
    );
    return vectors.map((vector, i) => {
      const way = AXES.map((axis) => vector[axes.indexOf(axis)] ?? 0);
      const isSure = values[i] > SURE_SHARE * this.sample.count;
      const [claimed, proven] = isSure ? [values[i], values[i]] : this.test(pose, way);
      const support = proven / POINTS_PER_SUPPORT;
      const isOpen = support < OPEN.support || proven < OPEN.provenShare * claimed;
      return isOpen
        ? { way, support: 0, provenShare: 0 }
        : { way, support, provenShare: Math.min(1, proven / values[i]) };
    });
  }

  /** Takes back the movement from `predicted` along the directions that are open. */
  withoutOpenMovement(pose: Pose, predicted: Pose, directions: Direction[]): Pose {
    const turn = toRotationVector(multiply(pose.orientation, conjugate(predicted.orientation)));
    const moved = this.scaled([...subtract(pose.position, predicted.position), ...turn], 1);
    const open = directions.filter(({ support }) => support === 0);
    const back = AXES.map((axis) => open.reduce((sum, { way }) => sum - way[axis] * inner(way, moved), 0));
    return open.length > 0 ? movedBy(pose, this.scaled(back, -1)) : pose;
  }

  information({ hessian, weight, weightedSquares }: NormalEquations, directions: Direction[]): Float64Array {
    if (weight === 0) return new Float64Array(36);
    const variance = (LEAST_SIGMA_METRES ** 2 + weightedSquares / weight) * Math.max(1, weight / INDEPENDENT_POINTS);
    // Pᵀ H P, where P shortens a step along each direction by as much as that is unproven.
    const kept = AXES.map((axis) => {
      const step = AXES.map((other) => Number(other === axis));
      for (const { way, provenShare } of directions) {
        const along = (1 - Math.sqrt(provenShare)) * this.scaled(way, 1)[axis];
        this.scaled(way, -1).forEach((value, i) => (step[i] -= along * value));
      }
      return step;
    });
    const pushed = kept.map((step) => AXES.map((row) => inner(hessian.slice(6 * row, 6 * row + 6), step)));
    return Float64Array.from(hessian, (_, i) => inner(kept[Math.floor(i / 6)], pushed[i % 6]) / variance);
  }

  /** How many points face a direction, and how many of those a move either way along it takes off the map. */
  private test(pose: Pose, way: number[], stride = GLANCE.stride): [claimed: number, proven: number] {
    const { refinement } = this;
    const step = this.scaled(way, -1);
    const claimed = refinement.countFacing(step, stride);
    let proven = 0;
    for (const sign of claimed < OPEN.support * POINTS_PER_SUPPORT ? [] : [-1, 1]) {
      const moved = movedBy(
        pose,
        step.map((value) => sign * TEST_VOXELS * this.voxelMetres * value),
      );
      proven += refinement.countLost(moved, OFF_SURFACE_SCALES * refinement.finalStage.scaleMetres, stride);
    }
    return stride > 1 && proven < GLANCE.leastProven ? this.test(pose, way, 1) : [stride * claimed, stride * proven];
  }

  /** Multiplies the three turns by a power of the typical range. */
  private scaled(step: number[], power: number): number[] {
    const factor = Math.max(1, this.sample.medianRangeMetres) ** power;
    return step.map((value, axis) => (axis < 3 ? value : value * factor));
  }
}
