import assert from 'node:assert/strict';
import fc from 'fast-check';
import { fromRollPitchYaw, yawOf } from '../../dist/geometry/pose.js';
import { MAX_MISSES } from '../../dist/matching/points/search-job.js';
import { seeded } from '../support/environment.js';
import { CELL_METRES, scatter } from '../support/scatter.js';

describe('search of a point map', () => {
  const seeds = fc.integer({ min: 1, max: 1e6 });
  const radii = fc.constantFrom(10, 30, 62);

  it('finds for each place and sector the leaf that scoring every leaf finds, so no bound is too low', () => {
    let compared = 0;
    const limits = fc.integer({ min: 25, max: MAX_MISSES });
    const property = fc.property(seeds, radii, limits, (seed, radiusCells, missLimit) => {
      const { planted, job, search, cellOf, leafMissesAt } = scatter(seed, radiusCells, 9 * radiusCells ** 2);
      const window = { mapFromBase: planted, metres: 2.2, radians: 5 / radiusCells };
      const found = search(window, missLimit);
      const [low, high] = [-1, 1].map((sign) => cellOf(planted.position.map((v) => v + sign * window.metres)));
      const leafYaws = Math.round((2 * window.radians) / job.stepRadians);
      const firstYaw = yawOf(planted.orientation) - window.radians + job.stepRadians / 2;
      const yawsPerSector = 4 * job.header[6];
      const best = new Map();
      for (let yaw = 0; yaw < leafYaws; yaw++) {
        const missesAt = leafMissesAt(fromRollPitchYaw(0, 0, firstYaw + yaw * job.stepRadians));
        for (let z = low[2]; z <= high[2]; z++) {
          for (let y = low[1]; y <= high[1]; y++) {
            for (let x = low[0]; x <= high[0]; x++) {
              const [slot, misses] = [
                [x >> 2, y >> 2, z >> 2, Math.floor(yaw / yawsPerSector)].join(),
                missesAt(x, y, z),
              ];
              if (misses <= missLimit) best.set(slot, Math.min(misses, best.get(slot) ?? misses));
            }
          }
        }
      }
      const sorted = (list) => list.sort((a, b) => a - b);
      assert.deepEqual(sorted(found.map(({ misses }) => misses)), sorted([...best.values()]));
      for (const { pose, misses } of found)
        assert.equal(leafMissesAt(pose.orientation)(...cellOf(pose.position)), misses);
      compared += found.length;
    });
    fc.assert(property, seeded(8));
    assert.ok(compared > 100, `only ${compared} leaves were compared`);
  });

  it('never counts more misses for a leaf than any position inside it has', () => {
    const property = fc.property(seeds, radii, (seed, radiusCells) => {
      const { random, planted, search, exactMisses } = scatter(seed, radiusCells, 200);
      const [leaf] = search({ mapFromBase: planted, metres: 0, radians: 0 }, exactMisses(planted));
      for (let i = 0; i < 20; i++) {
        const position = leaf.pose.position.map((v) => v + CELL_METRES * random.uniform(-0.5, 0.5));
        assert.ok(leaf.misses <= exactMisses({ ...leaf.pose, position }));
      }
    });
    fc.assert(property, seeded(20));
  });

  it('loses no leaf that just makes the limit, where nothing else is near to make up for a bound too low', () => {
    const property = fc.property(seeds, radii, (seed, radiusCells) => {
      const { planted, job, search, cellOf, leafMissesAt } = scatter(seed, radiusCells, 0);
      search(undefined, 0);
      const nearest = Math.round((yawOf(planted.orientation) + Math.PI) / job.stepRadians - 0.5);
      const [x, y, z] = cellOf(planted.position);
      let fewest = Infinity;
      for (let yaw = nearest - 2; yaw <= nearest + 2; yaw++) {
        const missesAt = leafMissesAt(fromRollPitchYaw(0, 0, (yaw + 0.5) * job.stepRadians - Math.PI));
        for (let i = 0; i < 27; i++)
          fewest = Math.min(
            fewest,
            missesAt(x + (i % 3) - 1, y + (Math.floor(i / 3) % 3) - 1, z + Math.floor(i / 9) - 1),
          );
      }
      assert.ok(search(undefined, fewest).some(({ misses }) => misses === fewest));
      assert.ok(job.screen(fewest).patches.length / 3 < job.tier.patches.count / 4, 'blocks rule out too little');
    });
    fc.assert(property, seeded(60));
  });

  it('begins no more patches once it is late, and says so', () => {
    const { job, pool, chosen } = scatter(1, 20, 2000);
    job.aim(chosen);
    const { patches, yawMasks } = job.screen((job.missLimit = 63));
    let begun = 0;
    const cut = pool.run({ job, patches, yawMasks, isLate: () => begun++ >= 1 });
    const whole = pool.run({ job, patches, yawMasks });
    assert.ok(patches.length > 3 && cut.isCut && !whole.isCut);
    assert.ok(cut.nodesExpanded > 0 && cut.nodesExpanded < whole.nodesExpanded);
  });

  it('reaches a planted pose from the list of all patches, at every yaw', () => {
    const property = fc.property(seeds, radii, (seed, radiusCells) => {
      const { planted, search } = scatter(seed, radiusCells, 200);
      const [{ pose }] = search(undefined, 45).sort((a, b) => a.misses - b.misses);
      for (const axis of [0, 1, 2]) assert.ok(Math.abs(pose.position[axis] - planted.position[axis]) < 2 * CELL_METRES);
      assert.ok(Math.cos(yawOf(pose.orientation) - yawOf(planted.orientation)) > Math.cos(2 / radiusCells));
    });
    fc.assert(property, seeded(10));
  });
});
