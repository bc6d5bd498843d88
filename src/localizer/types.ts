// The localizer's inputs and outputs. Stamps are seconds on one clock.
import type { Pose, Vec3 } from '../geometry/pose.js';
import type { Fit, MapMatcher, Scan, SearchRequest, SearchResult } from '../matching/matcher.js';

/** The confidence from which a robot may drive on the pose. */
export const TRUSTED_CONFIDENCE = 60;

/** The returns of one LiDAR message. */
export interface Sweep {
  readonly stamp: number;
  /** Finite x, y, z triples in the sensor frame, in beam order. */
  readonly points: Float32Array;
  /** When each point was measured, in seconds after the stamp. */
  readonly offsetSeconds?: Float32Array;
  /** The same of the last ray, whether it returned or not. */
  readonly lastRaySeconds?: number;
  readonly baseFromSensor: Pose;
  /** For a mount that moves: its pose so many seconds after the stamp. */
  readonly baseFromSensorAt?: (offsetSeconds: number) => Pose;
  /** Its LiDAR's, for messages. LiDARs without one are told apart by their mounts. */
  readonly name?: string;
  /** Whether the sensor sees a single plane. */
  readonly planar: boolean;
}

/** In the IMU's frame, as sent: rad/s and m/s² with gravity's reaction, if the driver follows REP 145. */
export interface ImuSample {
  readonly stamp: number;
  readonly angularVelocity: Vec3;
  readonly linearAcceleration: Vec3;
  readonly baseFromImu: Pose;
}

export interface OdometrySample {
  readonly stamp: number;
  readonly odomFromBase: Pose;
}

/** Where a GNSS receiver has the robot, in the map's frame. */
export interface GnssFix {
  readonly x: number;
  readonly y: number;
  readonly sigmaMetres: number;
}

export type LocalizerState = 'searching' | 'tracking' | 'degraded';

/** The likeliest reason why there is no pose. */
export type NoPoseCause =
  'look-alike' | 'off-map' | 'stale-map' | 'other-map' | 'few-returns' | 'set-up' | 'no-scans' | 'starting';

export interface Motion {
  readonly mapFromBase: Pose;
  /** 6 x 6 over x, y, z and rotation about the map's axes, as in a ROS message. */
  readonly covariance: Float64Array;
  readonly velocityInBase: Vec3;
  readonly angularVelocityInBase: Vec3;
}

export interface Estimate {
  readonly stamp: number;
  readonly state: LocalizerState;
  /** An integer from 0 to 100. */
  readonly confidence: number;
  /** Absent while searching. */
  readonly motion?: Motion;
  /** Of the newest scan, at the pose or at the best hypothesis. */
  readonly fit?: Fit;
  /** Only while searching. */
  readonly cause?: NoPoseCause;
}

/** What is known to be amiss with the inputs at present, in sentences. */
export interface Findings {
  readonly corrected: readonly string[];
  readonly setAside: readonly string[];
  readonly problems: readonly string[];
}

export interface LocalizerEvent {
  readonly stamp: number;
  readonly kind: 'found' | 'relocated' | 'degraded' | 'recovered' | 'lost' | 'hint' | 'sensor';
  readonly message: string;
}

/** Runs global searches. `done` is called once: before `search` returns, or any time later. Undefined means it failed. */
export interface SearchExecutor {
  search(scan: Scan, request: SearchRequest, done: (result: SearchResult | undefined) => void): void;
}

export interface LocalizerMap {
  readonly matcher: MapMatcher;
  readonly executor: SearchExecutor;
}

/** When a 2D LiDAR's rays were measured: in their order or against it, from their end or their middle, or all at once. */
export const SWEEP_ORDERS = ['forward', 'reversed', 'forward_from_middle', 'reversed_from_middle', 'instant'] as const;
export type SweepOrder = (typeof SWEEP_ORDERS)[number];
export const ACCELERATION_UNITS = ['m/s2', 'g'] as const;
export const RATE_UNITS = ['rad/s', 'deg/s'] as const;

/** What is `auto` is estimated from the data. */
export interface SensorSettings {
  readonly sweepOrder: SweepOrder | 'auto';
  /** Added to the time of each return, it gives that time on the odometry's clock. */
  readonly timeOffsetSeconds: number | 'auto';
  readonly accelerationUnit: (typeof ACCELERATION_UNITS)[number] | 'auto';
  readonly rateUnit: (typeof RATE_UNITS)[number] | 'auto';
  /** Where scans and wheels disagree on the way that the robot moves. If false, the wheels are set aside instead. */
  readonly withholdsOnWrongMount: boolean;
  /** Set where the base is the LiDAR itself, and only taken to face the way that the wheels do. */
  readonly mountIsGuessed?: boolean;
}

export interface LocalizerSettings extends SensorSettings {
  readonly minRangeMetres: number;
  readonly maxRangeMetres: number;
  /** The heights above the base between which a 3D LiDAR's points are matched to a 2D map. */
  readonly bandMetres: readonly [low: number, high: number];
}
