// Finds the beams that pass through a mapped wall, from clearly in front of it to clearly behind. Grazing a wall,
// clipping its end or passing a post doesn't count.
import { OBSTACLE } from '../grid-layout';
import {
  ALONG_X,
  ALONG_Y,
  ARM_X,
  ARM_Y,
  cellAt,
  classes,
  CROSSED,
  CROSSED_SLOTS,
  END,
  FACING_ERROR,
  facings,
  grain,
  height,
  Lanes,
  MAX_POINTS,
  MET,
  nearness,
  normals,
  reachSquared,
  SOLID,
  START_X,
  START_Y,
  starts,
  STRIDES,
  TRAVELLED,
  UNDER_WAY,
  WALL,
  width,
  work,
  xs,
  ys,
} from './field';
import { placed, placeSensor, sensorCosine, sensorSine, sensorX, sensorY } from './placing';

/** A mapping run leaves no obstacle this thick. One that is may be a painted keep-out zone. */
const SOLID_GRAINS: f32 = 10;
/** Half the least width of a wall, as a share of the field's reach. Narrower things come and go, or let beams by. */
const HALF_WALL_REACHES: f32 = 0.6;
/** How many beams a screening traces at a time. */
const SCREEN_BEAMS: i32 = 16;

/** Whether there is a surface at both ends of a span about a point. */
function wallSpans(x: f32, y: f32, halfX: f32, halfY: f32): bool {
  const ahead = load<u8>(nearness + cellAt(x + halfX, y + halfY));
  return min<i32>(ahead, load<u8>(nearness + cellAt(x - halfX, y - halfY))) >= reachSquared - 1;
}

function isSolid(x: f32, y: f32, inwardX: f32, inwardY: f32): bool {
  for (let depth: f32 = 2 * grain; depth <= SOLID_GRAINS * grain; depth += 2 * grain) {
    if (!(load<u8>(classes + cellAt(x + depth * inwardX, y + depth * inwardY)) & OBSTACLE)) return false;
  }
  return true;
}

/** What a beam goes through that has come within a cell of a surface, or 0. */
function metHere(beam: usize, x: f32, y: f32, clear: f32): i32 {
  const facing = load<u8>(facings + cellAt(x, y));
  const alongX = load<f32>(beam, ALONG_X);
  const alongY = load<f32>(beam, ALONG_Y);
  const normalX = facing ? load<f32>(normals + 8 * facing) : alongX;
  const normalY = facing ? load<f32>(normals + 8 * facing, 4) : alongY;
  const inward = normalX * alongX + normalY * alongY;
  const left = (sensorX + load<f32>(beam, ARM_X) - x) * alongX + (sensorY + load<f32>(beam, ARM_Y) - y) * alongY;
  if ((abs(inward) - FACING_ERROR) * min(load<f32>(beam, TRAVELLED), left) <= clear) return 0;
  const half = HALF_WALL_REACHES * sqrt<f32>(<f32>reachSquared);
  if (!wallSpans(x, y, -half * normalY, half * normalX)) return 0;
  if (!wallSpans(x, y, (-half / 2) * normalY, (half / 2) * normalX)) return 0;
  const side = copysign<f32>(1, inward);
  return isSolid(x, y, side * normalX, side * normalY) ? SOLID : WALL;
}

/** Adds a point's patch to the set, and returns whether it was new. */
function isNewPatch(x: f32, y: f32, perPatch: f32): bool {
  const key = ((<i32>(y * perPatch)) << 16) + <i32>(x * perPatch) + 1;
  for (let slot = (<u32>key * 0x9e3779b1) >>> 16; ; slot++) {
    const at = work + 4 * (slot & (CROSSED_SLOTS - 1));
    if (load<i32>(at, CROSSED) === key) return false;
    if (load<i32>(at, CROSSED)) continue;
    store<i32>(at, key, CROSSED);
    return true;
  }
}

/** Cuts four beams to where they lie between 0 and `size` - 1 along one axis. */
function clip(beams: usize, along: v128, start: v128, size: i32): void {
  const toLow = f32x4.div(f32x4.sub(f32x4.splat(0.25), start), along);
  const toHigh = f32x4.div(f32x4.sub(f32x4.splat(<f32>size - 1.25), start), along);
  v128.store(beams, f32x4.max(v128.load(beams, TRAVELLED), f32x4.min(toLow, toHigh)), TRAVELLED);
  v128.store(beams, f32x4.min(v128.load(beams, END), f32x4.max(toLow, toHigh)), END);
}

