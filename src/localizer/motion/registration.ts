// Lays a scan's surfels on the local map: point-to-plane ICP under a Geman-McClure loss that narrows as it converges.
import { solveSymmetric, symmetricEigen } from '../../geometry/matrix.js';
import { movedBy, type Pose, toRotationMatrix } from '../../geometry/pose.js';
import { freeAxes } from '../covariance.js';
import { isNear } from './escorts.js';
import { IS_SETTLED, type LocalMap } from './local-map.js';
import { NORMAL, SURFEL_SIZE, type Surfels, WEIGHT } from './surfels.js';

/** The loss ends this narrow, as a share of the local map's reach. */
const FINAL_SCALE = 0.16;
/** A step of less than this share of the reach is the last. */
const SETTLED_SCALE = 0.01;
const STEPS_PER_PAIRING = 3;
/** In surfels' worth. It keeps a direction that nothing constrains where it is. */
const DAMPING = 0.05;
/** The sine of the error in a surfel's normal. A motion that is nearer than this to its plane gets no support from it. */
const NORMAL_ERROR = 0.25;
/** Surfaces that face a motion less than that still resist it, if on the whole they do by this sine, beyond noise. */
const SLANT = { sine: 0.05, deviations: 2.5 };
const NEAR_WEIGHT = 0.15;
/** No residual is taken as smaller, and neighbours share their errors, so no more surfels than this are independent. */
const NOISE = { leastMetres: 0.005, independentSurfels: 50 };
/** A pair is its residual, its weight, its surfel's rarity, the residual's slopes, and the surfel's arm and own normal. */
const RESIDUAL = 0;
const PAIR_WEIGHT = 1;
const RARITY = 2;
const SLOPES = 3;
const ARM = 9;
const OWN_NORMAL = 12;
/** Each step adds the weight under the loss, and that times the residual. */
const ROBUST_WEIGHT = 15;
const PULL = 16;
const PAIR_SIZE = 17;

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

/** Which axis a normal is nearest to. */
function facingOf(values: Float64Array, at: number): number {
  const x = Math.abs(values[at + NORMAL]);
  const y = Math.abs(values[at + NORMAL + 1]);
  return Math.abs(values[at + NORMAL + 2]) > Math.max(x, y) ? 2 : Number(y > x);
}

/** A surfel's weight in the share of inliers. Something that comes to stand near the robot is no sign of a bad fit. */
const telling = (values: Float64Array, at: number): number =>
  values[at + WEIGHT] * (isNear(values, at) ? NEAR_WEIGHT : 1);

export class Registration {
  /** The root mean square range of the scan: how far a radian moves its surfels. */
  leverMetres = 1;
  /** How many surfels' worth the share of inliers rests on. */
  farSurfels = 0;
  private readonly axes: readonly number[];
  private readonly hessian: number[];
  /** From the pose at which the pairs were made. Turns are in metres at the lever. */
  private readonly step: number[];
  private rarities = [1, 1, 1];
  private pairs = new Float64Array(0);
  private pairsLength = 0;
  private totalRarity = 0;
  private inlierRarity = 0;
  private inlierWeight = 0;
  private weightedSquares = 0;

  constructor(
    private readonly map: LocalMap,
    private readonly surfels: Surfels,
  ) {
    this.axes = freeAxes(map.scale.planar);
    this.hessian = new Array<number>(this.axes.length ** 2).fill(0.5);
    this.step = this.axes.map(() => 0.5);
  }

  /** Call whenever the surfels have changed. */
  prepare(): void {
    const { values, length, count } = this.surfels;
    if (this.pairs.length < PAIR_SIZE * count) this.pairs = new Float64Array(2 * PAIR_SIZE * count);
    const weights = [0.5, 0.5, 0.5];
    let squares = 0;
    for (let at = 0; at < length; at += SURFEL_SIZE) {
      squares += values[at] ** 2 + values[at + 1] ** 2;
      weights[facingOf(values, at)] += telling(values, at);
    }
    this.farSurfels = weights[0] + weights[1] + weights[2];
    this.rarities = weights.map((weight) => 1 / Math.sqrt(weight));
    this.leverMetres = Math.max(1, Math.sqrt(squares / Math.max(1, count)));
  }

  /** With at most so many pairings, of about so many of the surfels. */
  align(start: Pose, pairings: number, sample = Infinity): Alignment {
    const { reachMetres } = this.map.scale;
    const finalMetres = FINAL_SCALE * reachMetres;
    let localFromBase = start;
    let scaleMetres = reachMetres / 2;
    for (let pairing = 0; pairing < pairings; pairing++) {
      this.pair(localFromBase, Math.ceil(this.surfels.count / sample) || 1);
      let movedMetres = 0;
      for (let i = 0, isSettled = false; i < STEPS_PER_PAIRING && !isSettled; i++) {
        const lastMetres = this.descend(scaleMetres);
        movedMetres += lastMetres;
        isSettled = scaleMetres === finalMetres && lastMetres < SETTLED_SCALE * reachMetres;
        if (movedMetres < finalMetres) scaleMetres = finalMetres;
        else if (movedMetres < scaleMetres) scaleMetres = Math.max(finalMetres, scaleMetres / 2);
      }
      localFromBase = movedBy(localFromBase, this.motionOf(this.step));
      if (scaleMetres === finalMetres && movedMetres < finalMetres) break;
    }
    return { localFromBase, inlierShare: this.inlierRarity / (this.totalRarity || 1) };
  }

