import { type Cloud, transformPoints } from '../../geometry/cloud.js';
import { symmetricEigen } from '../../geometry/matrix.js';
import {
  add,
  conjugate,
  IDENTITY,
  normalize,
  type Pose,
  type Quat,
  rotate,
  scale,
  subtract,
  type Vec3,
} from '../../geometry/pose.js';
import { DEGREE } from '../../geometry/scalars.js';
import { findExactLevel } from '../../map/point-map.js';
import { thin } from '../voxels.js';
import { Ground } from './ground.js';

/** A floor this flat and wide, as deviations, and this near to square with the walls, shows up better than they do. */
const FLOOR = { flatMetres: 0.03, wideMetres: 1, radians: 1 * DEGREE };

const turned = (orientation: Quat, points: Float32Array): Float32Array =>
  transformPoints({ ...IDENTITY, orientation }, points);

/** Undefined unless the places lie on such a floor. */
function floorNormal(places: Vec3[]): Vec3 | undefined {
  const centre = scale(places.reduce(add), 1 / places.length);
  const scatter = new Float64Array(9);
  for (const offset of places.map((place) => subtract(place, centre)))
    for (let k = 0; k < 9; k++) scatter[k] += (offset[k % 3] * offset[Math.floor(k / 3)]) / places.length;
  const { values, vectors } = symmetricEigen(scatter);
  const normal = scale(vectors[0] as Vec3, Math.sign(vectors[0][2]));
  const isFloor = values[0] < FLOOR.flatMetres ** 2 && values[1] > FLOOR.wideMetres ** 2;
  return isFloor && normal[2] > Math.cos(FLOOR.radians) ? normal : undefined;
}

/** Turns a cloud about its origin, by the least that makes its walls plumb and z up. */
export function level({ origin, points }: Cloud, spacingMetres: number): { cloud: Cloud; levelFromFile: Pose } {
  const plumbFromFile = conjugate(findExactLevel(points));
  const { widest } = new Ground(thin(turned(plumbFromFile, points), 2 * spacingMetres), spacingMetres);
  const up = rotate(conjugate(plumbFromFile), floorNormal(widest) ?? [0, 0, 1]);
  const orientation = turnOnToZ(up);
  return {
    cloud: { origin, points: turned(orientation, points) },
    levelFromFile: { position: subtract(origin, rotate(orientation, origin)), orientation },
  };
}

/** gl-matrix's `rotationTo` takes anything under 0.08 degrees for no turn. */
const turnOnToZ = ([x, y, z]: Vec3): Quat => (z > -1 + 1e-9 ? normalize([y, -x, 0, 1 + z]) : [1, 0, 0, 0]);
