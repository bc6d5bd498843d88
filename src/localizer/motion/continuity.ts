// Whether a scan follows from the one before, as it does unless the robot was moved unawares, or blinded.
import { between, invert, metresBetween } from '../../geometry/pose.js';
import { divergence } from '../../matching/divergence.js';
import type { Scan } from '../../matching/matcher.js';
import type { Measurement, Prediction } from './aligner.js';
import { isEnclosed } from './escorts.js';
import type { Lidar } from './lidar.js';
import type { Surfels } from './surfels.js';

/** With this much evidence, the local motion has broken. */
export const BREAK_NATS = 18;
/** For what may be harmless, such as a load that is taken off. It costs trust only with a fall in the fit to the map. */
export const SUSPECT_NATS = 7;
/** Neighbouring surfels come and go together. */
const INDEPENDENT = { perSurfel: 0.6, most: 100 };
/** The edges of things vanish at any time. */
const LEAST_USUAL_VANISHED = 0.02;
/** Turning a corner can leave as little as this share of the usual inliers. */
const NEW_VIEW_INLIERS = 0.5;
/** The share by which inliers come and go from scan to scan. */
const USUAL_CHANGE = 0.05;
const USUAL_GAIN = { vanished: 0.1, inliers: 0.3 };
/** With fewer surfels found again, a scan shows nothing of where the last was taken. */
const LEAST_CONFIRMED = 3;

/** From a prediction that is looser than this, an alignment may be with a likeness. */
const SURE_PREDICTION_METRES = 1;
/** A robot has stood if it is this near to where it was, with this share of the usual inliers. */
const UNMOVED = { metres: 0.25, inliers: 0.85 };

export interface Continuity {
  /** The evidence that the scan does not follow. */
  readonly breakNats: number;
  /** Whether it shows enough of the last to tell. */
  readonly isWitnessed: boolean;
  /** Whether the view has gone all at once, and only what is near is left. */
  readonly isCovered: boolean;
}

export const independentOf = (surfels: number): number => Math.min(INDEPENDENT.most, INDEPENDENT.perSurfel * surfels);

/** Three things speak for a break: surfaces that come or go, a scan that is not on the local map, and a leap. */
export function checkContinuity(
  lidar: Lidar,
  scan: Scan,
  surfels: Surfels,
  measured: Measurement,
  isKeyScan: boolean,
): Continuity {
  const { image, lastScan, usualInliers, usualVanished } = lidar;
  const { localFromBase, inlierShare, farSurfels, isLeap } = measured;
  // Whatever comes or goes shows in the inliers or in the size of the view, which is far cheaper to see.
  const isAsUsual =
    !isLeap &&
    inlierShare > (usualInliers ?? 1) - USUAL_CHANGE &&
    Math.abs(surfels.count / lastScan.surfels.count - 1) < 2 * USUAL_CHANGE;
  if (isAsUsual && !isKeyScan && usualInliers !== undefined) {
    lidar.usualInliers = usualInliers + USUAL_GAIN.inliers * (inlierShare - usualInliers);
    return { breakNats: 0, isCovered: false, isWitnessed: inlierShare * surfels.count >= LEAST_CONFIRMED };
  }
  const baseFromLast = between(localFromBase, lastScan.localFromBase);
  const { confirmed, vanished: gone, vanishedEscorts } = image.compare(scan, lastScan.surfels, baseFromLast);
  const isUnloaded = !isAsUsual && vanishedEscorts >= LEAST_CONFIRMED;
  // People and loads come into view at any time, but walls don't come to stand where there was free space.
  const earlier = !isAsUsual && lastScan.surfels.count > 0 && lastScan.scan;
  const come = earlier ? image.compare(earlier, surfels, invert(baseFromLast)).vanishedWalls : 0;
  const vanished = gone + come;
  const vanishedShare = vanished / (vanished + confirmed || 1);
  const breakNats =
    independentOf(vanished + confirmed) * divergence(vanishedShare, Math.max(LEAST_USUAL_VANISHED, usualVanished)) +
    independentOf(farSurfels) * divergence(NEW_VIEW_INLIERS * (usualInliers ?? 0), Math.max(0.02, inlierShare)) +
    (isLeap ? BREAK_NATS : 0) +
    (isUnloaded ? SUSPECT_NATS : 0);
  const isStrange = inlierShare < NEW_VIEW_INLIERS * (usualInliers ?? 0) && !isEnclosed(lastScan.surfels);
  const isCovered = isEnclosed(surfels) && (isStrange || breakNats >= BREAK_NATS);
  if (breakNats < BREAK_NATS && !isCovered && lastScan.surfels.count > 0) {
    lidar.usualVanished += USUAL_GAIN.vanished * (vanishedShare - usualVanished);
    lidar.usualInliers =
      (usualInliers ?? inlierShare) + USUAL_GAIN.inliers * (inlierShare - (usualInliers ?? inlierShare));
  }
  return { breakNats, isCovered, isWitnessed: confirmed >= LEAST_CONFIRMED };
}

/** However loose the prediction, a robot that was thought to stand, and sees what it saw, has stood. */
export function isNoLikeness(prediction: Prediction, measured: Measurement, { usualInliers = 1 }: Lidar): boolean {
  const hasStood = [prediction, measured].every(
    ({ localFromBase }) => metresBetween(localFromBase, prediction.stopped) < UNMOVED.metres,
  );
  if (hasStood && measured.inlierShare > UNMOVED.inliers * usualInliers) return true;
  return prediction.covariance.spread().metres < SURE_PREDICTION_METRES;
}
