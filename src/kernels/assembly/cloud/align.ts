// Gauss-Newton on the distances of paired points, under a Geman-McClure loss. Poses are laid out as in pairs.ts.
import { ARM, BLOCK_BYTES, pairPoints, Pairs, PLANE, ROW } from './pairs';
import { Field, Plane } from './plane';
import { Vector } from '../vector';
import { Table } from './voxels';

/** What a point on foliage, a pole or an edge counts for beside one on a plane. */
export const ROUGH_WEIGHT: f32 = 0.25;
const LEVEL_RISE: f32 = 0.9;
const MAX_ITERATIONS = 10;
/** A descent ends once a step moves the points by less than this share of the loss's scale. */
const SETTLED_SHARE = 0.02;
/** In points' worth. It keeps a direction that nothing constrains where it is. */
const DAMPING = 0.3;
/** The rows of z, roll and pitch. */
const OUT_OF_PLANE = 0b011100;

/** Six rows of doubles, each of the Hessian and then the gradient. A seventh has the totals. */
class Sums {
  @inline static at(sums: usize, row: i32, column: i32): usize {
    return sums + 56 * row + 8 * column;
  }
  @inline static get(sums: usize, row: i32, column: i32): f64 {
    return load<f64>(Sums.at(sums, row, column));
  }
  @inline static set(sums: usize, row: i32, column: i32, value: f64): void {
    store<f64>(Sums.at(sums, row, column), value);
  }
}

/** Adds up the lanes of three vectors into a row. Those of the Hessian go into the column too. */
function setThree(sums: usize, row: i32, column: i32, a: v128, b: v128, c: v128): void {
  for (let i = column; i < column + 3; i++, a = b, b = c) {
    const sum = Vector.sum(a) as f64;
    Sums.set(sums, row, i, sum);
    Sums.set(sums, i, row, sum);
  }
}

/**
 * Sums the normal equations over a shift and a turn about the base, for a loss of scale `metres`. The last row starts
 * with the gradient again, and after it come the weight, the weighted squares, the negated loss and the inliers.
 * With a finite `maxRise`, a surface counts only if the vertical part of its normal is at most that, and z, roll and
 * pitch are left open.
 */
export function accumulate(field: usize, pairs: usize, count: u32, metres: f32, maxRise: f32, sums: usize): void {
  weighRows(field, pairs, count, metres, maxRise, sums);
  const zero = f32x4.splat(0);
  let xx = zero,
    xy = zero,
    xz = zero,
    yy = zero,
    yz = zero,
    zz = zero;
  let xu = zero,
    xv = zero,
    xw = zero,
    yu = zero,
    yv = zero,
    yw = zero,
    zu = zero,
    zv = zero,
    zw = zero;
  let uu = zero,
    uv = zero,
    uw = zero,
    vv = zero,
    vw = zero,
    ww = zero;
  const end = Pairs.end(pairs, count);
  let block = pairs;
  do {
    const u = v128.load(block, ROW + 48);
    const v = v128.load(block, ROW + 64);
    const w = v128.load(block, ROW + 80);
    uu = Vector.plusProduct(uu, u, u);
    uv = Vector.plusProduct(uv, u, v);
    uw = Vector.plusProduct(uw, u, w);
    vv = Vector.plusProduct(vv, v, v);
    vw = Vector.plusProduct(vw, v, w);
    ww = Vector.plusProduct(ww, w, w);
    const x = v128.load(block, ROW);
    const y = v128.load(block, ROW + 16);
    const z = v128.load(block, ROW + 32);
    xx = Vector.plusProduct(xx, x, x);
    xy = Vector.plusProduct(xy, x, y);
    xz = Vector.plusProduct(xz, x, z);
    yy = Vector.plusProduct(yy, y, y);
    yz = Vector.plusProduct(yz, y, z);
    zz = Vector.plusProduct(zz, z, z);
    xu = Vector.plusProduct(xu, x, u);
    xv = Vector.plusProduct(xv, x, v);
    xw = Vector.plusProduct(xw, x, w);
    yu = Vector.plusProduct(yu, y, u);
    yv = Vector.plusProduct(yv, y, v);
    yw = Vector.plusProduct(yw, y, w);
    zu = Vector.plusProduct(zu, z, u);
    zv = Vector.plusProduct(zv, z, v);
    zw = Vector.plusProduct(zw, z, w);
  } while ((block += BLOCK_BYTES) < end);
  setThree(sums, 0, 0, xx, xy, xz);
  setThree(sums, 1, 0, xy, yy, yz);
  setThree(sums, 2, 0, xz, yz, zz);
  setThree(sums, 0, 3, xu, xv, xw);
  setThree(sums, 1, 3, yu, yv, yw);
  setThree(sums, 2, 3, zu, zv, zw);
  setThree(sums, 3, 3, uu, uv, uw);
  setThree(sums, 4, 3, uv, vv, vw);
  setThree(sums, 5, 3, uw, vw, ww);
  for (let axes = isFinite(maxRise) ? OUT_OF_PLANE : 0; axes; axes &= axes - 1) {
    setThree(sums, ctz(axes), 0, zero, zero, zero);
    setThree(sums, ctz(axes), 3, zero, zero, zero);
    Sums.set(sums, ctz(axes), 6, 0);
  }
}

