// The ROS 2 messages that scanlock reads or writes, as plain objects with their ROS field names.

export interface Time {
  sec: number;
  nanosec: number;
}
export interface Header {
  stamp: Time;
  frame_id: string;
}
export interface Vector3 {
  x: number;
  y: number;
  z: number;
}
export interface Quaternion {
  x: number;
  y: number;
  z: number;
  w: number;
}
export interface PoseMessage {
  position: Vector3;
  orientation: Quaternion;
}
export interface Twist {
  linear: Vector3;
  angular: Vector3;
}
type Covariance = Float64Array | number[];
interface PoseWithCovariance {
  pose: PoseMessage;
  covariance: Covariance;
}

interface TwistStamped {
  header: Header;
  twist: Twist;
}
export interface PoseStamped {
  header: Header;
  pose: PoseMessage;
}
export interface PoseWithCovarianceStamped {
  header: Header;
  pose: PoseWithCovariance;
}
interface PoseArray {
  header: Header;
  poses: PoseMessage[];
}

export interface TransformStamped {
  header: Header;
  child_frame_id: string;
  transform: { translation: Vector3; rotation: Quaternion };
}

export interface TFMessage {
  transforms: TransformStamped[];
}

export interface LaserScan {
  header: Header;
  angle_min: number;
  angle_max: number;
  angle_increment: number;
  time_increment: number;
  scan_time: number;
  range_min: number;
  range_max: number;
  ranges: Float32Array;
  intensities: Float32Array;
}

export interface MultiEchoLaserScan extends Omit<LaserScan, 'ranges' | 'intensities'> {
  ranges: { echoes: Float32Array }[];
  intensities: { echoes: Float32Array }[];
}

/** PointCloud2's forerunner. */
export interface PointCloud {
  header: Header;
  points: Vector3[];
  channels: { name: string; values: Float32Array }[];
}

export interface LivoxScan {
  header: Header;
  /** Of the first point, in nanoseconds, as is the header's stamp. */
  timebase: bigint;
  point_num: number;
  lidar_id: number;
  rsvd: Uint8Array;
  points: (Vector3 & { offset_time: number; reflectivity: number; tag: number; line: number })[];
}

interface PointField {
  name: string;
  offset: number;
  datatype: number;
  count: number;
}

export interface PointCloud2 {
  header: Header;
  height: number;
  width: number;
  fields: PointField[];
  is_bigendian: boolean;
  point_step: number;
  row_step: number;
  data: Uint8Array;
  is_dense: boolean;
}

export interface Imu {
  header: Header;
  orientation: Quaternion;
  orientation_covariance: Covariance;
  angular_velocity: Vector3;
  angular_velocity_covariance: Covariance;
  linear_acceleration: Vector3;
  linear_acceleration_covariance: Covariance;
}

export interface NavSatFix {
  header: Header;
  /** Below 0 there is no fix. */
  status: { status: number; service: number };
  latitude: number;
  longitude: number;
  altitude: number;
  position_covariance: Covariance;
  position_covariance_type: number;
}

export interface Odometry {
  header: Header;
  child_frame_id: string;
  pose: PoseWithCovariance;
  twist: { twist: Twist; covariance: Covariance };
}

export interface OccupancyGridMessage {
  header: Header;
  info: { map_load_time: Time; resolution: number; width: number; height: number; origin: PoseMessage };
  data: Int8Array;
}

interface DiagnosticStatus {
  /** 0 OK, 1 warning, 2 error, 3 stale. */
  level: number;
  name: string;
  message: string;
  hardware_id: string;
  values: { key: string; value: string }[];
}

interface DiagnosticArray {
  header: Header;
  status: DiagnosticStatus[];
}

/** The fields that describe a solid. */
export interface Marker {
  header: Header;
  ns: string;
  id: number;
  type: number;
  action: number;
  pose: PoseMessage;
  scale: Vector3;
}

export interface Messages {
  /** Each of Livox's drivers has its own package for the same message. */
  [type: `livox${string}/msg/CustomMsg`]: LivoxScan;
  'diagnostic_msgs/msg/DiagnosticArray': DiagnosticArray;
  'geometry_msgs/msg/PoseArray': PoseArray;
  'geometry_msgs/msg/PoseStamped': PoseStamped;
  'geometry_msgs/msg/PoseWithCovarianceStamped': PoseWithCovarianceStamped;
  'geometry_msgs/msg/Twist': Twist;
  'geometry_msgs/msg/TwistStamped': TwistStamped;
  'nav_msgs/msg/OccupancyGrid': OccupancyGridMessage;
  'nav_msgs/msg/Odometry': Odometry;
  'rosgraph_msgs/msg/Clock': { clock: Time };
  'sensor_msgs/msg/Imu': Imu;
  'sensor_msgs/msg/LaserScan': LaserScan;
  'sensor_msgs/msg/MultiEchoLaserScan': MultiEchoLaserScan;
  'sensor_msgs/msg/NavSatFix': NavSatFix;
  'sensor_msgs/msg/PointCloud': PointCloud;
  'sensor_msgs/msg/PointCloud2': PointCloud2;
  'std_msgs/msg/Bool': { data: boolean };
  'std_msgs/msg/String': { data: string };
  'std_msgs/msg/UInt8': { data: number };
  'tf2_msgs/msg/TFMessage': TFMessage;
  'visualization_msgs/msg/Marker': Marker;
}

export type MessageType = keyof Messages;

export const toSeconds = ({ sec, nanosec }: Time): number => sec + nanosec * 1e-9;

export function toTime(seconds: number): Time {
  const sec = Math.floor(seconds);
  const nanosec = Math.round((seconds - sec) * 1e9);
  return nanosec < 1e9 ? { sec, nanosec } : { sec: sec + 1, nanosec: 0 };
}
