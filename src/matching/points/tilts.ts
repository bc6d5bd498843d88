// Which way may be up, when the scan fits nowhere as it was levelled. Directions are unit vectors in the base frame.
import { quat } from 'gl-matrix';
import { symmetricEigen } from '../../geometry/matrix.js';
import {
  add,
  conjugate,
  cross,
  dot,
  norm,
  type Quat,
  rotate,
  scale,
  subtract,
  unit,
  type Vec3,
} from '../../geometry/pose.js';
import { Random } from '../../geometry/random.js';
import { countOf, pointAt, type ScanSample, scatterOf } from './scan-sample.js';

/** A search at one tilt still finds a scan that is this far off it. */
export const TILT_REACH_RADIANS = 0.05;
const PLANES = { count: 4, points: 400, trials: 100, leastShare: 0.04, thicknessPerRange: 0.01 };
const UP: Vec3 = [0, 0, 1];

export const upOf = (worldFromBase: Quat): Vec3 => rotate(conjugate(worldFromBase), UP);
export const levelling = (up: Vec3): Quat => quat.rotationTo([0, 0, 0, 1], up, UP) as Quat;

/** The normals of the scan's largest planes, as floors or ceilings, and the lines where those meet, as walls. */
export function upsOfPlanes(sample: ScanSample, expected: Vec3): Vec3[] {
  const random = new Random(1);
  const share = Math.min(1, PLANES.points / (countOf(sample.upright) + countOf(sample.lying)));
  let points = [sample.upright, sample.lying].flatMap((part) =>
    Array.from({ length: Math.floor(share * countOf(part)) }, () =>
      pointAt(part, Math.floor(random.uniform(0, countOf(part)))),
    ),
  );
  const least = Math.max(8, PLANES.leastShare * points.length);
  const thickness = Math.max(0.05, PLANES.thicknessPerRange * sample.medianRangeMetres);
  const normals: Vec3[] = [];
  while (normals.length < PLANES.count && points.length >= least) {
    let best = { count: 0, normal: UP, offset: 0 };
    for (let trial = 0; trial < PLANES.trials; trial++) {
      const [a, b, c] = [0, 1, 2].map(() => points[Math.floor(random.uniform(0, points.length))]);
      const normal = unit(cross(subtract(b, a), subtract(c, a)));
      const offset = dot(normal, a);
      const count = countOnPlane(points, normal, offset, thickness);
      if (count > best.count) best = { count, normal, offset };
    }
    if (best.count < least) break;
    const isOn = (point: Vec3): boolean => Math.abs(dot(best.normal, point) - best.offset) < thickness;
    normals.push(normalOf(points.filter(isOn)));
    points = points.filter((point) => !isOn(point));
  }
  const edges = normals.flatMap((a, i) => normals.slice(i + 1).map((b) => cross(a, b)));
  return [...normals, ...edges.filter((edge) => norm(edge) > 0.5).map(unit)]
    .flatMap((up) => [up, scale(up, -1)])
    .sort((a, b) => dot(b, expected) - dot(a, expected));
}

/** Rings about `expected`, out to its opposite, that leave no direction out of reach. */
export function* upsAround(expected: Vec3): Generator<Vec3> {
  const baseFromLevel = conjugate(levelling(expected));
  const rings = Math.ceil(Math.PI / (Math.SQRT2 * TILT_REACH_RADIANS));
  for (let ring = 1; ring <= rings; ring++) {
    const [sine, cosine] = [Math.sin((Math.PI * ring) / rings), Math.cos((Math.PI * ring) / rings)];
    const count = Math.max(1, Math.ceil(2 * rings * sine));
    for (let i = 0; i < count; i++) {
      const around = (2 * Math.PI * i) / count;
      yield rotate(baseFromLevel, [sine * Math.cos(around), sine * Math.sin(around), cosine]);
    }
  }
}

function countOnPlane(points: Vec3[], [x, y, z]: Vec3, offset: number, thickness: number): number {
  let count = 0;
  for (let i = 0; i < points.length; i++)
    count += Number(Math.abs(x * points[i][0] + y * points[i][1] + z * points[i][2] - offset) < thickness);
  return count;
}

function normalOf(points: Vec3[]): Vec3 {
  const middle = scale(points.reduce(add), 1 / points.length);
  return symmetricEigen(scatterOf(points.map((point) => subtract(point, middle)))).vectors[0] as Vec3;
}
