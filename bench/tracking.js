// 6-DoF tracking of an os1-64 over ramps, from a cold start, with each set of motion sensors.
import { DEGREE } from '../dist/geometry/scalars.js';
import { LIDAR_PRESETS } from '../dist/sim/lidar-presets.js';
import { pointMapOfWorld } from '../dist/sim/mapping.js';
import { drive, during, rmsOf, siteOf } from '../test/support/drive.js';
import { rampRoute, rampWorld } from './scenes/ramps.js';
import { printTable, quantile } from './support.js';

const none = () => undefined;
const SENSORS = {
  'IMU and odometry': {},
  IMU: { odometry: none },
  odometry: { imu: none },
  neither: { imu: none, odometry: none },
};

const world = rampWorld();
const site = await siteOf(world, pointMapOfWorld(world));
const table = Object.entries(SENSORS).map(([name, sensors]) => {
  const options = { route: rampRoute, seconds: 26, spec: LIDAR_PRESETS['os1-64'], height: 0.8, ...sensors };
  const rows = during(drive(site, options).rows, 1);
  const times = rows.map(({ ms }) => ms);
  return {
    'motion sensors': name,
    'trusted (%)': (100 * rows.filter(({ state }) => state === 'tracking').length) / rows.length,
    'RMSE (cm)': 100 * rmsOf(rows, 'metres'),
    'RMSE (degrees)': rmsOf(rows, 'radians') / DEGREE,
    'median (ms)': quantile(times, 0.5),
    '99th percentile (ms)': quantile(times, 0.99),
  };
});
printTable('Tracking an os1-64 over ramps, turning at up to 2 rad/s', table);
