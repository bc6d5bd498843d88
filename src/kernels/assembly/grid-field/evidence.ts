// What each beam says of a pose.
import { FREE, OBSTACLE } from '../grid-layout';
import { Bicubic, cellAt, classes, nearness, normals, reachSquared, tensors, facings } from './field';

/** The sine of the error in a wall's normal that its steps and noise can cause. */
const FACING_ERROR: f32 = 0.25;
/** Half the least width of a wall, as a share of the field's reach. Narrower things come and go, or let beams by. */
const HALF_WALL_REACHES: f32 = 0.6;

/** Whether there is a surface at both ends of a span about a point. */
function wallSpans(x: f32, y: f32, halfX: f32, halfY: f32): bool {
  const ahead = load<u8>(nearness + cellAt(x + halfX, y + halfY));
  return min<i32>(ahead, load<u8>(nearness + cellAt(x - halfX, y - halfY))) >= reachSquared - 1;
}

/**
 * Whether a beam passes through a wall, from clearly in front to clearly behind. Grazing one, clipping its end or
 * passing a post doesn't count. Lengths within `slack` of a wall are not clear.
 */
function crossesWall(x: f32, y: f32, armX: f32, armY: f32, slack: f32): bool {
  const range = sqrt<f32>(armX * armX + armY * armY);
  const alongX = armX / range;
  const alongY = armY / range;
  const side = (sqrt<f32>(<f32>reachSquared) * HALF_WALL_REACHES) / 2;
  for (let travelled = slack; travelled < range - slack;) {
    const atX = x + alongX * travelled;
    const atY = y + alongY * travelled;
    // No surface lies within the field's reach of its edge.
    const inside = Bicubic.covers(atX, atY);
    const cell = cellAt(atX, atY);
    const squared = inside ? reachSquared - load<u8>(nearness + cell) : reachSquared;
    if (squared <= 1) {
      const facing = load<u8>(facings + cell);
      const normalX = facing ? load<f32>(normals + 8 * facing) : alongX;
      const normalY = facing ? load<f32>(normals + 8 * facing, 4) : alongY;
      const steepness = abs(normalX * alongX + normalY * alongY) - FACING_ERROR;
      if (
        steepness * min(travelled, range - travelled) > slack &&
        wallSpans(atX, atY, -side * normalY, side * normalX) &&
        wallSpans(atX, atY, -2 * side * normalY, 2 * side * normalX)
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
 * Writes four floats to `out`: the counts on a surface, through one and unmapped, and the summed closeness, which falls
 * from 1 on a surface to 0 just past `tolerance`. Each point on a surface goes to `contacts` as its arm's x and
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
      const squared = f32x4.extract_lane(Bicubic.sample(x + armX, y + armY), 0);
      const cell = cellAt(x + armX, y + armY);
      const kind = load<u8>(classes + cell);
      const touches = squared <= tolerance * tolerance;
      // Returns come from all through a thick, noisy wall.
      const closeness: f32 =
        touches && kind & OBSTACLE ? 1 : max<f32>(0, 1 - max<f32>(0, squared) / (1.25 * tolerance * tolerance));
      summed += closeness;
      if (touches) v128.store(contacts + 16 * onSurface++, f32x4(armX, armY, closeness, <f32>load<u8>(facings + cell)));
      else if (!(kind & FREE)) unmapped++;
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
