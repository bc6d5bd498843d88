// A scan, thinned and put in an order such that any number of points from the front is a fair, telling sample.
import { symmetricEigen } from '../../geometry/matrix.js';
import {
  conjugate,
  dot,
  norm,
  type Pose,
  type Quat,
  rotate,
  subtract,
  toRotationMatrix,
  type Vec3,
} from '../../geometry/pose.js';
import { clamp } from '../../geometry/scalars.js';
import type { Workspace } from '../../map/points/voxel-table.js';
import type { Scan } from '../matcher.js';

const MAX_RAW_POINTS = 1 << 17;
export const MAX_POINTS = 4096;
const MAX_FIT_POINTS = 512;
const MIN_FIT_POINTS = 128;
/** Upright points fix place and heading. The ground fits nearly anywhere, so it is one point in this many. */
const GROUND_EVERY = 4;
/** Thinning follows the size of the scene: its voxel is a share of the median range. */
const VOXEL = { perRange: 1 / 40, leastMetres: 0.04, mostMetres: 0.3 };
const COLUMN = { voxels: 2, leastMetres: 0.2 };
/** Within this, a change of tilt leaves walls upright. */
const SAME_UP_COSINE = Math.cos(0.1);
const LEAST_MOUNT_METRES = 0.05;
const PROBE_POINTS = 128;
/** A scan is one plane if it is this thin for its size. Motion compensation bends it a little. */
const PLANE_THICKNESS = 0.004;

/** Writes a pose as the kernels read it. */
export function writePose(target: Float32Array, { orientation, position }: Pose): void {
  const rotation = toRotationMatrix(orientation);
  for (let row = 0; row < 3; row++) {
    for (let column = 0; column < 3; column++) target[4 * column + row] = rotation[3 * row + column];
    target[12 + row] = position[row];
  }
}

/** A point of `upright` or `lying` is x, y, z and its number in the scan. */
export const POINT_FLOATS = 4;

export const countOf = (points: Float32Array): number => points.length / POINT_FLOATS;

export function pointAt(points: Float32Array, i: number, floats = POINT_FLOATS): Vec3 {
  return [points[floats * i], points[floats * i + 1], points[floats * i + 2]];
}

/** The sum of v vᵀ. */
export function scatterOf(vectors: Vec3[]): Float64Array {
  const scatter = new Float64Array(9);
  for (const v of vectors) {
    for (let row = 0; row < 3; row++) {
      scatter[3 * row] += v[row] * v[0];
      scatter[3 * row + 1] += v[row] * v[1];
      scatter[3 * row + 2] += v[row] * v[2];
    }
  }
  return scatter;
}

export class ScanSample {
  sensorPosition: Vec3 = [0, 0, 0];
  /** Whether all beams lie in one plane. Such a scan says nothing of height, roll or pitch. */
  isSinglePlane = false;
  medianRangeMetres = 0;
  /** On walls, poles and trees, evenly spread from the front. */
  upright: Float32Array = new Float32Array();
  /** The others, likewise. */
  lying: Float32Array = new Float32Array();
  /** Both kinds as x, y, z triples, mixed by how much they constrain the pose. In the arena. */
  readonly points: Float32Array;
  /** Where the beam of each of those began. In the arena. */
  readonly beamStarts: Float32Array;
  count = 0;
  /** The points from the front by which a pose is judged. */
  fitCount = 0;

  private readonly raw: Float32Array;
  /** Where each beam of a merged view began, or else the one place where all did. */
  private readonly rawStarts: Float32Array;
  private readonly kept: number;
  private readonly sorted: Float32Array;
  private readonly pose: Float32Array;
  private readonly table: number;
  private readonly room: number;
  private keptCount = 0;
  private voxelMetres = 0;
  private scan: Scan | undefined;
  private up: Vec3 | undefined;

  constructor(private readonly space: Workspace) {
    const { arena } = space;
    this.points = arena.array(Float32Array, 3 * MAX_POINTS + 1);
    this.beamStarts = arena.array(Float32Array, 3 * MAX_POINTS + 1);
    this.raw = arena.array(Float32Array, 3 * MAX_RAW_POINTS + 1);
    this.rawStarts = arena.array(Float32Array, 3 * MAX_RAW_POINTS + 1);
    this.kept = arena.allocate(4 * POINT_FLOATS * MAX_RAW_POINTS);
    this.sorted = arena.array(Float32Array, POINT_FLOATS * MAX_RAW_POINTS);
    this.pose = arena.array(Float32Array, 16);
    this.table = arena.allocate(32 * MAX_RAW_POINTS);
    this.room = arena.allocate(32 * MAX_RAW_POINTS + 64);
  }

  /** A single plane of beams sees no floor, but the base beneath a mounted sensor is taken to be on one. */
  get standsOnFloor(): boolean {
    return this.isSinglePlane && this.sensorPosition[2] > LEAST_MOUNT_METRES;
  }

