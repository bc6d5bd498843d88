// What each beam of a scan says about a pose, which is laid out as in pairs.ts.
import { Field, FLAT, OCCUPIED, Plane } from './plane';
import { Vector } from '../vector';
import { Brick, Table, Voxel } from './voxels';

/** The tangent of the angle by which a good pose and a good beam may still be off. */
const SLACK_PER_METRE: f32 = 0.002;
/** A beam that meets a plane at a smaller sine only grazes it. */
const GRAZING_SINE: f32 = 0.2;
/** How far behind a surface a beam must end to have gone through it. */
const THROUGH_METRES: f32 = 0.3;
/** How far in front of a surface space is taken as known. */
const FREE_METRES: f32 = 20;
const SAME_PLANE_COSINE: f32 = 0.94;
/**
 * A box that has gone is one change, however many beams pass it. So a patch stops at most one beam in this many, and
 * fewer where it is near enough for one box to fill much of the view.
 */
const BEAMS_PER_STOPPED: u32 = 150;
const NEAR_BEAMS_PER_STOPPED: u32 = 500;
const NEAR_METRES: f32 = 4;
const PATCH_BITS = 12;
const MARCH_STEPS = 32;
/** Far beyond any LiDAR's range. */
const MOST_STEPS: f32 = 10_000;

/**
 * Counts the beams that end on a surface, go through one, and end where nothing is mapped, in three words at `counts`.
 * `fields` lists the finest field, the next, the coarsest and the third. `patches` has room for 4,096 bytes.
 */
export function judge(
  fields: usize,
  points: usize,
  starts: usize,
  count: u32,
  pose: usize,
  metres: f32,
  patchMetres: f32,
  patches: usize,
  counts: usize,
): void {
  memory.fill(patches, 0, 1 << PATCH_BITS);
  let onSurface = 0;
  let through = 0;
  let unmapped = 0;
  for (let i: u32 = 0; i < count; i++) {
    const point = f32x4.add(Vector.rotate(pose, v128.load(points + i * 12)), v128.load(pose, 48));
    const sensor = f32x4.add(Vector.rotate(pose, v128.load(starts + i * 12)), v128.load(pose, 48));
    const beam = f32x4.sub(point, sensor);
    const range = sqrt(Vector.dot(beam, beam));
    const direction = Vector.scale(beam, 1 / range);
    let field = load<u32>(fields);
    let plane = Field.plane(field, point);
    if (!plane) plane = Field.plane((field = load<u32>(fields, 4)), point);
    // A rough surface scatters about its plane.
    const tolerance = (plane & FLAT ? metres : 2 * metres) + SLACK_PER_METRE * range;
    const coarsest = load<u32>(fields, 8);
    const crossing = firstCrossing(load<u32>(fields), load<u32>(fields, 12), sensor, direction, range);
    const patch = patches + patchOf(f32x4.add(sensor, Vector.scale(direction, crossing)), patchMetres);
    const mostStopped = min<u32>(
      255,
      1 + count / (crossing < NEAR_METRES ? NEAR_BEAMS_PER_STOPPED : BEAMS_PER_STOPPED),
    );
    if (crossing > 0 && load<u8>(patch) < mostStopped) {
      store<u8>(patch, load<u8>(patch) + 1);
      through++;
    } else if (plane && abs(Field.metres(field, plane, point)) < tolerance) onSurface++;
    else if (!Field.plane(coarsest, point) || !meetsMap(load<u32>(fields, 4), point, direction)) unmapped++;
  }
  v128.store(counts, i32x4(onSurface, through, unmapped, 0));
}

function patchOf(point: v128, metres: f32): u32 {
  const cell = i32x4.trunc_sat_f32x4_s(f32x4.floor(Vector.scale(point, 1 / metres)));
  const key = i32x4.extract_lane(cell, 0) + (i32x4.extract_lane(cell, 1) << 11) + (i32x4.extract_lane(cell, 2) << 22);
  return (<u32>key * 0x9e3779b1) >>> (32 - PATCH_BITS);
}

/** Space is known to be free only in front of a surface. Just past the edge of a cropped map, a beam would meet none. */
function meetsMap(field: usize, end: v128, direction: v128): bool {
  const voxel = Table.metres(field);
  const first = f32x4.sub(end, Vector.scale(direction, THROUGH_METRES));
  const steps = ceil((THROUGH_METRES + FREE_METRES) / voxel) as i32;
  for (let from = 0; from < steps; from += MARCH_STEPS) {
    for (let hits = march(field, first, direction, 1, from, min(steps, from + MARCH_STEPS)); hits; hits &= hits - 1) {
      const along = ((from + ctz(hits)) as f32) * voxel;
      if (Field.plane(field, f32x4.add(first, Vector.scale(direction, along))) & OCCUPIED) return true;
    }
  }
  return false;
}

