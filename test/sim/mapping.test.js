import assert from 'node:assert/strict';
import fc from 'fast-check';
import { fromPlanar, IDENTITY, invert, transformPoint } from '../../dist/geometry/pose.js';
import { extrudeGrid } from '../../dist/sim/extrude.js';
import { floorHeight, gridOfWorld, pointMapOfWorld } from '../../dist/sim/mapping.js';
import { RayCaster } from '../../dist/sim/ray-caster.js';
import { boxMesh, cylinderMesh, planeMesh } from '../../dist/sim/shapes.js';
import { assertClose } from '../support/assertions.js';
import { seeded } from '../support/environment.js';
import { obstacleCentres, pointsOf, valueAt } from '../support/worlds.js';

const body = (mesh, position, yaw = 0) => ({
  name: 'body',
  mesh,
  retro: 0,
  worldFromBody: { ...fromPlanar({ x: 0, y: 0, yaw }), position },
});
const box = (size, position, yaw) => body(boxMesh(size), position, yaw);
const HUGE_GROUND = body(planeMesh(1e6, 1e6), [0, 0, 0]);

/** 8 x 6 m inside. */
const room = (x, y, z = 0) => [
  ...[-1, 1].map((side) => box([0.2, 6.4, 2], [x + 4.1 * side, y, z + 1])),
  ...[-1, 1].map((side) => box([8.4, 0.2, 2], [x, y + 3.1 * side, z + 1])),
];

describe('gridOfWorld', () => {
  it('frees the floor of a room, and leaves unknown the outside, a solid and what moves', () => {
    const mover = { ...box([1, 1, 1], [0, 0, 0]), worldFromBody: () => ({ ...IDENTITY, position: [2, 2, 0] }) };
    const grid = gridOfWorld({ bodies: [HUGE_GROUND, ...room(0, 0), box([2.5, 2.5, 1], [0, 0, 0.5]), mover] });
    const places = [
      [3, 0],
      [2.5, 2],
      [4, 0],
      [1.25, 0],
      [0, 0],
      [4.2, 0],
      [4.4, 0],
    ];
    assert.deepEqual(
      places.map(([x, y]) => valueAt(grid, x, y)),
      [0, 0, 100, 100, -1, -1, -1],
    );
  });

  it('centres cells on the walls, wherever they stand', () =>
    fc.assert(
      fc.property(fc.integer({ min: -9e4, max: 9e4 }), fc.constantFrom(0, 5.4e6), (millimetres, far) => {
        const [x, y] = [millimetres / 1000, far - millimetres / 700];
        const centres = obstacleCentres(gridOfWorld({ bodies: room(x, y) }));
        assert.equal(centres.length, 2 * (160 + 120));
        for (const [cx, cy] of centres) assertClose(Math.max(Math.abs(cx - x) - 4, Math.abs(cy - y) - 3), 0, 0.001);
      }),
      seeded(20),
    ));

  it('draws slanted walls with no gap and no bias', () => {
    for (const yaw of [0.1, 0.5, Math.PI / 4, 2]) {
      const hall = box([8, 6, 2], [0.3, 0.2, 1], yaw);
      const offsets = obstacleCentres(gridOfWorld({ bodies: [hall] })).map((centre) => {
        const [x, y] = transformPoint(invert(hall.worldFromBody), [...centre, 0]);
        return Math.max(Math.abs(x) - 4, Math.abs(y) - 3);
      });
      assert.ok(offsets.length > 500 && offsets.every((offset) => Math.abs(offset) < 0.036));
      assertClose(offsets.reduce((sum, offset) => sum + offset) / offsets.length, 0, 0.005);
    }
  });

  it('maps open ground around a shed, unless told to start inside it', () => {
    const world = { bodies: [HUGE_GROUND, ...room(20, 0), box([1, 1, 1], [0, 30, 0.5])] };
    const [outside, inside] = [gridOfWorld(world), gridOfWorld(world, { start: [20, 0] })];
    assert.deepEqual([valueAt(outside, 5, 5), valueAt(outside, 20, 0), valueAt(inside, 20, 0)], [0, -1, 0]);
    assert.throws(() => gridOfWorld(world, { start: [24, 0] }), /on an obstacle/);
  });

  it('measures heights from the floor, and takes in a band of them', () => {
    const world = { bodies: [box([50, 50, 0.4], [0, 0, -3.2]), ...room(0, 0, -3), box([1, 1, 0.1], [2, 0, -2.4])] };
    assert.equal(floorHeight(world), -3);
    const underTable = (options) => valueAt(gridOfWorld(world, options), 1.5, 0);
    assert.deepEqual([underTable(), underTable({ heightMetres: 0.6 }), underTable({ upToMetres: 1 })], [0, 100, 100]);
  });

  it('refuses a world that is empty at that height, or too large', () => {
    assert.throws(() => gridOfWorld({ bodies: [HUGE_GROUND] }), /nothing stands/);
    assert.throws(() => gridOfWorld({ bodies: [box([1e5, 1e5, 1e4], [0, 0, 5e3])] }), /limit of 200 million cells/);
  });
});

