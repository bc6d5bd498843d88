import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { decode } from 'fast-png';
import { readMap, writeMap } from '../../dist/formats/map-file.js';
import { transformPoints } from '../../dist/geometry/cloud.js';
import { compose, fromRollPitchYaw, IDENTITY, transformPoint } from '../../dist/geometry/pose.js';
import { pointMapOfWorld } from '../../dist/sim/mapping.js';
import { assertClose } from '../support/assertions.js';
import { assertRefused } from '../support/commands.js';
import { comparedRun } from '../support/compared-run.js';
import { saved, scanlock, scratchFolder } from '../support/environment.js';
import { bagOf, SCAN, START, TF } from '../support/flat-bags.js';
import { flatGrid, odometryPose, scanMessage, tfMessage, truePose } from '../support/flat-robot.js';
import { ROOM_OBJ } from '../support/room.js';
import { loadWorld, obstacleCentres, pointsOf, valueAt } from '../support/worlds.js';

const TRUE_WALLS = obstacleCentres(flatGrid());
const nearest = (places, [x, y]) => Math.min(...places.map(([u, v]) => Math.hypot(u - x, v - y)));

async function made(name, ...flags) {
  const out = join(scratchFolder(), name);
  const { status, stdout, stderr } = scanlock(['map', '--out', out, ...flags]);
  assert.equal(status, 0, stderr);
  return { out, stdout, stderr, map: await readMap(out) };
}

/** That the grid has most of the flat's walls, and nothing else. */
function assertIsFlat(grid, flatFromMap = IDENTITY) {
  const walls = obstacleCentres(grid).map((centre) => transformPoint(flatFromMap, [...centre, 0]));
  assert.ok(walls.length > 0.5 * TRUE_WALLS.length, `only ${walls.length} cells are walls`);
  assertClose(Math.max(...walls.map((wall) => nearest(TRUE_WALLS, wall))), 0, 0.075, 'the worst wall');
}

