import type { Voxels } from '../voxels.js';
import type { Evidence } from './evidence.js';
import type { Site } from './site.js';

/** A surface's returns scatter this far, or to the next voxel. */
const SCATTER_METRES = 0.05;
/** A voxel with a smaller share of its best neighbour's hits holds only the scatter of that surface. */
const RIDGE_SHARE = 0.25;
/** What is seen over fewer views is dust, or a glimpse of someone passing. */
const LEAST_VIEWS = 3;

/** What a run makes of a voxel. */
export const Verdict = {
  /** It holds noise, or something that moved. */
  None: 0,
  /** It is on the old map, and stays. */
  Kept: 1,
  /** It is on the old map, and beams now pass through it. */
  Cleared: 2,
  Added: 3,
  /** It holds a surface that the old map has in the next voxel, or has painted over. */
  Known: 4,
} as const;

export function judge(
  { planar, isOffLimits }: Site,
  voxels: Voxels,
  evidence: Evidence,
  viewCount: number,
): Uint8Array {
  const [{ hits, firstHit, lastHit, isMapped }, { centroids }] = [evidence, voxels];
  const isPresent = isMapped.map((_, voxel) => Number(!evidence.isAbsent(voxel)));
  const reach = Math.max(1, Math.round(SCATTER_METRES / voxels.metres));
  return isMapped.map((isOld, voxel) => {
    if (isOld) return isPresent[voxel] ? Verdict.Kept : Verdict.Cleared;
    if (!isPresent[voxel]) return Verdict.None;
    let [most, lead, first, last, isKnown] = [0, hits[voxel], firstHit[voxel], lastHit[voxel], false];
    for (const other of voxels.around(voxel, reach, planar ? 0 : reach)) {
      isKnown ||= isMapped[other] + isPresent[other] === 2;
      lead += isPresent[other] ? hits[other] : -hits[other];
      if (!isPresent[other] || hits[other] === 0) continue;
      most = Math.max(most, hits[other]);
      first = Math.min(first, firstHit[other]);
      last = Math.max(last, lastHit[other]);
    }
    // Where most hits were on something that moved, the rest were too.
    if (lead <= 0 || hits[voxel] < RIDGE_SHARE * most) return Verdict.None;
    // From its own hits, since someone who passes is seen on one side of it before, and on the other after.
    const views = Math.max(last - firstHit[voxel], lastHit[voxel] - first) + 1;
    if (views < Math.min(LEAST_VIEWS, viewCount)) return Verdict.None;
    return isKnown || isOffLimits?.(centroids[3 * voxel], centroids[3 * voxel + 1]) ? Verdict.Known : Verdict.Added;
  });
}
