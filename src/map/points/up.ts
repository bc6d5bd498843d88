// Which way is up in a point map. Maps are saved in the frame of a first scan, a camera or an aircraft, so it may be
// any way. Turning a level map would do more harm than leaving a crooked one, so every doubt goes to the file's z.
import { symmetricEigen } from '../../geometry/matrix.js';
import { cross, dot, norm, scale, unit, type Vec3 } from '../../geometry/pose.js';
import { DEGREE } from '../../geometry/scalars.js';
import { FLAT, normalOf } from '../../kernels/cloud.js';
import type { Surfels } from './surfels.js';
import { type Facet, isLevel, Profile } from './profile.js';

const FILE_UP: Vec3 = [0, 0, 1];
const MAX_FACETS = 3000;
/** With fewer flat facets, or all but this share of its facets facing one way, a map shows no way up. */
const LEAST = { normals: 50, shareOffPlane: 0.05 };
/** The search reaches this far past a tilt, with room for an IMU's error. */
const NEGLIGIBLE_RADIANS = 2 * DEGREE;
/** How far the normals of one plane scatter. */
const SCATTER_RADIANS = 3 * DEGREE;
/** Ground may slope this much, as a steep road does, and say nothing against a way up. */
const SLOPE_RADIANS = 7 * DEGREE;
/** Walls are plumb where ground is not level, so ground only settles what they leave open. */
const GROUND_WEIGHT = 0.02;
/** The share of the normals that a way up must explain beyond the file's. */
const LEAST_GAIN = 0.02;
const MAIN_NORMALS = { count: 4, trials: 40 };
/** One of any three square axes is within this of z. */
const NEAREST_AXIS_COSINE = Math.cos(55 * DEGREE);
/** A map lies on its side if it is this many times thinner across z than along it, and still holds a storey. */
const ON_SIDE = { thinness: 2.5, leastMetres: 2 };
/** Past this `groundLean`, one side of a map is ground and the other is sky. */
const OPEN_SKY_LEAN = 0.8;
const CLEAR_CLUTTER_LEAN = 0.1;

/** A unit vector in the file's frame, or undefined if z will do. The surfels must have their planes. */
export function findUp(surfels: Surfels): Vec3 | undefined {
  const facets = facetsOf(surfels);
  const normals = facets.flatMap(({ normal }) => (normal ? [normal] : []));
  if (normals.length < LEAST.normals) return undefined;
  const main = mainNormals(normals);
  if (levelShare(normals, main[0]) * normals.length > (1 - LEAST.shareOffPlane) * facets.length) return undefined;

  // Where a map has no floor, two walls still meet along the vertical.
  const edges = main.flatMap((a, i) => main.slice(i + 1).map((b) => cross(a, b))).filter((edge) => norm(edge) > 0.5);
  const axes = [FILE_UP, ...main, ...edges.map(unit)]
    .map((axis) => plumb(normals, axis))
    .map((axis) => ({ axis, share: explainedShare(normals, axis) }))
    .sort((a, b) => b.share - a.share);
  const nearest = axes.find(({ axis }) => axis[2] > NEAREST_AXIS_COSINE);
  const isBetter = nearest && nearest.share > explainedShare(normals, FILE_UP) + LEAST_GAIN;
  const upright = isBetter && nearest.axis[2] < Math.cos(NEGLIGIBLE_RADIANS) ? nearest.axis : FILE_UP;

  const profile = new Profile(facets, upright);
  if (Math.abs(profile.groundLean) > OPEN_SKY_LEAN) {
    // A ceiling with no floor has nothing that stands on it.
    if (profile.groundLean < 0 && profile.clutterLean < -CLEAR_CLUTTER_LEAN) return scale(upright, -1);
  } else {
    for (const { axis } of axes.filter(({ axis }) => levelShare(normals, axis) > levelShare(normals, upright))) {
      const { heightMetres, groundLean, clutterLean } = new Profile(facets, axis);
      if (heightMetres < ON_SIDE.leastMetres || ON_SIDE.thinness * heightMetres > profile.heightMetres) continue;
      return scale(axis, groundLean + clutterLean < 0 ? -1 : 1);
    }
  }
  return upright === FILE_UP ? undefined : upright;
}

/** As `findUp`, but however small the tilt. */
export function findExactUp(surfels: Surfels): Vec3 {
  const up = findUp(surfels) ?? FILE_UP;
  const normals = facetsOf(surfels).flatMap(({ normal }) => (normal ? [normal] : []));
  if (normals.length < LEAST.normals) return up;
  const axis = plumb(normals, up);
  return isLevel(axis, up) ? scale(axis, Math.sign(dot(axis, up))) : up;
}

function facetsOf({ values }: Surfels): Facet[] {
  const planes = new Int32Array(values.buffer, values.byteOffset, values.length);
  const count = Math.min(MAX_FACETS, values.length / 4);
  return Array.from({ length: count }, (_, i) => {
    const at = 4 * Math.floor((i * values.length) / (4 * count));
    const normal = planes[at + 3] & FLAT ? unit(normalOf(planes[at + 3])) : undefined;
    return { position: [values[at], values[at + 1], values[at + 2]], normal };
  });
}

/** The directions that most normals share, the commonest first. */
function mainNormals(normals: Vec3[]): Vec3[] {
  const main: Vec3[] = [];
  for (let left = normals; main.length < MAIN_NORMALS.count && left.length > 0;) {
    const step = Math.ceil(left.length / MAIN_NORMALS.trials);
    const trials = left.filter((_, i) => i % step === 0);
    const shares = trials.map((trial) => levelShare(left, trial));
    const commonest = trials[shares.indexOf(Math.max(...shares))];
    main.push(commonest);
    left = left.filter((normal) => !isLevel(normal, commonest));
  }
  return main;
}

const levelShare = (normals: Vec3[], up: Vec3): number =>
  normals.reduce((count, normal) => count + Number(isLevel(normal, up)), 0) / normals.length;

const closeness = (radians: number, scaleRadians: number): number => 1 / (1 + (radians / scaleRadians) ** 2) ** 2;

/** The share of the normals that are walls or ground if this way is up. */
function explainedShare(normals: Vec3[], up: Vec3): number {
  let sum = 0;
  for (const normal of normals) {
    const slope = Math.acos(Math.min(1, Math.abs(dot(normal, up))));
    sum += closeness(Math.min(Math.PI / 2 - slope, Math.max(0, slope - SLOPE_RADIANS)), 2 * SCATTER_RADIANS);
  }
  return sum / normals.length;
}

/** The axis near `start` that walls lie along and ground lies across, by reweighted least squares. Its z is not negative. */
function plumb(normals: Vec3[], start: Vec3): Vec3 {
  let axis = start;
  for (const widening of [4, 4, 2, 2, 1, 1]) {
    const scatter = new Float64Array(9);
    for (const normal of normals) {
      const rise = Math.abs(dot(normal, axis));
      const [asWall, asGround] = [rise, Math.sqrt(Math.abs(1 - rise * rise))];
      const reach = widening * SCATTER_RADIANS;
      const weight = asWall < asGround ? closeness(asWall, reach) : -GROUND_WEIGHT * closeness(asGround, reach);
      for (let i = 0; i < 3; i++) for (let j = 0; j < 3; j++) scatter[3 * i + j] += weight * normal[i] * normal[j];
    }
    axis = symmetricEigen(scatter).vectors[0] as Vec3;
  }
  return scale(axis, axis[2] < 0 ? -1 : 1);
}