describe('scanlock map --bag', () => {
  let run;
  before(async () => (run = await comparedRun(['mocapTopic'])));

  it('builds a grid from every tenth pose of a file, or from a topic', async () => {
    const lines = readFileSync(run.tum, 'utf8').split('\n');
    const tenth = saved({ 'tenth.tum': lines.filter((_, i) => i % 10 === 5).join('\n') });
    for (const poses of [tenth, '/mocap'])
      assertIsFlat((await made('new.yaml', '--bag', run.bag, '--poses', poses)).map);
  });

  it('builds a grid by local motion, about the first pose', async () => {
    const { map, stderr } = await made('new.yaml', '--bag', run.bag);
    assertIsFlat(map, truePose(0));
    assert.doesNotMatch(stderr, /warning/);
  });

  describe('with a pose for each scan', () => {
    // Fast, so that a short bag goes far enough to be held against its poses.
    const SPEED = 3;
    const SCANS = 40;
    let bag;
    before(async () => {
      bag = await bagOf(
        (t, stamp) => [
          ['/tf', TF, tfMessage(stamp, 'odom', 'base_link', odometryPose(SPEED * t))],
          ['/scan', SCAN, scanMessage(truePose(SPEED * t), stamp, { frame: 'base_link' })],
        ],
        SCANS,
      );
    });
    // On a cell's very edge, rounding would choose a wall's cell.
    const mapFromFlat = { ...IDENTITY, position: [0.02, 0.02, 0] };
    const posesFile = (change) => {
      const line = (_, i) => {
        const { position, orientation } = change(compose(mapFromFlat, truePose((SPEED * i) / 10)), i);
        return [START + i / 10, ...position, ...orientation].join(' ');
      };
      return saved({ 'slam.tum': Array.from({ length: SCANS }, line).join('\n') });
    };

    it('builds the same grid whatever their heights and tilts', async () => {
      const wobbling = ({ position: [x, y], orientation }, i) =>
        compose({ position: [x, y, i / 10], orientation }, { ...IDENTITY, orientation: fromRollPitchYaw(0.05, 0, 0) });
      const flat = await made(
        'new.yaml',
        '--bag',
        bag,
        '--poses',
        posesFile((pose) => pose),
      );
      assert.doesNotMatch(flat.stderr, /warning/);
      assert.deepEqual((await made('new.yaml', '--bag', bag, '--poses', posesFile(wobbling))).map, flat.map);
    });

    it('refuses poses that are not of the scans', () => {
      const wFirst = posesFile(({ position, orientation: [x, y, z, w] }) => ({ position, orientation: [w, x, y, z] }));
      const folder = scratchFolder();
      const { status, stderr } = scanlock(['map', '--bag', bag, '--poses', wFirst, '--out', join(folder, 'new.yaml')]);
      assert.match(stderr, /slam\.tum: disagrees with the scans' own motion/);
      assert.deepEqual([status, readdirSync(folder)], [1, []]);
    });
  });

  it('writes no map where its picture cannot be written', () => {
    const folder = scratchFolder();
    mkdirSync(join(folder, 'new.changes.png'));
    const flags = ['--bag', run.bag, '--update', run.map, '--out', join(folder, 'new.yaml')];
    assertRefused(['map', ...flags], /new\.changes\.png: cannot be written/);
    assert.deepEqual(readdirSync(folder), ['new.changes.png']);
  });

  it('refreshes a grid in its frame, and says and draws what changed', async () => {
    const grid = flatGrid(Array.from({ length: 20 }, (_, i) => 120 * 222 + 50 + i));
    const old = join(scratchFolder(), 'old.yaml');
    const isNewWall = (cell) => Math.floor(cell / grid.width) === 150 && Math.abs((cell % grid.width) - 60) < 15;
    await writeMap(old, { ...grid, cells: grid.cells.map((value, cell) => (isNewWall(cell) ? 0 : value)) });
    const { out, stdout, map } = await made('new.yaml', '--bag', run.bag, '--update', old);
    assertIsFlat(map);
    assert.deepEqual([map.mapFromGrid, valueAt(map, 2.5, 7), valueAt(map, 2.5, 5.5)], [grid.mapFromGrid, 100, 0]);
    assert.match(stdout, /^Added 1\.[34] m of surface and cleared 1\.0 m\./);
    const { data, width, height, palette } = decode(readFileSync(out.replace('.yaml', '.changes.png')));
    const colourAt = (row) => palette[data[(height - 1 - row) * width + 60]];
    assert.deepEqual(
      [colourAt(150), colourAt(120)],
      [
        [0x06, 0xb6, 0xd4],
        [0xf4, 0x3f, 0x5e],
      ],
    );
  });

  it('says in one line what is wrong, and writes nothing', async () => {
    const folder = scratchFolder();
    const other = join(scratchFolder(), 'other.yaml');
    const grid = flatGrid();
    await writeMap(other, { ...grid, cells: grid.cells.map((_, cell) => (cell % 997 === 0 ? 100 : 0)) });
    const blind = saved({ 'blind.yaml': 'localizer: { ros__parameters: { laser_max_range: 0.2 } }' });
    const before = readFileSync(run.map);
    for (const [flags, pattern] of [
      [['--update', other], /was never localized on .*other\.yaml.*--initial-pose/],
      [['--params', blind], /has no usable scans/],
      [['--out', join(folder, 'new.pcd')], /no usable 3D scans/],
      [['--poses', saved({ 'late.tum': '900 0 0 0 0 0 0 1' })], /no pose of late\.tum falls among its scans/],
      [['--update', run.map, '--out', run.map.replace('.yaml', '.yml')], /map\.pgm: it is an input/],
      [['--update', run.map, '--out', join(folder, 'new.pcd')], /must end in \.yaml/],
      [['--update', run.map, '--poses', run.tum], /cannot be used with/],
    ]) {
      const { status, stderr } = scanlock(['map', '--bag', run.bag, '--out', join(folder, 'new.yaml'), ...flags]);
      assert.equal(status, 1, stderr);
      assert.match(stderr.trim().split('\n').at(-1), pattern);
    }
    assert.deepEqual([readdirSync(folder), readFileSync(run.map)], [[], before]);
  });
});

describe('scanlock map --cloud', () => {
  const orientation = fromRollPitchYaw(0.1, 0.3, 0);
  let tiles, points;
  before(async () => {
    const room = pointMapOfWorld((await loadWorld(saved({ 'room.obj': ROOM_OBJ }))).world);
    points = transformPoints({ ...IDENTITY, orientation }, room.points);
    mkdirSync((tiles = join(scratchFolder(), 'tiles')));
    await writeMap(join(tiles, 'room.pcd'), { ...room, points });
    writeFileSync(join(tiles, 'map_projector_info.yaml'), 'projector_type: MGRS\nmgrs_grid: 54SUE');
  });

  it('levels and thins, and prints the transform', async () => {
    const { map, stdout, stderr } = await made('new.pcd', '--cloud', tiles, '--level', '--resolution', '0.5');
    assert.match(stderr, /projector file does not hold/);
    assertClose(map.points.length / 3, (2 * (10 * 8 + 10 * 3 + 8 * 3)) / 0.5 ** 2, 350);
    const heights = pointsOf(map).map(([, , z]) => z);
    assertClose([Math.min(...heights), Math.max(...heights)], [0, 3], 0.03);
    const [x, y, z, ...turn] = stdout.split(' ').map(Number);
    const top = transformPoint({ ...IDENTITY, orientation }, [4, 3, 3]);
    assertClose(transformPoint({ position: [x, y, z], orientation: turn }, top)[2], 3, 0.02);
  });

  it('cuts a grid from a tilted cloud only with --level, and never writes among its tiles', async () => {
    const { map } = await made('new.yaml', '--cloud', tiles, '--level');
    assertClose(map.cells.filter((cell) => cell === 0).length * 0.05 ** 2, 80, 3);
    const { status, stderr } = scanlock(['map', '--cloud', tiles, '--out', join(dirname(tiles), 'new.yaml')]);
    assert.equal(status, 1);
    assert.match(stderr, /tilted by 18 degrees.*--level/);
    assertRefused(['map', '--cloud', tiles, '--out', join(tiles, 'thin.pcd')], /would become a tile/);
  });

  it("writes beside Autoware's one point map, but not over its projector file", async () => {
    const projector = saved({ 'map_projector_info.yaml': 'projector_type: Local' });
    const site = dirname(projector);
    await writeMap(join(site, 'pointcloud_map.pcd'), await readMap(tiles));
    assert.equal(scanlock(['map', '--cloud', site, '--out', join(site, 'thin.pcd')]).status, 0);
    assertRefused(['map', '--cloud', site, '--level', '--out', projector], /it is an input/);
  });
});
