import assert from 'node:assert/strict';
import { readUrdf } from '../../../dist/formats/robot/urdf.js';
import { assertClose, refused } from '../../support/assertions.js';
import { saved } from '../../support/environment.js';
import { roomRange } from '../../support/room.js';
import { rangeAt, startSimulator, twist } from '../../support/simulator-rig.js';

const joint = (parent, child, xyz, rpy = '0 0 0') =>
  `<link name="${child}"/><joint name="to_${child}" type="fixed"><parent link="${parent}"/><child link="${child}"/><origin xyz="${xyz}" rpy="${rpy}"/></joint>`;
const sensor = (link, name, more = '') =>
  `<gazebo reference="${link}"><sensor name="${name}" type="gpu_lidar"><update_rate>5</update_rate>${more}<lidar>
    <scan><horizontal><samples>181</samples><min_angle>-1.5</min_angle><max_angle>1.5</max_angle></horizontal></scan>
    <range><min>0.05</min><max>20</max></range></lidar></sensor></gazebo>`;
/** A box of 0.8 x 0.4 x 0.3 m, whose frame is at its middle. */
const cart = (more) =>
  `<robot name="cart"><link name="base_link"><collision><geometry><box size="0.8 0.4 0.3"/></geometry></collision></link>${more}</robot>`;
const MAST = joint('base_link', 'mast', '0.2 0 0.1', `0 0 ${Math.PI / 2}`) + joint('mast', 'head', '0.1 0 0.2');

const start = (topics, xml, more) =>
  startSimulator(topics, { urdf: saved({ 'cart.urdf': xml }), cmd_vel_timeout: 100, ...more });
const linksOf = ({ tf_static }) =>
  tf_static[0].transforms.map((link) => `${link.header.frame_id}>${link.child_frame_id}`);

describe('a robot from a URDF', () => {
  it('has its frames, and scans from where its joints put the sensor', async () => {
    const { run, heard, truth } = await start(
      ['scan', 'imu', 'tf_static', 'odom', 'ground_truth'],
      cart(MAST + sensor('head', 'eye') + joint('base_link', 'imu_link', '0 0 0', `${Math.PI} 0 0`)),
    );
    run(1);
    assert.deepEqual(linksOf(heard).sort(), ['base_link>imu_link', 'base_link>mast', 'mast>head']);
    const { header, ranges } = heard.scan[4];
    assert.deepEqual([header.frame_id, heard.scan.length, heard.imu[0].header.frame_id], ['head', 5, 'imu_link']);
    assertClose(
      ranges,
      Array.from(ranges, (_, i) => roomRange([0.2, 0.1, 0.45], Math.PI / 2 - 1.5 + i / 60, 0)),
      1e-4,
    );
    assertClose([truth().position[2], heard.imu[9].linear_acceleration.z], [0.15, -9.80665], 1e-6);
  });

  it('stops where its collision shape meets a wall, and is seen by that shape', async () => {
    const fleet = {
      robots: ['cart', 'other'],
      'other.urdf': '',
      'other.start': [-2, 0, 0],
      'other.mount': [0, 0, 0.2, 0, 0, 0],
    };
    const { run, send, heard } = await start(
      ['other/scan', 'cart/ground_truth'],
      cart(MAST + sensor('head', 'eye')),
      fleet,
    );
    run(0.1);
    assertClose(rangeAt(heard['other/scan'][0], 0), 1.6, 1e-4);
    send('cart/cmd_vel', 'geometry_msgs/msg/Twist', twist(1));
    run(8);
    assertClose(heard['cart/ground_truth'].at(-1).pose.position.x, 4.57, 0.03);
  });

  it('publishes each sensor on its own topic, and gives an offset one a frame', async () => {
    const classic =
      '<plugin><ros><remapping>~/out:=rear_scan</remapping></ros><frame_name>base_link</frame_name></plugin>';
    const xml = cart(
      MAST +
        sensor('head', 'eye', '<topic>/front_scan</topic>') +
        sensor('base_link', 'rear', `<pose>-0.4 0 0 0 0 ${Math.PI}</pose>${classic}`),
    );
    const { run, heard } = await start(['front_scan', 'rear_scan', 'tf_static'], xml, { publish_urdf: false });
    run(0.2);
    assertClose([rangeAt(heard.front_scan[0], 0), rangeAt(heard.rear_scan[0], 0)], [3.9, 4.6], 1e-4);
    assert.deepEqual(linksOf(heard), ['base_link>base_link_rear', 'base_link>imu']);
  });

  it('has its LiDAR on the link that is named like one, where it has no sensor block', async () => {
    const one = joint('base_link', 'laser_mount', '0.1 0 0') + joint('laser_mount', 'laser', '0.2 0 0.2');
    const { run, heard } = await start(['scan'], cart(one));
    run(0.1);
    assert.equal(heard.scan[0].header.frame_id, 'laser');
    assertClose(rangeAt(heard.scan[0], 0), 4.7, 1e-4);
    const two = cart(one + joint('base_link', 'rear_lidar', '0 0 0.2'));
    await refused(start([], two), /rear_lidar, laser may each be a LiDAR/);
    assert.deepEqual((await start([], two, { lidar_frame_id: 'rear_lidar' })).warnings, []);
    assert.match((await start([], cart(''))).warnings.join(), /no link for the LiDAR/);
  });

  it('drives as its Gazebo plugin says', async () => {
    const driveOf = async (plugin) => (await readUrdf(cart(`<gazebo>${plugin}</gazebo>`), [], console)).drive;
    assert.deepEqual(await driveOf('<plugin filename="libgazebo_ros_planar_move.so"/>'), { kind: 'holonomic' });
    const limits = `<wheel_base>0.6</wheel_base><steering_limit>${Math.atan(0.5)}</steering_limit>`;
    assertClose(
      (await driveOf(`<plugin name="gz::sim::systems::AckermannSteering">${limits}</plugin>`)).minTurningRadiusMetres,
      1.2,
      1e-9,
    );
    assert.equal(await driveOf('<plugin filename="libgazebo_ros_diff_drive.so"/>'), undefined);
  });

  it('is refused with the line and the cause', async () => {
    for (const [xml, cause] of [
      [cart('<link name="loose"/>'), /cart\.urdf:1: <robot name="cart"> must have one root link, not base_link, loose/],
      [cart(joint('nowhere', 'a', '0 0 0')), /names the link "nowhere"/],
      [cart(joint('a', 'b', '0 0 0') + joint('b', 'a', '0 0 0')), /loop/],
      [cart(joint('base_link', 'a', '0,1 0 0')), /<origin> xyz must be 3 numbers/],
      [cart(sensor('nowhere', 'eye')), /is on the link "nowhere"/],
      ['<sdf/>', /no URDF/],
    ])
      await refused(start([], xml), cause);
  });
});
