/** Four points side by side, so that one instruction serves them all. */
export class Lanes {
  /** The floats at `at` and at three more strides. */
  @inline static gather(at: usize, strideBytes: usize): v128 {
    const two = f32x4.replace_lane(v128.load32_splat(at), 1, load<f32>(at + strideBytes));
    const three = f32x4.replace_lane(two, 2, load<f32>(at + 2 * strideBytes));
    return f32x4.replace_lane(three, 3, load<f32>(at + 3 * strideBytes));
  }
  /** Writes a vector into one lane of three rows. */
  @inline static scatter(lane: usize, vector: v128): void {
    store<f32>(lane, f32x4.extract_lane(vector, 0));
    store<f32>(lane, f32x4.extract_lane(vector, 1), 16);
    store<f32>(lane, f32x4.extract_lane(vector, 2), 32);
  }
  @inline static squared(x: v128, y: v128, z: v128): v128 {
    return f32x4.add(f32x4.add(f32x4.mul(x, x), f32x4.mul(y, y)), f32x4.mul(z, z));
  }
}
