// Whether a scan follows from the one before, as it does unless the robot was moved unawares, or blinded.
import { between, invert } from '../../geometry/pose.js';
import { divergence } from '../../matching/divergence.js';
import type { Scan } from '../../matching/matcher.js';
import type { Measurement } from './aligner.js';
import { isNear } from './escorts.js';
import type { Lidar } from './lidars.js';
import { KIND, Kind, type Surfels, WEIGHT } from './surfels.js';

/** With this much evidence, the local motion has broken. */
export const BREAK_NATS = 18;
/** Neighbouring surfels come and go together. */
const OBSERVATIONS = { perSurfel: 0.6, most: 100 };
/** The edges of things vanish at any time. */
const LEAST_USUAL_VANISHED = 0.02;
/** Turning a corner can leave as little as this share of the usual inliers. */
const NEW_VIEW_INLIERS = 0.5;
const USUAL_GAIN = { vanished: 0.1, inliers: 0.3 };
/** With fewer surfels found again, a scan shows nothing of where the last was taken. */
const LEAST_CONFIRMED = 3;

export interface Continuity {
  /** The evidence that the scan does not follow. */
  readonly breakNats: number;
  /** Whether it shows enough of the last to tell. */
  readonly isWitnessed: boolean;
}

const observationsIn = (surfels: number): number => Math.min(OBSERVATIONS.most, OBSERVATIONS.perSurfel * surfels);

const isNoEscort = (values: Float64Array, at: number): boolean => values[at + WEIGHT] > 0 || !isNear(values, at);
/** People and loads come into view at any time, but walls don't come to stand where there was free space. */
const isFarWall = (values: Float64Array, at: number): boolean =>
  values[at + KIND] === Kind.Fixed && !isNear(values, at);

/** Three things speak for a break: surfaces that come or go, a scan that is not on the local map, and a leap. */
export function checkContinuity(lidar: Lidar, scan: Scan, surfels: Surfels, measured: Measurement): Continuity {
  const { lastScan, usualInliers, usualVanished } = lidar;
  const { localFromBase, inlierShare, farSurfels, isLeap } = measured;
  const [lastImage, image] = lidar.images;
  image.load(scan);
  const baseFromLast = between(localFromBase, lastScan.localFromBase);
  const { confirmed, vanished: gone } = image.compare(lastScan.surfels, baseFromLast, isNoEscort);
  const come = lastScan.surfels.length > 0 ? lastImage.compare(surfels, invert(baseFromLast), isFarWall).vanished : 0;
  const vanished = gone + come;
  const vanishedShare = vanished / (vanished + confirmed || 1);
  const breakNats =
    observationsIn(vanished + confirmed) * divergence(vanishedShare, Math.max(LEAST_USUAL_VANISHED, usualVanished)) +
    observationsIn(farSurfels) * divergence(NEW_VIEW_INLIERS * (usualInliers ?? 0), Math.max(0.02, inlierShare)) +
    (isLeap ? BREAK_NATS : 0);
  if (breakNats < BREAK_NATS && lastScan.surfels.length > 0) {
    lidar.usualVanished += USUAL_GAIN.vanished * (vanishedShare - usualVanished);
    lidar.usualInliers =
      (usualInliers ?? inlierShare) + USUAL_GAIN.inliers * (inlierShare - (usualInliers ?? inlierShare));
  }
  return { breakNats, isWitnessed: confirmed >= LEAST_CONFIRMED };
}
