// Finds a robot in the bundled warehouse with no starting pose, and follows it: node examples/localize.js
import {
  compose,
  fromPlanar,
  Lidar,
  openLocalizer,
  readLidar,
  readWorld,
  sweepPoints,
  toPlanar,
  WAREHOUSE_MAP,
  WAREHOUSE_WORLD,
} from 'scanlock';

// A simulated LiDAR stands in for your robot's driver.
const { world } = await readWorld(WAREHOUSE_WORLD, { log: console });
const lidar = new Lidar({ world, spec: await readLidar('rplidar-a2') });
const baseFromSensor = { position: [0.1, 0, 0.3], orientation: [0, 0, 0, 1] };
const truePose = (seconds) => fromPlanar({ x: 0.3 * seconds, y: 0, yaw: 0 });

const { localizer, close } = await openLocalizer({
  map: WAREHOUSE_MAP,
  onEvent: ({ stamp, message }) => console.log(`${stamp.toFixed(1)} s: ${message}`),
});

for (let scan = 0; scan <= 30; scan++) {
  const stamp = scan / 10;
  const { points, offsetSeconds } = sweepPoints(
    lidar.sweep((seconds) => compose(truePose(seconds), baseFromSensor), stamp),
  );
  const { state, confidence, motion } = localizer.addSweep({
    stamp,
    points,
    offsetSeconds,
    baseFromSensor,
    planar: true,
  });
  if (scan % 10 !== 0 || !motion) continue;
  const { x, y } = toPlanar(motion.mapFromBase);
  console.log(`${stamp.toFixed(1)} s: ${state} at ${x.toFixed(2)}, ${y.toFixed(2)} with confidence ${confidence}`);
}
await close();