/** Writes each pair's row of the Jacobian times the root of its weight, and sums the gradient and the totals. */
function weighRows(field: usize, pairs: usize, count: u32, metres: f32, maxRise: f32, sums: usize): void {
  const voxelMetres = Table.metres(field);
  const perScale = f32x4.splat(1 / (metres * metres));
  const one = f32x4.splat(1);
  const zero = f32x4.splat(0);
  let alongX = zero,
    alongY = zero,
    alongZ = zero,
    aboutX = zero,
    aboutY = zero,
    aboutZ = zero;
  let weights = zero,
    squares = zero,
    gains = zero,
    inliers = zero;
  const end = Pairs.end(pairs, count);
  let block = pairs;
  do {
    const planes = v128.load(block, PLANE);
    let x = Pairs.normals(planes, 0);
    let y = Pairs.normals(planes, 1);
    let z = Pairs.normals(planes, 2);
    const counts = v128.andnot(f32x4.le(f32x4.abs(z), f32x4.splat(maxRise)), i32x4.eq(planes, zero));
    const distance = v128.and(Vector.scale(Pairs.voxels(block, planes, x, y, z), voxelMetres), counts);
    const closeness = v128.and(
      f32x4.div(one, Vector.plusProduct(one, f32x4.mul(distance, distance), perScale)),
      counts,
    );
    const rootTrust = v128.bitselect(one, f32x4.splat(sqrt(ROUGH_WEIGHT)), Plane.areFlat(planes));
    const root = f32x4.mul(rootTrust, closeness);
    const residual = f32x4.mul(root, distance);
    weights = Vector.plusProduct(weights, root, root);
    squares = Vector.plusProduct(squares, residual, residual);
    gains = Vector.plusProduct(gains, root, rootTrust);
    inliers = f32x4.add(inliers, closeness);
    x = f32x4.mul(x, root);
    y = f32x4.mul(y, root);
    z = f32x4.mul(z, root);
    const armX = v128.and(v128.load(block, ARM), counts);
    const armY = v128.and(v128.load(block, ARM + 16), counts);
    const armZ = v128.and(v128.load(block, ARM + 32), counts);
    const u = f32x4.sub(f32x4.mul(armY, z), f32x4.mul(armZ, y));
    const v = f32x4.sub(f32x4.mul(armZ, x), f32x4.mul(armX, z));
    const w = f32x4.sub(f32x4.mul(armX, y), f32x4.mul(armY, x));
    Vector.storeThree(block + ROW, x, y, z);
    Vector.storeThree(block + ROW + 48, u, v, w);
    alongX = Vector.plusProduct(alongX, x, residual);
    alongY = Vector.plusProduct(alongY, y, residual);
    alongZ = Vector.plusProduct(alongZ, z, residual);
    aboutX = Vector.plusProduct(aboutX, u, residual);
    aboutY = Vector.plusProduct(aboutY, v, residual);
    aboutZ = Vector.plusProduct(aboutZ, w, residual);
  } while ((block += BLOCK_BYTES) < end);
  setThree(sums, 6, 0, alongX, alongY, alongZ);
  setThree(sums, 6, 3, aboutX, aboutY, aboutZ);
  Sums.set(sums, 6, 6, Vector.sum(weights));
  Sums.set(sums, 6, 7, Vector.sum(squares));
  Sums.set(sums, 6, 8, Vector.sum(gains));
  Sums.set(sums, 6, 9, Vector.sum(inliers));
}

