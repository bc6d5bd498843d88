import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { encode as encodeJpeg } from 'jpeg-js';
import { fromGridMessage, toGridMessage } from '../../dist/formats/conversions.js';
import { readMap, writeMap } from '../../dist/formats/map-file.js';
import { assertClose, assertRefused } from '../support/assertions.js';
import { dataPath, describeWithData, saved, scratchFolder, seeded } from '../support/environment.js';
import { bmpOf, bytesOf, mapYaml, packed } from '../support/format-fixtures.js';

const ROWS = [
  [0, 254, 205],
  [10, 128, 255],
];
const CELLS = [100, -1, 0, 100, 0, -1];
const PGM = bytesOf('P5\n3 2\n255\n', Buffer.from(ROWS.flat()));

const pathOf = (image, keys) => saved({ 'map.yaml': mapYaml(keys), 'map.img': image });
const cellsOf = async (image, keys) => [...(await readMap(pathOf(image, keys))).cells];
const greys = (...values) => `P2 ${values.length} 1 255 ${values.join(' ')}`;

function pngOf({ width = 3, depth = 8, colourType, interlace = 0, chunks = {} }, rows) {
  const chunk = ([name, data]) => {
    const body = bytesOf(name, Buffer.from(data));
    return [packed('u4', data.length, false), body, packed('u4', crc32(body), false)];
  };
  const size = [width, rows.length].map((value) => packed('u4', value, false));
  const IHDR = bytesOf(size, Buffer.from([depth, colourType, 0, 0, interlace]));
  const IDAT = deflateSync(Buffer.from(rows.flatMap((row) => [0, ...row])));
  return bytesOf(
    Buffer.from('89504e470d0a1a0a', 'hex'),
    Object.entries({ IHDR, ...chunks, IDAT, IEND: [] }).map(chunk),
  );
}
const spread = (pixel) => ROWS.map((row) => row.flatMap(pixel));

