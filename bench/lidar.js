// Rays per second of both LiDAR back ends, beside three-mesh-bvh on the same rays.
import { BufferAttribute, BufferGeometry, DoubleSide, Ray } from 'three';
import { MeshBVH, SAH } from 'three-mesh-bvh';
import { readWorld } from '../dist/formats/world/world-file.js';
import { compose, fromPlanar, IDENTITY } from '../dist/geometry/pose.js';
import { Random } from '../dist/geometry/random.js';
import { RAY_FLOATS } from '../dist/kernels/rays.js';
import { WAREHOUSE_WORLD } from '../dist/runtime/bundled.js';
import { probeDevice } from '../dist/runtime/devices/probe.js';
import { openLidar } from '../dist/runtime/simulator/open-lidar.js';
import { LIDAR_PRESETS } from '../dist/sim/lidar-presets.js';
import { RayCaster } from '../dist/sim/ray-caster.js';
import { Scene, trianglesOf } from '../dist/sim/scene.js';
import { writeRays } from '../dist/sim/tracer.js';
import { box, firedRays } from '../test/support/lidar.js';
import { freePoses } from './scenes/free-poses.js';
import { buildTown } from './scenes/town.js';
import { dataOrSkip, printTable, quantile, timed } from './support.js';

const SENSORS = {
  ...LIDAR_PRESETS,
  '2048 x 128': {
    ...LIDAR_PRESETS['os1-64'],
    azimuths: { count: 2048, min: -Math.PI, max: Math.PI - Math.PI / 1024 },
    elevations: { ...LIDAR_PRESETS['os1-64'].elevations, count: 128 },
  },
};
const GRAZE_METRES = 1e-4;
const log = { info() {}, warn() {} };
const gl = await probeDevice('GL');
if (gl.kind === 'none') console.log(`Skipped GL: ${gl.detail}.\n`);
else console.log(`GL is ${gl.kind}: ${gl.detail}.\n`);

/** A back end like ours, with one tree over every triangle. */
function threeMeshBvh(world) {
  const scene = new Scene(world);
  const { corners, bodies } = trianglesOf([...scene.merged, ...scene.instanced]);
  const geometry = new BufferGeometry().setAttribute('position', new BufferAttribute(corners, 3));
  const bvh = new MeshBVH(geometry, { strategy: SAH });
  const ray = new Ray();
  let rays, hits;
  return {
    trace(sweep) {
      const count = sweep.directions.length / 3;
      rays ??= new Float32Array(count * RAY_FLOATS);
      hits ??= { ranges: new Float32Array(count), bodies: new Int32Array(count) };
      writeRays(sweep, scene.origin, rays);
      for (let i = 0; i < count; i++) {
        ray.origin.fromArray(rays, i * RAY_FLOATS);
        ray.direction.fromArray(rays, i * RAY_FLOATS + 4);
        const hit = bvh.raycastFirst(ray, DoubleSide, 0, sweep.reachMetres);
        hits.ranges[i] = hit?.distance ?? Infinity;
        hits.bodies[i] = hit ? bodies[hit.face.a / 3] : -1;
      }
      return hits;
    },
  };
}

const RAY_CASTER = { 'ray caster': { backend: 'raycast' } };
const OURS = { ...RAY_CASTER, ...(gl.kind !== 'none' && { GL: { backend: 'gl' } }) };
const ALL = { ...OURS, 'three-mesh-bvh': { backend: 'raycast', tracerOf: threeMeshBvh } };

const agree = (a, b) => a === b || Math.abs(a - b) <= 0.005;
const drivingFrom = (pose) => (t) => compose(pose, fromPlanar({ x: t, y: 0, yaw: t / 2 }));

/** Whether the ray caster's own answer changes when the ray is moved aside by a hair. */
function grazes(caster, { origin, direction }) {
  const moved = [0, 1, 2].flatMap((axis) => [-1, 1].map((way) => origin.with(axis, origin[axis] + way * GRAZE_METRES)));
  return moved.some((from) => !agree(caster.range(from, direction), caster.range(origin, direction)));
}

