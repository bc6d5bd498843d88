import assert from 'node:assert/strict';
import fc from 'fast-check';
import { between, compose, fromPlanar, IDENTITY, toPlanar } from '../../dist/geometry/pose.js';
import { emptyMap, refresh } from '../../dist/mapping/refresh.js';
import { findMisclosure, longestUnbroken } from '../../dist/mapping/revisits.js';
import { assertClose, refused } from '../support/assertions.js';
import { seeded } from '../support/environment.js';
import { rangeToWalls, rectangle } from '../support/floor-plans.js';
import { roomRange } from '../support/room.js';
import { metresToWalls, planView, rangeToBox, square, viewOf } from '../support/views.js';
import { obstacleCentres, pointsOf, valueAt } from '../support/worlds.js';

const CELL = 0.05;
const GRID = { kind: 'grid', voxelMetres: CELL };
const ROOM = rectangle(-4.025, -3.025, 4.025, 3.025);
const COUNT = 40;
const poseAt = (i) => ({ x: -2 + 0.1 * i, y: 0.3 * Math.sin(i / 9), yaw: i / 7 });
const run = (wallsAt, options) => Array.from({ length: COUNT }, (_, i) => planView(wallsAt(i), poseAt(i), options));
const refreshed = (old, views, metres = CELL) => refresh(old, metres, () => views);
const built = async (views) => (await refreshed(emptyMap('grid', CELL, [0, 0, 0]), views)).map;
const strays = (grid, walls) => obstacleCentres(grid).filter((centre) => metresToWalls(walls, centre) > CELL);
const countIn = ({ points }) => points.length / 3;

describe('a grid from views', () => {
  it('has every wall that was seen, free floor inside, and nothing behind a crate', async () => {
    const walls = [...ROOM, ...square(1.025, 2.025, 0.8)];
    const grid = await built(run(() => walls));
    assert.deepEqual(strays(grid, walls), []);
    for (let x = -3.9; x < 3.9; x += CELL) assert.equal(valueAt(grid, x, -3.025), 100);
    assert.deepEqual([valueAt(grid, -3, 2), valueAt(grid, 1, 2), valueAt(grid, 0, -3.075)], [0, -1, -1]);
  });

  it('leaves out whoever walks, or stands for most of the run', () => {
    const place = fc.tuple(fc.integer({ min: -30, max: 30 }), fc.integer({ min: 12, max: 24 }));
    const stay = fc.constantFrom([0, 30], [10, COUNT], [12, 26]);
    return fc.assert(
      fc.asyncProperty(place, stay, async ([x, y], [from, to]) => {
        const stander = (i) => (i >= from && i < to ? square(x / 10, y / 10, 0.4) : []);
        const grid = await built(run((i) => [...ROOM, ...stander(i), ...square(3 - 0.12 * i, -y / 10, 0.4)]));
        assert.deepEqual(strays(grid, ROOM), []);
      }),
      seeded(6),
    );
  });

  it('leaves out someone with nothing behind them, but keeps a wall that returns only from near by', async () => {
    const hall = rectangle(-4.025, -30, 4.025, 3.025);
    const grid = await built(run((i) => [...hall, ...(i < 15 ? square(0.5, -1.5, 0.4) : [])], { reachMetres: 5 }));
    assert.deepEqual(strays(grid, hall), []);

    const dark = rectangle(0.025, 1.025, 0.925, 1.075);
    const rangeAlong = (position, direction) => {
      const range = rangeToWalls(dark, position, direction);
      return range < 1.5 ? range : range < Infinity ? Infinity : rangeToWalls(ROOM, position, direction);
    };
    const views = Array.from({ length: COUNT }, (_, i) => viewOf(rangeAlong, fromPlanar(poseAt(i))));
    const withDark = await built(views);
    for (let x = 0.125; x < 0.85; x += CELL) assert.equal(valueAt(withDark, x, 1.025), 100);
  });

  it('refuses a grid past the limit before it takes the memory', () =>
    refused(
      built(
        [0, 1, 2, 3e3].map((far) => ({
          ...planView(ROOM, poseAt(0)),
          mapFromSensor: fromPlanar({ x: far, y: far, yaw: 0 }),
        })),
      ),
      /limit of 400 million/,
    ));
});

