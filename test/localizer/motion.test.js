import assert from 'node:assert/strict';
import { readWorld } from '../../dist/formats/world/world-file.js';
import { between, fromRollPitchYaw, IDENTITY, rotate, scale } from '../../dist/geometry/pose.js';
import { WAREHOUSE_WORLD } from '../../dist/runtime/bundled.js';
import { INDOOR_WHEELS } from '../../dist/sim/wheel-odometry.js';
import { at, drive, during, rmsOf, siteOf, statesOf, worstMetres } from '../support/drive.js';

const SLIPPING = { ...INDOOR_WHEELS, slipsPerSecond: 1, slip: 0.6 };
/** Loops about the origin, turning at up to 3 rad/s. */
const route = (t) => at(0.6 * Math.sin(t), 0.4 * Math.sin(2 * t), 1.5 * Math.sin(2 * t));
const none = () => undefined;

describe('the localizer with fast turns and slipping wheels', () => {
  let site;
  let withoutImu;
  const run = (options) => drive(site, { route, seconds: 12, wheelNoise: SLIPPING, ...options });
  const errorOf = ({ rows }, key = 'metres') => rmsOf(during(rows, 1), key);
  before(async () => {
    site = await siteOf((await readWorld(WAREHOUSE_WORLD, { log: console })).world);
    withoutImu = run({ imu: none });
  });

  it('has a lower error with the IMU than without', () => {
    const withImu = run();
    assert.ok(errorOf(withImu) < errorOf(withoutImu));
    assert.ok(errorOf(withImu, 'radians') < 0.5 * errorOf(withoutImu, 'radians'));
    assert.deepEqual(withImu.localizer.problems(), []);
  });

  const onItsSide = fromRollPitchYaw(Math.PI / 2, 0, 0);
  const turned = (sample) => ({
    ...sample,
    angularVelocity: rotate(onItsSide, sample.angularVelocity),
    linearAcceleration: rotate(onItsSide, sample.linearAcceleration),
  });

  it('uses an IMU that is mounted on its side', () => {
    const baseFromImu = { ...IDENTITY, orientation: fromRollPitchYaw(-Math.PI / 2, 0, 0) };
    const sideways = run({ imu: (sample) => ({ ...turned(sample), baseFromImu }) });
    assert.ok(errorOf(sideways, 'radians') < 0.5 * errorOf(withoutImu, 'radians'));
  });

  const inOtherUnits = (s) => ({
    ...s,
    angularVelocity: scale(s.angularVelocity, 180 / Math.PI),
    linearAcceleration: scale(s.linearAcceleration, 1 / 9.80665),
  });

  it('converts an IMU that gives g and deg/s, and gains by it', () => {
    const converted = run({ imu: inOtherUnits });
    assert.match(converted.localizer.findings().corrected.join(' '), /in g, .* in deg\/s, /);
    assert.deepEqual(converted.localizer.problems(), []);
    assert.ok(errorOf(converted, 'radians') < 0.5 * errorOf(withoutImu, 'radians'));
  });

  it('keeps to units that are set, and names them if they are wrong', () => {
    const told = run({ imu: inOtherUnits, settings: { accelerationUnit: 'g', rateUnit: 'deg/s' } });
    assert.deepEqual(told.localizer.findings(), { corrected: [], setAside: [], problems: [] });
    const { localizer } = run({ imu: inOtherUnits, settings: { accelerationUnit: 'm/s2', rateUnit: 'rad/s' } });
    assert.match(localizer.problems().join(' '), /imu_rate_unit.*imu_acceleration_unit/);
  });

  const faults = [
    ['is on its side, unknown to tf', turned, /mount/],
    ['turns the wrong way', (s) => ({ ...s, angularVelocity: scale(s.angularVelocity, -1) }), /disagree/],
    ['drops out', (s) => (s.stamp % 2 < 1 && s.stamp < 9 ? s : undefined), /dropped out/],
    ['sends NaN', (s) => (s.stamp < 5 ? s : { ...s, angularVelocity: [NaN, NaN, NaN] }), /dropped out/],
  ];
  for (const [fault, imu, named] of faults) {
    it(`names an IMU that ${fault}, and is no worse for it`, () => {
      const faulty = run({ imu });
      assert.match(faulty.localizer.problems().join(' '), named);
      assert.ok(errorOf(faulty) <= errorOf(withoutImu), `${errorOf(faulty)} against ${errorOf(withoutImu)}`);
    });
  }

  it('goes on when the IMU freezes', () => {
    const { rows, localizer } = run({ imu: (s) => (s.stamp < 5 ? s : { ...s, angularVelocity: [0, 0, 0] }) });
    assert.match(localizer.problems().join(' '), /disagree/);
    assert.ok(rmsOf(during(rows, 6), 'metres') < 1.1 * rmsOf(during(withoutImu.rows, 6), 'metres'));
  });

  it('goes on when odometry resets to zero', () => {
    let resetAt;
    const odometry = (sample) =>
      sample.stamp < 4.5
        ? sample
        : { ...sample, odomFromBase: between((resetAt ??= sample.odomFromBase), sample.odomFromBase) };
    const { rows, events } = run({ odometry });
    assert.deepEqual(statesOf(during(rows, 1)), ['tracking']);
    assert.ok(worstMetres(during(rows, 1)) < 0.1);
    assert.ok(events.some(({ message }) => message.includes('reset')));
  });
});
