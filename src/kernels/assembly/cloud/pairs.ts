// Pairs a scan's points with the planes of a distance field. A pose is three rotation columns and a translation, 16
// bytes each. `starts` has the place on the base where each point's beam began.
//
// Points go four at a time, a lane each. The loops are short and apart so that the processor overlaps their reads of
// memory, and a point that stays in its voxel is not looked up again.
import { Field, FLAT, Plane } from './plane';
import { Vector } from '../vector';
import { Brick, MOST_VOXELS, Table, Voxel } from './voxels';

// The vectors of four pairs: R p; the point in voxels; the lowest bits of its voxel; that voxel's plane; a row of the
// Jacobian, which other work may use as room.
export const ARM = 0;
const PLACE = 48;
const VOXEL = 96;
export const PLANE = 112;
export const ROW = 128;
export const BLOCK_BYTES = 224;
/** After the blocks, for each point to look up: its lane, its place in its brick, and that brick's key or number. */
const QUERY_BYTES = 16;
const PARALLEL_COSINE: f32 = 0.8;

export class Pairs {
  /** There is always a block, so that loops can test at their end: V8 lifts constants out of no others. */
  @inline static end(pairs: usize, count: u32): usize {
    return pairs + max<u32>(1, (count + 3) >> 2) * BLOCK_BYTES;
  }
  /** One of the three vectors that start at `first`, for the point whose lane is at the address `lane`. */
  @inline static vector(lane: usize, first: usize): v128 {
    return f32x4(load<f32>(lane + first), load<f32>(lane + first, 16), load<f32>(lane + first, 32), 0);
  }
  @inline static normals(planes: v128, axis: i32): v128 {
    return Vector.scale(f32x4.convert_i32x4_s(i32x4.shr_s(i32x4.shl(planes, 25 - 7 * axis), 25)), 1.0 / 63);
  }
  @inline static fromCentres(block: usize, axis: i32): v128 {
    const place = v128.load(block + 16 * axis, PLACE);
    return f32x4.sub(f32x4.sub(place, f32x4.floor(place)), f32x4.splat(0.5));
  }
  /** The signed distances in voxels, given the planes' normals. */
  @inline static voxels(block: usize, planes: v128, x: v128, y: v128, z: v128): v128 {
    let sum = Plane.voxelsOfFour(planes);
    sum = Vector.plusProduct(sum, x, Pairs.fromCentres(block, 0));
    sum = Vector.plusProduct(sum, y, Pairs.fromCentres(block, 1));
    return Vector.plusProduct(sum, z, Pairs.fromCentres(block, 2));
  }
}

/** Forgets the planes that `pairPoints` keeps from one call to the next. */
export function clearPairs(pairs: usize, count: u32): void {
  const end = Pairs.end(pairs, count);
  for (let block = pairs; block < end; block += BLOCK_BYTES) v128.store(block, i32x4.splat(-1), VOXEL);
}

/** Finds each point's surface. Where `field` has nothing, a plane of `coarserField` serves. */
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
  const queries = Pairs.end(pairs, count);
  const end = place(points, count, pose, Table.perMetre(field), pairs);
  if (end > queries) lookUp(field, queries, end);
  const metres = Table.metres(field);
  for (let query = queries; query < end; query += QUERY_BYTES) {
    const lane = load<u32>(query);
    const plane = load<u32>(lane, PLANE);
    if (plane && !prefersNearFace) continue;
    const centre = Vector.scale(f32x4.add(f32x4.floor(Pairs.vector(lane, PLACE)), f32x4.splat(0.5)), metres);
    if (plane) {
      const offset = lane - (pairs as u32);
      const point = 4 * (offset / BLOCK_BYTES) + ((offset >> 2) & 3);
      const sensor = f32x4.add(Vector.rotate(pose, v128.load(starts + 12 * point)), v128.load(pose, 48));
      store<u32>(lane, nearFace(field, plane, centre, sensor), PLANE);
    } else if (coarserField !== field) store<u32>(lane, Field.finerPlane(coarserField, centre, metres), PLANE);
  }
  for (let spare = count; spare < 4 || spare & 3; spare++)
    store<u32>(queries - BLOCK_BYTES + 4 * (spare & 3), 0, PLANE);
}

