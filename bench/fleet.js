// Many robots in one simulator, and what moving obstacles add to a sweep. All times are CPU time.
import { encodeMessage } from '../dist/formats/cdr.js';
import { readWorld } from '../dist/formats/world/world-file.js';
import { fromPlanar, IDENTITY } from '../dist/geometry/pose.js';
import { Random } from '../dist/geometry/random.js';
import { SENSOR_QOS } from '../dist/nodes/bus.js';
import { WAREHOUSE_WORLD } from '../dist/runtime/bundled.js';
import { LocalNetwork } from '../dist/runtime/local-bus.js';
import { openSimulator } from '../dist/runtime/simulator/open-simulator.js';
import { drivingAreaOf } from '../dist/sim/driving-area.js';
import { Obstacle } from '../dist/sim/entities.js';
import { Lidar } from '../dist/sim/lidar.js';
import { LIDAR_PRESETS } from '../dist/sim/lidar-presets.js';
import { boxMesh, cylinderMesh } from '../dist/sim/shapes.js';
import { openPlaces } from '../dist/sim/tour.js';
import { dataOrSkip, printTable, quantile, timed } from './support.js';

const log = { info() {}, warn() {}, error: console.error };
const [WARM_UP_SECONDS, SECONDS] = [10, 120];

/** Robots tour the warehouse, with a subscriber on every topic but the point cloud. */
async function fleetRow(count, lidar, encodes) {
  const network = new LocalNetwork();
  const parameters = { robots: Array.from({ length: count }, (_, i) => `r${i}`), lidar, backend: 'raycast' };
  const { node } = await openSimulator(network.createBus({ name: 'simulator', parameters, log }), () => network.now);
  const user = network.createBus({ name: 'user', log });
  let [messages, metres] = [0, 0];
  for (const [topic, type] of Object.entries(node.topics).filter(([name]) => !name.endsWith('points'))) {
    user.subscribe(topic, type, SENSOR_QOS, (message) => {
      messages++;
      if (encodes) encodeMessage(type, message);
      if (topic.endsWith('odom')) metres += Math.abs(message.twist.twist.linear.x) / (lidar === 'rplidar-a2' ? 50 : 80);
    });
  }
  node.activate();
  network.advanceTo(WARM_UP_SECONDS);
  [messages, metres] = [0, 0];
  const { cpuMs } = timed(() => network.advanceTo(WARM_UP_SECONDS + SECONDS));
  await node.close();
  return {
    robots: count,
    LiDAR: lidar,
    'as CDR': encodes ? 'yes' : 'no',
    'messages a simulated second': Math.round(messages / SECONDS),
    'mean speed, m/s': metres / count / SECONDS,
    'times real time': (1000 * SECONDS) / cpuMs,
  };
}

/** People and crates that cross the floor within 8 m of the sensor. Sweeps with and without them take turns. */
function obstacleRow(name, world, count) {
  const random = new Random(1);
  const area = drivingAreaOf(world);
  const places = openPlaces(area).slice(0, 5);
  const meshes = [cylinderMesh(0.22, 1.75), boxMesh([0.8, 0.6, 1])];
  const plain = new Lidar({ world, spec: LIDAR_PRESETS.vlp16 });
  const times = [[], []];
  for (const place of places) {
    const bodies = [];
    while (bodies.length < count) {
      const spot = {
        x: place.x + random.uniform(-8, 8),
        y: place.y + random.uniform(-8, 8),
        yaw: random.uniform(0, 6),
      };
      const metres = Math.hypot(spot.x - place.x, spot.y - place.y);
      if (metres < 1 || metres > 8 || !area.hasRoomAt(spot)) continue;
      const worldFromBody = { ...IDENTITY, position: [0, 0, area.floorMetres + [0.875, 0.5][bodies.length % 2]] };
      const obstacle = new Obstacle(
        [{ name, mesh: meshes[bodies.length % 2], retro: 0, worldFromBody }],
        fromPlanar(spot),
      );
      obstacle.place(obstacle.spawnPose, { velocity: [Math.cos(spot.yaw), Math.sin(spot.yaw), 0], yawRate: 0.5 }, 0);
      bodies.push(...obstacle.bodies);
    }
    const sensorAt = (seconds) => ({
      ...IDENTITY,
      position: [place.x + 0.5 * seconds, place.y, area.floorMetres + 0.8],
    });
    const lidars = [plain, plain.twin(0, () => bodies)];
    for (let i = 0; i < 60; i++)
      lidars.forEach((lidar, k) => times[k].push(timed(() => lidar.sweep(sensorAt, (i % 6) / 10)).cpuMs));
  }
  const [without, among] = times.map((values) => quantile(values, 0.5));
  return {
    world: name,
    obstacles: count,
    'ms without': without,
    'ms with': among,
    'more, %': 100 * (among / without - 1),
  };
}

const fleets = [];
for (const encodes of [false, true]) fleets.push(await fleetRow(10, 'rplidar-a2', encodes));
fleets.push(await fleetRow(1, 'rplidar-a2', false), await fleetRow(10, 'hokuyo-utm30', false));
printTable('A fleet on one core', fleets);

const aws = dataOrSkip('the AWS warehouse', 'worlds/aws-warehouse/worlds/small_warehouse.world');
const rows = [];
for (const [name, path] of Object.entries({ bundled: WAREHOUSE_WORLD, ...(aws && { AWS: aws }) })) {
  const { world } = await readWorld(path, { log });
  for (const count of [10, 20, 50]) rows.push(obstacleRow(name, world, count));
}
printTable('A vlp16 sweep among moving obstacles', rows);
