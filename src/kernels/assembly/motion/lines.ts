// Surfels of a scan in one plane: short lines, fitted to neighbouring beams. All is about the sensor until it is written.
import { Vector } from '../vector';
import { Surfel, SURFEL_BYTES } from './surfel';

/** Surfels lie this far apart, and each is fitted to the returns within 1.5 times that. Detail gets half of both. */
const SPACING_METRES: f32 = 0.12;
const SPACING_PER_RANGE: f32 = 0.025;
const REACH_SPACINGS: f32 = 1.5;
/** Where beams graze a wall or are few, the next beam's return may be this share of the range away. */
const WIDEST_GAP_PER_RANGE: f32 = 0.25;
/** The variance across a line, as a share of that along it. A square corner has 0.25. */
const LINE_THINNESS: f32 = 0.1;
/** However long it is, a line deviates by no more than this. */
const THICKEST_METRES: f32 = 0.03;
/** Returns that lie along their own beams are an edge and what is behind it, not a wall. */
const LEAST_INCIDENCE_SINE: f32 = 0.1;
/** What is no wider than this, and stands in front of something else, is often a person. */
const PERSON_METRES: f32 = 0.7;
/** Of a corner or a bump, whose normal depends on where it is seen from. */
const ROUGH_WEIGHT: f32 = 0.5;
/** A wall ends where the next return is this far off. That is measured where beams fall this densely, within range. */
const EDGE_GAP_METRES: f32 = 0.25;
const EDGE_SPACING_METRES: f32 = 0.08;
const EDGE_RANGE_SHARE: f32 = 0.9;
const EDGE_SWEEP_METRES: f32 = 0.15;
/** Returns at infinity, before the first and after the last. */
const PADDING = 8;

/** A beam is the address of its return's x. Its y is this many bytes on. */
let yOffset: usize = 0;

/** The last fit: its count, its mean, and its unit normal. */
let lineCount: f32 = 0;
let lineX: f32 = 0;
let lineY: f32 = 0;
let normalX: f32 = 0;
let normalY: f32 = 0;

/** The next surfel. The outline that is being followed: its first, and whether it began in front of the one before. */
let end: usize = 0;
let outline: usize = 0;
let standsOut = false;

function xOf(beam: usize): f32 {
  return load<f32>(beam);
}

function yOf(beam: usize): f32 {
  return load<f32>(beam + yOffset);
}

function squared(x: f32, y: f32): f32 {
  return x * x + y * y;
}

function isWithin(x: f32, y: f32, metres: f32): bool {
  return squared(x, y) < metres * metres;
}

/** Returns how many it wrote, which is at most three for each point. `scratch` takes 8 bytes a point, and 128. */
export function findLines(points: usize, count: u32, x: f32, y: f32, scratch: usize, surfels: usize): u32 {
  yOffset = 4 * (count + 2 * PADDING);
  const first = scratch + 4 * PADDING;
  const last = first + 4 * count;
  for (let i = 0; i < 4 * PADDING; i += 4) {
    setReturn(scratch + i, Infinity, Infinity);
    setReturn(last + i, Infinity, Infinity);
  }
  let farthest: f32 = 0;
  for (let beam = first; beam < last; beam += 4, points += 12) {
    setReturn(beam, load<f32>(points) - x, load<f32>(points, 4) - y);
    farthest = max(farthest, squared(load<f32>(points) - x, load<f32>(points, 4) - y));
  }
  end = outline = surfels;
  standsOut = false;
  followWalls(first, last);
  // Where a wall ends at a doorway, the next beam passes it. Along a corridor, that is often all there is to go by.
  for (let beam = first + 4; beam < last; beam += 4) {
    if (isWithin(xOf(beam) - xOf(beam - 4), yOf(beam) - yOf(beam - 4), EDGE_GAP_METRES)) continue;
    addEdge(beam - 4, -4, farthest);
    addEdge(beam, 4, farthest);
  }
  for (let surfel = surfels; surfel < end; surfel += SURFEL_BYTES)
    v128.store(surfel, f32x4.add(v128.load(surfel), f32x4(x, y, 0, 0)));
  return ((end - surfels) as u32) / SURFEL_BYTES;
}

