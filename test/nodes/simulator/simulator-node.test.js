import assert from 'node:assert/strict';
import { toPoseMessage } from '../../../dist/formats/conversions.js';
import { toSeconds } from '../../../dist/formats/messages.js';
import { fromPlanar } from '../../../dist/geometry/pose.js';
import { DEFAULT_QOS } from '../../../dist/nodes/bus.js';
import { LocalNetwork } from '../../../dist/runtime/local-bus.js';
import { createSimulatorNode } from '../../../dist/runtime/simulator/live-simulator.js';
import { assertClose, assertPoseClose } from '../../support/assertions.js';
import { roomRange } from '../../support/room.js';
import { roomWorld, startSimulator as start, twist } from '../../support/simulator-rig.js';

describe('the simulator node', () => {
  it('publishes every topic at its rate, never ahead of the clock', async () => {
    const { network, heard } = await start([
      'scan',
      'points',
      'imu',
      'odom',
      'ground_truth',
      'tf',
      'tf_static',
      '/clock',
    ]);
    network.advanceTo(1);
    const counts = Object.fromEntries(Object.entries(heard).map(([topic, { length }]) => [topic, length]));
    assert.deepEqual(counts, {
      scan: 10,
      points: 10,
      imu: 101,
      odom: 51,
      ground_truth: 51,
      tf: 51,
      tf_static: 1,
      '/clock': 100,
    });
    assertClose(toSeconds(heard['/clock'].at(-1).clock), 2, 1e-9);
    assertClose(toSeconds(heard.imu.at(-1).header.stamp), 2, 1e-9);
    assertClose(toSeconds(heard.scan.at(-1).header.stamp), 1.9, 1e-9);
    const links = [heard.tf[0], heard.tf_static[0]].flatMap(({ transforms }) => transforms);
    assert.deepEqual(
      links.map((link) => `${link.header.frame_id}>${link.child_frame_id}`),
      ['odom>base_link', 'base_link>lidar', 'base_link>imu'],
    );
  });

  it('sends the level ring as a scan whose angles give its ray count', async () => {
    for (const [lidar, elevation] of [
      ['rplidar-a2', 0],
      ['hokuyo-utm30', 0],
      ['vlp16', Math.PI / 180],
    ]) {
      const { network, heard } = await start(['scan'], { lidar });
      network.advanceTo(0.1);
      const { angle_min, angle_max, angle_increment, ranges } = heard.scan[0];
      assertClose((Math.fround(angle_max) - angle_min) / angle_increment + 1, ranges.length, 1e-3);
      const expected = Array.from(ranges, (_, i) => roomRange([0, 0, 0.3], angle_min + i * angle_increment, elevation));
      assertClose(ranges, expected, 1e-4, lidar);
    }
  });

  it("sends an organized cloud in Gazebo's layout, with each point's time", async () => {
    const { network, heard } = await start(['points'], {
      lidar: 'vlp16',
      start: [4.7, 0, 0],
      mount: [0, 0, 1, 0, 0, 0],
    });
    network.advanceTo(0.1);
    const { width, height, point_step, fields, data, is_dense } = heard.points[0];
    assert.deepEqual([width, height, point_step, is_dense], [1800, 16, 32, false]);
    assert.deepEqual(
      fields.map(({ name, offset, datatype }) => `${name} ${offset} ${datatype}`),
      ['x 0 7', 'y 4 7', 'z 8 7', 'intensity 16 7', 'ring 24 4', 'time 28 7'],
    );
    const point = (ring, column) => Buffer.from(data.buffer, 32 * (ring * 1800 + column), 32);
    const left = point(15, 1350);
    assertClose(
      [0, 4, 8, 28].map((at) => left.readFloatLE(at)),
      [0, 4, 4 * Math.tan(Math.PI / 12), 0.075],
      1e-4,
    );
    assert.equal(left.readUInt16LE(24), 15);
    assert.ok(Number.isNaN(point(8, 900).readFloatLE(0)), 'the wall ahead is inside the minimum range');
  });

  it('casts no rays while nobody listens', async () => {
    const { network, simulation, heard } = await start(['odom']);
    simulation.lidar.sweep = assert.fail;
    network.advanceTo(1);
    assert.equal(heard.odom.length, 51);
  });

  for (const [type, message] of [
    ['Twist', twist(0.5)],
    ['TwistStamped', { twist: twist(0.5) }],
  ]) {
    it(`drives by a ${type}, and stops when the commands do`, async () => {
      const { network, user, truth } = await start(['ground_truth']);
      const commands = user.publisher('cmd_vel', `geometry_msgs/msg/${type}`, DEFAULT_QOS);
      for (let tenths = 10; tenths <= 25; tenths++) {
        network.advanceTo(tenths / 10);
        commands.publish(message);
      }
      network.advanceTo(6);
      assertClose(truth().position, [1, 0, 0], 0.03);
    });
  }

  it('leaves its tour for the first command, but not for one that is not a number', async () => {
    const { network, user, truth } = await start(['ground_truth'], { route: 'tour' });
    const commands = user.publisher('cmd_vel', 'geometry_msgs/msg/Twist', DEFAULT_QOS);
    commands.publish(twist(NaN));
    network.advanceTo(4);
    assert.ok(Math.hypot(...truth().position) > 0.5);
    commands.publish(twist(0));
    network.advanceTo(6);
    const stopped = truth();
    network.advanceTo(9);
    assertPoseClose(truth(), stopped, 1e-6);
  });

  it('teleports with its odometry unchanged, but not into a wall', async () => {
    const { network, user, heard, warnings, truth } = await start(['ground_truth', 'odom']);
    const teleports = user.publisher('teleport', 'geometry_msgs/msg/PoseStamped', DEFAULT_QOS);
    const destination = fromPlanar({ x: -3, y: 2, yaw: 1 });
    teleports.publish({ pose: toPoseMessage(destination) });
    network.advanceTo(0.5);
    teleports.publish({ pose: toPoseMessage(fromPlanar({ x: 5, y: 0, yaw: 0 })) });
    network.advanceTo(1);
    assertPoseClose(truth(), destination, 1e-9);
    assert.deepEqual(heard.odom.at(-1).pose, heard.odom[0].pose);
    assert.match(warnings.join(), /Not teleporting to \(5, 0\)/);
  });

  it("runs beside another robot, on that one's clock", async () => {
    const network = new LocalNetwork(500);
    const first = await start(['/clock'], {}, { network, namespace: 'a' });
    const own = { publish_clock: false, start: [2, 1, 0], base_frame_id: 'b/base' };
    const second = await start(['odom', 'ground_truth'], own, { network, namespace: 'b' });
    network.advanceTo(501);
    assert.equal(first.heard['/clock'].length, 100);
    assertClose(toSeconds(second.heard.odom.at(-1).header.stamp), 501, 1e-6);
    assert.equal(second.heard.odom[0].child_frame_id, 'b/base');
    assertClose(second.truth().position, [2, 1, 0], 1e-9);
  });

  it('follows a clock that is set, without catching up on the gap', async () => {
    const { network, heard } = await start(['imu'], { publish_clock: false });
    for (const seconds of [1.7e9, 20]) {
      network.jumpTo(seconds);
      network.advanceTo(seconds + 0.5);
      assertClose(toSeconds(heard.imu.at(-1).header.stamp), seconds + 0.5, 0.03);
    }
    assertClose(heard.imu.length, 100, 5);
  });

  it('is silent while it is not active', async () => {
    const { network, node, heard } = await start(['imu']);
    network.advanceTo(0.1);
    node.deactivate();
    network.advanceTo(5);
    assert.equal(heard.imu.length, 11);
    node.activate();
    network.advanceTo(5.1);
    assert.equal(heard.imu.length, 21);
    await node.close();
  });

  it('refuses a start with no room for the robot', async () => {
    const bus = new LocalNetwork().createBus({
      name: 'simulator',
      parameters: { world: roomWorld(), start: [4.9, 0, 0] },
      log: console,
    });
    await assert.rejects(createSimulatorNode(bus), /room\.obj: the robot has no room at the start \(4\.9, 0\)/);
  });
});
