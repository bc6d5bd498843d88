// A scan against the distance field. A pose is three rotation columns, a translation and the sensor's position on the
// base, 16 bytes each.
import { Field, FLAT, OCCUPIED, Plane } from './plane';
import { Vector } from './vector';
import { Table, Voxel } from './voxels';

/** What a point on foliage, a pole or an edge counts for beside one on a plane. */
const ROUGH_WEIGHT: f32 = 0.25;
/** A normal nearer to square than this with a motion says nothing about it. */
const FACING_COSINE: f32 = 0.25;
const LEVEL_RISE: f32 = 0.9;

/** Per point: R p; the spot that is looked up, then the normal and the distance; the spot's voxel and its plane. */
const PAIR_BYTES = 48;

/** Readies memory for `pairPoints` with one field. */
export function clearPairs(pairs: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) store<i32>(pairs + i * PAIR_BYTES, i32.MIN_VALUE, 32);
}

/**
 * Finds each point's surface: the nearest to a spot `shortMetres` before it on its beam, so that of the two faces of a
 * thin wall it gets the one that the sensor sees. Where `field` has nothing, a plane of `coarserField` serves.
 * The loops are short and apart so that the processor overlaps the points, and a point that stays in its voxel is not
 * looked up again.
 */
export function pairPoints(
  field: usize,
  coarserField: usize,
  points: usize,
  count: u32,
  pose: usize,
  shortMetres: f32,
  pairs: usize,
): void {
  const end = pairs + count * PAIR_BYTES;
  const x = v128.load(pose);
  const y = v128.load(pose, 16);
  const z = v128.load(pose, 32);
  const shift = v128.load(pose, 48);
  const sensorArm = Vector.combine(x, y, z, v128.load(pose, 64));
  for (let pair = pairs; pair < end; pair += PAIR_BYTES, points += 12) {
    const arm = Vector.combine(x, y, z, v128.load(points));
    const beam = f32x4.sub(arm, sensorArm);
    const shortfall = Vector.scale(beam, shortMetres / sqrt(Vector.dot(beam, beam) + 1e-6));
    v128.store(pair, f32x4.sub(f32x4.add(arm, shift), shortfall), 16);
    v128.store(pair, arm);
  }
  const perMetre = f32x4.splat(1 / Table.metres(field));
  for (let pair = pairs; pair < end; pair += PAIR_BYTES) {
    const spot = v128.load(pair, 16);
    const cells = Voxel.cells(f32x4.floor(f32x4.mul(spot, perMetre)));
    if (!v128.any_true(v128.and(v128.xor(cells, v128.load(pair, 32)), i32x4(-1, -1, -1, 0)))) continue;
    let plane = Field.plane(field, spot) & ~OCCUPIED;
    if (!plane) {
      // A voxel lies wholly inside one of the next field. The flag that is not needed here says which field it was.
      plane = Field.plane(coarserField, spot);
      plane = plane & FLAT ? plane | OCCUPIED : 0;
    }
    v128.store(pair, i32x4.replace_lane(cells, 3, plane), 32);
  }
  const metres = Table.metres(field);
  const coarserMetres = Table.metres(coarserField);
  const coarserPerMetre = f32x4.splat(1 / coarserMetres);
  for (let pair = pairs; pair < end; pair += PAIR_BYTES) {
    const plane = load<u32>(pair, 44);
    const spot = v128.load(pair, 16);
    const size = select(coarserMetres, metres, plane & OCCUPIED);
    const voxel = f32x4.floor(
      f32x4.mul(spot, v128.bitselect(coarserPerMetre, perMetre, i32x4.splat((plane as i32) >> 31))),
    );
    const centre = Vector.scale(f32x4.add(voxel, f32x4.splat(0.5)), size);
    const normal = Plane.normal(plane);
    const fromCentre = f32x4.add(f32x4.sub(shift, centre), v128.load(pair));
    v128.store(pair, f32x4.replace_lane(normal, 3, Plane.voxels(plane) * size + Vector.dot(normal, fromCentre)), 16);
  }
}

/**
 * Gauss-Newton sums for the distances of paired points, under a Geman-McClure loss of scale `metres`.
 * With n the normal, c = (R p) x n and r the distance, `sums` gets eleven vectors: (n, r) times each part of n; c times
 * each part of n; c times each part of c; c times r; and last the weight, the weighted r², the loss and the inliers.
 * A surface counts only if the vertical part of its normal is at most `maxRise`.
 */