describe('pointMapOfWorld', () => {
  it('covers each face evenly, and nothing buried, with only the nearby ground', () => {
    const points = pointsOf(
      pointMapOfWorld({ bodies: [HUGE_GROUND, box([2, 2, 2], [0, 0, 1]), box([2, 2, 2], [1, 0, 1])] }),
    );
    const within = ([x, y], margin) => x > -1 - margin && x < 2 + margin && Math.abs(y) < 1 + margin;
    assert.deepEqual(
      points.filter((point) => within(point, -0.01) && point[2] < 1.99),
      [],
    );
    assert.equal(points.filter(([x]) => x === 2).length, 400);
    assert.equal(points.filter(([, , z]) => z === 0).length, 230 * 220 - 600);
  });

  it('keeps a pole thinner than the spacing, and what stands in a room made of one box, at UTM coordinates', () => {
    const [east, north] = [5e5, 5.4e6];
    const world = { bodies: [box([8, 6, 3], [east, north, 1.5]), body(cylinderMesh(0.02, 2), [east, north, 1])] };
    const pole = pointsOf(pointMapOfWorld(world)).filter(
      ([x, y, z]) => Math.hypot(x - east, y - north) < 1 && z > 0.01 && z < 1.99,
    );
    for (const [x, y] of pole) assertClose(Math.hypot(x - east, y - north), 0.02, 0.001);
    assert.equal(new Set(pole.map(([, , z]) => Math.floor(10 * z))).size, 20);
  });

  it('refuses too many points before it makes any', () =>
    assert.throws(() => pointMapOfWorld({ bodies: [box([1e4, 1e4, 1e3], [0, 0, 0])] }), /limit of 100 million points/));
});

describe('extrudeGrid', () => {
  const gridOf = (cells) => ({
    kind: 'grid',
    width: 6,
    height: 5,
    cellMetres: 0.5,
    mapFromGrid: { x: 3, y: -2, yaw: 0.7 },
    cells: Int8Array.from(cells),
  });

  it('makes a block of cells five faces on a floor', () =>
    assert.equal(extrudeGrid(gridOf(Array(30).fill(100))).bodies[0].mesh.indices.length, 6 * 6));

  it('frees no floor that the map did not see, through a gap in its walls', () => {
    const cells = [...('######' + '#...?#' + '#...??' + '#...?#' + '######')].map(
      (mark) => ({ '#': 100, '.': 0, '?': -1 })[mark],
    );
    const grid = gridOfWorld(extrudeGrid({ ...gridOf(cells), mapFromGrid: { x: 0, y: 0, yaw: 0 } }));
    assert.deepEqual(
      [0.5, 1.25, 2.25, 4].map((x) => valueAt(grid, x, 1.25)),
      [100, 0, -1, -1],
    );
  });

  it('puts tops and walls just where the obstacle cells are', () =>
    fc.assert(
      fc.property(fc.array(fc.constantFrom(0, -1, 100), { minLength: 30, maxLength: 30 }), (cells) => {
        const grid = gridOf(cells);
        const caster = new RayCaster(extrudeGrid(grid));
        cells.forEach((value, cell) => {
          const [x, y] = [cell % 6, Math.floor(cell / 6)];
          const at = (z) => transformPoint(fromPlanar(grid.mapFromGrid), [0.5 * x + 0.25, 0.5 * y + 0.25, z]);
          assertClose(caster.range(at(3), [0, 0, -1]), value === 100 ? 0.5 : 3, 1e-4);
          for (const [turn, [dx, dy]] of [
            [1, 0],
            [0, 1],
            [-1, 0],
            [0, -1],
          ].entries()) {
            const neighbour = x + dx >= 0 && x + dx < 6 && cells[cell + dx + 6 * dy] === 100;
            const yaw = 0.7 + (turn * Math.PI) / 2;
            assert.equal(caster.range(at(1), [Math.cos(yaw), Math.sin(yaw), 0]) < 0.251, neighbour !== (value === 100));
          }
        });
      }),
      seeded(15),
    ));
});
