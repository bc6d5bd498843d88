// 3D matching: where a search's time goes on the public cases and in the warehouse, and tracking by window size.
import { join } from 'node:path';
import { readMap } from '../dist/formats/map-file.js';
import { readWorld } from '../dist/formats/world/world-file.js';
import { metresBetween, radiansBetween, movedBy } from '../dist/geometry/pose.js';
import { Random } from '../dist/geometry/random.js';
import { preparePointMap } from '../dist/map/point-map.js';
import { PointMatcher } from '../dist/matching/point-matcher.js';
import { WAREHOUSE_WORLD } from '../dist/runtime/bundled.js';
import { DrivingArea } from '../dist/sim/driving-area.js';
import { gridOfWorld, pointMapOfWorld } from '../dist/sim/mapping.js';
import { openPlaces } from '../dist/sim/tour.js';
import { poseAt, scannerOf } from '../test/support/point-scenes.js';
import { readQueries } from './scenes/queries.js';
import { measureSearches } from './scenes/searches.js';
import { dataOrSkip, printTable, quantile, timed } from './support.js';

const WAREHOUSE_SCANS = 50;
const TILTS_DEGREES = [0, 25, 90];
const TRACKS = [
  ['os1-64', 0.1, 0.03],
  ['vlp16', 0.1, 0.03],
  ['vlp16', 4, 0.8],
];

const [maps, searches] = [[], []];

function matcherFor(name, source) {
  const { result: map, ms } = timed(() => preparePointMap(source));
  maps.push({
    Map: name,
    Points: source.points.length / 3,
    'Voxel, m': map.fields[0].voxelMetres,
    'Prepare, ms': ms,
    'Prepared, MB': map.extent.bytes / 2 ** 20,
  });
  return new PointMatcher(map);
}

const cases = dataOrSkip('3D locate on the public cases', 'cases');
for (const name of cases ? ['kaist', 'hku'] : []) {
  const matcher = matcherFor(name, await readMap(join(cases, name, 'map.pcd')));
  searches.push({ name, ...measureSearches(matcher, await readQueries(join(cases, name), 'PointCloud2')) });
}

const { world } = await readWorld(WAREHOUSE_WORLD, { log: console });
const warehouse = matcherFor('warehouse', pointMapOfWorld(world));
const random = new Random(1);
const within = (reach) => random.uniform(-reach, reach);
const places = openPlaces(new DrivingArea(gridOfWorld(world, { upToMetres: 1.2 })));

function queriesOf(preset, tiltRadians) {
  const scanAt = scannerOf(world.bodies, preset);
  return Array.from({ length: WAREHOUSE_SCANS }, () => {
    const { x, y } = places[Math.floor(random.uniform(0, places.length))];
    const axis = within(Math.PI);
    const tilt = [tiltRadians * Math.cos(axis), tiltRadians * Math.sin(axis), 0];
    const truth = movedBy(poseAt(x, y, 0.8, within(Math.PI)), [0, 0, 0, ...tilt]);
    return { truth, scan: scanAt(truth) };
  });
}

for (const degrees of TILTS_DEGREES) {
  const queries = queriesOf('vlp16', (degrees * Math.PI) / 180);
  searches.push({ name: `warehouse, tilted ${degrees}°, no IMU`, ...measureSearches(warehouse, queries) });
}

const tracks = TRACKS.map(([preset, metres, radians]) => {
  const runs = queriesOf(preset, 0.1).map(({ scan, truth }) => {
    const mapFromBase = movedBy(truth, [metres, metres, 0.1, 0.02, 0.02, radians].map(within));
    return { truth, ...timed(() => warehouse.track(scan, { mapFromBase, metres, radians })) };
  });
  const rms = (gap) =>
    Math.hypot(...runs.map(({ result, truth }) => gap(result.mapFromBase, truth))) / Math.sqrt(runs.length);
  const times = runs.map(({ ms }) => ms);
  return {
    Sensor: preset,
    Window: `${metres} m, ${radians} rad`,
    'RMS error, cm': 100 * rms(metresBetween),
    'RMS error, °': (180 / Math.PI) * rms(radiansBetween),
    'Median, ms': quantile(times, 0.5),
    'p95, ms': quantile(times, 0.95),
  };
});

printTable('Point maps', maps);
printTable(
  '3D locate, one thread',
  searches.map(({ name, outcome }) => ({ Case: name, ...outcome })),
);
printTable(
  'Where 3D locate spends its time',
  searches.map(({ name, work }) => ({ Case: name, ...work })),
);
printTable('3D track in the warehouse, from anywhere in the window', tracks);
