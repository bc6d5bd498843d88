// The results of a made-up run of 20 minutes, too long for the report to hold every scan.
import { Evaluation } from '../../dist/evaluation/evaluation.js';
import { Trajectory } from '../../dist/evaluation/trajectory.js';
import { fromPlanar, IDENTITY } from '../../dist/geometry/pose.js';
import { record } from '../../dist/runtime/recording/recording.js';
import { scratchFolder } from './environment.js';
import { flatGrid } from './flat-robot.js';

/** At 10 a second. The reference has a pose for every second one, and none while the robot is lost. */
export const SCANS = 12_001;
export const LOST = { from: 3001, until: 3301 };
/** How far off the pose is at some scans. At all others it is 2 cm. */
export const [WRONG, WORST] = [
  { scan: 6666, metres: 0.71 },
  { scan: 9334, metres: 1.23 },
];

/** Round and round, with a heading just under zero. */
const placeAt = (scan) => ({ x: 5 + 2 * Math.cos(scan / 50), y: 4 + 2 * Math.sin(scan / 50), yaw: -0.001 });
const isLost = (scan) => scan >= LOST.from && scan < LOST.until;

function estimateAt(scan) {
  if (isLost(scan)) return { state: 'searching', confidence: 3 };
  const { x, y, yaw } = placeAt(scan);
  const metres = [WRONG, WORST].find((each) => each.scan === scan)?.metres ?? 0.02;
  return { state: 'tracking', confidence: 90, motion: { mapFromBase: fromPlanar({ x: x + metres, y, yaw }) } };
}

export async function longRun() {
  const [folder, reference] = [scratchFolder(), new Trajectory('truth')];
  const options = { title: 'Long', details: '', mapSource: async () => flatGrid(), health: { frame: 'base_link' } };
  const evaluation = new Evaluation({ ...options, poses: { reference } });
  const sweep = { points: new Float32Array(3 * 360).fill(1), baseFromSensor: IDENTITY, planar: true };
  await record({ folder, recorders: [evaluation.recorder] }, async (observer) => {
    for (let scan = 0; scan < SCANS; scan++) {
      const stamp = 100 + scan / 10;
      if (scan % 2 === 0 && !isLost(scan)) reference.add({ stamp, pose: fromPlanar(placeAt(scan)) });
      if (scan === LOST.from) observer.event({ stamp, kind: 'lost', message: 'Lost.' });
      if (scan === LOST.until) observer.event({ stamp, kind: 'found', message: 'Found.' });
      if (scan > 11_000 && scan % 20 === 0) observer.event({ stamp, kind: 'sensor', message: `At scan ${scan + 1}.` });
      observer.scan({ stamp, estimate: estimateAt(scan), ms: 1, sweep, hypotheses: () => [] });
    }
  });
  return { folder, metrics: evaluation.metrics };
}
