// A scan against the distance field. A pose is three rotation columns, a translation and the sensor's position on the
// base, 16 bytes each.
import { Field, FLAT, OCCUPIED, Plane } from './plane';
import { Vector } from './vector';
import { Table } from './voxels';

/** What a point on foliage, a pole or an edge counts for beside one on a plane. */
const ROUGH_WEIGHT: f32 = 0.25;
/** The tangent of the angle by which a good pose and a good beam may still be off. */
const SLACK_PER_METRE: f32 = 0.002;
/** A beam that meets a plane at a smaller sine only grazes it. */
const GRAZING_SINE: f32 = 0.2;
/** How far behind a surface a beam must end to have gone through it. */
const THROUGH_METRES: f32 = 0.3;
const SAME_PLANE_COSINE: f32 = 0.94;

/**
 * Gauss-Newton sums for the distances of the points, under a Geman-McClure loss of scale `metres`.
 * With n the normal, c = (R p) x n and r the distance, `sums` gets eleven vectors: (n, r) times each part of n; c times
 * each part of n; c times each part of c; c times r; and last the weight, the weighted r², the loss and the inliers.
 * A point takes the surface that is nearest to a spot `shortMetres` before it on its beam, so that of the two faces of
 * a thin wall it gets the one that the sensor sees.
 * Where `field` has nothing, a plane of `coarserField` serves. Surfaces steeper than `maxRise` alone count.
 */
export function accumulate(
  field: usize,
  coarserField: usize,
  points: usize,
  count: u32,
  pose: usize,
  metres: f32,
  shortMetres: f32,
  maxRise: f32,
  sums: usize,
): void {
  memory.fill(sums, 0, 176);
  const perScale2: f32 = 1 / (metres * metres);
  const sensorArm = Vector.rotate(pose, v128.load(pose, 64));
  for (let i: u32 = 0; i < count; i++) {
    const arm = Vector.rotate(pose, v128.load(points + i * 12));
    const beam = f32x4.sub(arm, sensorArm);
    const shortfall = Vector.scale(beam, shortMetres / sqrt(Vector.dot(beam, beam) + 1e-6));
    const point = f32x4.sub(f32x4.add(arm, v128.load(pose, 48)), shortfall);
    let source = field;
    let plane = Field.plane(field, point);
    if (!plane) {
      source = coarserField;
      plane = Field.plane(coarserField, point);
      if (!(plane & FLAT)) continue;
    }
    const normal = Plane.normal(plane);
    if (abs(f32x4.extract_lane(normal, 2)) > maxRise) continue;
    const distance = Field.metres(source, plane, point) + Vector.dot(normal, shortfall);
    const closeness: f32 = 1 / (1 + distance * distance * perScale2);
    const trust: f32 = plane & FLAT ? 1 : ROUGH_WEIGHT;
    const weight = trust * closeness * closeness;
    const turn = Vector.cross(arm, normal);
    const shift = f32x4.replace_lane(normal, 3, distance);
    const weightedNormal = Vector.scale(normal, weight);
    addOuter(sums, shift, weightedNormal);
    addOuter(sums + 48, turn, weightedNormal);
    addOuter(sums + 96, turn, Vector.scale(turn, weight));
    v128.store(sums, f32x4.add(v128.load(sums, 144), Vector.scale(turn, weight * distance)), 144);
    const totals = f32x4(weight, weight * distance * distance, trust * closeness, closeness);
    v128.store(sums, f32x4.add(v128.load(sums, 160), totals), 160);
  }
}

function addOuter(sums: usize, a: v128, b: v128): void {
  v128.store(sums, f32x4.add(v128.load(sums), f32x4.mul(a, Vector.x(b))));
  v128.store(sums, f32x4.add(v128.load(sums, 16), f32x4.mul(a, Vector.y(b))), 16);
  v128.store(sums, f32x4.add(v128.load(sums, 32), f32x4.mul(a, Vector.z(b))), 32);
}

/** How far the base is above the level surface that the field has there, or 0. */
export function floorBelow(field: usize, pose: usize): f32 {
  const plane = Field.plane(field, v128.load(pose, 48));
  const rise = f32x4.extract_lane(Plane.normal(plane), 2);
  return abs(rise) > SAME_PLANE_COSINE ? Field.metres(field, plane, v128.load(pose, 48)) / rise : 0;
}

enum Verdict {
  Unmapped,
  Short,
  Through,
  OnRough,
  OnFlat,
}

/**
 * Writes two vectors per point: the normal where it ends with its verdict, and (R p) x normal.
 * `fields` lists the finest field, the next and the coarsest.
 */
export function judge(fields: usize, points: usize, count: u32, pose: usize, metres: f32, verdicts: usize): void {
  const sensor = f32x4.add(Vector.rotate(pose, v128.load(pose, 64)), v128.load(pose, 48));
  for (let i: u32 = 0; i < count; i++) {
    const arm = Vector.rotate(pose, v128.load(points + i * 12));
    const point = f32x4.add(arm, v128.load(pose, 48));
    const beam = f32x4.sub(point, sensor);
    const range = sqrt(Vector.dot(beam, beam));
    let field = load<u32>(fields);
    let plane = Field.plane(field, point);
    if (!plane) plane = Field.plane((field = load<u32>(fields, 4)), point);
    // A rough surface scatters about its plane.
    const tolerance = (plane & FLAT ? metres : 2 * metres) + SLACK_PER_METRE * range;
    let verdict = Verdict.Unmapped;
    if (crossesSurface(load<u32>(fields), load<u32>(fields, 8), sensor, Vector.scale(beam, 1 / range), range))
      verdict = Verdict.Through;
    else if (plane && abs(Field.metres(field, plane, point)) < tolerance) {
      verdict = plane & FLAT ? Verdict.OnFlat : Verdict.OnRough;
    } else if (Field.plane(load<u32>(fields, 8), point)) verdict = Verdict.Short;
    v128.store(verdicts + i * 32, f32x4.replace_lane(Plane.normal(plane), 3, verdict as f32));
    v128.store(verdicts + i * 32, Vector.cross(arm, Plane.normal(plane)), 16);
  }
}

/** Only planes stop a beam, since it may pass through foliage and beside poles and edges. */
function crossesSurface(field: usize, coarsest: usize, start: v128, direction: v128, range: f32): bool {
  const voxel = Table.metres(field);
  // The field is at least two voxels thick about a surface, so steps of two can't miss it.
  for (let along: f32 = 2 * voxel; along < range; along += 2 * voxel) {
    const point = f32x4.add(start, Vector.scale(direction, along));
    const plane = Field.plane(field, point);
    // Outside the coarsest field, no surface is within one of its voxels.
    if (!plane && !Field.plane(coarsest, point)) along += Table.metres(coarsest) - voxel;
    if (!(plane & FLAT)) continue;
    const sine = Vector.dot(Plane.normal(plane), direction);
    if (abs(sine) < GRAZING_SINE) continue;
    const ahead = -Field.metres(field, plane, point) / sine;
    if (abs(ahead) > 1.5 * voxel || (range - along - ahead) * abs(sine) < max(THROUGH_METRES, 2 * voxel)) continue;
    if (isAmidSurface(field, f32x4.add(point, Vector.scale(direction, ahead)), Plane.normal(plane))) return true;
  }
  return false;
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
