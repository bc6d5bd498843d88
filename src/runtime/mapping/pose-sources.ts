import { GivenPoses, type PoseList } from './given-poses.js';
import { trustedPoseOf } from './key-scans.js';
import type { PoseSource } from './mapping-run.js';

/** Over this travel, local motion drifts by about a decimetre: as much as a trusted pose may be off. */
const CARRIED_METRES = 15;

/** The localizer carries its own trust on as far as is right, so only the way to its first fix is added. */
export const TRUSTED_POSES: PoseSource = { poseOf: trustedPoseOf, reach: { backMetres: CARRIED_METRES, onMetres: 0 } };

export const LOCAL_POSES: PoseSource = {
  poseOf: (_, { localFromBase }) => localFromBase,
  reach: { backMetres: 0, onMetres: 0 },
};

export function givenPoses(poses: PoseList): PoseSource {
  const given = new GivenPoses(poses);
  return {
    poseOf: (...scan) => given.poseOf(...scan),
    reach: { backMetres: CARRIED_METRES, onMetres: CARRIED_METRES },
  };
}
