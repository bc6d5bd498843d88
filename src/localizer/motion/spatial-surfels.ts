// Surfels of a 3D scan: planes, fitted to the returns in voxels that grow with range.
import { flattestAxis } from '../../geometry/matrix.js';
import type { Scan } from '../../matching/matcher.js';
import type { Surfels } from './surfels.js';

/** The side doubles until it spans the angle, which holds two rings of any common LiDAR. */
const VOXEL = { metres: 0.5, radians: 0.06, sizes: 3 };
const MAX_RETURNS = 24_000;
const MAX_VOXELS = 8192;
const SLOT_BITS = 14;
/** The variance across a plane, as a share of the lesser one within it. */
const PLANE_THINNESS = 0.06;
/** Foliage, trunks and cars are thicker, and still tell where the road has nothing else. */
const ROUGH = { thinness: 0.5, weight: 0.3 };
/** One ring is a line, which has no one normal. A plane's lesser deviation is at least this share of its voxel. */
const LEAST_WIDTH = 0.1;
const LEAST_RETURNS = 5;
/** The count, three sums, six sums of products, and the voxel's side. */
const MOMENTS_SIZE = 11;

export class SpatialSurfelFinder {
  private readonly keys = new Int32Array(1 << SLOT_BITS);
  private readonly places = new Int32Array(1 << SLOT_BITS);
  private readonly moments = new Float64Array(MAX_VOXELS * MOMENTS_SIZE);
  private readonly axis = new Float64Array(5);

  find(scan: Scan, surfels: Surfels): void {
    const { moments: m, axis } = this;
    const [sensorX, sensorY, sensorZ] = scan.sensorPosition;
    surfels.length = 0;
    for (let at = 0, end = this.sumFittingMoments(scan); at < end; at += MOMENTS_SIZE) {
      const count = m[at];
      if (count < LEAST_RETURNS) continue;
      const x = m[at + 1] / count;
      const y = m[at + 2] / count;
      const z = m[at + 3] / count;
      flattestAxis(
        m[at + 4] / count - x * x,
        m[at + 5] / count - x * y,
        m[at + 6] / count - x * z,
        m[at + 7] / count - y * y,
        m[at + 8] / count - y * z,
        m[at + 9] / count - z * z,
        axis,
      );
      const isWide = axis[4] > (LEAST_WIDTH * m[at + 10]) ** 2;
      const flatness = axis[3] < PLANE_THINNESS * axis[4] ? 1 : axis[3] < ROUGH.thinness * axis[4] ? ROUGH.weight : 0;
      const side = -Math.sign(axis[0] * x + axis[1] * y + axis[2] * z);
      const weight = isWide ? flatness : 0;
      surfels.push(x + sensorX, y + sensorY, z + sensorZ, side * axis[0], side * axis[1], side * axis[2], weight);
    }
  }

  /** In the finest voxels in which most returns have enough company for a plane. A sparse scan needs larger ones. */
  private sumFittingMoments(scan: Scan): number {
    for (let leastSize = 1; ; leastSize++) {
      const end = this.sumMoments(scan, leastSize);
      let surplus = 0;
      for (let at = 0; at < end; at += MOMENTS_SIZE)
        surplus += this.moments[at] * (this.moments[at] < LEAST_RETURNS ? -1 : 1);
      if (surplus >= 0 || leastSize === VOXEL.sizes) return end;
    }
  }

  /** About the sensor. Returns the length of `moments` that is in use. */
  private sumMoments({ points, sensorPosition: [sensorX, sensorY, sensorZ] }: Scan, leastSize: number): number {
    const { keys, places, moments: m } = this;
    keys.fill(0);
    let end = 0;
    // An odd stride keeps no time with a sensor's rings.
    const stride = 3 * (Math.round(points.length / 3 / MAX_RETURNS) | 1);
    for (let i = 0; i < points.length; i += stride) {
      const x = points[i] - sensorX;
      const y = points[i + 1] - sensorY;
      const z = points[i + 2] - sensorZ;
      const squaredSpan = VOXEL.radians ** 2 * (x * x + y * y + z * z);
      let size = leastSize;
      let metres = VOXEL.metres * (1 << (leastSize - 1));
      for (; size < VOXEL.sizes && metres * metres < squaredSpan; size++) metres *= 2;
      // The half keeps a level ring, and a floor at a round height, off the voxels' faces.
      const cell =
        ((Math.floor(x / metres) & 1023) << 18) |
        ((Math.floor(y / metres) & 1023) << 8) |
        (Math.floor(z / metres + 0.5) & 255);
      const key = (size << 28) | cell;
      let slot = Math.imul(key, 0x9e3779b1) >>> (32 - SLOT_BITS);
      while (keys[slot] !== 0 && keys[slot] !== key) slot = (slot + 1) & (keys.length - 1);
      if (keys[slot] === 0) {
        if (end === m.length) continue;
        keys[slot] = key;
        places[slot] = end;
        m.fill(0, end, (end += MOMENTS_SIZE));
        m[end - 1] = metres;
      }
      const at = places[slot];
      m[at]++;
      m[at + 1] += x;
      m[at + 2] += y;
      m[at + 3] += z;
      m[at + 4] += x * x;
      m[at + 5] += x * y;
      m[at + 6] += x * z;
      m[at + 7] += y * y;
      m[at + 8] += y * z;
      m[at + 9] += z * z;
    }
    return end;
  }
}