export function accumulate(pairs: usize, count: u32, metres: f32, maxRise: f32, sums: usize): void {
  const perScale2: f32 = 1 / (metres * metres);
  let shiftX = f32x4.splat(0);
  let shiftY = shiftX;
  let shiftZ = shiftX;
  let mixedX = shiftX;
  let mixedY = shiftX;
  let mixedZ = shiftX;
  let turnX = shiftX;
  let turnY = shiftX;
  let turnZ = shiftX;
  let torque = shiftX;
  let totals = shiftX;
  for (let pair = pairs, end = pairs + count * PAIR_BYTES; pair < end; pair += PAIR_BYTES) {
    const plane = load<u32>(pair, 44);
    const shift = v128.load(pair, 16);
    if (!plane || abs(f32x4.extract_lane(shift, 2)) > maxRise) continue;
    const distance = f32x4.extract_lane(shift, 3);
    const closeness: f32 = 1 / (1 + distance * distance * perScale2);
    const trust: f32 = ROUGH_WEIGHT + (1 - ROUGH_WEIGHT) * (((plane / FLAT) & 1) as f32);
    const weight = trust * closeness * closeness;
    const turn = Vector.cross(v128.load(pair), shift);
    const weighted = Vector.scale(shift, weight);
    const weightedTurn = Vector.scale(turn, weight);
    shiftX = Vector.plusProduct(shiftX, shift, Vector.x(weighted));
    shiftY = Vector.plusProduct(shiftY, shift, Vector.y(weighted));
    shiftZ = Vector.plusProduct(shiftZ, shift, Vector.z(weighted));
    mixedX = Vector.plusProduct(mixedX, turn, Vector.x(weighted));
    mixedY = Vector.plusProduct(mixedY, turn, Vector.y(weighted));
    mixedZ = Vector.plusProduct(mixedZ, turn, Vector.z(weighted));
    turnX = Vector.plusProduct(turnX, turn, Vector.x(weightedTurn));
    turnY = Vector.plusProduct(turnY, turn, Vector.y(weightedTurn));
    turnZ = Vector.plusProduct(turnZ, turn, Vector.z(weightedTurn));
    torque = f32x4.add(torque, Vector.scale(weightedTurn, distance));
    totals = f32x4.add(totals, f32x4(weight, weight * distance * distance, trust * closeness, closeness));
  }
  storeThree(sums, shiftX, shiftY, shiftZ);
  storeThree(sums + 48, mixedX, mixedY, mixedZ);
  storeThree(sums + 96, turnX, turnY, turnZ);
  v128.store(sums, torque, 144);
  v128.store(sums, totals, 160);
}

function storeThree(address: usize, x: v128, y: v128, z: v128): void {
  v128.store(address, x);
  v128.store(address, y, 16);
  v128.store(address, z, 32);
}

/**
 * Writes how squarely each paired point within `metres` of its surface faces a motion, and returns the sum.
 * `motion` is a shift and then a turn.
 */
export function faceMotion(pairs: usize, count: u32, motion: usize, metres: f32, maxRise: f32, shares: usize): f32 {
  let sum: f32 = 0;
  for (let i: u32 = 0; i < count; i++, pairs += PAIR_BYTES) {
    const normal = v128.load(pairs, 16);
    const moved = f32x4.add(v128.load(motion), Vector.cross(v128.load(motion, 16), v128.load(pairs)));
    const facing = Vector.dot(normal, moved);
    const counts =
      abs(facing) > FACING_COSINE && abs(load<f32>(pairs, 28)) < metres && abs(load<f32>(pairs, 24)) <= maxRise;
    const share: f32 = counts ? facing * facing * (load<u32>(pairs, 44) & FLAT ? 1 : ROUGH_WEIGHT) : 0;
    store<f32>(shares + (i << 2), share);
    sum += share;
  }
  return sum;
}

/** Removes and sums the shares of the paired points that have no surface, or are over `metres` from a flat one. */
export function takeLostShares(pairs: usize, count: u32, metres: f32, shares: usize): f32 {
  let sum: f32 = 0;
  for (let i: u32 = 0; i < count; i++, pairs += PAIR_BYTES) {
    const plane = load<u32>(pairs, 44);
    if (plane && (!(plane & FLAT) || abs(load<f32>(pairs, 28)) <= metres)) continue;
    sum += load<f32>(shares + (i << 2));
    store<f32>(shares + (i << 2), 0);
  }
  return sum;
}

/** How far the base is above the level surface that the field has there, or 0. */
export function floorBelow(field: usize, pose: usize): f32 {
  const plane = Field.plane(field, v128.load(pose, 48));
  const rise = f32x4.extract_lane(Plane.normal(plane), 2);
  return abs(rise) > LEVEL_RISE ? Field.metres(field, plane, v128.load(pose, 48)) / rise : 0;
}
