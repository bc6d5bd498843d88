// Point-to-plane ICP of surfels on the local map. A motion is a shift and then a turn, in metres at the scan's lever.
import { Vector } from '../vector';
import { Entry } from './local-map';
import { Surfel, SURFEL_BYTES } from './surfel';

/** In surfels' worth. It keeps a direction that nothing constrains where it is. */
const DAMPING = 0.05;
/** Something that comes to stand near the robot is no sign of a bad fit. */
const NEAR_WEIGHT: f32 = 0.15;

/** Per pair: the entry's normal and the residual; the slopes of a turn and the weight; the arm and the rarity; the own normal. */
const PAIR_BYTES = 64;

/** A state is doubles: the Hessian, the step since the pairs were made, and totals. Its last part is for working in. */
const STEP = 8 * 36;
const LEVER_METRES = 8 * 42;
const FAR_SURFELS = 8 * 43;
const INLIER_SHARE = 8 * 44;
const INLIER_WEIGHT = 8 * 45;
const WEIGHTED_SQUARES = 8 * 46;
const RESISTANCE = 8 * 47;
const LOWER = 8 * 56;
const CHANGE = 8 * 92;

let pairsEnd: usize = 0;
let totalRarity: f32 = 0;

/** Which axis the normal is nearest to. */
function facingOf(surfel: usize): u32 {
  const x = abs(load<f32>(surfel, 12));
  const y = abs(load<f32>(surfel, 16));
  return select<u32>(2, u32(y > x), abs(load<f32>(surfel, 20)) > max(x, y));
}

/** Writes each surfel's weight in the share of inliers. Surfaces that face a rare way count for more, since they tell. */
export function weighSurfels(surfels: usize, count: u32, nearMetres: f32, rarities: usize, state: usize): void {
  const weights = state + LOWER;
  v128.store(weights, f32x4(0.5, 0.5, 0.5, 0));
  let squares: f32 = 0;
  for (let i: u32 = 0, surfel = surfels; i < count; i++, surfel += SURFEL_BYTES) {
    const squared = Surfel.squaredReach(surfel);
    const telling = Surfel.weight(surfel) * select<f32>(NEAR_WEIGHT, 1, squared < nearMetres * nearMetres);
    const sum = weights + 4 * facingOf(surfel);
    store<f32>(sum, load<f32>(sum) + telling);
    store<f32>(rarities + 4 * i, telling);
    squares += squared;
  }
  store<f64>(state, Vector.sum(v128.load(weights)), FAR_SURFELS);
  store<f64>(state, max<f32>(1, sqrt(squares / (max<u32>(1, count) as f32))), LEVER_METRES);
  v128.store(weights, f32x4.div(f32x4.splat(1), f32x4.sqrt(v128.load(weights))));
  for (let i: u32 = 0, surfel = surfels; i < count; i++, surfel += SURFEL_BYTES)
    store<f32>(rarities + 4 * i, load<f32>(rarities + 4 * i) * load<f32>(weights + 4 * facingOf(surfel)));
}

/** Pairs every `stride`th surfel with the map's nearest entry, if that stands still, and starts a new step. */
export function pairSurfels(
  map: usize,
  surfels: usize,
  rarities: usize,
  count: u32,
  stride: u32,
  pose: usize,
  spacingMetres: f32,
  reachMetres: f32,
  pairs: usize,
  state: usize,
): void {
  const perLever = (1 / load<f64>(state, LEVER_METRES)) as f32;
  let pair = pairs;
  let total: f32 = 0;
  for (let i: u32 = 0; i < count; i += stride) {
    const surfel = surfels + i * SURFEL_BYTES;
    if (Surfel.weight(surfel) === 0) continue;
    const rarity = load<f32>(rarities + 4 * i);
    total += rarity;
    const arm = Vector.rotate(pose, Surfel.position(surfel));
    const own = Vector.rotate(pose, Surfel.normal(surfel));
    const point = f32x4.add(arm, v128.load(pose, 48));
    // Most surfels have an entry close by, which takes fewer cells to find.
    let entry = Entry.nearest(map, point, own, spacingMetres);
    if (!entry) entry = Entry.nearest(map, point, own, reachMetres);
    if (!entry || !load<bool>(Entry.settledFlag(entry))) continue;
    const normal = Entry.normal(entry);
    const turn = Vector.scale(Vector.cross(arm, normal), perLever);
    v128.store(pair, f32x4.replace_lane(normal, 3, Vector.dot(normal, f32x4.sub(point, Entry.position(entry)))));
    v128.store(pair, f32x4.replace_lane(turn, 3, Surfel.weight(surfel) * (stride as f32)), 16);
    v128.store(pair, f32x4.replace_lane(arm, 3, rarity), 32);
    v128.store(pair, own, 48);
    pair += PAIR_BYTES;
  }
  pairsEnd = pair;
  totalRarity = total;
  for (let part = 0; part < 48; part += 16) v128.store(state + part, i32x4.splat(0), STEP);
}

