// Surfels of a 3D scan: planes, fitted to the returns in voxels that grow with range.
import { flattestDirection, Moments, Vector } from '../vector';
import { Lanes } from './lanes';
import { Surfel, SURFEL_BYTES } from './surfel';

/** The side doubles until it spans the angle, which holds two rings of any common LiDAR. */
const VOXEL_METRES: f32 = 0.5;
const VOXEL_RADIANS: f32 = 0.06;
const VOXEL_SIZES = 3;
const MAX_VOXELS = 8192;
const SLOT_BITS = 14;
/** The variance across a plane, as a share of the lesser one within it. */
const PLANE_THINNESS: f32 = 0.06;
/** Foliage, trunks and cars are thicker, and still tell where the road has nothing else. */
const ROUGH_THINNESS: f32 = 0.5;
const ROUGH_WEIGHT: f32 = 0.3;
/** One ring is a line, which has no one normal. A plane's lesser deviation is at least this share of its voxel. */
const LEAST_WIDTH: f32 = 0.1;
const LEAST_RETURNS: f32 = 5;

/** A slot is a key and its voxel's address. */
const SLOTS_BYTES = 8 << SLOT_BITS;
/** A voxel is the moments about its first return, and then that return and the voxel's side. */
const VOXEL_BYTES = 80;

/**
 * Of every `stride`th point. Returns how many it wrote, at most 8,192. It reads three strides past the last point.
 * `scratch` takes 768 KB, and 4 bytes for each point that is read.
 */
export function findPlanes(
  points: usize,
  count: u32,
  stride: u32,
  x: f32,
  y: f32,
  z: f32,
  scratch: usize,
  surfels: usize,
): u32 {
  const sensor = f32x4(x, y, z, 0);
  const voxels = scratch + SLOTS_BYTES;
  let end = voxels;
  // In the finest voxels in which most returns have enough company for a plane. A sparse scan needs larger ones.
  for (let leastSize = 1, surplus: f32 = -1; surplus < 0 && leastSize <= VOXEL_SIZES; leastSize++) {
    end = sumMoments(points, count, stride, sensor, leastSize, scratch);
    surplus = 0;
    for (let voxel = voxels; voxel < end; voxel += VOXEL_BYTES)
      surplus += copysign(Moments.count(voxel), Moments.count(voxel) - LEAST_RETURNS);
  }
  let found: u32 = 0;
  for (let voxel = voxels; voxel < end; voxel += VOXEL_BYTES)
    if (Moments.count(voxel) >= LEAST_RETURNS) fitPlane(voxel, sensor, scratch, surfels + SURFEL_BYTES * found++);
  return found;
}

function fitPlane(voxel: usize, sensor: v128, shares: usize, surfel: usize): void {
  const mean = Moments.mean(voxel);
  const normal = flattestDirection(voxel, shares);
  const squares = load<f32>(voxel, 16) + load<f32>(voxel, 36) + load<f32>(voxel, 56);
  const variance = squares / Moments.count(voxel) - Vector.dot(mean, mean);
  const across = load<f32>(shares);
  const within = load<f32>(shares, 4);
  const leastMetres = LEAST_WIDTH * load<f32>(voxel, 76);
  const flatness: f32 = across < PLANE_THINNESS * within ? 1 : across < ROUGH_THINNESS * within ? ROUGH_WEIGHT : 0;
  const weight = within * variance > leastMetres * leastMetres ? flatness : 0;
  const centre = f32x4.add(mean, v128.load(voxel, 64));
  const facing = Vector.scale(normal, copysign<f32>(1, -Vector.dot(normal, centre)));
  Surfel.write(surfel, f32x4.add(centre, sensor), facing, weight, false);
}

/** Of four points about the sensor: their voxels' sizes, and places at those sizes. */
function keysOf(x: v128, y: v128, z: v128, leastSize: i32): v128 {
  const squared = Lanes.squared(x, y, z);
  const nearSquared = (VOXEL_METRES / VOXEL_RADIANS) * (VOXEL_METRES / VOXEL_RADIANS);
  const doublings = i32x4.add(
    f32x4.gt(squared, f32x4.splat(nearSquared)),
    f32x4.gt(squared, f32x4.splat(4 * nearSquared)),
  );
  const sizes = i32x4.max_s(i32x4.sub(i32x4.splat(1), doublings), i32x4.splat(leastSize));
  // Each size takes one from the float's exponent.
  const perMetre = i32x4.sub(f32x4.splat(2 / VOXEL_METRES), i32x4.shl(sizes, 23));
  // The half keeps a level ring, and a floor at a round height, off the voxels' faces.
  const zs = bitsOf(Vector.plusProduct(f32x4.splat(0.5), z, perMetre), 255);
  const ys = i32x4.shl(bitsOf(f32x4.mul(y, perMetre), 1023), 8);
  const xs = i32x4.shl(bitsOf(f32x4.mul(x, perMetre), 1023), 18);
  return v128.or(v128.or(i32x4.shl(sizes, 28), xs), v128.or(ys, zs));
}

function bitsOf(voxels: v128, mask: i32): v128 {
  return v128.and(i32x4.trunc_sat_f32x4_s(f32x4.floor(voxels)), i32x4.splat(mask));
}

/** About the sensor. Returns the end of the voxels, which follow the slots. */
function sumMoments(points: usize, count: u32, stride: u32, sensor: v128, leastSize: i32, slots: usize): usize {
  memory.fill(slots, 0, SLOTS_BYTES);
  let end = slots + SLOTS_BYTES;
  const keys = end + MAX_VOXELS * VOXEL_BYTES;
  const step: usize = 12 * stride;
  const last = points + 12 * count;
  for (let at = points, key = keys; at < last; at += 4 * step, key += 16) {
    const xs = f32x4.sub(Lanes.gather(at, step), Vector.x(sensor));
    const ys = f32x4.sub(Lanes.gather(at + 4, step), Vector.y(sensor));
    v128.store(key, keysOf(xs, ys, f32x4.sub(Lanes.gather(at + 8, step), Vector.z(sensor)), leastSize));
  }
  for (let at = points, next = keys; at < last; at += step, next += 4) {
    const point = f32x4.sub(v128.load(at), sensor);
    const key = load<u32>(next);
    let slot = ((key * 0x9e3779b1) >>> (32 - SLOT_BITS)) << 3;
    let found = load<u32>(slots + slot);
    while (found !== key && found !== 0) found = load<u32>(slots + (slot = (slot + 8) & (SLOTS_BYTES - 1)));
    if (found === 0) {
      if (end === keys) continue;
      store<u32>(slots + slot, key);
      store<usize>(slots + slot, end, 4);
      for (let part = 0; part < 64; part += 16) v128.store(end + part, i32x4.splat(0));
      v128.store(end, f32x4.replace_lane(point, 3, (VOXEL_METRES / 2) * ((1 << (key >>> 28)) as f32)), 64);
      end += VOXEL_BYTES;
    }
    const voxel = load<usize>(slots + slot, 4);
    Moments.add(voxel, f32x4.sub(point, v128.load(voxel, 64)));
  }
  return end;
}
