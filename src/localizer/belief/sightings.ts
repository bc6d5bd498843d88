// What the robot has seen, in patches of the local frame: which of it is new, and a view of it to search with.
import { transformPoints } from '../../geometry/cloud.js';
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
  const points = new Float32Array(3 * count);
  let end = 0;
  for (let at = 0; at < values.length; at += SURFEL_SIZE) {
    if (withMovable || values[at + KIND] !== Kind.Movable)
      for (let axis = 0; axis < 3; axis++) points[end++] = values[at + axis];
  }
  return points.subarray(0, end);
}

function sampleOf(points: Float32Array): Float32Array {
  const stride = Math.ceil(points.length / 3 / KEPT.spatialPoints) | 1;
  return points.filter((_, i) => Math.floor(i / 3) % stride === 0);
}

/** Calls `visit` with a hash of each point's patch, which is never 0. */
function visitPatches(
  points: Float32Array,
  localFromBase: Pose,
  planar: boolean,
  visit: (patch: number, at: number) => void,
): void {
  const [r0, r1, r2, r3, r4, r5, r6, r7, r8] = toRotationMatrix(localFromBase.orientation);
  const perMetre = 1 / PATCH_METRES;
  const [baseX, baseY, baseZ] = localFromBase.position;
  for (let at = 0; at < points.length; at += 3) {
    const x = Math.floor(perMetre * (r0 * points[at] + r1 * points[at + 1] + r2 * points[at + 2] + baseX));
    const y = Math.floor(perMetre * (r3 * points[at] + r4 * points[at + 1] + r5 * points[at + 2] + baseY));
    const z = planar ? 0 : Math.floor(perMetre * (r6 * points[at] + r7 * points[at + 1] + r8 * points[at + 2] + baseZ));
    visit((((x & 2047) << 18) | ((y & 2047) << 7) | (z & 127)) + 1, at);
  }
}

/** The patches in which a scan has surfels. */
export function patchesOf({
  surfels,
  localFromBase,
  planar,
}: Pick<LocalScan, 'surfels' | 'localFromBase' | 'planar'>): Set<number> {
  const patches = new Set<number>();
  visitPatches(positionsOf(surfels, true), localFromBase, planar, (patch) => patches.add(patch));
  return patches;
}

export class Sightings {
  /** In the last key scan. */
  scanPatches = 0;
  /** Seen for the first time, and not yet weighed. Infinite while all that is in view is new. */
  newPatches = Infinity;
  /** Rises whenever the robot may have been moved, after which earlier views say nothing of where it is. */
  epoch = 0;
  /** Until a search has looked at a map that replaced another. */
  isMapNew = false;
  private readonly seen = new Int32Array(1 << SLOT_BITS);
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
    const { seen } = this;
    const lasting = positionsOf(surfels, false);
    visitPatches(lasting, localFromBase, planar, (patch) => {
      const slot = Math.imul(patch, 0x9e3779b1) >>> (32 - SLOT_BITS);
      if (seen[slot] !== patch) this.newPatches++;
      seen[slot] = patch;
    });
    this.scanPatches = patchesOf(local).size;
    this.keyScans = this.keyScans.filter(
      (key, age) => age < KEPT.keyScans && travelMetres - key.travelMetres < KEPT.metres,
    );
    if (this.scanPatches >= WIDE_PATCHES) return;
    const points = planar ? lasting : sampleOf(scan.points);
    this.keyScans.unshift({ localFromBase, sensorPosition: scan.sensorPosition, points, travelMetres, driftVariance });
  }

  /** The newest scan, with what earlier ones saw in other patches if it is too little by itself. */
  view(local: LocalScan): View {
    const { scan, surfels, localFromBase, planar } = local;
    const covered = patchesOf(local);
    const alone = { scan, patches: covered.size };
    if (covered.size >= WIDE_PATCHES) return alone;
    const points = Array.from(planar ? positionsOf(surfels, true) : sampleOf(scan.points));
    const beamStarts = points.map((_, i) => scan.sensorPosition[i % 3]);
    for (const key of this.keyScans) {
      if (covered.size >= WIDE_PATCHES) break;
      const baseFromKey = between(localFromBase, key.localFromBase);
      const moved = transformPoints(baseFromKey, key.points);
      const start = transformPoint(baseFromKey, key.sensorPosition);
      const added: number[] = [];
      visitPatches(key.points, key.localFromBase, planar, (patch, at) => {
        if (covered.has(patch)) return;
        added.push(patch);
        points.push(moved[at], moved[at + 1], moved[at + 2]);
        beamStarts.push(...start);
      });
      for (const patch of added) covered.add(patch);
    }
    if (covered.size < WORTH_MERGING * alone.patches) return alone;
    const merged = { ...scan, points: Float32Array.from(points), beamStarts: Float32Array.from(beamStarts) };
    return { scan: merged, patches: covered.size };
  }
}
