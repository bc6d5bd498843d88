// Casts one sweep of a VLP-16 in the bundled warehouse: node examples/simulate.js
import { Lidar, readLidar, readWorld, sweepPoints, WAREHOUSE_WORLD } from 'scanlock';

const { world } = await readWorld(WAREHOUSE_WORLD, { log: console });
const lidar = new Lidar({ world, spec: await readLidar('vlp16'), noise: false });

// The sensor is 0.8 m up, and moves at 1 m/s while it sweeps.
const worldFromSensorAt = (seconds) => ({ position: [seconds, 0, 0.8], orientation: [0, 0, 0, 1] });
const sweep = lidar.sweep(worldFromSensorAt, 0);
const { points } = sweepPoints(sweep);

const lowest = points.reduce((least, value, i) => (i % 3 === 2 ? Math.min(least, value) : least), Infinity);
console.log(`${points.length / 3} of ${sweep.ranges.length} rays came back.`);
console.log(`The floor is ${(-lowest).toFixed(3)} m below the sensor.`);