function setReturn(beam: usize, x: f32, y: f32): void {
  store<f32>(beam, x);
  store<f32>(beam + yOffset, y);
}

function push(x: f32, y: f32, facingX: f32, facingY: f32, weight: f32, isMovable: bool): void {
  Surfel.write(end, f32x4(x, y, 0, 0), f32x4(facingX, facingY, 0, 0), weight, isMovable);
  end += SURFEL_BYTES;
}

function followWalls(first: usize, last: usize): void {
  let lastX: f32 = 0;
  let lastY: f32 = 0;
  let lastStep: f32 = 0;
  for (let beam = first; beam < last; beam += 4) {
    const x = xOf(beam);
    const y = yOf(beam);
    if (isWithin(x - lastX, y - lastY, lastStep)) continue;
    const range = sqrt(squared(x, y));
    let step = max(SPACING_METRES, SPACING_PER_RANGE * range);
    let gap: f32 = 2 * step;
    let isLine = fit(beam, REACH_SPACINGS * step, false);
    if (lineCount < 3) {
      isLine = fit(beam, (gap = WIDEST_GAP_PER_RANGE * range), true);
      if (!isLine) continue;
    } else if (!isLine) isLine = fit(beam, REACH_SPACINGS * (step /= 2), false);
    followOutline(x, y, gap);
    lastX = x;
    lastY = y;
    lastStep = step;
    push(lineX, lineY, normalX, normalY, isLine ? 1 : ROUGH_WEIGHT, !isLine);
  }
  followOutline(Infinity, Infinity, 0);
}

function addEdge(beam: usize, inwards: isize, farthestSquared: f32): void {
  const x = xOf(beam);
  const y = yOf(beam);
  const squaredRange = squared(x, y);
  const inX = xOf(beam + inwards) - x;
  const inY = yOf(beam + inwards) - y;
  if (!isWithin(inX, inY, EDGE_SPACING_METRES) || squaredRange > EDGE_RANGE_SHARE * EDGE_RANGE_SHARE * farthestSquared)
    return;
  const nextX = xOf(beam - inwards);
  const nextY = yOf(beam - inwards);
  const nextSquared = squared(nextX, nextY);
  const range = sqrt(squaredRange);
  const beamsMetres: f32 = (3 * abs(x * inY - y * inX) * sqrt(nextSquared)) / squaredRange;
  // What is in front of a wall hides where it ends. A droplet of fog is often nearer than the sensor's own travel.
  if (nextSquared < squaredRange && abs(x * nextY - y * nextX) / range < beamsMetres + EDGE_SWEEP_METRES) return;
  for (let other = beam - 2 * inwards, skipped = 0; skipped < 2; skipped++, other -= inwards)
    if (isWithin(xOf(other) - x, yOf(other) - y, EDGE_GAP_METRES)) return;
  if (!fit(beam, 2.5 * SPACING_METRES, false)) return;
  const side = signOf(normalX * (y - lineY) - normalY * (x - lineX));
  push(x - inX / 2, y - inY / 2, -side * normalY, side * normalX, 1, true);
}

function signOf(value: f32): f32 {
  return value === 0 ? 0 : copysign<f32>(1, value);
}

/**
 * Fits the line to the returns near one, or to its two neighbours only. Returns whether they form a line. Fog answers
 * single beams, so a surface is followed until three in a row miss it.
 */
