export let classes: usize = 0;
export let nearness: usize = 0;
export let facings: usize = 0;
export let width: i32 = 0;
export let height: i32 = 0;
/** `nearness` holds this less the squared distance to the nearest surface, or 0. */
export let reachSquared: i32 = 0;
/** For each facing, four floats: the xx, xy and yy of n nᵀ, and nothing. */
export let tensors: usize = 0;
/** For each facing, the x and y of its normal. */
export let normals: usize = 0;

export function useField(
  classesAt: usize,
  nearnessAt: usize,
  facingsAt: usize,
  columns: i32,
  rows: i32,
  reach: i32,
  tensorsAt: usize,
  normalsAt: usize,
): void {
  classes = classesAt;
  nearness = nearnessAt;
  facings = facingsAt;
  width = columns;
  height = rows;
  reachSquared = reach * reach;
  tensors = tensorsAt;
  normals = normalsAt;
}

/** The squared distance to the nearest surface between cells, by Catmull-Rom splines, which are exact for a straight wall. */
export class Bicubic {
  /** Whether the 4 x 4 cells round a point are all in the field. */
  @inline static covers(x: f32, y: f32): bool {
    return x >= 1 && y >= 1 && x < <f32>(width - 2) && y < <f32>(height - 2);
  }

  /** The value, its slopes along x and y, and nothing. */
  @inline static sample(x: f32, y: f32): v128 {
    const left = floor<f32>(x);
    const bottom = floor<f32>(y);
    const at = nearness + (<i32>bottom - 1) * width + <i32>left - 1;
    const row0 = Bicubic.row(at);
    const row1 = Bicubic.row(at + width);
    const row2 = Bicubic.row(at + 2 * width);
    const row3 = Bicubic.row(at + 3 * width);
    const u = f32x4.splat(x - left);
    const v = f32x4.splat(y - bottom);
    const columns = Bicubic.blend(row0, row1, row2, row3, Bicubic.weights(v));
    const columnSlopes = Bicubic.blend(row0, row1, row2, row3, Bicubic.slopes(v));
    const across = Bicubic.weights(u);
    const value = f32x4.mul(columns, across);
    const slopeX = f32x4.mul(columns, Bicubic.slopes(u));
    const slopeY = f32x4.mul(columnSlopes, across);
    const sums = Bicubic.addPairs(Bicubic.addPairs(value, slopeX), Bicubic.addPairs(slopeY, f32x4.splat(0)));
    return f32x4.sub(f32x4.replace_lane(f32x4.splat(0), 0, <f32>reachSquared), sums);
  }

  @inline static row(at: usize): v128 {
    return f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_u(v128.load8x8_u(at)));
  }

  @inline static weights(t: v128): v128 {
    const square = f32x4.add(f32x4.mul(f32x4(-0.5, 1.5, -1.5, 0.5), t), f32x4(1, -2.5, 2, -0.5));
    const linear = f32x4.add(f32x4.mul(square, t), f32x4(-0.5, 0, 0.5, 0));
    return f32x4.add(f32x4.mul(linear, t), f32x4(0, 1, 0, 0));
  }

  @inline static slopes(t: v128): v128 {
    const linear = f32x4.add(f32x4.mul(f32x4(-1.5, 4.5, -4.5, 1.5), t), f32x4(2, -5, 4, -1));
    return f32x4.add(f32x4.mul(linear, t), f32x4(-0.5, 0, 0.5, 0));
  }

  @inline static blend(a: v128, b: v128, c: v128, d: v128, by: v128): v128 {
    const first = f32x4.mul(a, v128.shuffle<f32>(by, by, 0, 0, 0, 0));
    const second = f32x4.mul(b, v128.shuffle<f32>(by, by, 1, 1, 1, 1));
    const third = f32x4.mul(c, v128.shuffle<f32>(by, by, 2, 2, 2, 2));
    const fourth = f32x4.mul(d, v128.shuffle<f32>(by, by, 3, 3, 3, 3));
    return f32x4.add(f32x4.add(first, second), f32x4.add(third, fourth));
  }

  @inline static addPairs(a: v128, b: v128): v128 {
    return f32x4.add(v128.shuffle<f32>(a, b, 0, 2, 4, 6), v128.shuffle<f32>(a, b, 1, 3, 5, 7));
  }
}

/** The index of the cell that holds a point of the field. */
export function cellAt(x: f32, y: f32): i32 {
  return <i32>(y + 0.5) * width + <i32>(x + 0.5);
}
