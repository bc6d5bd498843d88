// A thinned scan and the field it is laid on. Every 2D matcher works in this frame: a pose is the sensor's position
// in cells with the base's heading, so that beams start at it and turning moves the points least.
import { fromPlanar, type PlanarPose, type Pose, wrapAngle, yawOf } from '../../geometry/pose.js';
import type { Arena } from '../../kernels/arena.js';
import { type GridFieldKernel, loadGridFieldKernel } from '../../kernels/grid.js';
import type { GridField } from '../../map/grid-field.js';
import { PATCH_METRES } from '../divergence.js';
import type { Scan } from '../matcher.js';

/** Nearer points share their map errors, and would let what is close by outvote the rest of the scene. */
const SPACING_GRAINS = 1.5;
/** What is this narrow and stands free is often a person, and near the sensor would count for metres of wall. */
const FOREGROUND = { widthMetres: 0.7, gapMetres: 0.15 };
/** Fog, rain and dust give lone returns near the sensor. So do table legs and rack uprights, but fewer. */
const SPECKS = { gapMetres: 0.08, reachMetres: 10, limit: 16 };
/** Keeps a point's square within the 16 bits that thinning has for it. */
const MAX_RANGE_METRES = 1000;

function sampleEvenly(points: Float32Array, most: number): Float32Array {
  const stride = points.length / 3 / most;
  return stride <= 1
    ? points
    : new Float32Array(3 * most).map((_, i) => points[3 * Math.floor(Math.floor(i / 3) * stride) + (i % 3)]);
}

export class FieldScan {
  readonly kernel: GridFieldKernel;
  /** The points about the sensor, in cells. Any leading part is an even sample of the whole. */
  readonly xs: Float32Array;
  readonly ys: Float32Array;
  count = 0;
  /** In how many patches they lie. */
  patchCount = 0;
  /** The root mean square range, in cells: how far a radian moves the points. */
  typicalRange = 1;
  /** Where their beams start, likewise: all xs, then all ys. */
  private readonly starts: Float32Array;
  private source?: Scan;
  private sensorX = 0;
  private sensorY = 0;
  private input: Float32Array = new Float32Array(0);
  private slots = 0;

  constructor(
    readonly arena: Arena,
    readonly field: GridField,
  ) {
    this.kernel = loadGridFieldKernel(arena);
    this.xs = arena.array(Float32Array, this.kernel.MAX_POINTS.value);
    this.ys = arena.array(Float32Array, this.xs.length);
    this.starts = arena.array(Float32Array, 4 * this.xs.length);
    const facingCount = this.kernel.FACINGS.value;
    const tensors = arena.array(Float32Array, 4 * (facingCount + 1));
    const normals = arena.array(Float32Array, 2 * (facingCount + 1));
    tensors.set([0.5, 0, 0.5]);
    for (let i = 0; i < facingCount; i++) {
      const [x, y] = [Math.cos((Math.PI * i) / facingCount), Math.sin((Math.PI * i) / facingCount)];
      tensors.set([x * x, x * y, y * y], 4 * (i + 1));
      normals.set([x, y], 2 * (i + 1));
    }
    const { classes, nearness, facings, width, height, reachCells, grainCells } = field;
    this.kernel.useField(classes, nearness, facings, width, height, reachCells, grainCells);
    const work = arena.allocate(this.kernel.WORK_BYTES.value);
    this.kernel.useScan(
      this.xs.byteOffset,
      this.ys.byteOffset,
      this.starts.byteOffset,
      tensors.byteOffset,
      normals.byteOffset,
      work,
    );
  }

  load(scan: Scan): void {
    if (scan === this.source) return;
    this.source = scan;
    [this.sensorX, this.sensorY] = scan.sensorPosition;
    const { xs, ys, starts } = this;
    let count: number;
    if (scan.beamStarts) {
      this.spreadOut(this.stage(sampleEvenly(scan.beamStarts, xs.length)), starts, starts.subarray(xs.length));
      count = this.stage(sampleEvenly(scan.points, xs.length));
    } else {
      starts.fill(0, 0, 2 * xs.length);
      count = this.thin(scan);
    }
    this.spreadOut(count, xs, ys);
    this.kernel.findNormals(this.input.byteOffset, count, this.slots);
    const normals = starts.byteOffset + 2 * xs.byteLength;
    this.kernel.spreadOut(this.slots, count, 0, 0, 1, normals, normals + xs.byteLength);
    this.count = count;
    this.patchCount = this.kernel.thin(this.input.byteOffset, count, PATCH_METRES, MAX_RANGE_METRES, this.slots);
    let squares = 0;
    for (let i = 0; i < count; i++) squares += xs[i] * xs[i] + ys[i] * ys[i];
    this.typicalRange = Math.max(10 * this.field.grainCells, Math.sqrt(squares / Math.max(1, count)));
  }