function aimBeams(from: i32, to: i32, clear: f32): void {
  const shortest = f32x4.splat(clear / (1 - FACING_ERROR));
  const c = f32x4.splat(sensorCosine);
  const s = f32x4.splat(sensorSine);
  for (let i = 4 * from; i < 4 * to; i += 16) {
    const beams = work + i;
    v128.store(beams, Lanes.cross(c, v128.load(xs + i), s, v128.load(ys + i)), ARM_X);
    v128.store(beams, Lanes.dot(s, v128.load(xs + i), c, v128.load(ys + i)), ARM_Y);
    const ownX = v128.load(starts + i);
    const ownY = v128.load(starts + i, 4 * MAX_POINTS);
    const startX = Lanes.cross(c, ownX, s, ownY);
    const startY = Lanes.dot(s, ownX, c, ownY);
    const beamX = f32x4.sub(v128.load(beams, ARM_X), startX);
    const beamY = f32x4.sub(v128.load(beams, ARM_Y), startY);
    const range = f32x4.sqrt(Lanes.dot(beamX, beamX, beamY, beamY));
    v128.store(beams, f32x4.add(startX, f32x4.splat(sensorX)), START_X);
    v128.store(beams, f32x4.add(startY, f32x4.splat(sensorY)), START_Y);
    v128.store(beams, f32x4.div(beamX, range), ALONG_X);
    v128.store(beams, f32x4.div(beamY, range), ALONG_Y);
    v128.store(beams, shortest, TRAVELLED);
    v128.store(beams, f32x4.sub(range, shortest), END);
    v128.store(beams, i32x4.splat(0), MET);
    clip(beams, v128.load(beams, ALONG_X), v128.load(beams, START_X), width);
    clip(beams, v128.load(beams, ALONG_Y), v128.load(beams, START_Y), height);
  }
}

/**
 * Flags the placed beams that start and end more than `clear` from a wall between. Returns in how many patches of
 * `patchCells` they cross their first wall: a door that has been opened is one change, however many beams pass it.
 */
export function traceBeams(clear: f32, patchCells: f32): i32 {
  memory.fill(work + CROSSED, 0, 4 * CROSSED_SLOTS);
  return traceSome(0, placed, clear, patchCells, placed);
}

/** The same count for the first `count` points at a pose, but it stops soon after it is over `most`. */
export function screenBeams(
  count: i32,
  x: f32,
  y: f32,
  cosine: f32,
  sine: f32,
  clear: f32,
  patchCells: f32,
  most: i32,
): i32 {
  placeSensor(count, x, y, cosine, sine);
  memory.fill(work + CROSSED, 0, 4 * CROSSED_SLOTS);
  let patches = 0;
  for (let from = 0; from < count && patches <= most; from += SCREEN_BEAMS)
    patches += traceSome(from, min(count, from + SCREEN_BEAMS), clear, patchCells, most - patches);
  return patches;
}

/** Returns how many patches the beams add. */
function traceSome(from: i32, to: i32, clear: f32, patchCells: f32, most: i32): i32 {
  aimBeams(from, to, clear);
  const first = work;
  let end = first;
  for (let beam = first + 4 * from, last = first + 4 * to; beam < last; beam += 4) {
    store<usize>(end, beam, UNDER_WAY);
    end += (<usize>(load<f32>(beam, TRAVELLED) < load<f32>(beam, END))) << 2;
  }
  // Every beam takes one stride in turn. A stride waits on a load, and this way the waits overlap.
  const cells = nearness;
  const columns = width;
  const touching = reachSquared - 1;
  let patches = 0;
  while (end > first && patches <= most) {
    let kept = first;
    for (let entry = first; entry < end; entry += 4) {
      const beam = load<usize>(entry, UNDER_WAY);
      const travelled = load<f32>(beam, TRAVELLED);
      const atX = load<f32>(beam, START_X) + load<f32>(beam, ALONG_X) * travelled;
      const atY = load<f32>(beam, START_Y) + load<f32>(beam, ALONG_Y) * travelled;
      const near = <i32>load<u8>(cells + <i32>nearest(atY) * columns + <i32>nearest(atX));
      const met = near >= touching ? metHere(beam, atX, atY, clear) : 0;
      if (met) {
        store<i32>(beam, met, MET);
        if (met === WALL && isNewPatch(atX, atY, 1 / patchCells)) patches++;
        continue;
      }
      const next = travelled + load<f32>(first + 4 * near, STRIDES);
      store<f32>(beam, next, TRAVELLED);
      store<usize>(kept, beam, UNDER_WAY);
      kept += (<usize>(next < load<f32>(beam, END))) << 2;
    }
    end = kept;
  }
  return patches;
}
