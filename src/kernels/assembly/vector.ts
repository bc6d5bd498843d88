/** Three floats in the first lanes. The last lane is ignored. */
export class Vector {
  @inline static dot(a: v128, b: v128): f32 {
    const product = f32x4.mul(a, b);
    return f32x4.extract_lane(product, 0) + f32x4.extract_lane(product, 1) + f32x4.extract_lane(product, 2);
  }
  @inline static scale(a: v128, factor: f32): v128 {
    return f32x4.mul(a, f32x4.splat(factor));
  }
  @inline static plusProduct(sum: v128, a: v128, b: v128): v128 {
    return f32x4.add(sum, f32x4.mul(a, b));
  }
  @inline static x(a: v128): v128 {
    return v128.shuffle<f32>(a, a, 0, 0, 0, 0);
  }
  @inline static y(a: v128): v128 {
    return v128.shuffle<f32>(a, a, 1, 1, 1, 1);
  }
  @inline static z(a: v128): v128 {
    return v128.shuffle<f32>(a, a, 2, 2, 2, 2);
  }
  @inline static rolled(a: v128): v128 {
    return v128.shuffle<f32>(a, a, 1, 2, 0, 3);
  }
  @inline static cross(a: v128, b: v128): v128 {
    return Vector.rolled(f32x4.sub(f32x4.mul(a, Vector.rolled(b)), f32x4.mul(Vector.rolled(a), b)));
  }
  /** A matrix, given by its columns, times `v`. */
  @inline static combine(x: v128, y: v128, z: v128, v: v128): v128 {
    return f32x4.add(f32x4.add(f32x4.mul(x, Vector.x(v)), f32x4.mul(y, Vector.y(v))), f32x4.mul(z, Vector.z(v)));
  }
  /** `pose` holds the three columns of a rotation and then a translation. */
  @inline static rotate(pose: usize, v: v128): v128 {
    return Vector.combine(v128.load(pose), v128.load(pose, 16), v128.load(pose, 32), v);
  }
  /** Four products at once, of vectors that are given by their parts. */
  @inline static dotFour(x: v128, y: v128, z: v128, u: v128, v: v128, w: v128): v128 {
    return Vector.plusProduct(Vector.plusProduct(f32x4.mul(x, u), y, v), z, w);
  }
  /** Of all four lanes. */
  @inline static sum(a: v128): f32 {
    return f32x4.extract_lane(a, 0) + f32x4.extract_lane(a, 1) + f32x4.extract_lane(a, 2) + f32x4.extract_lane(a, 3);
  }
  @inline static storeThree(address: usize, x: v128, y: v128, z: v128): void {
    v128.store(address, x);
    v128.store(address, y, 16);
    v128.store(address, z, 32);
  }
}

/** Sums of 1, v and v vᵀ in 64 bytes. The count is the last lane of the first vector. */
export class Moments {
  @inline static add(moments: usize, v: v128): void {
    v128.store(moments, f32x4.add(v128.load(moments), f32x4.replace_lane(v, 3, 1)));
    v128.store(moments, f32x4.add(v128.load(moments, 16), f32x4.mul(v, Vector.x(v))), 16);
    v128.store(moments, f32x4.add(v128.load(moments, 32), f32x4.mul(v, Vector.y(v))), 32);
    v128.store(moments, f32x4.add(v128.load(moments, 48), f32x4.mul(v, Vector.z(v))), 48);
  }
  @inline static count(moments: usize): f32 {
    return load<f32>(moments, 12);
  }
  @inline static mean(moments: usize): v128 {
    return Vector.scale(v128.load(moments), 1 / Moments.count(moments));
  }
}

/**
 * The direction of least spread. `variances` gets the three principal variances, ascending, as shares of their sum.
 * The adjugate's largest eigenvector is that direction, and squaring it finds it without trigonometry.
 */
export function flattestDirection(moments: usize, variances: usize): v128 {
  const mean = Moments.mean(moments);
  const sum = v128.load(moments);
  let x = f32x4.sub(v128.load(moments, 16), f32x4.mul(sum, Vector.x(mean)));
  let y = f32x4.sub(v128.load(moments, 32), f32x4.mul(sum, Vector.y(mean)));
  let z = f32x4.sub(v128.load(moments, 48), f32x4.mul(sum, Vector.z(mean)));
  const perSpread: f32 = 1 / max<f32>(trace(x, y, z), 1e-12);
  const floor: f32 = 1e-4;
  x = f32x4.add(Vector.scale(x, perSpread), f32x4(floor, 0, 0, 0));
  y = f32x4.add(Vector.scale(y, perSpread), f32x4(0, floor, 0, 0));
  z = f32x4.add(Vector.scale(z, perSpread), f32x4(0, 0, floor, 0));

  let a = Vector.cross(y, z);
  let b = Vector.cross(z, x);
  let c = Vector.cross(x, y);
  const pairProducts = trace(a, b, c);
  for (let i = 0; i < 4; i++) {
    const size = trace(a, b, c);
    const nextA = Vector.scale(Vector.combine(a, b, c, a), 1 / (size * size));
    const nextB = Vector.scale(Vector.combine(a, b, c, b), 1 / (size * size));
    c = Vector.scale(Vector.combine(a, b, c, c), 1 / (size * size));
    a = nextA;
    b = nextB;
  }
  let normal = Vector.dot(a, a) > Vector.dot(b, b) ? a : b;
  if (Vector.dot(c, c) > Vector.dot(normal, normal)) normal = c;
  normal = Vector.scale(normal, 1 / sqrt(Vector.dot(normal, normal)));

  const least = Vector.dot(normal, Vector.combine(x, y, z, normal));
  const half = (trace(x, y, z) - least) / 2;
  const apart = sqrt(max<f32>(0, half * half - (pairProducts - 2 * half * least)));
  v128.store(variances, f32x4(least, half - apart, half + apart, 0));
  return normal;
}

function trace(x: v128, y: v128, z: v128): f32 {
  return f32x4.extract_lane(x, 0) + f32x4.extract_lane(y, 1) + f32x4.extract_lane(z, 2);
}
