// What the robot has seen, in patches of the local frame: which of it is new, and a view of it to search with.
import { newFloats, transformPoints } from '../../geometry/cloud.js';
import { between, type Pose, toRotationMatrix, transformPoint, type Vec3 } from '../../geometry/pose.js';
import { PATCH_METRES } from '../../matching/divergence.js';
import type { Scan } from '../../matching/matcher.js';
import type { LocalScan } from '../motion/lidar-odometry.js';
import { KIND, Kind, SURFEL_SIZE, type Surfels } from '../motion/surfels.js';

/** Earlier key scans are added to a scan of fewer patches than this, as far back as their drift allows. */
const WIDE_PATCHES = 40;
const KEPT = { keyScans: 40, metres: 6, driftMetres: 0.2, spatialPoints: 2000 };
/** A few more patches are not worth the finer detail of the scan itself. */
const WORTH_MERGING = 1.25;
/** Patches are remembered by a hash, each in one of this many slots. A forgotten one counts as new again. */
const SLOT_BITS = 16;

export interface View {
  /** In the base frame of the newest scan. */
  readonly scan: Scan;
  readonly patches: number;
}

interface KeyScan {
  readonly localFromBase: Pose;
  readonly sensorPosition: Vec3;
  readonly points: Float32Array;
  readonly travelMetres: number;
  readonly driftVariance: number;
}

function positionsOf({ values, count }: Surfels, withMovable: boolean): Float32Array {
  const points = newFloats(3 * count);
  let end = 0;
  for (let at = 0; at < values.length; at += SURFEL_SIZE) {
    if (withMovable || values[at + KIND] !== Kind.Movable)
      for (let axis = 0; axis < 3; axis++) points[end++] = values[at + axis];
  }
  return points.subarray(0, end);
}

function sampleOf(points: Float32Array): Float32Array {
  const stride = Math.ceil(points.length / 3 / KEPT.spatialPoints) | 1;
  const sample = newFloats(3 * Math.ceil(points.length / 3 / stride));
  for (let i = 0; i < sample.length; i++) sample[i] = points[(i - (i % 3)) * stride + (i % 3)];
  return sample;
}

/** A hash of the patch of each point, which is never 0. The points are `stride` values apart. */
function patchesAt(values: Float32Array, stride: number, localFromBase: Pose, planar: boolean): number[] {
  const r = toRotationMatrix(localFromBase.orientation);
  const base = localFromBase.position;
  const perMetre = 1 / PATCH_METRES;
  const patches: number[] = [];
  for (let at = 0; at < values.length; at += stride) {
    const x = Math.floor(perMetre * (r[0] * values[at] + r[1] * values[at + 1] + r[2] * values[at + 2] + base[0]));
    const y = Math.floor(perMetre * (r[3] * values[at] + r[4] * values[at + 1] + r[5] * values[at + 2] + base[1]));
    const z = Math.floor(perMetre * (r[6] * values[at] + r[7] * values[at + 1] + r[8] * values[at + 2] + base[2]));
    patches.push((((x & 2047) << 18) | ((y & 2047) << 7) | (planar ? 0 : z & 127)) + 1);
  }
  return patches;
}

/** The patches in which a scan has surfels. */
export const patchesOf = ({
  surfels,
  localFromBase,
  planar,
}: Pick<LocalScan, 'surfels' | 'localFromBase' | 'planar'>): Set<number> =>
  new Set(patchesAt(surfels.values, SURFEL_SIZE, localFromBase, planar));

export class Sightings {
  /** In the last key scan. */
  scanPatches = 0;
  /** Seen for the first time, and not yet weighed. Infinite while all that is in view is new. */
  newPatches = Infinity;
  /** Rises whenever the robot may have been moved, after which earlier views say nothing of where it is. */
  epoch = 0;
  /** Until a search has looked at a map that replaced another. */
  isMapNew = false;
  /** In each slot, a patch that has been seen, and the last key scan that had a surfel there. */
  private readonly seen = new Int32Array(2 << SLOT_BITS);
  private keyScanCount = 0;
  private keyScans: KeyScan[] = [];
  /** Of the local position, summed over the run. */
  private driftVariance = 0;

