import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { readTum } from '../../dist/formats/tum.js';
import { diagonalMatrix, solveSymmetric } from '../../dist/geometry/matrix.js';
import * as poses from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { informationRows } from '../../dist/localizer/covariance.js';
import { DEFAULT_NOISE, PoseFilter } from '../../dist/localizer/motion/filter.js';
import { MotionSensors } from '../../dist/localizer/motion/motion-sensors.js';
import { ImuModel, MEMS_IMU } from '../../dist/sim/imu.js';
import { assertClose, assertPoseClose } from '../support/assertions.js';
import { dataPath, describeWithData } from '../support/environment.js';
import { mean, rms } from '../support/figures.js';

const rowsOf = (diagonal) => informationRows(diagonalMatrix(diagonal));
const informationOf = (metres, radians) =>
  rowsOf([metres, metres, metres, radians, radians, radians].map((sigma) => sigma ** -2));

/** Weaves over hills at about 1.5 m/s, turning at up to 2 rad/s. */
const routeAt = (t) => ({
  position: [4 * Math.sin(0.4 * t), 3 * Math.sin(0.5 * t), 0.3 * Math.sin(0.7 * t)],
  orientation: poses.fromRollPitchYaw(0.1 * Math.sin(t), 0.15 * Math.cos(0.7 * t), 2 * Math.sin(t)),
});

const filterOnRoute = () =>
  new PoseFilter({ stamp: 0, localFromBase: routeAt(0), sigmaMetres: 0.1, sigmaRadians: 0.02, planar: false });

/** Feeds a filter the IMU at 100 Hz and noisy poses at 10 Hz. Returns what it held at each match after settling. */
function follow({ seed, imuNoise, metres, radians, seconds }) {
  const random = new Random(seed);
  const imu = new ImuModel(imuNoise, 0.01, random.fork());
  const noise = (sigma) => [0, 0, 0].map(() => random.gaussian(sigma));
  const filter = filterOnRoute();
  const rows = [];
  for (let tick = 1; tick <= 100 * seconds; tick++) {
    const { angularVelocity, linearAcceleration } = imu.measure(routeAt, (tick - 0.5) / 100);
    filter.predict({ seconds: 0.01, gyro: angularVelocity, accelerometer: linearAcceleration });
    if (tick % 10 !== 0) continue;
    const truth = routeAt(tick / 100);
    const match = {
      position: poses.add(truth.position, noise(metres)),
      orientation: poses.multiply(poses.fromRotationVector(noise(radians)), truth.orientation),
    };
    filter.update(match, informationOf(metres, radians));
    if (tick > 500)
      rows.push({
        stamp: tick / 100,
        truth,
        match,
        pose: filter.localFromBase,
        covariance: filter.poseCovariance().values,
      });
  }
  return rows;
}

