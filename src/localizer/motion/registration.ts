// Lays a scan's surfels on the local map: point-to-plane ICP under a Geman-McClure loss that narrows as it converges.
import { symmetricEigen } from '../../geometry/matrix.js';
import { movedBy, type Pose } from '../../geometry/pose.js';
import { Floats } from '../../kernels/motion.js';
import { freeAxes, POSE_SIZE } from '../covariance.js';
import { ESCORT_METRES } from './escorts.js';
import type { LocalMap } from './local-map.js';
import type { Surfels } from './surfels.js';

/** The loss ends this narrow, as a share of the local map's reach. */
const FINAL_SCALE = 0.16;
/** A step of less than this share of the reach is the last. */
const SETTLED_SCALE = 0.01;
const STEPS_PER_PAIRING = 3;
/** The sine of the error in a surfel's normal. A motion that is nearer than this to its plane gets no support from it. */
const NORMAL_ERROR = 0.25;
/** Surfaces that face a motion less than that still resist it, if on the whole they do by this sine, beyond noise. */
const SLANT = { sine: 0.05, deviations: 2.5 };
/** No residual is taken as smaller, and neighbours share their errors, so no more surfels than this are independent. */
const NOISE = { leastMetres: 0.005, independentSurfels: 50 };

/** Where the kernel keeps what it finds, after the Hessian. Turns are in metres at the lever. */
const STEP = 36;
const LEVER_METRES = 42;
const FAR_SURFELS = 43;
const INLIER_SHARE = 44;
const INLIER_WEIGHT = 45;
const WEIGHTED_SQUARES = 46;
const RESISTANCE = 47;
const STATE_SIZE = 98;
const PAIR_FLOATS = 16;

export interface Alignment {
  readonly localFromBase: Pose;
  /** The share of the scan that lies on the local map. Surfaces that face a rare way count for more, since they tell. */
  readonly inlierShare: number;
}

/** One independent thing that an alignment measures. */
export interface Constraint {
  /** The weights that read it, in deviations, from a small change of pose. */
  readonly row: number[];
  /** How many surfels' worth of surface resist it. */
  readonly support: number;
}

export class Registration {
  private readonly axes: readonly number[];
  private readonly state: Float64Array;
  private readonly resistance: Float64Array;
  private readonly motion: Float64Array;
  private readonly laid: Floats;
  private readonly rarities: Floats;
  private readonly pairs: Floats;

  constructor(
    private readonly map: LocalMap,
    private readonly surfels: Surfels,
  ) {
    const { arena } = map.space;
    this.axes = freeAxes(map.scale.planar);
    this.state = arena.array(Float64Array, STATE_SIZE);
    this.resistance = this.state.subarray(RESISTANCE);
    this.motion = arena.array(Float64Array, POSE_SIZE);
    [this.laid, this.rarities, this.pairs] = [new Floats(arena), new Floats(arena), new Floats(arena)];
  }

  /** The root mean square range of the scan: how far a radian moves its surfels. */
  get leverMetres(): number {
    return this.state[LEVER_METRES];
  }

  /** How many surfels' worth the share of inliers rests on. */
  get farSurfels(): number {
    return this.state[FAR_SURFELS];
  }

  /** Call whenever the surfels have changed. */
  prepare(): void {
    const { values, count } = this.surfels;
    const laid = this.laid.put(values);
    this.pairs.reserve(PAIR_FLOATS * count);
    this.map.space.kernel.weighSurfels(laid, count, ESCORT_METRES, this.rarities.reserve(count), this.state.byteOffset);
  }

