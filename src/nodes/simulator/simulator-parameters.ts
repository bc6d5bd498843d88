import { z } from 'zod';
import { DRIVES } from '../../sim/drive.js';
import { LIDAR_BACKENDS } from '../../sim/tracer.js';
import { changeable, choice, flag, integer, type ParametersOf, real, reals, text, texts } from '../parameters.js';
import { MAX_REAL_TIME_FACTOR } from './step-clock.js';

export const MAX_ROBOT_RADIUS_METRES = 20;

export const LIDAR_PARAMETERS = {
  lidar: text(
    '',
    "A preset, a YAML or SDF file, or the name of a sensor in the URDF or the world. If empty, the URDF's sensors, the world's first, or else `rplidar-a2`.",
  ),
  mount: reals(
    [],
    "x, y, z, roll, pitch and yaw of the LiDAR on the base. If empty, the URDF's, or level and 0.3 m up.",
    [0, 6],
  ),
  lidar_frame_id: text(
    'lidar',
    "The frame of `scan` and `points`, unless the URDF has a LiDAR. It may name the URDF's link.",
  ),
};

export const ROBOT_PARAMETERS = {
  urdf: text('', "The robot's URDF or xacro file, or the URDF itself. It gives the frames, the shape and the sensors."),
  xacro_args: texts([], 'Arguments for xacro, each as `name:=value`.'),
  publish_urdf: flag(
    true,
    "Publishes the URDF's joints on `tf_static`, and `robot_description`. Set it to false beside robot_state_publisher.",
  ),
  base: choice(
    ['auto', ...DRIVES],
    'auto',
    "How the robot drives. `auto` follows the URDF's Gazebo plugin, or else is differential.",
  ),
  min_turning_radius: real(0, "Of an Ackermann base, in metres. If 0, the URDF's, or else 1.", { min: 0, max: 100 }),
  footprint: {
    ...text('', "The outline on the floor, as in Nav2: `[[x, y], ...]`. If empty, `robot_radius`, or else the URDF's."),
    // Without quotes, YAML makes a list of it.
    check: z.union([z.string(), z.array(z.unknown()).transform((list) => JSON.stringify(list))]),
  },
  robot_radius: real(0, "Of a round robot, in metres. If 0, the URDF's outline, or else 0.2.", {
    min: 0,
    max: MAX_ROBOT_RADIUS_METRES,
  }),
  ...LIDAR_PARAMETERS,
  lidars: texts([], 'Names of several LiDARs. Each has its own `NAME.lidar`, `NAME.mount` and `NAME.lidar_frame_id`.'),
  route: text(
    'tour',
    '`tour` drives round the free space until a `cmd_vel` arrives, `none` waits for `cmd_vel`, and anything else is a TUM file of base poses.',
  ),
  speed: real(1, "The tour's top speed, in m/s.", { min: 0.05, max: 10 }),
  start: reals([], 'x, y and yaw of the base in the world. An open place near the origin if empty.', [0, 3]),
  quirks: texts(
    [],
    'What real drivers do and people get wrong, to be done on purpose, such as `clockwise` or `late=0.15`.',
  ),
  cmd_vel_timeout: real(0.5, 'Seconds after the last `cmd_vel` at which the robot stops.', { min: 0.02 }),
  odom_frame_id: text('odom', 'The frame in which odometry counts.'),
  base_frame_id: text(
    'base_link',
    "The robot's frame, on the floor between its wheels. `base_footprint` brings a `base_link` with it. With a URDF, it is the root link.",
  ),
  imu_frame_id: text('imu', 'The frame of `imu`, unless the URDF has an IMU.'),
};

export const PACE_PARAMETERS = changeable({
  real_time_factor: real(1, 'Simulated seconds to a real one. 0 is as fast as the machine allows.', {
    min: 0,
    max: MAX_REAL_TIME_FACTOR,
  }),
});

export const SIMULATOR_PARAMETERS = {
  world: text('', 'An SDF world, a mesh or an occupancy map. The bundled warehouse if empty.'),
  backend: choice(LIDAR_BACKENDS, 'auto', 'What computes the ranges.'),
  noise: flag(true, 'Whether the LiDAR, the IMU and the wheels have errors.'),
  fog_visibility: real(0, 'How far one can see, in metres. 0 is clear air.', { min: 0 }),
  rain_rate: real(0, 'Rain, in mm an hour.', { min: 0, max: 1000 }),
  seed: integer(1, 'Seeds all noise.', { min: 0, max: 2 ** 32 - 1 }),
  publish_clock: flag(true, "Publishes `/clock` and stamps by it. If false, stamps come from the node's own clock."),
  ...PACE_PARAMETERS,
  paused: flag(false, 'Starts paused.'),
  global_frame_id: text('map', 'The frame of `ground_truth`.'),
  robots: texts(
    [],
    'Names of several robots, each in that namespace. `NAME.start`, and so with any parameter below, sets it for one.',
  ),
  ...ROBOT_PARAMETERS,
};

export type SimulatorParameters = ParametersOf<typeof SIMULATOR_PARAMETERS>;
