import assert from 'node:assert/strict';
import { transformPoints } from '../../dist/geometry/cloud.js';
import { add, compose, fromRollPitchYaw, IDENTITY, subtract } from '../../dist/geometry/pose.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { gridOfWorld } from '../../dist/sim/mapping.js';
import { at, drive, during, siteOf, statesOf, worldOf, worstMetres } from '../support/drive.js';
import { box, clutteredHall, hall, mapOf, matcherOf, poseAt, scannerOf } from '../support/point-scenes.js';

const VLP16 = { spec: LIDAR_PRESETS.vlp16, height: 0.8 };
const startAt = (pose) => ({ 0: ({ localizer }) => localizer.setInitialPose(pose) });

/** With the x axis left clear to drive along. */
function hallOf(seed, options) {
  const { shell, boxes } = clutteredHall(seed, options);
  return { shell, boxes: boxes.filter(({ worldFromBody }) => Math.abs(worldFromBody.position[1]) > 1.7) };
}

function gridWhere(grid, isKnown) {
  const xOf = (i) => grid.mapFromGrid.x + (i % grid.width) * grid.cellMetres;
  return { ...grid, cells: grid.cells.map((cell, i) => (isKnown(xOf(i)) ? cell : -1)) };
}

function pointsWhere(map, isKnown) {
  const xOf = (i) => map.origin[0] + map.points[i - (i % 3)];
  return { ...map, points: map.points.filter((_, i) => isKnown(xOf(i))) };
}

function assertGiven(rows, states, metres) {
  assert.deepEqual(statesOf(rows), states);
  assert.ok(worstMetres(rows) < metres, `off by ${worstMetres(rows)} m`);
}

describe('on a grid that is out of date or partial, the localizer', () => {
  const { shell, boxes } = hallOf(3, { boxCount: 40 });
  const world = { bodies: [...shell, ...boxes] };
  const route = (t) => at(0.8 * t - 8, 0.3 * Math.sin(t));

  it("follows an operator's rough pose when every box has moved, and never jumps", async () => {
    const site = await siteOf(world, gridOfWorld({ bodies: [...shell, ...hallOf(4, { boxCount: 40 }).boxes] }));
    const { rows, events } = drive(site, { route, seconds: 18, actions: startAt(at(-7.8, 0.2, 0.08)) });
    assertGiven(during(rows, 3), ['tracking'], 0.1);
    assert.ok(!events.some(({ kind }) => kind === 'relocated'));
  });

  it('takes the origin with no covariance as no choice', async () => {
    const site = await siteOf(world, gridOfWorld({ bodies: [...shell, ...hallOf(4, { boxCount: 40 }).boxes] }));
    assert.deepEqual(statesOf(drive(site, { route: () => at(-8, 0), seconds: 2, actions: startAt(IDENTITY) }).rows), [
      'searching',
    ]);
  });

  it('follows a corridor that the map bends by 10 degrees, although the fit only falls slowly', async () => {
    // prettier-ignore
    const [room, corridor] = [
      [[-8, -4.2, 0, -4], [-8, 4, 0, 4.2], [-8.2, -4, -8, 4], [-0.2, -4, 0, -1.2], [-0.2, 1.2, 0, 4], [-6, 2, -5, 4], [-3, -4, -2.5, -2]],
      [[0, -1.4, 24, -1.2], [0, 1.2, 24, 1.4], [24, -1.2, 24.2, 1.2], [3, -1.2, 3.4, -0.9], [7.5, 0.9, 7.9, 1.2], [13, -1.2, 13.4, -0.9]],
    ];
    const bend = at(0, 0, Math.PI / 18);
    const bent = worldOf(corridor).bodies.map((body) => ({
      ...body,
      worldFromBody: compose(bend, body.worldFromBody),
    }));
    const site = await siteOf(
      worldOf([...room, ...corridor]),
      gridOfWorld({ bodies: [...worldOf(room).bodies, ...bent] }),
    );
    const { rows } = drive(site, {
      route: (t) => at(t - 5, 0),
      seconds: 18,
      actions: startAt(at(-5, 0)),
      mapFromWorld: bend,
    });
    assertGiven(during(rows, 11), ['tracking'], 0.2);
  });

  it('is not dragged along a corridor by a door that has been shut', async () => {
    const walls = [
      [-3, -1.2, 30, -1],
      [-3, 1, 30, 1.2],
      [-3.2, -1, -3, 1],
      [-2, 0.4, -1, 1],
      [21, -1, 21.2, 1],
    ];
    const site = await siteOf(worldOf([...walls, [20, -1, 20.1, 1]]), gridOfWorld(worldOf(walls)));
    const { rows } = drive(site, { route: (t) => at(1.2 * t, 0), seconds: 15, actions: startAt(at(0.01, 0)) });
    assert.ok(worstMetres(during(rows, 1)) < 0.2, `off by ${worstMetres(during(rows, 1))} m`);
  });

  it('trusts a scan of which half falls in unknown space', async () => {
    const site = await siteOf(
      world,
      gridWhere(gridOfWorld(world), (x) => x < 0),
    );
    const { rows } = drive(site, { route: (t) => at(-0.3 * t, 0), seconds: 6 });
    assert.ok(rows[5].fit.unmapped > 0.3);
    assertGiven(during(rows, 3), ['tracking'], 0.06);
  });

  it('leaves the map, carries on with an honest covariance, and locks on again', async () => {
    const long = hallOf(5, { length: 70, width: 9, boxCount: 70 });
    const street = { bodies: [...long.shell, ...long.boxes] };
    const site = await siteOf(
      street,
      gridWhere(gridOfWorld(street), (x) => x < -22),
    );
    const outAndBack = (t) => at(-30 * Math.cos((Math.PI * t) / 30), 0);
    const { rows } = drive(site, { route: outAndBack, seconds: 60 });
    assertGiven(during(rows, 18, 26), ['degraded'], 0.75);
    for (const { motion, truth } of rows.filter((row) => row.motion)) {
      const [x, y] = subtract(motion.mapFromBase.position, truth.position);
      assert.ok(x * x < 16 * motion.covariance[0] && y * y < 16 * motion.covariance[7], `${x}, ${y}`);
    }
    assertGiven(during(rows, 57), ['tracking'], 0.06);
  });

  it('finds a short-sighted robot from what it has seen on the way, where no one scan is enough', async () => {
    const site = await siteOf(world);
    const spec = { ...LIDAR_PRESETS['rplidar-a2'], maxRangeMetres: 2.5 };
    const views = [];
    const search = (scan, request, done) => done(site.matcher.locate((views[views.length] = scan), request));
    const { rows } = drive(site, { route, seconds: 18, spec, executor: { search } });
    assert.equal(rows[0].state, 'searching');
    assert.ok(views.some(({ beamStarts }) => beamStarts));
    assertGiven(during(rows, 14), ['tracking'], 0.1);
  });
});