  /** Copies points to where the kernel can work on them, with room for one more. Returns how many they are. */
  private stage(points: Float32Array): number {
    const count = points.length / 3;
    if (points.length + 3 > this.input.length) {
      const capacity = 2 ** Math.ceil(Math.log2(count + 1));
      this.input = this.arena.array(Float32Array, 3 * capacity);
      this.slots = this.arena.allocate(16 * capacity);
    }
    this.input.set(points);
    return count;
  }

  /** Stages and thins one sweep, and returns how many points are left. */
  private thin(scan: Scan): number {
    let count = this.stage(scan.points);
    this.input.set(scan.sensorPosition, 3 * count);
    const points = this.input.byteOffset;
    const sensor = points + 12 * count;
    count = this.kernel.thinSpecks(points, count, sensor, SPECKS.gapMetres, SPECKS.reachMetres, SPECKS.limit);
    count = this.kernel.thinForeground(points, count, sensor, FOREGROUND.gapMetres, FOREGROUND.widthMetres);
    let side = SPACING_GRAINS * this.field.grainCells * this.field.cellMetres;
    do {
      count = this.kernel.thin(points, count, side, MAX_RANGE_METRES, this.slots);
      side *= Math.max(1.2, Math.sqrt(count / this.xs.length));
    } while (count > this.xs.length);
    return count;
  }

  private spreadOut(count: number, xs: Float32Array, ys: Float32Array): void {
    const { input, sensorX, sensorY, field } = this;
    this.kernel.spreadOut(
      input.byteOffset,
      count,
      sensorX,
      sensorY,
      1 / field.cellMetres,
      xs.byteOffset,
      ys.byteOffset,
    );
  }

  /** Lays the points on the field for the kernel to work on. */
  place({ x, y, yaw }: PlanarPose): void {
    this.kernel.place(this.count, x, y, Math.cos(yaw), Math.sin(yaw));
  }

  /** About how far the points move between two poses. */
  cellsBetween(a: PlanarPose, b: PlanarPose): number {
    return Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (wrapAngle(a.yaw - b.yaw) * this.typicalRange) ** 2);
  }

  /** From the base to the sensor along the field's axes, in cells. */
  leverAt(yaw: number): [x: number, y: number] {
    const cosine = Math.cos(yaw) / this.field.cellMetres;
    const sine = Math.sin(yaw) / this.field.cellMetres;
    return [cosine * this.sensorX - sine * this.sensorY, sine * this.sensorX + cosine * this.sensorY];
  }

  toField(mapFromBase: Pose): PlanarPose {
    const { mapFromField, cellMetres } = this.field;
    const x = (mapFromBase.position[0] - mapFromField.x) / cellMetres;
    const y = (mapFromBase.position[1] - mapFromField.y) / cellMetres;
    const yaw = yawOf(mapFromBase.orientation) - mapFromField.yaw;
    const cosine = Math.cos(mapFromField.yaw);
    const sine = Math.sin(mapFromField.yaw);
    const lever = this.leverAt(yaw);
    return { x: cosine * x + sine * y + lever[0], y: cosine * y - sine * x + lever[1], yaw };
  }

  toMap(pose: PlanarPose): Pose {
    const { mapFromField, cellMetres } = this.field;
    const lever = this.leverAt(pose.yaw);
    const x = (pose.x - lever[0]) * cellMetres;
    const y = (pose.y - lever[1]) * cellMetres;
    const cosine = Math.cos(mapFromField.yaw);
    const sine = Math.sin(mapFromField.yaw);
    return fromPlanar({
      x: mapFromField.x + cosine * x - sine * y,
      y: mapFromField.y + sine * x + cosine * y,
      yaw: wrapAngle(pose.yaw + mapFromField.yaw),
    });
  }
}

/** A box of poses in the field frame. */
export interface FieldWindow {
  readonly centre: PlanarPose;
  readonly cells: number;
  readonly radians: number;
}