/** Three doubles, and `last`. */
function vectorAt(address: usize, last: f32): v128 {
  return f32x4(load<f64>(address) as f32, load<f64>(address, 8) as f32, load<f64>(address, 16) as f32, last);
}

/** How a pair's residual changes with a motion. The residual itself is added if `shift` ends in 1. */
function changeOf(pair: usize, shift: v128, turn: v128): f32 {
  return Vector.sum(Vector.plusProduct(f32x4.mul(v128.load(pair), shift), v128.load(pair, 16), turn));
}

/** One least-squares step under a Geman-McClure loss. Returns about how far it moved the surfels. */
export function descend(pairs: usize, scaleMetres: f32, finalMetres: f32, state: usize): f64 {
  const stepShift = vectorAt(state + STEP, 1);
  const stepTurn = vectorAt(state + STEP + 24, 0);
  let shiftX = f32x4.splat(0);
  let shiftY = shiftX;
  let shiftZ = shiftX;
  let turnX = shiftX;
  let turnY = shiftX;
  let turnZ = shiftX;
  let mixedX = shiftX;
  let mixedY = shiftX;
  let mixedZ = shiftX;
  let inlierWeight: f32 = 0;
  let inlierRarity: f32 = 0;
  let weightedSquares: f32 = 0;
  const perSquare: f32 = 1 / (scaleMetres * scaleMetres);
  const perFinalSquare: f32 = 1 / (finalMetres * finalMetres);
  for (let pair = pairs, end = pairsEnd; pair < end; pair += PAIR_BYTES) {
    const residual = changeOf(pair, stepShift, stepTurn);
    const squared = residual * residual;
    const looseness: f32 = 1 + perSquare * squared;
    const weight = load<f32>(pair, 28) / (looseness * looseness);
    inlierWeight += weight;
    inlierRarity += load<f32>(pair, 44) / (1 + perFinalSquare * squared);
    weightedSquares += weight * squared;
    // The residual rides in the last lane, which so sums the gradient.
    const shift = f32x4.replace_lane(v128.load(pair), 3, residual);
    const turn = v128.load(pair, 16);
    const weighted = Vector.scale(shift, weight);
    const weightedTurn = Vector.scale(turn, weight);
    shiftX = Vector.plusProduct(shiftX, weighted, Vector.x(shift));
    shiftY = Vector.plusProduct(shiftY, weighted, Vector.y(shift));
    shiftZ = Vector.plusProduct(shiftZ, weighted, Vector.z(shift));
    mixedX = Vector.plusProduct(mixedX, weighted, Vector.x(turn));
    mixedY = Vector.plusProduct(mixedY, weighted, Vector.y(turn));
    mixedZ = Vector.plusProduct(mixedZ, weighted, Vector.z(turn));
    turnX = Vector.plusProduct(turnX, weightedTurn, Vector.x(turn));
    turnY = Vector.plusProduct(turnY, weightedTurn, Vector.y(turn));
    turnZ = Vector.plusProduct(turnZ, weightedTurn, Vector.z(turn));
  }
  store<f64>(state, totalRarity > 0 ? inlierRarity / totalRarity : 0, INLIER_SHARE);
  store<f64>(state, inlierWeight, INLIER_WEIGHT);
  store<f64>(state, weightedSquares, WEIGHTED_SQUARES);
  setRow(state, 0, shiftX, shiftX);
  setRow(state, 1, shiftY, shiftY);
  setRow(state, 2, shiftZ, shiftZ);
  setRow(state, 3, mixedX, turnX);
  setRow(state, 4, mixedY, turnY);
  setRow(state, 5, mixedZ, turnZ);
  return solve(state);
}

