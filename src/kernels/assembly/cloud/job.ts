// The header of a search, and its tables of where each point looks at each yaw, as in matching/points/search-job.ts.
import { Vector } from '../vector';

export const LAYERS = 64;

export class Job {
  @inline static tileTable(job: usize): usize {
    return load<u32>(job);
  }
  @inline static leafBricks(job: usize): usize {
    return load<u32>(job, 4);
  }
  @inline static nodePoints(job: usize): usize {
    return load<u32>(job, 8);
  }
  @inline static leafPoints(job: usize): usize {
    return load<u32>(job, 12);
  }
  @inline static pointCount(job: usize): u32 {
    return load<u32>(job, 16);
  }
  @inline static yawCount(job: usize): u32 {
    return load<u32>(job, 20);
  }
  @inline static yawsPerSector(job: usize): u32 {
    return load<u32>(job, 24);
  }
  @inline static missLimit(job: usize): i32 {
    return load<i32>(job, 28);
  }
  @inline static subnodeTiles(job: usize): usize {
    return load<u32>(job, 56);
  }
  @inline static subnodePoints(job: usize): usize {
    return load<u32>(job, 60);
  }
  /** Bits for those of `count` boxes of `size` cells, from cell `first` on, that meet the window along `axis`. */
  @inline static inWindow(job: usize, axis: i32, first: i32, size: i32, count: i32): u32 {
    const low = max(0, (load<i32>(job + (axis << 2), 32) - first) / size);
    const beyond = min(count, (load<i32>(job + (axis << 2), 44) - first + size) / size);
    return low < beyond ? (1 << beyond) - (1 << low) : 0;
  }
  @inline static pointsInLayer(job: usize, layer: i32): i32 {
    return load<u8>(job + layer, 64);
  }
}

/** Four points at a time, in whole cells about the pivot. */
class Aim {
  @inline static cellX(x: v128, y: v128, turn: usize): v128 {
    const turned = f32x4.sub(Vector.scale(x, load<f32>(turn)), Vector.scale(y, load<f32>(turn, 4)));
    return i32x4.trunc_sat_f32x4_s(f32x4.floor(turned));
  }
  @inline static cellY(x: v128, y: v128, turn: usize): v128 {
    const turned = f32x4.add(Vector.scale(x, load<f32>(turn, 4)), Vector.scale(y, load<f32>(turn)));
    return i32x4.trunc_sat_f32x4_s(f32x4.floor(turned));
  }
  /** `count` bits from bit `from` of each lane, moved to bit `to`. */
  @inline static bits(lanes: v128, from: i32, count: i32, to: i32): v128 {
    return i32x4.shl(i32x4.shr_u(i32x4.shl(lanes, 32 - from - count), 32 - count), to);
  }
  /** Where a patch keeps the address of the tile, given that of its middle tile in the layer. */
  @inline static tile(middle: v128, x: v128, y: v128): v128 {
    return i32x4.add(middle, i32x4.add(i32x4.shl(i32x4.shr_s(y, 5), 3), i32x4.shl(i32x4.shr_s(x, 6), 2)));
  }
  @inline static node(middle: v128, x: v128, y: v128, z: v128): v128 {
    const phase = v128.or(v128.or(Aim.bits(x, 1, 1, 24), Aim.bits(y, 1, 1, 25)), Aim.bits(z, 1, 1, 26));
    return v128.or(v128.or(Aim.tile(middle, x, y), phase), v128.or(Aim.bits(y, 2, 3, 21), Aim.bits(x, 2, 4, 16)));
  }
  @inline static subnode(middle: v128, x: v128, y: v128): v128 {
    const phase = i32x4.mul(v128.or(Aim.bits(x, 0, 1, 0), Aim.bits(y, 0, 1, 1)), i32x4.splat((24 * 64) << 16));
    return i32x4.add(v128.or(Aim.tile(middle, x, y), v128.or(Aim.bits(y, 1, 4, 22), Aim.bits(x, 1, 5, 16))), phase);
  }
  @inline static leaf(middle: v128, x: v128, y: v128, z: v128): v128 {
    const inBrick = v128.or(v128.or(Aim.bits(y, 0, 2, 21), Aim.bits(z, 0, 2, 24)), Aim.bits(x, 0, 2, 26));
    return v128.or(v128.or(Aim.tile(middle, x, y), inBrick), v128.or(Aim.bits(y, 2, 3, 18), Aim.bits(x, 2, 4, 13)));
  }
}

