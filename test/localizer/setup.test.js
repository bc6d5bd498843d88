import assert from 'node:assert/strict';
import fc from 'fast-check';
import { between, compose, fromPlanar, IDENTITY, invert, wrapAngle } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { MountCheck } from '../../dist/localizer/checks/mount-check.js';
import { TimeOffset } from '../../dist/localizer/checks/time-offset.js';
import { inlineExecutor } from '../../dist/localizer/inline-executor.js';
import { Localizer } from '../../dist/localizer/localizer.js';
import { OdometryHistory } from '../../dist/localizer/motion/odometry-history.js';
import { gridOfWorld } from '../../dist/sim/mapping.js';
import { assertClose } from '../support/assertions.js';
import { at, drive, during, simulate, siteOf, worldOf, worstMetres } from '../support/drive.js';
import { poseError } from '../support/figures.js';
import { clutteredHall } from '../support/point-scenes.js';

const RUNS = { seed: 13, numRuns: 40 };
const within = (min, max) => fc.double({ min, max, noNaN: true });

describe('the time offset', () => {
  /** A robot that swings its heading unevenly, seen at 5 Hz by scans whose clock is `late`. */
  function estimate({ late, gain, seed, noise = 0.002 }) {
    const random = new Random(seed);
    const [rate, phase] = [0.6 + random.uniform(), 6 * random.uniform()];
    const yawAt = (t) => Math.sin(rate * t + phase) + 0.4 * Math.sin(0.37 * t * t ** 0.3);
    const wheels = new OdometryHistory();
    const offset = new TimeOffset(wheels);
    for (let tick = 1; tick < 1500; tick++) {
      const t = tick / 50;
      wheels.add({ stamp: t, odomFromBase: at(1, 0, gain * yawAt(t)) });
      if (tick % 10 !== 0 || t < 1) continue;
      const turnRadians = yawAt(t) - yawAt(t - 0.2) + random.gaussian(noise);
      offset.add({ from: t - 0.2 + late, to: t + late, turnRadians });
    }
    return offset.seconds;
  }

  it("is found to 20 ms, whatever the wheels' scale", () => {
    const late = fc.oneof(within(-2.8, -0.1), within(0.1, 2.8));
    const runs = fc.record({ late, gain: within(0.7, 1.3), seed: fc.nat() });
    fc.assert(
      fc.property(runs, (run) => assertClose(estimate(run), -run.late, 0.02)),
      RUNS,
    );
  });

  it('is exactly 0 for clocks that agree, however noisy the scans', () => {
    const runs = fc.record({ late: fc.constant(0), gain: within(0.7, 1.3), seed: fc.nat(), noise: within(0, 0.1) });
    fc.assert(
      fc.property(runs, (run) => estimate(run) === 0),
      RUNS,
    );
  });
});

describe('the mount check', () => {
  const steps = Array.from({ length: 100 }, (_, i) => at(0.1, 0, 0.06 * Math.sin(i / 8)));
  const FLIP = { ...IDENTITY, orientation: [1, 0, 0, 0] };
  /** The fault if the LiDAR is at `trueFromTold` from where tf has it, and the wheels say `sensed`. */
  function faultOf(trueFromTold, sensed = (step) => step) {
    const check = new MountCheck();
    steps.forEach((step, i) =>
      check.compare(between(trueFromTold, compose(step, trueFromTold)), sensed(step, i), true),
    );
    return check.fault;
  }

  it('gives the angle by which a LiDAR is turned, upside down or not', () => {
    const mounts = [fc.oneof(within(0.3, Math.PI), within(-Math.PI, -0.3)), fc.boolean()];
    const check = (yaw, isMirrored) => {
      const fault = faultOf(compose(fromPlanar({ x: 0.1, y: 0, yaw }), isMirrored ? FLIP : IDENTITY));
      assert.equal(fault.isMirrored, isMirrored);
      assertClose(wrapAngle(fault.radians - yaw), 0, 0.03);
    };
    fc.assert(fc.property(...mounts, check), RUNS);
  });

  it('lets pass a mount that is off by a few degrees and centimetres', () => {
    const mounts = fc.record({ x: within(-0.3, 0.3), y: within(-0.3, 0.3), yaw: within(-0.1, 0.1) });
    fc.assert(
      fc.property(mounts, (mount) => faultOf(fromPlanar(mount)) === undefined),
      RUNS,
    );
  });

  it('is not misled by wheels that report some reversing as forward', () => {
    assert.equal(
      faultOf(IDENTITY, (step, i) => (i >= 60 ? { ...step, position: invert(step).position } : step)),
      undefined,
    );
  });
});