/** Leaves the damped equations' solution in place of the gradient. False unless they are positive definite. */
function solve(sums: usize, leverMetres: f64): bool {
  for (let axis = 0; axis < 6; axis++) {
    const pivot = Sums.get(sums, axis, axis) + DAMPING * (axis < 3 ? 1 : leverMetres * leverMetres);
    if (!(pivot > 0)) return false;
    for (let column = axis + 1; column < 7; column++) {
      const share = Sums.get(sums, axis, column) / pivot;
      Sums.set(sums, axis, column, share);
      for (let row = 0; row < 6; row++) {
        if (row !== axis) Sums.set(sums, row, column, Sums.get(sums, row, column) - share * Sums.get(sums, row, axis));
      }
    }
  }
  return true;
}

/** Takes the solved step from `exact`. Returns how far that moves a point at the lever's end. */
function step(exact: usize, sums: usize, leverMetres: f64): f64 {
  let shifted: f64 = 0;
  for (let axis = 0; axis < 3; axis++) {
    const shift = Sums.get(sums, axis, 6);
    store<f64>(exact + 8 * axis, load<f64>(exact + 8 * axis) - shift);
    shifted += shift * shift;
  }
  const u = -0.5 * Sums.get(sums, 3, 6);
  const v = -0.5 * Sums.get(sums, 4, 6);
  const t = -0.5 * Sums.get(sums, 5, 6);
  const x = load<f64>(exact, 24);
  const y = load<f64>(exact, 32);
  const z = load<f64>(exact, 40);
  const w = load<f64>(exact, 48);
  const turned = u * u + v * v + t * t;
  const unit = 1 / sqrt((1 + turned) * (x * x + y * y + z * z + w * w));
  store<f64>(exact, unit * (x + u * w + v * z - t * y), 24);
  store<f64>(exact, unit * (y + v * w + t * x - u * z), 32);
  store<f64>(exact, unit * (z + t * w + u * y - v * x), 40);
  store<f64>(exact, unit * (w - u * x - v * y - t * z), 48);
  return sqrt(shifted) + 2 * leverMetres * sqrt(turned);
}

/** Lays out a position and a quaternion, seven doubles, as the kernels read a pose. */
function toMatrix(exact: usize, pose: usize): void {
  const x = load<f64>(exact, 24);
  const y = load<f64>(exact, 32);
  const z = load<f64>(exact, 40);
  const w = load<f64>(exact, 48);
  setColumn(pose, 1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y));
  setColumn(pose + 16, 2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x));
  setColumn(pose + 32, 2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y));
  setColumn(pose + 48, load<f64>(exact), load<f64>(exact, 8), load<f64>(exact, 16));
}

function setColumn(column: usize, x: f64, y: f64, z: f64): void {
  v128.store(column, f32x4(x as f32, y as f32, z as f32, 0));
}

/** Iterates until the pose in `exact` settles, and leaves the last totals in `sums`. `pose` is room for one. */
export function descend(
  field: usize,
  coarserField: usize,
  points: usize,
  starts: usize,
  count: u32,
  pose: usize,
  prefersNearFace: bool,
  pairs: usize,
  metres: f32,
  maxRise: f32,
  sums: usize,
  leverMetres: f64,
  exact: usize,
): void {
  for (let i = 0; i < MAX_ITERATIONS; i++) {
    toMatrix(exact, pose);
    pairPoints(field, coarserField, points, starts, count, pose, prefersNearFace, pairs);
    accumulate(field, pairs, count, metres, maxRise, sums);
    if (!solve(sums, leverMetres) || step(exact, sums, leverMetres) < SETTLED_SHARE * metres) break;
  }
}

/** How far the base is above the level surface that the field has there, or 0. */
export function floorBelow(field: usize, pose: usize): f32 {
  const plane = Field.plane(field, v128.load(pose, 48));
  const rise = f32x4.extract_lane(Plane.normal(plane), 2);
  return abs(rise) > LEVEL_RISE ? Field.metres(field, plane, v128.load(pose, 48)) / rise : 0;
}
