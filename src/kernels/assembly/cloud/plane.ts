import { Vector } from '../vector';
import { Brick, Table, Voxel } from './voxels';

/** The neighbourhood is a plane, and not foliage, a pole or an edge. */
export const FLAT: u32 = 1 << 30;
/** The voxel holds map points itself. */
export const OCCUPIED: u32 = 1 << 31;
const STEPS_PER_VOXEL: f32 = 96;
/** The farthest that a plane can be. */
const MAX_VOXELS: f32 = 2.65;

/** A plane in 32 bits: 7 for each part of its normal, 9 for a signed distance in voxels, and two flags. 0 is none. */
export class Plane {
  @inline static pack(normal: v128, voxels: f32): u32 {
    const parts = v128.and(i32x4.trunc_sat_f32x4_s(f32x4.nearest(Vector.scale(normal, 63))), i32x4.splat(127));
    const steps = nearest(max<f32>(-255, min<f32>(255, voxels * STEPS_PER_VOXEL))) as i32;
    const direction =
      i32x4.extract_lane(parts, 0) | (i32x4.extract_lane(parts, 1) << 7) | (i32x4.extract_lane(parts, 2) << 14);
    return direction | ((steps & 511) << 21);
  }
  @inline static normal(plane: u32): v128 {
    const parts = i32x4.shr_s(i32x4.mul(i32x4.splat(plane), i32x4(1 << 25, 1 << 18, 1 << 11, 0)), 25);
    return Vector.scale(f32x4.convert_i32x4_s(parts), 1.0 / 63);
  }
  @inline static voxels(plane: u32): f32 {
    return ((((plane as i32) << 2) >> 23) as f32) * (1 / STEPS_PER_VOXEL);
  }
  @inline static voxelsOfFour(planes: v128): v128 {
    return Vector.scale(f32x4.convert_i32x4_s(i32x4.shr_s(i32x4.shl(planes, 2), 23)), 1 / STEPS_PER_VOXEL);
  }
  @inline static areFlat(planes: v128): v128 {
    return i32x4.shr_s(i32x4.shl(planes, 1), 31);
  }
}

/** A truncated distance field: each voxel near a surface has that surface's plane, measured from the voxel's centre. */
export class Field {
  @inline static inVoxels(field: usize, point: v128): v128 {
    return Vector.scale(point, Table.perMetre(field));
  }
  @inline static plane(field: usize, point: v128): u32 {
    const cells = Voxel.cells(f32x4.floor(Field.inVoxels(field, point)));
    const number = Table.number(field, Voxel.key(cells));
    return Brick.valueIn(Table.brick(field, 0), number, Voxel.index(cells), Table.values(field));
  }
  /** The signed distance from the plane that the field has at `point`. */
  @inline static metres(field: usize, plane: u32, point: v128): f32 {
    const scaled = Field.inVoxels(field, point);
    const fromCentre = f32x4.sub(f32x4.sub(scaled, f32x4.floor(scaled)), f32x4.splat(0.5));
    return (Plane.voxels(plane) + Vector.dot(Plane.normal(plane), fromCentre)) * Table.metres(field);
  }
  /** A flat plane of the field as a voxel of size `metres` at `centre` would hold it, or 0. */
  static finerPlane(field: usize, centre: v128, metres: f32): u32 {
    const plane = Field.plane(field, centre);
    if (!(plane & FLAT)) return 0;
    const voxels = Field.metres(field, plane, centre) / metres;
    return abs(voxels) < MAX_VOXELS ? Plane.pack(Plane.normal(plane), voxels) | FLAT : 0;
  }
}
