import { fromRollPitchYaw } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { RayCaster } from '../../dist/sim/ray-caster.js';

/** Seeded, level sensor poses within `halfSize` of the origin, with `clearMetres` of room all round. */
export function freePoses(world, { count, halfSize: [halfX, halfY], heightMetres, clearMetres }) {
  const random = new Random(1);
  const caster = new RayCaster(world);
  const around = Array.from({ length: 32 }, (_, i) => [Math.cos((i * Math.PI) / 16), Math.sin((i * Math.PI) / 16), 0]);
  const poses = [];
  while (poses.length < count) {
    const position = [random.uniform(-halfX, halfX), random.uniform(-halfY, halfY), heightMetres];
    if (around.some((direction) => caster.range(position, direction) < clearMetres)) continue;
    poses.push({ position, orientation: fromRollPitchYaw(0, 0, random.uniform(-Math.PI, Math.PI)) });
  }
  return poses;
}
