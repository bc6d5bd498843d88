import assert from 'node:assert/strict';
import { decodeLaserScan } from '../../../dist/formats/laser-scan.js';
import { encodePointCloud2 } from '../../../dist/formats/point-cloud2.js';
import { between, compose, IDENTITY } from '../../../dist/geometry/pose.js';
import { assertClose, assertPoseClose } from '../../support/assertions.js';
import * as flat from '../../support/flat-robot.js';
import { NodeRig, START } from '../../support/node-rig.js';

const { mount, odometryPose, scanMessage, tfMessage, truePose, TRUE_MAP_FROM_ODOM } = flat;

const cloudOf = (scan) => encodePointCloud2(scan.header, decodeLaserScan(scan).points);

describe('the localizer node, given what robots really send,', () => {
  describe('tracks on scans with', () => {
    const withGaps = (nothing) => (t, stamp) => {
      const scan = scanMessage(truePose(t), stamp);
      return { ...scan, ranges: scan.ranges.map((range, ray) => (ray % 3 === 0 ? nothing : range)) };
    };
    const faults = {
      'a ray count that changes': (t, stamp) =>
        scanMessage(truePose(t), stamp, { rays: 150 + (Math.round(t * 70) % 61) }),
      'a count one off from the angles': (t, stamp) => {
        const scan = scanMessage(truePose(t), stamp);
        return { ...scan, angle_max: scan.angle_max + scan.angle_increment };
      },
      'a negative increment': (t, stamp) => scanMessage(truePose(t), stamp, { from: 2.3, to: -2.3 }),
      'no return written as 0': withGaps(0),
      'no return written as NaN': withGaps(NaN),
      'no return written as range_max': withGaps(20),
      'a leading slash on the frame': (t, stamp) => scanMessage(truePose(t), stamp, { frame: '/laser' }),
    };
    for (const [fault, make] of Object.entries(faults)) {
      it(fault, async () => {
        const rig = await NodeRig.start();
        rig.drive(2, { scan: (t, stamp) => rig.send('scan', make(t, stamp)) });
        rig.assertTracked({ atLeast: 17 });
        assert.equal(rig.diagnosis.level, 0);
      });
    }
  });

  it('names scans that are all empty', async () => {
    const rig = await NodeRig.start();
    const scan = (t, stamp) => rig.send('scan', { ...scanMessage(truePose(t), stamp), ranges: new Float32Array(0) });
    rig.drive(1.1, { scan });
    assert.match(rig.diagnosis.message, /^searching: Scans on scan have no returns/);
  });

  it('names a cloud that is shorter than it claims, and goes on', async () => {
    const rig = await NodeRig.start();
    const cloud = (t, stamp) => cloudOf(scanMessage(truePose(t), stamp));
    rig.drive(1.1, { scan: (t, stamp) => rig.send('points', { ...cloud(t, stamp), data: new Uint8Array(8) }) });
    assert.match(rig.diagnosis.message, /Scans on points can't be read/);
    rig.drive(1, { scan: (t, stamp) => rig.send('points', cloud(t, stamp)) });
    rig.assertTracked({ atLeast: 8 });
  });

  it('uses a sweep once when it comes as both a cloud and a scan', async () => {
    const rig = await NodeRig.start();
    const scan = (t, stamp) => [rig.send('points', cloudOf(scanMessage(truePose(t), stamp))), rig.sendScan(t, stamp)];
    rig.drive(2, { scan });
    rig.assertTracked({ atLeast: 18 });
    const stamps = rig.heard.poses.map(({ header }) => JSON.stringify(header.stamp));
    assert.equal(new Set(stamps).size, stamps.length);
  });

  describe('with two lasers at different rates', () => {
    const rear = { frame: 'rear', baseFromSensor: mount(-0.3, 0.1, 0.2, 0, Math.PI) };
    async function twoLasers(rearClockSeconds) {
      const rig = await NodeRig.start({ parameters: { extra_scan_topics: ['rear_scan'] } });
      rig.send('tf_static', tfMessage(0, 'base_link', 'rear', rear.baseFromSensor));
      const motion = (t, stamp) => {
        rig.sendTf(t, stamp);
        if (Math.round(t * 50) % 7 === 0)
          rig.send('rear_scan', scanMessage(truePose(t), stamp + rearClockSeconds, rear));
      };
      rig.drive(2, { motion });
      return { rig, motion };
    }

    it('uses both, and carries on with one when the other dies', async () => {
      const { rig, motion } = await twoLasers(0);
      rig.assertTracked({ atLeast: 30 });
      const stamps = rig.transforms.map(({ stamp }) => stamp);
      assert.ok(stamps.slice(1).every((stamp, i) => stamp > stamps[i]));
      rig.forget();
      rig.drive(4, { motion, scan: null });
      rig.assertTracked({ atLeast: 28 });
      assert.match(rig.diagnosis.message, /No scans on scan for/);
    });

    it('lines up their clocks, and says so', async () => {
      const { rig, motion } = await twoLasers(-700);
      rig.forget();
      rig.drive(1.4, { motion });
      assert.equal(rig.heard.poses.length, 24);
      for (const { pose } of rig.transforms) assertPoseClose(pose, TRUE_MAP_FROM_ODOM, 0.15, 0.02);
      assert.match(rig.diagnosis.message, /^tracking: Stamps on rear_scan are 700.0 s behind those on scan/);
    });
  });

  describe('on tf', () => {
    it('follows a chain to a laser that is upside down, turned and offset', async () => {
      const [baseFromMast, mastFromLaser] = [mount(0.2, 0, 0.3, 0, 1), mount(0.1, -0.1, 0, Math.PI, 0.5)];
      const rig = await NodeRig.start({ laser: null });
      rig.send('tf_static', tfMessage(0, '/base_link', 'mast', baseFromMast));
      rig.send('tf_static', tfMessage(0, '/mast', '/laser', mastFromLaser));
      const baseFromSensor = compose(baseFromMast, mastFromLaser);
      rig.drive(2, { scan: (t, stamp) => rig.sendScan(t, stamp, { baseFromSensor }) });
      rig.assertTracked({ atLeast: 17 });
    });

    it('names a missing mount instead of guessing it, and starts when it comes', async () => {
      const rig = await NodeRig.start({ laser: null });
      rig.drive(4);
      assert.deepEqual(rig.heard.poses, []);
      assert.match(rig.diagnosis.message, /No transform from base_link to "laser".*tf has odom, base_link/);
      assert.equal(rig.log.lines.filter((line) => /No transform/.test(line)).length, 1);
      rig.send('tf_static', tfMessage(0, 'base_link', 'laser', IDENTITY));
      rig.drive(1);
      rig.assertTracked({ atLeast: 8 });
      assert.equal(rig.diagnosis.message, 'tracking');
    });

    it('holds a scan for a transform that comes 0.3 s later', async () => {
      const rig = await NodeRig.start();
      const motion = (t, stamp) => rig.sendTf(t - 0.3, stamp - 0.3);
      rig.drive(1, { motion });
      rig.forget();
      rig.drive(2, { motion });
      rig.assertTracked({ atLeast: 20 });
      for (const { pose } of rig.transforms) assertPoseClose(pose, TRUE_MAP_FROM_ODOM, 0.1, 0.01);
    });

    it('does not wait for odometry that has died, and names it', async () => {
      const rig = await NodeRig.start();
      rig.drive(1);
      rig.forget();
      rig.drive(4, { motion: null });
      rig.assertTracked({ atLeast: 40 });
      assert.match(rig.diagnosis.message, /Nothing on tf \(odom to base_link\) for/);
    });

    it('follows odometry that resets to zero', async () => {
      const rig = await NodeRig.start();
      rig.drive(1);
      const restarted = (t) => between(odometryPose(1), odometryPose(t));
      rig.drive(2, { motion: (t, stamp) => rig.send('tf', tfMessage(stamp, 'odom', 'base_link', restarted(t))) });
      rig.assertTracked({ atLeast: 27 });
      assertPoseClose(rig.transforms.at(-1).pose, truePose(1), 0.05, 0.02);
    });

    it('ignores and names a transform with a NaN', async () => {
      const rig = await NodeRig.start();
      rig.drive(1);
      rig.send('tf', tfMessage(START + 1.01, 'odom', 'base_link', mount(NaN, 0, 0, 0, 0)));
      rig.drive(1.1);
      rig.assertTracked({ atLeast: 18 });
      assert.match(rig.diagnosis.message, /from odom to base_link is not a valid pose/);
    });

    it('sets aside and names an IMU that has no mount', async () => {
      const rig = await NodeRig.start();
      rig.drive(2, { motion: (t, stamp) => [rig.sendTf(t, stamp), rig.send('imu', flat.imuMessage(stamp, 'imu'))] });
      rig.assertTracked({ atLeast: 17 });
      assert.match(rig.diagnosis.message, /No transform from base_link to the IMU's frame "imu"/);
    });
  });

  describe('in time', () => {
    it('skips and names duplicate and backward stamps', async () => {
      const rig = await NodeRig.start();
      const scan = (t, stamp) => [rig.sendScan(t, stamp), rig.sendScan(t, stamp), rig.sendScan(t, stamp - 0.25)];
      const motion = (t, stamp) => [rig.sendTf(t, stamp), rig.sendTf(t, stamp), rig.sendTf(t - 0.05, stamp - 0.05)];
      rig.drive(2, { scan, motion });
      rig.assertTracked({ atLeast: 17 });
      assert.ok(rig.heard.poses.length <= 20);
      assert.match(rig.diagnosis.message, /stamps on scan repeat or are out of order/);
    });

    it('keeps the track through single stamps that are far off', async () => {
      const rig = await NodeRig.start();
      rig.drive(1);
      rig.forget();
      for (const stamp of [0, START + 5000]) {
        rig.sendScan(rig.seconds, stamp);
        rig.sendTf(rig.seconds, stamp);
        rig.drive(1);
      }
      rig.assertTracked({ atLeast: 20 });
      assert.ok(rig.heard.state.every(({ data }) => data === 'tracking'));
    });

    for (const offset of [-900, 3600]) {
      it(`lines up odometry and an IMU whose clock is ${offset} s off, and broadcasts on that clock`, async () => {
        const rig = await NodeRig.start();
        const motion = (t, stamp) => [rig.sendTf(t, stamp + offset), rig.send('imu', flat.imuMessage(stamp + offset))];
        rig.drive(1, { motion });
        rig.forget();
        rig.drive(2, { motion });
        rig.assertTracked({ atLeast: 20 });
        assertClose(rig.transforms.at(-1).stamp, START + 3 + offset + 1, 0.03);
        assertPoseClose(rig.transforms.at(-1).pose, TRUE_MAP_FROM_ODOM, 0.1, 0.02);
        assert.match(rig.diagnosis.message, /Stamps on imu are .* different clocks/);
      });
    }

    it('does not take a burst of delayed scans for another clock', async () => {
      const rig = await NodeRig.start();
      rig.drive(1);
      const delayed = [];
      rig.drive(5, { scan: (t, stamp) => delayed.push([t, stamp]) });
      rig.forget();
      for (const [t, stamp] of delayed) rig.sendScan(t, stamp);
      rig.drive(0.5);
      rig.assertTracked({ atLeast: 55 });
      for (const { pose } of rig.transforms) assertPoseClose(pose, TRUE_MAP_FROM_ODOM, 0.15, 0.02);
    });

    it('names stamps that are far from its own clock', async () => {
      const rig = await NodeRig.start();
      const [motion, scan] = [(t) => rig.sendTf(t, t), (t) => rig.sendScan(t, t)];
      rig.drive(2, { motion, scan });
      rig.assertTracked({ atLeast: 17, stampAtZero: 0 });
      assert.match(rig.diagnosis.message, /1000 s behind this node's clock. Check use_sim_time/);
    });

    for (const clockToo of [true, false]) {
      it(`starts again when a bag loops, ${clockToo ? 'with' : 'without'} its /clock`, async () => {
        const rig = await NodeRig.start();
        rig.drive(6);
        if (clockToo) rig.network.jumpTo(START);
        rig.forget();
        const [motion, scan] = [rig.sendTf, rig.sendScan].map((send) => (t, stamp) => send(t - 6, stamp - 6));
        rig.drive(2, { motion, scan });
        rig.assertTracked({ atLeast: 15 });
        assert.ok(rig.transforms.length >= 15);
        for (const { pose } of rig.transforms) assertPoseClose(pose, TRUE_MAP_FROM_ODOM, 0.15, 0.02);
        assert.equal(rig.log.lines.filter((line) => /Time jumped back/.test(line)).length, 1);
      });
    }
  });

  it('names the lack of scans, and a publisher that it cannot hear', async () => {
    const rig = await NodeRig.start();
    rig.bus.publisher('scan', 'std_msgs/msg/String', { reliable: true, transientLocal: false, depth: 1 });
    rig.drive(1.1, { scan: null });
    assert.match(rig.diagnosis.message, /No scans yet on scan or points.*Nothing can arrive on scan: .*String/);
  });
});
