import { InputError, messageOf } from '../../errors.js';
import { mapFromEarthOf } from '../../formats/datum.js';
import { DEFAULT_SETTINGS } from '../../localizer/localizer.js';
import { ACCELERATION_UNITS, type LocalizerSettings, RATE_UNITS, SWEEP_ORDERS } from '../../localizer/types.js';
import { SEARCH_BACKENDS } from '../../matching/matcher.js';
import type { Bus } from '../bus.js';
import {
  changeable,
  choice,
  flag,
  integer,
  type ParametersOf,
  readParameters,
  real,
  realOrAuto,
  text,
  textOrNumbers,
  texts,
} from '../parameters.js';
import { frameName } from '../tf-buffer.js';
import { expandInitialPose, INITIAL_POSE_PARAMETERS } from './initial-pose.js';

const SCHEMA = {
  global_frame_id: text('map', "The map's frame."),
  odom_frame_id: text(
    'odom',
    "The odometry's frame. If empty, the node broadcasts map to base instead of map to odom.",
  ),
  base_frame_id: text('base_link', "The robot's frame, whose pose is published."),
  tf_broadcast: flag(true, 'Whether to broadcast the transform. Turn it off where another node does.'),
  transform_tolerance: real(1, 'Seconds by which the transform is dated ahead of its scan.', { min: 0 }),
  scan_topic: text('scan', 'The input of a 2D LiDAR: LaserScan or MultiEchoLaserScan. Empty for none.'),
  points_topic: text(
    'points',
    "The input of a 3D LiDAR: PointCloud2, PointCloud or Livox's CustomMsg. Empty for none.",
  ),
  extra_scan_topics: texts([], 'The topics of further 2D LiDARs.'),
  extra_points_topics: texts([], 'The topics of further 3D LiDARs.'),
  imu_topic: text('imu', 'The Imu input. Empty for none.'),
  odom_topic: text('odom', 'The Odometry input, used while tf has no odometry. Empty for none.'),
  gnss_pose_topic: text(
    'gnss_pose',
    "A GNSS position in the map's frame, as PoseWithCovarianceStamped. Empty for none.",
  ),
  gnss_fix_topic: text('gnss_fix', 'A GNSS fix as NavSatFix, which needs a datum. Empty for none.'),
  map_datum: textOrNumbers(
    '',
    "Where the map is on Earth, such as `latitude,longitude,yaw`. If empty, an Autoware map's projector file says.",
  ),
  map_topic: text('map', 'The OccupancyGrid input.'),
  map_file: text(
    '',
    'A map_server YAML, a PCD, PLY, LAS or LAZ file, or a folder of tiles, used instead of the map topic.',
  ),
  first_map_only: flag(false, 'Whether to ignore every map after the first.'),
  ...INITIAL_POSE_PARAMETERS,
  save_pose_rate: real(0.5, 'Saves of the trusted pose a second, at most. At 0 or below none is saved or read.'),
  initialize_at_saved_pose: flag(true, 'Whether the saved pose is tried first at the start.'),
  saved_pose_filepath: text(
    '',
    "Poses are saved beside this file, with `.json` added, and not under `ROS_HOME`. AMCL's own is left alone.",
  ),
  laser_min_range: real(-1, `Nearer returns are ignored. Below 0 it is ${DEFAULT_SETTINGS.minRangeMetres} m.`),
  laser_max_range: real(-1, `Farther returns are ignored. At 0 or below it is ${DEFAULT_SETTINGS.maxRangeMetres} m.`),
  min_height: real(DEFAULT_SETTINGS.bandMetres[0], 'On a 2D map, the lowest 3D points used, in metres above the base.'),
  max_height: real(DEFAULT_SETTINGS.bandMetres[1], 'On a 2D map, the highest 3D points used.'),
  sweep_order: choice(['auto', ...SWEEP_ORDERS], 'auto', "The order in which a 2D LiDAR's rays were measured."),
  time_offset: realOrAuto("Seconds added to the LiDARs' stamps, to put them on the odometry's clock.", {
    min: -3,
    max: 3,
  }),
  imu_acceleration_unit: choice(['auto', ...ACCELERATION_UNITS], 'auto', "The unit of the IMU's acceleration."),
  imu_rate_unit: choice(['auto', ...RATE_UNITS], 'auto', "The unit of the IMU's rates."),
  withhold_on_wrong_mount: flag(
    true,
    'Whether no pose is given while the scans contradict the wheels. If false, odometry is set aside instead.',
  ),
  search_deadline: real(2, 'Seconds that a search may take. It is up to 8 times this while that is too short.', {
    min: 0.01,
    max: 600,
  }),
  search_threads: integer(0, 'Threads of a search in a point map. At 0, all cores but one.', { min: 0, max: 256 }),
  search_backend: choice(SEARCH_BACKENDS, 'auto', 'Where a point map is searched.'),
};

