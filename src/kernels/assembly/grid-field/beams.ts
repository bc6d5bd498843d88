// Finds the beams that pass through a mapped wall, from clearly in front of it to clearly behind. Grazing a wall,
// clipping its end or passing a post doesn't count.
import { OBSTACLE } from '../grid-layout';
import {
  ALONG_X,
  ALONG_Y,
  cellAt,
  classes,
  CROSSED,
  CROSSED_SLOTS,
  BEAMS,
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
  starts,
  STRIDES,
  TOUCHING_STRIDE,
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
/** How many beams are traced at a time: a bit each, or fewer for a screening, which may need no more. */
const FAN_BEAMS: i32 = 64;
const SCREEN_BEAMS: i32 = 16;
const BEAM_BYTES: usize = 48;

@unmanaged
class Beam {
  /** Its x and y, how far it has come, and how far it is from its end. */
  at: v128;
  /** How these change with each cell that it travels. */
  along: v128;
  /** How far it is traced. */
  last: f32;

  @inline static of(index: i32): Beam {
    return changetype<Beam>(work + BEAMS + BEAM_BYTES * index);
  }

  /** Returns 1 if it is still to be traced, or 0. */
  @inline advance(at: v128, stride: v128): u64 {
    const next = f32x4.add(at, f32x4.mul(this.along, stride));
    this.at = next;
    return <u64>(f32x4.extract_lane(next, 2) < this.last);
  }
}

class Beams {
  @inline static cellOf(at: v128, columns: i32): i32 {
    const cell = i32x4.trunc_sat_f32x4_s(f32x4.nearest(at));
    return i32x4.extract_lane(cell, 1) * columns + i32x4.extract_lane(cell, 0);
  }

  /** Gives four beams a vector each, from a lane each. */
  @inline static transpose(first: usize, a: v128, b: v128, c: v128, d: v128): void {
    const lowAB = v128.shuffle<f32>(a, b, 0, 4, 1, 5);
    const lowCD = v128.shuffle<f32>(c, d, 0, 4, 1, 5);
    const highAB = v128.shuffle<f32>(a, b, 2, 6, 3, 7);
    const highCD = v128.shuffle<f32>(c, d, 2, 6, 3, 7);
    v128.store(first, v128.shuffle<u64>(lowAB, lowCD, 0, 2));
    v128.store(first + BEAM_BYTES, v128.shuffle<u64>(lowAB, lowCD, 1, 3));
    v128.store(first + 2 * BEAM_BYTES, v128.shuffle<u64>(highAB, highCD, 0, 2));
    v128.store(first + 3 * BEAM_BYTES, v128.shuffle<u64>(highAB, highCD, 1, 3));
  }

  /** How far four beams travel along one axis to reach a coordinate. */
  @inline static wayTo(coordinate: f32, start: v128, along: v128): v128 {
    return f32x4.div(f32x4.sub(f32x4.splat(coordinate), start), along);
  }
}

/** Cuts the beams to what lies on the field and may be `clear` of a wall. Returns a bit for each of which any is left. */
function aimBeams(from: i32, to: i32, clear: f32): u64 {
  const shortest = f32x4.splat(clear / (1 - FACING_ERROR));
  const c = f32x4.splat(sensorCosine);
  const s = f32x4.splat(sensorSine);
  let underWay: u64 = 0;
  for (let i = 4 * from; i < 4 * to; i += 16) {
    const ownX = v128.load(starts + i);
    const ownY = v128.load(starts + i, 4 * MAX_POINTS);
    const beamX = f32x4.sub(v128.load(xs + i), ownX);
    const beamY = f32x4.sub(v128.load(ys + i), ownY);
    const range = f32x4.sqrt(Lanes.dot(beamX, beamX, beamY, beamY));
    const alongX = f32x4.div(Lanes.cross(c, beamX, s, beamY), range);
    const alongY = f32x4.div(Lanes.dot(s, beamX, c, beamY), range);
    const startX = f32x4.add(Lanes.cross(c, ownX, s, ownY), f32x4.splat(sensorX));
    const startY = f32x4.add(Lanes.dot(s, ownX, c, ownY), f32x4.splat(sensorY));
    const left = Beams.wayTo(0.25, startX, alongX);
    const right = Beams.wayTo(<f32>width - 1.25, startX, alongX);
    const bottom = Beams.wayTo(0.25, startY, alongY);
    const top = Beams.wayTo(<f32>height - 1.25, startY, alongY);
    const begin = f32x4.max(shortest, f32x4.max(f32x4.min(left, right), f32x4.min(bottom, top)));
    const end = f32x4.min(f32x4.sub(range, shortest), f32x4.min(f32x4.max(left, right), f32x4.max(bottom, top)));
    v128.store(work + i, alongX, ALONG_X);
    v128.store(work + i, alongY, ALONG_Y);
    v128.store(work + i, i32x4.splat(0), MET);

    const x = f32x4.add(startX, f32x4.mul(alongX, begin));
    const y = f32x4.add(startY, f32x4.mul(alongY, begin));
    const first = (i >> 2) - from;
    const beams = changetype<usize>(Beam.of(first));
    Beams.transpose(beams + offsetof<Beam>('at'), x, y, begin, f32x4.sub(range, begin));
    Beams.transpose(beams + offsetof<Beam>('along'), alongX, alongY, f32x4.splat(1), f32x4.splat(-1));
    Beams.transpose(beams + offsetof<Beam>('last'), end, end, end, end);
    underWay |= (<u64>i32x4.bitmask(f32x4.lt(begin, end))) << first;
  }
  return underWay & ((<u64>-1) >> (FAN_BEAMS - to + from));
}

/** Whether there is a surface at both ends of a span about a point, and half way to each. */
function wallSpans(x: f32, y: f32, halfX: f32, halfY: f32): bool {
  const shares = f32x4(-1, -0.5, 0.5, 1);
  const column = i32x4.trunc_sat_f32x4_s(f32x4.add(f32x4.splat(x + 0.5), f32x4.mul(shares, f32x4.splat(halfX))));
  const row = i32x4.trunc_sat_f32x4_s(f32x4.add(f32x4.splat(y + 0.5), f32x4.mul(shares, f32x4.splat(halfY))));
  const cells = i32x4.add(i32x4.add(i32x4.mul(row, i32x4.splat(width)), column), i32x4.splat(<i32>nearness));
  const touching = reachSquared - 1;
  const outer =
    (load<u8>(i32x4.extract_lane(cells, 0)) - touching) | (load<u8>(i32x4.extract_lane(cells, 3)) - touching);
  const inner =
    (load<u8>(i32x4.extract_lane(cells, 1)) - touching) | (load<u8>(i32x4.extract_lane(cells, 2)) - touching);
  return (outer | inner) >= 0;
}

function isSolid(x: f32, y: f32, inwardX: f32, inwardY: f32): bool {
  for (let depth: f32 = 2 * grain; depth <= SOLID_GRAINS * grain; depth += 2 * grain) {
    if (!(load<u8>(classes + cellAt(x + depth * inwardX, y + depth * inwardY)) & OBSTACLE)) return false;
  }
  return true;
}

/** What a beam goes through that has come within a cell of a surface, or 0. */
function metHere(at: v128, along: v128, clear: f32): i32 {
  const x = f32x4.extract_lane(at, 0);
  const y = f32x4.extract_lane(at, 1);
  const facing = <i32>load<u8>(facings + Beams.cellOf(at, width));
  const normal = v128.bitselect(v128.load64_zero(normals + 8 * facing), along, i32x4.splat(-facing >> 31));
  const normalX = f32x4.extract_lane(normal, 0);
  const normalY = f32x4.extract_lane(normal, 1);
  const inward = normalX * f32x4.extract_lane(along, 0) + normalY * f32x4.extract_lane(along, 1);
  const isClear = (abs(inward) - FACING_ERROR) * min(f32x4.extract_lane(at, 2), f32x4.extract_lane(at, 3)) > clear;
  const half = HALF_WALL_REACHES * sqrt<f32>(<f32>reachSquared);
  if (!((<i32>isClear) & (<i32>wallSpans(x, y, -half * normalY, half * normalX)))) return 0;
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

/** Returns how many patches these beams add. It stops soon after that is over `most`. */
function traceFan(from: i32, to: i32, clear: f32, patchCells: f32, most: i32): i32 {
  const strides = work + STRIDES;
  const cells = nearness;
  const columns = width;
  const touching = reachSquared - 1;
  let patches = 0;
  // Every beam takes one stride in turn, with no branch on what it finds. A stride waits on a load, and this way the
  // waits overlap.
  for (let underWay = aimBeams(from, to, clear); underWay && patches <= most;) {
    let touches: u64 = 0;
    let goesOn: u64 = 0;
    for (; underWay; underWay &= underWay - 1) {
      const index = ctz(underWay);
      const beam = Beam.of(<i32>index);
      const at = beam.at;
      const near = <i32>load<u8>(cells + Beams.cellOf(at, columns));
      touches |= (<u64>(near >= touching)) << index;
      goesOn |= beam.advance(at, v128.load32_splat(strides + 4 * near)) << index;
    }
    for (underWay = goesOn & ~touches; touches; touches &= touches - 1) {
      const index = ctz(touches);
      const beam = Beam.of(<i32>index);
      const at = beam.at;
      const met = metHere(at, beam.along, clear);
      if (!met) underWay |= beam.advance(at, f32x4.splat(TOUCHING_STRIDE)) << index;
      else store<i32>(work + 4 * (from + <i32>index), met, MET);
      if (met === WALL)
        patches += <i32>isNewPatch(f32x4.extract_lane(at, 0), f32x4.extract_lane(at, 1), 1 / patchCells);
    }
  }
  return patches;
}

function traceFans(fan: i32, clear: f32, patchCells: f32, most: i32): i32 {
  memory.fill(work + CROSSED, 0, 4 * CROSSED_SLOTS);
  let patches = 0;
  for (let from = 0; from < placed && patches <= most; from += fan)
    patches += traceFan(from, min(placed, from + fan), clear, patchCells, most - patches);
  return patches;
}

/**
 * Flags the placed beams that start and end more than `clear` from a wall between. Returns in how many patches of
 * `patchCells` they cross their first wall: a door that has been opened is one change, however many beams pass it.
 */
export function traceBeams(clear: f32, patchCells: f32): i32 {
  return traceFans(FAN_BEAMS, clear, patchCells, placed);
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
  return traceFans(SCREEN_BEAMS, clear, patchCells, most);
}
