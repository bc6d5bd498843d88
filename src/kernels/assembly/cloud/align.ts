// A scan against the distance field. A pose is three rotation columns and a translation, 16 bytes each. `starts` has
// the place on the base where each point's beam began.
import { Field, FLAT, MAX_VOXELS, Plane } from './plane';
import { Vector } from './vector';
import { Table, Voxel } from './voxels';

/** What a point on foliage, a pole or an edge counts for beside one on a plane. */
const ROUGH_WEIGHT: f32 = 0.25;
/** A normal nearer to square than this with a motion says nothing about it. */
const FACING_COSINE: f32 = 0.25;
const LEVEL_RISE: f32 = 0.9;

/** Per point: R p; the normal and the distance; the point's voxel and that voxel's plane. */
const PAIR_BYTES = 48;
const PARALLEL_COSINE: f32 = 0.8;

/** Forgets the planes that `pairPoints` keeps from one call to the next. */
export function clearPairs(pairs: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) store<i32>(pairs + i * PAIR_BYTES, i32.MIN_VALUE, 32);
}

/**
 * Finds each point's surface. Where `field` has nothing, a plane of `coarserField` serves.
 * The loops are short and apart so that the processor overlaps the points, and a point that stays in its voxel is not
 * looked up again.
 */
export function pairPoints(
  field: usize,
  coarserField: usize,
  points: usize,
  starts: usize,
  count: u32,
  pose: usize,
  prefersNearFace: bool,
  pairs: usize,
): void {
  const end = pairs + count * PAIR_BYTES;
  const shift = v128.load(pose, 48);
  const metres = Table.metres(field);
  const perMetre = f32x4.splat(1 / metres);
  for (let pair = pairs; pair < end; pair += PAIR_BYTES, points += 12) {
    const arm = Vector.rotate(pose, v128.load(points));
    v128.store(pair, f32x4.mul(f32x4.add(arm, shift), perMetre), 16);
    v128.store(pair, arm);
  }
  for (let pair = pairs; pair < end; pair += PAIR_BYTES, starts += 12) {
    const voxel = f32x4.floor(v128.load(pair, 16));
    const cells = Voxel.cells(voxel);
    if (!v128.any_true(v128.and(v128.xor(cells, v128.load(pair, 32)), i32x4(-1, -1, -1, 0)))) continue;
    const centre = Vector.scale(f32x4.add(voxel, f32x4.splat(0.5)), metres);
    let plane = Field.plane(field, centre);
    if (!plane) plane = coarserPlane(coarserField, centre, metres);
    else if (prefersNearFace)
      plane = nearFace(field, plane, centre, f32x4.add(Vector.rotate(pose, v128.load(starts)), shift));
    v128.store(pair, i32x4.replace_lane(cells, 3, plane), 32);
  }
  for (let pair = pairs; pair < end; pair += PAIR_BYTES) {
    const plane = load<u32>(pair, 44);
    const scaled = v128.load(pair, 16);
    const fromCentre = f32x4.sub(f32x4.sub(scaled, f32x4.floor(scaled)), f32x4.splat(0.5));
    const normal = Plane.normal(plane);
    v128.store(
      pair,
      f32x4.replace_lane(normal, 3, (Plane.voxels(plane) + Vector.dot(normal, fromCentre)) * metres),
      16,
    );
  }
}

/** As a voxel of size `metres` at `centre` would hold it, or 0. */
function coarserPlane(field: usize, centre: v128, metres: f32): u32 {
  const plane = Field.plane(field, centre);
  if (!(plane & FLAT)) return 0;
  const voxels = Field.metres(field, plane, centre) / metres;
  return abs(voxels) < MAX_VOXELS ? Plane.pack(Plane.normal(plane), voxels) | FLAT : 0;
}

/** A map has both faces of a thin wall, and a point inside it belongs to the one that the sensor sees. */
function nearFace(field: usize, plane: u32, centre: v128, sensor: v128): u32 {
  const metres = Table.metres(field);
  const normal = Plane.normal(plane);
  const side: f32 = copysign<f32>(metres, Vector.dot(normal, f32x4.sub(sensor, centre)));
  const nearer = f32x4.add(centre, Vector.scale(normal, side));
  const other = Field.plane(field, nearer);
  if (abs(Vector.dot(Plane.normal(other), normal)) < PARALLEL_COSINE) return plane;
  const distance = Field.metres(field, other, nearer) - side * Vector.dot(Plane.normal(other), normal);
  return Plane.pack(Plane.normal(other), distance / metres) | (other & FLAT);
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
