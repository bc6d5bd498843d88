// Keeps what passes in front of a scene from outvoting it. Points are x, y, z floats in beam order, rewritten in place
// without their z; `sensor` is the address of the beams' origin. Each function returns how many points are left.

function squaredGap(a: usize, b: usize): f32 {
  const dx = load<f32>(a) - load<f32>(b);
  const dy = load<f32>(a, 4) - load<f32>(b, 4);
  return dx * dx + dy * dy;
}

function copyPoint(to: usize, from: usize): usize {
  store<u64>(to, load<u64>(from));
  return to + 12;
}

/**
 * Leaves two points of each thing that is narrower than `width` and stands in front of what is seen on both sides of
 * it. A step over `gap` parts two things.
 */
export function thinForeground(points: usize, count: i32, sensor: usize, gap: f32, width: f32): i32 {
  const end = points + 12 * count;
  let kept = points;
  let rangeBefore = <f32>Infinity;
  for (let first = points; first < end;) {
    let last = first;
    while (last + 12 < end && squaredGap(last, last + 12) < gap * gap) last += 12;
    const steps = <i32>(last - first) / 12;
    const lastRange = squaredGap(last, sensor);
    const inFront =
      rangeBefore > squaredGap(first, sensor) && (last + 12 === end || squaredGap(last + 12, sensor) > lastRange);
    // The middle tells a narrow thing from a room seen all round.
    const narrow = max(squaredGap(first, last), squaredGap(first, first + 12 * (steps >> 1))) < width * width;
    if (steps > 1 && inFront && narrow) {
      kept = copyPoint(copyPoint(kept, first + 12 * (steps >> 2)), last - 12 * (steps >> 2));
    } else for (let at = first; at <= last; at += 12) kept = copyPoint(kept, at);
    rangeBefore = lastRange;
    first = last + 12;
  }
  return <i32>(kept - points) / 12;
}

function isSpeck(at: usize, first: usize, end: usize, sensor: usize, gap: f32, reach: f32): bool {
  const range = squaredGap(at, sensor);
  if (range > reach * reach || at < first + 24 || at + 24 >= end) return false;
  // Two beams to each side, since the next may have met a droplet too.
  for (let side = -12; side <= 12; side += 24) {
    if (min(squaredGap(at, at + side), squaredGap(at, at + 2 * side)) < gap * gap) return false;
    if (max(squaredGap(at + side, sensor), squaredGap(at + 2 * side, sensor)) < range) return false;
  }
  return true;
}

/** Returns from one surface lie this share of their range apart, where beams are few or graze it. */
const SURFACE_GAP_PER_RANGE: f32 = 0.05;

/** Whether two of the three returns to each side lie beside this one. */
function hasCompany(at: usize, first: usize, end: usize, sensor: usize, gap: f32): bool {
  const within = gap * gap + SURFACE_GAP_PER_RANGE * SURFACE_GAP_PER_RANGE * squaredGap(at, sensor);
  let beside = 0;
  for (let other = max(first, at - 36); other < min(end, at + 48); other += 12)
    beside += <i32>(squaredGap(at, other) < within);
  return beside > 2;
}

/**
 * Up to `limit` returns within `reach` that stand alone in front of their neighbours are thin things, and stay. More
 * may be weather, and then all go that are not part of a surface. Where little else is seen, a sample of them stays.
 */
export function thinSpecks(points: usize, count: i32, sensor: usize, gap: f32, reach: f32, limit: i32): i32 {
  const end = points + 12 * count;
  let specks = 0;
  for (let at = points; at < end; at += 12) specks += <i32>isSpeck(at, points, end, sensor, gap, reach);
  if (specks <= limit) return count;
  let lone = 0;
  for (let at = points; at < end; at += 12) {
    const isLone = <i32>!hasCompany(at, points, end, sensor, gap);
    store<i32>(at, isLone, 8);
    lone += isLone;
  }
  const sample = count - lone < 4 * limit ? limit : 0;
  let kept = points;
  for (let at = points, owed = 0; at < end; at += 12) {
    if (load<i32>(at, 8)) {
      owed += sample;
      if (owed < lone) continue;
      owed -= lone;
    }
    kept = copyPoint(kept, at);
  }
  return <i32>(kept - points) / 12;
}
