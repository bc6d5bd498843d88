import assert from 'node:assert/strict';
import { add, metresBetween } from '../../dist/geometry/pose.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { gridOfWorld, pointMapOfWorld } from '../../dist/sim/mapping.js';
import { at, drive, during, siteOf, statesOf, worstMetres } from '../support/drive.js';
import { clutteredHall } from '../support/point-scenes.js';

const { shell, boxes } = clutteredHall(3, { boxCount: 40 });
const world = { bodies: [...shell, ...boxes.filter(({ worldFromBody }) => Math.abs(worldFromBody.position[1]) > 1.7)] };
const route = (t) => at(0.8 * t - 8, 0);

/** The map has the hall twice, the second time `metres` along x. */
function gridWithTwin(metres) {
  const grid = gridOfWorld(world, { cellMetres: 0.1 });
  const shift = Math.round(metres / grid.cellMetres);
  const width = grid.width + shift;
  const cells = new Int8Array(width * grid.height).fill(-1);
  for (let y = 0; y < grid.height; y++)
    for (const x of [0, shift]) cells.set(grid.cells.subarray(y * grid.width, (y + 1) * grid.width), y * width + x);
  return { ...grid, width, cells };
}

/** A fix each second from `from` on, which is `off` metres along x from the truth and claims to be good to 1 m. */
const fixes = (off, from = 0) =>
  Object.fromEntries(
    [0, 1, 2, 3, 4, 5]
      .slice(from)
      .map((t) => [t, ({ localizer }) => localizer.addGnss({ x: 0.8 * t - 8 + off, y: 0, sigmaMetres: 1 })]),
  );

describe('a GNSS fix', () => {
  let near, far;
  before(async () => ([near, far] = [await siteOf(world, gridWithTwin(50)), await siteOf(world, gridWithTwin(300))]));

  for (const [what, off, from] of [
    ['that is right', 0, 0],
    ['that is 50 m off', 50, 0],
    ['that comes late', 0, 2],
  ]) {
    it(`${what} rules out a twin 300 m away`, () => {
      const { rows } = drive(far, { route, seconds: 5, actions: fixes(off, from) });
      assert.deepEqual(statesOf(during(rows, 0, from)), from ? ['searching'] : []);
      assert.deepEqual(statesOf(during(rows, from + 2)), ['tracking']);
      assert.ok(worstMetres(during(rows, from + 2)) < 0.1);
    });
  }

  it('that lies right on a twin 50 m away gives no pose there', () => {
    assert.deepEqual(statesOf(drive(near, { route, seconds: 6, actions: fixes(50) }).rows), ['searching']);
  });

  it('displaces no track, even from on top of its twin', () => {
    const actions = { ...fixes(300, 1), 0: ({ localizer }) => localizer.setInitialPose(route(0)) };
    const { rows } = drive(far, { route, seconds: 6, actions });
    assert.deepEqual(statesOf(during(rows, 1)), ['tracking']);
    assert.ok(worstMetres(rows) < 0.1);
  });

  it('that is far from all the map only delays the pose by a scan', async () => {
    const site = await siteOf(world);
    const firstFix = (actions) => drive(site, { route, seconds: 3, actions }).rows.find(({ motion }) => motion);
    const [without, misled] = [firstFix({}), firstFix(fixes(5000))];
    assert.ok(misled.metres < 0.1 && misled.stamp <= without.stamp + 0.11, `${misled.stamp}, ${without.stamp}`);
  });

  it('rules out a far twin on a point map in UTM', async () => {
    const { points, origin } = pointMapOfWorld(world, { spacingMetres: 0.2 });
    const both = new Float32Array(2 * points.length);
    both.set(points);
    both.set(
      points.map((value, i) => (i % 3 === 0 ? value + 300 : value)),
      points.length,
    );
    const corner = [512_000, 5_403_000, 240];
    const site = await siteOf(world, { kind: 'points', origin: add(origin, corner), points: both });
    const actions = { 0: ({ localizer }) => localizer.addGnss({ x: corner[0] + 290, y: corner[1], sigmaMetres: 3 }) };
    const { motion } = drive(site, { route, seconds: 2, actions, spec: LIDAR_PRESETS.mid360, height: 0.8 }).rows.at(-1);
    assert.ok(metresBetween(motion.mapFromBase, { position: add(corner, [292 + 0.8 * 1.9, 0, 0]) }) < 0.1);
  });
});
