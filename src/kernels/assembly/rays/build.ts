// Top-down, four-wide, by the binned surface area heuristic (Wald, 2007).
import { BOX_BYTES, HIGH, ITEM_BYTES, NODE_BYTES, REFERENCE, TRIANGLE_BODY } from './layout';

const BINS: i32 = 16;
const BIN_BYTES: usize = 48;
// Deeper than this, ranges are halved whatever their shape, which bounds the traversal's stack.
const MAX_SHAPED_DEPTH: i32 = 40;

let boxes: usize = 0;
let items: usize = 0;
let bins: usize = 0;
let nextNode: usize = 0;
let leafSize: i32 = 0;

function halfArea(low: v128, high: v128): f32 {
  const size = f32x4.sub(high, low);
  const x = f32x4.extract_lane(size, 0);
  const y = f32x4.extract_lane(size, 1);
  const z = f32x4.extract_lane(size, 2);
  return x * y + y * z + z * x;
}

class Box {
  @inline static at(index: i32): usize {
    return boxes + <usize>index * BOX_BYTES;
  }

  @inline static doubledCentre(box: usize): v128 {
    return f32x4.add(v128.load(box), v128.load(box, 16));
  }

  @inline static addTo(bin: usize, box: usize): void {
    v128.store(bin, f32x4.pmin(v128.load(bin), v128.load(box)));
    v128.store(bin, f32x4.pmax(v128.load(bin, 16), v128.load(box, 16)), 16);
    store<i32>(bin, load<i32>(bin, 32) + 1, 32);
  }
}

/** The cheapest cut of one axis's bins: its cost's bits above, the first bin of the right side below. */
function bestCut(axisBins: usize): u64 {
  let low = f32x4.splat(Infinity);
  let high = f32x4.splat(-Infinity);
  let count = 0;
  for (let i = BINS - 1; i > 0; i--) {
    const bin = axisBins + <usize>i * BIN_BYTES;
    low = f32x4.pmin(low, v128.load(bin));
    high = f32x4.pmax(high, v128.load(bin, 16));
    count += load<i32>(bin, 32);
    store<f32>(bin, count > 0 ? halfArea(low, high) * <f32>count : Infinity, 36);
  }
  low = f32x4.splat(Infinity);
  high = f32x4.splat(-Infinity);
  count = 0;
  let best = u64.MAX_VALUE;
  for (let i = 1; i < BINS; i++) {
    const bin = axisBins + <usize>(i - 1) * BIN_BYTES;
    low = f32x4.pmin(low, v128.load(bin));
    high = f32x4.pmax(high, v128.load(bin, 16));
    count += load<i32>(bin, 32);
    if (count === 0) continue;
    const cost = halfArea(low, high) * <f32>count + load<f32>(bin + BIN_BYTES, 36);
    if (cost < Infinity) best = min(best, ((<u64>reinterpret<u32>(cost)) << 32) | (<u64>i));
  }
  return best;
}

/** Reorders the boxes of a range into two parts, and returns where the second begins. */
function split(first: i32, end: i32): i32 {
  let low = f32x4.splat(Infinity);
  let high = f32x4.splat(-Infinity);
  for (let i = first; i < end; i++) {
    low = f32x4.pmin(low, Box.doubledCentre(Box.at(i)));
    high = f32x4.pmax(high, Box.doubledCentre(Box.at(i)));
  }
  const scale = f32x4.div(f32x4.splat(<f32>BINS - 0.01), f32x4.pmax(f32x4.sub(high, low), f32x4.splat(1e-9)));
  const axisBytes = <usize>BINS * BIN_BYTES;
  for (let bin = bins; bin < bins + 3 * axisBytes; bin += BIN_BYTES) {
    v128.store(bin, f32x4.splat(Infinity));
    v128.store(bin, f32x4.splat(-Infinity), 16);
    store<i32>(bin, 0, 32);
  }
  for (let i = first; i < end; i++) {
    const box = Box.at(i);
    const bin = i32x4.trunc_sat_f32x4_s(f32x4.mul(f32x4.sub(Box.doubledCentre(box), low), scale));
    Box.addTo(bins + <usize>i32x4.extract_lane(bin, 0) * BIN_BYTES, box);
    Box.addTo(bins + axisBytes + <usize>i32x4.extract_lane(bin, 1) * BIN_BYTES, box);
    Box.addTo(bins + 2 * axisBytes + <usize>i32x4.extract_lane(bin, 2) * BIN_BYTES, box);
  }
  let best = u64.MAX_VALUE;
  let bestAxis = -1;
  for (let axis = 0; axis < 3; axis++) {
    const cut = bestCut(bins + <usize>axis * axisBytes);
    if (cut >= best) continue;
    best = cut;
    bestAxis = axis;
  }
  if (bestAxis < 0) return (first + end) >> 1;

  const cut = f32x4.splat(<f32>(<i32>best));
  let middle = first;
  for (let i = first; i < end; i++) {
    const box = Box.at(i);
    const before = f32x4.lt(f32x4.mul(f32x4.sub(Box.doubledCentre(box), low), scale), cut);
    if (((i32x4.bitmask(before) >> bestAxis) & 1) === 0) continue;
    const other = Box.at(middle++);
    const otherLow = v128.load(other);
    const otherHigh = v128.load(other, 16);
    v128.store(other, v128.load(box));
    v128.store(other, v128.load(box, 16), 16);
    v128.store(box, otherLow);
    v128.store(box, otherHigh, 16);
  }
  // Boxes that are not finite can all fall on one side.
  return middle > first && middle < end ? middle : (first + end) >> 1;
}