describe('a refreshed grid', () => {
  const [gone, come] = [square(1.025, 2.025, 0.8), square(-1.025, -1.525, 0.8)];
  let old;
  before(async () => (old = await built(run(() => [...ROOM, ...gone]))));

  it('is the old one where nothing changed, even through poses that are 4 cm off', async () => {
    const off = fromPlanar({ x: 0.03, y: -0.03, yaw: 0 });
    const views = run(() => [...ROOM, ...gone]).map((view) => ({
      ...view,
      mapFromSensor: compose(off, view.mapFromSensor),
    }));
    const { map, changes } = await refreshed(old, views);
    assert.equal(countIn(changes.cleared), 0);
    assert.ok(countIn(changes.added) < 10, `${countIn(changes.added)} cells were added`);
    assert.deepEqual(strays(map, [...ROOM, ...gone]), []);
  });

  it('gains what came and loses what went, on a turned map at UTM coordinates', async () => {
    const utmFromMap = fromPlanar({ x: 512_345.678, y: 5_412_345.678, yaw: 0.6 });
    const mapFromGrid = toPlanar(compose(utmFromMap, fromPlanar(old.mapFromGrid)));
    const walls = [...rectangle(-5.025, -3.025, 6.025, 3.025), ...come];
    const views = run(() => walls).map((view) => ({ ...view, mapFromSensor: compose(utmFromMap, view.mapFromSensor) }));
    const { map } = await refreshed({ ...old, mapFromGrid }, views);
    const back = { ...map, mapFromGrid: toPlanar(between(utmFromMap, fromPlanar(map.mapFromGrid))) };
    assertClose([back.mapFromGrid.yaw, map.cellMetres], [0, CELL], 1e-9);
    // An end of an old wall is within the margin of the wall that it met.
    assert.deepEqual(
      strays(back, walls).filter((centre) => metresToWalls(walls, centre) > 0.25),
      [],
    );
    const probes = [
      [1.025, 1.625],
      [1, 2],
      [-1.025, -1.125],
      [5, 0],
      [6.025, 0.025],
      [-5.025, 0.025],
      [2.025, -3.025],
    ];
    assert.deepEqual(
      probes.map((place) => valueAt(back, ...place)),
      [0, 0, 100, 0, 100, 100, 100],
    );
  });

  it('tells poses that are off from the run of another building', async () => {
    const agreementOf = async (views) => (await refreshed(old, views)).agreement;
    const views = run(() => [...ROOM, ...gone]);
    assertClose(Object.values(await agreementOf(views)), [1, 0], 0.02);
    const late = views.map((view, i) => ({ ...view, mapFromSensor: fromPlanar({ ...poseAt(i), yaw: i / 5 }) }));
    assert.ok((await agreementOf(late)).steady < 0.3);
    assertClose(Object.values(await agreementOf(run(() => rectangle(-6, -5, 6, 5)))), [1, 1], 0.02);
  });

  it('keeps a painted keep-out zone, and a wall from which nothing comes back', async () => {
    const cells = old.cells.slice();
    const cellAt = (x, y) =>
      Math.floor((y - old.mapFromGrid.y) / CELL) * old.width + Math.floor((x - old.mapFromGrid.x) / CELL);
    for (let x = -2; x < -1; x += 0.01) for (let y = 1; y < 2; y += 0.01) cells[cellAt(x, y)] = 100;
    const { map, changes } = await refreshed(
      { ...old, cells },
      run(() => [...ROOM.slice(1), ...gone]),
    );
    assert.deepEqual([countIn(changes.cleared), valueAt(map, -1.5, 1.025), valueAt(map, 0, -3.025)], [0, 100, 100]);
  });
});

