// The local map's entries, by cell. A map is this header and then, for each cell, the address of its newest chunk. A
// chunk has four entries side by side, so that one instruction tests them all, and an entry is the address of its x.
import { Vector } from '../vector';
import { Lanes } from './lanes';
import { Surfel, SURFEL_BYTES } from './surfel';

/** Cells wrap round after 100 m or more, so far places may share one. The distance to an entry tells them apart. */
const CELLS = 16;
/** Surfels whose normals are further apart belong to different surfaces, such as the two faces of a wall. */
const SAME_FACING_COSINE: f32 = 0.8;
/** Bounds a cell in which things come and go while the robot stands. The entry seen longest ago makes room. */
const MAX_CELL_ENTRIES: u32 = 32;

/** After the positions and normals: the travel at which each was last seen, then what belongs to the chunk. */
const SEEN_AT = 96;
const OLDER_CHUNK = 112;
const CELL = 116;
const CELL_ENTRIES = 120;
/** A byte each: whether it is taken to stand still. What may be a person has to be seen in one place by two key scans. */
const IS_SETTLED = 124;
const CHUNK_BYTES = 128;

class Header {
  @inline static nextChunk(map: usize): usize {
    return load<usize>(map);
  }
  @inline static isPlanar(map: usize): bool {
    return load<u32>(map, 4) !== 0;
  }
  @inline static cellsPerMetre(map: usize): f32 {
    return load<f32>(map, 8);
  }
}

export class Entry {
  @inline static nearest(map: usize, point: v128, normal: v128, metres: f32): usize {
    return findNearest(map, point, normal, metres);
  }
  @inline static position(entry: usize): v128 {
    return f32x4(load<f32>(entry), load<f32>(entry, 16), load<f32>(entry, 32), 0);
  }
  @inline static normal(entry: usize): v128 {
    return Entry.position(entry + 48);
  }
  @inline static settledFlag(entry: usize): usize {
    return (entry & ~15) + ((entry & 15) >> 2) + IS_SETTLED;
  }
}

function cellAt(map: usize, isPlanar: bool, x: i32, y: i32, z: i32): usize {
  const index = isPlanar ? ((x & 255) << 8) | (y & 255) : ((x & 63) << 10) | ((y & 63) << 4) | (z & 15);
  return map + CELLS + 4 * index;
}

function cellsOf(map: usize, point: v128): v128 {
  return i32x4.trunc_sat_f32x4_s(f32x4.floor(Vector.scale(point, Header.cellsPerMetre(map))));
}

/** The nearest entry within `metres` that faces the same way, or 0. */
function findNearest(map: usize, point: v128, normal: v128, metres: f32): usize {
  const isPlanar = Header.isPlanar(map);
  const first = cellsOf(map, f32x4.sub(point, f32x4.splat(metres)));
  const span = i32x4.sub(cellsOf(map, f32x4.add(point, f32x4.splat(metres))), first);
  const firstX = i32x4.extract_lane(first, 0);
  const firstY = i32x4.extract_lane(first, 1);
  const firstZ = i32x4.extract_lane(first, 2);
  const spanY = i32x4.extract_lane(span, 1);
  const spanZ = isPlanar ? 0 : i32x4.extract_lane(span, 2);
  let least = f32x4.splat(metres * metres);
  let nearest = i32x4.splat(0);
  for (let i = i32x4.extract_lane(span, 0); i >= 0; i--) {
    for (let j = spanY; j >= 0; j--) {
      for (let k = spanZ; k >= 0; k--) {
        let chunk = load<usize>(cellAt(map, isPlanar, firstX + i, firstY + j, firstZ + k));
        for (; chunk; chunk = load<usize>(chunk, OLDER_CHUNK)) {
          const dx = f32x4.sub(v128.load(chunk), Vector.x(point));
          const dy = f32x4.sub(v128.load(chunk, 16), Vector.y(point));
          const dz = f32x4.sub(v128.load(chunk, 32), Vector.z(point));
          const squared = Lanes.squared(dx, dy, dz);
          const cosine = Vector.rotate(chunk + 48, normal);
          const isNearer = v128.and(f32x4.lt(squared, least), f32x4.ge(cosine, f32x4.splat(SAME_FACING_COSINE)));
          least = v128.bitselect(squared, least, isNearer);
          nearest = v128.bitselect(i32x4.add(i32x4.splat(chunk as i32), i32x4(0, 4, 8, 12)), nearest, isNearer);
        }
      }
    }
  }
  // As integers, squared distances keep their order, and each carries its entry along.
  const low = v128.shuffle<u32>(nearest, least, 0, 4, 1, 5);
  const high = v128.shuffle<u32>(nearest, least, 2, 6, 3, 7);
  return min(
    min(i64x2.extract_lane(low, 0), i64x2.extract_lane(low, 1)),
    min(i64x2.extract_lane(high, 0), i64x2.extract_lane(high, 1)),
  ) as usize;
}