/** Of the Hessian, which is right up to its diagonal, and of the gradient. */
function setRow(state: usize, index: u32, shift: v128, turn: v128): void {
  const row = state + 48 * index;
  v128.store(row, f64x2.promote_low_f32x4(shift));
  store<f64>(row, f32x4.extract_lane(shift, 2), 16);
  v128.store(row, f64x2.promote_low_f32x4(turn), 24);
  store<f64>(row, f32x4.extract_lane(turn, 2), 40);
  store<f64>(row + 8 * index, load<f64>(row + 8 * index) + DAMPING);
  store<f64>(state + 8 * index, -f32x4.extract_lane(shift, 3), CHANGE);
}

/** By Cholesky, with the inverses of the pivots on the diagonal. Adds the change to the step, and returns its length. */
function solve(state: usize): f64 {
  for (let i: u32 = 0; i < 48; i += 8) {
    const row = state + 6 * i;
    let change = load<f64>(state + i, CHANGE);
    for (let j: u32 = 0; j <= i; j += 8) {
      const other = state + 6 * j;
      let sum = load<f64>(row + j);
      for (let k: u32 = 0; k < j; k += 8) sum -= load<f64>(row + k, LOWER) * load<f64>(other + k, LOWER);
      if (j === i && !(sum > 0)) return 0;
      const value = j < i ? sum * load<f64>(other + j, LOWER) : 1 / sqrt(sum);
      store<f64>(row + j, value, LOWER);
      change = j < i ? change - value * load<f64>(state + j, CHANGE) : change * value;
    }
    store<f64>(state + i, change, CHANGE);
  }
  let squares: f64 = 0;
  for (let i = 40; i >= 0; i -= 8) {
    let change = load<f64>(state + i, CHANGE);
    for (let k = i + 8; k < 48; k += 8) change -= load<f64>(state + 6 * k + i, LOWER) * load<f64>(state + k, CHANGE);
    change *= load<f64>(state + 7 * i, LOWER);
    store<f64>(state + i, change, CHANGE);
    store<f64>(state + i, load<f64>(state + i, STEP) + change, STEP);
    squares += change * change;
  }
  return sqrt(squares);
}

/**
 * Sums how the pairs resist a motion. Of those that face it by more than `sine`, in both the scan and the map: the
 * squared cosines, and the squared changes in their residuals. Of those that lie nearly along it: their weight, the
 * products of both cosines, the squares of those, and the products of both changes.
 */
export function resistMotion(pairs: usize, motion: usize, finalMetres: f32, sine: f32, state: usize): void {
  const stepShift = vectorAt(state + STEP, 1);
  const stepTurn = vectorAt(state + STEP + 24, 0);
  const shift = vectorAt(motion, 0);
  const turn = vectorAt(motion + 24, 0);
  const radians = Vector.scale(turn, (1 / load<f64>(state, LEVER_METRES)) as f32);
  let faced = f32x4.splat(0);
  let slanted = faced;
  for (let pair = pairs, end = pairsEnd; pair < end; pair += PAIR_BYTES) {
    const move = f32x4.add(shift, Vector.cross(radians, v128.load(pair, 32)));
    const squaredMove = Vector.dot(move, move);
    const inMap = Vector.dot(move, v128.load(pair));
    const inScan = Vector.dot(move, v128.load(pair, 48));
    const facing = min(inMap * inScan, min(inMap * inMap, inScan * inScan));
    const residual = changeOf(pair, stepShift, stepTurn) / finalMetres;
    const looseness: f32 = 1 + residual * residual;
    const weight = load<f32>(pair, 28) / (looseness * looseness);
    if (facing > sine * sine * squaredMove)
      faced = f32x4.add(faced, f32x4((weight * facing) / squaredMove, weight * facing, 0, 0));
    else if (max(inMap * inMap, inScan * inScan) < 4 * sine * sine * squaredMove) {
      const product = (weight * inMap * inScan) / squaredMove;
      slanted = f32x4.add(slanted, f32x4(weight, product, product * product, weight * inMap * inScan));
    }
  }
  v128.store(state, f64x2.promote_low_f32x4(faced), RESISTANCE);
  v128.store(state, f64x2.promote_low_f32x4(slanted), RESISTANCE + 16);
  v128.store(state, f64x2.promote_low_f32x4(v128.shuffle<f32>(slanted, slanted, 2, 3, 2, 3)), RESISTANCE + 32);
}