  forget(): void {
    this.seen.fill(0);
    this.keyScans = [];
    this.scanPatches = 0;
    this.newPatches = Infinity;
    this.epoch++;
  }

  /** For a search of the whole map, which uses them up. */
  takeNew(): number {
    const { newPatches } = this;
    this.newPatches = 0;
    this.isMapNew = false;
    return newPatches;
  }

  add(local: LocalScan): void {
    const driftVariance = (this.driftVariance += local.drift.spread().metres ** 2);
    while (driftVariance - (this.keyScans.at(-1)?.driftVariance ?? Infinity) > KEPT.driftMetres ** 2)
      this.keyScans.pop();
    if (!local.isKeyScan && this.scanPatches > 0) return;
    const { scan, surfels, localFromBase, planar, travelMetres } = local;
    this.countPatches(local);
    const { keyScans } = this;
    while (keyScans.length > KEPT.keyScans || travelMetres - (keyScans.at(-1)?.travelMetres ?? Infinity) >= KEPT.metres)
      keyScans.pop();
    if (this.scanPatches >= WIDE_PATCHES) return;
    const points = planar ? positionsOf(surfels, false) : sampleOf(scan.points);
    this.keyScans.unshift({ localFromBase, sensorPosition: scan.sensorPosition, points, travelMetres, driftVariance });
  }

  private countPatches({ surfels: { values }, localFromBase, planar }: LocalScan): void {
    const { seen } = this;
    const patches = patchesAt(values, SURFEL_SIZE, localFromBase, planar);
    const keyScan = ++this.keyScanCount;
    this.scanPatches = 0;
    for (let i = 0; i < patches.length; i++) {
      const slot = 2 * (Math.imul(patches[i], 0x9e3779b1) >>> (32 - SLOT_BITS));
      if (seen[slot + 1] !== keyScan) this.scanPatches++;
      seen[slot + 1] = keyScan;
      if (seen[slot] === patches[i] || values[i * SURFEL_SIZE + KIND] === Kind.Movable) continue;
      seen[slot] = patches[i];
      this.newPatches++;
    }
  }

  /** The newest scan, with what earlier ones saw in other patches if it is too little by itself. */
  view(local: LocalScan): View {
    const { scan, surfels, localFromBase, planar } = local;
    const covered = patchesOf(local);
    const alone = { scan, patches: covered.size };
    if (covered.size >= WIDE_PATCHES) return alone;
    const own = planar ? positionsOf(surfels, true) : sampleOf(scan.points);
    const points: number[] = [];
    const beamStarts: number[] = [];
    for (let i = 0; i < own.length; i++) {
      points.push(own[i]);
      beamStarts.push(scan.sensorPosition[i % 3]);
    }
    for (const key of this.keyScans) {
      if (covered.size >= WIDE_PATCHES) break;
      const baseFromKey = between(localFromBase, key.localFromBase);
      const moved = transformPoints(baseFromKey, key.points);
      const start = transformPoint(baseFromKey, key.sensorPosition);
      const patches = patchesAt(key.points, 3, key.localFromBase, planar);
      patches.forEach((patch, i) => {
        if (covered.has(patch)) return;
        points.push(moved[3 * i], moved[3 * i + 1], moved[3 * i + 2]);
        beamStarts.push(start[0], start[1], start[2]);
      });
      for (const patch of patches) covered.add(patch);
    }
    if (covered.size < WORTH_MERGING * alone.patches) return alone;
    const merged = {
      points: new Float32Array(points),
      sensorPosition: scan.sensorPosition,
      beamStarts: new Float32Array(beamStarts),
    };
    return { scan: merged, patches: covered.size };
  }
}