/**
 * Adds a key scan, and returns by how many entries the map grew. What is known within `spacingMetres` stays where it
 * was first seen, which is what holds drift down. There must be room for a chunk a surfel.
 */
export function addSurfels(map: usize, surfels: usize, count: u32, pose: usize, spacingMetres: f32, travel: f32): u32 {
  let added: u32 = 0;
  for (let surfel = surfels, end = surfels + count * SURFEL_BYTES; surfel < end; surfel += SURFEL_BYTES) {
    if (Surfel.weight(surfel) === 0) continue;
    const point = Surfel.placed(surfel, pose);
    const normal = Vector.rotate(pose, Surfel.normal(surfel));
    const known = findNearest(map, point, normal, spacingMetres);
    if (known) markSeen(known, travel, true);
    else added += u32(insert(map, point, normal, travel, !Surfel.isMovable(surfel)));
  }
  return added;
}

/**
 * Empties the map, whose chunks begin at `from`, and fills it again from `to` on with the entries that were seen since
 * `leastTravel`. Their places and travel are then measured from the given ones. Returns how many there are.
 */
export function moveEntries(
  map: usize,
  from: usize,
  to: usize,
  leastTravel: f32,
  x: f32,
  y: f32,
  z: f32,
  travel: f32,
): u32 {
  const end = Header.nextChunk(map);
  for (let chunk = from; chunk < end; chunk += CHUNK_BYTES) store<usize>(load<usize>(chunk, CELL), 0);
  store<usize>(map, to);
  let kept: u32 = 0;
  for (let chunk = from; chunk < end; chunk += CHUNK_BYTES) {
    for (let entry = chunk; entry < chunk + 16 && load<f32>(entry) !== Infinity; entry += 4) {
      const seenAt = load<f32>(entry, SEEN_AT);
      if (seenAt < leastTravel) continue;
      const point = f32x4.sub(Entry.position(entry), f32x4(x, y, z, 0));
      kept += u32(insert(map, point, Entry.normal(entry), seenAt - travel, load<bool>(Entry.settledFlag(entry))));
    }
  }
  return kept;
}

function markSeen(entry: usize, travel: f32, isSettled: bool): void {
  store<f32>(entry, travel, SEEN_AT);
  store<bool>(Entry.settledFlag(entry), isSettled);
}

/** Returns whether the map grew. */
function insert(map: usize, point: v128, normal: v128, travel: f32, isSettled: bool): bool {
  const at = cellsOf(map, point);
  const cell = cellAt(
    map,
    Header.isPlanar(map),
    i32x4.extract_lane(at, 0),
    i32x4.extract_lane(at, 1),
    i32x4.extract_lane(at, 2),
  );
  let chunk = load<usize>(cell);
  const count = chunk ? load<u32>(chunk, CELL_ENTRIES) : 0;
  const hasRoom = count < MAX_CELL_ENTRIES;
  if (hasRoom && count % 4 === 0) chunk = openChunk(map, cell);
  if (hasRoom) store<u32>(chunk, count + 1, CELL_ENTRIES);
  const entry = hasRoom ? chunk + 4 * (count % 4) : stalestOf(chunk);
  Lanes.scatter(entry, point);
  Lanes.scatter(entry + 48, normal);
  markSeen(entry, travel, isSettled);
  return hasRoom;
}

/** Its entries lie at infinity until they are written. */
function openChunk(map: usize, cell: usize): usize {
  const chunk = Header.nextChunk(map);
  store<usize>(map, chunk + CHUNK_BYTES);
  v128.store(chunk, f32x4.splat(Infinity));
  store<usize>(chunk, load<usize>(cell), OLDER_CHUNK);
  store<usize>(chunk, cell, CELL);
  store<usize>(cell, chunk);
  return chunk;
}

function stalestOf(chunk: usize): usize {
  let stalest = chunk;
  for (; chunk; chunk = load<usize>(chunk, OLDER_CHUNK)) {
    for (let entry = chunk + 12; entry >= chunk; entry -= 4)
      if (load<f32>(entry, SEEN_AT) <= load<f32>(stalest, SEEN_AT)) stalest = entry;
  }
  return stalest;
}
