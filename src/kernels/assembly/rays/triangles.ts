import { ACTIVE, BODY, DIRECTION, GROUP_BYTES, Lanes, MOMENT, ORIGIN, RANGE, TRIANGLE_BODY } from './layout';

/**
 * Shortens the rays that hit a triangle, in the groups whose bit is set.
 * A ray's side of an edge is their Plücker product, about the packet's first origin. Two triangles compute a shared
 * edge with exactly opposite signs, so no ray slips between them; a tolerance of the rounding closes shared corners.
 */
export function hitTriangle(triangle: usize, packet: usize, groups: i32): void {
  const cx = v128.load32_splat(packet, ORIGIN);
  const cy = v128.load32_splat(packet, ORIGIN + 16);
  const cz = v128.load32_splat(packet, ORIGIN + 32);
  // One edge per lane, from corner a to corner b.
  const ax = f32x4.sub(v128.load(triangle), cx);
  const ay = f32x4.sub(v128.load(triangle, 16), cy);
  const az = f32x4.sub(v128.load(triangle, 32), cz);
  const bx = v128.shuffle<f32>(ax, ax, 1, 2, 0, 3);
  const by = v128.shuffle<f32>(ay, ay, 1, 2, 0, 3);
  const bz = v128.shuffle<f32>(az, az, 1, 2, 0, 3);
  const ex = f32x4.sub(bx, ax);
  const ey = f32x4.sub(by, ay);
  const ez = f32x4.sub(bz, az);
  const sx = f32x4.add(bx, ax);
  const sy = f32x4.add(by, ay);
  const sz = f32x4.add(bz, az);
  const mx = Lanes.minor(sy, sz, ey, ez);
  const my = Lanes.minor(sz, sx, ez, ex);
  const mz = Lanes.minor(sx, sy, ex, ey);
  const edgeSize = f32x4.add(f32x4.add(f32x4.abs(ex), f32x4.abs(ey)), f32x4.abs(ez));
  const distance = f32x4.add(f32x4.add(f32x4.abs(sx), f32x4.abs(sy)), f32x4.abs(sz));
  const slack = f32x4.mul(f32x4.mul(edgeSize, f32x4.add(distance, edgeSize)), f32x4.splat(1.2e-7));

  const nx = v128.load32_splat(triangle, 12);
  const ny = v128.load32_splat(triangle, 28);
  const nz = v128.load32_splat(triangle, 44);
  for (; groups !== 0; groups &= groups - 1) {
    const group = packet + <usize>ctz(groups) * GROUP_BYTES;
    const dx = v128.load(group, DIRECTION);
    const dy = v128.load(group, DIRECTION + 16);
    const dz = v128.load(group, DIRECTION + 32);
    const px = v128.load(group, MOMENT);
    const py = v128.load(group, MOMENT + 16);
    const pz = v128.load(group, MOMENT + 32);
    const facing = Lanes.dot(nx, ny, nz, dx, dy, dz);
    const flip = v128.and(facing, f32x4.splat(-0.0));
    const u = v128.xor(flip, f32x4.add(Edge.first(mx, my, mz, dx, dy, dz), Edge.first(ex, ey, ez, px, py, pz)));
    const v = v128.xor(flip, f32x4.add(Edge.second(mx, my, mz, dx, dy, dz), Edge.second(ex, ey, ez, px, py, pz)));
    const w = v128.xor(flip, f32x4.add(Edge.third(mx, my, mz, dx, dy, dz), Edge.third(ex, ey, ez, px, py, pz)));
    const slackU = v128.shuffle<f32>(slack, slack, 0, 0, 0, 0);
    const slackV = v128.shuffle<f32>(slack, slack, 1, 1, 1, 1);
    const slackW = v128.shuffle<f32>(slack, slack, 2, 2, 2, 2);
    const outside = v128.or(v128.or(f32x4.add(u, slackU), f32x4.add(v, slackV)), f32x4.add(w, slackW));
    let hit = v128.andnot(v128.load(group, ACTIVE), i32x4.shr_s(outside, 31));
    if (!v128.any_true(hit)) continue;

    const height = Lanes.dot(
      nx,
      ny,
      nz,
      f32x4.sub(v128.load32_splat(triangle), v128.load(group, ORIGIN)),
      f32x4.sub(v128.load32_splat(triangle, 16), v128.load(group, ORIGIN + 16)),
      f32x4.sub(v128.load32_splat(triangle, 32), v128.load(group, ORIGIN + 32)),
    );
    const range = f32x4.div(height, facing);
    const nearest = v128.load(group, RANGE);
    // For a ray in the triangle's plane all three products are rounding, and so is the range.
    const crosses = f32x4.gt(f32x4.add(f32x4.add(u, v), w), slackU);
    hit = v128.and(v128.and(hit, crosses), v128.and(f32x4.gt(range, f32x4.splat(0)), f32x4.lt(range, nearest)));
    v128.store(group, v128.bitselect(range, nearest, hit), RANGE);
    v128.store(group, v128.bitselect(v128.load32_splat(triangle, TRIANGLE_BODY), v128.load(group, BODY), hit), BODY);
  }
}

/** The dot product of one lane of x, y, z with four rays' vectors. */
class Edge {
  @inline static first(x: v128, y: v128, z: v128, rx: v128, ry: v128, rz: v128): v128 {
    const ex = v128.shuffle<f32>(x, x, 0, 0, 0, 0);
    return Lanes.dot(ex, v128.shuffle<f32>(y, y, 0, 0, 0, 0), v128.shuffle<f32>(z, z, 0, 0, 0, 0), rx, ry, rz);
  }

  @inline static second(x: v128, y: v128, z: v128, rx: v128, ry: v128, rz: v128): v128 {
    const ex = v128.shuffle<f32>(x, x, 1, 1, 1, 1);
    return Lanes.dot(ex, v128.shuffle<f32>(y, y, 1, 1, 1, 1), v128.shuffle<f32>(z, z, 1, 1, 1, 1), rx, ry, rz);
  }

  @inline static third(x: v128, y: v128, z: v128, rx: v128, ry: v128, rz: v128): v128 {
    const ex = v128.shuffle<f32>(x, x, 2, 2, 2, 2);
    return Lanes.dot(ex, v128.shuffle<f32>(y, y, 2, 2, 2, 2), v128.shuffle<f32>(z, z, 2, 2, 2, 2), rx, ry, rz);
  }
}
