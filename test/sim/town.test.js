import assert from 'node:assert/strict';
import { buildTown } from '../../bench/scenes/town.js';
import { RayCaster } from '../../dist/sim/ray-caster.js';

describe('the generated town', () => {
  const build = (seed) => buildTown({ seed, sideMetres: 316 });

  it('repeats for a seed', () => {
    assert.deepEqual(build(4).world, build(4).world);
    assert.notEqual(build(4).world.bodies.length, build(5).world.bodies.length);
  });

  it('has a tenth of its blocks copied from others', () => {
    const { blocks } = buildTown();
    assert.deepEqual([blocks.length, blocks.filter((block) => block.copyOf !== undefined).length], [100, 10]);
  });

  it('has over a million points at a tenth of the area, the same ones in a copied block as in its original', () => {
    const { blocks, pointMap } = build(1);
    const { points } = pointMap();
    assert.ok(points.length / 3 > 1.1e6);
    const heightSum = ({ x, y }) =>
      points.reduce(
        (sum, z, i) =>
          i % 3 === 2 && Math.abs(points[i - 2] - x) < 53 && Math.abs(points[i - 1] - y) < 53 ? sum + z : sum,
        0,
      );
    const copy = blocks.find((block) => block.copyOf !== undefined);
    assert.ok(Math.abs(heightSum(copy) / heightSum(blocks[copy.copyOf]) - 1) < 1e-3);
  });

  it('puts sensors over open road, evenly across the town', () => {
    const { world, sensorPoses } = build(1);
    const caster = new RayCaster(world);
    const quarters = [0, 0, 0, 0];
    for (const { position } of sensorPoses(400)) {
      assert.ok(Math.abs(caster.range(position, [0, 0, -1]) - 1.8) < 1e-3);
      quarters[Number(position[0] > 0) + 2 * Number(position[1] > 0)]++;
    }
    assert.ok(
      quarters.every((count) => Math.abs(count - 100) <= 4),
      `${quarters}`,
    );
  });
});
