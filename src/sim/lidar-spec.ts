/** Evenly spaced angles in radians, both ends included. */
export interface AngleSpan {
  readonly count: number;
  readonly min: number;
  readonly max: number;
}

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
}
