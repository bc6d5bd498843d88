import assert from 'node:assert/strict';
import fc from 'fast-check';
import {
  add,
  compose,
  fromPlanar,
  fromRollPitchYaw,
  fromRotationVector,
  IDENTITY,
  interpolate,
  metresBetween,
  multiply,
  rotate,
  scale,
  subtract,
} from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { EXACT_IMU, ImuModel, MEMS_IMU } from '../../dist/sim/imu.js';
import { RouteRobot } from '../../dist/sim/robot.js';
import { routeThrough } from '../../dist/sim/route.js';
import { Simulation } from '../../dist/sim/simulation.js';
import { EXACT_WHEELS, INDOOR_WHEELS, WheelOdometry } from '../../dist/sim/wheel-odometry.js';
import { assertClose, assertPoseClose } from '../support/assertions.js';
import { seeded } from '../support/environment.js';
import { rms } from '../support/figures.js';

const at = (stamp, x, y, yaw = 0) => ({ stamp, pose: fromPlanar({ x, y, yaw }) });
const circle = (seconds) =>
  fromPlanar({ x: 2 * Math.sin(seconds / 2), y: 2 - 2 * Math.cos(seconds / 2), yaw: seconds / 2 });

/** Wanders in all six degrees of freedom, with uneven stamps from the year 2023. */
function wanderingPoses(seed) {
  const random = new Random(seed);
  const draw = (size) => [0, 0, 0].map(() => random.uniform(-size, size));
  const poses = [{ stamp: 1.7e9, pose: { position: draw(100), orientation: fromRollPitchYaw(...draw(3)) } }];
  while (poses.length < 10) {
    const { stamp, pose } = poses.at(-1);
    const step = { position: add([0.6, 0, 0], draw(0.3)), orientation: fromRotationVector(draw(0.5)) };
    poses.push({ stamp: stamp + random.uniform(0.4, 1), pose: compose(pose, step) });
  }
  return poses;
}

describe('a route through stamped poses', () => {
  it('passes each pose at its stamp, with no step in velocity', () => {
    fc.assert(
      fc.property(fc.integer(), (seed) => {
        const poses = wanderingPoses(seed);
        const { poseAt } = routeThrough(poses);
        for (const { stamp, pose } of poses) {
          const seconds = stamp - poses[0].stamp;
          assertPoseClose(poseAt(seconds), pose, 1e-9);
          assertPoseClose(interpolate(poseAt(seconds - 1e-5), poseAt(seconds + 1e-5), 0.5), pose, 1e-8);
        }
      }),
      seeded(30),
    );
  });

  it('follows a sampled circle to a fraction of a millimetre', () => {
    const { poseAt } = routeThrough(Array.from({ length: 50 }, (_, i) => ({ stamp: i / 10, pose: circle(i / 10) })));
    for (let seconds = 0.1; seconds < 4.8; seconds += 0.013) assertPoseClose(poseAt(seconds), circle(seconds), 1e-4);
  });

  it('moves steadily between two poses, whichever sign their quaternions have', () => {
    const [from, to] = [at(5, 0, 0, 3), at(7, 4, 2, -2)];
    const { poseAt } = routeThrough([from, to]);
    for (const share of [-0.1, 0.2, 0.5, 0.9, 1.1]) {
      assertPoseClose(poseAt(2 * share), interpolate(from.pose, to.pose, share), 1e-9);
    }
  });

  it('stands still through a wait, and keeps to the lines at a square corner', () => {
    const { poseAt } = routeThrough([at(0, 0, 0), at(5, 5, 0), at(10, 5, 5), at(15, 5, 5), at(16, 9, 5)]);
    assertClose(poseAt(4).position[1], 0, 1e-12);
    assertClose(poseAt(6).position[0], 5, 1e-12);
    assertClose(poseAt(12).position, [5, 5, 0], 1e-12);
  });
});

