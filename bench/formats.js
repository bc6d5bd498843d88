// How long the readers take, and how much memory they need. Each file is read by a process of its own.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { dataOrSkip, peakMegabytes, printTable, quantile, timed } from './support.js';

const READERS = {
  async map(path) {
    await (await import('../dist/formats/map-file.js')).readMap(path);
  },
  async bag(path) {
    const bag = await (await import('../dist/formats/bag/bag.js')).openBag(path, { log: console });
    const topics = bag.topics.filter(({ type }) => /^(sensor|nav|tf2)_msgs/.test(type));
    for await (const { message } of bag.messages(topics.map(({ name }) => name))) void message;
    await bag.close();
  },
};

async function readHere(reader, path) {
  const [wallStart, cpuStart] = [performance.now(), process.cpuUsage()];
  await READERS[reader](path);
  const { user, system } = process.cpuUsage(cpuStart);
  const figures = { ms: performance.now() - wallStart, 'CPU ms': (user + system) / 1000, 'peak MB': peakMegabytes() };
  console.log(JSON.stringify(figures));
}

/** A child's peak memory starts from its parent's, so the inputs are made in a child too. */
const inChild = (...args) =>
  execFileSync(process.execPath, [fileURLToPath(import.meta.url), ...args], { encoding: 'utf8' });

async function makeInputs(folder) {
  const { writeMap } = await import('../dist/formats/map-file.js');
  const { encode } = await import('fast-png');
  const [width, height] = [4000, 12000];
  const cells = new Int8Array(width * height);
  for (let y = 0; y < height; y += 60) cells.fill(100, y * width + 100, (y + 2) * width - 100);
  const grid = { kind: 'grid', width, height, cellMetres: 0.05, mapFromGrid: { x: 0, y: 0, yaw: 0 }, cells };
  await writeMap(join(folder, 'pgm.yaml'), grid);
  const data = readFileSync(join(folder, 'pgm.pgm')).subarray(-cells.length);
  writeFileSync(join(folder, 'png.png'), encode({ width, height, channels: 1, data }));
  writeFileSync(join(folder, 'png.yaml'), 'image: png.png\nresolution: 0.05\norigin: [0, 0, 0]\n');

  const points = new Float32Array(3e7).map((_, i) => ((i * 7919) % 1000003) / 1000);
  await writeMap(join(folder, 'binary.pcd'), { kind: 'points', origin: [0, 0, 0], points });
  const lines = Array.from({ length: 1e4 }, (_, i) =>
    [0, 1, 2].map((axis) => points[3 * i + axis].toFixed(4)).join(' '),
  );
  writeFileSync(
    join(folder, 'ascii.pcd'),
    `FIELDS x y z\nPOINTS 1000000\nDATA ascii\n${`${lines.join('\n')}\n`.repeat(100)}`,
  );
}

function benchmarkFiles() {
  const folder = mkdtempSync(join(tmpdir(), 'scanlock-bench-'));
  try {
    inChild('make', folder);
    const cases = [
      ['200 x 600 m at 5 cm, PGM', 'map', join(folder, 'pgm.yaml')],
      ['200 x 600 m at 5 cm, PNG', 'map', join(folder, 'png.yaml')],
      ['10 million points, binary PCD', 'map', join(folder, 'binary.pcd')],
      ['1 million points, ASCII PCD', 'map', join(folder, 'ascii.pcd')],
    ];
    const data = dataOrSkip('the real maps and bags');
    if (data) {
      cases.push(
        ["intel's map", 'map', join(data, 'cases/intel/map.yaml')],
        ["intel's queries, MCAP", 'bag', join(data, 'cases/intel/queries.mcap')],
        ["intel's 45-minute run, MCAP", 'bag', join(data, 'cases/intel/run.mcap')],
        ['TurtleBot 4, 46 s, db3', 'bag', join(data, 'bags/turtlebot4/macfirst_floor_take_2')],
      );
    }
    const rows = cases.map(([file, reader, path]) => ({ file, ...JSON.parse(inChild(reader, path)) }));
    printTable('Reading a file, with loading its reader', rows);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function benchmarkMessages() {
  const { decodeLaserScan } = await import('../dist/formats/laser-scan.js');
  const { decodePointCloud2 } = await import('../dist/formats/point-cloud2.js');
  const header = { stamp: { sec: 0, nanosec: 0 }, frame_id: '' };
  const ranges = new Float32Array(360).fill(5);
  const scan = {
    header,
    angle_min: 0,
    angle_increment: Math.PI / 180,
    range_min: 0.1,
    range_max: 12,
    ranges,
    time_increment: 1e-4,
    scan_time: 0.1,
  };
  const floats = new Float32Array(65536 * 8).map((_, i) => (i % 8 === 7 ? i * 1e-7 : 1 + (i % 50)));
  const fields = Object.entries({ x: 0, y: 4, z: 8, time: 28 }).map(([name, offset]) => ({
    name,
    offset,
    datatype: 7,
  }));
  const cloud = {
    header,
    width: 1024,
    height: 64,
    fields,
    point_step: 32,
    row_step: 32768,
    data: new Uint8Array(floats.buffer),
  };
  const cases = [
    ['LaserScan, 360 rays', 500, () => decodeLaserScan(scan)],
    ['PointCloud2, 65,536 points', 5, () => decodePointCloud2(cloud)],
  ];
  const rows = cases.map(([message, repeats, decode]) => {
    const batch = () => timed(() => Array.from({ length: repeats }).forEach(decode)).ms;
    return { message, 'median µs': (1000 * quantile(Array.from({ length: 61 }, batch), 0.5)) / repeats };
  });
  printTable('From a message to timed points', rows);
}

const [task, path] = process.argv.slice(2);
if (task === 'make') await makeInputs(path);
else if (task) await readHere(task, path);
else {
  benchmarkFiles();
  await benchmarkMessages();
}