  /** With at most so many pairings, of about so many of the surfels. */
  align(start: Pose, pairings: number, sample = Infinity): Alignment {
    const { map, state, leverMetres } = this;
    const { reachMetres } = map.scale;
    const finalMetres = FINAL_SCALE * reachMetres;
    let localFromBase = start;
    let scaleMetres = reachMetres / 2;
    for (let pairing = 0; pairing < pairings; pairing++) {
      this.pair(localFromBase, Math.ceil(this.surfels.count / sample) || 1);
      let movedMetres = 0;
      for (let i = 0, isSettled = false; i < STEPS_PER_PAIRING && !isSettled; i++) {
        const lastMetres = map.space.kernel.descend(this.pairs.address, scaleMetres, finalMetres, state.byteOffset);
        movedMetres += lastMetres;
        isSettled = scaleMetres === finalMetres && lastMetres < SETTLED_SCALE * reachMetres;
        if (movedMetres < finalMetres) scaleMetres = finalMetres;
        else if (movedMetres < scaleMetres) scaleMetres = Math.max(finalMetres, scaleMetres / 2);
      }
      const step: number[] = [];
      for (let axis = 0; axis < POSE_SIZE; axis++) step.push(state[STEP + axis] / (axis < 3 ? 1 : leverMetres));
      localFromBase = movedBy(localFromBase, step);
      if (scaleMetres === finalMetres && movedMetres < finalMetres) break;
    }
    return { localFromBase, inlierShare: state[INLIER_SHARE] };
  }

  /**
   * Of the last alignment. Noise tilts the normals of a bare wall, which would seem to fix a position along it, so a
   * weak direction is supported only by the surfels that face it in both the scan and the map.
   */
  constraints(): Constraint[] {
    const { axes, state, leverMetres } = this;
    const inlierWeight = state[INLIER_WEIGHT];
    if (inlierWeight === 0) return [];
    const sharing = Math.max(1, inlierWeight / NOISE.independentSurfels);
    const variance = (NOISE.leastMetres ** 2 + state[WEIGHTED_SQUARES] / inlierWeight) * sharing;
    const hessian: number[] = [];
    for (let i = 0; i < axes.length; i++)
      for (let j = 0; j < axes.length; j++)
        hessian.push(state[POSE_SIZE * axes[Math.max(i, j)] + axes[Math.min(i, j)]]);
    const { values, vectors } = symmetricEigen(hessian);
    const constraints: Constraint[] = [];
    for (let d = 0; d < axes.length; d++) {
      const way = vectors[d];
      const isSure = values[d] > 2 * NORMAL_ERROR ** 2 * inlierWeight + 1;
      const { support, stiffness } = isSure ? { support: values[d], stiffness: values[d] } : this.resistanceTo(way);
      // A direction that rests on a few surfels fits them exactly, however wrong they are, so residuals don't show that.
      const unseenMetres = this.map.scale.surfelErrorMetres / (1 + support);
      const deviations = Math.sqrt(stiffness / (variance + unseenMetres ** 2));
      const row = [0, 0, 0, 0, 0, 0];
      for (let k = 0; k < axes.length; k++) row[axes[k]] = way[k] * (axes[k] < 3 ? 1 : leverMetres) * deviations;
      constraints.push({ row, support });
    }
    return constraints;
  }

  /** The summed squares, over the surfels that face a motion, of the cosine and of the change in their residuals. */
  private resistanceTo(way: readonly number[]): { support: number; stiffness: number } {
    const { map, axes, state, motion } = this;
    for (let k = 0; k < axes.length; k++) motion[axes[k]] = way[k];
    const finalMetres = FINAL_SCALE * map.scale.reachMetres;
    map.space.kernel.resistMotion(this.pairs.address, motion.byteOffset, finalMetres, NORMAL_ERROR, state.byteOffset);
    const { 0: support, 1: stiffness, 2: slantWeight, 3: slant, 4: squaredNoise, 5: slantStiffness } = this.resistance;
    // Walls that curve or close in face the motion only slightly, but the scan and the map agree that they do.
    const isSlanted = slant > SLANT.sine ** 2 * slantWeight && slant > SLANT.deviations * Math.sqrt(squaredNoise);
    return isSlanted ? { support: support + 1, stiffness: stiffness + slantStiffness } : { support, stiffness };
  }

  private pair(localFromBase: Pose, stride: number): void {
    const { map, laid, rarities, pairs, state } = this;
    const { spacingMetres, reachMetres } = map.scale;
    map.space.kernel.pairSurfels(
      map.address,
      laid.address,
      rarities.address,
      this.surfels.count,
      stride,
      map.place(localFromBase),
      spacingMetres,
      reachMetres,
      pairs.address,
      state.byteOffset,
    );
  }
}