describe('map_server maps', () => {
  const images = {
    'a binary PGM': PGM,
    'a PGM with comments': bytesOf('P5 # by GIMP\n# 7 7\n3 2#size\n255\n', Buffer.from(ROWS.flat())),
    'a PGM with a CRLF header': bytesOf('P5\r\n3 2\r\n255\r\n', Buffer.from(ROWS.flat())),
    'an ASCII PGM with a byte-order mark': '\ufeffP2\r\n3 2\r\n255\r\n0 254 205 # top\r\n10\t128 255',
    'a 16-bit PGM': bytesOf('P5 3 2 65535\n', Buffer.from(spread((grey) => [grey, grey]).flat())),
    'a 16-bit ASCII PGM': `P2 3 2 65535 ${ROWS.flat()
      .map((grey) => 257 * grey)
      .join(' ')}`,
    'a PPM': bytesOf('P6 3 2 255\n', Buffer.from(spread((grey) => [grey, grey, grey]).flat())),
    'a BMP': bmpOf(ROWS),
    'a grey PNG': pngOf({ colourType: 0 }, ROWS),
    'a 16-bit PNG': pngOf(
      { colourType: 0, depth: 16 },
      spread((grey) => [grey, grey]),
    ),
    'an RGB PNG': pngOf(
      { colourType: 2 },
      spread((grey) => [grey, grey, grey]),
    ),
    'an RGBA PNG': pngOf(
      { colourType: 6 },
      spread((grey) => [grey, grey, grey, 255]),
    ),
    'a grey PNG with alpha': pngOf(
      { colourType: 4 },
      spread((grey) => [grey, 255]),
    ),
    'a 4-bit indexed PNG': pngOf(
      { colourType: 3, depth: 4, chunks: { PLTE: spread((grey) => [grey, grey, grey]).flat() } },
      [
        [0x01, 0x20],
        [0x34, 0x50],
      ],
    ),
  };
  for (const [kind, image] of Object.entries(images)) {
    it(`reads ${kind}, bottom row first`, async () => assert.deepEqual(await cellsOf(image), CELLS));
  }

  it('keeps a first pixel that looks like white space', async () => {
    assert.deepEqual(await cellsOf(bytesOf('P5 3 1 255\r', Buffer.from([10, 32, 35])), { mode: 'raw' }), [10, 32, 35]);
  });

  it('applies the thresholds strictly, and negate', async () => {
    const keys = { occupied_thresh: 0.6, free_thresh: 0.2 };
    assert.deepEqual(await cellsOf(greys(101, 103, 203, 206), keys), [100, -1, -1, 0]);
    assert.deepEqual(await cellsOf(greys(154, 153, 51, 50), { ...keys, negate: 'true' }), [100, -1, -1, 0]);
  });

  it('scales between the thresholds, with anything see-through unknown', async () => {
    const keys = { mode: 'scale', occupied_thresh: 0.8, free_thresh: 0.4 };
    assert.deepEqual(await cellsOf(greys(0, 102, 255), keys), [100, 50, 0]);
    assert.deepEqual(await cellsOf(pngOf({ colourType: 4 }, [[0, 255, 0, 254, 255, 0]]), keys), [100, -1, -1]);
    assert.deepEqual(
      await cellsOf(pngOf({ colourType: 0, chunks: { tRNS: [0, 7] } }, [[0, 7, 255]]), keys),
      [100, -1, 0],
    );
  });

  it('makes anything see-through unknown in trinary mode too, and reads an opaque pixel as if it had no alpha', async () => {
    const grey = pngOf({ colourType: 4 }, [
      [80, 255, 205, 255, 210, 255],
      [255, 128, 0, 0, 0, 254],
    ]);
    assert.deepEqual(await cellsOf(grey), [-1, -1, -1, 100, -1, 0]);
    assert.deepEqual(await cellsOf(grey, { negate: 1 }), [-1, -1, -1, -1, 100, 100]);
    const colour = [0, 0, 0, 0, 255, 255, 255, 200, 0, 0, 0, 255];
    assert.deepEqual(await cellsOf(pngOf({ colourType: 6 }, [colour])), [-1, -1, 100]);
    const chunks = { PLTE: [0, 0, 0, 0, 0, 0], tRNS: [0] };
    assert.deepEqual(await cellsOf(pngOf({ colourType: 3, chunks }, [[0, 1, 0]])), [-1, 100, -1]);
  });

  it('reads a JPEG of any quality, with its unknown grey still unknown', async () => {
    const [width, height] = [24, 8];
    const bands = (values) => Array.from({ length: width * height }, (_, i) => values[(i % width) >> 3]);
    const data = Buffer.from(bands([0, 205, 254]).flatMap((grey) => [grey, grey, grey, 255]));
    for (const quality of [20, 30, 40, 75, 100])
      for (const free_thresh of [0.196, 0.25])
        assert.deepEqual(
          await cellsOf(encodeJpeg({ width, height, data }, quality).data, { free_thresh }),
          bands([100, -1, 0]),
        );
  });

  it('refuses a JPEG that is cut off or too large', async () => {
    const { data } = encodeJpeg({ width: 8, height: 8, data: Buffer.alloc(256, 99) });
    await assertRefused(readMap(pathOf(data.subarray(0, -4))), 'map', /cut-off or unusual JPEG/);
    data.writeUInt32BE(10_001 * 0x10000 + 10_000, data.indexOf(Buffer.of(0xff, 0xc0)) + 5);
    await assertRefused(readMap(pathOf(data)), 'map', /limit of 100 million pixels/);
  });

  it("takes an origin's yaw that is not a number as 0, but no such x or y", async () => {
    for (const yaw of ['-nan', 'nan', '.nan', '.NaN', '-nan(ind)', '-1.#IND00']) {
      const { mapFromGrid } = await readMap(pathOf(PGM, { origin: `[1, 2, ${yaw}]` }));
      assert.deepEqual(mapFromGrid, { x: 1, y: 2, yaw: 0 });
    }
    for (const origin of ['[nan, 2, 0]', '[1, 2, banana]'])
      await assertRefused(readMap(pathOf(PGM, { origin })), 'map', /origin/);
  });

  it('finds an image beside the YAML that is named by a path of another machine, or in other letters', async () => {
    for (const image of [
      '/home/robot/maps/a.pgm',
      'maps/a.pgm',
      '~/a.pgm',
      'C:\\maps\\a.pgm',
      'package://nav/a.pgm',
      'A.PGM',
    ]) {
      const { cells } = await readMap(saved({ 'map.yaml': mapYaml({ image }), 'a.pgm': PGM }));
      assert.deepEqual([...cells], CELLS, image);
    }
    const both = saved({ 'map.yaml': mapYaml({ image: 'sub\\a.pgm' }), 'sub/a.pgm': PGM, 'a.pgm': greys(0) });
    assert.deepEqual([...(await readMap(both)).cells], CELLS);
  });

  it('takes raw values as they are, whatever negate says', async () => {
    assert.deepEqual(await cellsOf(greys(0, 37, 100, 101, 255), { mode: 'Raw', negate: 1 }), [0, 37, 100, -1, -1]);
  });

  it("keeps map_saver's grey unknown under Humble's free_thresh, unless it is the only floor", async () => {
    assert.deepEqual(await cellsOf(greys(0, 205, 204, 254), { free_thresh: 0.25 }), [100, -1, 0, 0]);
    assert.deepEqual(await cellsOf(greys(0, 205), { free_thresh: 0.25 }), [100, 0]);
  });

  it('reads YAML from Windows, with quoted numbers, spaces in paths and a rotated UTM origin', async () => {
    const yaml = mapYaml({
      image: 'my images/floor 1.pgm',
      resolution: '"0.05"',
      origin: "['500123.456', 4649776.125, -1.5]",
      negate: '"0"',
    });
    const map = await readMap(
      saved({ 'a b/map.yaml': `\ufeff${yaml.replaceAll('\n', '\r\n')}`, 'a b/my images/floor 1.pgm': PGM }),
    );
    const mapFromGrid = { x: 500123.456, y: 4649776.125, yaw: -1.5 };
    assert.deepEqual(map, {
      kind: 'grid',
      width: 3,
      height: 2,
      cellMetres: 0.05,
      mapFromGrid,
      cells: Int8Array.from(CELLS),
    });
  });

  const refusals = [
    ['a decimal comma', PGM, { resolution: '0,05' }, /resolution is "0,05"/],
    ['a zero resolution', PGM, { resolution: 0 }, /resolution/],
    ['a short origin', PGM, { origin: '[1, 2]' }, /origin/],
    ['a threshold in percent', PGM, { occupied_thresh: 65 }, /occupied_thresh .* 0 to 1/],
    ['swapped thresholds', PGM, { occupied_thresh: 0.2, free_thresh: 0.65 }, /free_thresh .* below/],
    ['an unknown mode', PGM, { mode: 'binary' }, /mode/],
    ['a misspelt key', PGM, { Negate: 1 }, /"Negate" must be spelt negate/],
    ['a threshold spelt out', PGM, { occupied_threshold: 0.5 }, /must be spelt occupied_thresh/],
    ['broken YAML', PGM, { origin: '[1, 2' }, /not valid YAML/],
    ['a missing image', PGM, { image: 'gone.pgm' }, /gone.pgm: no such file/],
    ['an image of another kind', 'GIF89a', {}, /not a PGM, PNG, BMP or JPEG/],
    ['a cut-off PGM', PGM.subarray(0, -1), {}, /cut off/],
    ['a PGM that claims more than it holds', 'P2 20000 20000 255 0', {}, /claims 20000 x 20000/],
    ['a PGM past the limit', 'P5 30000 20000 255 0', {}, /limit of 400 million/],
    ['a PNG that claims more than it holds', pngOf({ colourType: 0, width: 1e8 }, ROWS), {}, /cannot hold/],
    ['a PNG with too few pixels', pngOf({ colourType: 0, width: 9 }, ROWS), {}, /damaged or cut-off PNG/],
    ['a cut-off PNG', images['a grey PNG'].subarray(0, -20), {}, /cut-off PNG/],
    ['an interlaced 1-bit PNG', pngOf({ colourType: 0, depth: 1, interlace: 1 }, [[0]]), {}, /without interlacing/],
    ['a cut-off BMP', bmpOf(ROWS).subarray(0, -8), {}, /cut-off BMP/],
  ];
  for (const [what, image, keys, cause] of refusals) {
    it(`refuses ${what}`, () => {
      const path = pathOf(image, keys);
      return assertRefused(readMap(path), path, cause);
    });
  }

  it('says what to give in place of a missing file, an image or other YAML', async () => {
    await assertRefused(readMap('/no/such.yaml'), '/no/such.yaml', /no such file/);
    await assertRefused(readMap(saved({ 'a.pgm': PGM })), 'a.pgm', /give the .yaml/);
    await assertRefused(readMap(saved({ 'a.yaml': 'amcl: {}' })), 'a.yaml', /no image, resolution, origin/);
  });

  it('reads back any grid that it wrote', async () => {
    const cell = (raw) => (raw ? fc.integer({ min: -1, max: 100 }) : fc.constantFrom(-1, 0, 100));
    const cellLists = fc.boolean().chain((raw) => fc.array(cell(raw), { minLength: 12, maxLength: 12 }));
    const property = fc.asyncProperty(cellLists, async (cells) => {
      const mapFromGrid = { x: 500123.456, y: -1e-7, yaw: 0.3 };
      const grid = { kind: 'grid', width: 4, height: 3, cellMetres: 0.025, mapFromGrid, cells: Int8Array.from(cells) };
      const path = join(scratchFolder(), 'new', 'floor #1: a.yaml');
      await writeMap(path, grid);
      assert.deepEqual(await readMap(path), grid);
      assert.equal(readdirSync(dirname(path)).length, 2);
    });
    await fc.assert(property, seeded(10));
  });

  it('passes through an OccupancyGrid message, and refuses one that is short of cells', async () => {
    const grid = await readMap(pathOf(PGM, { origin: '[500123.456, 2, 1]' }));
    const message = toGridMessage({ stamp: { sec: 1, nanosec: 0 }, frame_id: 'map' }, grid);
    message.info.resolution = Math.fround(message.info.resolution);
    const back = fromGridMessage(message);
    assertClose(Object.values(back.mapFromGrid), [500123.456, 2, 1], 1e-12);
    assert.deepEqual({ ...back, mapFromGrid: grid.mapFromGrid }, grid);
    assert.throws(() => fromGridMessage({ ...message, data: new Int8Array(5) }), /claims 3 x 2 cells but holds 5/);
  });
});