  /**
   * Of the last alignment. Noise tilts the normals of a bare wall, which would seem to fix a position along it, so a
   * weak direction is supported only by the surfels that face it in both the scan and the map.
   */
  constraints(): Constraint[] {
    const { axes, inlierWeight } = this;
    if (inlierWeight === 0) return [];
    const sharing = Math.max(1, inlierWeight / NOISE.independentSurfels);
    const variance = (NOISE.leastMetres ** 2 + this.weightedSquares / inlierWeight) * sharing;
    const { values, vectors } = symmetricEigen(this.hessian);
    return vectors.map((way, d) => {
      const isSure = values[d] > 2 * NORMAL_ERROR ** 2 * inlierWeight + 1;
      const [support, stiffness] = isSure ? [values[d], values[d]] : this.resistanceTo(way);
      const row = [0, 0, 0, 0, 0, 0];
      axes.forEach((axis, k) => (row[axis] = way[k] * this.metresPer(axis) * Math.sqrt(stiffness / variance)));
      return { row, support };
    });
  }

  private metresPer(axis: number): number {
    return axis < 3 ? 1 : this.leverMetres;
  }

  /** Over all six axes, with turns in radians. */
  private motionOf(step: readonly number[]): number[] {
    const motion = [0, 0, 0, 0, 0, 0];
    this.axes.forEach((axis, k) => (motion[axis] = step[k] / this.metresPer(axis)));
    return motion;
  }

  /** The summed squares, over the surfels that face a motion, of the cosine and of the change in their residuals. */
  private resistanceTo(way: readonly number[]): [support: number, stiffness: number] {
    const { pairs, step } = this;
    const [x, y, z, roll, pitch, yaw] = this.motionOf(way);
    const perSquare = 1 / (FINAL_SCALE * this.map.scale.reachMetres) ** 2;
    let [support, stiffness, slantWeight, slant, squaredNoise, slantStiffness] = [0, 0, 0, 0, 0, 0];
    for (let at = 0; at < this.pairsLength; at += PAIR_SIZE) {
      let [residual, inMap] = [pairs[at + RESIDUAL], 0];
      for (let k = 0; k < way.length; k++) {
        residual += pairs[at + SLOPES + k] * step[k];
        inMap += pairs[at + SLOPES + k] * way[k];
      }
      const moveX = x + pitch * pairs[at + ARM + 2] - yaw * pairs[at + ARM + 1];
      const moveY = y + yaw * pairs[at + ARM] - roll * pairs[at + ARM + 2];
      const moveZ = z + roll * pairs[at + ARM + 1] - pitch * pairs[at + ARM];
      const inScan =
        moveX * pairs[at + OWN_NORMAL] + moveY * pairs[at + OWN_NORMAL + 1] + moveZ * pairs[at + OWN_NORMAL + 2];
      const facing = Math.min(inMap * inScan, inMap * inMap, inScan * inScan);
      const squaredMove = moveX * moveX + moveY * moveY + moveZ * moveZ;
      const weight = pairs[at + PAIR_WEIGHT] / (1 + perSquare * residual ** 2) ** 2;
      if (facing > NORMAL_ERROR ** 2 * squaredMove) {
        support += (weight * facing) / squaredMove;
        stiffness += weight * facing;
      } else if (Math.max(inMap * inMap, inScan * inScan) < (2 * NORMAL_ERROR) ** 2 * squaredMove) {
        const product = (weight * inMap * inScan) / squaredMove;
        slantWeight += weight;
        slant += product;
        squaredNoise += product * product;
        slantStiffness += weight * inMap * inScan;
      }
    }
    // Walls that curve or close in face the motion only slightly, but the scan and the map agree that they do.
    const isSlanted = slant > SLANT.sine ** 2 * slantWeight && slant > SLANT.deviations * Math.sqrt(squaredNoise);
    return isSlanted ? [support + 1, stiffness + slantStiffness] : [support, stiffness];
  }

