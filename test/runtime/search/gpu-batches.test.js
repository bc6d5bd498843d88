import assert from 'node:assert/strict';
import fc from 'fast-check';
import { MAX_MISSES } from '../../../dist/matching/points/search-job.js';
import { GpuBatches } from '../../../dist/runtime/search/gpu/gpu-batches.js';
import { seeded } from '../../support/environment.js';
import { describeWithGpu } from '../../support/gpu.js';
import { scatter } from '../../support/scatter.js';

/** Calls `use` with a function that runs one batch on both, and demands the same of them. */
async function withComparison({ space, chosen, job, pool }, options, use) {
  const gpu = new GpuBatches(space.arena, [chosen.tier]);
  await gpu.open(options);
  try {
    await use(async (window, missLimit) => {
      job.aim(chosen, window);
      const batch = { job, ...job.screen(missLimit) };
      job.missLimit = missLimit;
      const [onGpu, onCpu] = [await gpu.run(batch), pool.run(batch)];
      assert.deepEqual([onGpu.leaves, onGpu.nodesExpanded], [onCpu.leaves, onCpu.nodesExpanded]);
      return onGpu;
    });
  } finally {
    await gpu.close();
  }
}

// The CPU's leaves are held to those of scoring every leaf in matching/point-search.test.js, on the same scenes.
describeWithGpu('batches on the GPU', () => {
  for (const radiusCells of [10, 30, 62]) {
    it(`give the CPU's very leaves for any window and limit, with a scan ${radiusCells} cells in radius`, async () => {
      const scene = scatter(radiusCells, radiusCells, 9 * radiusCells ** 2);
      const within = (min, max) => fc.integer({ min: 100 * min, max: 100 * max }).map((value) => value / 100);
      const offsets = fc.tuple(within(-2, 2), within(-2, 2), within(-1, 1));
      const limits = fc.integer({ min: 0, max: MAX_MISSES });
      let leaves = 0;
      await withComparison(scene, {}, async (compare) => {
        const inWindow = async (offset, metres, radians, missLimit) => {
          const position = scene.planted.position.map((value, axis) => value + offset[axis]);
          const window = { mapFromBase: { ...scene.planted, position }, metres, radians };
          leaves += (await compare(window, missLimit)).leaves.length / 2;
        };
        await fc.assert(fc.asyncProperty(offsets, within(0, 5), within(0, 1), limits, inWindow), seeded(40));
        assert.ok((await compare(undefined, 30)).leaves.length > 0, 'the whole map holds the planted pose');
      });
      assert.ok(leaves > 100, `only ${leaves} leaves were compared`);
    });
  }

  it('lose no node when the frontier is full, and leave nothing over for the next batch', async () => {
    const scene = scatter(1, 10, 6000);
    await withComparison(scene, { frontierNodes: 37 }, async (compare) => {
      const { rounds, leaves } = await compare(undefined, MAX_MISSES);
      assert.ok(rounds > 50, `the frontier was filled only ${rounds} times`);
      assert.ok(leaves.length / 2 > 1024, `${leaves.length / 2} leaves fit in one read`);
      await compare({ mapFromBase: scene.planted, metres: 2, radians: 0.5 }, 20);
    });
  });
});