/** Whole sweeps without noise, from a sensor at 1 m/s and 0.5 rad/s. The first round of the poses warms up. */
async function measure(world, poses, sensor, backends) {
  const spec = SENSORS[sensor];
  const rows = [];
  const caster = new RayCaster(world);
  let reference;
  for (const [name, options] of Object.entries(backends)) {
    const started = performance.now();
    const { lidar, close } = await openLidar({
      world,
      spec,
      noise: false,
      log: { ...log, warn: console.error },
      ...options,
    });
    const readyMs = performance.now() - started;
    const sweepFrom = (pose) => timed(() => lidar.sweep(drivingFrom(pose), 0));
    const sweeps = [...poses, ...poses].map(sweepFrom).slice(poses.length);
    await close();

    reference ??= sweeps.map(({ result }) => result.ranges);
    const rays = reference[0].length;
    const differing = sweeps.flatMap(({ result }, i) => {
      const differs = (_, ray) => !agree(result.ranges[ray], reference[i][ray]);
      return result.ranges.some(differs) ? firedRays(result, drivingFrom(poses[i]), 0).filter(differs) : [];
    });
    const [ms, cpuMs] = ['ms', 'cpuMs'].map((key) =>
      quantile(
        sweeps.map((sweep) => sweep[key]),
        0.5,
      ),
    );
    rows.push({
      sensor,
      'back end': name,
      'ready, ms': Math.round(readyMs),
      'ms a sweep': ms,
      'CPU ms': cpuMs,
      'million rays a second': rays / ms / 1000,
      'times real time': 1000 / spec.rateHz / ms,
      'within 5 mm of the ray caster': `${(100 - (100 * differing.length) / rays / poses.length).toFixed(3)}%`,
      'rays that are not': differing.length,
      'of those, grazing an edge': differing.filter((ray) => grazes(caster, ray)).length,
    });
  }
  return rows;
}

async function report(title, world, poses, backendsBySensor) {
  const rows = [];
  for (const [sensor, backends] of Object.entries(backendsBySensor))
    rows.push(...(await measure(world, poses, sensor, backends)));
  const choices = [];
  for (const sensor of gl.kind === 'hardware' ? Object.keys(backendsBySensor) : []) {
    const say = (line) => choices.push(`- \`auto\` for ${sensor}: ${line}\n`);
    await (await openLidar({ world, spec: SENSORS[sensor], backend: 'auto', log: { info: say, warn: say } })).close();
  }
  const triangles = world.bodies.reduce((sum, { mesh }) => sum + mesh.indices.length / 3, 0);
  printTable(`LiDAR in ${title}: ${triangles} triangles, median of ${poses.length} poses`, rows);
  if (choices.length > 0) console.log(choices.join(''));
}

/** Loose triangles up to 20 cm across, over 80 m of ground. Neighbouring rays end far apart, which breaks up packets. */
function foliage(leaves) {
  const random = new Random(1);
  const vertices = new Float32Array(9 * leaves);
  for (let at = 0; at < vertices.length; at += 9) {
    const centre = [random.uniform(-40, 40), random.uniform(-40, 40), random.uniform(0, 6)];
    for (let i = 0; i < 9; i++) vertices[at + i] = centre[i % 3] + random.uniform(-0.1, 0.1);
  }
  const mesh = { vertices, indices: Uint32Array.from({ length: 3 * leaves }, (_, i) => i) };
  return { bodies: [box([0, 0, 0], [200, 200, 0]), { name: 'leaves', mesh, worldFromBody: IDENTITY, retro: 0 }] };
}

const aws = dataOrSkip('the AWS warehouse', 'worlds/aws-warehouse/worlds/small_warehouse.world');
const { world } = await readWorld(aws ?? WAREHOUSE_WORLD, { log });
const indoors = freePoses(world, { count: 20, halfSize: [6, aws ? 9.5 : 6], heightMetres: 0.6, clearMetres: 0.7 });
await report(aws ? 'the AWS warehouse' : 'the bundled warehouse', world, indoors, {
  vlp16: ALL,
  'os1-64': OURS,
  mid360: OURS,
  'hokuyo-utm30': OURS,
  '2048 x 128': OURS,
});

const town = buildTown();
await report('the town', town.world, town.sensorPoses(10), { vlp16: ALL, 'os1-64': OURS, '2048 x 128': OURS });

const thicket = foliage(200_000);
const amidLeaves = freePoses(thicket, { count: 10, halfSize: [20, 20], heightMetres: 0.6, clearMetres: 0.5 });
await report('foliage', thicket, amidLeaves, { vlp16: OURS, 'os1-64': OURS, 'hokuyo-utm30': OURS });
