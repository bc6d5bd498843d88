/**
 * Replaces the points in each square of `side` by their centroid, keeping the order of first appearance, and returns
 * how many are left. Points are x, y, z floats, rewritten in place; z is ignored. `slots` has room for 8 bytes times
 * the power of two from twice the count. Points further than `limit` along an axis, or not finite, are dropped.
 */
export function thin(points: usize, count: i32, side: f32, limit: f32, slots: usize): i32 {
  const shift = clz(2 * max(count, 1) - 1);
  const mask = (<u32>-1) >>> shift;
  memory.fill(slots, 0, 8 * (mask + 1));
  const perSide: f32 = 1 / side;
  let end = points;
  for (let at = points; at < points + 12 * count; at += 12) {
    const x = load<f32>(at);
    const y = load<f32>(at, 4);
    if (!(abs(x) < limit && abs(y) < limit)) continue;
    const key = ((<i32>floor<f32>(x * perSide)) << 16) + <i32>floor<f32>(y * perSide);
    let slot = (<u32>key * 0x9e3779b1) >>> shift;
    while (load<u32>(slots + 8 * slot, 4) && load<i32>(slots + 8 * slot) !== key) slot = (slot + 1) & mask;
    const kept = load<usize>(slots + 8 * slot, 4);
    if (kept) {
      const members = load<f32>(kept, 8) + 1;
      store<f32>(kept, load<f32>(kept) + (x - load<f32>(kept)) / members);
      store<f32>(kept, load<f32>(kept, 4) + (y - load<f32>(kept, 4)) / members, 4);
      store<f32>(kept, members, 8);
    } else {
      store<i32>(slots + 8 * slot, key);
      store<usize>(slots + 8 * slot, end, 4);
      store<f32>(end, x);
      store<f32>(end, y, 4);
      store<f32>(end, 1, 8);
      end += 12;
    }
  }
  return <i32>(end - points) / 12;
}

/**
 * Writes these to `xs` and `ys`, about an origin and scaled. The order is bit-reversed, so any leading part is an even sample.
 */
export function spreadOut(
  points: usize,
  count: i32,
  originX: f32,
  originY: f32,
  scale: f32,
  xs: usize,
  ys: usize,
): void {
  // The last vector's spare lanes lie outside any field.
  for (let spare = count; spare & 3; spare++) store<f32>(xs + 4 * spare, 1e9);
  const top = 1 << (31 - clz(max(count - 1, 1)));
  for (let written = 0, index = 0; written < count;) {
    if (index < count) {
      store<f32>(xs + 4 * written, (load<f32>(points + 12 * index) - originX) * scale);
      store<f32>(ys + 4 * written++, (load<f32>(points + 12 * index, 4) - originY) * scale);
    }
    let bit = top;
    for (; index & bit; bit >>= 1) index ^= bit;
    index |= bit;
  }
}

/** How far a point may lie from the chord between its neighbours, as a share of that chord, on a line. */
const LINE_BEND: f32 = 0.15;

function writeNormal(a: usize, middle: usize, b: usize, out: usize): bool {
  const x = load<f32>(b) - load<f32>(a);
  const y = load<f32>(b, 4) - load<f32>(a, 4);
  const towardsX = load<f32>(middle) - load<f32>(a);
  const towardsY = load<f32>(middle, 4) - load<f32>(a, 4);
  const squared = x * x + y * y;
  // Across a gap to another thing, the point lies at one end of the chord.
  const along = x * towardsX + y * towardsY;
  if (!(abs(x * towardsY - y * towardsX) < LINE_BEND * squared && abs(along - squared / 2) < 0.3 * squared))
    return false;
  store<f32>(out, -y / sqrt(squared));
  store<f32>(out, x / sqrt(squared), 4);
  return true;
}

/** For points in beam order, writes as many normals in the same form: of the line that each lies on or ends, or 0. */
export function findNormals(points: usize, count: i32, normals: usize): void {
  for (let i = 0; i < count; i++) {
    const at = points + 12 * i;
    const out = normals + 12 * i;
    store<u64>(out, 0);
    if (i > 1 && i < count - 2 && writeNormal(at - 24, at, at + 24, out)) continue;
    if (i > 0 && i < count - 1 && writeNormal(at - 12, at, at + 12, out)) continue;
    if (i > 1 && writeNormal(at - 24, at - 12, at, out)) continue;
    if (i < count - 2) writeNormal(at, at + 12, at + 24, out);
  }
}
