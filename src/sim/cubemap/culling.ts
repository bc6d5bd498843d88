import { type Cluster, CLUSTER_TRIANGLES } from './box-tree.js';

/** A point is inside where x, y, z and 1, times these, sum to 0 or more. */
export type Plane = [number, number, number, number];

/** The runs of triangles that may lie inside all the planes. */
export function visibleRuns(
  { first, end, bounds, parts }: Cluster,
  planes: Plane[],
  runs: { first: number; end: number }[] = [],
): typeof runs {
  let whole = true;
  for (const plane of planes) {
    let [least, greatest] = [plane[3], plane[3]];
    for (let axis = 0; axis < 3; axis++) {
      const [low, high] = [plane[axis] * bounds[axis], plane[axis] * bounds[axis + 3]];
      least += Math.min(low, high);
      greatest += Math.max(low, high);
    }
    if (!(greatest >= 0)) return runs;
    if (least < 0) whole = false;
  }
  const last = runs.at(-1);
  if (!whole && parts.length > 0) for (const part of parts) visibleRuns(part, planes, runs);
  else if (last && first - last.end <= CLUSTER_TRIANGLES) last.end = end;
  else runs.push({ first, end });
  return runs;
}
