import { IDENTITY } from '../geometry/pose.js';
import type { PointMap } from '../map/map-source.js';
import type { Site } from './survey/site.js';
import type { Survey } from './survey/survey.js';
import { Verdict } from './survey/verdicts.js';
import { selectPoints } from './voxels.js';

export const siteOfPoints = ({ origin, points }: PointMap, voxelMetres: number): Site => ({
  planar: false,
  voxelMetres,
  mapFromSite: { ...IDENTITY, position: origin },
  surfaces: points,
});

/** The old points that stay, just as they were, and then a point for each new voxel. */
export function refreshPoints(old: PointMap, { voxels, verdicts }: Survey): PointMap {
  const verdictOf = (i: number): number =>
    verdicts[voxels.find(old.points[3 * i], old.points[3 * i + 1], old.points[3 * i + 2])];
  const kept = selectPoints(old.points, (i) => verdictOf(i) !== Verdict.Cleared);
  const added = selectPoints(voxels.centroids, (voxel) => verdicts[voxel] === Verdict.Added);
  const points = new Float32Array(kept.length + added.length);
  points.set(kept);
  points.set(added, kept.length);
  return { ...old, points };
}