/**
 * Works out where each point looks at each yaw. `points` has x, y, z in leaf cells about the pivot, and the channel;
 * x and y are multiplied by `scale`. `turns` has a cosine and a sine for each node's yaw and then for each of its four
 * leaves. Subnodes and leaves test the points from `firstForLeaves` on, a multiple of four, and those before it last.
 * A job with no table for them has only its nodes aimed.
 */
export function aimPoints(job: usize, points: usize, scale: f32, turns: usize, firstForLeaves: u32): void {
  memory.fill(job + 64, 0, LAYERS);
  for (let i: u32 = 0; i < Job.pointCount(job); i++) {
    const layer =
      2 * (((floor(load<f32>(points + 16 * i, 8)) as i32) >> 2) + 16) + (load<f32>(points + 16 * i, 12) as i32);
    store<u8>(job + layer, Job.pointsInLayer(job, layer) + 1, 64);
  }
  for (let i: u32 = 0; i < Job.pointCount(job); i += 4) aimFour(job, points + 16 * i, scale, turns, i, firstForLeaves);
}

function partOfFour(points: usize): v128 {
  return f32x4(load<f32>(points), load<f32>(points, 16), load<f32>(points, 32), load<f32>(points, 48));
}

function aimFour(job: usize, points: usize, scale: f32, turns: usize, first: u32, firstForLeaves: u32): void {
  const count = Job.pointCount(job);
  const x = Vector.scale(partOfFour(points), scale);
  const y = Vector.scale(partOfFour(points + 4), scale);
  const z = i32x4.trunc_sat_f32x4_s(f32x4.floor(partOfFour(points + 8)));
  const layer = i32x4.add(i32x4.shl(i32x4.shr_s(z, 2), 1), i32x4.trunc_sat_f32x4_s(partOfFour(points + 12)));
  const middle = i32x4.add(i32x4.shl(layer, 5), i32x4.splat(4 * (8 * 32 + 2 * 2 + 1)));
  const one = i32x4.splat(1);
  const leafOrder = (first + count - firstForLeaves) % count;
  for (let yaw: u32 = 0; yaw < Job.yawCount(job); yaw++, turns += 40) {
    // A node's window starts a cell early, since its leaves' yaws move a point by up to that.
    const nodes = Aim.node(middle, i32x4.sub(Aim.cellX(x, y, turns), one), i32x4.sub(Aim.cellY(x, y, turns), one), z);
    v128.store(Job.nodePoints(job) + 4 * (yaw * count + first), nodes);
    for (let half: u32 = 0; half < 2 && Job.leafPoints(job); half++) {
      const turn = turns + 8 + 16 * half;
      const lowX = Aim.cellX(x, y, turn);
      const lowY = Aim.cellY(x, y, turn);
      const highX = Aim.cellX(x, y, turn + 8);
      const highY = Aim.cellY(x, y, turn + 8);
      const place = (2 * yaw + half) * count + leafOrder;
      v128.store(
        Job.subnodePoints(job) + 4 * place,
        Aim.subnode(middle, i32x4.min_s(lowX, highX), i32x4.min_s(lowY, highY)),
      );
      const low = Aim.leaf(middle, lowX, lowY, z);
      const high = Aim.leaf(middle, highX, highY, z);
      v128.store(Job.leafPoints(job) + 8 * place, v128.shuffle<u32>(low, high, 0, 4, 1, 5));
      v128.store(Job.leafPoints(job) + 8 * place, v128.shuffle<u32>(low, high, 2, 6, 3, 7), 16);
    }
  }
}
