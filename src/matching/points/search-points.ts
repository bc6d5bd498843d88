// The few points that the search scores, the pivot that they turn about, and the tier that suits their spread.
import { type Matrix3, type Quat, toRotationMatrix, type Vec3 } from '../../geometry/pose.js';
import { quantile } from '../../map/points/quantile.js';
import { Channel, REACH_CELLS, type SearchTier } from '../../map/points/search-tier.js';
import { countOf, POINT_FLOATS, type ScanSample } from './scan-sample.js';

export const SEARCH_POINTS = 128;
/** Enough for a wrong height to be dropped on these alone. */
export const FLOOR_POINTS = 16;
/** The floor is used out to where a tilt of 0.02 rad moves it by half a cell. */
const FLOOR_REACH_CELLS = 25;
const SMALL_MAP_PATCHES = 1000;
const CANDIDATES = 512;
/** The tier reaches most points. Within its reach nearly all are kept, since the far ones tell places apart best. */
const KEPT_SHARE = { tier: 0.85, search: 0.97 };
/** With fewer upright points, the scene is open ground, and its shape is all there is to match. */
const MIN_UPRIGHT = 8;

export interface SearchPoints {
  readonly tier: SearchTier;
  readonly levelFromBase: Quat;
  /** In the levelled base frame. */
  readonly pivot: Vec3;
  /** For each point: x, y and z about the pivot in leaf cells, and its channel. */
  readonly points: Float32Array;
  /** The farthest point from the pivot, along the ground. */
  readonly radiusCells: number;
}

/** Undefined if the sample has nothing to search with. */
export function chooseSearchPoints(
  sample: ScanSample,
  levelFromBase: Quat,
  tiers: readonly SearchTier[],
  standsOnFloor: boolean,
): SearchPoints | undefined {
  const rotation = toRotationMatrix(levelFromBase);
  const levelled = (points: Float32Array, count: number): Vec3[] => turned(rotation, points, count);
  const lying = levelled(sample.lying, 2 * CANDIDATES);
  const hasUpright = countOf(sample.upright) >= MIN_UPRIGHT;
  const candidates = hasUpright ? levelled(sample.upright, CANDIDATES) : lying;
  if (candidates.length === 0) return undefined;

  // A sensor with a narrow view sees one side only, and turning about the middle of that halves the yaws to try.
  const leading = candidates.slice(0, SEARCH_POINTS);
  const [x, y] = [0, 1].map((axis) => {
    const values = leading.map((point) => point[axis]);
    return (quantile(values, 0.1) + quantile(values, 0.9)) / 2;
  });
  const radiusOf = (point: Vec3): number => Math.sqrt((point[0] - x) ** 2 + (point[1] - y) ** 2);
  const [most, wanted] = [KEPT_SHARE.tier, KEPT_SHARE.search].map((share) => quantile(leading.map(radiusOf), share));
  const tier = tiers.find((tier) => suits(tier, most)) ?? tiers[tiers.length - 1];
  const { cellMetres } = tier;
  const radius = Math.min(REACH_CELLS * cellMetres, Math.max(wanted, (REACH_CELLS / 4) * cellMetres));
  const middle = quantile(
    leading.map((point) => point[2]),
    0.5,
  );
  const isInReach = (point: Vec3): boolean =>
    radiusOf(point) <= radius && Math.abs(point[2] - middle) < (REACH_CELLS / 2) * cellMetres;

  const seen = standsOnFloor ? [[0, 0, 0] as Vec3] : floorOf(lying, cellMetres);
  const floor = repeated(seen.filter(isInReach), FLOOR_POINTS);
  const others = repeated(candidates.filter(isInReach), SEARCH_POINTS - floor.length);
  if (others.length === 0) return undefined;
  // High points meet the least of the map, so they drop wrong poses soonest.
  const chosen = [...floor, ...others.sort((a, b) => b[2] - a[2])];
  const pivot: Vec3 = [
    x,
    y,
    quantile(
      chosen.map((point) => point[2]),
      0.5,
    ),
  ];
  const points = new Float32Array(4 * SEARCH_POINTS);
  chosen.forEach((point, i) => {
    for (let axis = 0; axis < 3; axis++) points[4 * i + axis] = (point[axis] - pivot[axis]) / cellMetres;
    points[4 * i + 3] = i < floor.length || !hasUpright ? Channel.Level : Channel.Steep;
  });
  return { tier, levelFromBase, pivot, points, radiusCells: Math.max(...chosen.map(radiusOf)) / cellMetres };
}

/** Up to `count` points from the front. */
function turned(m: Matrix3, points: Float32Array, count: number): Vec3[] {
  const list: Vec3[] = [];
  for (let at = 0; at < Math.min(POINT_FLOATS * count, points.length); at += POINT_FLOATS) {
    const x = points[at];
    const y = points[at + 1];
    const z = points[at + 2];
    list.push([m[0] * x + m[1] * y + m[2] * z, m[3] * x + m[4] * y + m[5] * z, m[6] * x + m[7] * y + m[8] * z]);
  }
  return list;
}

/** The finest tier that reaches is the most telling, but a large map is swept sooner in the next. */
function suits({ cellMetres, patches }: SearchTier, radiusMetres: number): boolean {
  const radiusCells = radiusMetres / cellMetres;
  return radiusCells <= REACH_CELLS / 2 || (radiusCells <= REACH_CELLS && patches.count <= SMALL_MAP_PATCHES);
}

/** The points of the fullest level layer near the sensor, if that is clearly a floor or a ceiling. */
function floorOf(lying: Vec3[], cellMetres: number): Vec3[] {
  const near = lying.filter((point) => point[0] ** 2 + point[1] ** 2 < (FLOOR_REACH_CELLS * cellMetres) ** 2);
  const heights = Float64Array.from(near, (point) => point[2]).sort();
  const thickness = cellMetres / 2;
  let [most, bottom] = [0, 0];
  for (let low = 0, high = 0; low < heights.length; low++) {
    while (high < heights.length && heights[high] <= heights[low] + thickness) high++;
    if (high - low > most) [most, bottom] = [high - low, heights[low]];
  }
  if (most < Math.max(FLOOR_POINTS, near.length / 4)) return [];
  return near.filter((point) => point[2] >= bottom && point[2] <= bottom + thickness);
}

const repeated = (points: Vec3[], count: number): Vec3[] =>
  Array.from({ length: points.length > 0 ? count : 0 }, (_, i) => points[i % points.length]);
