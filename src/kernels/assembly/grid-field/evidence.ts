// What the end of each placed beam says of the pose.
import { Vector } from '../vector';
import { FREE, OBSTACLE } from '../grid-layout';
import {
  ALONG_X,
  ALONG_Y,
  ARM_X,
  ARM_Y,
  CELL,
  classes,
  CONTACT,
  FACING_ERROR,
  facings,
  grain,
  Lanes,
  MAX_POINTS,
  MET,
  NORMAL_XX,
  NORMAL_XY,
  normals,
  ownNormals,
  reachSquared,
  SOLID,
  SQUARED,
  tensors,
  WALL,
  width,
  work,
} from './field';
import { placed, sensorCosine, sensorSine } from './placing';

/** A point on the far face of a wall keeps this share of its closeness. */
const BURIED_CREDIT: f32 = 0.5;

/**
 * For a point on the far face of a wall at least three cells thick, how far along the normal the near face is; else 0.
 * Tracing the beam deals with walls over five grains thick.
 */
function burialOf(point: usize, normalX: f32, normalY: f32): f32 {
  const towards: f32 = normalX * load<f32>(point, ALONG_X) + normalY * load<f32>(point, ALONG_Y) > 0 ? -grain : grain;
  const cell = classes + load<i32>(point, CELL);
  if (isObstacle(cell, normalX, normalY, -towards)) return 0;
  let depth: f32 = 0;
  for (let grains: f32 = 2; grains <= 5; grains++) {
    if (isObstacle(cell, normalX, normalY, grains * towards)) depth = grains * towards;
  }
  return depth;
}

function isObstacle(cell: usize, normalX: f32, normalY: f32, distance: f32): bool {
  return (
    (load<u8>(cell + <i32>nearest(normalY * distance) * width + <i32>nearest(normalX * distance)) & OBSTACLE) !== 0
  );
}

/**
 * Call after `traceBeams`. Writes floats: the counts on a surface and unmapped; the summed closeness, which falls
 * from 1 on a surface to 0 just past `tolerance`; and the count on the far faces of walls, with the x and y of their
 * summed ways back and the xx, xy and yy of their summed n nᵀ.
 */
export function gatherEvidence(tolerance: f32, out: usize): void {
  const falloff: f32 = 0.8 / (tolerance * tolerance);
  let onSurface = 0;
  let unmapped = 0;
  let buried = 0;
  let summed: f32 = 0;
  let backX: f32 = 0;
  let backY: f32 = 0;
  let backTensor = f32x4.splat(0);
  for (let i = 0; i < 4 * placed; i += 16) v128.store(work + i, f32x4.splat(0), CONTACT);
  for (let point = work, end = work + 4 * placed; point < end; point += 4) {
    const met = load<i32>(point, MET);
    if (met === SOLID) {
      unmapped++;
      continue;
    }
    const squared = max<f32>(0, load<f32>(point, SQUARED));
    const kind = load<u8>(classes + load<i32>(point, CELL));
    let closeness = max<f32>(0, 1 - falloff * squared);
    if (squared <= tolerance * tolerance) {
      // Returns come from all through a thick, noisy wall.
      closeness = select<f32>(1, closeness, kind & OBSTACLE);
      const facing = <i32>load<u8>(facings + load<i32>(point, CELL));
      const normalX = load<f32>(normals + 8 * facing);
      const normalY = load<f32>(normals + 8 * facing, 4);
      const burial = facing ? burialOf(point, normalX, normalY) : 0;
      if (burial) {
        closeness *= BURIED_CREDIT;
        buried++;
        backX += burial * normalX;
        backY += burial * normalY;
        backTensor = f32x4.add(backTensor, v128.load(tensors + 16 * facing));
      }
      store<f32>(point, closeness, CONTACT);
      store<f32>(point, load<f32>(tensors + 16 * facing), NORMAL_XX);
      store<f32>(point, load<f32>(tensors + 16 * facing, 4), NORMAL_XY);
      onSurface++;
    } else if (!(kind & FREE) && met !== WALL && squared > <f32>(reachSquared - 1)) unmapped++;
    summed += closeness;
  }
  v128.store(out, f32x4(<f32>onSurface, <f32>unmapped, summed, <f32>buried));
  store<f32>(out, backX, 16);
  store<f32>(out, backY, 20);
  v128.store(out, backTensor, 24);
}

/**
 * The sum over contacts of (n · u)², where u is how a shift and turn of the pose moves the contact. What an error in
 * the normal could explain is taken off each, so sliding along a jagged wall has no support at all. Nor has sliding past the end
 * of a mapped wall, since the scan's own surface has to face the motion too.
 */
export function supportOf(shiftX: f32, shiftY: f32, turn: f32): f32 {
  const noise = f32x4.splat(FACING_ERROR * FACING_ERROR);
  const c = f32x4.splat(sensorCosine);
  const s = f32x4.splat(sensorSine);
  const none = f32x4.splat(0);
  let support = none;
  for (let i = 0; i < 4 * placed; i += 16) {
    const at = work + i;
    const moveX = f32x4.sub(f32x4.splat(shiftX), f32x4.mul(f32x4.splat(turn), v128.load(at, ARM_Y)));
    const moveY = f32x4.add(f32x4.splat(shiftY), f32x4.mul(f32x4.splat(turn), v128.load(at, ARM_X)));
    const xx = v128.load(at, NORMAL_XX);
    const xy = v128.load(at, NORMAL_XY);
    const yy = f32x4.sub(f32x4.splat(1), xx);
    const mapped = Lanes.dot(Lanes.dot(xx, moveX, xy, moveY), moveX, Lanes.dot(xy, moveX, yy, moveY), moveY);
    const ownX = v128.load(ownNormals + i);
    const ownY = v128.load(ownNormals + i, 4 * MAX_POINTS);
    const own = Lanes.dot(Lanes.cross(c, ownX, s, ownY), moveX, Lanes.dot(s, ownX, c, ownY), moveY);
    const hasOwn = v128.or(f32x4.ne(ownX, none), f32x4.ne(ownY, none));
    const facing = v128.bitselect(f32x4.min(mapped, f32x4.mul(own, own)), mapped, hasOwn);
    const beyondNoise = f32x4.max(none, f32x4.sub(facing, f32x4.mul(noise, Lanes.dot(moveX, moveX, moveY, moveY))));
    const contact = v128.load(at, CONTACT);
    support = f32x4.add(support, v128.and(f32x4.mul(contact, beyondNoise), f32x4.gt(contact, none)));
  }
  return Vector.sum(support) / (1 - FACING_ERROR * FACING_ERROR);
}
