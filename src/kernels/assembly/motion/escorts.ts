import { Vector } from '../vector';
import { Lanes } from './lanes';
import { Surfel, SURFEL_BYTES } from './surfel';

/** A surfel has kept its place if an earlier one lies this near to it, across its plane and along it. */
const ACROSS_METRES: f32 = 0.02;
const ALONG_METRES: f32 = 0.2;

/** Takes the weight from the near surfels that lie as a near one of `earlier` does. `packed` takes 12 bytes for each of those, and 48. */
export function ignoreEscorts(
  surfels: usize,
  count: u32,
  earlier: usize,
  earlierCount: u32,
  nearMetres: f32,
  packed: usize,
): void {
  // The near ones are packed as the x, y and z of four at a time, with infinity for any that are lacking.
  let near: u32 = 0;
  for (let other = earlier, end = earlier + earlierCount * SURFEL_BYTES; other < end; other += SURFEL_BYTES) {
    if (Surfel.squaredReach(other) >= nearMetres * nearMetres) continue;
    const position = Surfel.position(other);
    const lane = packed + 48 * (near >> 2) + 4 * (near & 3);
    if (near++ % 4 === 0) v128.store(lane, f32x4.splat(Infinity));
    Lanes.scatter(lane, position);
  }
  const packedEnd = packed + 48 * ((near + 3) >> 2);
  for (let surfel = surfels, end = surfels + count * SURFEL_BYTES; surfel < end; surfel += SURFEL_BYTES) {
    if (Surfel.squaredReach(surfel) >= nearMetres * nearMetres) continue;
    const position = Surfel.position(surfel);
    let isKept = i32x4.splat(0);
    for (let four = packed; four < packedEnd; four += 48) {
      const x = f32x4.sub(v128.load(four), Vector.x(position));
      const y = f32x4.sub(v128.load(four, 16), Vector.y(position));
      const z = f32x4.sub(v128.load(four, 32), Vector.z(position));
      const isAlong = f32x4.le(Lanes.squared(x, y, z), f32x4.splat(ALONG_METRES * ALONG_METRES));
      const across = f32x4.abs(Vector.combine(x, y, z, Surfel.normal(surfel)));
      isKept = v128.or(isKept, v128.and(isAlong, f32x4.le(across, f32x4.splat(ACROSS_METRES))));
    }
    if (v128.any_true(isKept)) Surfel.ignore(surfel);
  }
}
