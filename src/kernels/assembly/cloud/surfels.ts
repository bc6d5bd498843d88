// From points to a distance field. A surfel is a voxel's centroid and, in the fourth word, the plane through its
// neighbourhood.
import { Field, FLAT, OCCUPIED, Plane } from './plane';
import { flattestDirection, Moments, Vector } from '../vector';
import { Brick, Table, Voxel } from './voxels';

/** A brick with a border of one voxel. */
const AROUND_BYTES = 6 * 6 * 6 * 4;
/** A right-angled edge has about 0.25. */
const FLAT_THICKNESS: f32 = 0.08;
/** Less is a line, which has no one normal. */
const FLAT_WIDTH: f32 = 0.1;
const FLAT_POINTS: f32 = 5;
const GAPLESS_POINTS: f32 = 9;

/** The points must be those that were marked. */
export function sumPoints(table: usize, points: usize, count: u32, stride: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const scaled = Field.inVoxels(table, v128.load(points + i * stride));
    const cells = Voxel.cells(f32x4.floor(scaled));
    const sum = Table.values(table) + (Brick.rank(Table.find(table, Voxel.key(cells)), Voxel.bit(cells)) << 4);
    v128.store(sum, f32x4.add(v128.load(sum), f32x4.replace_lane(f32x4.sub(scaled, f32x4.floor(scaled)), 3, 1)));
  }
}

export function finishCentroids(table: usize): void {
  let sum = Table.values(table);
  for (let i: u32 = 0; i < Table.count(table); i++) {
    const brick = Table.brick(table, i);
    for (let bits = Brick.mask(brick); bits; bits &= bits - 1, sum += 16) {
      const scaled = f32x4.add(Brick.voxel(brick, ctz(bits) as i32), Moments.mean(sum));
      v128.store(sum, f32x4.replace_lane(Vector.scale(scaled, Table.metres(table)), 3, 0));
    }
  }
}

/** The voxels of a brick that touch its neighbour on the side (x, y, z). */
function facing(x: i32, y: i32, z: i32): u64 {
  const alongX: u64 = x ? ((0x11111111 as u64) * 0x100000001) << (x > 0 ? 3 : 0) : -1;
  const alongY: u64 = y ? (0x000f000f000f000f as u64) << (y > 0 ? 12 : 0) : -1;
  const alongZ: u64 = z ? (0xffff as u64) << (z > 0 ? 48 : 0) : -1;
  return alongX & alongY & alongZ;
}

function placeAround(x: i32, y: i32, z: i32): usize {
  return (x + 1 + 6 * (y + 1) + 36 * (z + 1)) << 2;
}

/** Fills `around` with the addresses of the surfels in and beside a brick. */
function gather(surfels: usize, key: i64, around: usize): void {
  memory.fill(around, 0, AROUND_BYTES);
  for (let side = 0; side < 27; side++) {
    const x = (side % 3) - 1;
    const y = ((side / 3) % 3) - 1;
    const z = side / 9 - 1;
    const brick = Table.find(surfels, key + Brick.step(x, y, z));
    if (!brick) continue;
    for (let bits = Brick.mask(brick) & facing(-x, -y, -z); bits; bits &= bits - 1) {
      const at = ctz(bits) as i32;
      const surfel = Table.values(surfels) + (Brick.rank(brick, (1 as u64) << at) << 4);
      store<u32>(around + placeAround(4 * x + (at & 3), 4 * y + ((at >> 2) & 3), 4 * z + (at >> 4)), surfel);
    }
  }
}

/** Where noise or sparseness hides a plane at this size, that of `coarserField` (or 0) serves. A lone point gets none. */
export function fitPlanes(surfels: usize, coarserField: usize, scratch: usize): void {
  const moments = scratch + AROUND_BYTES;
  const variances = moments + 64;
  const metres = Table.metres(surfels);
  for (let i: u32 = 0; i < Table.count(surfels); i++) {
    const brick = Table.brick(surfels, i);
    gather(surfels, load<i64>(brick), scratch);
    for (let bits = Brick.mask(brick); bits; bits &= bits - 1) {
      const at = ctz(bits) as i32;
      const middle = scratch + placeAround(at & 3, (at >> 2) & 3, at >> 4);
      const surfel = load<u32>(middle);
      const centroid = f32x4.replace_lane(v128.load(surfel), 3, 0);
      for (let k = 0; k < 64; k += 16) v128.store(moments + k, i32x4.splat(0));
      for (let z = -144; z <= 144; z += 144) {
        for (let y = z - 24; y <= z + 24; y += 24) {
          for (let x = y - 4; x <= y + 4; x += 4) {
            const other = load<u32>(middle + x);
            if (other) Moments.add(moments, f32x4.sub(f32x4.replace_lane(v128.load(other), 3, 0), centroid));
          }
        }
      }
      const normal = flattestDirection(moments, variances);
      const width = load<f32>(variances, 4);
      const isFlat =
        Moments.count(moments) >= FLAT_POINTS &&
        load<f32>(variances) < FLAT_THICKNESS * width &&
        width > FLAT_WIDTH * load<f32>(variances, 8);
      let plane: u32 = 0;
      if (isFlat) plane = Plane.pack(normal, 0) | FLAT;
      else if (coarserField) plane = borrowPlane(coarserField, centroid, metres, Moments.count(moments));
      if (!plane && Moments.count(moments) > 1) plane = Plane.pack(normal, 0);
      store<u32>(surfel, plane, 12);
    }
  }
}