  /** Only the tilt of `worldFromBase` matters. */
  load(scan: Scan, worldFromBase: Quat): void {
    if (scan !== this.scan) this.thin(scan);
    const up = rotate(conjugate(worldFromBase), [0, 0, 1]);
    if (this.up && dot(up, this.up) > SAME_UP_COSINE) return;
    this.up = up;
    this.sort(worldFromBase);
    this.mix();
  }

  /** The points of the scan with these numbers, as a view that needs no thinning. */
  viewOf(numbers: number[]): Scan {
    const { raw, rawStarts, startFloats } = this;
    const [points, beamStarts] = [new Float32Array(3 * numbers.length), new Float32Array(3 * numbers.length)];
    for (let i = 0; i < numbers.length; i++) {
      for (let axis = 0; axis < 3; axis++) {
        points[3 * i + axis] = raw[3 * numbers[i] + axis];
        beamStarts[3 * i + axis] = rawStarts[startFloats * numbers[i] + axis];
      }
    }
    return { points, beamStarts, sensorPosition: this.sensorPosition };
  }

  private get startFloats(): number {
    return this.scan?.beamStarts ? 3 : 0;
  }

  private thin(scan: Scan): void {
    const { kernel } = this.space;
    const { raw, kept, table, room } = this;
    this.scan = scan;
    this.up = undefined;
    this.sensorPosition = scan.sensorPosition;
    const count = copyScattered(scan.points, raw);
    copyScattered(scan.beamStarts ?? Float32Array.from(scan.sensorPosition), this.rawStarts);
    this.probe(count);
    this.voxelMetres = clamp(VOXEL.perRange * this.medianRangeMetres, VOXEL.leastMetres, VOXEL.mostMetres);
    if (scan.beamStarts) {
      kernel.keepAll(raw.byteOffset, (this.keptCount = count), kept);
      return;
    }
    writePose(this.pose, { orientation: [0, 0, 0, 1], position: this.sensorPosition });
    const solid = kernel.keepSolid(raw.byteOffset, count, this.voxelMetres, this.pose.byteOffset, kept, table, room);
    this.keptCount = kernel.keepSupported(kept, solid, 4 * this.voxelMetres, table, room);
  }

  private probe(count: number): void {
    const beams = Array.from({ length: Math.min(count, PROBE_POINTS) }, (_, i) =>
      subtract(pointAt(this.raw, scatteredIndex(i, count), 3), this.sensorPosition),
    );
    this.medianRangeMetres =
      Float64Array.from(beams, norm)
        .sort()
        .at(beams.length >> 1) ?? 0;
    const { values } = symmetricEigen(scatterOf(beams));
    this.isSinglePlane = values[0] < PLANE_THICKNESS ** 2 * values[2];
  }

  private sort(worldFromBase: Quat): void {
    const { kernel } = this.space;
    const { kept, sorted, keptCount, voxelMetres, table, room } = this;
    writePose(this.pose, { orientation: worldFromBase, position: [0, 0, 0] });
    const columnMetres = Math.max(COLUMN.leastMetres, COLUMN.voxels * voxelMetres);
    const found = kernel.sortUpright(
      kept,
      keptCount,
      this.pose.byteOffset,
      columnMetres,
      sorted.byteOffset,
      table,
      room,
    );
    const uprightCount = this.isSinglePlane ? keptCount : found;
    this.upright = sorted.subarray(0, POINT_FLOATS * uprightCount);
    this.lying = sorted.subarray(POINT_FLOATS * uprightCount, POINT_FLOATS * keptCount);
    for (const part of [this.upright, this.lying]) kernel.spread(part.byteOffset, countOf(part), voxelMetres, table);
  }

  private mix(): void {
    const uprightCount = countOf(this.upright);
    this.count = Math.min(MAX_POINTS, this.keptCount);
    const balanced = Math.floor((uprightCount * GROUND_EVERY) / (GROUND_EVERY - 1));
    this.fitCount = Math.min(this.count, MAX_FIT_POINTS, Math.max(MIN_FIT_POINTS, balanced));
    this.space.kernel.mix(
      this.sorted.byteOffset,
      uprightCount,
      this.keptCount,
      this.count,
      this.fitCount,
      GROUND_EVERY,
      this.rawStarts.byteOffset,
      4 * this.startFloats,
      this.points.byteOffset,
      this.beamStarts.byteOffset,
    );
  }
}

/** Copies x, y, z triples, or as many of them from all over as there is room for. Returns how many. */
function copyScattered(triples: Float32Array, target: Float32Array): number {
  const count = triples.length / 3;
  if (count <= MAX_RAW_POINTS) target.set(triples);
  else for (let i = 0; i < MAX_RAW_POINTS; i++) target.set(pointAt(triples, scatteredIndex(i, count), 3), 3 * i);
  return Math.min(count, MAX_RAW_POINTS);
}

/** Steps of the golden ratio, which keep time with no sensor's rings. */
const scatteredIndex = (i: number, count: number): number => Math.floor(((i * 0.618033988749895) % 1) * count);