function fit(beam: usize, metres: f32, isNeighboursOnly: bool): bool {
  const x = xOf(beam);
  const y = yOf(beam);
  let counts = i32x4.splat(0);
  let sumsX = counts;
  let sumsY = counts;
  let sumsXX = counts;
  let sumsXY = counts;
  let sumsYY = counts;
  for (let stride = -16; stride <= 16; stride += 32) {
    // Backwards, the nearest of four beams is in the last lane.
    const order = stride < 0 ? i32x4(3, 2, 1, 0) : i32x4(0, 1, 2, 3);
    const bits = stride < 0 ? i32x4(32, 16, 8, 4) : i32x4(4, 8, 16, 32);
    for (let four = stride < 0 ? beam - 16 : beam + 4, misses = 0; ; four += stride) {
      let dx = f32x4.sub(v128.load(four), f32x4.splat(x));
      let dy = f32x4.sub(v128.load(four + yOffset), f32x4.splat(y));
      const isNear = f32x4.le(f32x4.add(f32x4.mul(dx, dx), f32x4.mul(dy, dy)), f32x4.splat(metres * metres));
      const missed = v128.andnot(bits, isNear);
      const both = i64x2.extract_lane(missed, 0) | i64x2.extract_lane(missed, 1);
      misses = (misses >> 4) | (both as i32) | ((both >> 32) as i32);
      const stop = isNeighboursOnly ? 2 : misses & (misses >> 1) & (misses >> 2);
      const isTaken = v128.and(isNear, i32x4.lt_s(order, i32x4.splat(ctz(stop))));
      dx = v128.and(dx, isTaken);
      dy = v128.and(dy, isTaken);
      counts = i32x4.sub(counts, isTaken);
      sumsX = f32x4.add(sumsX, dx);
      sumsY = f32x4.add(sumsY, dy);
      sumsXX = f32x4.add(sumsXX, f32x4.mul(dx, dx));
      sumsXY = f32x4.add(sumsXY, f32x4.mul(dx, dy));
      sumsYY = f32x4.add(sumsYY, f32x4.mul(dy, dy));
      if (stop) break;
    }
  }
  const count = (lineCount = 1 + Vector.sum(f32x4.convert_i32x4_s(counts)));
  const meanX = Vector.sum(sumsX) / count;
  const meanY = Vector.sum(sumsY) / count;
  lineX = x + meanX;
  lineY = y + meanY;
  if (count < 3) return false;
  const xx = Vector.sum(sumsXX) - count * meanX * meanX;
  const xy = Vector.sum(sumsXY) - count * meanX * meanY;
  const yy = Vector.sum(sumsYY) - count * meanY * meanY;
  const gap = sqrt(squared(xx - yy, 2 * xy));
  const across = (xx + yy - gap) / 2;
  const acrossX = xx < yy ? across - yy : xy;
  const acrossY = xx < yy ? xy : across - xx;
  const towardsSensor = -(acrossX * x + acrossY * y);
  const length = sqrt(squared(acrossX, acrossY));
  const toUnit = length > 0 ? signOf(towardsSensor) / length : 0;
  normalX = toUnit * acrossX;
  normalY = toUnit * acrossY;
  return (
    across < min(LINE_THINNESS * (across + gap), count * THICKEST_METRES * THICKEST_METRES) &&
    isWithin(x, y, (toUnit * towardsSensor) / LEAST_INCIDENCE_SINE)
  );
}

/** Takes the next surfel's place. If that ends an outline which may be a person's, marks its surfels. */
function followOutline(x: f32, y: f32, gapMetres: f32): void {
  if (end === outline) return;
  const lastX = load<f32>(end - SURFEL_BYTES);
  const lastY = load<f32>(end - SURFEL_BYTES, 4);
  if (isWithin(x - lastX, y - lastY, gapMetres)) return;
  const endsInFront = squared(lastX, lastY) < squared(x, y);
  let isPerson = endsInFront || standsOut;
  for (let surfel = outline; surfel < end && isPerson; surfel += SURFEL_BYTES)
    isPerson = isWithin(load<f32>(surfel) - lastX, load<f32>(surfel, 4) - lastY, PERSON_METRES);
  for (let surfel = outline; surfel < end && isPerson; surfel += SURFEL_BYTES) Surfel.markMovable(surfel);
  outline = end;
  standsOut = !endsInFront;
}