function borrowPlane(field: usize, centroid: v128, voxelMetres: f32, neighbours: f32): u32 {
  const plane = Field.plane(field, centroid);
  const normal = Plane.pack(Plane.normal(plane), 0);
  if (plane & FLAT && abs(Field.metres(field, plane, centroid)) < 0.5 * voxelMetres) return normal | FLAT;
  // Gaps between the points would show as edges, and make a bare corridor seem to have ends.
  return neighbours > 1 && neighbours < GAPLESS_POINTS ? normal : 0;
}

/** Adds to the field each brick that is within a voxel of the surfels in bricks `first` up to `end`. */
export function reachBricks(field: usize, surfels: usize, first: u32, end: u32): void {
  for (let i = first; i < end; i++) {
    const brick = Table.brick(surfels, i);
    for (let side = 0; side < 27; side++) {
      const x = (side % 3) - 1;
      const y = ((side / 3) % 3) - 1;
      const z = side / 9 - 1;
      if (Brick.mask(brick) & facing(x, y, z)) Table.insert(field, load<i64>(brick) + Brick.step(x, y, z));
    }
  }
}

/** Gives each voxel the plane of the nearest surfel beside it. Returns the number of values written. */
export function fillField(field: usize, surfels: usize, scratch: usize): u32 {
  // For each voxel of the brick, the squared distance of its nearest surfel above that surfel's address.
  const nearest = scratch + AROUND_BYTES;
  let total: u32 = 0;
  for (let i: u32 = 0; i < Table.count(field); i++) {
    const brick = Table.brick(field, i);
    const firstCentre = f32x4.add(Brick.voxel(brick, 0), f32x4.splat(0.5));
    gather(surfels, load<i64>(brick), scratch);
    memory.fill(nearest, 255, 64 * 8);
    for (let place = 0; place < 216; place++) {
      const surfel = load<u32>(scratch + (place << 2));
      if (!surfel || !load<u32>(surfel, 12)) continue;
      const offset = f32x4.sub(Field.inVoxels(field, v128.load(surfel)), firstCentre);
      offerSurfel(nearest, surfel, offset, (place % 6) - 1, ((place / 6) % 6) - 1, place / 36 - 1);
    }
    let mask: u64 = 0;
    store<u32>(brick, total, 16);
    for (let at = 0; at < 64; at++) {
      if (load<i64>(nearest + (at << 3)) === -1) continue;
      const surfel = load<u32>(nearest + (at << 3));
      const own = load<u32>(surfel, 12);
      const normal = Plane.normal(own);
      const centre = f32x4.add(firstCentre, f32x4((at & 3) as f32, ((at >> 2) & 3) as f32, (at >> 4) as f32, 0));
      const voxels = Vector.dot(normal, f32x4.sub(centre, Field.inVoxels(field, v128.load(surfel))));
      const occupied = load<u32>(scratch + placeAround(at & 3, (at >> 2) & 3, at >> 4)) ? OCCUPIED : 0;
      store<u32>(Table.values(field) + (total++ << 2), Plane.pack(normal, voxels) | (own & FLAT) | occupied);
      mask |= (1 as u64) << at;
    }
    store<u64>(brick, mask, 8);
  }
  return total;
}

function offerSurfel(nearest: usize, surfel: u32, offset: v128, atX: i32, atY: i32, atZ: i32): void {
  for (let z = max(0, atZ - 1); z <= min(3, atZ + 1); z++) {
    for (let y = max(0, atY - 1); y <= min(3, atY + 1); y++) {
      const dy = f32x4.extract_lane(offset, 1) - (y as f32);
      const dz = f32x4.extract_lane(offset, 2) - (z as f32);
      for (let x = max(0, atX - 1); x <= min(3, atX + 1); x++) {
        const dx = f32x4.extract_lane(offset, 0) - (x as f32);
        const offer = ((reinterpret<u32>(dx * dx + dy * dy + dz * dz) as u64) << 32) | surfel;
        const slot = nearest + ((x + 4 * y + 16 * z) << 3);
        store<u64>(slot, min(offer, load<u64>(slot)));
      }
    }
  }
}
