import { LIDAR_BACKENDS } from '../../sim/tracer.js';
import { choice, flag, integer, type ParametersOf, real, reals, text, texts } from '../parameters.js';

export const SIMULATOR_PARAMETERS = {
  world: text('', 'An SDF world, a mesh or an occupancy map. The bundled warehouse if empty.'),
  lidar: text(
    '',
    "A preset, a YAML or SDF file, or the name of a sensor in the world. If empty, the world's first sensor, or else `rplidar-a2`.",
  ),
  backend: choice(LIDAR_BACKENDS, 'auto', 'What computes the ranges.'),
  route: text(
    'tour',
    '`tour` drives round the free space until a `cmd_vel` arrives, `none` waits for `cmd_vel`, and anything else is a TUM file of base poses.',
  ),
  speed: real(1, "The tour's top speed, in m/s.", { min: 0.05, max: 10 }),
  start: reals([], 'x, y and yaw of the base in the world. An open place near the origin if empty.', [0, 3]),
  mount: reals([], 'x, y, z, roll, pitch and yaw of the LiDAR on the base. Level and 0.3 m up if empty.', [0, 6]),
  noise: flag(true, 'Whether the LiDAR, the IMU and the wheels have errors.'),
  fog_visibility: real(0, 'How far one can see, in metres. 0 is clear air.', { min: 0 }),
  rain_rate: real(0, 'Rain, in mm an hour.', { min: 0, max: 1000 }),
  quirks: texts(
    [],
    'What real drivers do and people get wrong, to be done on purpose, such as `clockwise` or `late=0.15`.',
  ),
  seed: integer(1, 'Seeds all noise.', { min: 0, max: 2 ** 32 - 1 }),
  cmd_vel_timeout: real(0.5, 'Seconds after the last `cmd_vel` at which the robot stops.', { min: 0.02 }),
  publish_clock: flag(true, "Publishes `/clock` and stamps by it. If false, stamps come from the node's own clock."),
  global_frame_id: text('map', 'The frame of `ground_truth`.'),
  odom_frame_id: text('odom', 'The frame in which odometry counts.'),
  base_frame_id: text('base_link', "The robot's frame, on the floor between its wheels."),
  lidar_frame_id: text('lidar', 'The frame of `scan` and `points`.'),
  imu_frame_id: text('imu', 'The frame of `imu`.'),
};

export type SimulatorParameters = ParametersOf<typeof SIMULATOR_PARAMETERS>;
