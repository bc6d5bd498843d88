// What each beam says of a pose.
import { FACINGS, UNKNOWN_TRAIT } from '../grid-layout';
import { Bicubic, cellAt, nearness, normals, reachSquared, tensors, traits } from './field';

/** The sine of the error in a wall's normal that its steps and noise can cause. */
const FACING_ERROR: f32 = 0.25;

function touchesSurface(x: f32, y: f32): bool {
  return <i32>load<u8>(nearness + cellAt(x, y)) >= reachSquared - 1;
}

/**
 * Whether a beam passes through a wall, from clearly in front to clearly behind. Grazing one, clipping its end or
 * passing a post doesn't count. Lengths within `slack` of a wall are not clear.
 */
function crossesWall(x: f32, y: f32, armX: f32, armY: f32, slack: f32): bool {
  const range = sqrt<f32>(armX * armX + armY * armY);
  const alongX = armX / range;
  const alongY = armY / range;
  const side = max<f32>(2, slack / 2);
  for (let travelled = slack; travelled < range - slack;) {
    const atX = x + alongX * travelled;
    const atY = y + alongY * travelled;
    // No surface lies within the field's reach of its edge.
    const inside = Bicubic.covers(atX, atY);
    const cell = cellAt(atX, atY);
    const squared = inside ? reachSquared - load<u8>(nearness + cell) : reachSquared;
    if (squared <= 1) {
      const facing = load<u8>(traits + cell) & FACINGS;
      const normalX = facing ? load<f32>(normals + 8 * facing) : alongX;
      const normalY = facing ? load<f32>(normals + 8 * facing, 4) : alongY;
      const steepness = abs(normalX * alongX + normalY * alongY) - FACING_ERROR;
      if (
        steepness * min(travelled, range - travelled) > slack &&
        touchesSurface(atX - side * normalY, atY + side * normalX) &&
        touchesSurface(atX + side * normalY, atY - side * normalX)
      ) {
        return true;
      }
    }
    travelled += max<f32>(1, sqrt<f32>(<f32>squared) - 0.5);
  }
  return false;
}

export function countThrough(pairs: usize, count: i32, x: f32, y: f32, cosine: f32, sine: f32, slack: f32): i32 {
  let through = 0;
  for (let at = pairs; at < pairs + 8 * count; at += 8) {
    const armX = cosine * load<f32>(at) - sine * load<f32>(at, 4);
    const armY = sine * load<f32>(at) + cosine * load<f32>(at, 4);
    if (crossesWall(x, y, armX, armY, slack)) through++;
  }
  return through;
}

/**
 * Writes four floats to `out`: the counts on a surface, through one and unmapped, and the summed closeness, which is 1
 * within half of `tolerance` and 0 from one and a half. Each point on a surface goes to `contacts` as its arm's x and
 * y, its closeness and its facing.
 */
export function gatherEvidence(
  pairs: usize,
  count: i32,
  x: f32,
  y: f32,
  cosine: f32,
  sine: f32,
  tolerance: f32,
  slack: f32,
  contacts: usize,
  out: usize,
): void {
  let onSurface = 0;
  let through = 0;
  let unmapped = 0;
  let summed: f32 = 0;
  for (let at = pairs; at < pairs + 8 * count; at += 8) {
    const armX = cosine * load<f32>(at) - sine * load<f32>(at, 4);
    const armY = sine * load<f32>(at) + cosine * load<f32>(at, 4);
    if (crossesWall(x, y, armX, armY, slack)) through++;
    else if (!Bicubic.covers(x + armX, y + armY)) unmapped++;
    else {
      const distance = sqrt<f32>(max<f32>(0, f32x4.extract_lane(Bicubic.sample(x + armX, y + armY), 0)));
      const closeness = min<f32>(1, max<f32>(0, 1.5 - distance / tolerance));
      const trait = <i32>load<u8>(traits + cellAt(x + armX, y + armY));
      summed += closeness;
      if (distance <= tolerance) {
        v128.store(contacts + 16 * onSurface++, f32x4(armX, armY, closeness, <f32>(trait & FACINGS)));
      } else if (trait & UNKNOWN_TRAIT) unmapped++;
    }
  }
  v128.store(out, f32x4(<f32>onSurface, <f32>through, <f32>unmapped, summed));
}

/**
 * The sum over contacts of (n · u)², where u is how a shift and turn of the pose moves the contact. What an error in
 * the normal could explain is taken off each, so sliding along a jagged wall has no support at all.
 */
export function supportOf(contacts: usize, count: i32, shiftX: f32, shiftY: f32, turn: f32): f32 {
  const noise = FACING_ERROR * FACING_ERROR;
  let support: f32 = 0;
  for (let at = contacts; at < contacts + 16 * count; at += 16) {
    const moveX = shiftX - turn * load<f32>(at, 4);
    const moveY = shiftY + turn * load<f32>(at);
    const tensor = tensors + 16 * <i32>load<f32>(at, 12);
    const xx = (load<f32>(tensor) - noise) * moveX * moveX;
    const yy = (load<f32>(tensor, 8) - noise) * moveY * moveY;
    support += load<f32>(at, 8) * max<f32>(0, xx + 2 * load<f32>(tensor, 4) * moveX * moveY + yy);
  }
  return support / (1 - noise);
}