describe('the localizer, in a hall,', () => {
  const hallOf = (seed, boxCount = 40) => {
    const { shell, boxes } = clutteredHall(seed, { boxCount });
    return { bodies: [...shell, ...boxes.filter(({ worldFromBody }) => Math.abs(worldFromBody.position[1]) > 1.7)] };
  };
  const world = hallOf(3);
  const route = (t) => at(0.8 * t - 8, 0.3 * Math.sin(t), 1.2 * Math.sin(1.3 * t));
  let site;
  before(async () => (site = await siteOf(world)));

  /** Sends the rays of a sweep from its middle on, with the times that a driver would claim for that order. */
  function fromMiddle({ points, offsetSeconds, ...sweep }) {
    const middle = offsetSeconds.findIndex((seconds) => seconds >= 0.05);
    const rolled = (values, size) => Float32Array.of(...values.slice(size * middle), ...values.slice(0, size * middle));
    const claimed = rolled(offsetSeconds, 1).map((seconds) => (seconds + 0.05) % 0.1);
    return { ...sweep, points: rolled(points, 3), offsetSeconds: claimed, lastRaySeconds: 0.1 };
  }

  it('finds a sweep that starts in the middle of its ranges', () => {
    const { rows, localizer } = drive(site, { route, seconds: 8, sweep: fromMiddle });
    assert.match(localizer.findings().corrected.join(), /^[^,]*middle of its ranges.*forward_from_middle\).$/);
    assert.ok(worstMetres(during(rows, 5)) < 0.03);
  });

  it('shifts the IMU, not the scans, if only its clock is off', () => {
    const { rows, localizer } = drive(site, { route, seconds: 10, imu: (s) => ({ ...s, stamp: s.stamp + 0.15 }) });
    assert.match(localizer.findings().corrected.join(), /^Stamps of the IMU are 0.1[456] s late[^,]*,[^,]*$/);
    assert.ok(worstMetres(during(rows, 7)) < 0.03);
  });

  it("learns each LiDAR's own offset, where the clock of one is 2 s ahead", () => {
    const rows = [];
    const localizer = new Localizer({ map: { matcher: site.matcher, executor: inlineExecutor(site.matcher) } });
    simulate(world, localizer, { route, seconds: 14 }, (sweep, stamp, truth) => {
      localizer.addSweep({ ...sweep, name: 'other', stamp: stamp + 2 });
      rows.push({ stamp, ...poseError(localizer.addSweep({ ...sweep, name: 'one' }).motion?.mapFromBase, truth) });
    });
    assert.match(localizer.findings().corrected.join(), /^Stamps of other are (1.99|2.0[01]) s late[^,]*,[^,]*$/);
    assert.ok(worstMetres(during(rows, 11)) < 0.05);
  });

  it('gives the pose again once a wrong mount is mended', () => {
    const backwards = (s) => (s.stamp < 5 ? { ...s, baseFromSensor: compose(s.baseFromSensor, at(0, 0, Math.PI)) } : s);
    const { rows } = drive(site, { route: (t) => at(0.8 * t - 8, 0), seconds: 10, sweep: backwards });
    assert.deepEqual([...new Set(during(rows, 3, 5).map(({ cause }) => cause))], ['set-up']);
    assert.ok(worstMetres(during(rows, 8.5)) < 0.05);
  });

  const causesOf = (rows) => [...new Set(rows.map(({ cause }) => cause))];

  it('says that places look alike in a bare room', async () => {
    const room = worldOf([
      [-4, -3.2, 4, -3],
      [-4, 3, 4, 3.2],
      [-4.2, -3, -4, 3],
      [4, -3, 4.2, 3],
    ]);
    assert.deepEqual(causesOf(drive(await siteOf(room), { route: () => at(1, 0.5), seconds: 1 }).rows), ['look-alike']);
  });

  it('says that the map is of another building', async () => {
    const cell = worldOf([
      [-2, -2.2, 2, -2],
      [-2, 2, 2, 2.2],
      [-2.2, -2, -2, 2],
      [2, -2, 2.2, 2],
    ]);
    const { rows } = drive(await siteOf(world, gridOfWorld(cell)), { route, seconds: 1 });
    assert.deepEqual(causesOf(rows), ['other-map']);
  });

  it('says that there are too few returns, and then that there are no scans', () => {
    const few = (s) => ({ ...s, points: s.points.slice(0, 9), offsetSeconds: undefined });
    const { rows } = drive(site, { route, seconds: 4, sweep: (s) => (s.stamp < 2 ? few(s) : undefined) });
    assert.deepEqual([causesOf(during(rows, 0, 2)), causesOf(during(rows, 3))], [['few-returns'], ['no-scans']]);
  });
});