describe('a point map from views', () => {
  const elevations = Array.from({ length: 16 }, (_, ring) => ((2 * ring - 15) * Math.PI) / 180);
  const boxAt = (x, y, side) => [
    [x, y, 0],
    [x + side, y + side, 1.7],
  ];
  const isOn = ([low, high], point) => point.every((metres, k) => metres > low[k] - 0.1 && metres < high[k] + 0.1);
  const run3d = (boxesAt) =>
    Array.from({ length: 16 }, (_, i) => {
      const rangeAlong = (position, [x, y, z]) =>
        Math.min(
          roomRange(position, Math.atan2(y, x), Math.asin(z)),
          ...boxesAt(i).map((box) => rangeToBox(box, position, [x, y, z])),
        );
      return viewOf(rangeAlong, { ...IDENTITY, position: [0.25 * i - 2, 0, 0.6 + 0.02 * i] }, { elevations });
    });

  it('gains a crate, loses another, leaves out a walker, and keeps every other point as it was', async () => {
    const [gone, come] = [boxAt(0, 2, 0.8), boxAt(-2, -3.2, 0.8)];
    const old = (
      await refreshed(
        emptyMap('points', 0.1, [0, 0, 0]),
        run3d(() => [gone]),
        0.1,
      )
    ).map;
    const { map } = await refreshed(
      old,
      run3d((i) => [come, boxAt(3 - 0.3 * i, -1.8, 0.4)]),
      0.1,
    );
    const inAir = (points) =>
      points.filter(([x, y, z]) => Math.abs(x) < 4.9 && Math.abs(y) < 3.9 && z > 0.3 && z < 2.9);
    const [before, after] = [old, map].map(pointsOf);
    const [was, is] = [before, after].map((points) => inAir(points).filter((point) => isOn(gone, point)).length);
    assert.ok(was > 80 && is < 0.15 * was, `${is} of ${was} points of the old crate are left`);
    assert.ok(inAir(after).filter((point) => isOn(come, point)).length > 80);
    assert.deepEqual(
      inAir(after).filter((point) => !isOn(come, point) && !isOn(gone, point)),
      [],
    );
    const kept = new Set(after.map(String));
    assert.deepEqual(
      before.filter((point) => !isOn(gone, point) && !kept.has(String(point))),
      [],
    );
  });
});

describe('a run by local motion', () => {
  const walls = [...rectangle(-6, -5, 7, 5), ...square(0, 0, 2), ...square(5, 3, 1), ...square(-4.5, -3, 0.6)];
  const circling = (metres) => ({ x: 3 * Math.cos(metres / 3), y: 3 * Math.sin(metres / 3), yaw: metres / 3 });
  const lap = (driftAt) =>
    Array.from({ length: 56 }, (_, i) => {
      const view = planView(walls, circling(i / 2), { travelMetres: i / 2 });
      return { ...view, mapFromSensor: compose(fromPlanar({ x: driftAt(i / 2), y: 0, yaw: 0 }), view.mapFromSensor) };
    });

  it('is told how far it disagrees with itself, and only if it does', async () => {
    assert.equal(
      await findMisclosure(
        lap(() => 0),
        GRID,
      ),
      undefined,
    );
    const { metres, loopMetres } = await findMisclosure(
      lap((travel) => (travel > 14 ? 0.6 : 0)),
      GRID,
    );
    assertClose(metres, 0.6, 0.05);
    assert.ok(loopMetres >= 20);
  });

  it('is joined over a break that moved nothing, but not over one that did', async () => {
    const views = lap((travel) => (travel >= 20 ? 1 : 0));
    const stretches = [views.slice(0, 12), views.slice(12, 40), views.slice(40)];
    assert.deepEqual(await longestUnbroken(stretches, GRID), views.slice(0, 40));
  });
});