describe('the simulated IMU', () => {
  it('integrates back to a 6-DoF route when it has no noise', () => {
    fc.assert(
      fc.property(fc.integer(), (seed) => {
        const { poseAt, durationSeconds } = routeThrough(wanderingPoses(seed));
        const dt = 0.01;
        const imu = new ImuModel(EXACT_IMU, dt, new Random(0));
        let { position, orientation } = poseAt(0);
        let velocity = scale(subtract(position, poseAt(-dt).position), 1 / dt);
        let sample = imu.measure(poseAt, 0);
        const steps = Math.floor(durationSeconds / dt);
        for (let i = 1; i <= steps; i++) {
          velocity = add(
            velocity,
            scale(subtract(rotate(orientation, sample.linearAcceleration), [0, 0, 9.80665]), dt),
          );
          position = add(position, scale(velocity, dt));
          const next = imu.measure(poseAt, i * dt);
          const turn = scale(add(sample.angularVelocity, next.angularVelocity), dt / 2);
          orientation = multiply(orientation, fromRotationVector(turn));
          sample = next;
        }
        assertPoseClose({ position, orientation }, poseAt(steps * dt), 0.03, 5e-4);
      }),
      seeded(10),
    );
  });

  it('feels the turn, the centripetal force and gravity on a circle', () => {
    const { angularVelocity, linearAcceleration } = new ImuModel(EXACT_IMU, 0.01, new Random(0)).measure(circle, 3);
    assertClose(angularVelocity, [0, 0, 0.5], 1e-9);
    assertClose(linearAcceleration, [0, 0.5, 9.80665], 1e-5);
  });

  it('has the white noise and the bias walk that it is given', () => {
    const rates = (gyroscope, seed, count) => {
      const imu = new ImuModel({ ...MEMS_IMU, gyroscope }, 0.01, new Random(seed));
      return Array.from({ length: count }, (_, i) => imu.measure(() => IDENTITY, i / 100).angularVelocity);
    };
    assertClose(rms(rates({ density: 0.01, bias: 0, biasWalk: 0 }, 1, 2000).flat()), 0.1, 0.005);
    const afterASecond = (_, seed) => rates({ density: 0, bias: 0.03, biasWalk: 0.04 }, seed, 100).at(-1);
    assertClose(rms(Array.from({ length: 200 }, afterASecond).flat()), 0.05, 0.005);
  });
});

describe('simulated wheel odometry', () => {
  const drive = (noise, poseAt) => {
    const wheels = new WheelOdometry(noise, 0.02, new Random(3));
    return Array.from({ length: 1001 }, (_, i) => wheels.measure(poseAt(i * 0.02))).at(-1);
  };

  it('counts from zero, and is exact without noise', () => {
    const last = drive(EXACT_WHEELS, (seconds) => compose(at(0, 7, -3, 1).pose, circle(seconds)));
    assertPoseClose(last.odomFromBase, circle(20), 1e-9);
    assertClose([last.velocityInBase[0], last.yawRate], [1, 0.5], 1e-4);
  });

  it('drifts while it moves, and not while it stands', () => {
    const drift = metresBetween(drive(INDOOR_WHEELS, circle).odomFromBase, circle(20));
    assert.ok(drift > 0.01 && drift < 1, `drift ${drift}`);
    assertPoseClose(drive(INDOOR_WHEELS, () => IDENTITY).odomFromBase, IDENTITY, 0);
  });

  it('overcounts when the wheels slip', () => {
    const slippery = { ...EXACT_WHEELS, slipsPerSecond: 50, slip: 0.1 };
    const { position } = drive(slippery, (seconds) => at(0, seconds / 10, 0).pose).odomFromBase;
    assertClose(position[0], 2.1, 0.03);
  });
});

describe('a simulation', () => {
  // It reports where the sensor was at both ends of the sweep.
  const lidar = { spec: { rateHz: 40 }, sweep: (poseAt, start) => [poseAt(start), poseAt(start + 0.025)] };
  const baseFromSensor = at(0, 0.3, 0, 1).pose;
  const simulate = (seed) => new Simulation({ robot: new RouteRobot(circle), lidar, baseFromSensor, seed });
  const felt = (readings) => readings.filter(({ kind }) => kind === 'imu' || kind === 'odometry');

  it('gives each sweep after the motion that it spans, with a true pose at its stamp', () => {
    const newest = {};
    const truths = new Set();
    let sweeps = 0;
    for (const reading of simulate(1).until(2)) {
      assert.ok(!(reading.stamp <= newest[reading.kind]));
      newest[reading.kind] = reading.stamp;
      if (reading.kind === 'truth') truths.add(reading.stamp);
      if (reading.kind !== 'sweep') continue;
      assertClose(reading.stamp, sweeps++ / 40, 1e-12);
      assertClose(newest.odometry, reading.stamp + 0.025, 1e-12);
      assertClose(newest.imu, reading.stamp + 0.025, 0.0051);
      assert.ok(truths.has(reading.stamp));
      assertPoseClose(reading.cast()[1], compose(circle(reading.stamp + 0.025), baseFromSensor), 1e-9);
    }
    assert.equal(sweeps, 80);
  });

  it('repeats for one seed and differs for another', () => {
    const run = (seed) => felt([...simulate(seed).until(0.5)]);
    assert.deepEqual(run(1), run(1));
    assert.notDeepEqual(run(1), run(2));
  });

  it('teleports between two sweeps, unnoticed by the IMU and the wheels', () => {
    const simulation = simulate(1);
    const readings = [...simulation.until(0.51)];
    const destination = at(0, 30, 40, 2).pose;
    simulation.teleport(destination);
    const starts = [];
    for (const reading of simulation.until(1)) {
      readings.push(reading);
      if (reading.kind !== 'sweep') continue;
      starts.push(reading.worldFromBase);
      assertPoseClose(...reading.cast(), 0.03);
    }
    assertPoseClose(starts[0], circle(0.5), 1e-9);
    assertPoseClose(starts[1], destination, 1e-9);
    assert.deepEqual(felt(readings), felt([...simulate(1).until(1)]));
  });
});
