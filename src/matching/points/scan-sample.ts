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

export const pointAt = (points: Float32Array, i: number): Vec3 => [points[3 * i], points[3 * i + 1], points[3 * i + 2]];

/** The sum of v vᵀ. */
export function scatterOf(vectors: Vec3[]): Float64Array {
  const scatter = new Float64Array(9);
  for (const v of vectors) for (let k = 0; k < 9; k++) scatter[k] += v[k % 3] * v[Math.floor(k / 3)];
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
  /** Both kinds, mixed by how much they constrain the pose. In the arena. */
  readonly points: Float32Array;
  /** Where the beam of each of those began. In the arena. */
  readonly beamStarts: Float32Array;
  count = 0;
  /** The points from the front by which a pose is judged. */
  fitCount = 0;

  private readonly kept: Float32Array;
  private readonly sorted: Float32Array;
  private readonly pose: Float32Array;
  private readonly cells: number;
  private readonly moments: number;
  private readonly mergedPlaces = new Map<number, number>();
  private keptCount = 0;
  private voxelMetres = 0;
  private scan: Scan | undefined;
  private up: Vec3 | undefined;

  constructor(private readonly space: Workspace) {
    const { arena } = space;
    this.points = arena.array(Float32Array, 3 * MAX_POINTS + 1);
    this.beamStarts = arena.array(Float32Array, 3 * MAX_POINTS + 1);
    this.kept = arena.array(Float32Array, 3 * MAX_RAW_POINTS + 1);
    this.sorted = arena.array(Float32Array, 3 * MAX_RAW_POINTS + 1);
    this.pose = arena.array(Float32Array, 16);
    this.cells = arena.allocate(32 * MAX_RAW_POINTS);
    this.moments = arena.allocate(68 * MAX_RAW_POINTS);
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
    this.writeBeamStarts(this.points.subarray(0, 3 * this.count), this.beamStarts);
  }

  /** Some of the sample's points, as a view that needs no thinning. */
  viewOf(chosen: Vec3[]): Scan {
    const points = Float32Array.from(chosen.flat());
    const beamStarts = new Float32Array(points.length);
    this.writeBeamStarts(points, beamStarts);
    return { points, beamStarts, sensorPosition: this.sensorPosition };
  }

  private thin(scan: Scan): void {
    const { kept } = this;
    this.scan = scan;
    this.up = undefined;
    this.sensorPosition = scan.sensorPosition;
    const count = Math.min(MAX_RAW_POINTS, scan.points.length / 3);
    if (3 * count === scan.points.length) kept.set(scan.points);
    else
      for (let i = 0; i < count; i++) kept.set(pointAt(scan.points, scatteredIndex(i, scan.points.length / 3)), 3 * i);
    this.probe(count);
    this.voxelMetres = clamp(VOXEL.perRange * this.medianRangeMetres, VOXEL.leastMetres, VOXEL.mostMetres);
    this.keptCount = scan.beamStarts ? count : this.keepSurfaces(count);
    this.mergedPlaces.clear();
    for (let i = 0; scan.beamStarts && i < scan.points.length; i += 3) this.mergedPlaces.set(keyAt(scan.points, i), i);
  }

  /** Thins one raw sweep, and drops its fog and its stray points. Returns how many are left. */
  private keepSurfaces(count: number): number {
    const { kernel } = this.space;
    const { kept, cells } = this;
    writePose(this.pose, { orientation: [0, 0, 0, 1], position: this.sensorPosition });
    const thinned = kernel.keepSolid(
      kept.byteOffset,
      count,
      this.voxelMetres,
      this.pose.byteOffset,
      cells,
      this.moments,
    );
    const supported = kernel.keepSupported(kept.byteOffset, thinned, 4 * this.voxelMetres, cells, this.moments);
    // Where most points are alone, the sensor is sparse and they are all it has.
    return supported > thinned / 2 ? supported : thinned;
  }

  private probe(count: number): void {
    const beams = Array.from({ length: Math.min(count, PROBE_POINTS) }, (_, i) =>
      subtract(pointAt(this.kept, scatteredIndex(i, count)), this.sensorPosition),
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
    const { sorted, keptCount, voxelMetres, cells } = this;
    sorted.set(this.kept.subarray(0, 3 * keptCount));
    writePose(this.pose, { orientation: worldFromBase, position: [0, 0, 0] });
    const columnMetres = Math.max(COLUMN.leastMetres, COLUMN.voxels * voxelMetres);
    const uprightCount = this.isSinglePlane
      ? keptCount
      : kernel.keepUpright(sorted.byteOffset, keptCount, this.pose.byteOffset, columnMetres, cells);
    this.upright = sorted.subarray(0, 3 * uprightCount);
    this.lying = sorted.subarray(3 * uprightCount, 3 * keptCount);
    for (const part of [this.upright, this.lying]) kernel.spread(part.byteOffset, part.length / 3, voxelMetres, cells);
  }

  private mix(): void {
    const { upright, lying, points } = this;
    this.count = Math.min(MAX_POINTS, this.keptCount);
    const balanced = Math.floor(((upright.length / 3) * GROUND_EVERY) / (GROUND_EVERY - 1));
    this.fitCount = Math.min(this.count, MAX_FIT_POINTS, Math.max(MIN_FIT_POINTS, balanced));
    for (let i = 0, uprightAt = 0, lyingAt = 0; i < this.count; i++) {
      const wantsLying = i % (i < this.fitCount ? GROUND_EVERY : 2) === 1;
      const isLying = uprightAt === upright.length || (wantsLying && lyingAt < lying.length);
      for (let axis = 0; axis < 3; axis++) points[3 * i + axis] = isLying ? lying[lyingAt++] : upright[uprightAt++];
    }
  }

  /** The kernels reorder the points, so those of a merged view are found again by their coordinates. */
  private writeBeamStarts(points: Float32Array, starts: Float32Array): void {
    const merged = this.scan?.beamStarts;
    for (let i = 0; i < points.length; i += 3) {
      const from = (merged && this.mergedPlaces.get(keyAt(points, i))) ?? 0;
      for (let axis = 0; axis < 3; axis++) starts[i + axis] = (merged ?? this.sensorPosition)[from + axis];
    }
  }
}

const keyAt = (points: Float32Array, i: number): number => points[i] + Math.PI * points[i + 1] + Math.E * points[i + 2];

/** Steps of the golden ratio, which keep time with no sensor's rings. */
const scatteredIndex = (i: number, count: number): number => Math.floor(((i * 0.618033988749895) % 1) * count);