describe('the pose filter', () => {
  it('at least halves 13 cm of jitter, and lags by under 50 ms', () => {
    const rows = follow({ seed: 1, imuNoise: MEMS_IMU, metres: 0.13, radians: 0.01, seconds: 60 });
    const errorAt = (key, lag) => rms(rows.map((row) => poses.metresBetween(row[key], routeAt(row.stamp - lag))));
    assert.ok(errorAt('pose', 0) <= 0.5 * errorAt('match', 0), `${errorAt('pose', 0)} of ${errorAt('match', 0)}`);
    const lags = Array.from({ length: 41 }, (_, i) => (i - 20) / 100);
    const lag = lags.reduce((best, other) => (errorAt('pose', other) < errorAt('pose', best) ? other : best));
    assert.ok(Math.abs(lag) < 0.05, `lag of ${lag} s`);
  });

  it('has errors as large as its covariance says, for an IMU as noisy as it assumes', () => {
    const noise = DEFAULT_NOISE;
    const imuNoise = {
      gyroscope: { density: noise.gyroPerSecond, bias: noise.gyroBias, biasWalk: noise.gyroBiasPerSecond },
      accelerometer: {
        density: noise.accelerometerPerSecond,
        bias: noise.accelerometerBias,
        biasWalk: noise.accelerometerBiasPerSecond,
      },
    };
    const runs = 50;
    const nees = Array.from({ length: runs }, (_, seed) => {
      const { pose, truth, covariance } = follow({ seed, imuNoise, metres: 0.03, radians: 0.005, seconds: 10 }).at(-1);
      const error = poses.stepBetween(truth, pose);
      return solveSymmetric(covariance, error).reduce((sum, value, i) => sum + value * error[i], 0);
    });
    // The two-sided 95% interval of chi-squared with 6 x 50 degrees of freedom.
    assert.ok(runs * mean(nees) > 253.9 && runs * mean(nees) < 349.9, `mean NEES is ${mean(nees)}`);
  });

  it('learns the biases of the IMU', () => {
    const [gyroBias, accelerometerBias] = [
      [0.01, -0.02, 0.015],
      [0.1, -0.15, 0.05],
    ];
    const exact = { density: 0, bias: 0, biasWalk: 0 };
    const imu = new ImuModel({ gyroscope: exact, accelerometer: exact }, 0.01, new Random(1));
    const filter = filterOnRoute();
    for (let tick = 1; tick <= 6000; tick++) {
      const { angularVelocity, linearAcceleration } = imu.measure(routeAt, (tick - 0.5) / 100);
      const accelerometer = poses.add(linearAcceleration, accelerometerBias);
      filter.predict({ seconds: 0.01, gyro: poses.add(angularVelocity, gyroBias), accelerometer });
      if (tick % 10 === 0) filter.update(routeAt(tick / 100), informationOf(0.02, 0.003));
    }
    assertClose(filter.gyroBias, gyroBias, 0.001);
    assertClose(filter.accelerometerBias, accelerometerBias, 0.03);
  });

  const planarFilter = () =>
    new PoseFilter({ stamp: 0, localFromBase: poses.IDENTITY, sigmaMetres: 0.1, sigmaRadians: 0.01, planar: true });

  it('corrects across a corridor and not along it', () => {
    const filter = planarFilter();
    filter.update(poses.fromPlanar({ x: 0.1, y: 0.1, yaw: 0 }), rowsOf([0, 1e6, 0, 0, 0, 1e6]));
    assertClose(filter.localFromBase.position, [0, 0.1, 0], 1e-4);
    assertClose(filter.poseCovariance().at(0, 0), 0.01, 1e-9);
  });

  it('follows odometry round an arc exactly', () => {
    const filter = planarFilter();
    const arc = (yaw) => poses.fromPlanar({ x: 2 * Math.sin(yaw), y: 2 - 2 * Math.cos(yaw), yaw });
    for (let i = 0; i < 10; i++) filter.predict({ seconds: 0.1, odometry: arc(0.3) });
    assertPoseClose(filter.localFromBase, arc(3), 1e-9);
  });

  it('goes with the match at once when the wheels spin on the spot', () => {
    const filter = planarFilter();
    const information = rowsOf([1e4, 1e4, 0, 0, 0, 1e5]);
    filter.update(poses.IDENTITY, information);
    filter.predict({ seconds: 0.2, odometry: poses.fromPlanar({ x: 0.3, y: 0, yaw: 0 }) });
    filter.update(poses.IDENTITY, information);
    assertPoseClose(filter.localFromBase, poses.IDENTITY, 0.005);
  });
});

describeWithData('the pose filter on a real IMU', () => {
  it('predicts the poses between fixes a second apart to 5 cm', async () => {
    const samples = readFileSync(dataPath('imu/imu.txt'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => line.split(' ').map(Number));
    const trajectory = (await readTum(dataPath('imu/traj.txt'))).filter(
      ({ stamp }) => stamp > samples[0][0] && stamp < samples.at(-1)[0],
    );
    const { imu } = new MotionSensors({});
    const [{ stamp: start, pose: localFromBase }] = trajectory;
    const filter = new PoseFilter({
      stamp: start,
      localFromBase,
      sigmaMetres: 0.02,
      sigmaRadians: 0.005,
      planar: false,
    });
    const errors = [];
    let next = 0;
    trajectory.slice(1).forEach(({ stamp, pose }, i) => {
      for (; samples[next][0] < stamp + 0.02 && next < samples.length - 1; next++) {
        const [at, ...values] = samples[next];
        imu.add({
          stamp: at,
          linearAcceleration: values.slice(0, 3),
          angularVelocity: values.slice(3),
          baseFromImu: poses.IDENTITY,
        });
      }
      const seconds = (stamp - filter.stamp) / 10;
      for (let k = 0; k < 10; k++) filter.predict({ seconds, ...imu.mean(filter.stamp, filter.stamp + seconds) });
      if (i % 10 === 9) filter.update(pose, informationOf(0.02, 0.005));
      else errors.push(poses.metresBetween(filter.localFromBase, pose));
    });
    assert.ok(errors.length > 2000);
    assert.ok(rms(errors) < 0.05, `RMS error is ${rms(errors)} m`);
  });
});
