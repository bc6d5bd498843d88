import assert from 'node:assert/strict';
import { fromPoseMessage } from '../../../dist/formats/conversions.js';
import { toSeconds } from '../../../dist/formats/messages.js';
import { compose, fromPlanar, IDENTITY } from '../../../dist/geometry/pose.js';
import { assertClose, assertPoseClose } from '../../support/assertions.js';
import * as flat from '../../support/flat-robot.js';
import { NodeRig, START } from '../../support/node-rig.js';

const { poseMessage, scanMessage, tfMessage, truePose, TRUE_MAP_FROM_ODOM } = flat;

async function trackingRig(options) {
  const rig = await NodeRig.start(options);
  rig.drive(1);
  rig.assertTracked();
  rig.forget();
  return rig;
}

const blind = (rig) => (seconds, stamp) => {
  const scan = scanMessage(truePose(seconds), stamp);
  rig.send('scan', { ...scan, ranges: scan.ranges.fill(Infinity) });
};

describe('the localizer node', () => {
  describe('while tracking', () => {
    it('publishes the pose at each scan, and map to odom dated ahead by the tolerance', async () => {
      const rig = await trackingRig({ parameters: { transform_tolerance: 0.3 } });
      rig.drive(2);
      rig.assertTracked({ atLeast: 20 });
      assert.equal(rig.transforms.length, 20);
      for (const [i, { stamp, frames, pose }] of rig.transforms.entries()) {
        const seconds = 1.1 + i / 10;
        assert.deepEqual(frames, ['map', 'odom']);
        assertClose(stamp, START + seconds + 0.3, 1e-6);
        assertClose(toSeconds(rig.heard.poses[i].header.stamp), START + seconds, 1e-6);
        assertPoseClose(compose(pose, flat.odometryPose(seconds)), truePose(seconds), 0.04, 0.02);
      }
      assert.ok(rig.heard.confidence.length >= 20 && rig.heard.confidence.every(({ data }) => data >= 60));
      assert.deepEqual([rig.diagnosis.level, rig.diagnosis.message], [0, 'tracking']);
      assertPoseClose(fromPoseMessage(rig.heard.hypotheses.at(-1).poses[0]), truePose(2.9), 0.1);
    });

    it('broadcasts map to base where odom_frame_id is empty, with no odometry at all', async () => {
      const rig = await NodeRig.start({ parameters: { odom_frame_id: '' } });
      rig.drive(4, { motion: null });
      rig.assertTracked({ atLeast: 35 });
      assert.deepEqual(rig.transforms.at(-1).frames, ['map', 'base_link']);
      assertPoseClose(rig.transforms.at(-1).pose, truePose(4), 0.04);
      assert.equal(rig.diagnosis.level, 0);
    });

    it('never guesses: without odometry it gives poses, no transform, and the reason', async () => {
      const rig = await NodeRig.start();
      rig.drive(4, { motion: null });
      rig.assertTracked({ atLeast: 35 });
      assert.deepEqual(rig.transforms, []);
      assert.match(rig.diagnosis.message, /No transform from odom to base_link.*odom_frame_id/);
    });

    it('takes odometry from a topic where tf has none', async () => {
      const rig = await NodeRig.start();
      rig.drive(2, { motion: (t, stamp) => rig.send('odom', flat.odometryMessage(stamp, flat.odometryPose(t))) });
      rig.assertTracked({ atLeast: 15 });
      assertPoseClose(rig.transforms.at(-1).pose, TRUE_MAP_FROM_ODOM, 0.1, 0.01);
    });

    it("continues tf's odometry, not the topic's, where they differ", async () => {
      const rig = await NodeRig.start();
      rig.drive(2, {
        motion(t, stamp) {
          rig.send('odom', flat.odometryMessage(stamp, truePose(t)));
          rig.sendTf(t, stamp);
        },
      });
      rig.assertTracked({ atLeast: 15 });
      assertPoseClose(rig.transforms.at(-1).pose, TRUE_MAP_FROM_ODOM, 0.1, 0.01);
    });

    it('keeps map to odom level when the base is above the floor', async () => {
      const rig = await NodeRig.start();
      const raised = (t) => compose(flat.odometryPose(t), flat.mount(0, 0, 0.3, 0, 0));
      rig.drive(1, { motion: (t, stamp) => rig.send('tf', tfMessage(stamp, 'odom', 'base_link', raised(t))) });
      assert.equal(rig.transforms.at(-1).pose.position[2], 0);
    });

    it("stays off tf with tf_broadcast false, and is not steered by another localizer's transform", async () => {
      const rig = await NodeRig.start({ parameters: { tf_broadcast: false } });
      rig.drive(2, {
        motion(t, stamp) {
          rig.sendTf(t, stamp);
          rig.send('tf', tfMessage(stamp, 'map', 'odom', fromPlanar({ x: t, y: 9, yaw: 2 })));
          rig.send('tf', tfMessage(stamp, 'map', 'base_link', IDENTITY));
        },
      });
      rig.assertTracked({ atLeast: 15 });
      assert.deepEqual(rig.transforms, []);
    });

    it('publishes odometry at the rate of the IMU', async () => {
      const rig = await trackingRig();
      const motion = (t, stamp) => [rig.sendTf(t, stamp), rig.send('imu', flat.imuMessage(stamp))];
      rig.drive(1, { motion });
      rig.forget();
      rig.drive(1, { motion });
      assert.equal(rig.heard.odometry.length, 50);
      for (const { header, pose, twist, child_frame_id } of rig.heard.odometry) {
        assert.deepEqual([header.frame_id, child_frame_id], ['map', 'base_link']);
        assertPoseClose(fromPoseMessage(pose.pose), truePose(toSeconds(header.stamp) - START), 0.04, 0.02);
        assertClose([twist.twist.linear.x, twist.twist.angular.z], [0.6, 0.4], 0.1);
      }
    });

    it('works in a namespace', async () => {
      const rig = await trackingRig({ namespace: 'fleet/r2' });
      rig.drive(1);
      rig.assertTracked({ atLeast: 10 });
      assert.equal(rig.diagnosis.name, 'fleet/r2/localizer: localization');
    });
  });

  it('publishes neither pose nor transform while searching', async () => {
    const rig = await NodeRig.start();
    const roundRoom = (t, stamp) => {
      const scan = scanMessage(truePose(t), stamp);
      rig.send('scan', { ...scan, ranges: scan.ranges.fill(2.7) });
    };
    rig.drive(1.2, { scan: roundRoom });
    assert.deepEqual([rig.heard.poses, rig.heard.tf, rig.heard.odometry], [[], [], []]);
    assert.ok(rig.heard.state.every(({ data }) => data === 'searching'));
    assert.equal(rig.diagnosis.level, 2);
    assert.match(rig.diagnosis.message, /^searching: No place/);
  });

  it('publishes no pose while the LiDAR is blinded, and goes on when it sees again', async () => {
    const rig = await trackingRig();
    rig.drive(0.5, { scan: blind(rig) });
    rig.forget();
    rig.drive(1, { scan: blind(rig) });
    assert.deepEqual([rig.heard.poses, rig.heard.tf], [[], []]);
    rig.drive(1.5);
    rig.assertTracked({ atLeast: 5 });
  });

  it('lets confidence fall and the transform go stale when scans stop, and recovers', async () => {
    const rig = await trackingRig();
    rig.drive(4, { scan: null });
    const confidences = rig.heard.confidence.map(({ data }) => data);
    assert.deepEqual(
      confidences,
      confidences.toSorted((a, b) => b - a),
    );
    assert.ok(confidences[1] >= 60 && confidences[3] === 0, String(confidences));
    assert.deepEqual(
      rig.heard.lost.map(({ data }) => data),
      confidences.map((confidence) => confidence === 0),
    );
    assert.deepEqual([rig.heard.poses, rig.heard.tf], [[], []]);
    assert.match(rig.diagnosis.message, /No scans on scan for \d s/);
    rig.drive(1.5);
    rig.assertTracked({ atLeast: 5 });
  });

  it('learns the pauses of a LiDAR whose scans come irregularly, and then holds its state', async () => {
    const rig = await trackingRig();
    const scan = (seconds, stamp) => Math.round(10 * seconds) % 13 < 5 && rig.sendScan(seconds, stamp);
    rig.drive(3, { scan });
    rig.forget();
    rig.drive(10, { scan });
    assert.deepEqual([...new Set(rig.heard.state.map(({ data }) => data))], ['tracking']);
  });

  it('is no slower to miss a LiDAR for one earlier pause', async () => {
    const rig = await trackingRig();
    rig.drive(1.5, { scan: null });
    rig.drive(0.3);
    assert.equal(rig.state, 'tracking');
    rig.drive(0.44, { scan: null });
    assert.equal(rig.state, 'searching');
  });

  it('counts the scans that are missing from a steady stream', async () => {
    const rig = await NodeRig.start();
    rig.drive(17.5, { scan: (seconds, stamp) => Math.round(10 * seconds) % 5 !== 0 && rig.sendScan(seconds, stamp) });
    const { value } = rig.diagnosis.values.find(({ key }) => key === 'LiDAR scan');
    assert.match(value, /^8.0 Hz, 32 dropped, no gaps$/);
  });

  it('stops publishing when the robot is carried off, and finds it again', async () => {
    const rig = await trackingRig();
    rig.drive(3, { scan: (t, stamp) => rig.sendScan(t + 7, stamp) });
    const late = rig.heard.poses.filter(({ header }) => toSeconds(header.stamp) > START + 2);
    rig.heard.poses = late;
    rig.assertTracked({ atLeast: 10, stampAtZero: START - 7 });
    assert.match(rig.log.lines.join('\n'), /^warn: Relocated/m);
    assert.equal(rig.diagnosis.level, 1);
    assert.match(rig.diagnosis.message, /^tracking: Relocated/);
  });

  it('is silent until it is activated, and after it is deactivated', async () => {
    const rig = await NodeRig.start({ active: false });
    rig.drive(1.5);
    assert.deepEqual(Object.values(rig.heard).flat(), []);
    rig.node.activate();
    rig.drive(1);
    rig.assertTracked();
    rig.node.deactivate();
    rig.forget();
    rig.drive(1.5);
    assert.deepEqual(Object.values(rig.heard).flat(), []);
    await rig.node.close();
    assert.throws(() => rig.network.call('/request_nomotion_update'), /no node offers/);
  });

  it('searches afresh on reinitialize_global_localization', async () => {
    const rig = await trackingRig();
    rig.network.call('/request_nomotion_update');
    rig.network.call('/reinitialize_global_localization');
    rig.drive(0.2, { scan: null });
    assert.equal(rig.state, 'searching');
    rig.drive(1);
    rig.assertTracked();
  });

  describe('given an initial pose', () => {
    it("keeps a good fix while Nav2's commander sends the origin", async () => {
      const rig = await trackingRig();
      const scan = (t, stamp) => [rig.send('initialpose', poseMessage(stamp, 'map', IDENTITY)), rig.sendScan(t, stamp)];
      rig.drive(2, { scan });
      rig.assertTracked({ atLeast: 20 });
    });

    it('checks it against the scan, from the topic, the service or the parameters', async () => {
      const parameters = {
        set_initial_pose: true,
        'initial_pose.x': 5.5,
        'initial_pose.y': 3.2,
        'initial_pose.yaw': 1.6,
      };
      const rig = await trackingRig({ parameters });
      assert.match(rig.log.lines.join('\n'), /initial pose fits/);
      rig.log.lines.length = 0;
      rig.network.call('/set_initial_pose', { pose: poseMessage(0, 'map', fromPlanar({ x: 9, y: 3, yaw: 0 })) });
      rig.drive(1);
      rig.assertTracked({ atLeast: 10 });
      assert.match(rig.log.lines.join('\n'), /initial pose does not fit/);
    });

    it('says why it ignores one in another frame or with a NaN', async () => {
      const rig = await trackingRig();
      rig.send('initialpose', poseMessage(0, 'odom', IDENTITY));
      rig.send('initialpose', poseMessage(0, 'map', fromPlanar({ x: NaN, y: 0, yaw: 0 })));
      rig.drive(0.5);
      rig.assertTracked({ atLeast: 5 });
      assert.match(rig.log.lines.join('\n'), /in frame odom, not map[^]*not a valid pose/);
    });
  });
});
