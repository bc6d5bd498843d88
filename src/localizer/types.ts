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
  readonly baseFromSensor: Pose;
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

export type LocalizerState = 'searching' | 'tracking' | 'degraded';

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

export interface LocalizerSettings {
  readonly minRangeMetres: number;
  readonly maxRangeMetres: number;
  /** The heights above the base between which a 3D LiDAR's points are matched to a 2D map. */
  readonly bandMetres: readonly [low: number, high: number];
}