describeWithData('map_server maps as their owners saved them', () => {
  it("reads Nav2's test map alike as PNG, PGM and BMP", async () => {
    const folder = dataPath('maps/nav2/map_server_test');
    const map = await readMap(join(folder, 'testmap.yaml'));
    assert.deepEqual([map.width, map.height, map.mapFromGrid], [10, 10, { x: 2, y: 3, yaw: 1 }]);
    assert.deepEqual(new Set(map.cells), new Set([0, 100]));
    for (const name of ['testmap.pgm', 'testmap.bmp']) {
      assert.deepEqual(await cellsOf('', { image: join(folder, name) }), [...map.cells]);
    }
  });

  // Free, occupied and unknown cells, counted from GraphicsMagick's decoding of each image.
  const counts = {
    'maps/nav2/depot.yaml': [170587, 5947, 8894],
    'maps/nav2/depot_speed.yaml': [123746, 3735, 0],
    'maps/nav2/tb3_sandbox.yaml': [7903, 870, 138683],
    'maps/nav2/warehouse.yaml': [1422292, 30951, 230801],
    'maps/ros1/testmap2.yaml': [88, 56, 0],
    'maps/willow/willow-2010-02-18-0.10.yaml': [109207, 544, 234377],
    'bags/turtlebot4/maps/mac_1st_floor_9_23.yaml': [238711, 16670, 504109],
    'worlds/aws-warehouse/maps/005/map.yaml': [93698, 3673, 23607],
  };
  for (const [name, expected] of Object.entries(counts)) {
    it(`reads ${name}`, async () => {
      const { cells } = await readMap(dataPath(name));
      const count = (value) => cells.reduce((sum, cell) => sum + (cell === value), 0);
      assert.deepEqual([0, 100, -1].map(count), expected);
    });
  }
});
