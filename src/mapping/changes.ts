import { type Cloud, transformPoints } from '../geometry/cloud.js';
import { IDENTITY } from '../geometry/pose.js';
import type { Site } from './survey/site.js';
import type { Survey } from './survey/survey.js';
import { Verdict } from './survey/verdicts.js';
import { selectPoints } from './voxels.js';

/** Where a run disagrees with a map, as a point for each cell or voxel, in the map's frame. */
export interface Changes {
  /** Seen, but not mapped. */
  readonly added: Cloud;
  /** Mapped, but seen through. */
  readonly cleared: Cloud;
  readonly voxelMetres: number;
  readonly planar: boolean;
}

/** Roughly, for the user: a length on a grid, and an area on a point map. */
export function sizeOf({ points }: Cloud, { voxelMetres, planar }: Changes): string {
  const metres = (points.length / 3) * voxelMetres;
  return planar ? `${metres.toFixed(1)} m` : `${(metres * voxelMetres).toFixed(1)} m²`;
}

export function changesOf({ mapFromSite, voxelMetres, planar }: Site, { voxels, verdicts }: Survey): Changes {
  const [added, cleared] = [Verdict.Added, Verdict.Cleared].map((verdict) => {
    const points = selectPoints(voxels.centroids, (voxel) => verdicts[voxel] === verdict);
    return {
      origin: mapFromSite.position,
      points: transformPoints({ ...IDENTITY, orientation: mapFromSite.orientation }, points),
    };
  });
  return { added, cleared, voxelMetres, planar };
}
