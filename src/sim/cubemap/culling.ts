import { boundsOf } from '../scene.js';

// Fewer triangles than this cost less to draw than to cull, or to leave out between two draw calls.
const CLUSTER_TRIANGLES = 32;

/** A run of triangles, their box, and the two halves of the run. */
export interface Cluster {
  readonly first: number;
  readonly end: number;
  readonly bounds: number[];
  readonly halves: Cluster[];
}

/** A point is inside where x, y, z and 1, times these, sum to 0 or more. */
export type Plane = [number, number, number, number];

/** For triangles in an order that keeps neighbours together. */
export function clusterOf(corners: Float32Array, first: number, end: number): Cluster {
  if (end - first <= CLUSTER_TRIANGLES)
    return { first, end, bounds: boundsOf(corners.subarray(first * 9, end * 9)), halves: [] };
  const middle = (first + end) >> 1;
  const halves = [clusterOf(corners, first, middle), clusterOf(corners, middle, end)];
  return { first, end, bounds: boundsOf(halves.flatMap(({ bounds }) => bounds)), halves };
}

/** The runs of triangles that may lie inside all the planes. */
export function visibleRuns(
  { first, end, bounds, halves }: Cluster,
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
  if (!whole && halves.length > 0) for (const half of halves) visibleRuns(half, planes, runs);
  else if (last && first - last.end <= CLUSTER_TRIANGLES) last.end = end;
  else runs.push({ first, end });
  return runs;
}
