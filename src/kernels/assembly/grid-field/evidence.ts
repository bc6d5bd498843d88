// What the end of each placed beam says of the pose.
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
  MAX_POINTS,
  MET,
  normals,
  ownNormals,
  reachSquared,
  SOLID,
  SQUARED,
  WALL,
  width,
  work,
} from './field';
import { tensorAt } from './linearize';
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
  for (let point = work, end = work + 4 * placed; point < end; point += 4) {
    store<f32>(point, 0, CONTACT);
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
      const facing = load<u8>(facings + load<i32>(point, CELL));
      const normalX = load<f32>(normals + 8 * facing);
      const normalY = load<f32>(normals + 8 * facing, 4);
      const burial = facing ? burialOf(point, normalX, normalY) : 0;
      if (burial) {
        closeness *= BURIED_CREDIT;
        buried++;
        backX += burial * normalX;
        backY += burial * normalY;
        backTensor = f32x4.add(backTensor, v128.load(tensorAt(point)));
      }
      store<f32>(point, closeness, CONTACT);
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
  const noise = FACING_ERROR * FACING_ERROR;
  let support: f32 = 0;
  for (let point = work, end = work + 4 * placed; point < end; point += 4) {
    const moveX = shiftX - turn * load<f32>(point, ARM_Y);
    const moveY = shiftY + turn * load<f32>(point, ARM_X);
    const tensor = tensorAt(point);
    const xx = (load<f32>(tensor) - noise) * moveX * moveX;
    const yy = (load<f32>(tensor, 8) - noise) * moveY * moveY;
    let facing = xx + 2 * load<f32>(tensor, 4) * moveX * moveY + yy;
    const ownX = load<f32>(point - work + ownNormals);
    const ownY = load<f32>(point - work + ownNormals, 4 * MAX_POINTS);
    const own = (sensorCosine * ownX - sensorSine * ownY) * moveX + (sensorSine * ownX + sensorCosine * ownY) * moveY;
    if (ownX || ownY) facing = min(facing, own * own - noise * (moveX * moveX + moveY * moveY));
    support += load<f32>(point, CONTACT) * max<f32>(0, facing);
  }
  return support / (1 - noise);
}