export const LOCALIZER_PARAMETERS = changeable(SCHEMA, 'search_deadline', 'search_threads', 'search_backend');
export type LocalizerParameters = ParametersOf<typeof LOCALIZER_PARAMETERS>;

/** A change to any other restarts the node's inputs. */
export const CHANGED_IN_PLACE =
  /^(tf_broadcast|transform_tolerance|first_map_only|laser_m.._range|m.._height|save_pose_rate|map_file|map_datum|.*initial_pose.*)$/;

/** AMCL's, in Humble and later. They are accepted so that its parameter files load unchanged. */
const PARTICLE_FILTER_PARAMETERS = `
  alpha1 alpha2 alpha3 alpha4 alpha5 always_reset_initial_pose beam_skip_distance beam_skip_error_threshold
  beam_skip_threshold do_beamskip freespace_downsampling lambda_short laser_likelihood_max_dist laser_model_type
  max_beams max_particles min_particles pf_err pf_z random_seed recovery_alpha_fast recovery_alpha_slow
  resample_interval robot_model_type sigma_hit update_min_a update_min_d z_hit z_max z_rand z_short`
  .trim()
  .split(/\s+/);

/** Nav2's launch files give these to every lifecycle node. */
const NAV2_NODE_PARAMETERS = ['autostart', 'autostart_node', 'bond_heartbeat_period', 'introspection_mode'];

export const settingsOf = (parameters: LocalizerParameters): LocalizerSettings => ({
  minRangeMetres: parameters.laser_min_range < 0 ? DEFAULT_SETTINGS.minRangeMetres : parameters.laser_min_range,
  maxRangeMetres: parameters.laser_max_range <= 0 ? DEFAULT_SETTINGS.maxRangeMetres : parameters.laser_max_range,
  bandMetres: [parameters.min_height, parameters.max_height],
  sweepOrder: parameters.sweep_order,
  timeOffsetSeconds: parameters.time_offset === 'auto' ? 'auto' : Number(parameters.time_offset),
  accelerationUnit: parameters.imu_acceleration_unit,
  rateUnit: parameters.imu_rate_unit,
  withholdsOnWrongMount: parameters.withhold_on_wrong_mount,
});

function findConflict(parameters: LocalizerParameters): string | undefined {
  const { global_frame_id: map, odom_frame_id: odom, base_frame_id: base } = parameters;
  const { minRangeMetres, maxRangeMetres } = settingsOf(parameters);
  if (!map || !base) return 'global_frame_id and base_frame_id must not be empty';
  if (map === odom || map === base) return 'global_frame_id must differ from odom_frame_id and base_frame_id';
  if (minRangeMetres >= maxRangeMetres) return 'laser_min_range must be below laser_max_range';
  if (parameters.min_height >= parameters.max_height) return 'min_height must be below max_height';
  if (!parameters.map_file && !parameters.map_topic) return 'map_file and map_topic must not both be empty';
  return undefined;
}

function checkDatum(datum: string): void {
  try {
    if (datum) mapFromEarthOf(datum);
  } catch (error) {
    throw new InputError(`parameter map_datum ${messageOf(error)}`);
  }
}

export function readLocalizerParameters(
  bus: Pick<Bus, 'parameterOverrides' | 'declareParameters' | 'log'>,
): LocalizerParameters {
  const given = readParameters(
    {
      parameterOverrides: expandInitialPose(bus.parameterOverrides),
      declareParameters: (all) => bus.declareParameters(all),
      log: bus.log,
    },
    LOCALIZER_PARAMETERS,
    ['initial_pose', ...PARTICLE_FILTER_PARAMETERS, ...NAV2_NODE_PARAMETERS],
  );
  const ignored = PARTICLE_FILTER_PARAMETERS.filter((name) => name in bus.parameterOverrides);
  if (ignored.length > 0) bus.log.info(`There is no particle filter, so these have no effect: ${ignored.join(', ')}.`);
  const parameters = {
    ...given,
    global_frame_id: frameName(given.global_frame_id),
    odom_frame_id: frameName(given.odom_frame_id),
    base_frame_id: frameName(given.base_frame_id),
  };
  const conflict = findConflict(parameters);
  if (conflict) throw new InputError(`parameters ${conflict}`);
  checkDatum(parameters.map_datum);
  return parameters;
}