  private pair({ position, orientation }: Pose, stride: number): void {
    const { map, pairs, rarities } = this;
    const { values, length } = this.surfels;
    const { planar, reachMetres, spacingMetres } = map.scale;
    const [r0, r1, r2, r3, r4, r5, r6, r7, r8] = toRotationMatrix(orientation);
    const perLever = 1 / this.leverMetres;
    let [end, totalRarity] = [0, 0];
    for (let at = 0; at < length; at += stride * SURFEL_SIZE) {
      const weight = values[at + WEIGHT];
      if (weight === 0) continue;
      const rarity = telling(values, at) * rarities[facingOf(values, at)];
      totalRarity += rarity;
      const armX = r0 * values[at] + r1 * values[at + 1] + r2 * values[at + 2];
      const armY = r3 * values[at] + r4 * values[at + 1] + r5 * values[at + 2];
      const armZ = r6 * values[at] + r7 * values[at + 1] + r8 * values[at + 2];
      const ownX = r0 * values[at + NORMAL] + r1 * values[at + NORMAL + 1] + r2 * values[at + NORMAL + 2];
      const ownY = r3 * values[at + NORMAL] + r4 * values[at + NORMAL + 1] + r5 * values[at + NORMAL + 2];
      const ownZ = r6 * values[at + NORMAL] + r7 * values[at + NORMAL + 1] + r8 * values[at + NORMAL + 2];
      const x = armX + position[0];
      const y = armY + position[1];
      const z = armZ + position[2];
      // Most surfels have an entry close by, which takes fewer cells to find.
      let entry = map.findNearest(x, y, z, ownX, ownY, ownZ, spacingMetres);
      if (entry < 0) entry = map.findNearest(x, y, z, ownX, ownY, ownZ, reachMetres);
      const { cell } = map;
      if (entry < 0 || !cell[entry + IS_SETTLED]) continue;
      const nx = cell[entry + NORMAL];
      const ny = cell[entry + NORMAL + 1];
      const nz = cell[entry + NORMAL + 2];
      pairs[end + RESIDUAL] = nx * (x - cell[entry]) + ny * (y - cell[entry + 1]) + nz * (z - cell[entry + 2]);
      pairs[end + PAIR_WEIGHT] = weight * stride;
      pairs[end + RARITY] = rarity;
      pairs[end + SLOPES] = nx;
      pairs[end + SLOPES + 1] = ny;
      pairs[end + SLOPES + (planar ? 2 : 5)] = (armX * ny - armY * nx) * perLever;
      if (!planar) {
        pairs[end + SLOPES + 2] = nz;
        pairs[end + SLOPES + 3] = (armY * nz - armZ * ny) * perLever;
        pairs[end + SLOPES + 4] = (armZ * nx - armX * nz) * perLever;
      }
      pairs[end + ARM] = armX;
      pairs[end + ARM + 1] = armY;
      pairs[end + ARM + 2] = armZ;
      pairs[end + OWN_NORMAL] = ownX;
      pairs[end + OWN_NORMAL + 1] = ownY;
      pairs[end + OWN_NORMAL + 2] = ownZ;
      end += PAIR_SIZE;
    }
    this.pairsLength = end;
    this.totalRarity = totalRarity;
    this.step.fill(0);
  }

  /** One reweighted least-squares step on the pairs. Returns about how far it moved the surfels. */
  private descend(scaleMetres: number): number {
    const { pairs, hessian, step } = this;
    const size = step.length;
    const gradient = step.map(() => 0);
    const perSquare = 1 / scaleMetres ** 2;
    const perFinalSquare = 1 / (FINAL_SCALE * this.map.scale.reachMetres) ** 2;
    const length = this.pairsLength;
    let [inlierWeight, inlierRarity, weightedSquares] = [0, 0, 0];
    for (let at = 0; at < length; at += PAIR_SIZE) {
      let residual = pairs[at + RESIDUAL];
      for (let k = 0; k < size; k++) residual += pairs[at + SLOPES + k] * step[k];
      const squared = residual * residual;
      const weight = (pairs[at + ROBUST_WEIGHT] = pairs[at + PAIR_WEIGHT] / (1 + perSquare * squared) ** 2);
      pairs[at + PULL] = weight * residual;
      inlierWeight += weight;
      inlierRarity += pairs[at + RARITY] / (1 + perFinalSquare * squared);
      weightedSquares += weight * squared;
    }
    // One sum at a time stays in a register.
    for (let i = 0; i < size; i++) {
      let pull = 0;
      for (let at = 0; at < length; at += PAIR_SIZE) pull += pairs[at + PULL] * pairs[at + SLOPES + i];
      gradient[i] = -pull;
      for (let j = 0; j <= i; j++) {
        let sum = i === j ? DAMPING : 0;
        for (let at = 0; at < length; at += PAIR_SIZE)
          sum += pairs[at + ROBUST_WEIGHT] * pairs[at + SLOPES + i] * pairs[at + SLOPES + j];
        hessian[size * i + j] = hessian[size * j + i] = sum;
      }
    }
    this.inlierWeight = inlierWeight;
    this.inlierRarity = inlierRarity;
    this.weightedSquares = weightedSquares;
    let squares = 0;
    solveSymmetric(hessian, gradient)?.forEach((change, k) => {
      step[k] += change;
      squares += change * change;
    });
    return Math.sqrt(squares);
  }
}
