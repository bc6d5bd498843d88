// The likeliest reason why there is no pose. It is advice to the operator, and decides nothing.
import type { Belief } from './belief/belief.js';
import { LOOK_ALIKE_SCORE } from './belief/parameters.js';
import { LEAST_SURFELS } from './motion/aligner.js';
import type { LocalScan } from './motion/lidar-odometry.js';
import type { NoPoseCause } from './types.js';

/** With more of a scan in unknown space, the robot has left the map. */
const OFF_MAP_SHARE = 0.5;

export class NoPoseDiagnosis {
  /** Whether a pose has been given on this map, which is then of this building. */
  private wasFound = false;
  /** Whether the last pose that was given had run off the map. */
  private leftMap = false;

  /** Call for each scan that is held against the map. */
  note({ leader }: Belief, { isBreak }: LocalScan): void {
    const match = leader?.isFollowed ? leader.track.match : undefined;
    this.wasFound ||= match !== undefined && match.score >= LOOK_ALIKE_SCORE.nearby;
    this.leftMap = match ? match.fit.unmapped > OFF_MAP_SHARE : this.leftMap && !isBreak;
  }

  /** `searchedScore` is that of the best place in the last search. */
  causeOf(
    { leader }: Belief,
    local: LocalScan | undefined,
    searchedScore: number | undefined,
    areScansDoubted: boolean,
  ): NoPoseCause {
    if (!local || local.surfels.count < LEAST_SURFELS) return 'few-returns';
    if (searchedScore === undefined) return 'starting';
    if (this.leftMap) return 'off-map';
    const score = Math.max(searchedScore, leader?.track.match?.score ?? 0);
    if (score >= LOOK_ALIKE_SCORE.anywhere) return 'look-alike';
    if (areScansDoubted && !this.wasFound) return 'set-up';
    if (score >= LOOK_ALIKE_SCORE.nearby || leader?.isFollowed) return 'stale-map';
    return this.wasFound ? 'off-map' : 'other-map';
  }
}