/** Until a child is built, its reference holds its first box and the word 16 bytes on holds its end. */
function setChild(child: usize, first: i32, end: i32): void {
  let low = f32x4.splat(Infinity);
  let high = f32x4.splat(-Infinity);
  for (let i = first; i < end; i++) {
    low = f32x4.pmin(low, v128.load(Box.at(i)));
    high = f32x4.pmax(high, v128.load(Box.at(i), 16));
  }
  // The margin covers the rounding of the triangle test.
  const margin = f32x4.add(f32x4.splat(1e-5), f32x4.mul(f32x4.splat(3e-7), f32x4.pmax(f32x4.neg(low), high)));
  if (end > first) {
    low = f32x4.sub(low, margin);
    high = f32x4.add(high, margin);
  }
  v128.store_lane<f32>(child, low, 0);
  v128.store_lane<f32>(child + 16, low, 1);
  v128.store_lane<f32>(child + 32, low, 2);
  v128.store_lane<f32>(child + HIGH, high, 0);
  v128.store_lane<f32>(child + HIGH + 16, high, 1);
  v128.store_lane<f32>(child + HIGH + 32, high, 2);
  store<i32>(child, first, REFERENCE);
  store<i32>(child, end, REFERENCE + 16);
}

function largestDivisibleChild(node: usize): usize {
  let largest: usize = 0;
  let largestArea: f32 = -1;
  for (let child = node; child < node + 16; child += 4) {
    if (load<i32>(child, REFERENCE + 16) - load<i32>(child, REFERENCE) <= leafSize) continue;
    const area = halfArea(
      f32x4(load<f32>(child), load<f32>(child, 16), load<f32>(child, 32), 0),
      f32x4(load<f32>(child, HIGH), load<f32>(child, HIGH + 16), load<f32>(child, HIGH + 32), 0),
    );
    if (area <= largestArea) continue;
    largest = child;
    largestArea = area;
  }
  return largest;
}

function buildNode(first: i32, end: i32, depth: i32): usize {
  const node = nextNode;
  nextNode += NODE_BYTES;
  setChild(node, first, end);
  for (let spare = node + 4; spare < node + 16; spare += 4) setChild(spare, 0, 0);
  for (let spare = node + 4; spare < node + 16; spare += 4) {
    const child = largestDivisibleChild(node);
    if (child === 0) break;
    const from = load<i32>(child, REFERENCE);
    const to = load<i32>(child, REFERENCE + 16);
    const middle = depth < MAX_SHAPED_DEPTH ? split(from, to) : (from + to) >> 1;
    setChild(child, from, middle);
    setChild(spare, middle, to);
  }
  for (let child = node; child < node + 16; child += 4) {
    const from = load<i32>(child, REFERENCE);
    const count = load<i32>(child, REFERENCE + 16) - from;
    if (count === 0) continue;
    const leaf = (items + <usize>from * ITEM_BYTES) | (<usize>count);
    store<usize>(child, count <= leafSize ? leaf : buildNode(from, from + count, depth + 1), REFERENCE);
  }
  return node;
}

/** Reorders the boxes. The caller then writes item i for the box that has come to place i. */
export function buildTree(
  nodes: usize,
  boxesAt: usize,
  count: i32,
  itemsAt: usize,
  leafItems: i32,
  scratch: usize,
): void {
  boxes = boxesAt;
  items = itemsAt;
  bins = scratch;
  nextNode = nodes;
  leafSize = leafItems;
  buildNode(0, count, 0);
}

/** Fills in the normal of a triangle whose corners are written. In doubles, since slivers cancel. */
export function finishTriangle(triangle: usize, body: i32): void {
  const ux = <f64>load<f32>(triangle, 4) - <f64>load<f32>(triangle);
  const uy = <f64>load<f32>(triangle, 20) - <f64>load<f32>(triangle, 16);
  const uz = <f64>load<f32>(triangle, 36) - <f64>load<f32>(triangle, 32);
  const vx = <f64>load<f32>(triangle, 8) - <f64>load<f32>(triangle);
  const vy = <f64>load<f32>(triangle, 24) - <f64>load<f32>(triangle, 16);
  const vz = <f64>load<f32>(triangle, 40) - <f64>load<f32>(triangle, 32);
  const nx = uy * vz - uz * vy;
  const ny = uz * vx - ux * vz;
  const nz = ux * vy - uy * vx;
  // Without area the normal is NaN, and nothing hits the triangle.
  const length = sqrt(nx * nx + ny * ny + nz * nz);
  store<f32>(triangle, <f32>(nx / length), 12);
  store<f32>(triangle, <f32>(ny / length), 28);
  store<f32>(triangle, <f32>(nz / length), 44);
  store<i32>(triangle, body, TRIANGLE_BODY);
}
