import assert from 'node:assert/strict';
import { readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readMap, writeMap } from '../../dist/formats/map-file.js';
import { WAREHOUSE_MAP, WAREHOUSE_WORLD } from '../../dist/runtime/bundled.js';
import { saved, scanlock, scratchFolder } from '../support/environment.js';
import { model, pointsOf, sdfWorld, valueAt } from '../support/worlds.js';

async function mapOf(world, name, ...flags) {
  const out = join(scratchFolder(), name);
  const { status, stderr } = scanlock(['map', '--world', world, '--out', out, ...flags]);
  assert.equal(status, 0, stderr);
  return readMap(out);
}

describe('scanlock map', () => {
  it('makes the bundled map from the bundled warehouse, whose origin is on open floor', async () => {
    const grid = await mapOf(WAREHOUSE_WORLD, 'map.yaml');
    assert.deepEqual(grid, await readMap(WAREHOUSE_MAP), 'remake maps/warehouse.yaml with scanlock map');
    for (let x = -1; x <= 1; x += 0.05) for (let y = -1; y <= 1; y += 0.05) assert.equal(valueAt(grid, x, y), 0);
  });

  it('takes a map for a world', async () => {
    const grid = await mapOf(WAREHOUSE_MAP, 'map.yaml', '--resolution', '0.025', '--start', '-1,0');
    assert.deepEqual([grid.cellMetres, valueAt(grid, 0, 0), valueAt(grid, 0, -6.98)], [0.025, 0, 100]);
  });

  it('writes a point map', async () => {
    const points = pointsOf(await mapOf(saved({ 'cube.sdf': sdfWorld(model('cube')) }), 'map.pcd'));
    assert.equal(points.length, 600);
    assert.ok(points.every((point) => Math.max(...point.map(Math.abs)) === 0.5));
  });

  it('overwrites neither a world that is a map nor its image, under any name', async () => {
    const [folder, grid] = [scratchFolder(), await readMap(WAREHOUSE_MAP)];
    const world = join(folder, 'site.yaml');
    await writeMap(world, grid);
    symlinkSync('.', join(folder, 'link'));
    for (const out of ['site.yaml', 'site.yml', 'link/site.yaml']) {
      const { status, stderr } = scanlock(['map', '--world', world, '--out', join(folder, out), '--resolution', '0.1']);
      assert.equal(status, 1, out);
      assert.match(stderr, /is an input, and would be overwritten/);
    }
    assert.deepEqual(await readMap(world), grid);
  });

  it('says in one line what is wrong, and writes nothing', () => {
    const world = saved({ 'cube.sdf': sdfWorld(model('cube')) });
    const folder = dirname(world);
    for (const [flags, pattern] of [
      [['--world', join(folder, 'gone.sdf')], /gone\.sdf: no such file/],
      [['--height', '3'], /cube\.sdf: nothing stands 3 m above/],
      [['--out', join(folder, 'map.png')], /must end in \.yaml or \.pcd/],
    ]) {
      const { status, stderr } = scanlock(['map', '--world', world, '--out', join(folder, 'map.yaml'), ...flags]);
      assert.equal(status, 1);
      assert.match(stderr, pattern);
      assert.equal(stderr.trim().split('\n').length, 1);
    }
    assert.deepEqual(readdirSync(folder), ['cube.sdf']);
  });
});
