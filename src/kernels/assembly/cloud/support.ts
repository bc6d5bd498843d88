// Puts a direction of motion to the test, on points that were paired with the finest field. Of their blocks, one in
// `stride` takes part.
import { ROUGH_WEIGHT } from './align';
import { ARM, BLOCK_BYTES, Pairs, PLANE, ROW } from './pairs';
import { Field, FLAT, Plane } from './plane';
import { Vector } from '../vector';
import { Table } from './voxels';

/** A normal nearer to square than this with a motion says nothing about it. */
const FACING_COSINE: f32 = 0.25;

/**
 * Notes how squarely each paired point within `metres` of its surface faces a motion, and returns the sum.
 * `motion` is a shift and then a turn.
 */
export function faceMotion(
  field: usize,
  pairs: usize,
  count: u32,
  stride: u32,
  motion: usize,
  metres: f32,
  maxRise: f32,
): f32 {
  const shift = v128.load(motion);
  const turn = v128.load(motion, 16);
  const mostVoxels = f32x4.splat(metres / Table.metres(field));
  let sums = f32x4.splat(0);
  const end = Pairs.end(pairs, count);
  let block = pairs;
  do {
    const planes = v128.load(block, PLANE);
    const x = Pairs.normals(planes, 0);
    const y = Pairs.normals(planes, 1);
    const z = Pairs.normals(planes, 2);
    const armX = v128.load(block, ARM);
    const armY = v128.load(block, ARM + 16);
    const armZ = v128.load(block, ARM + 32);
    const movedX = f32x4.sub(
      Vector.plusProduct(Vector.x(shift), Vector.y(turn), armZ),
      f32x4.mul(Vector.z(turn), armY),
    );
    const movedY = f32x4.sub(
      Vector.plusProduct(Vector.y(shift), Vector.z(turn), armX),
      f32x4.mul(Vector.x(turn), armZ),
    );
    const movedZ = f32x4.sub(
      Vector.plusProduct(Vector.z(shift), Vector.x(turn), armY),
      f32x4.mul(Vector.y(turn), armX),
    );
    const facing = Vector.dotFour(x, y, z, movedX, movedY, movedZ);
    let counts = f32x4.gt(f32x4.abs(facing), f32x4.splat(FACING_COSINE));
    counts = v128.and(counts, f32x4.lt(f32x4.abs(Pairs.voxels(block, planes, x, y, z)), mostVoxels));
    counts = v128.and(counts, f32x4.le(f32x4.abs(z), f32x4.splat(maxRise)));
    const trust = v128.bitselect(f32x4.splat(1), f32x4.splat(ROUGH_WEIGHT), Plane.areFlat(planes));
    const shares = v128.and(f32x4.mul(f32x4.mul(facing, facing), trust), counts);
    v128.store(block, shares, ROW);
    sums = f32x4.add(sums, shares);
  } while ((block += stride * BLOCK_BYTES) < end);
  return Vector.sum(sums);
}

/** Removes and sums the shares of the points that at `pose` have no surface, or are over `metres` from a flat one. */
export function takeLostShares(
  field: usize,
  coarserField: usize,
  points: usize,
  count: u32,
  stride: u32,
  pose: usize,
  metres: f32,
  pairs: usize,
): f32 {
  const voxelMetres = Table.metres(field);
  let sum: f32 = 0;
  for (
    let block = pairs, end = Pairs.end(pairs, count);
    block < end;
    block += stride * BLOCK_BYTES, points += stride * 48
  ) {
    for (let lanes = i32x4.bitmask(f32x4.gt(v128.load(block, ROW), f32x4.splat(0))); lanes; lanes &= lanes - 1) {
      const point = f32x4.add(Vector.rotate(pose, v128.load(points + 12 * ctz(lanes))), v128.load(pose, 48));
      let plane = Field.plane(field, point);
      if (!plane) {
        const centre = f32x4.add(f32x4.floor(Field.inVoxels(field, point)), f32x4.splat(0.5));
        plane = Field.finerPlane(coarserField, Vector.scale(centre, voxelMetres), voxelMetres);
      }
      if (plane && (!(plane & FLAT) || abs(Field.metres(field, plane, point)) <= metres)) continue;
      sum += load<f32>(block + 4 * ctz(lanes), ROW);
      store<f32>(block + 4 * ctz(lanes), 0, ROW);
    }
  }
  return sum;
}
