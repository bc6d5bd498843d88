import { clamp } from '../geometry/scalars.js';

/** Evenly spaced angles in radians, both ends included. */
export interface AngleSpan {
  readonly count: number;
  readonly min: number;
  readonly max: number;
}

/** The elevations of a 2D LiDAR. */
export const LEVEL: AngleSpan = { count: 1, min: 0, max: 0 };

/** A scanning LiDAR. All rings fire together, one azimuth after the other. */
export interface LidarSpec {
  readonly azimuths: AngleSpan;
  /** One ring each. */
  readonly elevations: AngleSpan;
  readonly rateHz: number;
  readonly minRangeMetres: number;
  readonly maxRangeMetres: number;
  readonly rangeSigmaMetres: number;
  /** The share of returns that are lost, 0 to 1. */
  readonly dropout: number;
  /** Each ray wanders within half a step of its angles, so that sweeps add up to a dense view, as a Livox's do. */
  readonly nonRepeating?: boolean;
  /** It sees only bodies whose flags share a bit with this. All bits if absent. */
  readonly visibilityMask?: number;
}

/** 0 for a single angle. */
export const angleStep = ({ count, min, max }: AngleSpan): number => (count > 1 ? (max - min) / (count - 1) : 0);

/** The ring nearest to level, which is the one that a LaserScan shows. */
export function levelRing({ elevations }: LidarSpec): number {
  const step = angleStep(elevations);
  return step === 0 ? 0 : clamp(Math.round(-elevations.min / step + 1e-6), 0, elevations.count - 1);
}
