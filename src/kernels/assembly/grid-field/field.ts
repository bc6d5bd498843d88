// The field and the scan that the other functions work on. Per-point arrays hold 4 bytes a point.

export const MAX_POINTS: i32 = 256;
const COLUMN: usize = 4 * MAX_POINTS;

// Where each array starts in the work area.
/** From the sensor to each point, along the field's axes. */
export const ARM_X: usize = 0;
export const ARM_Y: usize = COLUMN;
/** The squared distance to the nearest surface, and its slopes. */
export const SQUARED: usize = 2 * COLUMN;
export const SLOPE_X: usize = 3 * COLUMN;
export const SLOPE_Y: usize = 4 * COLUMN;
/** The index of the point's cell. */
export const CELL: usize = 5 * COLUMN;
/** What the beam meets on its way: nothing, a WALL or a SOLID. */
export const MET: usize = 6 * COLUMN;
/** How firmly the point lies on a surface, from 0 to 1. */
export const CONTACT: usize = 7 * COLUMN;
/** For a contact, the xx and xy of its surface's n nᵀ. */
export const NORMAL_XX: usize = 8 * COLUMN;
export const NORMAL_XY: usize = 9 * COLUMN;
/** The beams' directions. */
export const ALONG_X: usize = 10 * COLUMN;
export const ALONG_Y: usize = 11 * COLUMN;
/** For each value of nearness, how far a beam may advance without skipping a wall, or 0 if it may have met one. */
export const STRIDES: usize = 12 * COLUMN;
/** A hash set of the patches in which a beam has crossed a wall. */
export const CROSSED: usize = 13 * COLUMN;
export const CROSSED_SLOTS: i32 = 2 * MAX_POINTS;
/** Room for two linearizations. */
export const SUMS: usize = 15 * COLUMN;
/** The beams that are being traced. */
export const BEAMS: usize = 16 * COLUMN;
export const WORK_BYTES: usize = 19 * COLUMN;

/** A wall is met anywhere within a cell of it, so a stride may overshoot a little. */
const OVERSHOOT: f32 = 0.25;
export const TOUCHING_STRIDE: f32 = 1 + OVERSHOOT;

export const WALL: i32 = 1;
export const SOLID: i32 = 2;

/** The sine of the error in a wall's normal that its steps and noise can cause. */
export const FACING_ERROR: f32 = 0.25;

export let classes: usize = 0;
export let nearness: usize = 0;
export let facings: usize = 0;
export let width: i32 = 0;
export let height: i32 = 0;
export let grain: f32 = 1;
/** `nearness` holds this less the squared distance to the nearest surface, or 0. */
export let reachSquared: i32 = 0;

export let xs: usize = 0;
export let ys: usize = 0;
/** Two more pairs of columns, of xs and of ys: where each point's beam starts, and the scan's own normal there or 0. */
export let starts: usize = 0;
export let ownNormals: usize = 0;
/** For each facing, four floats: the xx, xy and yy of n nᵀ, and nothing. */
export let tensors: usize = 0;
/** For each facing, the x and y of its normal. */
export let normals: usize = 0;
export let work: usize = 0;

export function useField(
  classesAt: usize,
  nearnessAt: usize,
  facingsAt: usize,
  columns: i32,
  rows: i32,
  reach: i32,
  grainCells: f32,
): void {
  classes = classesAt;
  nearness = nearnessAt;
  facings = facingsAt;
  width = columns;
  height = rows;
  grain = grainCells;
  reachSquared = reach * reach;
}

/** Call after `useField`. */
export function useScan(
  xsAt: usize,
  ysAt: usize,
  startsAt: usize,
  tensorsAt: usize,
  normalsAt: usize,
  workAt: usize,
): void {
  xs = xsAt;
  ys = ysAt;
  starts = startsAt;
  ownNormals = startsAt + 2 * COLUMN;
  tensors = tensorsAt;
  normals = normalsAt;
  work = workAt;
  for (let near = 0; near < reachSquared - 1; near++)
    store<f32>(work + 4 * near, sqrt<f32>(<f32>(reachSquared - near)) + OVERSHOOT, STRIDES);
}

/** The index of the cell that holds a point of the field. */
export function cellAt(x: f32, y: f32): i32 {
  return <i32>(y + 0.5) * width + <i32>(x + 0.5);
}

/** Arithmetic on four points at a time. */
export class Lanes {
  @inline static dot(a: v128, b: v128, c: v128, d: v128): v128 {
    return f32x4.add(f32x4.mul(a, b), f32x4.mul(c, d));
  }

  /** a b - c d */
  @inline static cross(a: v128, b: v128, c: v128, d: v128): v128 {
    return f32x4.sub(f32x4.mul(a, b), f32x4.mul(c, d));
  }
}