/** Moves the points to the pose, and lists the lanes of those that have changed voxel. Returns the end of the list. */
function place(points: usize, count: u32, pose: usize, perMetre: f32, pairs: usize): usize {
  const end = Pairs.end(pairs, count);
  const columnX = v128.load(pose);
  const columnY = v128.load(pose, 16);
  const columnZ = v128.load(pose, 32);
  const most = f32x4.splat(MOST_VOXELS as f32);
  const shift = f32x4.pmax(f32x4.pmin(Vector.scale(v128.load(pose, 48), perMetre), most), f32x4.neg(most));
  let query = end;
  let block = pairs;
  do {
    const first = v128.load(points);
    const second = v128.load(points, 12);
    const third = v128.load(points, 24);
    const fourth = v128.load(points, 36);
    points += 48;
    const evenXY = v128.shuffle<f32>(first, third, 0, 4, 1, 5);
    const oddXY = v128.shuffle<f32>(second, fourth, 0, 4, 1, 5);
    const x = v128.shuffle<f32>(evenXY, oddXY, 0, 4, 1, 5);
    const y = v128.shuffle<f32>(evenXY, oddXY, 2, 6, 3, 7);
    const evenZ = v128.shuffle<f32>(first, third, 2, 6, 3, 7);
    const z = v128.shuffle<f32>(evenZ, v128.shuffle<f32>(second, fourth, 2, 6, 3, 7), 0, 4, 1, 5);
    const armX = Vector.dotFour(x, y, z, Vector.x(columnX), Vector.x(columnY), Vector.x(columnZ));
    const armY = Vector.dotFour(x, y, z, Vector.y(columnX), Vector.y(columnY), Vector.y(columnZ));
    const armZ = Vector.dotFour(x, y, z, Vector.z(columnX), Vector.z(columnY), Vector.z(columnZ));
    const placeX = f32x4.add(Vector.scale(armX, perMetre), Vector.x(shift));
    const placeY = f32x4.add(Vector.scale(armY, perMetre), Vector.y(shift));
    const placeZ = f32x4.add(Vector.scale(armZ, perMetre), Vector.z(shift));
    Vector.storeThree(block + ARM, armX, armY, armZ);
    Vector.storeThree(block + PLACE, placeX, placeY, placeZ);
    let voxels = i32x4.trunc_sat_f32x4_s(f32x4.floor(placeX));
    voxels = i32x4.add(voxels, i32x4.shl(i32x4.trunc_sat_f32x4_s(f32x4.floor(placeY)), 10));
    voxels = i32x4.shl(i32x4.add(voxels, i32x4.shl(i32x4.trunc_sat_f32x4_s(f32x4.floor(placeZ)), 20)), 1);
    const changed = i32x4.bitmask(i32x4.ne(voxels, v128.load(block, VOXEL)));
    v128.store(block, voxels, VOXEL);
    for (let lanes = changed; lanes; lanes &= lanes - 1, query += QUERY_BYTES)
      store<u32>(query, block + (ctz(lanes) << 2));
  } while ((block += BLOCK_BYTES) < end);
  return query;
}

/** Gives each listed lane the plane of its voxel. */
function lookUp(field: usize, queries: usize, end: usize): void {
  const slots = Table.slots(field);
  const slotMask = Table.slotMask(field);
  const bricks = Table.brick(field, 0);
  const values = Table.values(field);
  let query = queries;
  do {
    const lane = load<u32>(query);
    const x = floor(load<f32>(lane, PLACE)) as i32;
    const y = floor(load<f32>(lane, PLACE + 16)) as i32;
    const z = floor(load<f32>(lane, PLACE + 32)) as i32;
    store<u64>(query, Voxel.keyAt(x, y, z), 8);
    store<u32>(query, Voxel.indexAt(x, y, z), 4);
  } while ((query += QUERY_BYTES) < end);
  query = queries;
  do store<u32>(query, Table.numberIn(slots, slotMask, bricks, load<i64>(query, 8)), 8);
  while ((query += QUERY_BYTES) < end);
  query = queries;
  do store<u32>(load<u32>(query), Brick.valueIn(bricks, load<u32>(query, 8), load<u32>(query, 4), values), PLANE);
  while ((query += QUERY_BYTES) < end);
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