describe('on a point map that is cropped or tilted, the localizer', () => {
  const { shell, boxes } = hallOf(3, { boxCount: 24 });
  const world = { bodies: [...shell, ...boxes] };
  const route = (t) => at(-0.5 * t, 0, 0.2 * t);

  it('trusts a scan of which half falls outside the map', async () => {
    const site = await siteOf(
      world,
      pointsWhere(mapOf(world.bodies), (x) => x < 0),
    );
    const { rows } = drive(site, { route, seconds: 2, ...VLP16 });
    assert.ok(rows[2].fit.unmapped > 0.35);
    assertGiven(during(rows, 0.5), ['tracking'], 0.05);
  });

  it("gives poses in the file's frame, from a cold start or from an operator's six values", async () => {
    const mapFromWorld = { position: [3, -2, 1], orientation: fromRollPitchYaw(0.15, -0.2, 1) };
    const map = mapOf(world.bodies);
    const points = transformPoints(compose(mapFromWorld, { ...IDENTITY, position: map.origin }), map.points);
    const site = await siteOf(world, { ...map, origin: [0, 0, 0], points });
    for (const actions of [{}, startAt(compose(mapFromWorld, at(0.2, 0.1, 0.05)))]) {
      assertGiven(
        during(drive(site, { route, seconds: 2, mapFromWorld, actions, ...VLP16 }).rows, 0.5),
        ['tracking'],
        0.05,
      );
    }
  });

  it('takes x, y and yaw alone for a floor at any height, in a hall that is the same when turned round', async () => {
    const bodies = [...hall(16, 10), ...[1, -1].map((side) => box([1, 1, 2], 4 * side, 3 * side))];
    const map = mapOf(bodies);
    const mapFromWorld = { ...IDENTITY, position: [0, 0, 5] };
    const site = await siteOf({ bodies }, { ...map, origin: add(map.origin, mapFromWorld.position) });
    const options = { route: () => at(-3, 0.5), seconds: 1, mapFromWorld, actions: startAt(at(-3, 0.5)), ...VLP16 };
    assertGiven(during(drive(site, options).rows, 0.2), ['tracking'], 0.05);
  });

  it('takes a box that has gone for one change, even from where it stood', () => {
    const matcher = matcherOf([...world.bodies, box([1, 1, 1.6], 0.8, 0)]);
    const mapFromBase = poseAt(0, 0, 0.8);
    assert.ok(matcher.track(scannerOf(world.bodies)(mapFromBase), { mapFromBase, metres: 0, radians: 0 }).score > 0.93);
  });
});
