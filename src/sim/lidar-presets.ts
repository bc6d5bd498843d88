import { DEGREE } from '../geometry/scalars.js';
import { type AngleSpan, LEVEL, type LidarSpec } from './lidar-spec.js';

const degrees = (count: number, min: number, max: number): AngleSpan => ({
  count,
  min: min * DEGREE,
  max: max * DEGREE,
});
const fullCircle = (count: number): AngleSpan => degrees(count, -180, 180 - 360 / count);

/** Fields of view, rates and ranges are the makers' nominal ones. They give no dropout rate, so that is an estimate. */
export const LIDAR_PRESETS: Readonly<Record<string, LidarSpec>> = {
  // Slamtec RPLIDAR A2M8: 8,000 samples a second.
  'rplidar-a2': {
    azimuths: fullCircle(800),
    elevations: LEVEL,
    rateHz: 10,
    minRangeMetres: 0.2,
    maxRangeMetres: 12,
    rangeSigmaMetres: 0.01,
    dropout: 0.01,
  },
  // Hokuyo UTM-30LX.
  'hokuyo-utm30': {
    azimuths: degrees(1081, -135, 135),
    elevations: LEVEL,
    rateHz: 40,
    minRangeMetres: 0.1,
    maxRangeMetres: 30,
    rangeSigmaMetres: 0.01,
    dropout: 0.001,
  },
  // Velodyne Puck, whose 3 cm of accuracy is taken as two sigma.
  vlp16: {
    azimuths: fullCircle(1800),
    elevations: degrees(16, -15, 15),
    rateHz: 10,
    minRangeMetres: 0.5,
    maxRangeMetres: 100,
    rangeSigmaMetres: 0.015,
    dropout: 0.002,
  },
  // Ouster OS1-64, second generation, with uniform beams, in mode 1024x10.
  'os1-64': {
    azimuths: fullCircle(1024),
    elevations: degrees(64, -22.5, 22.5),
    rateHz: 10,
    minRangeMetres: 0.3,
    maxRangeMetres: 120,
    rangeSigmaMetres: 0.01,
    dropout: 0.002,
  },
  // Livox Mid-360: 200,000 points a second. With their wander the rings cover -7 to 52 degrees.
  mid360: {
    azimuths: fullCircle(500),
    elevations: degrees(40, -7 + 59 / 80, 52 - 59 / 80),
    rateHz: 10,
    minRangeMetres: 0.1,
    maxRangeMetres: 70,
    rangeSigmaMetres: 0.02,
    dropout: 0.002,
    nonRepeating: true,
  },
};