/** A bit for each step from `first` up to `end`, which must be later: whether the ray is in the field there. */
function march(field: usize, start: v128, direction: v128, stepVoxels: f32, first: i32, end: i32): u32 {
  const slots = Table.slots(field);
  const slotMask = Table.slotMask(field);
  const bricks = Table.brick(field, 0);
  // In fixed point, from the last step back.
  const stride = Vector.scale(direction, stepVoxels);
  const last = f32x4.add(Field.inVoxels(field, start), Vector.scale(stride, (end - 1) as f32));
  const voxel = Voxel.cells(f32x4.floor(last));
  const within = i32x4.trunc_sat_f32x4_s(Vector.scale(f32x4.sub(last, f32x4.floor(last)), 65536));
  const back = i32x4.trunc_sat_f32x4_s(Vector.scale(stride, 65536));
  const corner = Voxel.key(voxel);
  const place = i32x4.add(i32x4.shl(v128.and(voxel, i32x4.splat(3)), 16), within);
  let x = i32x4.extract_lane(place, 0);
  let y = i32x4.extract_lane(place, 1);
  let z = i32x4.extract_lane(place, 2);
  let hits: u32 = 0;
  do {
    const number = Table.numberIn(slots, slotMask, bricks, corner + Brick.step(x >> 18, y >> 18, z >> 18));
    hits = (hits << 1) | Brick.has(bricks, number, Voxel.indexAt(x >> 16, y >> 16, z >> 16));
    x -= i32x4.extract_lane(back, 0);
    y -= i32x4.extract_lane(back, 1);
    z -= i32x4.extract_lane(back, 2);
  } while (--end > first);
  return hits;
}

/** How far along a beam it crosses a plane, or 0. It may pass through foliage, and beside poles and edges. */
function firstCrossing(field: usize, coarse: usize, start: v128, direction: v128, range: f32): f32 {
  // The finest field is at least two voxels thick about a surface, so steps of two can't miss it.
  const stride: f32 = 2 * Table.metres(field);
  const steps = ceil(min(MOST_STEPS, (range - max(THROUGH_METRES, stride)) / stride + 0.75)) as i32;
  // Outside a field no surface is within one of its voxels, so one look at the coarse one clears a span of steps.
  const spanSteps = nearest(Table.metres(coarse) * Table.perMetre(field)) as i32;
  for (let from = 1; from < steps; from += MARCH_STEPS) {
    const left = min(MARCH_STEPS, steps - from);
    const halfSteps: i32 = 2 * from + spanSteps - 1;
    const middle = f32x4.add(start, Vector.scale(direction, 0.5 * stride * (halfSteps as f32)));
    for (let spans = march(coarse, middle, direction, 2, 0, (left + spanSteps - 1) / spanSteps); spans;) {
      const after = spans + (spans & -spans);
      const first = from + spanSteps * ctz(spans);
      const end = from + min(left, spanSteps * ctz(after));
      spans &= after;
      for (let hits = march(field, start, direction, 2, first, end); hits; hits &= hits - 1) {
        const crossing = crossingNear(field, start, direction, ((first + ctz(hits)) as f32) * stride, range);
        if (crossing > 0) return crossing;
      }
    }
  }
  return 0;
}

/** The same, for the plane that the field has `along` the beam. */
function crossingNear(field: usize, start: v128, direction: v128, along: f32, range: f32): f32 {
  const voxel = Table.metres(field);
  const point = f32x4.add(start, Vector.scale(direction, along));
  const plane = Field.plane(field, point);
  const sine = Vector.dot(Plane.normal(plane), direction);
  if (!(plane & FLAT) || abs(sine) < GRAZING_SINE) return 0;
  const ahead = -Field.metres(field, plane, point) / sine;
  if (abs(ahead) > 1.5 * voxel || (range - along - ahead) * abs(sine) < max(THROUGH_METRES, 2 * voxel)) return 0;
  const isAmid = isAmidSurface(field, f32x4.add(point, Vector.scale(direction, ahead)), Plane.normal(plane));
  return isAmid ? along + ahead : 0;
}

/** Whether one plane goes on for a voxel on every side, since a beam may pass through the voxel of an edge. */
function isAmidSurface(field: usize, point: v128, normal: v128): bool {
  const voxel = Table.metres(field);
  let side = Vector.cross(normal, abs(f32x4.extract_lane(normal, 2)) < 0.7 ? f32x4(0, 0, 1, 0) : f32x4(1, 0, 0, 0));
  side = Vector.scale(side, voxel / sqrt(Vector.dot(side, side)));
  for (let i = 0; i < 4; i++, side = Vector.cross(normal, side)) {
    const beside = f32x4.add(point, side);
    const plane = Field.plane(field, beside);
    if (!(plane & FLAT) || abs(Field.metres(field, plane, beside)) > 0.5 * voxel) return false;
    if (abs(Vector.dot(Plane.normal(plane), normal)) < SAME_PLANE_COSINE) return false;
    // A surface that lies along the face of a voxel has its points on either side.
    const lift = Vector.scale(normal, 0.3 * voxel);
    const either = Field.plane(field, f32x4.add(beside, lift)) | Field.plane(field, f32x4.sub(beside, lift));
    if (!(either & OCCUPIED)) return false;
  }
  return true;
}
