// Finds the beams that pass through a mapped wall, from clearly in front of it to clearly behind. Grazing a wall,
// clipping its end or passing a post doesn't count.
import {
  ALONG_X,
  ALONG_Y,
  ARM_X,
  ARM_Y,
  cellAt,
  END,
  FACING_ERROR,
  facings,
  height,
  Lanes,
  nearness,
  normals,
  reachSquared,
  STRIDES,
  THROUGH,
  TRAVELLED,
  UNDER_WAY,
  width,
  work,
} from './field';
import { placed, sensorX, sensorY } from './placing';

/** Half the least width of a wall, as a share of the field's reach. Narrower things come and go, or let beams by. */
const HALF_WALL_REACHES: f32 = 0.6;

/** Whether there is a surface at both ends of a span about a point. */
function wallSpans(x: f32, y: f32, halfX: f32, halfY: f32): bool {
  const ahead = load<u8>(nearness + cellAt(x + halfX, y + halfY));
  return min<i32>(ahead, load<u8>(nearness + cellAt(x - halfX, y - halfY))) >= reachSquared - 1;
}

/** For a beam that has come within a cell of a surface. */
function crossesHere(beam: usize, x: f32, y: f32, clear: f32): bool {
  const facing = load<u8>(facings + cellAt(x, y));
  const alongX = load<f32>(beam, ALONG_X);
  const alongY = load<f32>(beam, ALONG_Y);
  const normalX = facing ? load<f32>(normals + 8 * facing) : alongX;
  const normalY = facing ? load<f32>(normals + 8 * facing, 4) : alongY;
  const steepness = abs(normalX * alongX + normalY * alongY) - FACING_ERROR;
  const range = load<f32>(beam, ARM_X) * alongX + load<f32>(beam, ARM_Y) * alongY;
  const travelled = load<f32>(beam, TRAVELLED);
  if (steepness * min(travelled, range - travelled) <= clear) return false;
  const half = HALF_WALL_REACHES * sqrt<f32>(<f32>reachSquared);
  return (
    wallSpans(x, y, -half * normalY, half * normalX) && wallSpans(x, y, (-half / 2) * normalY, (half / 2) * normalX)
  );
}

/** Cuts four beams to where they lie between 0 and `size` - 1 along one axis. */
function clip(beams: usize, along: v128, origin: f32, size: i32): void {
  const toLow = f32x4.div(f32x4.splat(0.25 - origin), along);
  const toHigh = f32x4.div(f32x4.splat(<f32>size - 1.25 - origin), along);
  v128.store(beams, f32x4.max(v128.load(beams, TRAVELLED), f32x4.min(toLow, toHigh)), TRAVELLED);
  v128.store(beams, f32x4.min(v128.load(beams, END), f32x4.max(toLow, toHigh)), END);
}

/** Flags the placed beams that start and end more than `clear` from a wall between, and returns how many. */
export function countThrough(clear: f32): i32 {
  const shortest = f32x4.splat(clear / (1 - FACING_ERROR));
  const x = sensorX;
  const y = sensorY;
  const last = work + 4 * placed;
  for (let beams = work; beams < last; beams += 16) {
    const armX = v128.load(beams, ARM_X);
    const armY = v128.load(beams, ARM_Y);
    const range = f32x4.sqrt(Lanes.dot(armX, armX, armY, armY));
    v128.store(beams, f32x4.div(armX, range), ALONG_X);
    v128.store(beams, f32x4.div(armY, range), ALONG_Y);
    v128.store(beams, shortest, TRAVELLED);
    v128.store(beams, f32x4.sub(range, shortest), END);
    v128.store(beams, i32x4.splat(0), THROUGH);
    clip(beams, v128.load(beams, ALONG_X), x, width);
    clip(beams, v128.load(beams, ALONG_Y), y, height);
  }
  const first = work;
  let end = first;
  for (let beam = first; beam < last; beam += 4) {
    store<usize>(end, beam, UNDER_WAY);
    end += (<usize>(load<f32>(beam, TRAVELLED) < load<f32>(beam, END))) << 2;
  }
  // Every beam takes one stride in turn. A stride waits on a load, and this way the waits overlap.
  const cells = nearness;
  const columns = width;
  const touching = reachSquared - 1;
  let through = 0;
  while (end > first) {
    let kept = first;
    for (let entry = first; entry < end; entry += 4) {
      const beam = load<usize>(entry, UNDER_WAY);
      const travelled = load<f32>(beam, TRAVELLED);
      const atX = x + load<f32>(beam, ALONG_X) * travelled;
      const atY = y + load<f32>(beam, ALONG_Y) * travelled;
      const near = <i32>load<u8>(cells + <i32>nearest(atY) * columns + <i32>nearest(atX));
      if (near >= touching && crossesHere(beam, atX, atY, clear)) {
        store<i32>(beam, 1, THROUGH);
        through++;
        continue;
      }
      const next = travelled + load<f32>(first + 4 * near, STRIDES);
      store<f32>(beam, next, TRAVELLED);
      store<usize>(kept, beam, UNDER_WAY);
      kept += (<usize>(next < load<f32>(beam, END))) << 2;
    }
    end = kept;
  }
  return through;
}
